"""OpenAI's Chat Completions API, with the additions that compatible servers make to it."""

import re
import time
import uuid
from collections.abc import Iterator
from typing import Any

from tide_lab.models.failures import FailedAttempt, unreadable_as_outage
from tide_lab.models.interface import Block, Json, Reply, Request, split_thinking, text_of
from tide_lab.models.wire import common, sse
from tide_lab.models.wire.common import other_keys
from tide_lab.records.trace import Usage

PROVIDER, PATH, HISTORY = "openai", "/chat/completions", "messages"
STOP_REASONS = {
    "stop": "end_turn",
    "length": "max_tokens",
    "tool_calls": "tool_use",
    "content_filter": "refusal",
}
FAILED = ("error", "network_error", "insufficient_system_resource")  # finish reasons that come with HTTP 200

_NATIVE = "openai_chat"  # in a block: the provider's own fields, to be handed back
_LIMITS = ("max_tokens", "max_completion_tokens")
_STREAMED_IN_PIECES = {
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    "arguments",
    "input",
    "text",
    "summary",
}

error_body = common.openai_error_body


def limit_field(model: str) -> str:
    """OpenAI's own models, also on Azure, refuse the older name. Some other servers know only that one."""
    return "max_completion_tokens" if re.match(r"(ft:)?(gpt-\d|o\d|chatgpt)", model) else "max_tokens"


def read_request(body: Json) -> Request:
    system: list[str] = []
    messages: list[Json] = []
    for message in body.get("messages") or []:
        role, content = message.get("role"), common.read_parts(message.get("content"))
        if role in ("system", "developer"):
            system.append(text_of(content))
        elif role == "assistant":
            common.add_message(messages, role, _read_assistant(message))
        elif role in ("tool", "function"):
            result = {
                "type": "tool_result",
                "tool_use_id": message.get("tool_call_id", ""),
                "content": content,
            }
            common.add_message(messages, "user", [result])
        else:
            common.add_message(messages, "user", content)
    tools = [tool.get("function") or tool.get("custom") or {} for tool in body.get("tools") or []]
    return Request(
        messages=messages,
        system="\n\n".join(system),
        tools=[common.read_tool(tool) for tool in tools if tool.get("name")],
        max_tokens=max(body.get(name) or 0 for name in _LIMITS),
        options=other_keys(body, "model", "messages", "tools", "stream", *_LIMITS),
    )


def write_request(request: Request, model: str) -> Json:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    messages += [part for message in request.messages for part in _write_message(message)]
    body = {"model": model, "messages": messages, limit_field(model): request.max_tokens, **request.options}
    if request.tools:
        body["tools"] = [{"type": "function", "function": common.write_tool(tool)} for tool in request.tools]
    if request.schema:
        shape = {"name": "reply", "schema": request.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": shape}
    return body


def _write_message(message: Json) -> Iterator[Json]:
    role, content = message["role"], message["content"]
    if isinstance(content, str):
        yield {"role": role, "content": content}
    elif role == "assistant":
        yield _write_assistant(content)
    else:
        parts = []
        for block in content:
            if block["type"] != "tool_result":
                parts.append(_write_part(block))
                continue
            result = block.get("content") or ""
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": text_of(result)}
            if not isinstance(result, str):  # a tool message holds text alone, so its images follow it
                parts += [_write_part(inner) for inner in result if inner["type"] != "text"]
        if parts:
            yield {"role": role, "content": parts}


def _write_part(block: Block) -> Json:
    kind, value = common.text_or_url(block)
    if kind == "text":
        return {"type": "text", "text": value}
    if kind == "image":
        return {"type": "image_url", "image_url": {"url": value}}
    return {"type": "file", "file": {"filename": block.get("title", "document.pdf"), "file_data": value}}


def _write_assistant(content: list[Block]) -> Json:
    calls = [_write_call(block) for block in content if block["type"] == "tool_use"]
    message: Json = {"role": "assistant", "content": text_of(content) or (None if calls else "")}
    for block in content:
        if block["type"] == "thinking":
            message |= block.get(_NATIVE, {})
    return message | ({"tool_calls": calls} if calls else {})


def _write_call(block: Block) -> Json:
    native = block.get(_NATIVE, {})
    if "custom" in native:
        return native
    function = native.get("function", {})
    arguments = common.arguments_text(block["input"], function.get("arguments"))
    function = function | {"name": block["name"], "arguments": arguments}
    return native | {"id": block["id"], "type": "function", "function": function}


def _read_assistant(message: Json) -> list[Block]:
    """Fields that we do not know, such as a thought signature, travel in the blocks and so go back."""
    content = message.get("content")
    parts = common.read_parts(content or message.get("refusal"))
    inline, text = split_thinking("".join(part["text"] for part in parts if part["type"] == "text"))
    thoughts = [message.get("reasoning_content") or message.get("reasoning"), inline]
    thoughts += [text_of(part.get("thinking")) for part in parts if part["type"] == "thinking"]
    thinking = "\n\n".join(thought for thought in thoughts if thought and isinstance(thought, str))
    known = ("role", "content", "refusal", "tool_calls", "annotations")
    native = {key: value for key, value in other_keys(message, *known).items() if value not in (None, [])}
    if inline or any(part["type"] != "text" for part in parts):
        native["content"] = content
    blocks = [{"type": "thinking", "thinking": thinking, _NATIVE: native}] if native else []
    blocks += [{"type": "text", "text": text}] if text else []
    for call in message.get("tool_calls") or []:
        inner = call.get("function") or call["custom"]
        arguments = inner["input"] if "input" in inner else common.parse_arguments(inner.get("arguments"))
        use = {"type": "tool_use", "id": call.get("id") or "", "name": inner["name"], "input": arguments}
        blocks.append(use | {_NATIVE: call})
    return blocks


def read_reply(raw: Json) -> Reply:
    with unreadable_as_outage():
        if raw.get("error"):
            raise FailedAttempt.from_error(raw["error"])
        choice = raw["choices"][0]
        finish = choice.get("finish_reason")
        if finish in FAILED or choice.get("error"):
            raise FailedAttempt.from_error(choice.get("error") or f"finish_reason is '{finish}'")
        message = choice["message"]
        content = _read_assistant(message)
        stop = common.stop_after(STOP_REASONS.get(finish, finish), content)
        return Reply(
            content=content,
            stop_reason="refusal" if message.get("refusal") else stop,
            usage=read_usage(raw.get("usage") or {}),
            model=raw.get("model", ""),
            raw=raw,
            billing=common.billing_of(raw, "service_tier"),
        )


def read_usage(usage: Json) -> Usage:
    return common.read_openai_usage(usage, "prompt", "completion")


def write_reply(reply: Reply, model: str) -> Json:
    finish = next((name for name, ours in STOP_REASONS.items() if ours == reply.stop_reason), "stop")
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": _write_assistant(reply.content), "finish_reason": finish}],
        "usage": common.write_openai_usage(reply.usage, "prompt", "completion"),
    }


def assemble(stream: bytes) -> Json:
    raw: Json = {}
    choices: dict[int, Json] = {}
    with unreadable_as_outage():
        for chunk in sse.read_events(stream):
            if chunk.get("error"):
                raise FailedAttempt.from_error(chunk["error"])
            raw |= {key: value for key, value in other_keys(chunk, "choices", "obfuscation").items() if value}
            for piece in chunk.get("choices") or []:
                choice = choices.setdefault(
                    piece.get("index", 0), {"message": {"role": "assistant", "content": None}}
                )
                _merge(choice, other_keys(piece, "delta", "message"))
                _merge(choice["message"], piece.get("delta") or {})
    if not choices or not all(choice.get("finish_reason") for choice in choices.values()):
        raise FailedAttempt("outage", "the stream was cut off", billable=True)
    for call in (call for choice in choices.values() for call in choice["message"].get("tool_calls") or []):
        call.pop("index", None)
    return raw | {"object": "chat.completion", "choices": list(choices.values())}


def _merge(whole: Json, delta: Json) -> None:
    for key, value in delta.items():
        known = whole.get(key)
        if value is None or (value == "" and known is not None):
            continue
        if key in ("tool_calls", "reasoning_details"):
            for piece in value:
                _merge(_entry_for(piece, whole.setdefault(key, [])), piece)
        elif isinstance(value, dict) and isinstance(known, dict):
            _merge(known, value)
        elif key == "content" and known and type(known) is not type(value):  # a list of parts, and then text
            whole[key] = [*common.read_parts(known), *common.read_parts(value)]
        elif known and (key in _STREAMED_IN_PIECES or isinstance(value, list)):
            whole[key] = known + value
        else:
            whole[key] = value


def _entry_for(piece: Json, entries: list[Json]) -> Json:
    """A piece continues the last entry with its index. Some servers give all one index, so a new id starts another."""
    for entry in reversed(entries):
        if entry.get("index") == piece.get("index", entry.get("index")):
            if all(
                not (piece.get(key) and entry.get(key)) or piece[key] == entry[key] for key in ("id", "type")
            ):
                return entry
            break
    entries.append({})
    return entries[-1]


def to_stream(raw: Json, body: Json | None = None) -> bytes:
    """The chunk with the usage has no choices, so it is left out where `body` did not ask for it."""
    head = other_keys(raw, "choices", "usage") | {"object": "chat.completion.chunk"}
    chunks = []
    for choice in raw["choices"]:
        delta, index = dict(choice["message"]), choice.get("index", 0)
        if calls := delta.pop("tool_calls", None):
            delta["tool_calls"] = [call | {"index": number} for number, call in enumerate(calls)]
        chunks.append(head | {"choices": [{"index": index, "delta": delta, "finish_reason": None}]})
        chunks.append(head | {"choices": [other_keys(choice, "message") | {"index": index, "delta": {}}]})
    if raw.get("usage") and (body is None or (body.get("stream_options") or {}).get("include_usage")):
        chunks.append(head | {"choices": [], "usage": raw["usage"]})
    return sse.write_events(chunks) + b"data: [DONE]\n\n"


def reply_items(raw: Json) -> list[Json]:
    message = raw["choices"][0]["message"]
    return [{key: value for key, value in message.items() if key == "content" or value not in (None, [])}]


def without_calls(raw: Json, ids: Any) -> Json:
    choice = raw["choices"][0]
    calls = [call for call in choice["message"].get("tool_calls") or [] if call.get("id") not in ids]
    choice = choice | {
        "message": other_keys(choice["message"], "tool_calls") | ({"tool_calls": calls} if calls else {})
    }
    if not calls and choice.get("finish_reason") == "tool_calls":
        choice["finish_reason"] = "stop"
    return raw | {"choices": [choice, *raw["choices"][1:]]}
