"""The one reader of a message's parts: text, thinking, tool calls and results, as any provider spells them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from tide_lab.exchange.values import BadRecord, as_id, first, parsed
from tide_lab.records.trace import ToolCall, ToolUse

NOT_TEXT = "images, files and other parts that are not text"

# Gemini and Bedrock name a part by its one key. Everyone else gives it a type.
_CALL_KEYS = ("function_call", "functionCall", "toolUse", "toolInvocation")
_RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
_MEDIA_KEYS = ("image", "document", "video", "inline_data", "inlineData", "file_data", "fileData")
_CALL = re.compile(r".*tool(use|call)|function(call)?|dynamictool")
_RESULT = re.compile(r".*tool(result|callresponse|response|return)|function(result|response)")
_THINKING = re.compile(r".*(think|reason|thought).*")
_TEXT = re.compile(r".*text|refusal|(user|system)prompt")
_MEDIA = re.compile(r".*?(image|audio|video|document|file|blob|uri|screenshot).*")
_MARKERS = re.compile(
    r"step(start|finish)|cachepoint|toolapproval(request|response)"
)  # they carry no content
_AI_SDK_OUTPUTS = ("json", "text", "content", "error-text", "error-json")
_IDS = ("tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "call_id", "callId", "id")
_NAMES = ("name", "toolName", "tool_name")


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
    system: str = ""

    @property
    def text(self) -> str:
        return "\n\n".join(text for text in self.texts if text.strip())


def kind_of_part(part: Any) -> str:
    """One of call, result, thinking, text, media and marker, or "" for a kind that we do not know."""
    if not isinstance(part, dict):
        return ""
    given = as_id(first(part, "type", "part_kind"))
    kind = re.sub(r"[^a-z]", "", given.lower())
    if _MARKERS.fullmatch(kind):
        return "marker"
    if _RESULT.fullmatch(kind) or first(part, *_RESULT_KEYS) or (_is_retry(part) and part.get("tool_name")):
        return "result"
    named_after_tool = given.startswith("tool-") and "toolCallId" in part  # the AI SDK's UI messages
    if _CALL.fullmatch(kind) or first(part, *_CALL_KEYS) or named_after_tool:
        return "call"
    if _THINKING.fullmatch(kind) or part.get("thought") is True or first(part, "reasoningContent"):
        return "thinking"
    if (
        _TEXT.fullmatch(kind)
        or isinstance(first(part, "text", "refusal"), str)
        or first(part, "citationsContent")
    ):
        return "text"
    if _MEDIA.fullmatch(kind) or first(part, *_MEDIA_KEYS):
        return "media"
    return "marker" if "cachePoint" in part else ""


def _is_retry(part: dict[str, Any]) -> bool:
    """pydantic-ai's complaint about a call, or about an answer."""
    return part.get("part_kind") == "retry-prompt"


def add_parts(message: ChatMessage, content: Any, skipped: Counter[str]) -> None:
    """A part of an unknown kind is counted and left out, unless the message would then be empty."""
    unknown = []
    for before, part in pairwise([None, *(content if isinstance(content, list) else [content])]):
        if not isinstance(part, dict):
            message.texts += [] if part is None else [str(part)]
            continue
        match kind_of_part(part):
            case "call":
                add_call(message, part, skipped)
            case "result":
                message.results.append(read_result(first(part, *_RESULT_KEYS) or part, skipped))
            case "thinking":
                message.thoughts.append(_text_in(part))
            case "text" if part.get("part_kind") == "system-prompt":  # pydantic-ai's, in the user's message
                message.system += _text_in(part)
            case "text" if (
                kind_of_part(before) == "text" and message.texts and any(map(_is_cited, (before, part)))
            ):
                message.texts[-1] += _text_in(part)
            case "text":
                message.texts.append(_text_in(part))
            case "media":
                message.texts.append(_placeholder(part))
                skipped[NOT_TEXT] += 1
            case "":
                unknown.append(part)
                skipped["parts of messages that are of an unknown kind"] += 1
    if unknown and not (message.text or message.uses or message.results):
        message.texts.append(_placeholder(unknown[0]))


def _is_cited(part: Any) -> bool:
    """A cited phrase is a part of its own, often in the middle of a sentence."""
    return bool(first(part, "citations", "citationsContent"))


def text_of(content: Any, skipped: Counter[str]) -> str:
    add_parts(message := ChatMessage(""), content, skipped)
    return message.text


def _text_in(value: Any) -> str:
    if isinstance(value, dict):
        keys = (
            "thinking",
            "summary",
            "text",
            "refusal",
            "value",
            "content",
            "reasoning",
            "reasoningContent",
            "reasoningText",
            "citationsContent",
        )
        return next(filter(None, (_text_in(value.get(key)) for key in keys)), "")
    if isinstance(value, list):
        return "\n\n".join(filter(None, map(_text_in, value)))
    return value if isinstance(value, str) else ""


def _placeholder(part: dict[str, Any]) -> str:
    kind = as_id(part.get("type")) or next((key for key in _MEDIA_KEYS[:3] if part.get(key)), "attachment")
    return f"({kind.removeprefix('input_').removesuffix('_url')[:30]})"


def add_call(message: ChatMessage, given: Any, skipped: Counter[str]) -> None:
    """Adds a tool call, and its result too where a UI's log keeps the two together."""
    call = first(given, *_CALL_KEYS) or given
    inner = first(call, "function", "custom") or call
    kind = as_id(first(call, "type"))
    if not (name := first(inner, *_NAMES) or (kind.startswith("tool-") and "state" in call and kind[5:])):
        raise BadRecord("a tool call has no 'name'; add the tool's name")
    arguments = parsed(first(inner, "arguments", "input", "args", "parameters"))
    use = ToolUse(
        id=as_id(first(call, *_IDS)), name=str(name), arguments={} if arguments in (None, "") else arguments
    )
    message.uses.append(use)
    if (
        first(call, "state", "status")
        and (output := first(call, "errorText", "output", "result")) is not None
    ):
        result = read_result({"output": output, "error": call.get("errorText")}, skipped)
        message.results.append(Result(use.id, use.name, result.output, result.failed))


def read_result(result: dict[str, Any], skipped: Counter[str]) -> Result:
    output = first(result, "content", "output", "response", "result")
    failed = first(result, "is_error", "isError", "error") or result.get("status") == "error"
    wrapper = as_id(first(output, "type"))
    return Result(
        id=as_id(first(result, *_IDS)),
        name=as_id(first(result, *_NAMES)),
        output=unwrapped(output, skipped),
        failed=bool(failed) or _is_retry(result) or wrapper in ("error-text", "error-json"),
    )


def unwrapped(output: Any, skipped: Counter[str]) -> Any:
    """What a tool returned, without the parts that a provider wraps it in."""
    if first(output, "type") in _AI_SDK_OUTPUTS and output.keys() == {"type", "value"}:
        output = output["value"]
    elif first(output, "type") == "text" and output.keys() == {"type", "text"}:
        output = output["text"]
    if isinstance(output, list) and output:
        types = ("text", "input_text", "output_text", "image", "input_image", "image_url", "document")
        if all(first(part, "type") in types for part in output):
            output = text_of(output, skipped)
        elif len(output) == 1 and isinstance(output[0], dict) and list(output[0]) in (["text"], ["json"]):
            output = first(output[0], "text", "json")  # Bedrock's
    return parsed(output)
