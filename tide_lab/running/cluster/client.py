"""Calls a function on a Dask cluster's workers, with the suite and the meter that it would have here."""

import copy
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from tide_lab.errors import TideError
from tide_lab.models.failures import ModelError
from tide_lab.models.meter import Meter
from tide_lab.models.threads import spawn
from tide_lab.running.cluster.profiler import safe_profiler
from tide_lab.suites.config import Limits, SuiteConfig
from tide_lab.suites.loading import suite_files
from tide_lab.suites.suite import Suite

T = TypeVar("T")
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30  # between looks for a worker; two in a row that find none end the work
_NO_WORKERS = "the Dask cluster has no workers; start some with `dask worker`"
_LOST = "the Dask scheduler was lost, or gave up the work; see that it is running"


@dataclass
class WorkerContext:
    """A function's first argument on a worker. `kept` is a cache that lasts until the work is `over`."""

    suite: Suite | None
    meter: Meter
    resources: ExitStack  # closed when the work is over
    kept: dict[str, Any] = field(default_factory=dict)
    over: threading.Event = field(default_factory=threading.Event)


@dataclass
class _Payload:
    folder: Path | None
    files: dict[str, bytes]
    meter: Meter
    budget: str
    cap: float | None


class Cluster:
    def __init__(self, client: Any, payload: _Payload, threads: int) -> None:
        self.threads = threads
        self._client = client
        # As a task and not as scattered data, so that the scheduler can give it again when a worker is lost.
        self._payload = client.submit(copy.copy, payload, pure=False)
        self._name = payload.budget
        self._under_way: set[Any] = set()

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """`function(context, *args)`. Where a worker is lost, Dask runs it again on another."""
        from distributed import KilledWorker

        if self._client.status != "running":
            raise ModelError("setup", _LOST)
        key = f"{function.__name__.strip('_')}-{uuid.uuid4().hex}"
        future = self._client.submit(_call_on_worker, self._payload, function, _Arguments(args), key=key)
        self._under_way.add(future)
        try:
            self._wait_for(future)
            result: T = future.result()
            return result
        except CancelledError:
            raise ModelError("setup", _LOST) from None
        except (KilledWorker, OSError) as error:
            raise ModelError("outage", f"the cluster could not finish the work: {error}") from None
        finally:
            self._under_way.discard(future)

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be what went wrong
            if self._client.status == "running":
                self._client.cancel([*self._under_way, self._payload])
                self._client.run(_close_context, self._name, on_error="ignore")

    def _wait_for(self, future: Any) -> None:
        """Dask itself would wait for ever for a worker to come back."""
        polls_without_workers = 0
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=_WORKER_SECONDS)
            polls_without_workers = (
                0 if future.done() or self._client.nthreads() else polls_without_workers + 1
            )
            if polls_without_workers > 1:
                raise ModelError("setup", _NO_WORKERS)


def at_once(limits: Limits, asked: int | None, cluster: Cluster | None) -> int:
    """Where nobody has set the concurrency, a cluster gets work for each of its threads."""
    usual = limits.at_once(asked)
    unset = asked is None and "concurrency" not in limits.model_fields_set
    return max(usual, cluster.threads) if cluster and unset else usual


@contextmanager
def spread(scheduler: Any, suite: Suite | None, meter: Meter | None = None) -> Iterator[Cluster | None]:
    """`scheduler` is an address, a Client or one of Dask's clusters. With None, the work stays in this process."""
    if scheduler is None:
        yield None
        return
    meter = meter or Meter()
    with _connected(scheduler) as client, ExitStack() as stack:
        from tide_lab.running.cluster.budget import BudgetServer

        if not (threads := sum(client.nthreads().values())):
            raise TideError(_NO_WORKERS)
        budget_server = BudgetServer(client, meter.budget)
        stack.callback(budget_server.close)
        sent = copy.copy(meter)
        del sent.budget
        payload = _Payload(suite.folder if suite else None, {}, sent, budget_server.name, meter.budget.cap)
        payload.files = _contents(suite.folder) if suite else {}
        cluster = Cluster(client, payload, threads)
        stack.callback(cluster.close)
        try:
            cluster.call(bool)
        except (ImportError, AttributeError, RuntimeError) as error:
            raise TideError(
                f"the cluster cannot load the work ({error.__cause__ or str(error).strip().splitlines()[-1]}); "
                "install the same Tide Lab on its scheduler and workers"
            ) from None
        yield cluster


@contextmanager
def _connected(scheduler: Any) -> Iterator[Any]:
    """A Client that was given is left open."""
    try:
        from distributed import Client
    except ImportError:
        raise TideError('a scheduler needs the dask extra; install the project as ".[dask]"') from None
    if isinstance(scheduler, Client):
        if scheduler.status != "running":
            raise TideError("the Dask client is not connected; make a new one")
        yield scheduler
        return
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str) or not address.strip():
        raise TideError(f"{scheduler!r} is no scheduler; give its address, such as tcp://HOST:8786")
    try:
        # Dask's own limit ends once the port is open, so it would wait for ever on a server that says nothing.
        connecting = spawn(lambda: Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        client = connecting.result(2 * _CONNECT_SECONDS)
    except (OSError, ValueError):
        raise TideError(f"no Dask scheduler answers at {address}; check the address") from None
    with client:
        yield client


def _contents(folder: Path) -> dict[str, bytes]:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in suite_files(folder)}


@dataclass
class _Arguments:
    """Keeps Dask from reading a tuple or a string among the arguments as a task."""

    args: tuple[Any, ...]


_contexts: dict[str, WorkerContext] = {}  # on a worker
_lock = threading.Lock()


def _call_on_worker(payload: _Payload, function: Callable[..., T], arguments: _Arguments) -> T:
    from distributed import get_client, get_worker

    from tide_lab.running.cluster.budget import SharedBudget

    with _lock:
        if payload.budget not in _contexts:
            stack, meter = ExitStack(), copy.copy(payload.meter)
            context = WorkerContext(_suite_here(payload, stack), meter, stack)
            stack.enter_context(safe_profiler())
            meter.budget = SharedBudget(get_client(), get_worker().address, payload.budget, payload.cap)
            stack.callback(meter.budget.close)
            stack.callback(context.over.set)
            _contexts[payload.budget] = context
        context = _contexts[payload.budget]
    return function(context, *arguments.args)


def _suite_here(payload: _Payload, stack: ExitStack) -> Suite | None:
    """The workspace's own folder where this worker sees the same one, or else a copy."""
    folder = payload.folder
    if folder is None:
        return None
    if not payload.files:
        return Suite(folder, SuiteConfig())
    if not folder.is_dir() or _contents(folder) != payload.files:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "scenarios", folder.name)
        for name, content in payload.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    return Suite(folder)


def _close_context(budget: str) -> None:
    """Runs on the worker's event loop, which whoever holds the lock may be waiting for."""
    if found := _contexts.pop(budget, None):
        found.resources.close()
