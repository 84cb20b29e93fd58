"""One scenario being answered in a run: its clock, its limits, and how it ends."""

import asyncio
import inspect
import time
import traceback
import uuid
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.masking.masker import mask_trace
from tide_lab.models.listener import listener
from tide_lab.models.threads import AgentLoop, agent_loop
from tide_lab.records.base import digest
from tide_lab.records.faults import Fault, FaultKind
from tide_lab.records.files import NO_ROOM
from tide_lab.records.scenario import Scenario
from tide_lab.records.trace import ModelCall, ToolCall, Trace, Turn
from tide_lab.running.guard import marked_names
from tide_lab.running.history import Message, for_agent, tool_messages
from tide_lab.running.recorder import Recorder
from tide_lab.running.recording import Recording
from tide_lab.running.run_context import RunContext
from tide_lab.running.scenario_hooks import call_hook, scenario_of
from tide_lab.running.simulator.conversation import simulated_turns
from tide_lab.suites.code import is_users

_BLOCKED = "an async agent blocked the event loop for {:g} seconds; move blocking work to asyncio.to_thread"


class Halted(BaseException):
    """Unwinds an agent whose attempt is over. An `except Exception` in its retry loop does not catch it."""


class AgentFailed(Exception):
    """Ends a turn with a fault that is already put into words."""

    def __init__(self, kind: FaultKind, detail: str, where: str = "") -> None:
        super().__init__(detail)
        self.fault = Fault(kind=kind, detail=detail, where=where)


class Attempt(Recorder):
    """Asks the agent a scenario's turns and fills in its trace, under the suite's limits.

    This class calls an agent in this process. Other kinds of agent override `ask`.
    """

    def __init__(self, run_context: RunContext, planned: Trace, recording: Recording | None = None) -> None:
        super().__init__(planned)
        self.run_context = run_context
        self.recording = recording
        self.meter = run_context.meter
        self.seed = _seed_of(run_context.info.seed, planned.repeat)
        self.settings = run_context.info.settings | planned.settings
        self.crash: BaseException | None = None
        self._calls_under_way = 0
        self._waited_seconds = 0.0
        self._task: Future[Any] | None = None
        self._loop: AgentLoop | None = None
        self._blocked_before = 0.0

    @cached_property
    def session(self) -> str:
        return str(uuid.uuid4())

    @property
    def history(self) -> str:
        return self.run_context.suite.config.history

    def run(self) -> None:
        """Asks each turn in order. Runs on a thread of its own, which the runner may abandon."""
        listener.set(self)
        hooks = self.run_context.hooks
        scenario = scenario_of(self.trace) if hooks else None
        if scenario and "setup" in hooks:
            self._call_hook("setup", scenario)
        self._converse()
        if scenario and "final_state" in hooks and not self.recording and not self.ended.is_set():
            self.trace.state = self._call_hook("final_state", scenario)

    @contextmanager
    def between_turns(self) -> Iterator[Turn]:
        """Stops the agent's clock. Calls that are made meanwhile go into the turn that this yields."""
        with self._lock:
            self._calls_under_way += 1
            self.turn, self._latest = Turn(), None
        try:
            yield self.turn
        finally:
            with self._lock:
                self._began = time.monotonic()
                self._calls_under_way -= 1

    def _call_hook(self, name: str, scenario: Scenario) -> Any:
        try:
            with self.between_turns():
                return call_hook(name, self.run_context.hooks[name], scenario)
        except TideError as error:
            self.stop(Fault(kind="setup", detail=str(error)))

    def _converse(self) -> None:
        messages = [message.model_dump() for message in self.trace.history]
        simulated = self.recording.trace.simulation if self.recording else self.trace.goal
        for number, turn in enumerate(simulated_turns(self) if simulated else self.trace.turns):
            if self.ended.is_set():
                return
            if turn.user is not None:
                messages.append({"role": "user", "content": turn.user})
            if self.recording is None or self.recording.asks(turn, self.trace):
                self._run_turn(turn, for_agent(messages, self.history))
            if self.history != "text":
                replied_to = (
                    self.recording.trace.turns[number] if self.recording and not self.trace.scripted else turn
                )
                messages += tool_messages(replied_to, number)
            reply = turn.answer if self.trace.scripted else turn.recorded_answer
            if reply:
                messages.append({"role": "assistant", "content": reply})

    def ask(self, messages: list[Message]) -> str:
        """The agent's answer to one turn."""
        agent = self.run_context.agent
        answer = agent(messages, session=self.session) if self.run_context.takes_session else agent(messages)
        if inspect.isawaitable(answer):
            loop = agent_loop()
            self._blocked_before, self._loop = loop.blocked_seconds, loop
            self._task = asyncio.run_coroutine_threadsafe(_capture(answer), loop.loop)
            answer = self._task.result()()
        if not isinstance(answer, str):
            raise TypeError(f"the agent returned {type(answer).__name__}; it must return its answer as a str")
        return answer

    def stop(self, fault: Fault | None) -> None:
        """Ends the attempt. The first reason stands, whatever the agent does about it afterwards."""
        with self._lock:
            if not self.ended.is_set():
                self.trace.fault = fault
                self.ended.set()

    def check_clock(self) -> None:
        """Applies the turn's time limit, but only between model calls: a slow call may be an outage."""
        limit = self.run_context.limits.turn_seconds
        with self._lock:
            own_seconds = time.monotonic() - self._began - self._waited_seconds
            if self._loop:  # async agents share it, so time for which it is blocked counts against none
                own_seconds -= self._loop.blocked_seconds - self._blocked_before
                if self._loop.held_seconds() > limit:
                    self._loop.abandon()
                    self.stop(Fault(kind="setup", detail=_BLOCKED.format(limit)))
            if not self._calls_under_way and own_seconds > limit:
                self.stop(Fault(kind="timeout", detail=f"no answer within {limit:g} seconds"))

    def cancel(self) -> None:
        """An async agent can be cancelled. A blocking one is halted at its next call."""
        if self._task:
            self._task.cancel()

    def finish(self) -> Trace:
        self.stop(None)
        self.cancel()
        return self.masked()

    def masked(self) -> Trace:
        """The masked trace so far, as a copy that an abandoned agent can no longer change."""
        with self._lock:  # a shallow copy will do: a step's fields are replaced, never mutated
            turns = [
                turn.model_copy(update={"steps": [step.model_copy() for step in turn.steps]})
                for turn in self.trace.turns
            ]
            trace = self.trace.model_copy(update={"turns": turns, "files": dict(self.trace.files)})
        for turn in trace.turns:
            if turn.recorded_answer == turn.answer or turn is trace.turns[-1]:
                turn.recorded_answer = None
        rules = self.run_context.suite.config.masking
        if self.recording:
            return self.recording.mask(trace, self.trace, rules)
        return mask_trace(trace, rules, self.run_context.key)

    def model_call_begins(self, call: ModelCall, body: dict[str, Any]) -> None:
        with self._lock:
            self._check_limits()
            super().model_call_begins(call, body)
            if self.ended.is_set():
                raise Halted
            self._calls_under_way += not call.stand_in

    def model_call_ends(self, call: ModelCall, waited_seconds: float, fault: Fault | None) -> None:
        with self._lock:
            self._calls_under_way -= not call.stand_in
            self._waited_seconds += waited_seconds
            if fault and not fault.is_agents:
                self.stop(fault)
            elif fault and call.role != "agent":  # a simulated person's rejected request is not the agent's
                self.stop(Fault(kind="setup", detail=fault.detail))
            if self.recording and self.marks_tools and call.role == "agent":
                offered = {tool.get("name") for tool in self.trace.tools or []}
                for name in offered.intersection(use.name for use in call.tool_uses) - marked_names:
                    if name not in self.recording.harmless:
                        self._refuse_unmarked(str(name))

    def tool_call_begins(self, call: ToolCall) -> None:
        with self._lock:
            self._check_limits()
            super().tool_call_begins(call)

    def unmarked_tool_ran(self, call: ToolCall) -> None:
        super().unmarked_tool_ran(call)
        if self.recording:
            self._refuse_unmarked(call.name)

    def _refuse_unmarked(self, name: str) -> None:
        self.stop(
            Fault(
                kind="setup", detail=f"the tool {name} would run live; mark it with @tl.tool(name={name!r})"
            )
        )
        raise Halted

    def _check_limits(self) -> None:
        self.check_clock()
        if len(self.turn.steps) >= (limit := self.run_context.limits.turn_steps):
            self.stop(Fault(kind="loop", detail=f"no answer within {limit} model and tool calls"))
        if most := self.run_context.limits.turn_cost:
            own_calls = (call for call in self.turn.model_calls if call.role == "agent" and call.seconds)
            if sum(call.cost_usd or 0 for call in own_calls) > most:
                self.stop(Fault(kind="loop", detail=f"no answer within ${most:g} of its own model calls"))
        if self.ended.is_set():
            raise Halted

    def _run_turn(self, turn: Turn, messages: list[dict[str, Any]]) -> None:
        with self._lock:
            self._waited_seconds, self._loop = 0, None
            self.begin_turn(turn)
        answer, crash = None, None
        try:
            answer = self.ask(messages)
        except BaseException as error:
            answer, crash = None, error
        with self._lock:
            self.check_clock()
            self.end_turn(None if self.ended.is_set() else answer)
            own_calls = [call for call in turn.model_calls if call.role == "agent"]
            if own_calls and own_calls[-1].stop_reason == "refusal":
                self.stop(Fault(kind="refusal", detail="the model refused to answer"))
            elif own_calls and own_calls[-1].error and not crash:  # it caught the error and answered
                self.stop(Fault(kind="exception", detail=f"Rejected: {own_calls[-1].error}"))
            elif isinstance(crash, OSError) and crash.errno in NO_ROOM:
                self.stop(
                    Fault(kind="setup", detail=f"the agent met a full disk ({crash.strerror}); make room")
                )
            elif isinstance(crash, AgentFailed):
                self.stop(crash.fault)
            elif crash:
                self.crash = crash
                self.stop(
                    Fault(kind="exception", detail=f"{type(crash).__name__}: {crash}", where=_where(crash))
                )


@lru_cache(maxsize=256)
def _seed_of(run_seed: int, repeat: int) -> int:
    return int(digest([run_seed, repeat])[:8], 16)


async def _capture(answer: Awaitable[Any]) -> Callable[[], Any]:
    """Returns a function that gives the result or raises: a SystemExit here would end the shared event loop."""
    outcome: Future[Any] = Future()
    try:
        outcome.set_result(await answer)
    except BaseException as error:
        outcome.set_exception(error)
    return outcome.result


def _where(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
    return f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
