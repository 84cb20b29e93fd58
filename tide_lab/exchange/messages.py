"""One chat message, from OpenAI's or Anthropic's form into one of ours."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tide_lab.exchange.source import BadRecord
from tide_lab.exchange.tables.cells import plain_name
from tide_lab.exchange.values import as_id, first, number, parsed
from tide_lab.records.trace import Message, ToolCall, ToolUse, Usage

_ROLES = {
    "human": "user",
    "customer": "user",
    "ai": "assistant",
    "agent": "assistant",
    "bot": "assistant",
    "model": "assistant",
    "developer": "system",
    "function": "tool",
}
_ITEMS = ("function_call", "function_call_output", "reasoning")  # the Responses API's, which have no role
_STOPS = {
    **dict.fromkeys(("stop", "completed"), "end_turn"),
    **dict.fromkeys(("tool_calls", "tool_call", "tool-calls", "function_call"), "tool_use"),
    **dict.fromkeys(("content_filter", "content-filter", "safety"), "refusal"),
    "length": "max_tokens",
}


@dataclass
class Result:
    id: str
    name: str
    output: Any
    failed: bool

    def answer(self, call: ToolCall) -> None:
        call.answered, call.output = True, self.output
        if self.failed:
            call.error = self.output if isinstance(self.output, str) and self.output else "the tool failed"


@dataclass
class ChatMessage:
    role: str
    texts: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    uses: list[ToolUse] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(text for text in self.texts if text.strip())


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and (isinstance(value.get("role"), str) or value.get("type") in _ITEMS)


def read_message(message: Any, skipped: Counter[str]) -> ChatMessage:
    if not is_message(message):
        raise BadRecord("a message has no 'role'; give each message a 'role' and a 'content'")
    role = str(message.get("role") or "")
    role = role if role.isascii() and role.isalpha() and role.islower() else plain_name(role)
    if not role and message.get("type") not in _ITEMS:
        raise BadRecord("a message has an empty 'role'; write user, assistant, system or tool")
    said = ChatMessage(_ROLES.get(role, role) or ("tool" if "output" in message else "assistant"))
    if said.role == "tool":
        for result in message.get("tool_messages") or [message]:
            said.results.append(_result(result, skipped))
        return said
    if role and not {"content", "tool_calls", "function_call", "refusal", "text", "parts"} & message.keys():
        raise BadRecord("a message has no 'content'; give each message a 'role' and a 'content'")
    content = first(message, "content", "text", "parts", "refusal") if role else [message]
    for block in content if isinstance(content, list) else [content]:
        _read_block(block, said, skipped)
    if isinstance(thought := first(message, "reasoning_content", "reasoning"), str):
        said.thoughts.append(thought)
    said.uses += [_use(call) for call in parsed(message.get("tool_calls")) or []]
    if message.get("function_call"):
        said.uses.append(_use(message["function_call"]))
    return said


def text_of(content: Any, skipped: Counter[str]) -> str:
    return read_message({"role": "system", "content": content}, skipped).text


def history_of(sent: list[ChatMessage]) -> list[Message]:
    """What was said before the user's last message."""
    talk = [said for said in sent if said.role in ("user", "assistant") and said.text]
    asked = max((index for index, said in enumerate(talk) if said.role == "user"), default=0)
    return [Message(role="user" if s.role == "user" else "assistant", content=s.text) for s in talk[:asked]]


def _read_block(block: Any, said: ChatMessage, skipped: Counter[str]) -> None:
    if not isinstance(block, dict):
        said.texts += [] if block is None else [str(block)]
        return
    kind = str(block.get("type") or "")
    if kind.endswith("tool_use") or kind == "function_call":
        said.uses.append(_use(block))
    elif kind.endswith("tool_result"):
        said.results.append(_result(block, skipped))
    elif kind in ("thinking", "reasoning", "redacted_thinking"):
        said.thoughts.append(text_of(first(block, "thinking", "summary", "text"), skipped))
    elif isinstance(text := first(block, "text", "refusal"), str):
        said.texts.append(text)
    else:
        said.texts.append(f"({kind.removeprefix('input_').removesuffix('_url')[:30] or 'attachment'})")
        skipped["images, files and other parts that are not text"] += 1


def _use(call: Any) -> ToolUse:
    inner = first(call, "function", "custom") or call
    if not (name := first(inner, "name")):
        raise BadRecord("a tool call has no 'name'; add the tool's name")
    arguments = parsed(first(inner, "arguments", "input", "args"))
    return ToolUse(
        id=as_id(first(call, "call_id", "id")),
        name=str(name),
        arguments={} if arguments in (None, "") else arguments,
    )


def _result(result: dict[str, Any], skipped: Counter[str]) -> Result:
    output = first(result, "content", "output")
    blocks = ("text", "input_text", "output_text", "image", "document")
    if output and isinstance(output, list) and all(first(block, "type") in blocks for block in output):
        output = text_of(output, skipped)
    return Result(
        id=as_id(first(result, "tool_call_id", "tool_use_id", "call_id", "id")),
        name=as_id(result.get("name")),
        output=parsed(output),
        failed=bool(first(result, "is_error", "error")),
    )


def stop_reason(*holders: Any) -> str | None:
    reason = next(filter(None, (first(holder, "stop_reason", "finish_reason") for holder in holders)), None)
    return _STOPS.get(reason.lower(), reason.lower()) if isinstance(reason, str) else None


def usage(given: Any) -> Usage:
    def count(holder: Any, *keys: str) -> int:
        return int(number(first(holder, *keys)) or 0)

    read, written = count(given, "cache_read_input_tokens"), count(given, "cache_creation_input_tokens")
    details = first(given, "prompt_tokens_details", "input_tokens_details")
    return Usage(
        # Anthropic counts cached input apart; OpenAI counts it in.
        input_tokens=count(given, "prompt_tokens") or count(given, "input_tokens") + read + written,
        output_tokens=count(given, "completion_tokens", "output_tokens"),
        cache_read_tokens=read or count(details, "cached_tokens") or count(given, "cached_tokens"),
        cache_write_tokens=written,
    )


def tool_definitions(tools: Any) -> list[dict[str, Any]] | None:
    if isinstance(tools, dict):
        tools = list(tools.values())
    listed = [parsed(tool) for tool in tools] if isinstance(tools, list) else []
    listed = [one for tool in listed for one in first(tool, "function_declarations") or [tool]]
    inner = [first(tool, "function") or tool for tool in listed]
    return [
        {
            "name": str(tool["name"]),
            "description": first(tool, "description", "doc") or "",
            "input_schema": parsed(first(tool, "input_schema", "inputSchema", "parameters", "params")) or {},
        }
        for tool in inner
        if first(tool, "name")
    ] or None
