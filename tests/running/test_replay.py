import json
from datetime import UTC, datetime, timedelta

import pytest

import tide_lab as tl

pytestmark = pytest.mark.slow

CLOCKED = """
    import asyncio, pathlib, random, time

    @tl.tool
    def today(who):
        pathlib.Path(__file__).with_name("live.log").touch()
        return tl.now().isoformat()

    def blocking(messages):
        before = tl.now()
        time.sleep(random.random() / 50)
        return f"{before.isoformat()} {today(messages[0]['content'])} {tl.now().isoformat()}"

    async def waiting(messages):
        before = await asyncio.get_running_loop().run_in_executor(None, tl.now)
        await asyncio.sleep(random.random() / 50)
        return f"{before.isoformat()} {await asyncio.to_thread(today, messages[0]['content'])} {tl.now().isoformat()}"
"""
SCRIPTED = """
    import asyncio, functools, itertools, json, sqlite3, threading
    from dataclasses import dataclass
    from decimal import Decimal
    from datetime import date
    from pydantic import BaseModel
    counter = itertools.count(1)

    class Bill(BaseModel):
        due: date

    @tl.tool
    def spend(window, limit=10): return {"window": window, "call": next(counter)}
    @tl.tool
    def other(): return "live"
    @tl.tool
    def bill() -> Bill: return Bill(due=date(2025, 1, 2))
    @tl.tool
    def broken(): raise LookupError("no such thing")
    @tl.tool
    def profile(email): return {"plan": "gold", "call": next(counter)}

    @dataclass
    class Customer:
        customer_id: int
        dob: date
        owes: dict

    @tl.tool
    def customer(): return Customer(48213, date(1988, 3, 7), {1: Decimal("10.50"), 2: Decimal("2.25")}), {"a"}
    @tl.tool
    def locked(): raise sqlite3.OperationalError("locked")
    @tl.tool
    def handle(): return threading.Lock()
    @tl.tool
    def frozen() -> bool: return False
    @tl.tool(ignore=["ctx"])
    def within(ctx, window): return next(counter)
    @tl.tool
    @(lambda inner: functools.wraps(inner)(lambda: inner()))
    async def wrapped(): return next(counter)
    @tl.tool
    async def pages():
        yield next(counter)
    async def gathered():
        return [await wrapped(), [page async for page in pages()]]

    class Account:
        def __init__(self, number): self.number = number
        @tl.tool
        def balance(self): return self.number * 10

    def caught(tool, kind):
        try: return tool()
        except kind as error: return str(error)

    def agent(messages):
        return json.dumps(eval(tl.settings()["code"]))
"""


@pytest.fixture
def replayed(lab, make_suite):
    def replay(recorded, again=None, question="Hi"):
        make_suite(SCRIPTED, [question], '[settings]\ncode = ""', limits="crash_probe = 0")
        live = lab.run("shop", settings={"code": recorded})
        return live.trace("s0"), lab.replay(live, settings={"code": again or recorded}).trace("s0")

    return replay


@pytest.mark.parametrize("style", ["blocking", "waiting"])
def test_100_concurrent_scenarios_call_no_live_tool_and_read_no_wrong_clock(lab, make_suite, style):
    moments = [(datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=79 * n)).isoformat() for n in range(100)]
    source = f"{CLOCKED}\n    agent = {style}"
    folder = make_suite(source, [{"question": f"q{n}", "moment": moment} for n, moment in enumerate(moments)])
    live = lab.run("shop", concurrency=100)
    (folder / "live.log").unlink()
    make_suite(source, ["The suite's scenarios have changed since."])
    replay = lab.replay(live, concurrency=100)
    assert list(replay.table.answer) == [f"{moment} {moment} {moment}" for moment in moments]
    assert replay.summary().replay == {"exact": 100} and not (folder / "live.log").exists()


def test_a_tool_that_loses_its_context_stops_the_replay_and_never_runs(lab, make_suite):
    folder = make_suite(f"{CLOCKED}\n    agent = blocking")
    live = lab.run("shop")
    (folder / "live.log").unlink()
    stray = """
    from concurrent.futures import ThreadPoolExecutor
    def agent(messages):
        return str(ThreadPoolExecutor().submit(today, "x").exception())
    """
    make_suite(CLOCKED + stray)
    with pytest.raises(tl.TideError, match="lost the run's context"):
        lab.replay(live, name="again")
    assert not (folder / "live.log").exists() and lab.runs["again"].summary().pass_rate is None


def test_equal_calls_get_their_outputs_in_order_however_they_are_spelt(replayed):
    _, trace = replayed("[spend('day'), spend('day')]", "[spend(limit=10, window='day') for _ in range(3)]")
    assert [(call.match, call.output["call"]) for call in trace.tool_calls] == [
        ("exact", 1),
        ("exact", 2),
        ("exact", 2),
    ]


def test_other_arguments_get_the_nearest_recording_and_are_flagged(replayed):
    _, trace = replayed("[spend('day', 5), spend('month', 50), spend('month', 500)]", "spend('month', 60)")
    (call,) = trace.tool_calls
    assert (call.match, call.recorded_arguments) == ("approximate", {"window": "month", "limit": 50})


def test_a_call_that_was_not_recorded_gets_an_error_and_no_data(replayed):
    _, trace = replayed("spend('day')", "other()")
    assert trace.replay_match == "off-script" and list(json.loads(trace.answer)) == ["error"]


def test_a_tool_whose_type_cannot_carry_an_error_raises_one(replayed):
    assert "not recorded" in replayed("spend('day')", "caught(frozen, LookupError)")[1].answer


@pytest.mark.parametrize(
    ("code", "answer"),
    [
        ("bill().due.year", 2025),
        ("str(customer()[0].owes[1] + customer()[0].owes[2])", "12.75"),
        ("list(customer()[1] | {'a'})", ["a"]),
        ("caught(locked, sqlite3.OperationalError)", "locked"),
        ("asyncio.run(gathered())", [1, [2]]),
        ("within(next(counter), 'day')", 2),
    ],
)
def test_unchanged_code_is_handed_the_same_types_and_answers_the_same(replayed, code, answer):
    live, trace = replayed(code)
    assert (json.loads(trace.answer), trace.replay_match, trace.hash) == (answer, "exact", live.hash)


def test_an_output_that_cannot_be_made_again_is_less_clean(replayed):
    assert replayed("bool(handle())")[1].replay_match == "approximate"


def test_each_instance_gets_its_own_recording(replayed):
    _, trace = replayed("[Account(n).balance() for n in (1, 2)]", "[Account(n).balance() for n in (2, 1, 3)]")
    assert json.loads(trace.answer)[:2] == [20, 10]
    assert [call.match for call in trace.tool_calls] == ["exact", "exact", "approximate"]


def test_a_replay_of_a_replay_is_no_cleaner(lab, replayed):
    replayed("spend('day')", "[spend('month'), other()]")
    again = lab.replay(next(name for name in lab.runs if name.endswith("replay")))
    assert [call.match for call in again.trace("s0").tool_calls] == ["approximate", "off-script"]


def test_another_real_value_does_not_match_the_placeholder(replayed):
    assert (
        replayed("profile('ada' + '@example.com')", "profile('bo' + '@example.com')")[1].replay_match
        == "approximate"
    )


def test_a_name_that_the_recording_masked_stays_masked(lab, make_suite):
    source = """
        @tl.tool
        def me(): return {"first_name": "Quillon", "last_name": "Vantry"}
        def agent(messages): return me() and "It is for Quillon Vantry."
    """
    make_suite(source)
    replay = lab.replay(lab.run("shop"))
    assert replay.trace("s0").answer == "It is for [NAME_1] [NAME_2]."


def test_a_recorded_error_is_raised_again(replayed):
    assert [trace.fault.detail for trace in replayed("broken()")] == ["LookupError: no such thing"] * 2


def test_masked_arguments_still_match(replayed):
    live, trace = replayed("profile(messages[0]['content'])", question="ada@example.com")
    assert (trace.tool_calls[0].arguments, trace.replay_match, trace.hash) == (
        {"email": "[EMAIL_1]"},
        "exact",
        live.hash,
    )


def test_a_real_value_from_the_agents_own_code_matches_its_placeholder(replayed):
    live, trace = replayed("profile('ada' + '@example.com')")
    assert (trace.replay_match, trace.hash) == ("exact", live.hash)


def test_another_persons_value_does_not_pass_for_the_one_in_the_question(replayed):
    _, trace = replayed(
        "profile(messages[0]['content'])", "profile('bo' + '@example.com')", "ada@example.com"
    )
    assert trace.replay_match == "approximate"


ECHO = "def agent(messages): return 'New, after: ' + ' / '.join(m['content'] for m in messages)"


def test_a_scripted_conversation_replays_whole(lab, make_suite):
    make_suite("def agent(messages): return 'Old'", [{"turns": ["One", "Two"]}])
    live = lab.run("shop")
    make_suite(ECHO)
    assert lab.replay(live).trace("s0").answer == "New, after: One / New, after: One / Two"


def test_each_turn_of_a_real_conversation_replays_on_the_recorded_history(lab, make_suite):
    said = ["Welcome", "One", "Old one", "Two", "Old two", "Bye"]
    talk = [{"role": ("assistant", "user")[n % 2], "content": text} for n, text in enumerate(said)]
    (lab.path / "talk.json").write_text(json.dumps(talk))
    make_suite(ECHO)
    replay = lab.replay(lab.import_traces(lab.path / "talk.json"), suite="shop")
    expected = ["Welcome", "New, after: Welcome / One", "New, after: Welcome / One / Old one / Two", None]
    for run in (replay, lab.replay(replay)):
        assert [turn.answer for turn in next(run.traces()).turns] == expected


def test_chosen_settings_carry_over_and_the_rest_are_todays(lab, make_suite):
    source = "def agent(messages): return '{a} {b}'.format(**tl.settings())"
    make_suite(source, toml="[settings]\na = 1\nb = 1")
    live = lab.run("shop", settings={"a": 5})
    make_suite(source, toml="[settings]\na = 2\nb = 2")
    assert list(lab.replay(live, repeats=2).table.answer) == ["5 2", "5 2"]
