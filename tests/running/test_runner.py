import asyncio
import signal
import subprocess

import pytest

import tide_lab as tl

MOODY = """
    import asyncio, sys, time

    @tl.tool
    def look(): return 1

    {mark}def agent(messages):
        match messages[-1]["content"]:
            case "raise": raise ValueError("no luck for ada@example.com")
            case "exit": sys.exit(3)
            case "none": return None
            case "hang": {sleep}(60)
            case "loop":
                while True:
                    try: look()
                    except Exception: pass
            case "refuse": return tl.model().ask("Hi").text
        return "Fine."

    def model(request): return tl.Reply([], "refusal")
"""


@pytest.mark.slow
@pytest.mark.parametrize(("mark", "sleep"), [("", "time.sleep"), ("async ", "await asyncio.sleep")])
def test_the_agents_own_faults_are_failed_answers(lab, make_suite, mark, sleep):
    questions = ["fine", "raise", "exit", "none", "hang", "loop", "refuse"]
    make_suite(
        MOODY.format(mark=mark, sleep=sleep), questions, 'stand_in = "agent:model"', limits="turn_seconds = 2"
    )
    run = lab.run("shop")
    assert list(run.table.fault.fillna("")) == [
        "",
        "exception",
        "exception",
        "exception",
        "timeout",
        "loop",
        "refusal",
    ]
    assert (run.status, run.summary().passed, run.summary().unscored) == ("complete", 1, 0)
    assert run.trace("s1").fault.detail == "ValueError: no luck for [EMAIL_1]"


@pytest.mark.slow
def test_the_same_crash_on_every_first_scenario_stops_the_run(lab, make_suite):
    questions = [f"Question {n}" for n in range(20)]
    make_suite("def agent(messages): raise KeyError(messages[0]['content'])", questions)
    with pytest.raises(tl.TideError, match=r"crashed the same way.*agent.py, line 2.*KeyError"):
        lab.run("shop", name="r")
    assert (lab.runs["r"].summary().pass_rate, lab.runs["r"].summary().traces) == (None, 0)
    make_suite("def agent(messages): return 'Fine.'", questions)
    assert lab.resume("r").summary().passed == 20


@pytest.mark.slow
def test_quick_crashes_among_slow_answers_do_not_stop_it(lab, make_suite):
    source = """
        import time
        def agent(messages):
            assert messages[0]["content"] == "slow"
            time.sleep(0.3)
            return "Fine."
    """
    make_suite(source, ["slow", *["crash"] * 12])
    summary = lab.run("shop").summary()
    assert (summary.traces, summary.passed) == (13, 1)


def test_scenarios_run_at_once_even_from_a_running_event_loop(lab, make_suite):
    source = """
        import threading
        together = threading.Barrier(20, timeout=30)
        def agent(messages):
            together.wait()
            return "Fine."
    """
    make_suite(source, ["Hi"] * 20)

    async def cell():
        return lab.run("shop", concurrency=20)

    assert asyncio.run(cell()).summary().passed == 20


def test_each_turn_gets_the_conversation_so_far_and_each_repeat_its_own_seed(lab, make_suite):
    source = """
        def agent(messages): return tl.model().ask(messages).text
        def model(request): return f"{len(request.messages)} so far, lucky {request.seed % 1000}."
    """
    make_suite(source, [{"turns": ["One", "Two"]}], 'stand_in = "agent:model"')
    traces = list(lab.run("shop", repeats=3).traces())
    assert [turn.answer[0] for turn in traces[0].turns] == ["1", "3"]
    assert len({trace.answer for trace in traces}) == 3


@pytest.mark.slow
def test_a_tool_that_writes_runs_only_where_the_suite_allows_it(lab, make_suite):
    source = """
        import pathlib
        @tl.tool(writes=True, stub=lambda amount: {"refunded": amount})
        def refund(amount): pathlib.Path(__file__).with_name("paid").touch()
        @tl.tool
        def settle(): return refund(5)
        def agent(messages): return str(settle())
    """
    folder = make_suite(source)
    call = lab.run("shop").trace("s0").tool_calls[1]
    assert (call.name, call.stubbed, call.output, (folder / "paid").exists()) == (
        "refund",
        True,
        {"refunded": 5},
        False,
    )
    make_suite(source, toml='allow_writes = ["refund"]')
    assert not lab.run("shop").trace("s0").tool_calls[1].stubbed and (folder / "paid").exists()


def test_a_tool_that_writes_is_refused_on_a_thread_that_outlives_the_run(lab, make_suite):
    source = """
        import pathlib, threading
        go, done = threading.Event(), threading.Event()
        @tl.tool(writes=True)
        def send(): pathlib.Path(__file__).with_name("sent").touch()
        def later():
            go.wait(30)
            try: send()
            except tl.TideError: pass
            done.set()
        def agent(messages): return threading.Thread(target=later).start() or "Fine."
    """
    folder = make_suite(source)
    lab.run("shop")
    module = lab.suite("shop").module("agent")
    module.go.set()
    assert module.done.wait(30) and not (folder / "sent").exists()


@pytest.mark.slow
def test_async_agents_are_not_timed_out_for_blocking_each_other(lab, make_suite):
    source = """
        import asyncio, time
        together = asyncio.Barrier(6)
        async def agent(messages):
            await together.wait()  # so that all six block within one turn of the loop
            time.sleep(0.5)
            await asyncio.sleep(0.01)
            return "Fine."
    """
    make_suite(source, ["Hi"] * 6, limits="turn_seconds = 2")
    assert lab.run("shop").summary().passed == 6


@pytest.fixture
def interruptible():
    """A shell starts a background job with SIGINT ignored, and Python then installs no handler."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.slow
def test_an_interrupted_run_has_no_score_and_resumes(lab, make_suite, interruptible):
    source = """
        import _thread, pathlib, time
        def agent(messages):
            flag = pathlib.Path(__file__).with_name("interrupted")
            if messages[0]["content"] == "third" and not flag.exists():
                flag.touch()
                _thread.interrupt_main()
                time.sleep(5)
            return "Fine."
    """
    make_suite(source, ["first", "second", "third"])
    with pytest.raises(KeyboardInterrupt, match="tide-lab resume r"):
        lab.run("shop", name="r", concurrency=1)
    assert (lab.runs["r"].summary().traces, lab.runs["r"].summary().pass_rate) == (2, None)
    assert lab.resume("r").summary().passed == 3


@pytest.mark.slow
def test_a_run_records_what_produced_it(lab):
    lab.new("shop")
    for command in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "x"],
    ):
        subprocess.run(["git", *command], cwd=lab.path, check=True)
    first = lab.run("shop", only="topic=delivery").info
    second = lab.run("shop", only="topic=delivery", settings={"tone": "warm"}).info
    assert (list(first.plan), first.selection.only) == (["where-is-it", "no-such-order"], ["topic=delivery"])
    assert len(first.commit) == 12 and second.settings == {"tone": "warm"}
    assert len(first.layers) == 4 and [k for k in first.layers if first.layers[k] != second.layers[k]] == [
        "prompt"
    ]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"name": "../x"}, "cannot name a run"),
        ({"name": "taken"}, "already a run"),
        ({"settings": {"tome": 1}}, "did you mean 'tone'"),
        ({"only": "where-is"}, "did you mean 'where-is-it'"),
        ({"only": []}, "is empty"),
        ({"repeats": 0}, "1 or more"),
        ({"concurrency": 0}, "1 or more"),
        ({"max_cost": float("nan")}, "number of dollars"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(lab, arguments, complaint):
    lab.new("shop")
    lab.run("shop", name="taken")
    with pytest.raises(tl.TideError, match=complaint):
        lab.run("shop", **arguments)
    assert [path.name for path in (lab.path / "runs").iterdir()] == ["taken"]
    assert lab.runs["taken"].summary().traces == 3


def test_the_three_edits_do_nothing_outside_a_run():
    marked = tl.tool(writes=True)(lambda amount: amount + 1)
    assert (marked(1), tl.settings(), tl.now().tzinfo is not None) == (2, {}, True)


def test_thread_local_state_does_not_reach_the_next_scenario(lab, make_suite):
    source = """
        import threading

        local = threading.local()

        def agent(messages):
            local.asked = getattr(local, "asked", 0) + 1
            return str(local.asked)
    """
    make_suite(source, questions=["One?", "Two?", "Three?"])
    assert list(lab.run("shop", concurrency=1).table.answer) == ["1", "1", "1"]
