"""A row for each trace and check, worked out here or on a cluster."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import Any

from tide_lab.checking.checker import Checker
from tide_lab.models.threads import spawn
from tide_lab.records.trace import Trace
from tide_lab.running.cluster.client import Cluster, WorkerContext, spread
from tide_lab.suites.suite import Suite

COLUMNS = ["scenario", "repeat", "check", "status", "detail"]
CheckRow = tuple[str, int, str, str, str]
_CHUNK, _CHUNKS_AT_ONCE = 200, 32


def check_rows(
    traces: Iterator[Trace], suite: Suite | None, everything: bool, scheduler: Any
) -> Iterator[CheckRow]:
    checker = Checker(suite, everything)  # a mistake in the suite is told before any work is sent
    with spread(scheduler, suite) as cluster:
        yield from _on_cluster(cluster, traces, everything) if cluster else _rows(checker, traces)


def _rows(checker: Checker, traces: Iterable[Trace]) -> Iterator[CheckRow]:
    for trace in traces:
        for result in checker.check(trace):
            yield trace.scenario, trace.repeat, result.check, result.status, result.detail


def _on_cluster(cluster: Cluster, traces: Iterator[Trace], everything: bool) -> Iterator[CheckRow]:
    sent: deque[Future[list[CheckRow]]] = deque()
    while True:
        while len(sent) < _CHUNKS_AT_ONCE and (chunk := list(islice(traces, _CHUNK))):
            sent.append(spawn(partial(cluster.call, _check, chunk, everything)))
        if not sent:
            return
        yield from sent.popleft().result()


def _check(worker: WorkerContext, traces: list[Trace], everything: bool) -> list[CheckRow]:
    return list(_rows(Checker(worker.suite, everything), traces))
