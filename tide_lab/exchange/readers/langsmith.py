"""LangSmith's runs: the SDK's and the API's JSON, with or without `child_runs`, and its table exports."""

from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.otel.assembly import traces_of
from tide_lab.exchange.otel.span import Span
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import as_id, at, first, literal, moment, number

# In the metadata. A run's own session_id is its project.
_SESSION = ("session_id", "thread_id", "conversation_id")


def _is_run(record: Any) -> bool:
    return bool(
        first(record, "run_type")
        and first(record, "id", "run_id")
        and {"inputs", "outputs", "trace_id"} & record.keys()
    )


def _runs(record: Any, parent: dict[str, Any] | None = None) -> Iterator[dict[str, Any]]:
    """Each run, with the ids of its trace and its parent filled in where only the nesting shows them."""
    if isinstance(record, list):
        for inner in record:
            yield from _runs(inner, parent)
    elif _is_run(record):
        own = as_id(first(record, "id", "run_id"))
        root = as_id(record.get("dotted_order")).partition(".")[0].partition("Z")[2]
        run = record | {"id": own, "parent_run_id": record.get("parent_run_id") or first(parent, "id")}
        run["trace_id"] = (
            first(parent, "trace_id") or record.get("trace_id") or root or run["parent_run_id"] or own
        )
        yield run
        yield from _runs(literal(record.get("child_runs")), run)
    elif inner := first(record, "runs", "run"):
        yield from _runs(inner)


def _span(run: dict[str, Any]) -> Span:
    extra, returned = literal(run.get("extra")), literal(run.get("outputs"))
    about = at(extra, "metadata") or literal(first(run, "metadata", "custom_metadata")) or {}
    attributes = {
        "langsmith.span.kind": run["run_type"],
        "input.value": literal(run.get("inputs")),
        "output.value": returned,
        "session.id": first(about, *_SESSION),
        "user.id": first(about, "user_id"),
        "metadata": {
            k: v
            for k, v in about.items()
            if not k.startswith(("ls_", "LANG")) and k not in (*_SESSION, "user_id")
        },
        "tag.tags": literal(run.get("tags")),
        "tool.id": at(extra, "tool_call_id"),
    }
    if run["run_type"] == "llm":  # other runs carry the sums of their children
        attributes |= {
            "llm.model_name": first(about, "ls_model_name") or at(extra, "invocation_params.model"),
            "gen_ai.tool.definitions": at(extra, "invocation_params.tools"),
            "llm.token_count.prompt": run.get("prompt_tokens") or at(run, "token_usage.prompt_tokens"),
            "llm.token_count.completion": run.get("completion_tokens")
            or at(run, "token_usage.completion_tokens"),
            "llm.token_count.prompt_details.cache_read": at(run, "prompt_token_details.cache_read"),
            "llm.token_count.prompt_details.cache_write": at(run, "prompt_token_details.cache_creation"),
            "llm.cost.total": number(run.get("total_cost")),
        }
    for name, stats in (literal(run.get("feedback_stats")) or {}).items():
        labels = first(stats, "values") or {}
        attributes[f"eval.{name}.score"] = (
            first(stats, "avg")
            if first(stats, "avg") is not None
            else max(labels, key=labels.__getitem__, default=None)
        )
    return Span(
        trace=as_id(run["trace_id"]),
        id=run["id"],
        parent=as_id(run["parent_run_id"]),
        name=as_id(run.get("name")),
        start=moment(run.get("start_time")),
        end=moment(run.get("end_time")),
        attributes={key: value for key, value in attributes.items() if value not in (None, "", {})},
        error=as_id(run.get("error")).partition("Traceback (most recent")[0].strip() or None,
    )


def _read(source: Source) -> Iterator[ParsedTrace]:
    def spans() -> Iterator[Span]:
        for record in source.records():
            runs = list(_runs(record))
            source.skipped["records that hold no run"] += not runs
            yield from map(_span, runs)

    return traces_of(spans(), source)


READER = Reader("langsmith", lambda source: any(_runs(source.sample)), _read, joins_files=True)
