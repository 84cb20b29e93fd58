"""Finds the recorder of the calling code, and refuses calls that have lost theirs.

A thread that an agent starts does not inherit the run's context. Its tool calls would look like production's,
and run for real, so they raise while a run is under way.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from tide_lab.errors import TideError
from tide_lab.models.listener import listener

if TYPE_CHECKING:
    from concurrent.futures import Future

    from tide_lab.running.recorder import Recorder

# The names given to `@tl.tool`. A replay stops when the model asks for any other tool, which would run live.
marked_names: set[str] = set()


@dataclass(eq=False)
class Guard:
    """One run's record of which threads may still be acting for it."""

    replay: bool
    violations: list[str] = field(default_factory=list)  # a message for each call without a context
    agents: set["Future[None]"] = field(default_factory=set)  # attempts that have not returned
    threads_before: set[threading.Thread] = field(default_factory=lambda: set(threading.enumerate()))
    threads_left: set[threading.Thread] | None = None  # None while the run is under way

    def forbids(self, writes: bool) -> bool:
        """After the run, an agent that was abandoned may still act, and so may a timer that one has set."""
        if self.threads_left is None:
            return True
        thread = threading.current_thread()
        if thread in self.threads_before:
            return False
        return (writes and thread in self.threads_left) or (bool(self.agents) and (writes or self.replay))

    def is_over(self) -> bool:
        return (
            self.threads_left is not None
            and not self.agents
            and not any(t.is_alive() for t in self.threads_left)
        )


_guards: list[Guard] = []
_lock = threading.Lock()


@contextmanager
def guarding(replay: bool) -> Iterator[Guard]:
    guard = Guard(replay)
    with _lock:
        _guards[:] = [*(other for other in _guards if not other.is_over()), guard]
    try:
        yield guard
    finally:
        guard.threads_left = set(threading.enumerate()) - guard.threads_before


def recorder(caller: str, *, writes: bool = False) -> "Recorder | None":
    """The recorder of the current context, or None outside a run and outside `tl.record`."""
    found = listener.get()
    if found is None and (forbidding := [guard for guard in _guards if guard.forbids(writes)]):
        problem = (
            f"{caller} was called on a thread that has lost the run's context; "
            "start it with asyncio.to_thread or contextvars.copy_context().run"
        )
        for guard in forbidding:
            guard.violations.append(problem)
        raise TideError(problem)
    return cast("Recorder | None", found)
