"""Goes over all the text in a trace, and copies only the records in which some of it changed."""

from collections.abc import Callable
from operator import is_
from typing import Any, TypeVar

from pydantic import BaseModel

from tide_lab.masking.fields import Role
from tide_lab.records.trace import ModelCall, ToolCall, Trace

M = TypeVar("M", bound=BaseModel)
Visit = Callable[[Any, str, Role | None], Any]  # takes a value, its key and its role, and gives the new value


def visit_trace(trace: Trace, visit: Visit, tools: bool) -> Trace:
    """Fields under the content hash come first, so that other fields cannot change their placeholders' numbers."""
    if trace.history:
        trace = _with(trace, "history", [_over(visit, message, ("content",)) for message in trace.history])
    turns = []
    for turn in trace.turns:
        turn = _over(visit, turn, ("user",))
        steps = [
            _over(visit, step, ("arguments", "output", "error"), step.name) if step.kind == "tool" else step
            for step in turn.steps
        ]
        turns.append((_over(visit, turn, ("answer", "recorded_answer")), steps))
    if trace.files and (files := _files(visit, trace.files)) != trace.files:
        trace = trace.model_copy(update={"files": files})
    trace = _with(
        trace,
        "turns",
        [_with(turn, "steps", [_rest(visit, step) for step in steps]) for turn, steps in turns],
    )
    if trace.fault and (fault := _over(visit, trace.fault, ("detail", "where"))) is not trace.fault:
        trace = trace.model_copy(update={"fault": fault})
    trace = _over(visit, trace, ("dimensions", "settings"), role="tag")
    trace = _over(visit, trace, ("system",))
    if tools and trace.tools:
        trace = _with(trace, "tools", [_definition(visit, tool) for tool in trace.tools])
    if trace.calls:
        trace = _with(trace, "calls", [_over(visit, call, ("arguments",), call.name) for call in trace.calls])
    return _over(visit, trace, ("goal", "expected", "persona", "data", "state"))


def _over(visit: Visit, record: M, fields: tuple[str, ...], key: str = "", role: Role = "text") -> M:
    changes, values = {}, record.__dict__
    for field in fields:
        if (old := values[field]) and (new := visit(old, key, role)) is not old:
            changes[field] = new
    return record.model_copy(update=changes) if changes else record


def _with(record: M, field: str, items: list[Any]) -> M:
    return (
        record if all(map(is_, getattr(record, field), items)) else record.model_copy(update={field: items})
    )


def _rest(visit: Visit, step: ModelCall | ToolCall) -> ModelCall | ToolCall:
    """The fields of a step that are not under the content hash."""
    if step.kind == "tool":
        return _over(visit, step, ("recorded_arguments",), step.name)
    step = _over(visit, step, ("text", "thinking", "error"))
    return _with(step, "tool_uses", [_over(visit, use, ("arguments",), use.name) for use in step.tool_uses])


def _files(visit: Visit, files: dict[str, str]) -> dict[str, str]:
    texts = {name: visit(files[name], "", "text") for name in sorted(files)}
    places = visit({name: float(place) for place, name in enumerate(files)}, "", None)
    return dict(zip(places, (texts[name] for name in files), strict=True))


def _definition(visit: Visit, tool: dict[str, Any]) -> dict[str, Any]:
    masked = {key: visit(tool[key], "", None) for key in sorted(tool) if key != "name"}
    return tool if all(tool[key] is value for key, value in masked.items()) else tool | masked
