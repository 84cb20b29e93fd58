"""Keeps Dask's profiler from deadlocking a worker on Python 3.11.

There, `sys._current_frames` holds the interpreter's list of threads and may start a garbage collection, whose
callbacks let another thread run. If that one starts a thread, as every scenario does, both wait for ever.
"""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_current_frames = sys._current_frames
_lock = threading.RLock()
_users = 0


@contextmanager
def safe_profiler() -> Iterator[None]:
    """Wraps `sys._current_frames` until the last piece of Tide Lab's work on this worker ends."""
    global _users
    with _lock:
        _users += 1
        if sys.version_info < (3, 12):
            sys._current_frames = _without_collecting
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users and sys._current_frames is _without_collecting:
                sys._current_frames = _current_frames


def _without_collecting() -> dict[int, FrameType]:
    with _lock:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return _current_frames()
        finally:
            if collecting:
                gc.enable()
