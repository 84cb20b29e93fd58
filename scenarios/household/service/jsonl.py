"""JSON lines that survive a crash."""

import json
import os
from pathlib import Path
from typing import Any

from .output import ServiceError

Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    """A last line with no end was cut off as it was written, so nobody was ever answered from it."""
    whole = path.read_bytes().rpartition(b"\n")[0] if path.exists() else b""
    rows = []
    for number, line in enumerate(whole.splitlines(), 1):
        try:
            rows.append(dict(json.loads(line)))
        except (ValueError, TypeError):
            raise ServiceError(
                f"{path}, line {number}: not a JSON object; mend or remove that line"
            ) from None
    return rows


def encode(rows: list[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def append(path: Path, rows: list[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.truncate(path.read_bytes().rfind(b"\n") + 1)
        file.write(encode(rows).encode())
        file.flush()
        os.fsync(file.fileno())
