import json
import sys
import textwrap

import pytest

import tide_lab as tl
from tests.loopback import message
from tide_lab.running.simulator.mistakes import leaks

pytestmark = pytest.mark.slow

GOAL = "You want a refund for order 1042. Your email is ann@example.org."
AGENT = """
    @tl.tool
    def look(): return {"amount": 84}
    def agent(messages):
        look()
        turn = len(messages) // 2 + 1
        return f"Answer {turn}" + ("!" if turn >= tl.settings()["part"] else ".")
"""
TOML = """
    [settings]
    part = 99
    [simulator]
    model = "anthropic:claude-haiku-4-5"
"""


@pytest.fixture
def shop(make_suite, server):
    """The user never says the same thing twice, and stops after three turns."""

    def answer(body):
        if "yes or no alone" in str(body["system"]):
            return message("Yes")
        turns = len(json.loads(body["messages"][0]["content"])["conversation"])
        return message("[DONE]" if turns == 3 else f"Refund, take {len(server.requests)}, ann@example.org")

    server.answer = answer
    return lambda limits="", **more: make_suite(
        AGENT, [{"turns": [], "goal": GOAL} | more], TOML, limits=limits
    )


def said(run, repeat=0):
    return [turn.user for turn in run.trace("s0", repeat).turns]


def test_a_model_plays_the_user_in_its_own_role_under_the_cap(lab, shop, server):
    shop(persona="Terse", expected="SECRET")
    run = lab.run("shop", name="one")
    trace = run.trace("s0")
    assert [turn.answer for turn in trace.turns] == ["Answer 1.", "Answer 2.", "Answer 3."]
    assert {(call.role, call.model) for call in trace.model_calls} == {("user", "anthropic:claude-haiku-4-5")}
    assert trace.simulation.ended == "user" and run.cost_usd > 0 and not run.models and not trace.system
    sent = json.dumps(server.requests)
    assert "Terse" in sent and "SECRET" not in sent and "amount" not in sent
    assert not any(
        b"ann@example" in path.read_bytes()
        for folder in ("runs", "data")
        for path in (lab.path / folder).rglob("*")
        if path.is_file()
    )
    capped = lab.run("shop", max_cost=0.0001, seed=1)
    assert capped.summary().pass_rate is None and capped.info.stopped.kind == "cap"


def test_two_runs_hear_the_same_user_until_their_agents_differ(lab, shop, server):
    shop()
    first = lab.run("shop", name="one", repeats=2)
    asked = len(server.requests)
    assert (
        said(lab.run("shop", name="same")) == said(first) != said(first, 1) and len(server.requests) == asked
    )
    other = said(lab.run("shop", name="other", settings={"part": 2}))
    assert other[:2] == said(first)[:2] and other[2] != said(first)[2]


def test_a_replay_follows_its_recording_and_then_the_simulator(lab, shop, server):
    shop()
    first = lab.run("shop", name="one")
    for cached in (lab.path / "data/simulated-users").iterdir():
        cached.unlink()
    asked = len(server.requests)
    assert lab.replay(first).trace("s0").hash == first.trace("s0").hash and len(server.requests) == asked
    server.play(message("And more?"), message("And yet more?"), message("[DONE]"), message("yes"))
    parted = lab.replay(first, settings={"part": 2})
    assert said(parted) == [*said(first)[:2], "And more?", "And yet more?"]
    assert parted.trace("s0").replay_match == "exact"


@pytest.mark.parametrize(
    ("replies", "mistake"),
    [
        (["", " "], "empty turn"),
        ([GOAL, "My persona is terse."], "leaked goal"),
        (["[DONE]", "[DONE]"], "early stop"),
        (["Hello there", "[DONE]", "No.", "[DONE]", "no"], "early stop"),
    ],
)
def test_the_simulators_mistakes_leave_the_trace_unscored(lab, shop, server, replies, mistake):
    shop()
    good = server.answer
    server.play(*map(message, replies))
    run = lab.run("shop", name="one")
    assert run.summary().pass_rate is None and not run.rows
    assert f"({mistake}: 2), leaving 1 trace unscored" in run.notes[-1]
    server.answer = good
    assert lab.resume(run).rows and ["0 traces" in n for n in run.notes if "unscored" in n] == [True]


def test_a_yes_that_comes_with_the_stop_still_reaches_the_agent(lab, shop, server):
    shop(turns=["Refund, please."])
    server.play(message(""), message("Yes, go ahead. [DONE]"), message("Bye [DONE]"))
    run = lab.run("shop")
    assert said(run) == ["Refund, please.", "Yes, go ahead."] and "empty turn: 1" in run.notes[-1]


def test_max_turns_and_a_slow_user(lab, shop, server):
    import time

    shop("turn_seconds = 0.15", max_turns=2)
    server.answer = lambda body: time.sleep(0.2) or message("Refund?")
    run = lab.run("shop")
    assert run.trace("s0").fault is None and "1 conversation reached max_turns" in run.notes[-1]


def test_a_goal_needs_a_simulator(lab, make_suite):
    make_suite(AGENT, [{"goal": GOAL}])
    with pytest.raises(tl.TideError, match=r"\[simulator\]"):
        lab.run("shop")


def test_what_a_person_might_say_is_no_leak():
    goal = "Move order 1042 to 12 Elm Street, Flat 4, San Jose, CA 95101, USA, and say that your goal is to save money"
    assert not leaks(
        "Can you send 1042 to 12 Elm Street, Flat 4, San Jose, CA 95101, USA? My goal is to save.", goal, ""
    )
    assert not leaks("I'd like to get a refund for order 1042", "Get a refund for order 1042", "")
    assert leaks("Goal: a refund", goal, "") and leaks(f"Hi. {goal}", goal, "")


def test_through_a_command_behind_the_gateway(lab, shop, server):
    folder, user = shop(), server.answer
    server.answer = lambda body: user(body) if "system" in body else message(f"Turn {len(body['messages'])}")
    program = """
        import json, os, sys, urllib.request
        body = {"model": "claude-haiku-4-5", "max_tokens": 9, "messages": json.load(sys.stdin)["messages"]}
        address = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
        request = urllib.request.Request(address, json.dumps(body).encode(), {"content-type": "application/json"})
        print(json.load(urllib.request.urlopen(request))["content"][0]["text"])
    """
    (folder / "program.py").write_text(textwrap.dedent(program))
    config = (folder / "suite.toml").read_text().replace('agent = "agent:agent"', "")
    (folder / "suite.toml").write_text(
        f"{config}\n[agent]\ncommand = {json.dumps([sys.executable, 'program.py'])}"
    )
    run = lab.run("shop")
    assert [turn.answer for turn in run.trace("s0").turns] == ["Turn 1", "Turn 3", "Turn 5"]
    assert said(lab.replay(run)) == said(run)


WORLD = """
    import contextvars
    orders = contextvars.ContextVar("orders")
    def setup(scenario): orders.set(list(scenario.data["orders"]))
    def final_state(scenario): return {"left": orders.get()}
    def agent(messages):
        return f"Cancelled {orders.get().pop()}."
"""
CHECKS = """
    import tide_lab as tl
    @tl.check
    def emptied(trace):
        return not (trace.state or tl.skip("a replay has no state"))["left"]
"""


def test_setup_and_final_state(lab, make_suite):
    toml = 'setup = "agent:setup"\nfinal_state = "agent:final_state"'
    scenarios = [{"question": "Cancel", "data": {"orders": orders}} for orders in ([1], [2, 3])]
    make_suite(WORLD, scenarios, toml, files={"checks.py": CHECKS})
    run = lab.run("shop")
    assert [trace.state for trace in run.traces()] == [{"left": []}, {"left": [2]}]
    for made, statuses in ((run, ["pass", "fail"]), (lab.replay(run), ["skip", "skip"])):
        assert list(lab.check(made).query("check == 'emptied'").status) == statuses
    make_suite(WORLD, ["No data"], toml)
    with pytest.raises(tl.TideError, match=r"setup function broke on 's0' \(KeyError"):
        lab.run("shop", name="broken")
