"""A trace as an ATIF v1.7 trajectory. What ATIF has no field for goes under `extra.tide_lab`."""

from importlib.metadata import version
from typing import Any

from tide_lab.exchange.extras import extra_of
from tide_lab.exchange.frameworks import as_text
from tide_lab.exchange.values import parsed
from tide_lab.records.base import digest
from tide_lab.records.trace import ModelCall, ToolCall, ToolUse, Trace, Turn

Json = dict[str, Any]
_VERSION = version("tide-lab")


def trajectory_of(trace: Trace, run: str, agent: str) -> Json:
    steps: list[Json] = [{"source": "system", "message": trace.system}] if trace.system else []
    for said in trace.history:
        source = "user" if said.role == "user" else "agent"
        steps.append({"source": source, "message": said.content, "is_copied_context": True} | _extra({}))
    turns = []
    for index, turn in enumerate(trace.turns):
        own = _steps(turn, opens=index == 0)
        shown = "\n\n".join(s["message"] for s in own if s["source"] == "agent" and s["message"]) or None
        subagent = any(call.role != "agent" and call.text for call in turn.model_calls)
        turns.append(
            extra_of(turn, "user", "steps", "answer") | ({"user": None} if turn.user is None else {})
        )
        turns[-1] |= {"answer": turn.answer} if shown != turn.answer or subagent else {}
        steps += own
    calls = trace.model_calls
    tools = [
        {
            "type": "function",
            "function": _filled(
                name=tool.get("name"),
                description=tool.get("description"),
                parameters=tool.get("input_schema"),
            ),
        }
        for tool in trace.tools or []
    ]
    steps = steps or [{"source": "system", "message": ""}]  # a trajectory has at least one
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": digest([run, trace.scenario, trace.repeat]),
        "agent": _filled(
            name=agent,
            version=_VERSION,
            model_name=next((call.model for call in calls if call.role == "agent" and call.model), None),
            tool_definitions=tools or None,
        ),
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": _filled(
            total_prompt_tokens=sum(call.usage.input_tokens for call in calls),
            total_completion_tokens=sum(call.usage.output_tokens for call in calls),
            total_cached_tokens=sum(call.usage.cache_read_tokens for call in calls),
            total_cost_usd=trace.cost_usd,
            total_steps=len(steps),
        ),
        **(
            {"notes": "The answers came from an offline stand-in, not a model."}
            if any(c.stand_in for c in calls)
            else {}
        ),
        **_extra({"run": run, "trace": extra_of(trace, "system", "turns"), "turns": turns}),
    }


def _steps(turn: Turn, opens: bool) -> list[Json]:
    """A step is a model call with the tool calls that follow it."""
    groups: list[tuple[ModelCall | None, list[ToolCall]]] = []
    for step in turn.steps:
        if isinstance(step, ModelCall):
            groups.append((step, []))
        elif groups:
            groups[-1][1].append(step)
        else:
            groups.append((None, [step]))
    steps = [_reply(call, tools) for call, tools in groups]
    if turn.answer and not any(call.text and turn.answer.endswith(call.text) for call in turn.model_calls):
        steps.append({"source": "agent", "message": turn.answer, "llm_call_count": 0})
    if turn.user is not None or not (opens and steps):
        started = turn.started and turn.started.isoformat()
        steps.insert(0, _filled(source="user", message=turn.user or "", timestamp=started))
    return steps


def _reply(call: ModelCall | None, tools: list[ToolCall]) -> Json:
    ids = [tool.id for tool in tools]
    ids = [name if name and ids.count(name) == 1 else f"call_{n}" for n, name in enumerate(ids, 1)]
    results = [
        _filled(
            source_call_id=name,
            content=tool.error if tool.output is None else as_text(tool.output),
            extra={"is_error": True} if tool.error else None,
        )
        for name, tool in zip(ids, tools, strict=True)
        if tool.answered
    ]
    step = _filled(
        source="agent",
        message=call.text if call else "",
        tool_calls=[_tool(tool, name) for name, tool in zip(ids, tools, strict=True)] or None,
        observation={"results": results} if results else None,
        llm_call_count=1 if call else 0,
    )
    if not call:
        return step
    usage = call.usage
    as_read = [
        ToolUse(id=name, name=t.name, arguments=_arguments(t)) for name, t in zip(ids, tools, strict=True)
    ]
    extra = extra_of(call, "model", "text", "thinking", "cost_usd", "started", "tool_uses")
    if call.tool_uses != as_read:
        extra["tool_uses"] = [use.model_dump(mode="json") for use in call.tool_uses]
    return step | _filled(
        timestamp=call.started and call.started.isoformat(),
        model_name=call.model or None,
        reasoning_content=call.thinking or None,
        metrics=_filled(
            prompt_tokens=usage.input_tokens,
            completion_tokens=usage.output_tokens,
            cached_tokens=usage.cache_read_tokens or None,
            cost_usd=call.cost_usd,
        ),
        **_extra(extra | ({} if call.model else {"model": ""})),
    )


def _tool(call: ToolCall, name: str) -> Json:
    extra = extra_of(call, "id", "name", "arguments", "output", "answered")
    extra |= {} if name == call.id else {"id": call.id}
    extra |= {} if isinstance(call.arguments, dict) else {"arguments": call.arguments}
    if call.error if call.output is None else parsed(as_text(call.output)) != call.output:
        extra["output"] = call.output  # a number, say, which would come back as text
    return {"tool_call_id": name, "function_name": call.name, "arguments": _arguments(call), **_extra(extra)}


def _arguments(call: ToolCall) -> Json:
    return call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}


def _extra(ours: Json) -> Json:
    return {"extra": {"tide_lab": ours}}


def _filled(**fields: Any) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
