"""A production agent on the plain SDK, after its three edits."""

import asyncio
import contextlib
import json

import anthropic
import pytest

import tide_lab as tl
from tests.loopback import error, message, streamed

pytestmark = pytest.mark.slow

HEAD = """
import json, pathlib, anthropic
TOOLS = [{"name": "balance", "description": "Gives it.", "input_schema": {"type": "object"}}]

@tl.tool
def balance(account: str) -> dict:
    with pathlib.Path(__file__).with_name("live.log").open("a") as log:
        log.write("ran\\n")
    return {"amount": 84, "owner_email": "ada@example.com"}

def ask(messages):
    system = f"Today is {tl.now():%A %B %d, %Y}."
    return dict(model="claude-haiku-4-5", max_tokens=200, system=system, tools=TOOLS, messages=messages)

def goes_on(messages, reply):
    uses = [block for block in reply.content if block.type == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": u.id, "content": json.dumps(balance(**u.input))} for u in uses]
    messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    return uses
"""
STYLES = {
    "sync": """
client = tl.watch(anthropic.Anthropic())
def agent(messages):
    while goes_on(messages, reply := client.messages.create(**ask(messages))):
        pass
    return reply.content[0].text
""",
    "async": """
client = tl.watch(anthropic.AsyncAnthropic())
async def agent(messages):
    while goes_on(messages, reply := await client.beta.messages.create(**ask(messages))):
        pass
    return reply.content[0].text
""",
    "stream": """
client = tl.watch(tl.watch(anthropic.Anthropic())).with_options(max_retries=1)
def agent(messages):
    while True:
        with client.messages.stream(**ask(messages)) as stream:
            text = "".join(stream.text_stream)
            if not goes_on(messages, stream.get_final_message()):
                return text
""",
    "async stream": """
client = tl.watch(anthropic.AsyncAnthropic())
async def agent(messages):
    while True:
        async with client.messages.stream(**ask(messages)) as stream:
            text = "".join([piece async for piece in stream.text_stream])
            if not goes_on(messages, await stream.get_final_message()):
                return text
""",
}


def banker(body):
    last = body["messages"][-1]["content"]
    if isinstance(last, str):
        return message(tools=[("balance", {"account": "checking"})])
    return message(f"You have ${json.loads(last[0]['content'])['amount']}.")


@pytest.mark.parametrize("style", STYLES)
def test_it_is_traced_capped_and_replayed(lab, make_suite, server, style):
    folder = make_suite(HEAD + STYLES[style], [{"question": "How much?", "moment": "2025-03-04T10:00:00Z"}])
    server.answer = banker
    live = lab.run("shop")
    trace = live.trace("s0")
    assert [step.kind for step in trace.turns[0].steps] == ["model", "tool", "model"]
    assert (trace.answer, trace.system) == ("You have $84.", "Today is Tuesday March 04, 2025.")
    assert (trace.tool_calls[0].id, trace.tools[0]["name"]) == ("toolu_0", "balance")
    assert live.cost_usd == pytest.approx(2 * (10 * 1 + 5 * 5) / 1e6)
    assert "ada@example.com" not in live.folder.traces_file.read_text()

    replay = lab.replay(live, model="anthropic:claude-sonnet-4-5")
    assert [body["model"] for body in server.requests] == ["claude-haiku-4-5"] * 2 + ["claude-sonnet-4-5"] * 2
    assert (replay.trace("s0").hash, replay.trace("s0").replay_match) == (trace.hash, "exact")
    assert (folder / "live.log").read_text() == "ran\n"

    assert (lab.run("shop", max_cost=0.0001).info.stopped.kind, len(server.requests)) == ("cap", 4)


@pytest.mark.parametrize("style", STYLES)
def test_in_production_it_is_recorded_only_when_asked(lab, make_suite, server, style):
    make_suite(HEAD + STYLES[style])
    server.answer = banker
    agent = lab.suite("shop").resolve("agent:agent")
    talk = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]

    async def turn():
        answer = agent([*talk, {"role": "user", "content": "How much? I'm bo@example.com"}])
        return await answer if asyncio.iscoroutine(answer) else answer

    async def both():
        assert (await turn(), list(lab.runs)) == ("You have $84.", [])
        with tl.record(account="acct-77", session="bo@example.com", workspace=lab.path):
            assert await turn() == "You have $84."

    asyncio.run(both())
    (trace,) = lab.runs["recorded"].traces()
    assert (trace.question, trace.answer, len(trace.history)) == (
        "How much? I'm [EMAIL_1]",
        "You have $84.",
        2,
    )
    assert trace.cost_usd > 0 and trace.tool_calls[0].output["amount"] == 84 and not trace.owner
    stored = lab.runs["recorded"].folder.traces_file.read_text()
    assert "example.com" not in stored and "acct-77" not in stored
    assert lab.replay("recorded").trace(trace.scenario).hash == trace.hash


def test_a_stream_that_breaks_off_is_asked_again(lab, make_suite, server):
    make_suite(HEAD + STYLES["stream"])
    server.play(streamed(message("You ha"), cut_off=True), message("You have plenty."))
    assert lab.run("shop").trace("s0").answer == "You have plenty."


def test_naming_offline_never_spends(lab, make_suite, server):
    make_suite(HEAD + STYLES["sync"])
    with pytest.raises(tl.TideError, match="calls the Anthropic SDK itself"):
        lab.run("shop", model="offline")
    assert server.requests == []


def test_a_tool_without_the_decorator_is_seen_and_blocks_a_replay(lab, make_suite, server):
    make_suite(HEAD.replace("@tl.tool\n", "") + STYLES["sync"])
    server.answer = banker
    run = lab.run("shop")
    assert run.trace("s0").tool_calls[0].data["amount"] == 84
    with pytest.raises(tl.TideError, match="balance would run live"):
        lab.replay(run)


def test_an_unmarked_tool_is_not_hidden_by_a_marked_one_that_it_calls(lab, make_suite, server):
    inner = "@tl.tool\ndef lookup(account): return 84\ndef balance(account):\n    lookup(account)"
    make_suite(HEAD.replace("@tl.tool\ndef balance(account: str) -> dict:", inner) + STYLES["sync"])
    server.answer = banker
    with pytest.raises(tl.TideError, match="balance would run live"):
        lab.replay(lab.run("shop"))


def test_a_replay_stops_before_an_unmarked_tool_that_the_recording_never_used(lab, make_suite, server):
    folder = make_suite(HEAD.replace("@tl.tool\n", "").replace("balance", "never_marked") + STYLES["sync"])
    server.play(message("Fine."), message(tools=[("never_marked", {"account": "a"})]))
    with pytest.raises(tl.TideError, match="never_marked would run live"):
        lab.replay(lab.run("shop"))
    assert not (folder / "live.log").exists()


def test_an_outage_in_production_is_no_pass_even_where_the_agent_swallows_it(lab, server):
    server.play(error(529))
    client = tl.watch(anthropic.Anthropic(max_retries=0))
    with tl.record(workspace=lab.path), contextlib.suppress(anthropic.APIError):
        client.messages.create(model="m", max_tokens=1, messages=[{"role": "user", "content": "Hi"}])
    summary = lab.runs["recorded"].summary("checks")
    assert summary.traces == 0 and "outage" in summary.notes[0]


def test_outside_a_run_errors_are_the_sdks_own(server):
    server.play(error(401))
    with pytest.raises(anthropic.AuthenticationError):
        tl.watch(anthropic.Anthropic()).messages.create(model="m", max_tokens=1, messages=[])
