"""Answers a model's tool call from the recording, where there is no Python function to stand in for."""

from tide_lab.records.base import utc_now
from tide_lab.records.trace import ToolCall, ToolUse, Trace
from tide_lab.running.recording import Recording


def from_recording(use: ToolUse, recording: Recording, trace: Trace, *, exact_only: bool = False) -> ToolCall:
    """The call with its match and output. The defaults in the tool's schema count as arguments."""
    schema = next(
        (tool.get("input_schema") for tool in trace.tools or [] if tool.get("name") == use.name), None
    )
    properties = (schema or {}).get("properties") or {}
    defaults = {key: p["default"] for key, p in properties.items() if isinstance(p, dict) and "default" in p}
    call = ToolCall(id=use.id, name=use.name, arguments=use.arguments, started=utc_now(), seconds=0)
    call.match, recorded = recording.answer(call, defaults, exact_only)
    if recorded is None:
        call.output = {"error": f"{call.name} is not available: this is a replay, and it was not recorded."}
        return call
    call.output, call.error, call.shape = recorded.output, recorded.error, recorded.shape
    call.stubbed, call.writes, call.steers = recorded.stubbed, recorded.writes, recorded.steers
    if call.match == "approximate":
        call.recorded_arguments = recorded.recorded_arguments or recorded.arguments
    if (call.shape or {}).get("lost") and call.match == "exact":
        call.match = "approximate"
    return call
