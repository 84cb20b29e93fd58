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


class GatewayAttempt(Attempt):
    marks_tools = False

    def __init__(self, gateway: Gateway, planned: Trace, recording: Recording | None) -> None:
        super().__init__(gateway.run_context, planned, recording)
        self._gateway = gateway
        self._worker: Worker | None = None  # while it is this attempt's
        self._asking = False

    def run(self) -> None:
        handlers = self._gateway.server.handlers
        with self._gateway.lease() as (worker, upstream):
            try:
                self._worker = worker
                worker.prepare(self.settings)
                self._conversation = Conversation(self, self._gateway.config, upstream, worker.started)
                handlers[worker.token] = self._conversation.handle
                super().run()
            except AgentFailed as failed:
                self.stop(failed.fault)
            except Exception as error:
                self.stop(Fault(kind="setup", detail=f"the agent could not be started: {error!r}"))
            finally:
                with self._lock:
                    handlers[worker.token] = self._worker = None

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
            raise AgentFailed("setup", self._no_call("the agent answered"))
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
        """Adds what the agent logged. A failure before any call came through may be a call that went round."""
        worker = self._worker
        if fault and worker and not self.ended.is_set():
            update = {"detail": fault.detail}
            if fault.kind in ("exception", "timeout") and not self._gateway.was_called:
                if self.recording and self.recording.trace.model_calls:
                    update = {"kind": "setup", "detail": self._no_call(f"the agent failed ({fault.detail})")}
                else:
                    update["detail"] += f". {self._no_call('So far it has failed')}"
            if fault.kind in ("exception", "timeout", "setup") and (log := worker.log):
                update["detail"] += f"\nIts standard error ends:\n{log}"
            update["detail"] = update["detail"].replace(worker.token, "TOKEN")
            fault = fault.model_copy(update=update)
        super().stop(fault)

    def model_call_begins(self, call: ModelCall, body: dict[str, Any]) -> None:
        self._gateway.was_called |= call.role == "agent"
        super().model_call_begins(call, body)

    def _no_call(self, what: str) -> str:
        cure = self._gateway.how_to_point
        return (
            f"{what} with no model call through the gateway, so nothing was traced, capped or frozen; {cure}"
        )
