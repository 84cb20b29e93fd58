"""Runs attempts concurrently, and decides when the run must stop.

Each attempt has a thread. The calling thread only waits, masks and writes, so it can always be interrupted.
"""

import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice

from tide_lab.models.threads import spawn
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Trace
from tide_lab.running.attempt import Attempt
from tide_lab.running.guard import Guard, guarding

_POLL_SECONDS = 0.05
_OUTAGES_IN_A_ROW = 5  # after these, the provider is taken to be down


class CrashProbe:
    """Holds back the crashes of the first scenarios until it is known whether they all crash alike."""

    def __init__(self, first: list[tuple[str, int]]) -> None:
        self._waiting = set(first)
        self.held: list[Trace] = []
        self.fault: Fault | None = None

    def release(self, trace: Trace) -> list[Trace]:
        """The traces that may now be written."""
        key, fault = (trace.scenario, trace.repeat), trace.fault
        if not self._waiting and not self.fault:
            return [trace]
        if (
            fault is None
            or (fault.kind != "exception" and not fault.unmetered)
            or (self.held and _crash_signature(self.held[0]) != _crash_signature(trace))
        ):
            released, self.held, self._waiting, self.fault = [*self.held, trace], [], set(), None
            return released
        self.held.append(trace)
        self._waiting.discard(key)
        if not self._waiting:
            place = f" ({fault.where})" if fault.where else ""
            detail = f"the agent crashed the same way on each of its first scenarios{place}: {fault.detail}"
            self.fault = Fault(kind="setup", detail=detail, where=fault.where, unmetered=fault.unmetered)
        return []


def _crash_signature(trace: Trace) -> tuple[str, str] | None:
    """The type of a crash and where it was raised. The message may quote the question, so it is left out."""
    if trace.fault and trace.fault.unmetered:  # however it failed, no call has reached the gateway
        return None
    return (trace.fault.detail.partition(":")[0], trace.fault.where) if trace.fault else None


def _called_a_model(trace: Trace) -> bool:
    return any(call.role == "agent" for call in trace.model_calls)


class Runner:
    """Hands each finished trace to `keep`. `stopped` says why the run ended early, if it did.

    With `alone_first`, scenarios run one at a time until a model call is seen: an agent that goes round the
    gateway runs its real tools.
    """

    def __init__(
        self, concurrency: int, probe: CrashProbe, keep: Callable[[Trace], None], alone_first: bool = False
    ) -> None:
        self._alone = alone_first
        self.stopped: Fault | None = None
        self.crash: BaseException | None = None
        self._concurrency, self._probe, self._keep = concurrency, probe, keep
        self._active: dict[Attempt, Future[None]] = {}
        self._done: queue.SimpleQueue[Attempt] = queue.SimpleQueue()
        self._outages = 0

    def run(self, attempts: Iterator[Attempt], tick: Callable[[], None], replay: bool) -> None:
        with guarding(replay) as guard:
            try:
                while self._launch(attempts, guard):
                    ended = self._wait()
                    if guard.violations:
                        self.stopped = Fault(kind="setup", detail=guard.violations[0])
                        break
                    self._collect_all(ended)
                    self.stopped = self._probe.fault or self.stopped
                    if self.stopped and self.stopped.kind == "setup":
                        break
                    tick()
            except KeyboardInterrupt:
                self.stopped = Fault(kind="interrupted", detail="it was interrupted")
                if not guard.violations:  # these are finished and paid for, but not yet written
                    self._collect_all([attempt for attempt, future in self._active.items() if future.done()])
                raise
            finally:
                for attempt in list(self._active):
                    attempt.stop(Fault(kind="interrupted", detail="the run was stopped"))
                    attempt.cancel()

    def _launch(self, attempts: Iterator[Attempt], guard: Guard) -> bool:
        self._alone = self._alone and not any(_called_a_model(attempt.trace) for attempt in self._active)
        most = 1 if self._alone else self._concurrency
        room = 0 if self.stopped else max(most - len(self._active), 0)
        for attempt in list(islice(attempts, room)):  # all made before any starts, which is faster
            self._active[attempt] = future = spawn(attempt.run)
            guard.agents.add(future)
            future.add_done_callback(guard.agents.discard)
            future.add_done_callback(lambda _, done=attempt: self._done.put(done))  # type: ignore[misc]
        return bool(self._active)

    def _wait(self) -> set[Attempt]:
        ended = set()
        with suppress(queue.Empty):
            ended.add(self._done.get(timeout=_POLL_SECONDS))
            while True:
                ended.add(self._done.get_nowait())
        for attempt in self._active.keys() - ended:
            attempt.check_clock()
            if attempt.ended.is_set():
                ended.add(attempt)
        return ended & self._active.keys()

    def _collect_all(self, ended: Iterable[Attempt]) -> None:
        """Masks all, then writes all. One kind of work at a time keeps the processor's caches warm."""
        finished = {}
        try:
            for attempt in ended:
                finished[attempt] = attempt.finish()
        finally:
            for attempt, trace in finished.items():
                self._collect(attempt, trace)

    def _collect(self, attempt: Attempt, trace: Trace) -> None:
        del self._active[attempt]
        self._alone = self._alone and not _called_a_model(trace)
        self.crash = self.crash or attempt.crash
        fault = trace.fault
        if fault and not fault.is_agents:
            self._keep(trace)
            self._outages += fault.kind == "outage"
            if fault.kind == "setup" or (
                not self.stopped and (fault.kind == "cap" or self._outages >= _OUTAGES_IN_A_ROW)
            ):
                self.stopped = fault
            return
        self._outages = 0
        for released in self._probe.release(trace):
            self._keep(released)
