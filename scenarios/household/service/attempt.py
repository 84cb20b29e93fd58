"""One attempt at the task. Its log is its only state, so a restart has nothing else to recover."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from . import clock, jsonl
from .jsonl import Row


class Attempt:
    def __init__(self, name: str, world: str, start: datetime, path: Path | None = None) -> None:
        """With no `path`, the log is kept in memory alone."""
        self.name, self.world, self.path = name, world, path
        self.log: list[Row] = jsonl.read(path) if path else []
        self.now = datetime.fromisoformat(self.log[-1]["time"]) if self.log else start
        self._lock = threading.Lock()

    @contextmanager
    def command(self) -> Iterator[None]:
        """One command at a time. Its events are all kept, or, if it raises, none of them."""
        with self._lock:
            kept, before = len(self.log), self.now
            try:
                yield
                if self.path and self.log[kept:]:
                    jsonl.append(self.path, self.log[kept:])
            except BaseException:
                del self.log[kept:]
                self.now = before
                raise

    def note(self, event: str, **details: Any) -> Row:
        row = {"n": len(self.log), "world": self.world, "time": clock.stamp(self.now), "event": event}
        self.log.append(row | details)
        return self.log[-1]

    def events(self, event: str, **having: Any) -> list[Row]:
        return [
            row
            for row in self.log
            if row["event"] == event and all(row.get(key) == value for key, value in having.items())
        ]

    def spend(self, hours: int) -> None:
        self.now = clock.after(self.now, hours)

    def log_text(self) -> str:
        with self._lock:
            return jsonl.encode(self.log)
