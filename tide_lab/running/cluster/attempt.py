"""An attempt that runs on a Dask worker, through the same runner as a local one."""

import threading
from collections.abc import Container

from tide_lab.models.failures import ModelError
from tide_lab.records.faults import Fault
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.trace import Trace
from tide_lab.running.agents import open_agent
from tide_lab.running.attempt import Attempt
from tide_lab.running.cluster.client import Cluster, WorkerContext
from tide_lab.running.recording import Recording
from tide_lab.running.run_context import RunContext
from tide_lab.running.runner import CrashProbe, Runner

_opening = threading.Lock()


class RemoteAttempt(Attempt):
    def __init__(
        self, cluster: Cluster, run_context: RunContext, planned: Trace, recording: Recording | None
    ) -> None:
        super().__init__(run_context, planned, recording)
        self._cluster = cluster
        self._result: Trace | None = None

    def run(self) -> None:
        recording = self.recording
        recorded = (recording.trace, recording.harmless, recording.same_agent) if recording else None
        try:
            self._result, notes = self._cluster.call(
                _run_on_worker, self.run_context.info, self.run_context.key, self.trace, recorded
            )
            self.run_context.notes.update(notes)
        except ModelError as error:
            self.stop(error.fault)
        except BaseException as error:
            self.stop(Fault(kind="setup", detail=f"a worker could not run the scenario: {error}"))

    def check_clock(self) -> None:
        """The worker keeps the time, since waiting for a worker is not the agent's."""

    def finish(self) -> Trace:
        return self._result or super().finish()


def _run_on_worker(
    worker: WorkerContext,
    info: RunInfo,
    key: bytes,
    planned: Trace,
    recorded: tuple[Trace, Container[str], bool] | None,
) -> tuple[Trace, dict[str, None]]:
    assert worker.suite is not None
    with _opening:
        if "agent" not in worker.kept:
            run_context = RunContext(worker.suite, info, worker.meter, key)
            worker.kept["agent"] = run_context, worker.resources.enter_context(open_agent(run_context))
    run_context, new_attempt = worker.kept["agent"]
    recording = Recording(recorded[0], key, *recorded[1:]) if recorded else None
    finished: list[Trace] = []
    runner = Runner(1, CrashProbe([]), finished.append)
    attempt = new_attempt(planned.model_copy(deep=True), recording)

    def stop_with_the_run() -> None:
        if worker.over.is_set():
            attempt.stop(Fault(kind="interrupted", detail="the run was stopped"))

    runner.run(iter([attempt]), tick=stop_with_the_run, replay=recording is not None)
    trace = finished[0] if finished else attempt.finish().model_copy(update={"fault": runner.stopped})
    return trace, dict(run_context.notes)
