"""One scenario, answered by an agent behind the gateway."""

import time
from typing import Any

from tide_lab.records.faults import Fault
from tide_lab.records.trace import ModelCall, Trace
from tide_lab.running.attempt import AgentFailed, Attempt
from tide_lab.running.gateway.conversation import Conversation
from tide_lab.running.gateway.gateway import Gateway
from tide_lab.running.gateway.workers import Worker
from tide_lab.running.history import Message
from tide_lab.running.recording import Recording

_LOG_SECONDS = 0.05  # standard error has a pipe of its own, and can arrive after the failure


class GatewayAttempt(Attempt):
    marks_tools = False

    def __init__(self, gateway: Gateway, planned: Trace, recording: Recording | None) -> None:
        super().__init__(gateway.run_context, planned, recording)
        self._gateway = gateway
        self._worker: Worker | None = None  # while it is this attempt's
        self._asking = False

    def run(self) -> None:
        server = self._gateway.server
        with self._gateway.lease() as (worker, upstream):
            try:
                self._worker = worker
                self._conversation = Conversation(self, self._gateway.config, upstream, worker)
                server.assign(worker.token, self._conversation.handle)
                worker.prepare(self.settings)
                super().run()
            except AgentFailed as failed:
                self.stop(failed.fault)
            except Exception as error:
                self.stop(Fault(kind="setup", detail=f"the agent could not be started: {error!r}"))
            finally:
                with self._lock:
                    server.assign(worker.token, None)
                    self._worker = None

    def ask(self, messages: list[Message]) -> str:
        assert self._worker is not None
        self._conversation.begin_turn()
        answer = None
        try:
            self._asking = True
            answer = self._worker.ask(messages, self.session)
        finally:
            self._asking = False
            # An agent that gave up waiting has not failed, if the call then proves to be an outage.
            while self._calls_under_way and not self.ended.is_set():
                time.sleep(0.01)
            self._conversation.tools.end_turn(answered=answer is not None)
        if not any(call.role == "agent" for call in self.turn.model_calls):
            detail = (
                "the agent answered with no model call through the gateway, so nothing was traced, capped or "
                f"frozen; {self._gateway.how_to_point}"
            )
            self.stop(Fault(kind="setup", detail=detail, unmetered=True))
        return answer

    def check_clock(self) -> None:
        """A worker's start is not the agent's time."""
        if self._asking:
            super().check_clock()

    def cancel(self) -> None:
        with self._lock:  # so that the worker cannot have moved on to another conversation
            if self._worker and self.trace.fault:
                self._worker.stop()

    def stop(self, fault: Fault | None) -> None:
        if fault and (worker := self._worker) and not self.ended.is_set():
            fault = self._explained(fault, worker)
        super().stop(fault)

    def model_call_begins(self, call: ModelCall, body: dict[str, Any]) -> None:
        if self.turn.started is None:  # as it starts, an agent may build an index: capped, but not traced
            with self._lock:
                self._calls_under_way += not call.stand_in
            return
        self._gateway.was_called |= call.role == "agent"
        super().model_call_begins(call, body)

    def _explained(self, fault: Fault, worker: Worker) -> Fault:
        """Adds what the agent logged. A failure before any call came through may be a call that went round."""
        time.sleep(_LOG_SECONDS if fault.kind == "exception" else 0)
        failed, detail = fault.kind in ("exception", "timeout"), fault.detail
        if worker.log and (failed or fault.kind == "setup"):
            detail = f"{detail.rstrip('.')}.\nIts standard error ends:\n{worker.log}"
        if failed and not self._gateway.was_called:
            detail = (
                f"{detail.rstrip('.')}.\n{self._where()}No model call has come through the gateway. If the agent "
                f"made one, it was not traced, capped or frozen: {self._gateway.how_to_point}"
            )
            # In a replay, the agent may have run its real tools, so it gets no second scenario.
            stops = self.recording and self.recording.trace.model_calls
            fault = fault.model_copy(update={"kind": "setup" if stops else fault.kind, "unmetered": True})
        return fault.model_copy(update={"detail": detail.replace(worker.token, "TOKEN")})

    def _where(self) -> str:
        """An agent that was written for its project's folder does not find its files in the suite's."""
        config = self._gateway.config
        if config.cwd or config.already_running:
            return ""
        return "It ran in the suite's folder, which cwd under [agent] can change. "
