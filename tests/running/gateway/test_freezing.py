"""What the model and the agent each see through the gateway, live and in a replay."""

import json

import pytest

import tide_lab as tl
from tests.running.gateway.conftest import FUNCTION, obedient
from tests.running.gateway.provider import blocks
from tide_lab.models.interface import Reply, text_of

PROTOCOLS = ["anthropic", "chat", "responses", "previous_response_id"]
WRITES = f'{FUNCTION}\nwrites = ["send_*"]'
MOMENT = "2026-03-02T09:30:00Z"
pytestmark = pytest.mark.slow


def calls_seen(provider):
    seen = [[block["name"] for block in blocks(request.messages, "tool_use")] for request in provider.seen]
    provider.seen.clear()
    return seen


@pytest.mark.parametrize("reuse_ids", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_model_has_the_same_whole_history_live_and_in_a_replay(
    lab, behind, provider, ran, protocol, reuse_ids
):
    provider.reuse_ids = reuse_ids
    turns = ["find_order send_refund, send_refund=B, read_policy", "hello", "send_refund=C", "find_order=D"]
    table = f"{WRITES}\nstubs.send_refund = {{ sent = true }}"
    behind([{"turns": turns, "moment": MOMENT}], table, PROTOCOL=protocol, MEMORY="yes")
    live = lab.run("shop").trace("s0")
    assert ran() == ["find_order", "find_order", "read_policy"] and live.fault is None
    assert [(c.stubbed, c.writes, c.data) for c in live.tool_calls if c.name == "send_refund"] == [
        (True, True, {"sent": True})
    ] * 3
    assert [call.data["order"] for call in live.tool_calls if not call.stubbed] == ["A-1", "A-1", "D"]
    history = calls_seen(provider)
    assert history[-1] == [call.name for call in live.tool_calls]

    replay = lab.replay(live._run, settings={"tone": "warm"})
    trace = replay.trace("s0")
    assert ran() == [] and {call.match for call in trace.tool_calls} == {"exact"} and trace.hash == live.hash
    assert {request.system for request in provider.seen} == {"Be warm. Now: Monday, March 2, 2026 at 09:30."}
    assert calls_seen(provider) == history and lab.compare(live._run, replay).layers == ["prompt"]
    assert "nora@" not in live._run.folder.traces_file.read_text() and replay.cost_usd > 0


@pytest.mark.parametrize(
    ("history", "protocol"),
    [("text", "anthropic"), ("anthropic", "anthropic"), ("openai", "chat"), ("responses", "responses")],
)
def test_an_agent_with_no_memory_gets_earlier_calls_only_if_the_suite_asks(
    lab, behind, provider, history, protocol
):
    behind(
        [{"turns": ["find_order, send_refund", "hello"]}],
        WRITES,
        top=f'history = "{history}"',
        PROTOCOL=protocol,
    )
    run = lab.run("shop")
    expected = [] if history == "text" else ["find_order", "send_refund"]
    assert calls_seen(provider)[-1] == expected
    assert lab.replay(run).summary().passed == 1 and calls_seen(provider)[-1] == expected


def test_thinking_and_images_go_to_the_model_untouched(lab, behind, provider, server):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "sig"}
    provider.model = lambda r: (
        Reply([thought, *reply.content]) if isinstance(reply := obedient(r), Reply) else reply
    )
    behind(["find_order=picture send_refund, send_refund"], WRITES)
    run = lab.run("shop")
    assert blocks(provider.seen[-1].messages, "thinking") == [thought] * 2 and "iVBOR" in str(
        server.requests[-1]
    )
    assert (
        run.trace("s0").model_calls[0].thinking == "Hm." and "iVBOR" not in run.folder.traces_file.read_text()
    )
    assert lab.replay(run).trace("s0").replay_match == "approximate"
    assert blocks(provider.seen[-1].messages, "thinking") == [thought] * 2

    behind(["find_order=picture"], top="invented_data = true", tables="[masking]\nenabled = false")
    assert lab.replay(lab.run("shop")).trace("s0").replay_match == "exact" and "iVBOR" in str(
        server.requests[-1]
    )


def test_hand_offs_and_final_answers_are_named_and_never_passed_on_a_guess(lab, behind, provider, ran):
    questions = ["find_order, transfer_to_desk, read_policy", "final_answer=Yes"]
    behind(questions)
    run = lab.run("shop")
    named = [note.split("call to ")[1].split()[0].rstrip(".") for note in run.notes if "pass_through" in note]
    assert sorted(named) == ["final_answer", "transfer_to_desk"] and ran()
    assert "transfer_to_desk" in lab.replay(run, only="s0").notes[0] and ran() == []
    with pytest.raises(tl.TideError, match=r"final_answer.*pass_through"):
        lab.replay(run, only="s1")

    behind(questions, f'{FUNCTION}\npass_through = ["transfer_*", "final_answer"]')
    replay = lab.replay(run)
    assert ran() == ["transfer_to_desk"] and replay.notes == [] and replay.summary().passed == 2
    assert replay.trace("s0").replay_match == "exact" and replay.trace("s1").answer == "Yes"


def test_a_named_tool_runs_live_only_where_the_recording_has_no_exact_answer(lab, behind, provider, ran, cli):
    behind(["find_order"], WRITES)
    lab.run("shop", name="r"), ran()
    changed = "read_policy find_order find_order=B, send_refund"
    provider.model = lambda r: obedient(tl.Request([{"role": "user", "content": changed}, *r.messages[1:]]))
    assert cli("replay", "r", "--name", "l", "--live", "read_policy,find_*").code == 0
    calls = lab.runs["l"].trace("s0").tool_calls
    assert [call.match for call in calls] == ["live", "exact", "live", "off-script"]
    assert ran() == ["find_order", "read_policy"] and calls[2].data["order"] == "B"
    refused = cli("replay", "r", "--live", "send_refund")
    assert refused.code == 2 and "writes" in refused.err


@pytest.mark.parametrize(
    ("protocol", "extra", "name"),
    [
        ("anthropic", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "web_search"),
        ("anthropic", {"mcp_servers": [{"type": "url", "name": "crm"}]}, "crm"),
        ("responses", {"tools": [{"type": "mcp", "server_label": "crm"}]}, "crm"),
        ("chat", {"web_search_options": {}}, "web_search"),
    ],
)
def test_a_replay_refuses_the_providers_own_tools_unless_named(lab, behind, provider, protocol, extra, name):
    behind(["hello"], PROTOCOL=protocol, EXTRA=json.dumps(extra))
    run = lab.run("shop")
    with pytest.raises(tl.TideError, match=f"--live {name}"):
        lab.replay(run)
    assert len(provider.seen) == 1 and name in lab.replay(run, live=name).notes[0]


def test_a_forced_call_is_not_forced_again(lab, behind, provider, server):
    behind(
        ["send_refund"], WRITES, EXTRA=json.dumps({"tool_choice": {"type": "tool", "name": "send_refund"}})
    )
    lab.run("shop")
    assert ["tool_choice" in body for body in server.requests] == [True, False]


def test_an_allowed_write_runs_live_and_never_in_a_replay(lab, behind, provider, ran):
    behind(["send_refund"], WRITES, top='allow_writes = ["send_refund"]')
    run = lab.run("shop")
    assert ran() == ["send_refund"] and lab.replay(run).trace("s0").replay_match == "exact" and ran() == []


@pytest.mark.parametrize(
    ("pattern", "called"),
    [("send_refnd", "send_refund"), ("sendRefund", "send_refund"), ("cancel_*", "mcp__shop__cancel_order")],
)
def test_a_write_that_its_pattern_just_misses_does_not_run(lab, behind, provider, ran, pattern, called):
    behind([f"find_order, {called}"], f'{FUNCTION}\nwrites = ["{pattern}"]')
    with pytest.raises(tl.TideError, match=f"add {called} to writes"):
        lab.run("shop")
    assert ran() == ["find_order"]


def test_a_read_that_resembles_a_write_runs(lab, behind, provider, ran):
    reads = ["get_reservation", "get_refund_status", "send_refunds"]
    behind([" ".join(reads)], f'{FUNCTION}\nwrites = ["set_reservation", "refund_*", "send_refund"]')
    assert lab.run("shop").trace("s0").answer == "Done, with 3 results." and ran() == sorted(reads)


def test_a_model_that_never_stops_calling_is_a_loop(lab, behind, provider):
    provider.model = lambda request: Reply.of(tool_uses=[("send_refund", "{not json")])
    behind(["hello"], WRITES, limits="turn_steps = 6")
    assert lab.run("shop").trace("s0").fault.kind == "loop" and len(provider.seen) == 3


def test_a_replay_says_what_it_could_not_freeze(lab, behind, provider, server):
    vectors = {"status": 200, "body": {"data": [], "usage": {"prompt_tokens": 1_000_000}}}
    server.answer = lambda body: vectors if "embedding" in body["model"] else provider(body)
    provider.model = lambda request: text_of(request.messages[-1]["content"])
    source = """
        def answer(messages, session):
            post("/embeddings", {"model": "text-embedding-3-small", "input": "hi"})
            return plain_agent.answer([{"role": "user", "content": "Found: x. " + messages[-1]["content"]}], session)
    """
    behind(["hello"], source=source)
    run = lab.run("shop")
    assert run.notes == [] and run.cost_usd == pytest.approx(0.02015)
    assert [word in " ".join(lab.replay(run).notes) for word in ("embeddings", "user's message")] == [
        True,
        True,
    ]
