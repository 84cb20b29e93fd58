"""A model's span, as a model call with the messages and tools that it was sent."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from tide_lab.exchange.frameworks import as_text, messages_in, plain_text
from tide_lab.exchange.messages import stop_reason, tool_definitions, usage
from tide_lab.exchange.otel.conventions import MODEL_NAMES, indexed, input_of, output_of, seconds
from tide_lab.exchange.otel.span import Span
from tide_lab.exchange.parts import ChatMessage
from tide_lab.exchange.values import as_id, at, first, number, parsed, unquoted
from tide_lab.records.trace import ModelCall, Usage

_TOKENS = {
    "input_tokens": ("prompt", "input_tokens", "prompt_tokens"),
    "output_tokens": ("completion", "output_tokens", "completion_tokens"),
    "cache_read_tokens": ("prompt_details.cache_read", "cache_read.input_tokens", "cache_read_input_tokens"),
    "cache_write_tokens": (
        *("prompt_details.cache_write", "cache_creation.input_tokens", "cache_creation_input_tokens"),
        "cache_write.input_tokens",
    ),
}


@dataclass
class ModelSpan:
    """A model call, with what it was sent."""

    call: ModelCall
    sent: list[ChatMessage]
    tools: list[dict[str, Any]] | None
    replies: list[ChatMessage]  # with the results of any tools that the provider ran


def read_model_span(span: Span, skipped: Counter[str]) -> ModelSpan:
    a, returned = span.attributes, unquoted(output_of(span))
    request = unquoted(input_of(span))
    sent = _messages(span, "llm.input_messages", "gen_ai.prompt", request, "user", Counter())
    replies = _messages(span, "llm.output_messages", "gen_ai.completion", returned, "assistant", skipped)
    replies += (
        messages_in({"tool_calls": _ai_calls(a)}, "assistant", skipped)
        if "ai.response.toolCalls" in a
        else []
    )
    whole, replies = replies, [said for said in replies if said.role == "assistant"]
    if not any(said.role == "system" for said in sent):
        system = first(a, "gen_ai.system_instructions") or first(request, "system", "instructions")
        system = system or at(request, "config.system_instruction") or first(returned, "instructions")
        sent = (
            messages_in({"role": "system", "content": system}, "system", skipped) if system else []
        ) + sent
    reason = first(
        a,
        "llm.finish_reason",
        "gen_ai.response.finish_reasons",
        "gen_ai.completion.0.finish_reason",
        "anthropic.message.stop_reason",
    )
    reason = (
        at(reason, "0")
        or reason
        or at(returned, "0.finish_reason")
        or at(returned, "choices.0.finish_reason")
        or at(returned, "generations.0.0.generation_info.finish_reason")
    )
    call = ModelCall(
        model=as_id(first(a, *MODEL_NAMES, "ai.model.id") or first(request, "model")),
        text="\n\n".join(said.text for said in replies if said.text),
        thinking="\n\n".join(filter(None, (thought for said in replies for thought in said.thoughts))),
        tool_uses=[use for said in replies for use in said.uses],
        stop_reason=stop_reason({"stop_reason": reason}, returned),
        usage=_usage(a)
        or usage(
            first(returned, "usage", "usage_metadata")
            or at(returned, "generations.0.0.message.kwargs.usage_metadata")
        ),
        cost_usd=number(first(a, "llm.cost.total", "gen_ai.usage.cost", "operation.cost")),
        error=span.error,
        started=span.start,
        seconds=seconds(span),
    )
    offered = [parsed(tool.get("tool.json_schema")) for tool in indexed(a, "llm.tools")]
    offered = (
        offered
        or parsed(first(a, "gen_ai.tool.definitions", "mlflow.chat.tools"))
        or indexed(a, "llm.request.functions")
    )
    offered = (
        offered or parsed(a.get("ai.prompt.tools")) or first(request, "tools") or at(request, "config.tools")
    )
    offered = offered or first(returned, "tools")
    return ModelSpan(call, sent, tool_definitions(offered), whole)


def _usage(attributes: dict[str, Any]) -> Usage | None:
    counts = {
        field: int(
            number(first(attributes, f"llm.token_count.{own}", *(f"gen_ai.usage.{n}" for n in others))) or 0
        )
        for field, (own, *others) in _TOKENS.items()
    }
    if details := attributes.get("langfuse.observation.usage_details"):
        found = langfuse_usage(parsed(details))
        return found if found.input_tokens or found.output_tokens else None  # the reply may hold its own
    if details := attributes.get("mlflow.chat.tokenUsage"):
        return usage(parsed(details))
    if attributes.get("span.type") == "llm_request" and not any(counts.values()):  # Claude Code's
        names = {
            "cache_read_tokens": "cache_read_input_tokens",
            "cache_creation_tokens": "cache_creation_input_tokens",
        }
        return usage(
            {names.get(key, key): count for key, count in attributes.items() if key.endswith("_tokens")}
        )
    for field in ("input_tokens", "output_tokens"):  # the Anthropic SDK counts a compaction apart
        counts[field] += int(number(attributes.get(f"anthropic.usage.compaction.{field}")) or 0)
    return Usage(**counts) if any(counts.values()) else None


def langfuse_usage(details: Any) -> Usage:
    """Langfuse counts each kind of token apart: all that have 'input' in their name add up to the input."""

    def total(*words: str) -> int:
        named = (count for key, count in details.items() if any(word in key for word in words))
        return int(sum(number(count) or 0 for count in named))

    if not isinstance(details, dict) or "prompt_tokens" in details:
        return usage(details)
    return Usage(
        input_tokens=total("input"),
        output_tokens=total("output"),
        cache_read_tokens=total("cache_read", "cached"),
        cache_write_tokens=total("cache_creation", "cache_write"),
    )


def _messages(
    span: Span, inference: str, indexes: str, payload: Any, role: str, skipped: Counter[str]
) -> list[ChatMessage]:
    listed = [
        _unflattened(flat)
        for flat in indexed(span.attributes, inference) or indexed(span.attributes, indexes)
    ]
    found = messages_in(listed or _event_messages(span, role) or payload, role, skipped)
    if not found and (text := plain_text(payload, ("prompt", "text", "completion", "content", "contents"))):
        return [ChatMessage(role, [text])]
    return found or ([ChatMessage(role, [as_text(payload)])] if payload and role == "assistant" else [])


def _event_messages(span: Span, role: str) -> list[dict[str, Any]]:
    """Messages as events, which pydantic-ai once kept in an attribute."""
    kept = parsed(span.attributes.get("events"))
    events = span.events + [
        (as_id(first(e, "event.name")), e) for e in (kept if isinstance(kept, list) else [])
    ]
    messages = []
    for name, event in events:
        body = parsed(event.get("gen_ai.event.content")) or event
        if name == "gen_ai.choice" and role == "assistant":
            said = parsed(body.get("message")) or {k.removeprefix("message."): v for k, v in body.items()}
            messages.append({"role": role, **(said if isinstance(said, dict) else {"content": said})})
        elif name.startswith("gen_ai.") and name.endswith(".message") and role == "user":
            messages.append({"role": name.split(".")[1], **body})
    return messages


def _unflattened(flat: dict[str, Any]) -> dict[str, Any]:
    message = {key.removeprefix("message."): value for key, value in flat.items()}
    parts = [
        {k.removeprefix("message_content."): v for k, v in p.items()} for p in indexed(message, "contents")
    ]
    calls = [
        {key.rpartition(".")[2]: value for key, value in c.items()} for c in indexed(message, "tool_calls")
    ]
    if name := first(message, "function_call_name", "function_call.name"):
        calls.append(
            {
                "name": name,
                "arguments": first(message, "function_call_arguments_json", "function_call.arguments"),
            }
        )
    parts += [{"text": text} for key, text in message.items() if key.removeprefix("content.").isdecimal()]
    parts = [part for part in parts if part.get("type") != "tool_use"]  # these are among the calls too
    return {**message, "content": message.get("content") or parts, "tool_calls": calls}


def _ai_calls(attributes: dict[str, Any]) -> list[dict[str, Any]]:
    calls = parsed(attributes["ai.response.toolCalls"])
    return [{**call, "id": call.get("toolCallId"), "name": call.get("toolName")} for call in calls]
