"""What the protocols' modules share."""

import json
import re
from contextlib import suppress
from typing import Any

from tide_lab.models.failures import FailedAttempt
from tide_lab.models.interface import Block, Json
from tide_lab.records.trace import Usage

_DATA_URL = re.compile(r"data:([^;,]*)[^,]*,(.*)", re.DOTALL)


def other_keys(holder: Json, *known: str) -> Json:
    return {key: value for key, value in holder.items() if key not in known}


def billing_of(holder: Json, *keys: str) -> dict[str, str]:
    return {key: holder[key] for key in keys if isinstance(holder.get(key), str)}


def parse_arguments(arguments: Any) -> Any:
    """Text that is not JSON, as a cut-off tool call leaves it, is kept as it is."""
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(arguments)
    return arguments or {}


def arguments_text(arguments: Any, original: Any = None) -> str:
    """The provider's `original` spelling is kept, unless the arguments were changed since."""
    if isinstance(original, str) and original and parse_arguments(original) == arguments:
        return original
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def stop_after(stop_reason: str | None, content: list[Block]) -> str | None:
    """An ordinary ending is `tool_use` exactly when the reply has a tool call."""
    if stop_reason not in ("end_turn", "tool_use"):
        return stop_reason
    return "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn"


def add_message(messages: list[Json], role: str, blocks: list[Block]) -> None:
    """OpenAI sends a reply's items, and each tool result, apart. Anthropic's shape has them in one message."""
    last = messages[-1] if messages else None
    if last and last["role"] == role and (role == "assistant" or _has_results(last["content"])):
        last["content"] = [*last["content"], *blocks]
    else:
        messages.append({"role": role, "content": blocks})


def _has_results(blocks: list[Block]) -> bool:
    return any(block["type"] == "tool_result" for block in blocks)


def read_parts(content: Any) -> list[Block]:
    """The content of an OpenAI message or tool result, in either protocol."""
    parts = content if isinstance(content, list) else [content]
    return [_read_part(part) for part in parts if part not in (None, "")]


def _read_part(part: Any) -> Block:
    if not isinstance(part, dict):
        return {"type": "text", "text": str(part)}
    if isinstance(text := part.get("text", part.get("refusal")), str):
        return {"type": "text", "text": text}
    kind = str(part.get("type")).removeprefix("input_").removesuffix("_url")
    if kind not in ("image", "file"):
        return {**part, "type": kind}
    inner = part.get("image_url") or part.get("file") or part
    url = (
        inner
        if isinstance(inner, str)
        else inner.get("url") or inner.get("file_data") or inner.get("file_url")
    )
    data = _DATA_URL.fullmatch(url or "")
    source = (
        {"type": "base64", "media_type": data[1], "data": data[2]} if data else {"type": "url", "url": url}
    )
    return {"type": "image" if kind == "image" else "document", "source": source}


def text_or_url(block: Block) -> tuple[str, str]:
    """A user's block as ("text", the text), ("image", a URL) or ("document", a URL)."""
    if block["type"] == "text":
        return "text", block["text"]
    if block["type"] not in ("image", "document"):
        raise FailedAttempt("setup", f"a '{block['type']}' block has no form in this protocol")
    source = block["source"]
    if source["type"] == "text":
        return "text", source["data"]
    return block["type"], source.get("url") or f"data:{source['media_type']};base64,{source['data']}"


def read_tool(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description") or "",
        "input_schema": function.get("parameters") or {},
    }


def write_tool(tool: Json) -> Json:
    if "input_schema" not in tool:
        raise FailedAttempt("setup", f"the tool '{tool.get('name')}' has no input_schema, which OpenAI needs")
    return {
        "name": tool["name"],
        "description": tool.get("description", ""),
        "parameters": tool["input_schema"],
    }


def read_openai_usage(usage: Json, sent: str, made: str) -> Usage:
    """`sent` and `made` name input and output in the protocol. Some servers count thinking only in the total."""
    tokens, details = usage.get(f"{sent}_tokens") or 0, usage.get(f"{sent}_tokens_details") or {}
    read = min(details.get("cached_tokens") or 0, tokens)
    written = min(details.get("cache_write_tokens") or 0, tokens - read)
    long_lived = (details.get("cache_write_tokens_details") or {}).get("ttl_12h_tokens") or 0
    return Usage(
        input_tokens=tokens,
        output_tokens=max(usage.get(f"{made}_tokens") or 0, (usage.get("total_tokens") or 0) - tokens),
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=min(long_lived, written),
    )


def write_openai_usage(usage: Usage, sent: str, made: str) -> Json:
    cache = {"cached_tokens": usage.cache_read_tokens, "cache_write_tokens": usage.cache_write_tokens}
    return {
        f"{sent}_tokens": usage.input_tokens,
        f"{sent}_tokens_details": cache,
        f"{made}_tokens": usage.output_tokens,
        f"{made}_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": usage.input_tokens + usage.output_tokens,
    }


def openai_error_body(status: int, message: str) -> Json:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}
