"""A small judged run, for the tests of exploring and labelling."""

from tide_lab.records import files
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.storing import store_run
from tide_lab.records.trace import ModelCall, ToolCall, Trace, Turn
from tide_lab.records.verdict import JudgeIdentity, Judging, Verdict

RUN, MODEL, CRITIQUE = "secret-run", "secret-model", "The secret critique."
SECRETS = (RUN, MODEL, CRITIQUE, "grounded", "Failed check", "approximate", "disagreement")


def trace(number, answer=None, **fields):
    """Every fourth says a figure with no source. The first five are about bills."""
    call = ToolCall(name="balance", output={"left": 84, "bank": f"bank{number}x"}, match="approximate")
    answer = answer or f"Answer {number}: you have ${'84' if number % 4 else '977'} left."
    return Trace(
        **{
            "scenario": f"s{number}",
            "system": "The secret prompt.",
            "dimensions": {"topic": "bills" if number < 5 else "food", "tone": ("calm", "cross")[number % 2]},
            "turns": [Turn(user=f"Question {number}?", steps=[ModelCall(model=MODEL), call], answer=answer)],
        }
        | fields
    )


def store(lab, traces=None, name=RUN, judged=True):
    """The judge fails every third."""
    traces = [trace(number) for number in range(20)] if traces is None else traces
    folder = lab.workspace.run_folder(name)
    store_run(folder, traces, lambda: RunInfo(name=name, kind="import"))
    if judged:
        verdicts = lab.workspace.verdicts
        verdicts.register(JudgeIdentity(fingerprint="f" * 16, name="overall", model="a:judge", brief=""))
        files.append(folder.judgings_file, [Judging(name="overall", judge="f" * 16)])
        for number, own in enumerate(traces):
            verdicts.add(Verdict(hash=own.hash, judge="f" * 16, passed=number % 3 > 0, critique=CRITIQUE))
    return lab.runs[name]


def do(widget, action, **values):
    """Sends what the browser would, and returns the problem that came back."""
    replies = []
    widget.send = replies.append
    if "place" in widget.state:
        values = {"place": widget.state["place"], "note": widget.state["note"]} | values
    widget._handle_custom_msg({"do": action, **values}, [])
    return replies[0]["problem"]


def sent(widget):
    """All that the browser is told, but for the widget's own code."""
    return repr(widget) + str({k: v for k, v in widget.get_state().items() if k not in ("_esm", "_css")})
