"""Gathers the model and tool calls of one trace as they happen."""

import threading
import time
from typing import Any

from tide_lab.models.interface import text_of
from tide_lab.models.meter import Meter
from tide_lab.records.base import utc_now
from tide_lab.records.faults import Fault
from tide_lab.records.trace import ModelCall, ToolCall, ToolUse, Trace, Turn


class Recorder:
    """Records without interfering, as `tl.record` needs. `Attempt` adds a run's limits."""

    marks_tools = True  # False where tools have no `@tl.tool`, and their calls are recorded in another way

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.turn = Turn()
        self.meter: Meter | None = None
        self.seed = 0
        self.ended = threading.Event()
        self._lock = threading.RLock()
        self._began = time.monotonic()
        self._prompts: dict[str, None] = {}
        self._latest: ModelCall | None = None  # the agent's, in this turn
        self._answered: set[int] = set()  # its requests, by identity

    def begin_turn(self, turn: Turn) -> None:
        self.turn, self._began, self._latest = turn, time.monotonic(), None
        turn.started = utc_now()

    def end_turn(self, answer: str | None) -> None:
        self.turn.answer, self.turn.seconds = answer, time.monotonic() - self._began

    def attach(self, name: str, text: str) -> None:
        with self._lock:
            if not self.ended.is_set():
                self.trace.files[name] = text

    def model_call_begins(self, call: ModelCall, body: dict[str, Any]) -> None:
        with self._lock:
            if call.role == "agent":
                self._record_prompt_and_tools(body)
                if self.marks_tools:
                    self._record_unmarked_tools(body)
                self._latest, self._answered = call, set()
            self.turn.steps.append(call)

    def model_call_ends(self, call: ModelCall, waited_seconds: float, fault: Fault | None) -> None:
        """The meter has filled in the call."""

    def tool_call_begins(self, call: ToolCall) -> None:
        with self._lock:
            # A request is answered by the tool of its name, or by a dispatcher that is told the name.
            names = [call.name, *call.arguments.values()] if self.marks_tools else []
            fitting = [use for use in self._open_requests() if use.name in names]
            asked = max(fitting, key=lambda use: use.arguments == call.arguments, default=None)
            if asked:
                self._answered.add(id(asked))
                call.id = asked.id
            self.turn.steps.append(call)

    def unmarked_tool_ran(self, call: ToolCall) -> None:
        self.turn.steps.append(call)

    def _open_requests(self) -> list[ToolUse]:
        return (
            [use for use in self._latest.tool_uses if id(use) not in self._answered] if self._latest else []
        )

    def _record_prompt_and_tools(self, body: dict[str, Any]) -> None:
        if system := text_of(body.get("system")):
            self._prompts[system] = None
            self.trace.system = "\n\n".join(self._prompts)
        offered = {tool.get("name"): tool for tool in self.trace.tools or []}
        for tool in body.get("tools") or []:
            kept = {key: tool[key] for key in ("name", "description", "input_schema") if key in tool}
            offered.setdefault(tool.get("name"), kept)
        self.trace.tools = list(offered.values())

    def _record_unmarked_tools(self, body: dict[str, Any]) -> None:
        """A result for a request that no @tl.tool answered came from a tool without the decorator."""
        offered = {tool.get("name") for tool in self.trace.tools or []}
        waiting = {use.id: use for use in self._open_requests() if use.name in offered}
        content = body["messages"][-1].get("content") if waiting and body.get("messages") else None
        for block in content if isinstance(content, list) else []:
            use = waiting.get(block.get("tool_use_id"))
            if use is None:
                continue
            self._answered.add(id(use))
            call = ToolCall(
                id=use.id, name=use.name, arguments=use.arguments, output=text_of(block.get("content"))
            )
            if block.get("is_error") or not call.ok:  # the agent turned the request down before any tool ran
                call.output, call.error = None, call.output
                self.turn.steps.append(call)
            else:
                call.marked = False
                self.unmarked_tool_ran(call)
