"""Keeps Dask's profiler from deadlocking a worker on Python 3.11.

There, `sys._current_frames` holds the interpreter's list of threads and may start a garbage collection, whose
callbacks let another thread run. If that one starts a thread, as every scenario does, both wait for ever.
"""

import gc
import sys
import threading
from types import FrameType

_current_frames = sys._current_frames
_lock = threading.RLock()


def guard_the_profiler() -> None:
    if sys.version_info < (3, 12):
        sys._current_frames = _without_collecting


def _without_collecting() -> dict[int, FrameType]:
    with _lock:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return _current_frames()
        finally:
            if collecting:
                gc.enable()
