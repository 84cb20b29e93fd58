"""Stores finished traces as a run, whole or not at all."""

import os
from collections.abc import Callable, Iterable

from tide_lab.records import files
from tide_lab.records.run_folder import RunFolder, RunInfo
from tide_lab.records.trace import Trace


def store_run(folder: RunFolder, traces: Iterable[Trace], describe: Callable[[], RunInfo]) -> None:
    """`describe` is called after the last trace is read, when all that is known of them can be told."""
    partial = folder.path / f".{os.urandom(4).hex()}.partial"
    with folder.locked():
        folder.claim()
        try:
            files.append(partial, traces)
            folder.write(describe())
            partial.replace(folder.traces_file)
        finally:
            partial.unlink(missing_ok=True)
