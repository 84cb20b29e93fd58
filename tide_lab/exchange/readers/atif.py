"""ATIF, Harbor's trajectory format, from v1.0 on: a trajectory is a trace."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tide_lab.exchange.extras import restored
from tide_lab.exchange.messages import tool_definitions, usage
from tide_lab.exchange.parts import text_of
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import BadRecord, as_id, at, first, moment, number, parsed, score
from tide_lab.records.trace import ModelCall, ToolCall, ToolUse, Trace, Turn
from tide_lab.suites.config import SuiteConfig

OBSERVED = "(observation) "  # before what the environment said, where no tool call asked for it


def _is_trajectory(record: Any) -> bool:
    return str(first(record, "schema_version")).upper().startswith("ATIF") and "steps" in record


def _read(source: Source) -> Iterator[ParsedTrace]:
    for record in source.records():
        if not _is_trajectory(record):
            source.skipped["records that are not trajectories"] += 1
        else:
            ours = at(record, "extra.tide_lab") is not None
            yield ParsedTrace(
                trajectory(record, source), id_is_public=ours, context=None if ours else record.get("extra")
            )


def read_trajectory(path: Path, skipped: Counter[str]) -> Trace:
    """One file's trajectory, not yet masked, with the files beside it that continue it."""
    source = Source(path, SuiteConfig(), skipped)
    with source.reading("ATIF"):
        if not source.sample or not _is_trajectory(source.sample[0]):
            raise BadRecord("it is not an ATIF trajectory; it needs 'schema_version' and 'steps'")
        return trajectory(source.sample[0], source)


def trajectory(document: dict[str, Any], source: Source) -> Trace:
    trace = Trace(scenario=as_id(first(document, "session_id", "trajectory_id")), scripted=False)
    trace.tools = tool_definitions(at(document, "agent.tool_definitions"))
    source.followed.add(source.path.resolve())
    part: Any = document
    while part:
        last = part
        _add_steps(trace, part, source, "agent", continued=part is not document)
        part = _referenced(part.get("continued_trajectory_ref"), source, "continuations")
    totals = usage({key.removeprefix("total_"): n for key, n in (last.get("final_metrics") or {}).items()})
    if totals.input_tokens and trace.model_calls and not any(c.usage.input_tokens for c in trace.model_calls):
        trace.model_calls[-1].usage = totals
    total = number(at(last, "final_metrics.total_cost_usd"))
    if total is not None and total > (trace.cost_usd or 0) + 1e-9:  # it counts steps that are not here
        trace.reported_cost_usd = total
    trace.moment = next((span.started for t in trace.turns for span in (t, *t.steps) if span.started), None)
    if (ours := at(document, "extra.tide_lab")) is None:
        trace.dimensions = {"agent": name} if (name := as_id(at(document, "agent.name"))) else {}
        reward = number(at(document, "extra.reward"))
        trace.reward = score(reward) if reward is not None and 0 <= reward <= 1 else None
        return trace
    if len(ours.get("turns", ())) == len(trace.turns):
        trace.turns = [restored(turn, extra) for turn, extra in zip(trace.turns, ours["turns"], strict=True)]
    return restored(
        trace,
        {"moment": None, "scripted": True, "tools": None, "reported_cost_usd": None} | ours.get("trace", {}),
    )


def _add_steps(
    trace: Trace, part: dict[str, Any], source: Source, role: str, continued: bool = False
) -> None:
    """A subagent's calls join the turn in which it was started; what it was told is not the user's."""
    for step in part["steps"]:
        who, ours = step["source"].lower(), at(step, "extra.tide_lab")
        text = text_of(step.get("message"), source.skipped)
        results = at(step, "observation.results") or []
        if step.get("is_copied_context") and (continued or role != "agent" or ours is not None):
            source.skipped["steps copied from an earlier context"] += ours is None
            continue
        loose = []
        if who == "agent":
            trace.turns = trace.turns or [Turn()]
            loose = _add_reply(trace.turns[-1], step, text, as_id(at(part, "agent.model_name")), role, source)
        elif role == "agent" and who == "user":
            trace.turns.append(Turn(user=text, started=moment(step.get("timestamp"))))
        elif role == "agent" and not any(turn.steps for turn in trace.turns):
            trace.system = "\n\n".join(filter(None, [trace.system, text]))
        else:
            source.skipped["prompts to subagents, and system steps after the agent began"] += 1
        for reference in (r for result in results for r in result.get("subagent_trajectory_ref") or []):
            if inner := _subagent(reference, part, source):
                _add_steps(trace, inner, source, "subagent")
        if loose and role == "agent":
            trace.turns.append(Turn(user=OBSERVED + "\n\n".join(loose)))
    for inner in part.pop("subagent_trajectories", None) or []:  # those to which no step refers
        _add_steps(trace, inner, source, "subagent")


def _add_reply(
    turn: Turn, step: dict[str, Any], text: str, model: str, role: str, source: Source
) -> list[str]:
    """Returns the observations that answer no call."""
    given = step.get("tool_calls") or []
    calls = [
        ToolCall(
            id=as_id(call.get("tool_call_id")),
            name=call["function_name"],
            arguments=parsed(call.get("arguments")) or {},
            answered=False,
        )
        for call in given
    ]
    loose = _answer(calls, at(step, "observation.results") or [], source)
    if step.get("llm_call_count") != 0:
        metrics = step.get("metrics") or {}
        call = ModelCall(
            model=as_id(step.get("model_name")) or model,
            role=role,
            text=text,
            thinking=step.get("reasoning_content") or "",
            tool_uses=[ToolUse(id=call.id, name=call.name, arguments=call.arguments) for call in calls],
            usage=usage({**(metrics.get("extra") or {}), **metrics}),
            cost_usd=number(metrics.get("cost_usd")),
            started=moment(step.get("timestamp")),
        )
        turn.steps.append(restored(call, at(step, "extra.tide_lab")))
    turn.steps += [restored(call, at(raw, "extra.tide_lab")) for call, raw in zip(calls, given, strict=True)]
    if text and role == "agent":
        turn.answer = f"{turn.answer}\n\n{text}" if turn.answer else text
    return loose


def _answer(calls: list[ToolCall], results: list[dict[str, Any]], source: Source) -> list[str]:
    """One result with no id, for several calls, is what the screen showed after the last of them."""
    loose = []
    for result in sorted(results, key=lambda result: not result.get("source_call_id")):
        waiting = [call for call in calls if not call.answered]
        content = result.get("content")
        text = json.dumps(content) if isinstance(content, dict) else text_of(content, source.skipped)
        if wanted := as_id(result.get("source_call_id")):
            waiting = [call for call in waiting if call.id == wanted]
        elif len(results) == 1:
            waiting = waiting[-1:]
        if waiting:
            waiting[0].answered = True
            waiting[0].output = parsed(content if isinstance(content, str) or content is None else text)
            if at(result, "extra.is_error"):
                waiting[0].error = text or "the tool failed"
        elif text:
            loose.append(text)
    return loose


def _subagent(reference: dict[str, Any], part: dict[str, Any], source: Source) -> Any:
    embedded = part.get("subagent_trajectories") or []
    for index, inner in enumerate(embedded):
        if inner.get("trajectory_id") == reference.get("trajectory_id"):
            return embedded.pop(index)
    return _referenced(reference.get("trajectory_path") or "?", source, "subagents' trajectories")


def _referenced(name: str | None, source: Source, what: str) -> Any:
    """A file that a trajectory names is read once, and only from the trajectory's own folder."""
    if not name:
        return None
    folder = source.path.resolve().parent
    path = (folder / name).resolve()
    if path.is_relative_to(folder) and path.is_file() and path not in source.followed:
        source.followed.add(path)
        if (found := Source(path, source.config).sample) and _is_trajectory(found[0]):
            return found[0]
    source.skipped[f"{what} that are not beside the file"] += 1
    return None


READER = Reader("atif", lambda source: any(map(_is_trajectory, source.sample)), _read)
