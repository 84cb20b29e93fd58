"""The real SDK against exchanges recorded from the live API, served on loopback."""

import json

import pytest

import tide_lab as tl
from tests.loopback import event_stream

WHOLE = [
    "pydantic-ai/opus_5",
    "pydantic-ai/parallel_tool_use",
    "pydantic-ai/prompt_cache",
    "pydantic-ai/redacted_thinking",
    "pydantic-ai/stop_sequence",
    "pydantic-ai/thinking_with_tool_use",
]
SENDS_THE_QUESTION = """
    import json, anthropic
    client = tl.watch(anthropic.Anthropic())

    def agent(messages):
        reply = client.messages.create(**tl.settings()["body"])
        if not tl.settings()["body"].get("stream"):
            return "".join(block.text for block in reply.content if block.type == "text")
        return "".join(e.delta.text for e in reply if e.type == "content_block_delta" and e.delta.type == "text_delta")
"""
STREAM = {
    "model": "claude-haiku-4-5",
    "max_tokens": 99,
    "messages": [{"role": "user", "content": "Hi"}],
    "stream": True,
}


@pytest.fixture
def exchanges(shared):
    return lambda name: json.loads((shared / "replies" / f"{name}.json").read_text())


@pytest.fixture
def watched(lab, make_suite):
    """Runs one recorded request through a watched client."""

    def run(body):
        make_suite(
            SENDS_THE_QUESTION, [{"question": "Hi", "settings": {"body": body}}], limits="crash_probe = 0"
        )
        return lab.run("shop", max_cost=50)

    return run


@pytest.mark.parametrize("name", WHOLE)
def test_the_model_sends_the_recorded_request_and_reads_its_reply(server, exchanges, name):
    for exchange in exchanges(name):
        server.play(exchange["response"])
        asked = {key: value for key, value in exchange["request"]["body"].items() if key != "stream"}
        options = {key: value for key, value in asked.items() if key != "model"}
        reply = tl.Model(f"anthropic:{asked['model']}").ask(**options)
        recorded, usage = exchange["response"]["body"], exchange["response"]["body"]["usage"]
        assert server.requests[-1] == asked
        assert reply.message["content"] == recorded["content"]
        assert reply.stop_reason == recorded["stop_reason"]
        cached = usage["cache_read_input_tokens"] + usage["cache_creation_input_tokens"]
        assert reply.usage.input_tokens == usage["input_tokens"] + cached
        assert reply.cost_usd > 0


def test_cache_reads_and_writes_each_have_their_price(server, exchanges):
    server.play(exchanges("pydantic-ai/prompt_cache")[1]["response"])
    reply = tl.Model("anthropic:claude-sonnet-4-5").ask("Hi", cache=True)
    assert server.requests[0]["cache_control"] == {"type": "ephemeral"}
    assert reply.cost_usd == pytest.approx((3 * 3 + 418 * 3.75 + 1111 * 0.3 + 33 * 15) / 1e6)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*WHOLE, "pydantic-ai/thinking_stream", "anthropic-sdk/tool_use_stream"])
def test_a_watched_client_traces_what_the_sdk_gave_the_agent(server, exchanges, watched, name):
    for exchange in exchanges(name):
        server.play(exchange["response"])
        run = watched(exchange["request"]["body"])
        trace = run.trace("s0")
        (call,) = trace.model_calls
        assert server.requests[-1] == exchange["request"]["body"]
        assert (trace.fault, call.text) == (None, trace.turns[0].answer)
        assert (
            call.usage.output_tokens > 0 and run.cost_usd == pytest.approx(call.cost_usd) and run.cost_usd > 0
        )
        assert bool(call.tool_uses) == (call.stop_reason == "tool_use")
        assert all(isinstance(use.arguments, dict) for use in call.tool_uses)


def test_two_rate_limits_are_waited_out(server, exchanges, watched):
    recorded = exchanges("anthropic-sdk/error_429_then_stream")
    server.play(*(exchange["response"] for exchange in recorded))
    trace = watched(recorded[0]["request"]["body"]).trace("s0")
    assert (len(server.requests), len(trace.model_calls), trace.fault) == (3, 1, None)
    assert len(json.loads(trace.answer)) == 2


@pytest.mark.parametrize("name", ["refusal_SYNTHETIC", "refusal_midstream_SYNTHETIC"])
def test_a_refusal_is_a_failed_answer(server, shared, watched, name):
    server.play(event_stream((shared / "replies/anthropic-sdk" / f"{name}.sse").read_text() + "\n\n"))
    run = watched(STREAM)
    assert (run.trace("s0").fault.kind, run.summary().pass_rate) == ("refusal", 0)


def test_a_tool_call_cut_off_by_max_tokens_is_kept_and_fails_a_check(lab, server, shared, watched):
    server.play(
        event_stream((shared / "replies/anthropic-sdk/max_tokens_mid_tool_json.sse").read_text() + "\n\n")
    )
    run = watched(STREAM)
    (call,) = run.trace("s0").model_calls
    assert (call.stop_reason, call.usage.output_tokens) == ("max_tokens", 124)
    assert {"whole_answer", "valid_arguments"} <= set(lab.check(run).query("status == 'fail'").check)


@pytest.mark.parametrize(
    "name",
    [
        "anthropic-sdk/error_400_orphan_tool_result",
        "pydantic-ai/error_400_effort",
        "ruby-llm/error_400_prompt_too_long",
    ],
)
def test_a_rejected_request_raises_in_the_agent_as_in_production(server, exchanges, watched, name):
    server.play(exchanges(name)[-1]["response"])
    run = watched(STREAM)
    assert run.trace("s0").fault.detail.startswith("BadRequestError")
    assert (len(server.requests), run.cost_usd) == (1, 0)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("ruby-llm/error_401", "invalid x-api-key"), ("pydantic-ai/error_404_model", "model: claude-sonet-4-5")],
)
def test_a_bad_key_or_model_stops_the_run_with_its_cause(lab, server, exchanges, watched, name, cause):
    server.play(exchanges(name)[0]["response"])
    with pytest.raises(tl.TideError, match=cause):
        watched(STREAM)
    assert [run.summary().pass_rate for run in lab.runs.values()] == [None]
