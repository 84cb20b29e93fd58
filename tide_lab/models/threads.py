"""Threads and an event loop that carry context variables between blocking and async code."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
_HEARTBEAT_SECONDS = 0.05


def spawn(work: Callable[[], T]) -> "Future[T]":
    """Runs on a daemon thread, so that work which never ends cannot keep the process alive."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


async def run_in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but not limited to the few threads of the default pool."""
    return await asyncio.wrap_future(spawn(work))


class _ContextExecutor(ThreadPoolExecutor):
    """Makes `run_in_executor(None, …)` carry the context, as `asyncio.to_thread` does."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> "Future[T]":
        return spawn(lambda: fn(*args, **kwargs))


class AgentLoop:
    """The event loop that async agents share. It is not Jupyter's, and outlives a run, as async clients do."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_default_executor(_ContextExecutor())
        self._heartbeat = (time.monotonic(), 0.0)  # the last tick, and the total time blocked until then
        self._holder: tuple[object, float] = (None, time.monotonic())  # the task last seen running, and since
        self.loop.call_soon(self._tick, context=contextvars.Context())
        threading.Thread(target=self.loop.run_forever, daemon=True, name="tide-lab-agents").start()

    @property
    def blocked_now(self) -> float:
        return max(time.monotonic() - self._heartbeat[0] - 2 * _HEARTBEAT_SECONDS, 0)

    @property
    def blocked_seconds(self) -> float:
        return self._heartbeat[1] + self.blocked_now

    def held_seconds(self) -> float:
        """How long a single task has blocked the loop, measured by polling this method."""
        if (task := asyncio.current_task(self.loop)) is not self._holder[0]:
            self._holder = (task, time.monotonic())
        return min(self.blocked_now, time.monotonic() - self._holder[1])

    def abandon(self) -> None:
        """Later runs get a new loop."""
        with _lock:
            _loops[:] = [loop for loop in _loops if loop is not self]

    def _tick(self) -> None:
        self._heartbeat = (time.monotonic(), self.blocked_seconds)
        self.loop.call_later(_HEARTBEAT_SECONDS, self._tick)


_loops: list[AgentLoop] = []
_lock = threading.Lock()


def agent_loop() -> AgentLoop:
    with _lock:
        if not _loops:
            _loops.append(AgentLoop())
        return _loops[0]
