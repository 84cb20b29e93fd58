"""Traces as one OTLP JSON document, with the spans that an endpoint is sent."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from tide_lab.exchange.spans import ExportedSpan, spans_of
from tide_lab.records.trace import Trace


def write_otlp(file: TextIO, traces: Iterable[Trace], run: str, project: str, lines: bool) -> None:
    """With `lines`, a document a trace, as a collector's file exporter writes them."""
    file.write("" if lines else '{"resourceSpans": [')
    for index, trace in enumerate(traces):
        entry = resource_spans(trace, run, project, whole=True)
        text = json.dumps({"resourceSpans": [entry]} if lines else entry, ensure_ascii=False)
        file.write(text + "\n" if lines else ("," if index else "") + "\n" + text)
    file.write("" if lines else "\n]}\n")


def resource_spans(trace: Trace, run: str, project: str, whole: bool) -> dict[str, Any]:
    resource = {"attributes": _pairs({"service.name": "tide-lab", "openinference.project.name": project})}
    spans = [_span(span) for span in spans_of(trace, run, whole)]
    return {"resource": resource, "scopeSpans": [{"scope": {"name": "tide_lab"}, "spans": spans}]}


def _span(span: ExportedSpan) -> dict[str, Any]:
    return {
        "traceId": span.trace_id,
        "spanId": span.id,
        **({"parentSpanId": span.parent} if span.parent else {}),
        "name": span.name,
        "kind": 1,
        "startTimeUnixNano": str(span.start),
        "endTimeUnixNano": str(span.end),
        "attributes": _pairs(span.attributes),
        "status": {"code": 2 if span.failed else 1, **({"message": span.error} if span.error else {})},
    }


def _pairs(attributes: dict[str, Any]) -> list[dict[str, Any]]:
    kinds = {bool: "boolValue", int: "intValue", float: "doubleValue"}
    return [
        {
            "key": key,
            "value": {kinds.get(type(value), "stringValue"): str(value) if type(value) is int else value},
        }
        for key, value in attributes.items()
    ]
