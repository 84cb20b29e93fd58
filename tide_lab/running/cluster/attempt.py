"""An attempt that is played on a cluster's worker, by the same runner as here."""

from collections.abc import Container

from tide_lab.models.failures import ModelError
from tide_lab.records.faults import Fault
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.trace import Trace
from tide_lab.running.attempt import Attempt
from tide_lab.running.cluster.client import Cluster, WorkerContext
from tide_lab.running.recording import Recording
from tide_lab.running.run_context import RunContext
from tide_lab.running.runner import CrashProbe, Runner


class RemoteAttempt(Attempt):
    def __init__(self, planned: Attempt, cluster: Cluster) -> None:
        super().__init__(planned.run_context, planned.trace, planned.recording)
        self._cluster = cluster
        self._played: Trace | None = None

    def play(self) -> None:
        recorded = (self.recording.trace, self.recording.harmless) if self.recording else None
        try:
            self._played = self._cluster.call(
                _play, self.run_context.info, self.run_context.key, self.trace, recorded
            )
        except ModelError as error:
            self.stop(error.fault)
        except BaseException as error:
            self.stop(Fault(kind="setup", detail=f"a worker could not play the scenario: {error}"))

    def check_clock(self) -> None:
        """The worker keeps the time, since waiting for a worker is not the agent's."""

    def finish(self) -> Trace:
        return self._played or super().finish()


def _play(
    site: WorkerContext,
    info: RunInfo,
    key: bytes,
    script: Trace,
    recorded: tuple[Trace, Container[str]] | None,
) -> Trace:
    assert site.suite is not None
    run_context = site.kept.get("rig") or site.kept.setdefault(
        "rig", RunContext(site.suite, info, site.meter, key)
    )
    recording = Recording(recorded[0], key, recorded[1]) if recorded else None
    played: list[Trace] = []
    runner = Runner(1, CrashProbe([]), played.append)
    attempt = Attempt(run_context, script.model_copy(deep=True), recording)

    def stop_with_the_run() -> None:
        if site.over.is_set():
            attempt.stop(Fault(kind="interrupted", detail="the run was stopped"))

    runner.play(iter([attempt]), tick=stop_with_the_run, replay=recording is not None)
    return played[0] if played else attempt.finish().model_copy(update={"fault": runner.stopped})
