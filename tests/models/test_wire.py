"""The three protocols, with the real SDKs as the judges of what is well formed."""

import copy
import json

import anthropic
import openai
import pytest

import tide_lab as tl
from tests.loopback import event_stream
from tide_lab.models import wire
from tide_lab.models.failures import FailedAttempt
from tide_lab.models.wire import anthropic_messages, openai_chat, openai_responses, sse
from tide_lab.records.trace import Usage

each_protocol = pytest.mark.parametrize("protocol", wire.PROTOCOLS, ids=lambda protocol: protocol.PATH)
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
TOOL = {"name": "look", "description": "Looks.", "input_schema": {"type": "object"}}


def two_calls():
    reply = tl.Reply.of("Één moment.", [("look", {"at": 1}), ("look", {"at": 2})])
    reply.usage = Usage(input_tokens=100, output_tokens=7, cache_read_tokens=30, cache_write_tokens=20)
    return reply


def gist(reply):
    return reply.text, reply.tool_uses, reply.stop_reason, reply.usage


@each_protocol
def test_a_reply_reads_back_whole_and_streamed(protocol):
    raw = protocol.write_reply(two_calls(), "m")
    before, stream = copy.deepcopy(raw), protocol.to_stream(raw)
    assert gist(protocol.read_reply(raw)) == gist(two_calls())
    assert protocol.assemble(stream) == raw == before
    assert gist(wire.read_content(protocol, stream.replace(b"\n", b"\r\n"))) == gist(two_calls())
    with pytest.raises(FailedAttempt) as failed:
        wire.read_content(protocol, stream[: stream.index(b"\n\n") + 2])
    assert failed.value.cause == "outage"


@each_protocol
def test_the_sdks_accept_our_streams(server, protocol):
    server.play(event_stream(protocol.to_stream(protocol.write_reply(two_calls(), "m")).decode()))
    asked = {"model": "m", protocol.HISTORY: [{"role": "user", "content": "Hi"}]}
    if protocol is anthropic_messages:
        with anthropic.Anthropic().messages.stream(**asked, max_tokens=9) as stream:
            final = stream.get_final_message()
    elif protocol is openai_chat:
        with openai.OpenAI().chat.completions.stream(**asked) as stream:
            final = stream.get_final_completion()
    else:
        with openai.OpenAI().responses.stream(**asked) as stream:
            assert [e.snapshot for e in stream if e.type == "response.output_text.delta"] == ["Één moment."]
            final = stream.get_final_response()
    assert gist(protocol.read_reply(final.to_dict(warnings=False))) == gist(two_calls())


@each_protocol
def test_a_request_reads_back(protocol):
    results = [
        {"type": "tool_result", "tool_use_id": f"call_{n}", "content": [{"type": "text", "text": "ok"}]}
        for n in (1, 2)
    ]
    question = {"role": "user", "content": [{"type": "text", "text": "What?"}, IMAGE]}
    request = tl.Request(
        [question, two_calls().message, {"role": "user", "content": results}], "Be brief.", [TOOL]
    )
    read = protocol.read_request(protocol.write_request(request, "m"))
    assert (read.system, read.tools, read.max_tokens) == ("Be brief.", [TOOL], 4096)
    assert read.messages[::2] == request.messages[::2]
    assert gist(tl.Reply(read.messages[1]["content"]))[:2] == gist(two_calls())[:2]


@each_protocol
def test_calls_can_be_taken_out_of_a_reply(protocol):
    raw = protocol.write_reply(two_calls(), "m")
    one, none = (
        protocol.read_reply(protocol.without_calls(raw, ids)) for ids in ({"call_1"}, {"call_1", "call_2"})
    )
    assert ([use.id for use in one.tool_uses], one.stop_reason) == (["call_2"], "tool_use")
    assert (none.tool_uses, none.stop_reason, none.text) == ([], "end_turn", "Één moment.")
    (again,) = protocol.read_request({protocol.HISTORY: protocol.reply_items(raw)}).messages
    assert len(tl.Reply(again["content"]).tool_uses) == 2


@pytest.mark.parametrize("indexes", [(0, 0, 1), (0, 0, 0), (None, None, None)])
def test_parallel_calls_in_a_chat_stream_however_a_server_numbers_them(indexes):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    pieces = [
        {"id": "a", "function": {"name": "look", "arguments": '{"at"'}, **signed},
        {"function": {"name": "", "arguments": ": 1}"}},
        {"id": "b", "function": {"name": "look", "arguments": "{}"}},
    ]
    deltas = [{"reasoning": "Hm"}, {"reasoning": "m."}]
    deltas += [
        {"tool_calls": [p | ({} if n is None else {"index": n})]}
        for p, n in zip(pieces, indexes, strict=True)
    ]
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas] + [
        {"choices": [{"finish_reason": "stop"}]}
    ]
    reply = wire.read_content(openai_chat, b": ping\n\n" + sse.write_events(chunks))
    assert [(use.id, use.name, use.arguments) for use in reply.tool_uses] == [
        ("a", "look", {"at": 1}),
        ("b", "look", {}),
    ]
    assert (reply.thinking, reply.stop_reason) == ("Hmm.", "tool_use")
    assert signed.items() <= openai_chat.reply_items(reply.raw)[0]["tool_calls"][0].items()


def test_a_recorded_stream_keeps_its_signature(shared):
    (exchange,) = json.loads((shared / "replies/pydantic-ai/thinking_stream.json").read_text())
    raw = anthropic_messages.assemble(exchange["response"]["body"].encode())
    assert len(raw["content"][0]["signature"]) > 100
    assert anthropic_messages.assemble(anthropic_messages.to_stream(raw)) == raw


def test_a_tool_that_the_provider_ran_is_no_request_to_the_agent():
    search = {"type": "web_search_call", "id": "ws", "action": {"query": "kettle"}}
    reply = openai_responses.read_reply({"output": [search, {"type": "new_kind"}]})
    assert (reply.tool_uses, reply.stop_reason, reply.usage.web_searches) == ([], "end_turn", 1)
    assert openai_responses.write_request(tl.Request([reply.message]), "m")["input"] == reply.raw["output"]


def test_paths():
    assert wire.for_path("/v1/messages?beta=true") is anthropic_messages
    assert wire.for_path("/openai/deployments/x/chat/completions") is openai_chat
    assert wire.for_path("/v1/messages/count_tokens") is wire.for_path("/v1/threads/t/messages") is None
