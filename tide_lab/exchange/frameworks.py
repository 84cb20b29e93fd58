"""Messages as agent frameworks log them, put into the form that `messages` reads. Nothing here raises."""

import json
from collections import Counter
from typing import Any

from tide_lab.exchange.messages import ChatMessage, is_message, read_message
from tide_lab.exchange.source import BadRecord
from tide_lab.exchange.values import at, first, parsed, unquoted

QUESTIONS = ("question", "query", "input", "prompt", "user_input", "user_message", "task", "message", "text")
ANSWERS = ("answer", "output", "response", "result", "final_output", "reply", "completion", "message", "text")

_HOLDERS = (  # where a request or a reply keeps its messages
    *("messages", "choices", "generations", "candidates", "contents", "output", "input", "message"),
    *("inputs", "outputs", "new_message", "content", "kwargs", "args"),
)
_LANGCHAIN = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
_CALLS = ("function_call", "functionCall", "toolUse")
_RESULTS = ("function_response", "functionResponse", "toolResult")


def messages_in(payload: Any, role: str, skipped: Counter[str]) -> list[ChatMessage]:
    """The messages in a request, a reply or a framework's state. `role` is for those that name none."""
    found = []
    for message in _messages(unquoted(payload), role):
        try:
            found.append(read_message(message, skipped))
        except (BadRecord, TypeError, AttributeError):
            skipped["messages that cannot be read"] += 1
    return found


def plain_text(payload: Any, keys: tuple[str, ...]) -> str | None:
    """The text, where a function's input or output is text, or has it under one of the usual `keys`."""
    value = unquoted(payload)
    if isinstance(value, dict):
        inner = (
            plain_text(value[key], keys)
            for key in (*keys, "inputs", "outputs", "kwargs", "args")
            if key in value
        )
        return next(filter(None, inner), None)
    if isinstance(value, list) and len(value) == 1:
        return plain_text(value[0], keys)
    return value if isinstance(value, str) and value.strip() else None


def unwrapped(output: Any) -> Any:
    """What a tool returned, without the AI SDK's or Bedrock's wrapping."""
    if isinstance(output, dict) and output.keys() == {"type", "value"}:
        return output["value"]
    if isinstance(output, list) and len(output) == 1 and isinstance(output[0], dict) and len(output[0]) == 1:
        return parsed(first(output[0], "text", "json") or output)
    return output


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _messages(value: Any, role: str) -> list[dict[str, Any]]:
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("user", "human", "system", "assistant", "ai"):
            return [{"role": value[0], "content": value[1]}]
        return [message for item in value for message in _messages(parsed(item), role)]
    if not isinstance(value, dict):
        return []
    inner = first(value, "kwargs", "data")  # LangChain, serialised
    if isinstance(inner, dict) and "content" in inner:
        kind = str(at(value, "id.-1") or value.get("type")).lower().partition("message")[0]
        value = {**inner, "type": kind}
    if "role" not in value and str(value.get("type")) in _LANGCHAIN and "content" in value:
        value = {**value, "role": _LANGCHAIN[value["type"]]}
    if is_message(value) or {"parts", "tool_calls"} & value.keys():
        return [_message(value, role)]
    for key in _HOLDERS:
        if found := _messages(parsed(value.get(key)), role):
            if reason := first(value, "finish_reason", "stopReason"):
                found[-1].setdefault("finish_reason", reason)
            return found[:1] if key in ("choices", "candidates") else found
    return []


def _message(given: dict[str, Any], role: str) -> dict[str, Any]:
    if "role" not in given and is_message(given):  # an item of the Responses API
        return given
    if (
        isinstance(inner := parsed(given.get("content")), dict) and "parts" in inner
    ):  # Gemini's, inside an event
        return _message({**given, "content": None, **inner}, role)
    message = {**given, "role": given.get("role") or role}
    message["tool_calls"] = given.get("tool_calls") or at(given, "additional_kwargs.tool_calls")
    content = first(given, "content", "parts", "text")
    if isinstance(content, dict) and message["role"] != "tool":
        content = first(content, "text", "content", "message") or content
    blocks = parsed(content)
    if isinstance(blocks, list):
        blocks = [_filled(block) for block in blocks]
    if isinstance(blocks, list) and blocks and all(map(_is_block, blocks)):
        message["content"] = [_block(block) for block in blocks]
        if any(block.get("type") == "tool_result" for block in message["content"]):
            message["role"] = "user"  # as Anthropic has it
    elif message["role"] != "tool" and isinstance(content, dict):
        message["content"] = as_text(content)
    else:
        message["content"] = content
    if given.get("status") == "error":
        message["is_error"] = True
    return message


def _filled(block: Any) -> Any:
    return (
        {key: value for key, value in block.items() if value is not None}
        if isinstance(block, dict)
        else block
    )


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    kind = str(block.get("type"))
    return (
        kind.startswith(("tool", "server_tool", "text", "image", "input_", "output_", "think", "reason"))
        or kind in ("blob", "uri", "file", "document", "audio", "refusal", "redacted_thinking")
        or any(key in block for key in (*_CALLS, *_RESULTS, "inline_data", "inlineData"))
        or ("text" in block and block.keys() <= {"text", "thought", "thought_signature", "thoughtSignature"})
    )


def _block(block: dict[str, Any]) -> dict[str, Any]:
    """OpenTelemetry's, Gemini's, Bedrock's and the AI SDK's parts, as Anthropic's blocks."""
    kind = str(block.get("type")).replace("-", "_")
    call = first(block, *_CALLS) or (block if kind == "tool_call" else None)
    result = first(block, *_RESULTS) or (block if kind in ("tool_call_response", "tool_result") else None)
    if part := call or result:
        names = {
            "id": first(part, "id", "toolUseId", "toolCallId", "tool_use_id"),
            "name": first(part, "name", "toolName"),
        }
        if call:
            return {"type": "tool_use", **names, "input": first(call, "arguments", "args", "input")}
        output = first(result, "response", "result", "output", "content")
        failed = bool(first(result, "is_error", "isError")) or first(result, "status") == "error"
        return {"type": "tool_result", **names, "content": unwrapped(output), "is_error": failed}
    if block.get("thought") is True:
        return {"type": "thinking", "text": block.get("text")}
    if kind in ("text", "thinking", "reasoning") and isinstance(block.get("content"), str):
        return {"type": kind, "text": block["content"]}
    return block
