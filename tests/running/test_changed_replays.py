"""Replays that survive a real change: tools that run live, a run with no agent, and a fuller history."""

import json

import pytest

import tide_lab as tl
from tests.loopback import error, message

MODEL = "anthropic:claude-haiku-4-5"
CAREFUL = """
    ran = []
    @tl.tool
    def table(): ran.append("table"); return 30
    @tl.tool
    def policy(topic): ran.append(topic); return {"days": table()}
    @tl.tool(writes=True)
    def refund(): ran.append("refund")
    def agent(messages):
        days = [policy(topic)["days"] for topic in tl.settings()["topics"]]
        refund()
        return f"You have {days} days."
"""


@pytest.mark.slow
def test_a_named_tool_runs_where_the_recording_has_no_exact_answer(lab, make_suite):
    make_suite(CAREFUL, toml='[settings]\ntopics = ["returns"]')
    run, ran = lab.run("shop"), lab.suite("shop").module("agent").ran
    ran.clear()
    replay = lab.replay(run, settings={"topics": ["returns", "gifts"]}, live="policy")
    trace = replay.trace("s0")
    assert [call.match for call in trace.tool_calls] == ["exact", "live", "exact"] and ran == [
        "gifts",
        "table",
    ]
    assert trace.answer == "You have [30, 30] days." and list(replay.table.replay) == ["live"]
    assert lab.replay(replay).trace("s0").replay_match == "exact"
    with pytest.raises(tl.TideError, match="refund writes"):
        lab.replay(run, live="*")
    with pytest.warns(tl.TideWarning, match="polcy"):
        lab.replay(run, settings={"topics": ["gifts"]}, live="polcy")


def test_an_agent_gets_a_session_and_the_earlier_calls_that_its_suite_asks_for(lab, make_suite):
    source = """
        seen = []
        @tl.tool
        def look(order): return {"total": 5}
        def agent(messages, session):
            seen.append((session, messages))
            return str(look("A"))
    """
    make_suite(source, [{"turns": ["a", "b"]}, "c"], 'history = "openai"')
    lab.run("shop", concurrency=1)
    (first, _), (second, messages), (other, _) = lab.suite("shop").module("agent").seen
    assert first == second != other
    assert [m["role"] for m in messages] == ["user", "assistant", "tool", "assistant", "user"]
    assert json.loads(messages[2]["content"]) == {"total": 5}


def test_a_parameter_for_another_kind_of_session_is_left_alone(lab, make_suite):
    make_suite("def agent(messages, session: dict | None = None): return str(session)")
    assert lab.run("shop").trace("s0").answer == "None"


@pytest.fixture
def imported(lab):
    def chat(name, arguments):
        call = {"id": "c", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Where is it?"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "On its way."},
            {"role": "assistant", "content": "Soon."},
            {"role": "user", "content": "When?"},
            {"role": "assistant", "content": "Friday."},
        ]

    calls = [("find", {"n": 1, "tags": ["a"]}), ("find", {"n": 1.5}), ("cancel", {})]
    lines = [json.dumps({"id": f"s{n}", "messages": chat(*call)}) for n, call in enumerate(calls)]
    (lab.path / "chats.jsonl").write_text("\n".join(lines))
    return lab.import_traces(lab.path / "chats.jsonl", name="chats")


def test_an_import_is_replayed_under_a_new_prompt_with_no_agent(lab, imported, server, cli):
    (lab.path / "warm.md").write_text("Be warm.\n", encoding="utf-16")
    server.play(
        message("Looking.", [("find", {"tags": ["a"], "n": 1})]), message("Very soon!"), message("Today!")
    )
    done = cli("replay", "chats", "--prompt", "warm.md", "--model", MODEL, "--only", "s0", "--name", "warm")
    trace = lab.runs["warm"].trace("s0")
    assert done.code == 0 and "No agent" in done.out and "inferred" in done.out
    assert [turn.answer for turn in trace.turns] == ["Looking.\n\nVery soon!", "Today!"]
    assert (trace.replay_match, trace.tool_calls[0].output, trace.system) == (
        "exact",
        "On its way.",
        "Be warm.",
    )
    cancel, find = server.requests[0]["tools"]
    tags = {"type": "array", "items": {"type": "string"}}
    assert cancel["name"] == "cancel" and find["input_schema"] == {
        "type": "object",
        "required": ["n"],
        "properties": {"n": {"type": "number"}, "tags": tags},
    }
    assert (
        "On its way." in str(server.requests[2]) and server.requests[2]["messages"][3]["content"] == "Soon."
    )


def test_with_no_agent_the_recorded_prompt_stands_and_the_run_resumes(lab, imported, server):
    run = lab.replay(imported, model=MODEL, max_cost=0)
    assert run.missing and not lab.resume(run, max_cost=1).missing
    assert {body["system"] for body in server.requests} == {"Be brief."}
    with pytest.raises(tl.TideError, match="--model"):
        lab.replay(imported)
    server.play(error(400, "tools.0: bad schema"))
    with pytest.raises(tl.TideError, match="bad schema"):
        lab.replay(imported, model=MODEL, only="s0")
