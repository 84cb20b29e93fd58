"""OpenTelemetry spans with OpenInference or GenAI attributes, in any layout."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tide_lab.exchange.otel.assembly import traces_of
from tide_lab.exchange.otel.span import Span, ids_of, raw_spans, read_span
from tide_lab.exchange.source import ParsedTrace, Reader, Source

_MARKS = {
    "attributes",
    "operationName",
    "timeUnixNano",
    "span_kind",
    "startTimeUnixNano",
    "start_time_unix_nano",
    "SpanAttributes",
}


def _is_span(raw: dict[str, Any]) -> bool:
    marked = any(key in _MARKS or key.startswith("attributes.") for key in raw)
    marked = marked or {"traceId", "timestamp", "tags"} <= raw.keys()  # Zipkin's
    return marked and "messages" not in raw and ids_of(raw) is not None


def _spans(source: Source) -> Iterator[Span]:
    for record in source.records():
        found = list(raw_spans(record))
        spans = [read_span(raw) for raw in found if ids_of(raw)]
        source.skipped["records that hold no span"] += not found
        source.skipped["spans with no id"] += len(found) - len(spans)
        yield from spans


def _read(source: Source) -> Iterator[ParsedTrace]:
    return traces_of(_spans(source), source)


READER = Reader(
    "opentelemetry",
    lambda source: any(map(_is_span, islice(raw_spans(source.sample), 50))),
    _read,
    joins_files=True,
)
