"""Finds the messages, or else the text, in whatever a framework logged as an input or an output."""

import json
from collections import Counter
from typing import Any

from tide_lab.exchange.messages import is_message, read_message, with_role
from tide_lab.exchange.parts import ChatMessage, kind_of_part
from tide_lab.exchange.values import BadRecord, first, literal, parsed, unquoted

QUESTIONS = (
    "question",
    "query",
    "input",
    "prompt",
    "user_input",
    "user_message",
    "task",
    "message",
    "text",
    "contents",
)
ANSWERS = ("answer", "output", "response", "result", "final_output", "reply", "completion", "message", "text")

_HOLDERS = (  # where a request or a reply keeps its messages
    *("messages", "choices", "generations", "candidates", "contents", "output", "input", "message"),
    *("inputs", "outputs", "new_message", "content", "kwargs", "args", "body"),
)


def messages_in(payload: Any, role: str, skipped: Counter[str]) -> list[ChatMessage]:
    """The messages in a request, a reply or a framework's state. `role` is for those that name none."""
    found = []
    for message in raw_messages(_parsed_payload(payload), role):
        try:
            found.append(read_message(message, skipped))
        except (BadRecord, TypeError, AttributeError):
            skipped["messages that cannot be read"] += 1
    return found


def plain_text(payload: Any, keys: tuple[str, ...]) -> str | None:
    """The text, where a function's input or output is text, or has it under one of the usual `keys`."""
    value = _parsed_payload(payload)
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


def _parsed_payload(payload: Any) -> Any:
    """Some instrumentations log a dict as Python prints it."""
    value = unquoted(payload)
    return literal(value) if isinstance(value, str) and value.startswith(("{'", "[{'")) else value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def raw_messages(value: Any, role: str) -> list[dict[str, Any]]:
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("user", "human", "system", "assistant", "ai"):
            return [{"role": value[0], "content": value[1]}]
        return [message for item in value for message in raw_messages(parsed(item), role)]
    if not isinstance(value := with_role(value), dict):
        return []
    if is_message(value) or first(value, "parts") or ("tool_calls" in value and "messages" not in value):
        return [_decoded(value, role)]
    for key in _HOLDERS:
        if found := raw_messages(parsed(value.get(key)), role):
            if reason := first(value, "finish_reason", "stopReason", "finishReason"):
                found[-1].setdefault("finish_reason", reason)
            return found[:1] if key in ("choices", "candidates") else found
    return []


def _decoded(given: dict[str, Any], role: str) -> dict[str, Any]:
    """A span's attribute holds only text, so a message's parts may be JSON inside its content."""
    if "role" not in given and is_message(given):  # an item of the Responses API
        return dict(given)
    content = first(given, "content", "parts", "text")
    if isinstance(inner := parsed(content), dict) and "parts" in inner:  # Gemini's, inside an event
        return _decoded({**given, "content": None, **inner}, role)
    message = {**given, "role": given.get("role") or role}
    if isinstance(content, dict) and message["role"] != "tool":
        content = first(content, "text", "content", "message") or as_text(content)
    if (
        isinstance(content, str)
        and isinstance(parts := parsed(content), list)
        and parts
        and all(map(_is_part, parts))
    ):
        content = parts
    return message | {"content": content}


def _is_part(part: Any) -> bool:
    """An answer may be a JSON list of objects that have a `text` among their fields, and is then still text."""
    kind = kind_of_part(part)
    return bool(kind) and (
        kind != "text" or "type" in part or len([v for v in part.values() if v is not None]) == 1
    )
