"""Langfuse: a trace as its page downloads it, the API's replies, and its table and blob exports."""

import re
from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.otel.assembly import traces_of
from tide_lab.exchange.otel.span import Span
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import as_id, at, first, moment, number, parsed, unquoted

_ROOT = "trace"  # the id of the span that stands for the trace itself
_TYPES = "GENERATION SPAN EVENT AGENT TOOL CHAIN RETRIEVER EVALUATOR EMBEDDING GUARDRAIL".split()  # noqa: SIM905
_OF_A_TRACE = {"htmlPath", "projectId", "bookmarked", "observations", "release"}
_LISTS = {"input", "output", "metadata", "tags", "observations", "scores", "comments", "corrections"}
_SDK_KEYS = ("attributes", "resourceAttributes", "scope")


def _camel(record: Any) -> dict[str, Any]:
    """The Python client and the blob export write start_time where the API has startTime."""
    pairs = record.items() if isinstance(record, dict) else ()
    return {re.sub(r"_([a-z])", lambda m: m[1].upper(), k) if "_" in k else k: v for k, v in pairs}


def _is_observation(item: dict[str, Any]) -> bool:
    return str(item.get("type")).upper() in _TYPES and {"id", "traceId", "startTime"} <= item.keys()


def _is_trace(item: dict[str, Any]) -> bool:
    return {"id", "timestamp"} <= item.keys() and bool(_OF_A_TRACE & item.keys()) and "traceId" not in item


def _is_score(item: dict[str, Any]) -> bool:
    return {"traceId", "name"} <= item.keys() and bool({"value", "stringValue"} & item.keys())


def _items(record: Any) -> Iterator[dict[str, Any]]:
    """Traces, observations and scores. A download lists its observations twice: the outer ones are whole."""
    if isinstance(record, list):
        yield from (item for inner in record for item in _items(inner))
        return
    item = _camel(record)
    if (
        isinstance(subject := item.get("subject"), dict) and "name" in item
    ):  # a score of the API's third version
        item["traceId"] = (
            subject.get("id") if subject.get("kind") == "trace" else _camel(subject).get("traceId")
        )
    if isinstance(trace := item.get("trace"), dict):
        item = _camel(trace) | {
            key: item.get(key) or trace.get(key) or [] for key in ("observations", "scores")
        }
    if _is_trace(item):
        yield item
        for key in ("observations", "scores"):
            inner = parsed(item.get(key))
            listed = (
                [_camel(one) for one in inner if isinstance(one, dict)] if isinstance(inner, list) else []
            )
            yield from ({**one, "traceId": item["id"]} for one in listed)
    elif "traceId" in item:
        yield item
    elif holders := [
        item[key] for key in ("data", "traces", "observations", "scores") if isinstance(item.get(key), list)
    ]:
        yield from _items(holders)
    else:
        yield item


def _spans(source: Source) -> Iterator[Span]:
    for item in (item for record in source.records() for item in _items(record)):
        if _is_observation(item):
            yield _observation(item)
        elif _is_trace(item):
            yield _trace(item)
        elif _is_score(item):
            if not item["traceId"]:
                source.skipped["scores that name no trace, such as a session's"] += 1
                continue
            value = item.get("stringValue") or item.get("value")
            yield Span(as_id(item["traceId"]), _ROOT, attributes={f"eval.{item['name']}.score": value})
        else:
            source.skipped["records that are neither traces, observations nor scores"] += 1


def _about(item: dict[str, Any], workflow: Any) -> dict[str, Any]:
    """What describes a whole trace. The newer exports have no traces, and put it on each observation."""
    given = unquoted(item.get("metadata"))
    about = (
        {key: value for key, value in given.items() if key not in _SDK_KEYS}
        if isinstance(given, dict)
        else {}
    )
    about |= {key: item.get(key) for key in ("environment", "release", "version")} | {"workflow": workflow}
    return {"metadata": about, "tag.tags": item.get("tags")}


def _trace(item: dict[str, Any]) -> Span:
    attributes = _shared(item) | _about(item, item.get("name")) | {"openinference.span.kind": "CHAIN"}
    for column in sorted(item.keys() - _LISTS):  # the table of traces has a column a score, each cell a list
        if isinstance(values := parsed(item[column]), list) and len(values) == 1:
            attributes[f"eval.{column}.score"] = values[0]
    return Span(as_id(item["id"]), _ROOT, "", "trace", moment(item["timestamp"]), None, _filled(attributes))


def _observation(item: dict[str, Any]) -> Span:
    kind = item["type"].upper()
    details = parsed(item.get("usageDetails")) or {
        "input": first(item, "inputUsage", "promptTokens") or at(item, "usage.input"),
        "output": first(item, "outputUsage", "completionTokens") or at(item, "usage.output"),
    }
    cost = at(item, "costDetails.total") or first(item, "calculatedTotalCost", "totalCost")
    attributes = _shared(item) | {
        "openinference.span.kind": {"SPAN": "CHAIN", "EVENT": "GUARDRAIL"}.get(kind, kind),
        "llm.model_name": first(item, "model", "providedModelName"),
        "langfuse.observation.usage_details": details,
        "llm.cost.total": number(cost) or None,  # Langfuse writes 0 where it knows no price
    }
    sent_as = at(item, "metadata.attributes")  # the span's attributes, where it came over OpenTelemetry
    if kind in ("SPAN", "TOOL") and isinstance(sent_as, dict):
        attributes |= {
            key: sent_as.get(key) for key in ("gen_ai.tool.name", "gen_ai.tool.call.id", "tool.name")
        }
        if sent_as.get("gen_ai.tool.name"):
            attributes["openinference.span.kind"] = "TOOL"
    if "traceName" in item and not item.get("parentObservationId"):
        attributes |= _about(item, item["traceName"])
    if kind == "GENERATION" and isinstance(sent := attributes["input.value"], list):
        # Its LangChain callback lists the tools on offer among the messages.
        offered = [m for m in sent if first(m, "role") == "tool" and at(m, "content.function.name")]
        attributes["input.value"] = [message for message in sent if message not in offered]
        attributes["gen_ai.tool.definitions"] = [message["content"] for message in offered]
    return Span(
        trace=as_id(item["traceId"]),
        id=as_id(item["id"]),
        parent=as_id(item.get("parentObservationId")) or _ROOT,
        name=as_id(item.get("name")),
        start=moment(item["startTime"]),
        end=moment(item.get("endTime")),
        attributes=_filled(attributes),
        error=as_id(item.get("statusMessage")) or "it failed" if item.get("level") == "ERROR" else None,
    )


def _shared(item: dict[str, Any]) -> dict[str, Any]:
    return {
        "input.value": unquoted(item.get("input")),
        "output.value": unquoted(item.get("output")),
        "session.id": item.get("sessionId"),
        "user.id": item.get("userId"),
    }


def _filled(attributes: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in attributes.items() if value not in (None, "", "null")}


def _recognises(source: Source) -> bool:
    return any(_is_observation(item) or _is_trace(item) or _is_score(item) for item in _items(source.sample))


def _read(source: Source) -> Iterator[ParsedTrace]:
    return traces_of(_spans(source), source)


READER = Reader("langfuse", _recognises, _read, joins_files=True)
