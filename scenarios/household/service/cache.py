"""A cache of the model's replies and judgements, shared by every attempt."""

import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from . import jsonl
from .jsonl import Row


class ReplyCache:
    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._rows = {row.get("key"): row for row in reversed(jsonl.read(path))} if path else {}
        self._lock = threading.Lock()
        self._making: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(self, about: object, make: Callable[[], Row]) -> Row:
        """Two attempts that ask the same thing at once wait for one answer; others do not wait at all."""
        key = hashlib.sha256(json.dumps(about, sort_keys=True).encode()).hexdigest()[:32]
        with self._lock:
            making = self._making[key]
        with making:
            if key not in self._rows:
                row = {"key": key} | make()
                with self._lock:
                    if self._path:
                        jsonl.append(self._path, [row])
                    self._rows[key] = row
            return self._rows[key]
