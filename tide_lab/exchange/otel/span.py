"""One span, from OTLP JSON, Tempo, Jaeger, an SDK's own dump, or a row of a Phoenix or Arize table."""

import base64
import binascii
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from tide_lab.exchange.otel.attributes import any_value, attributes_of, flatten
from tide_lab.exchange.source import LISTS
from tide_lab.exchange.values import as_id, at, first, literal, moment, number, parsed, unquoted

_HOLDERS = (*LISTS, "trace", "result", "resourceLogs", "scopeLogs", "logRecords")
_TRACE = ("traceId", "trace_id", "context.trace_id", "traceID", "TraceId", "trace.id")
_SPAN = ("spanId", "span_id", "context.span_id", "spanID", "SpanId", "id")
_PARENT = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanID", "ParentSpanId")
_START = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timeUnixNano", "timestamp")
_END = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")


@dataclass(slots=True)
class Span:
    trace: str
    id: str
    parent: str = ""
    name: str = ""
    start: datetime | None = None
    end: datetime | None = None
    attributes: dict[str, Any] = field(default_factory=dict)  # flat, with dotted names
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    error: str | None = None


def raw_spans(record: Any) -> Iterator[dict[str, Any]]:
    """The spans and log records, however they are wrapped. Some may lack their ids."""
    if isinstance(record := parsed(record), list):
        for item in record:
            yield from raw_spans(item)
    elif isinstance(record, dict):
        if isinstance(record.get("SpanContext"), dict):
            yield _from_go(record)
        elif (ids_of(record) or {"name", "attributes"} <= record.keys()) and "spans" not in record:
            yield record
        else:
            for key in _HOLDERS:
                yield from raw_spans(record.get(key))


def _from_go(raw: dict[str, Any]) -> dict[str, Any]:
    """A span as the Go SDK prints it."""

    def named(holder: dict[str, Any]) -> dict[str, Any]:
        pairs = {pair["Key"]: first(pair["Value"], "Value") for pair in holder.get("Attributes") or []}
        return {"name": holder.get("Name"), "attributes": pairs}

    return {
        **named(raw),
        "trace_id": at(raw, "SpanContext.TraceID"),
        "span_id": at(raw, "SpanContext.SpanID"),
        "parent_id": at(raw, "Parent.SpanID"),
        "start_time": raw.get("StartTime"),
        "end_time": raw.get("EndTime"),
        "status": {"code": at(raw, "Status.Code"), "message": at(raw, "Status.Description")},
        "events": [named(event) for event in raw.get("Events") or []],
    }


def ids_of(raw: dict[str, Any]) -> tuple[Any, Any] | None:
    holders = (raw.get("context"), raw.get("spanContext"), raw.get("_spanContext"), raw)
    found = ((first(holder, *_TRACE), first(holder, *_SPAN)) for holder in holders if holder)
    return next((ids for ids in found if all(ids)), None)


def read_span(raw: dict[str, Any]) -> Span:
    trace, own = ids_of(raw) or ("", "")
    attributes = attributes_of(first(raw, "attributes", "tags", "SpanAttributes"))
    for column, value in raw.items():
        if column.startswith(("attributes.", "eval.", "trace_eval.", "annotation.")) and value != "":
            flatten(column.removeprefix("attributes."), value, attributes)
    for key in ("mlflow.spanType", "mlflow.llm.model"):  # MLflow writes every attribute as JSON
        attributes |= {key: unquoted(attributes[key])} if key in attributes else {}
    # Where ADK's capture of content is off, it writes {} in these attributes, and <elided> in its log records.
    attributes = {
        k: v for k, v in attributes.items() if not (k.startswith("gcp.vertex.agent.") and v == "{}")
    }
    if "body" in raw:  # a log record, which is an event of the span that it names
        name = as_id(first(raw, "eventName", "event_name") or attributes.get("event.name"))
        body = parsed(any_value(raw["body"]))
        if first(body, "content") == "<elided>":
            return Span(_hex(trace), _hex(own))
        for side in ("input", "output"):  # AWS's distribution moves a span's content here
            if (content := first(body, side)) is not None:
                attributes[f"{side}.value"] = content
        return Span(
            _hex(trace), _hex(own), events=[(name, attributes | (body if isinstance(body, dict) else {}))]
        )
    if isinstance(kind := first(raw, "span_kind", "spanKind"), str):
        attributes.setdefault("openinference.span.kind", kind)
    events = [
        (as_id(event.get("name")), attributes_of(event.get("attributes")))
        for event in literal(first(raw, "events", "span_events")) or []
        if isinstance(event, dict)
    ]
    parent = first(raw, *_PARENT) or first(raw.get("parentSpanContext"), "spanId")
    start, end = _time(first(raw, *_START, "Timestamp")), _time(first(raw, *_END))
    if start and not end and raw.keys() & {"operationName", "tags"}:  # Jaeger and Zipkin
        end = start + timedelta(microseconds=number(raw.get("duration")) or 0)
    return Span(
        trace=_hex(trace),
        id=_hex(own),
        parent=_hex(parent or first(next(iter(raw.get("references") or []), None), "spanID")),
        name=as_id(first(raw, "name", "operationName", "SpanName")),
        start=start,
        end=end,
        attributes=attributes,
        events=events,
        error=_error(raw, attributes, events),
    )


def _error(raw: dict[str, Any], attributes: dict[str, Any], events: list[tuple[str, Any]]) -> str | None:
    status = raw.get("status")
    code = first(status, "code", "status_code") or first(raw, "status_code", "StatusCode") or status
    code = str(attributes.get("otel.status_code") or code).upper()
    is_ok = code == "1" or code.endswith("OK")
    if code != "2" and not code.endswith("ERROR") and (is_ok or not attributes.get("error.type")):
        return None
    raised: dict[str, Any] = next((event for name, event in events if name == "exception"), {})
    thrown = ": ".join(filter(None, (as_id(raised.get(f"exception.{part}")) for part in ("type", "message"))))
    told = as_id(first(status, "message", "description") or raw.get("status_message"))
    return (
        told.partition("Traceback (most recent")[0].strip()
        or thrown
        or as_id(attributes.get("error.type"))
        or "it failed"
    )


def _hex(given: Any) -> str:
    """Protobuf's own JSON has ids in base64, where OTLP asks for hex."""
    text = as_id(given).removeprefix("0x")
    if len(text) in (12, 24) and text.endswith("="):
        try:
            return base64.b64decode(text, altchars=b"-_").hex()
        except binascii.Error:
            return text
    return text


def _time(given: Any) -> datetime | None:
    if isinstance(given, list):  # JavaScript's seconds and nanoseconds
        given = given[0] + given[1] / 1e9
    return None if given in (0, "0") else moment(given)
