"""Reads the spans that `tide-lab export` wrote. Each names its turn and step, so nothing is inferred."""

from typing import Any

from tide_lab.exchange.extras import restored
from tide_lab.exchange.otel.conventions import indexed
from tide_lab.exchange.otel.model_span import read_model_span
from tide_lab.exchange.otel.span import Span
from tide_lab.exchange.source import ParsedTrace, Source
from tide_lab.exchange.values import as_id, first, parsed
from tide_lab.records.trace import ModelCall, ToolCall, Trace, Turn

KEY, TURN, STEP = "tide_lab.key", "tide_lab.turn", "tide_lab.step"
EXTRA, TRACE_EXTRA = "tide_lab.extra", "tide_lab.trace"


def key_of(span: Span) -> str:
    return as_id(span.attributes.get(KEY))


def read_trace(spans: list[Span], source: Source) -> ParsedTrace:
    placed = {(int(float(s.attributes[TURN])), int(float(s.attributes.get(STEP, -1)))): s for s in spans}
    source.skipped["spans that were in the file twice"] += len(spans) - len(placed)
    turns: dict[int, Turn] = {}
    about = None
    for (number, step), span in sorted(placed.items()):
        a = span.attributes
        about = about or a.get(TRACE_EXTRA)
        if step < 0:
            turns[number] = restored(
                Turn(user=a.get("input.value"), answer=a.get("output.value")), a.get(EXTRA)
            )
        else:
            turns.setdefault(number, Turn()).steps.append(restored(_step(span, source), a.get(EXTRA)))
    said = [turn for number, turn in turns.items() if number >= 0]
    return ParsedTrace(restored(Trace(scenario="", turns=said), about), id_is_public=True)


def _step(span: Span, source: Source) -> ModelCall | ToolCall:
    a = span.attributes
    if "tool.name" in a:
        call_id, arguments = as_id(a.get("tool.id")), _value(a, "input")
        return ToolCall(id=call_id, name=a["tool.name"], arguments=arguments, output=_value(a, "output"))
    read = read_model_span(span, source.skipped).call
    text = first(next(iter(indexed(a, "llm.output_messages")), None), "message.content")
    return ModelCall(model=read.model, text=text or "", usage=read.usage, tool_uses=read.tool_uses)


def _value(attributes: dict[str, Any], side: str) -> Any:
    value = attributes.get(f"{side}.value")
    is_json = attributes.get(f"{side}.mime_type") == "application/json"
    return parsed(f"[{value}]")[0] if is_json and isinstance(value, str) else value
