"""MLflow's traces: `Trace.to_json()`, or the table that `search_traces` gives. Their spans are OpenTelemetry's."""

from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.otel.assembly import traces_of
from tide_lab.exchange.otel.span import Span, raw_spans, read_span
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import at, first, literal, parsed


def _traces(record: Any) -> Iterator[tuple[Any, Any]]:
    """Each trace's information, and its spans."""
    for trace in first(record, "traces") or [parsed(first(record, "trace")) or record]:
        if first(trace, "info") and isinstance(spans := at(trace, "data.spans"), list):
            yield trace["info"], spans
        elif first(record, "trace_metadata", "request_metadata") and (spans := literal(record.get("spans"))):
            yield {key: literal(value) for key, value in record.items()}, spans


def _spans(source: Source) -> Iterator[Span]:
    for record in source.records():
        traces = list(_traces(record))
        source.skipped["records that hold no trace"] += not traces
        for info, spans in traces:
            for span in map(read_span, raw_spans(spans)):
                if not span.parent:
                    span.attributes |= _about(info)
                yield span


def _about(info: dict[str, Any]) -> dict[str, Any]:
    metadata = first(info, "trace_metadata", "request_metadata") or {}
    fields = metadata | (info.get("tags") or {})
    about = {
        "session.id": metadata.get("mlflow.trace.session"),
        "user.id": metadata.get("mlflow.trace.user"),
        "metadata": {key: value for key, value in fields.items() if not key.startswith("mlflow.")},
    }
    for assessment in info.get("assessments") or []:
        if assessment.get("valid") is not False:  # or a later one has overridden it
            about[f"eval.{first(assessment, 'assessment_name', 'name')}.score"] = at(
                assessment, "feedback.value"
            )
    return {key: value for key, value in about.items() if value is not None}


def _recognises(source: Source) -> bool:
    return any(
        any(_traces(record)) for record in source.sample if isinstance(first(record, "traces"), list | None)
    )


def _read(source: Source) -> Iterator[ParsedTrace]:
    return traces_of(_spans(source), source)


READER = Reader("mlflow", _recognises, _read, joins_files=True)
