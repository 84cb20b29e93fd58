"""Replays a run with no agent: a plain tool loop over the recorded prompt, tools and outputs."""

from collections.abc import Iterable
from typing import Any

from tide_lab.records.trace import Trace
from tide_lab.running.attempt import Attempt
from tide_lab.running.history import Message, results_message
from tide_lab.running.recorded_results import from_recording

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_MAX_TOKENS = 8192


class PlainLoopAttempt(Attempt):
    marks_tools = False

    @property
    def history(self) -> str:
        return "anthropic"

    def ask(self, messages: list[Message]) -> str:
        assert self.recording is not None
        recorded, prompt = self.recording.trace, self.run_context.info.prompt
        tools = [
            {"name": tool["name"], "description": tool.get("description") or ""}
            | {"input_schema": tool.get("input_schema") or {"type": "object"}}
            for tool in recorded.tools or []
            if tool.get("name")
        ]
        model, system, said = self.run_context.model(), recorded.system if prompt is None else prompt, []
        while True:
            reply = model.ask(messages, system=system, tools=tools, max_tokens=_MAX_TOKENS, cache=True)
            said.append(reply.text.strip())
            if not reply.tool_uses:
                return "\n\n".join(filter(None, said))
            calls = [from_recording(use, self.recording, self.trace) for use in reply.tool_uses]
            for call in calls:
                self.tool_call_begins(call)
            messages = [*messages, reply.message, results_message(calls)]


def infer_tools(traces: Iterable[Trace]) -> list[dict[str, Any]]:
    """Definitions that fit every call in a run. One trace's calls alone would give away which tools it needs."""
    schemas: dict[str, dict[str, Any]] = {}
    for call in (call for trace in traces for call in trace.tool_calls):
        schema = schemas.setdefault(call.name, {"type": "object"})
        if isinstance(call.arguments, dict):
            _widen(schema, call.arguments)
    return [{"name": name, "description": "", "input_schema": schemas[name]} for name in sorted(schemas)]


def _widen(schema: dict[str, Any], value: Any) -> None:
    """Changes the schema so that it takes this value too."""
    if value is None:
        return
    known = schema.get("type", [])
    kinds = {_JSON_TYPES[type(value)], *([known] if isinstance(known, str) else known)}
    if "number" in kinds:
        kinds.discard("integer")
    schema["type"] = kinds.pop() if len(kinds) == 1 else sorted(kinds)
    if isinstance(value, list):
        items = schema.setdefault("items", {})
        for item in value:
            _widen(items, item)
    elif isinstance(value, dict):
        schema["required"] = [key for key in schema.get("required", value) if value.get(key) is not None]
        properties = schema.setdefault("properties", {})
        for key, item in value.items():
            _widen(properties.setdefault(key, {}), item)
