"""Reads tool calls off the wire, and decides which of them the agent may see."""

import copy
import threading
import time
from dataclasses import dataclass
from typing import Any

from tide_lab.models.interface import Request, text_of
from tide_lab.records.base import canonical, utc_now
from tide_lab.records.trace import ToolCall, ToolUse
from tide_lab.running.attempt import AgentFailed, Attempt
from tide_lab.running.gateway.hidden import Call
from tide_lab.running.recorded_results import from_recording
from tide_lab.suites.agent_config import AgentConfig, matches, nearly_matches

_CURE = "add it to pass_through under [agent]"
_NO_OUTPUT = f"A call to {{}} got no output. If it carries the final answer, {_CURE} before a replay."
_STEERS = (
    f"The prompt or the tools changed after a call to {{}}. If it is a hand-off or a sub-agent, {_CURE}."
)
_FROZEN = f"{{}} looks like a hand-off or a sub-agent, and did not reach the agent. If it is one, {_CURE}."


@dataclass
class _Open:
    """A call that the agent was shown, and has not yet answered."""

    call: ToolCall
    setup: str  # the prompt and the tools under which it was made
    began: float


class ToolCalls:
    def __init__(self, attempt: Attempt, config: AgentConfig) -> None:
        self._attempt, self._config = attempt, config
        self._notes = attempt.run_context.notes
        self._open: list[_Open] = []
        self._lock = threading.Lock()

    @property
    def are_running(self) -> bool:
        return bool(self._open)

    def passes(self, name: str) -> bool:
        return matches(name, self._config.pass_through) and not matches(name, self._config.writes)

    def is_stubbed(self, name: str) -> bool:
        allowed = self._attempt.run_context.suite.config.allow_writes
        return matches(name, self._config.writes) and not matches(name, allowed)

    def answer(self, use: ToolUse, request: Request) -> ToolCall | None:
        """Records the call. Returns it with its output if the gateway answers it, or None if the agent must."""
        writes = matches(use.name, self._config.writes)
        call = ToolCall(id=use.id, name=use.name, arguments=use.arguments, answered=False, started=utc_now())
        if self._attempt.recording:
            call = self._replayed(use, call, writes)
        elif self.is_stubbed(use.name):
            stubs = (stub for pattern, stub in self._config.stubs.items() if matches(use.name, [pattern]))
            call.output, call.stubbed, call.answered = copy.deepcopy(next(stubs, {"ok": True})), True, True
        call.writes |= writes
        if not (call.answered or writes or self.passes(use.name)):
            self._refuse_misspelt_write(use.name, request)
        self._attempt.tool_call_begins(call)
        if call.answered:
            return call
        with self._lock:
            self._open.append(_Open(call, _setup(request), time.monotonic()))
        return None

    def read_outputs(self, request: Request) -> None:
        """The agent's next request holds the outputs of the calls that it was shown."""
        with self._lock:
            if not self._open:
                return
            results, setup = _results(request), _setup(request)
            for waiting in reversed(self._open[:]):
                call = waiting.call
                call.steers |= setup != waiting.setup
                if found := results.get((call.id, call.name)) or results.get((call.id, "")):
                    self._open.remove(waiting)
                    self._record_output(call, found.pop(), time.monotonic() - waiting.began)

    def end_turn(self, answered: bool) -> None:
        with self._lock:
            unanswered, self._open = [waiting.call for waiting in self._open], []
        turn = self._attempt.turn
        for call in unanswered if answered else ():
            if self.passes(call.name):  # a final answer, which is no tool
                turn.steps = [step for step in turn.steps if step is not call]
            elif not call.steers:
                self._notes[_NO_OUTPUT.format(call.name)] = None
        for call in turn.tool_calls:
            if call.steers and not self.passes(call.name) and call.match != "live":
                self._notes[(_FROZEN if call.match else _STEERS).format(call.name)] = None

    def _refuse_misspelt_write(self, name: str, request: Request) -> None:
        """A pattern of `writes` that fits no tool on offer, but nearly fits this one, was meant for it."""
        offered = [str(tool.get("name")) for tool in request.tools]
        for pattern in self._config.writes:
            if nearly_matches(name, pattern) and not any(matches(tool, [pattern]) for tool in offered):
                raise AgentFailed(
                    "setup",
                    f"{name} was about to run, and '{pattern}' under writes looks meant for it but does not match; "
                    f"add {name} to writes, and to allow_writes too if it may run",
                )

    def _replayed(self, use: ToolUse, shown: ToolCall, writes: bool) -> ToolCall:
        attempt, recording = self._attempt, self._attempt.recording
        assert recording is not None
        live = matches(use.name, attempt.run_context.info.live) and not writes
        call = from_recording(use, recording, attempt.trace, exact_only=live or self.passes(use.name))
        if self.passes(use.name):
            shown.match = "exact" if call.match == "exact" else None
            return shown
        if live and call.match != "exact":
            shown.match = "live"
            return shown
        recorded = recording.trace
        never_answered = use.name in recording.harmless or (
            recorded.scripted and not recorded.fault and any(c.name == use.name for c in recorded.tool_calls)
        )
        if call.match == "off-script" and never_answered and not writes:
            raise AgentFailed("setup", _NO_OUTPUT.format(use.name).removesuffix(" before a replay."))
        return call

    def _record_output(self, call: ToolCall, result: dict[str, Any], seconds: float) -> None:
        content = result.get("content")
        text = text_of(content)
        if isinstance(content, list) and (others := [b["type"] for b in content if b.get("type") != "text"]):
            # A picture cannot be masked, so it is kept only where the data is invented.
            masked = self._attempt.run_context.suite.config.masking.enabled
            call.shape = {"lost": others} if masked else {"blocks": content}
            text = "\n\n".join(filter(None, [text, *(f"[{kind}]" for kind in others)]))
        call.output, call.error = (None, text) if result.get("is_error") else (text, None)
        call.seconds, call.answered = seconds, True


def _setup(request: Request) -> str:
    return canonical([request.system, sorted(str(tool.get("name")) for tool in request.tools)])


def _results(request: Request) -> dict[Call, list[dict[str, Any]]]:
    """In order, since ids can repeat. The name is empty where the provider keeps the call's side."""
    names: dict[str, str] = {}
    results: dict[Call, list[dict[str, Any]]] = {}
    for message in request.messages:
        for block in message["content"] if isinstance(message["content"], list) else ():
            if block.get("type") == "tool_use":
                names[block["id"]] = block["name"]
            elif block.get("type") == "tool_result":
                use = block["tool_use_id"]
                results.setdefault((use, names.get(use, "")), []).append(block)
    return results
