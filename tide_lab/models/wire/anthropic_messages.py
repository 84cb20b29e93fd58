"""Anthropic's Messages API. `Request` and `Reply` are in its shape, so there is little to translate."""

import uuid
from collections.abc import Iterator
from typing import Any

from tide_lab.models.failures import FailedAttempt, unreadable_as_outage
from tide_lab.models.interface import NATIVE, Block, Json, Reply, Request, text_of
from tide_lab.models.wire import sse
from tide_lab.models.wire.common import arguments_text, billing_of, other_keys, parse_arguments, stop_after
from tide_lab.records.trace import Usage

PROVIDER, PATH, HISTORY = "anthropic", "/messages", "messages"

_STREAMED_IN_PIECES = {"text", "thinking", "signature", "partial_json", "content"}
_BILLED_APART = ("compaction", "advisor_message")  # steps whose tokens the totals leave out
_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
}


def limit_field(model: str) -> str:
    return "max_tokens"


def read_request(body: Json) -> Request:
    options = other_keys(body, "model", "messages", "system", "tools", "max_tokens", "stream")
    system = body.get("system")
    for block in system if isinstance(system, list) else []:
        if block.get("cache_control"):  # it sets the price, and would be lost with the block
            options.setdefault("cache_control", block["cache_control"])
    return Request(
        messages=list(body.get("messages") or []),
        system=text_of(system),
        tools=list(body.get("tools") or []),
        max_tokens=body.get("max_tokens") or 0,
        options=options,
    )


def write_request(request: Request, model: str) -> Json:
    messages = [_without_foreign_blocks(message) for message in request.messages]
    body = {"model": model, "messages": messages, "max_tokens": request.max_tokens, **request.options}
    if request.system:
        body["system"] = request.system
    if request.tools:
        body["tools"] = request.tools
    if request.cache:
        body.setdefault("cache_control", {"type": "ephemeral"})
    if request.schema:
        shape = {"type": "json_schema", "schema": request.schema}
        body["output_config"] = {**body.get("output_config", {}), "format": shape}
    return body


def _without_foreign_blocks(message: Json) -> Json:
    """Of a reply that another protocol gave, only the text and the tool calls can be sent here."""
    content = message.get("content")
    if not isinstance(content, list) or not any(isinstance(b, dict) and NATIVE & b.keys() for b in content):
        return message
    return message | {
        "content": [other_keys(b, *NATIVE) for b in content if b["type"] in ("text", "tool_use")]
    }


def read_reply(raw: Json) -> Reply:
    with unreadable_as_outage():
        if raw.get("error"):
            raise FailedAttempt.from_error(raw["error"])
        usage = raw.get("usage") or {}
        return Reply(
            content=list(raw["content"]),
            stop_reason=raw.get("stop_reason"),
            usage=read_usage(usage),
            model=raw.get("model", ""),
            raw=raw,
            billing=billing_of(usage, "speed", "inference_geo"),
        )


def read_usage(usage: Json) -> Usage:
    parts = [usage, *(step for step in usage.get("iterations") or [] if step.get("type") in _BILLED_APART)]

    def total(key: str, inner: str | None = None) -> int:
        return sum(((part.get(key) or {}).get(inner) if inner else part.get(key)) or 0 for part in parts)

    read, written = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
    return Usage(
        input_tokens=total("input_tokens") + read + written,
        output_tokens=total("output_tokens"),
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=total("cache_creation", "ephemeral_1h_input_tokens"),
        web_searches=total("server_tool_use", "web_search_requests"),
    )


def write_reply(reply: Reply, model: str) -> Json:
    usage = reply.usage
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "model": model,
        **_without_foreign_blocks(reply.message),
        "stop_reason": reply.stop_reason,
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens,
            "cache_read_input_tokens": usage.cache_read_tokens,
            "cache_creation_input_tokens": usage.cache_write_tokens,
            "output_tokens": usage.output_tokens,
        },
    }


def assemble(stream: bytes) -> Json:
    message: Json = {}
    blocks: dict[int, Block] = {}
    with unreadable_as_outage():
        for event in sse.read_events(stream):
            match event.get("type"):
                case "message_start":
                    message = event["message"]
                case "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                case "content_block_delta":
                    _extend(blocks[event["index"]], event["delta"])
                case "message_delta":
                    counts = {key: n for key, n in (event.get("usage") or {}).items() if n is not None}
                    message |= other_keys(event, "type", "delta", "usage") | event["delta"]
                    message["usage"] = (message.get("usage") or {}) | counts
                case "error":
                    raise FailedAttempt.from_error(event.get("error"))
    if not message.get("stop_reason"):
        raise FailedAttempt("outage", "the stream was cut off", billable=True)
    for block in blocks.values():
        if arguments := block.pop("partial_json", ""):
            block["input"] = parse_arguments(arguments)
    return message | {"content": list(blocks.values())}


def _extend(block: Block, delta: Json) -> None:
    for key, value in other_keys(delta, "type").items():
        if key in _STREAMED_IN_PIECES and isinstance(value, str):
            block[key] = (block.get(key) or "") + value
        elif key == "citation":
            block["citations"] = [*(block.get("citations") or []), value]
        elif value is not None:
            block[key] = value


def to_stream(raw: Json, body: Json | None = None) -> bytes:
    ending = {key: raw[key] for key in ("stop_reason", "stop_sequence", "stop_details") if key in raw}
    events: list[Json] = [{"type": "message_start", "message": raw | dict.fromkeys(ending) | {"content": []}}]
    for index, block in enumerate(raw["content"]):
        events += [event | {"index": index} for event in _block_events(block)]
    events.append({"type": "message_delta", "delta": ending, "usage": raw.get("usage") or {}})
    return sse.write_events([*events, {"type": "message_stop"}])


def _block_events(block: Block) -> Iterator[Json]:
    deltas: list[Json] = []
    if block["type"] == "text":
        deltas = [{"type": "citations_delta", "citation": cited} for cited in block.get("citations") or []]
        deltas.append({"type": "text_delta", "text": block["text"]})
        block = block | {"text": ""} | ({"citations": []} if block.get("citations") else {})
    elif block["type"] == "thinking":
        deltas = [
            {"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature") if key in block
        ]
        block = block | {"thinking": "", "signature": ""}
    elif "input" in block:
        deltas = [{"type": "input_json_delta", "partial_json": arguments_text(block["input"])}]
        block = block | {"input": {}}
    yield {"type": "content_block_start", "content_block": block}
    yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop"}


def reply_items(raw: Json) -> list[Json]:
    return [{"role": "assistant", "content": raw["content"]}]


def without_calls(raw: Json, ids: Any) -> Json:
    content = [block for block in raw["content"] if block["type"] != "tool_use" or block["id"] not in ids]
    return raw | {"content": content, "stop_reason": stop_after(raw.get("stop_reason"), content)}


def error_body(status: int, message: str) -> Json:
    return {"type": "error", "error": {"type": _ERRORS.get(status, "api_error"), "message": message}}
