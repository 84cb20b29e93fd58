import asyncio

import pytest

import tide_lab as tl
from tests.loopback import error, message
from tide_lab.models.config import RetryPolicy
from tide_lab.models.meter import Meter

SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
TOOL = {"name": "look", "description": "Looks.", "input_schema": SCHEMA}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


def completion(finish="stop", **said):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 400}}
    return {"status": 200, "body": {"choices": [{"finish_reason": finish, "message": said}], "usage": usage}}


@pytest.mark.parametrize(
    "stop",
    [
        "end_turn",
        "max_tokens",
        "stop_sequence",
        "pause_turn",
        "refusal",
        "model_context_window_exceeded",
        "schema_enforcement_failed",
    ],
)
def test_every_stop_reason_comes_back_with_its_usage(server, stop):
    server.play(message('{"half', stop=stop))
    reply = tl.Model("anthropic:claude-haiku-4-5").ask([{"role": "user", "content": [IMAGE]}], schema=SCHEMA)
    assert (reply.stop_reason, reply.usage.output_tokens) == (stop, 5)
    assert server.requests[0]["output_config"] == {"format": {"type": "json_schema", "schema": SCHEMA}}
    assert server.requests[0]["messages"][0]["content"] == [IMAGE]


def test_a_long_reply_can_be_asked_for_from_async_code(server):
    reply = asyncio.run(tl.Model("anthropic:claude-haiku-4-5").ask_async("Hi", max_tokens=64000))
    assert (reply.text, server.requests[0]["max_tokens"]) == ("Fine.", 64000)


def test_a_tool_round_trip_in_the_openai_protocol(server):
    calls = [
        {"id": i, "function": {"name": "look", "arguments": a}}
        for i, a in (("a", '{"at": 1}'), ("b", '{"at'))
    ]
    server.play(completion("tool_calls", tool_calls=calls), completion(content="A cat."))
    model, talk = tl.Model("openai:gpt-4o"), [{"role": "user", "content": "What is it?"}]
    first = model.ask(talk, system="Be brief.", tools=[TOOL])
    assert (first.stop_reason, [use.arguments for use in first.tool_uses]) == (
        "tool_use",
        [{"at": 1}, '{"at'],
    )
    assert first.cost_usd == pytest.approx((600 * 2.5 + 400 * 1.25 + 10 * 10) / 1e6)
    results = [
        {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "See:"}, IMAGE]},
        {"type": "tool_result", "tool_use_id": "b", "content": "Bad arguments.", "is_error": True},
    ]
    assert (
        model.ask([*talk, first.message, {"role": "user", "content": results}], schema=SCHEMA).text
        == "A cat."
    )
    asked, answered = server.requests
    assert asked["messages"][0] == {"role": "system", "content": "Be brief."}
    assert (
        asked["tools"][0]["function"]["parameters"]
        == answered["response_format"]["json_schema"]["schema"]
        == SCHEMA
    )
    assert [m["role"] for m in answered["messages"]] == ["user", "assistant", "tool", "tool", "user"]
    assert answered["messages"][-1]["content"][0]["image_url"]["url"] == "data:image/png;base64,AAAA"


@pytest.mark.parametrize(
    ("response", "stop"),
    [(completion("length", content="A"), "max_tokens"), (completion(refusal="No."), "refusal")],
)
def test_openai_stop_reasons_are_given_in_anthropics_words(server, response, stop):
    server.play(error(500), {"status": 200, "body": "<html>"}, response)
    assert (
        tl.Model("openai:gpt-4o", meter=Meter(retries=RetryPolicy(backoff_seconds=0))).ask("Hi").stop_reason
        == stop
    )


def test_openais_key_does_not_go_to_a_server_that_the_suite_names(lab, make_suite, server):
    make_suite("", toml=f'[models.tiny]\nbase_url = "{server.url}/v1"\nprice = {{ input = 0, output = 0 }}')
    server.play(completion(content="Hi."))
    assert lab.model("openai:tiny", suite="shop").ask("Hi").cost_usd == 0
    assert "dummy" not in server.headers[0]["authorization"]


@pytest.mark.parametrize(
    ("name", "variable"), [("anthropic:claude-haiku-4-5", "ANTHROPIC"), ("openai:gpt-4o", "OPENAI")]
)
def test_a_missing_key_is_named(server, monkeypatch, tmp_path, name, variable):
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path))
    for gone in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(gone)
    with pytest.raises(tl.TideError, match=f"set {variable}_API_KEY"):
        tl.Model(name).ask("Hi")
    assert server.requests == []


def test_a_model_needs_its_provider():
    with pytest.raises(tl.TideError, match="anthropic:MODEL"):
        tl.Model("claude-haiku-4-5")
