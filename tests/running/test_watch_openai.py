"""An agent on the OpenAI SDK under `tl.watch`: both protocols, sync and async, whole and streamed."""

import asyncio
import json

import openai
import pytest

import tide_lab as tl
from tests.loopback import HANG_UP, error, event_stream
from tide_lab.models.interface import text_of
from tide_lab.models.wire import openai_chat, openai_responses
from tide_lab.records.trace import Usage

AGENT = """
import json, pathlib, openai
client = tl.watch(tl.watch(openai.OpenAI())).with_options(max_retries=1)
TOOL = {"name": "balance", "description": "Gives it.", "parameters": {"type": "object"}}

@tl.tool
def balance(account: str) -> dict:
    with pathlib.Path(__file__).with_name("live.log").open("a") as log:
        log.write("ran")
    return {"amount": 84}
"""
CHAT = """
def agent(messages):
    messages = [{"role": "system", "content": "Be brief."}, *messages]
    while True:
        reply = AWAIT client.chat.completions.create(
            model="gpt-4o", messages=messages, tools=[{"type": "function", "function": TOOL}], stream=STREAM
        )
        said = [chunk.choices[0].delta for chunk in reply][0] if STREAM else reply.choices[0].message
        if not said.tool_calls:
            return said.content
        messages.append(said.to_dict())
        for call in said.tool_calls:
            output = json.dumps(balance(**json.loads(call.function.arguments)))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": output})
"""
RESPONSES = """
def agent(messages):
    more = {}
    while True:
        reply = AWAIT client.responses.create(
            model="gpt-4o", instructions="Be brief.", input=messages, tools=[{"type": "function", **TOOL}],
            stream=STREAM, **more
        )
        reply = [chunk for chunk in reply][-1].response if STREAM else reply
        if not (calls := [item for item in reply.output if item.type == "function_call"]):
            return reply.output_text
        more = {"previous_response_id": reply.id}
        outputs = {call.call_id: json.dumps(balance(**json.loads(call.arguments))) for call in calls}
        messages = [{"type": "function_call_output", "call_id": i, "output": o} for i, o in outputs.items()]
"""
STYLES = [
    (api, way, stream)
    for api in ("chat", "responses")
    for way in ("sync", "async")
    for stream in (False, True)
]


def source(api="chat", way="sync", stream=False):
    text = (AGENT + (CHAT if api == "chat" else RESPONSES)).replace("STREAM", str(stream))
    if way == "async":
        text = text.replace("def agent", "async def agent").replace("for chunk", "async for chunk")
        text = text.replace("OpenAI()", "AsyncOpenAI()")
    return text.replace("AWAIT", "await" if way == "async" else "")


def banker(body):
    protocol = openai_responses if "input" in body else openai_chat
    last = protocol.read_request(body).messages[-1]["content"][0]
    if last["type"] == "tool_result":
        reply = tl.Reply.of(f"You have ${json.loads(text_of(last['content']))['amount']}.")
    else:
        reply = tl.Reply.of(tool_uses=[("balance", {"account": "checking"})])
    reply.usage = Usage(input_tokens=100, output_tokens=10)
    raw = protocol.write_reply(reply, body["model"])
    return (
        event_stream(protocol.to_stream(raw, body).decode())
        if body.get("stream")
        else {"status": 200, "body": raw}
    )


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES, ids=str)
def test_it_is_traced_capped_and_replayed(lab, make_suite, server, style):
    folder = make_suite(source(*style))
    server.answer = banker
    live = lab.run("shop")
    trace = live.trace("s0")
    assert [step.kind for step in trace.turns[0].steps] == ["model", "tool", "model"]
    assert (trace.answer, trace.system, trace.tools[0]["name"]) == ("You have $84.", "Be brief.", "balance")
    assert live.cost_usd == pytest.approx(2 * (100 * 2.5 + 10 * 10) / 1e6)
    assert server.headers[0]["authorization"] == "Bearer dummy"

    replay = lab.replay(live, model="openai:gpt-4.1")
    assert [body["model"] for body in server.requests] == ["gpt-4o"] * 2 + ["gpt-4.1"] * 2
    assert (replay.trace("s0").hash, replay.trace("s0").replay_match) == (trace.hash, "exact")
    assert (folder / "live.log").read_text() == "ran"
    assert (lab.run("shop", max_cost=0.0001).info.stopped.kind, len(server.requests)) == ("cap", 4)


@pytest.mark.parametrize("style", STYLES, ids=str)
def test_in_production_it_is_recorded_only_when_asked_and_never_changed(lab, make_suite, server, style):
    make_suite(source(*style))
    server.answer = banker
    agent = lab.suite("shop").resolve("agent:agent")

    async def turn():
        answer = agent([{"role": "user", "content": "How much? I'm bo@example.com"}])
        return await answer if asyncio.iscoroutine(answer) else answer

    async def both():
        assert (await turn(), list(lab.runs)) == ("You have $84.", [])
        with tl.record(workspace=lab.path):
            assert await turn() == "You have $84."

    asyncio.run(both())
    (trace,) = lab.runs["recorded"].traces()
    assert (trace.question, trace.answer, trace.fault) == ("How much? I'm [EMAIL_1]", "You have $84.", None)
    assert trace.tool_calls[0].output == {"amount": 84} and server.requests[0] == server.requests[2]
    uncounted = style[0] == "chat" and style[2]
    assert trace.cost_usd == (None if uncounted else pytest.approx(7e-4))


@pytest.mark.slow
def test_outages_are_retried_and_a_rejection_is_the_agents_unless_we_changed_the_request(
    lab, make_suite, server
):
    make_suite(source(stream=True), limits="crash_probe = 0")
    troubles = [HANG_UP, error(500), event_stream('data: {"choices": [{"delta": {"content": "Y"}}]}\n\n')]
    server.answer = lambda body: troubles.pop() if troubles else banker(body)
    assert lab.run("shop").trace("s0").answer == "You have $84."
    server.play(error(400, "Function tools are not supported here."))
    assert "BadRequestError" in lab.run("shop").trace("s0").fault.detail
    with pytest.raises(tl.TideError, match=r"rejected the request.*no score"):
        lab.run("shop", model="openai:gpt-4.1")
    with pytest.raises(tl.TideError, match="name openai:MODEL"):
        lab.run("shop", model="anthropic:claude-haiku-4-5")


@pytest.mark.slow
def test_a_request_with_no_limit_gets_one_that_never_fails_the_agent(lab, make_suite, server):
    make_suite(source())

    def verbose(body):
        response = banker(body)
        if body["max_completion_tokens"] < 20_000:
            response["body"]["choices"][0]["finish_reason"] = "length"
            response["body"]["usage"]["completion_tokens"] = body["max_completion_tokens"]
        return response

    def small(body):
        return error(400, "max_tokens is too large") if "max_completion_tokens" in body else banker(body)

    for server.answer in (verbose, small):
        trace = lab.run("shop").trace("s0")
        assert (trace.answer, trace.fault) == ("You have $84.", None)


def test_a_tool_without_the_decorator_is_seen(lab, make_suite, server):
    make_suite(source("responses").replace("@tl.tool", ""))
    server.answer = banker
    (call,) = lab.run("shop").trace("s0").tool_calls
    assert (call.marked, call.data) == (False, {"amount": 84})


def test_a_bad_key_answered_with_400_in_production_is_not_the_agents_failure(lab, server):
    server.play(error(400, "API key not valid. Please pass a valid API key."))
    client = tl.watch(openai.AzureOpenAI(azure_endpoint=server.url, api_key="dummy", api_version="v"))
    with pytest.raises(openai.BadRequestError), tl.record(workspace=lab.path):
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}], stream=True)
    assert '"outage"' in lab.runs["recorded"].folder.unfinished_file.read_text()


def test_the_sdks_helpers_and_an_own_http_client_work_through_the_copy(lab, make_suite, server):
    make_suite("""
        import httpx2, openai

        def agent(messages):
            with tl.watch(openai.OpenAI(http_client=httpx2.Client(headers={"x-team": "a"}))) as client:
                client.chat.completions.with_raw_response.create(model="gpt-4o", messages=messages).parse()
                with client.responses.stream(model="gpt-4o", input="Hi") as stream:
                    return stream.get_final_response().output[0].name
    """)
    server.answer = banker
    trace = lab.run("shop").trace("s0")
    assert (trace.answer, len(trace.model_calls), server.headers[1]["x-team"]) == ("balance", 2, "a")
