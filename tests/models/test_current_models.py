"""What today's providers need and do: Responses, their own fields, errors in odd places, and prices."""

import re
import shutil
from pathlib import Path

import pytest

import tide_lab as tl
from tests.loopback import error, message
from tests.models.test_providers import SCHEMA, TOOL, completion
from tide_lab.models.budget import Budget
from tide_lab.models.config import ModelConfig, Price, RetryPolicy
from tide_lab.models.failures import ModelError
from tide_lab.models.meter import Meter

ROOT = Path(__file__).parents[2]
ASKS = "def agent(messages):\n    return tl.model().ask(messages, max_tokens=100).text"
QUESTION = [{"role": "user", "content": "What is it?"}]
RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "A cat."}]}


def response(*output, **more):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    return {
        "status": 200,
        "body": {"id": "r", "status": "completed", "output": list(output), "usage": usage, **more},
    }


def model(name, cap=None, **config):
    return tl.Model(
        name, meter=Meter(Budget(cap), RetryPolicy(backoff_seconds=0), {name: ModelConfig(**config)})
    )


def test_current_openai_models_use_responses_and_get_their_items_back(server):
    items = [
        {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "gAAA"},
        {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "phase": "commentary",
            "content": [{"type": "output_text", "text": "Hm."}],
        },
        {"type": "function_call", "id": "fc", "call_id": "c", "name": "look", "arguments": '{"at":1}'},
    ]
    server.play(
        response(*items), response(status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    )
    gpt = model("openai:gpt-6.2-sol", options={"reasoning_effort": "low"})
    first = gpt.ask(QUESTION, system="Be brief.", tools=[TOOL])
    assert (first.text, first.stop_reason, first.tool_uses[0].arguments) == ("Hm.", "tool_use", {"at": 1})
    assert gpt.ask([*QUESTION, first.message, RESULT], schema=SCHEMA).stop_reason == "max_tokens"
    asked, answered = server.requests
    assert (asked["instructions"], asked["reasoning"], asked["store"]) == (
        "Be brief.",
        {"effort": "low"},
        False,
    )
    assert (asked["tools"][0]["name"], asked["tools"][0]["strict"], asked["max_output_tokens"]) == (
        "look",
        False,
        4096,
    )
    assert answered["input"][1:] == [
        *items,
        {"type": "function_call_output", "call_id": "c", "output": "A cat."},
    ]
    assert answered["text"]["format"]["schema"] == SCHEMA

    server.play(message())
    model("anthropic:claude-haiku-4-5").ask([*QUESTION, first.message, RESULT])
    assert "openai" not in str(server.requests[-1]) and "gAAA" not in str(server.requests[-1])


def test_a_deployment_is_asked_the_way_that_its_refusal_names(server):
    def azure(body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "messages" in body and "tools" in body:
            return error(400, "Function tools are not supported here. Please use /v1/responses instead.")
        return completion(content="Chat.") if "messages" in body else response()

    server.answer, mine = azure, model("openai:my-deployment")
    assert [mine.ask("Hi").text for _ in range(2)] == ["Chat."] * 2 and len(server.requests) == 3
    assert mine.ask("Hi", tools=[TOOL]).raw["id"] == "r"
    with pytest.raises(ModelError, match="v1/responses"):
        model("openai:my-deployment", api="chat").ask("Hi", tools=[TOOL])


def test_a_server_with_no_responses_route_gets_chat_completions(server):
    server.answer = lambda body: completion(content="Chat.") if "messages" in body else error(404)
    assert model("openai:gpt-6.2-sol").ask("Hi").text == "Chat."


def test_a_providers_own_fields_go_back_untouched(server):
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": '{"at":1}'}}
    call["extra_content"] = {"google": {"thought_signature": "abc"}}
    said = {
        "role": "assistant",
        "content": "<think>Hm.</think>Looking.",
        "reasoning_details": [{"data": "x"}],
        "tool_calls": [call],
    }
    server.play(completion(**said))
    first = (gemini := model("openai:gemini")).ask(QUESTION, tools=[TOOL])
    assert (first.thinking, first.text, first.stop_reason) == ("Hm.", "Looking.", "tool_use")
    gemini.ask([*QUESTION, {"role": "assistant", "content": first.content}, RESULT])
    assert server.requests[1]["messages"][1] == said


@pytest.mark.parametrize(
    "said",
    [
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
                {"type": "text", "text": "Yes."},
            ]
        },
        {"content": "Yes.", "reasoning": "Hm."},
        {"content": "Yes.", "reasoning_content": "Hm."},
        {"content": "\n<think>\nHm.\n</think>\n\nYes."},
    ],
)
def test_thinking_is_told_from_the_answer(server, said):
    server.play(completion(**said))
    reply = model("openai:m").ask("Hi")
    assert (reply.thinking, reply.text) == ("Hm.", "Yes.")


@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (error(400, "Function call is missing a thought_signature."), "setup"),
        ({"status": 400, "body": [{"error": {"message": "API key not valid."}}]}, "setup"),
        (error(400, "Incorrect API key provided: du***my."), "setup"),
        (completion("error", content="Half an ans"), "outage"),
        ({"status": 200, "body": {"error": {"code": 502, "message": "Upstream died"}}}, "outage"),
        (error(400, "This model's maximum context length is 128000 tokens."), "exception"),
    ],
)
def test_whose_fault_a_failure_is(server, failure, kind):
    server.play(failure)
    with pytest.raises(ModelError) as raised:
        model("openai:m").ask("Hi")
    assert (raised.value.fault.kind, raised.value.fault.is_agents) == (kind, kind == "exception")


def test_thinking_that_shows_only_in_the_total_counts_against_the_cap(lab, make_suite, server):
    make_suite(ASKS, [f"Q{n}?" for n in range(12)])
    thinks = completion(content="Yes.")
    thinks["body"]["usage"] = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 3100}
    server.play(thinks)
    run = lab.run("shop", model="openai:m", price=(1, 10), max_cost=0.05, concurrency=12)
    assert (run.info.stopped.kind, len(server.requests), run.cost_usd) == ("cap", 1, pytest.approx(0.0301))


@pytest.mark.parametrize(
    ("name", "usage", "multiple"),
    [
        ("claude-opus-5-5", {"speed": "fast"}, 2),
        ("claude-opus-4-6", {"speed": "fast"}, 6),
        ("claude-opus-5-5", {"inference_geo": "us"}, 1.1),
        (
            "claude-opus-5-5",
            {"inference_geo": "not_available", "speed": "standard", "service_tier": "priority"},
            1,
        ),
        (
            "claude-opus-5-5",
            {
                "iterations": [
                    {"type": kind, "input_tokens": 20, "output_tokens": 10}
                    for kind in ("compaction", "message")
                ]
            },
            3,
        ),
    ],
)
def test_anthropics_surcharges(server, name, usage, multiple):
    dearer = message("Hi.")
    dearer["body"]["usage"] |= usage
    server.play(message("Hi."), dearer)
    asked = model(f"anthropic:{name}")
    assert pytest.approx(asked.ask("Hi").cost_usd * multiple) == asked.ask("Hi").cost_usd


@pytest.mark.slow
def test_openais_surcharges(server):
    def cost(details=None, price=None, **more):
        reply = response(**more)
        reply["body"]["usage"]["input_tokens_details"] = details
        server.play(reply)
        return model("openai:gpt-6.2-sol", price=price).ask("Hi").cost_usd * 1e6

    long_lived = {"cache_write_tokens": 1000, "cache_write_tokens_details": {"ttl_12h_tokens": 1000}}
    for price in (None, Price(input=2, output=10)):
        found = [
            cost(None, price),
            cost({"cache_write_tokens": 1000}, price),
            cost(long_lived, price),
            cost(None, price, service_tier="priority"),
        ]
        assert found == pytest.approx([3000, 3500, 5000, 6000])


@pytest.mark.parametrize(
    "dearer",
    [
        {"speed": "fast"},
        {"inference_geo": "us"},
        {"context_management": {"edits": [{"type": "compact_20260112"}]}},
    ],
)
def test_a_surcharge_is_reserved_for(server, dearer):
    opus = model("anthropic:claude-opus-5-5", cap=0.215)
    opus.ask("Hi", max_tokens=10_000)
    with pytest.raises(ModelError, match="cost cap"):
        opus.ask("Hi", max_tokens=10_000, **dearer)


@pytest.mark.parametrize("name", ["openai:gpt-6.2-sol", "anthropic:claude-sonnet-5-5"])
def test_history_that_the_server_keeps_is_reserved_for(server, name):
    def after(reply):
        thread = {"thread": {"type": "continue", "previous_message_id": reply}}
        return thread if name.startswith("anthropic") else {"previous_response_id": reply}

    long = message("Hi.") if name.startswith("anthropic") else response()
    long["body"] |= {"id": "r", "usage": {"input_tokens": 50_000, "output_tokens": 10}}
    server.play(long)
    question, asked = "x" * 50_000, model(name, cap=0.25)
    asked.ask(question, max_tokens=10)
    with pytest.raises(ModelError, match="cost cap"):
        asked.ask("More.", max_tokens=10, **after("never seen"))
    asked.ask("More.", max_tokens=10, **after("r"))
    asked = model(name, cap=0.19)
    asked.ask(question, max_tokens=10)
    with pytest.raises(ModelError, match="cost cap"):
        asked.ask("More.", max_tokens=10, **after("r"))


def test_reasoning_that_was_cut_off_is_not_sent_back_alone(server):
    server.play(response({"type": "reasoning", "id": "rs", "summary": []}, status="incomplete"))
    gpt = model("openai:gpt-6.2-sol")
    gpt.ask([*QUESTION, gpt.ask(QUESTION).message, *QUESTION])
    assert server.requests[1]["input"] == QUESTION * 2


@pytest.mark.slow
def test_the_coach_runs_on_responses(lab, server):
    shutil.copytree(ROOT / "scenarios" / "coach", lab.path / "scenarios" / "coach")

    def answer(body):
        if body["input"][-1].get("type") == "function_call_output":
            return response(
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Yes."}]}
            )
        return response({"type": "function_call", "call_id": "c", "name": "safe_to_spend", "arguments": "{}"})

    server.answer = answer
    (trace,) = lab.run("coach", model="openai:gpt-6.2-sol", only="dinner-tonight").traces()
    assert (trace.answer, trace.tool_calls[0].name, trace.fault) == ("Yes.", "safe_to_spend", None)


def test_the_docs_and_the_harbor_job_name_no_retired_model():
    pages = [
        ROOT / "README.md",
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("scenarios/**/*.md"),
        *ROOT.glob("scenarios/**/*.yaml"),
    ]
    retired = re.compile(r"[:/](gpt-5(?![.\w-])|claude-sonnet-4-5)")
    assert [page.name for page in pages if retired.search(page.read_text())] == []
