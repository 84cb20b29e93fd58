"""Reads one chat message, whichever provider or framework wrote it."""

import re
from collections import Counter
from typing import Any

from tide_lab.exchange.parts import ChatMessage, add_call, add_parts, kind_of_part, read_result
from tide_lab.exchange.tables.cells import plain_name
from tide_lab.exchange.values import BadRecord, as_id, at, first, number, parsed
from tide_lab.models.interface import split_thinking
from tide_lab.models.wire import anthropic_messages, openai_chat, openai_responses
from tide_lab.records.trace import Message, Usage

_ROLES = {
    **dict.fromkeys(("human", "customer"), "user"),
    **dict.fromkeys(
        ("ai", "agent", "bot", "model", "gpt", "chatgpt", "bard", "bing", "gemini", "chatbot"), "assistant"
    ),
    **dict.fromkeys(
        ("function", "toolresult", "toolresponse", "functionresponse", "observation", "ipython"), "tool"
    ),
    "developer": "system",
}
_TYPES = (
    "human",
    "ai",
    "system",
    "tool",
    "user",
    "assistant",
    "gemini",
)  # where a message has these, not a role
_CONTENT = ("content", "text", "parts", "refusal")
_CALLS = ("tool_calls", "toolCalls", "toolInvocations")
_ANY_CALLS = re.compile(r"(tool|function)_?(call|use)s?", re.IGNORECASE)
_OUTPUTS = ("_call_output", "_call_result")  # the second is the Agents SDK's, in JavaScript
_NOTICES = ("info", "warning", "error")  # what a client showed between the messages
_TAGGED = re.compile(r"<(tool_call|tool_response)>(.*?)</\1>", re.DOTALL)
_STOPS = {
    **openai_chat.STOP_REASONS,
    **dict.fromkeys(openai_chat.FAILED, "error"),
    **dict.fromkeys(("tool_call", "tool-calls", "tooluse", "function_call"), "tool_use"),
    **dict.fromkeys(("content-filter", "safety"), "refusal"),
    "completed": "end_turn",
}
_COUNTS = {  # Bedrock's, the AI SDK's and Gemini's names
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadInputTokens": "cache_read_input_tokens",
    "cacheWriteInputTokens": "cache_creation_input_tokens",
    "promptTokenCount": "prompt_tokens",
    "candidatesTokenCount": "completion_tokens",
    "totalTokenCount": "total_tokens",
    "cachedContentTokenCount": "cached_tokens",
    "prompt_token_count": "prompt_tokens",
    "candidates_token_count": "completion_tokens",
    "total_token_count": "total_tokens",
    "cached_content_token_count": "cached_tokens",
}


def is_message(value: Any) -> bool:
    value = with_role(value)
    return isinstance(value, dict) and (isinstance(value.get("role"), str) or _is_item(value))


def _is_item(value: dict[str, Any]) -> bool:
    """An item of the Responses API that has no role."""
    kind = as_id(value.get("type"))
    return kind == "reasoning" or (kind.endswith(("_call", *_OUTPUTS)) and kind != "tool_call")


def with_role(value: Any) -> Any:
    """LangChain's, ShareGPT's and pydantic-ai's messages, with a `role`. Anything else is returned as it is."""
    if first(value, "role") in ("function_call", "tool_call") and first(parsed(value.get("content")), "name"):
        return _from_sharegpt(value["role"], value["content"])
    if not isinstance(value, dict) or "role" in value:
        return value
    if isinstance(inner := first(value, "kwargs", "data"), dict) and "content" in inner:
        kind = at(value, "id.-1") if isinstance(value.get("id"), list) else value.get("type")
        value = {**inner, "type": as_id(kind).lower().partition("message")[0]}
    if value.get("type") in _TYPES and "content" in value:
        return {**value, "role": value["type"]}
    if value.get("kind") in ("request", "response") and "parts" in value:
        parts = value["parts"] or []
        if {(first(p, "part_kind"), first(p, "tool_name")) for p in parts} == {("retry-prompt", None)}:
            return {**value, "role": "framework"}  # it asks for another answer, and the user said nothing
        return {**value, "role": "user" if value["kind"] == "request" else "assistant"}
    if isinstance(value.get("from"), str) and "value" in value:
        return _from_sharegpt(value["from"], value["value"])
    return value


def _from_sharegpt(speaker: str, text: Any) -> dict[str, Any]:
    """Calls are a speaker's own, or JSON in tags within the text."""
    if plain_name(speaker) in ("functioncall", "toolcall"):
        calls = parsed(text)
        return {"role": "assistant", "tool_calls": calls if isinstance(calls, list) else [calls]}
    parts = []
    for tag, inner in _TAGGED.findall(text) if isinstance(text, str) and speaker != "system" else []:
        found = parsed(inner)
        named = isinstance(found, dict) and "name" in found and (tag == "tool_call" or "content" in found)
        if not named and tag == "tool_call":
            return {"role": speaker, "content": text}
        parts.append({**(found if named else {"content": inner.strip()}), "type": tag})
    return {"role": speaker, "content": [_TAGGED.sub("", text).strip() or None, *parts] if parts else text}


def read_message(given: Any, skipped: Counter[str]) -> ChatMessage:
    given = with_role(given)
    if isinstance(given, dict) and not given.get("role") and given.get("type") and "content" not in given:
        return _read_item(given, skipped)
    if not first(given, "role") and first(given, "type") in _NOTICES:
        return ChatMessage("unknown")
    if not is_message(given):
        raise BadRecord("a message has no 'role'; give each message a 'role' and a 'content'")
    role = str(given.get("role") or "")
    role = role if role.isascii() and role.isalpha() and role.islower() else plain_name(role)
    if not role and _is_item(given):
        return _read_item(given, skipped)
    if not role:
        raise BadRecord("a message has an empty 'role'; write user, assistant, system or tool")
    message, content = ChatMessage(_ROLES.get(role, role)), first(given, *_CONTENT)
    if message.role == "tool":
        kinds = {kind_of_part(part) for part in content if part} if isinstance(content, list) else set()
        if kinds - {"marker"} not in ({"result"}, {"call"}) and kinds != {"marker"}:
            message.results = [
                read_result(result, skipped) for result in given.get("tool_messages") or [given]
            ]
            return message
        message.role = "assistant" if "call" in kinds else "tool"
    if not {*_CONTENT, *_CALLS, "function_call", "tools"} & given.keys():
        raise BadRecord("a message has no 'content'; give each message a 'role' and a 'content'")
    has_parts = not content or any(kind_of_part(part) == "call" for part in given.get("parts") or [])
    add_parts(message, given.get("parts") or content if has_parts else content, skipped)
    if isinstance(thought := first(given, "reasoning_content", "reasoning"), str):
        message.thoughts.append(thought)
    calls = parsed(first(given, *_CALLS)) or at(given, "additional_kwargs.tool_calls") or []
    in_content = {use.id for use in message.uses if use.id}  # LangChain lists a call in both places
    for call in [*calls, *filter(None, [given.get("function_call")])]:
        if first(call, "id", "toolCallId") not in in_content:
            add_call(message, call, skipped)
    if not message.uses and any(
        isinstance(value, dict | list) and value and _ANY_CALLS.fullmatch(key) for key, value in given.items()
    ):
        skipped["messages' tool calls under an unknown field"] += 1
    if given.get("kind") == "request" and isinstance(given.get("instructions"), str):  # pydantic-ai's
        message.system = "\n\n".join(filter(None, [message.system, given["instructions"]]))
    if message.role == "assistant" and message.texts:
        thinking, message.texts[0] = split_thinking(message.texts[0])
        message.thoughts += [thinking] if thinking else []
    return message


def _read_item(item: dict[str, Any], skipped: Counter[str]) -> ChatMessage:
    if not _is_item(item):
        return ChatMessage("unknown")
    if item["type"].endswith(_OUTPUTS):
        return ChatMessage("tool", results=[read_result(item, skipped)])
    item = {"call_id": item.get("callId"), **item}
    add_parts(message := ChatMessage("assistant"), openai_responses.read_item(item)[1], skipped)
    return message


def history_of(sent: list[ChatMessage]) -> list[Message]:
    """What was said before the user's last message."""
    talk = [message for message in sent if message.role in ("user", "assistant") and message.text]
    asked = max((index for index, message in enumerate(talk) if message.role == "user"), default=0)
    return [Message(role="user" if m.role == "user" else "assistant", content=m.text) for m in talk[:asked]]


def stop_reason(*holders: Any) -> str | None:
    keys = ("stop_reason", "finish_reason", "stopReason", "finishReason")
    reason = next(filter(None, (first(holder, *keys) for holder in holders)), None)
    return _STOPS.get(reason.lower(), reason.lower()) if isinstance(reason, str) else None


def usage(given: Any) -> Usage:
    """Token counts in any protocol's terms. Anthropic counts cached input apart; the others count it in."""
    counts = _whole_numbers(given) if isinstance(given, dict) else {}
    cached = first(counts, "cache_read_input_tokens", "cached_tokens", "cached_input_tokens")
    written = first(counts, "cache_creation_input_tokens", "cache_write_input_tokens")
    if counts.get("prompt_tokens"):
        found = openai_chat.read_usage(counts)
    elif "input_tokens_details" in counts or counts.get("total_tokens"):
        found = openai_responses.read_usage(counts)
    else:
        found = anthropic_messages.read_usage(counts)
    found.output_tokens = found.output_tokens or counts.get("completion_tokens", 0)
    found.cache_read_tokens = (
        found.cache_read_tokens or cached or at(counts, "input_token_details.cache_read") or 0
    )
    found.cache_write_tokens = (
        found.cache_write_tokens or written or at(counts, "input_token_details.cache_creation") or 0
    )
    return found


def _whole_numbers(given: dict[str, Any]) -> dict[str, Any]:
    """A table may hold a count as text. Whatever is not a count is dropped."""
    counts: dict[str, Any] = {}
    for key, value in given.items():
        if isinstance(value, dict):
            counts |= {} if key.endswith("_tokens") else {key: _whole_numbers(value)}
        elif key == "iterations":
            counts[key] = [_whole_numbers(step) | {"type": step.get("type")} for step in value or []]
        elif (count := number(value)) is not None:
            counts[_COUNTS.get(key, key)] = int(count)
    return counts


def tool_definitions(tools: Any) -> list[dict[str, Any]] | None:
    if isinstance(tools := parsed(tools), dict):
        tools = tools["tools"] if isinstance(tools.get("tools"), list) else list(tools.values())
    listed = [parsed(tool) for tool in tools] if isinstance(tools, list) else []
    listed = [
        one
        for tool in listed
        for one in first(tool, "function_declarations", "functionDeclarations") or [tool]
    ]
    inner = [first(tool, "function", "toolSpec") or tool for tool in listed]
    return [
        {
            "name": str(tool["name"]),
            "description": first(tool, "description", "doc") or "",
            "input_schema": at(tool, "inputSchema.json")
            or parsed(first(tool, "input_schema", "inputSchema", "parameters", "params"))
            or {},
        }
        for tool in inner
        if first(tool, "name")
    ] or None
