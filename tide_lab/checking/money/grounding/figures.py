"""Follows a conversation, and finds a source or a derivation for each money figure that the agent says."""

from collections import Counter
from collections.abc import Sequence

from tide_lab.checking.custom import check, skip
from tide_lab.checking.money.amounts import read_money
from tide_lab.checking.money.grounding.explain import Explainer
from tide_lab.checking.money.grounding.sources import Amount, Sources
from tide_lab.checking.result import Figure, Problem
from tide_lab.records.trace import Trace

ROUNDING = 0.05


@check
def figure_grounding(trace: Trace, allow: Sequence[float] = (), rounding: float = ROUNDING) -> list[Problem]:
    figures = find_figures(trace, allow, rounding) or skip("no answer holds a money figure")
    return [Problem(f"{f.text} has no source", f.turn, f.text) for f in figures if not f.grounded]


def find_figures(trace: Trace, allow: Sequence[float] = (), rounding: float = ROUNDING) -> list[Figure]:
    """`allow` lists amounts that need no source; `rounding` is how far "about" may stray, as a share."""
    said = [read_money(turn.answer or "") for turn in trace.turns]
    if not any(said):
        return []
    sources = Sources()
    sources.amounts += [Amount(abs(float(value)), "the suite's allowed figure") for value in allow]
    sources.add_text(trace.system, "the prompt's figure", bare=False)
    for message in trace.history:
        is_user = message.role == "user"
        sources.add_text(
            message.content, "the user's figure" if is_user else "the figure in an earlier answer", is_user
        )
    explainer = Explainer(sources, rounding)
    figures = []
    repeated = {name for name, n in Counter(call.name for call in trace.tool_calls).items() if n > 1}
    last = max(index for index, found in enumerate(said) if found)
    for index, turn in enumerate(trace.turns[: last + 1]):
        sources.add_text(turn.user or "", "the user's figure", bare=True, ungrounded=explainer.ungrounded)
        sources.add_calls(turn.tool_calls, repeated)
        derivations = explainer.explain(turn.user or "", turn.answer or "")
        figures += [
            Figure(index, money.start, money.end, money.text, money.value, bool(derivation), derivation)
            for money, derivation in zip(said[index], derivations, strict=True)
        ]
        if turn.recorded_answer:
            sources.add_text(turn.recorded_answer, "the figure in an earlier answer", bare=False)
    return figures
