"""OpenAI's Responses API, in which a conversation is a list of items: messages, reasoning, calls and outputs."""

import time
import uuid
from collections.abc import Iterator
from typing import Any

from tide_lab.models.failures import FailedAttempt, unreadable_as_outage
from tide_lab.models.interface import Block, Json, Reply, Request, text_of
from tide_lab.models.wire import common, sse
from tide_lab.models.wire.common import other_keys
from tide_lab.records.trace import Usage

PROVIDER, PATH, HISTORY = "openai", "/responses", "input"

_NATIVE = "openai_responses"  # in a block: the item that it was read from, to be handed back
_INCOMPLETE = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_ARGUMENTS = ("arguments", "input", "action", "operation", "queries", "code", "revised_prompt")
_RESULTS = ("output", "outputs", "results")
_RENAMED = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}  # chat's options
_STREAMED = {
    "message": "content",
    "reasoning": "summary",
    "function_call": "arguments",
    "custom_tool_call": "input",
}

error_body = common.openai_error_body


def limit_field(model: str) -> str:
    return "max_output_tokens"


def read_request(body: Json) -> Request:
    system, items = [body.get("instructions")], body.get("input") or []
    messages: list[Json] = []
    offered = list(body.get("tools") or [])
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        offered += item.get("tools") or [] if item.get("type") == "additional_tools" else []
        role, blocks = read_item(item)
        if role in ("system", "developer"):
            system.append(text_of(blocks))
        else:
            common.add_message(messages, role, blocks)
    tools = [inner for tool in offered for inner in tool.get("tools") or [tool]]  # or a namespace's
    return Request(
        messages=messages,
        system="\n\n".join(filter(None, system)),
        tools=[common.read_tool(tool) for tool in tools if tool.get("name")],
        max_tokens=body.get("max_output_tokens") or 0,
        options=other_keys(body, "model", "input", "instructions", "tools", "stream", "max_output_tokens"),
    )


def read_item(item: Json) -> tuple[str, list[Block]]:
    """An item's role, and its content as blocks. A tool that the provider ran is a `server_tool_use` and its result."""
    kind, native = str(item.get("type")), {_NATIVE: item}
    if item.get("role") == "assistant":
        return "assistant", [{"type": "text", "text": _text_in(item), **native}]
    if item.get("role"):
        return item["role"], common.read_parts(item.get("content"))
    if kind == "reasoning":
        thinking = text_of(common.read_parts(item.get("summary") or item.get("content")))
        return "assistant", [{"type": "thinking", "thinking": thinking, **native}]
    if kind.endswith("_call_output"):
        output = common.read_parts(item.get("output"))
        return "user", [{"type": "tool_result", "tool_use_id": item.get("call_id") or "", "content": output}]
    if not kind.endswith("_call"):
        return "assistant", [{"type": "provider_item", **native}]
    key = next((key for key in _ARGUMENTS if item.get(key) is not None), "arguments")
    given = common.parse_arguments(item.get(key)) if key == "arguments" else item[key]
    use = {
        "id": item.get("call_id") or item.get("id") or "",
        "name": item.get("name") or kind.removesuffix("_call"),
        "input": given if isinstance(given, dict) or key in ("arguments", "input") else {key: given},
    }
    if kind == "function_call" or (item.get("call_id") and item.get("execution") != "server"):
        return "assistant", [{"type": "tool_use", **use, **native}]
    blocks = [{"type": "server_tool_use", **use, **native}]
    outcome = item.get("error") or next((item[key] for key in _RESULTS if item.get(key) is not None), None)
    if outcome is not None:
        result = {"tool_use_id": use["id"], "content": outcome, "is_error": bool(item.get("error"))}
        blocks.append({"type": "server_tool_result", **result})
    return "assistant", blocks


def _text_in(message: Json) -> str:
    return "".join(part.get("text", "") for part in common.read_parts(message.get("content")))


def write_request(request: Request, model: str) -> Json:
    """Nothing is stored with OpenAI, so reasoning comes back encrypted and is sent again with the history."""
    options = dict(request.options)
    body: Json = {
        "model": model,
        "input": _write_items(request.messages),
        "max_output_tokens": request.max_tokens,
    }
    body |= {"store": False, "include": ["reasoning.encrypted_content"]}
    for chat_name, (holder, name) in _RENAMED.items():
        if chat_name in options:
            options[holder] = {name: options.pop(chat_name), **options.get(holder, {})}
    if isinstance(choice := options.get("tool_choice"), dict) and "function" in choice:
        options["tool_choice"] = {"type": "function", **choice["function"]}
    body |= options
    if request.system:
        body["instructions"] = request.system
    if request.tools:  # strict is the default here, and would make every optional argument required
        body["tools"] = [
            {"type": "function", **common.write_tool(tool), "strict": False} for tool in request.tools
        ]
    if request.schema:
        shape = {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": True}
        body["text"] = {**body.get("text", {}), "format": shape}
    return body


def _write_items(messages: list[Json]) -> list[Json]:
    items: list[Json] = []
    kinds: dict[str, str] = {}  # an output's type follows its call's
    for message in messages:
        role, content = message["role"], message["content"]
        if isinstance(content, str):
            items.append({"role": role, "content": content})
        elif role == "assistant":
            written = list(_write_assistant(content))
            while (
                written and written[-1].get("type") == "reasoning"
            ):  # cut off there; the API refuses it alone
                written.pop()
            items += written
            kinds |= {item["call_id"]: item["type"] for item in written if "call_id" in item}
        else:
            for result in (block for block in content if block["type"] == "tool_result"):
                output, call_id = result.get("content") or "", result["tool_use_id"]
                if isinstance(output, str) or all(block["type"] == "text" for block in output):
                    output = text_of(output)
                else:
                    output = [_write_part(block) for block in output]
                kind = kinds.get(call_id, "function_call")
                items.append({"type": f"{kind}_output", "call_id": call_id, "output": output})
            if parts := [_write_part(block) for block in content if block["type"] != "tool_result"]:
                items.append({"role": role, "content": parts})
    return items


def _write_part(block: Block) -> Json:
    kind, value = common.text_or_url(block)
    if kind == "text":
        return {"type": "input_text", "text": value}
    if kind == "image":
        return {"type": "input_image", "image_url": value, "detail": "auto"}
    if not value.startswith("data:"):
        return {"type": "input_file", "file_url": value}
    return {"type": "input_file", "filename": block.get("title", "document.pdf"), "file_data": value}


def _write_assistant(content: list[Block]) -> Iterator[Json]:
    """A block that came from this protocol goes back as the item that it was, unless it was edited."""
    for block in content:
        native = block.get(_NATIVE, {})
        if block["type"] == "text" and not (native and _text_in(native) == block["text"]):
            yield {"role": "assistant", "content": block["text"]}
        elif block["type"] == "tool_use" and native.get("type") in (None, "function_call"):
            arguments = common.arguments_text(block["input"], native.get("arguments"))
            yield native | {
                "type": "function_call",
                "call_id": block["id"],
                "name": block["name"],
                "arguments": arguments,
            }
        elif native:
            yield native


def read_reply(raw: Json) -> Reply:
    with unreadable_as_outage():
        status = raw.get("status") or "completed"
        if raw.get("error") or status not in ("completed", "incomplete"):
            raise FailedAttempt.from_error(raw.get("error") or f"its status is '{status}'")
        items = raw["output"]
        content = [block for item in items for block in read_item(item)[1]]
        parts = [part for item in items if isinstance(item.get("content"), list) for part in item["content"]]
        stop = "refusal" if any(part.get("type") == "refusal" for part in parts) else "end_turn"
        if status == "incomplete":
            reason = (raw.get("incomplete_details") or {}).get("reason") or "max_output_tokens"
            stop = _INCOMPLETE.get(reason, reason)
        usage = read_usage(raw.get("usage") or {})
        usage.web_searches = sum(item.get("type") == "web_search_call" for item in items)
        return Reply(
            content=content,
            stop_reason=common.stop_after(stop, content),
            usage=usage,
            model=raw.get("model", ""),
            raw=raw,
            billing=common.billing_of(raw, "service_tier"),
        )


def read_usage(usage: Json) -> Usage:
    return common.read_openai_usage(usage, "input", "output")


def write_reply(reply: Reply, model: str) -> Json:
    output = []
    for item in _write_assistant(reply.content):
        if isinstance(item.get("content"), str):
            part = {"type": "output_text", "text": item["content"], "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [part]}
        prefix = "msg" if item["type"] == "message" else "fc"
        output.append({"id": f"{prefix}_{uuid.uuid4().hex}", "status": "completed"} | item)
    reason = next((name for name, ours in _INCOMPLETE.items() if ours == reply.stop_reason), None)
    return {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "model": model,
        "status": "incomplete" if reason else "completed",
        "error": None,
        "incomplete_details": reason and {"reason": reason},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": common.write_openai_usage(reply.usage, "input", "output"),
    }


def assemble(stream: bytes) -> Json:
    """The last event holds the whole reply, though some servers leave out the items that they already sent."""
    items = []
    with unreadable_as_outage():
        for event in sse.read_events(stream):
            if event.get("type") == "error":
                raise FailedAttempt.from_error(event.get("error") or event)
            if event.get("type") == "response.output_item.done":
                items.append(event["item"])
            elif event.get("type") in _ENDINGS:
                return dict(event["response"], output=event["response"].get("output") or items)
    raise FailedAttempt("outage", "the stream was cut off", billable=True)


def to_stream(raw: Json, body: Json | None = None) -> bytes:
    begun: Json = raw | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    events: list[tuple[str, Json]] = [("created", {"response": begun}), ("in_progress", {"response": begun})]
    for index, item in enumerate(raw["output"]):
        events += [(name, fields | {"output_index": index}) for name, fields in _item_events(item)]
    events.append((raw.get("status") or "completed", {"response": raw}))
    return sse.write_events(
        {"type": f"response.{name}", "sequence_number": number, **fields}
        for number, (name, fields) in enumerate(events)
    )


def _item_events(item: Json) -> Iterator[tuple[str, Json]]:
    kind, place = item.get("type"), {"item_id": item.get("id")}
    key = _STREAMED.get(str(kind), "")
    value = item.get(key) or ("" if key in _ARGUMENTS else [])
    yield "output_item.added", {"item": item | ({key: value[:0]} if key else {})}
    if isinstance(value, str):
        yield f"{kind}_{key}.delta", place | {"delta": value}
        yield f"{kind}_{key}.done", place | {key: value, "name": item.get("name")}
    for index, part in enumerate(value if isinstance(value, list) else []):
        at = place | {f"{key}_index": index}
        field = "refusal" if "refusal" in part else "text"
        holder, text = (
            ("content_part", part["type"])
            if kind == "message"
            else ("reasoning_summary_part", "reasoning_summary_text")
        )
        logprobs = {"logprobs": part.get("logprobs") or []} if text == "output_text" else {}
        yield f"{holder}.added", at | {"part": part | {field: ""}}
        yield f"{text}.delta", at | {"delta": part[field]} | logprobs
        yield f"{text}.done", at | {field: part[field]} | logprobs
        yield f"{holder}.done", at | {"part": part}
    yield "output_item.done", {"item": item}


def reply_items(raw: Json) -> list[Json]:
    return list(raw["output"])


def without_calls(raw: Json, ids: Any) -> Json:
    return raw | {
        "output": [item for item in raw["output"] if "call_id" not in item or item["call_id"] not in ids]
    }
