"""A trace as OpenTelemetry spans with OpenInference attributes.

A span has three groups of attributes: metrics, which are always included; content, which an endpoint gets only
for the owner's accounts; and, in a file, the fields that the conventions have no attribute for.
"""

import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from openinference.semconv.trace import MessageAttributes as Message
from openinference.semconv.trace import SpanAttributes as Attribute
from openinference.semconv.trace import ToolAttributes, ToolCallAttributes

from tide_lab.exchange.extras import extra_of
from tide_lab.exchange.frameworks import as_text
from tide_lab.exchange.otel import round_trip
from tide_lab.records.base import digest
from tide_lab.records.trace import ModelCall, ToolCall, Trace, Turn

Attributes = dict[str, Any]


@dataclass
class ExportedSpan:
    """A span that is ready to be written or sent. Times are in nanoseconds, and ids in hex."""

    trace_id: str
    id: str
    parent: str
    name: str
    start: int
    end: int
    attributes: Attributes
    failed: bool
    error: str | None


def spans_of(trace: Trace, run: str, whole: bool = False) -> Iterator[ExportedSpan]:
    """Each turn is a root span, and the turns of a trace share a session id.

    `whole` is for a file: all content goes, with what is needed to read the trace back as it was.
    """
    with_content = whole or trace.owner
    key = digest([run, trace.scenario, trace.repeat, trace.hash]) if whole else uuid.uuid4().hex
    shared = {
        Attribute.SESSION_ID: trace.session if with_content and trace.session else key,
        "tide_lab.run": run,
    }
    clock = round(trace.moment.timestamp() * 1e6) * 1000 if whole and trace.moment else time.time_ns()

    def span(
        name: str, step: int | None, start: int, end: int, parts: list[Attributes], error: str | None
    ) -> ExportedSpan:
        metrics, content, extra = parts
        place = {
            round_trip.KEY: key,
            round_trip.TURN: number if trace.turns else -1,
            round_trip.STEP: step,
            **extra,
        }
        attributes = {**shared, **metrics, **(content if with_content else {}), **(place if whole else {})}
        return ExportedSpan(
            trace_id=digest([key, number]) + digest([number, key]),
            id=digest([key, number, step]),
            parent="" if step is None else digest([key, number, None]),
            name=_encodable(name),
            start=start,
            end=end,
            attributes={name: _encodable(value) for name, value in attributes.items() if value is not None},
            failed=error is not None,
            error=_encodable(error) or None if with_content else None,
        )

    turns = trace.turns or [Turn()] * whole
    for number, turn in enumerate(turns):
        began = clock = _start(turn, max(clock, 1))
        new_messages = _opening(trace, turn, first=number == 0)
        for index, step in enumerate(turn.steps):
            when = _start(
                step, clock + 1_000_000
            )  # an untimed step starts 1 ms on, so viewers keep the order
            clock = max(clock, finished := when + _length(step))
            extra = _extra(step) if whole else {}
            if isinstance(step, ModelCall):
                parts = [_model(step), _model_content(step, new_messages, trace), extra]
                new_messages = []
                yield span(step.model or "model", index, when, finished, parts, step.error)
            else:
                parts = [{**_kind("TOOL"), Attribute.TOOL_NAME: step.name}, _tool_content(step), extra]
                new_messages.append(("tool", step.error or as_text(step.output), step.id))
                error = (step.error or "") if step.answered and not step.ok else None
                yield span(step.name, index, when, finished, parts, error)
        clock = max(clock, began + _length(turn))
        extra = {round_trip.EXTRA: as_text(extra_of(turn, "user", "steps", "answer"))} if whole else {}
        extra |= {round_trip.TRACE_EXTRA: as_text(extra_of(trace, "turns"))} if whole and number == 0 else {}
        fault = trace.fault if number == len(turns) - 1 else None
        parts = [_kind("AGENT"), _turn_content(trace, turn), extra]
        yield span("turn", None, began, clock, parts, f"{fault.kind}: {fault.detail}" if fault else None)


def _extra(step: ModelCall | ToolCall) -> Attributes:
    """Without what the conventions' own attributes say."""
    if isinstance(step, ToolCall):
        return {round_trip.EXTRA: as_text(extra_of(step, "id", "name", "arguments", "output"))}
    plain = all(isinstance(use.arguments, dict) for use in step.tool_uses)
    return {round_trip.EXTRA: as_text(extra_of(step, "model", "text", *["tool_uses"] * plain))}


def _start(span: Turn | ModelCall | ToolCall, otherwise: int) -> int:
    return max(round(span.started.timestamp() * 1e6) * 1000, 1) if span.started else otherwise


def _length(span: Turn | ModelCall | ToolCall) -> int:
    return round((span.seconds or 0) * 1e9)


def _kind(kind: str) -> Attributes:
    return {Attribute.OPENINFERENCE_SPAN_KIND: kind}


def _model(call: ModelCall) -> Attributes:
    usage = call.usage
    return {
        **_kind("LLM"),
        Attribute.LLM_MODEL_NAME: call.model or None,
        Attribute.LLM_TOKEN_COUNT_PROMPT: usage.input_tokens,
        Attribute.LLM_TOKEN_COUNT_COMPLETION: usage.output_tokens,
        Attribute.LLM_TOKEN_COUNT_TOTAL: usage.input_tokens + usage.output_tokens,
        Attribute.LLM_TOKEN_COUNT_PROMPT_DETAILS_CACHE_READ: usage.cache_read_tokens or None,
        Attribute.LLM_TOKEN_COUNT_PROMPT_DETAILS_CACHE_WRITE: usage.cache_write_tokens or None,
        Attribute.LLM_COST_TOTAL: call.cost_usd,
        "tide_lab.stand_in": call.stand_in or None,
    }


def _turn_content(trace: Trace, turn: Turn) -> Attributes:
    about = {"scenario": trace.scenario, "repeat": trace.repeat, "dimensions": trace.dimensions}
    return {**_in_and_out(turn.user, turn.answer), Attribute.METADATA: as_text(about)}


def _opening(trace: Trace, turn: Turn, first: bool) -> list[tuple[str, str, str]]:
    said = [("system", trace.system)]
    if first:
        said += [(message.role, message.content) for message in trace.history]
    return [(role, text, "") for role, text in (*said, ("user", turn.user)) if text]


def _model_content(call: ModelCall, new_messages: list[tuple[str, str, str]], trace: Trace) -> Attributes:
    """The input is what came since the call before; the whole history in each span would be quadratic."""
    output = f"{Attribute.LLM_OUTPUT_MESSAGES}.0."
    content = {
        **_in_and_out(new_messages[-1][1] if new_messages else None, call.text or None),
        output + Message.MESSAGE_ROLE: "assistant",
        output + Message.MESSAGE_CONTENT: call.text or None,
        "llm.finish_reason": call.stop_reason,
        "tide_lab.thinking": call.thinking or None,
        "tide_lab.role": call.role,
    }
    for index, (role, text, call_id) in enumerate(new_messages):
        message = f"{Attribute.LLM_INPUT_MESSAGES}.{index}."
        content[message + Message.MESSAGE_ROLE] = role
        content[message + Message.MESSAGE_CONTENT] = text
        content[message + Message.MESSAGE_TOOL_CALL_ID] = call_id or None
    for index, use in enumerate(call.tool_uses):
        prefix = f"{output}{Message.MESSAGE_TOOL_CALLS}.{index}."
        content[prefix + ToolCallAttributes.TOOL_CALL_ID] = use.id or None
        content[prefix + ToolCallAttributes.TOOL_CALL_FUNCTION_NAME] = use.name
        content[prefix + ToolCallAttributes.TOOL_CALL_FUNCTION_ARGUMENTS_JSON] = as_text(use.arguments)
    for index, tool in enumerate(trace.tools or []):
        content[f"{Attribute.LLM_TOOLS}.{index}.{ToolAttributes.TOOL_JSON_SCHEMA}"] = as_text(tool)
    return content


def _tool_content(call: ToolCall) -> Attributes:
    return {
        **_in_and_out(call.arguments, call.output),
        "tool.id": call.id or None,
        "tide_lab.match": call.match,
    }


def _in_and_out(given: Any, returned: Any) -> Attributes:
    attributes = {}
    for value, key, mime_type in (
        (given, Attribute.INPUT_VALUE, Attribute.INPUT_MIME_TYPE),
        (returned, Attribute.OUTPUT_VALUE, Attribute.OUTPUT_MIME_TYPE),
    ):
        if value is not None:
            attributes[key] = as_text(value)
            attributes[mime_type] = "text/plain" if isinstance(value, str) else "application/json"
    return attributes


def _encodable(value: Any) -> Any:
    """Protobuf refuses half of a surrogate pair, as a cut-off emoji leaves."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
