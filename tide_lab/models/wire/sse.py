"""Server-sent events whose data is JSON."""

import json
import re
from collections.abc import Iterable, Iterator

from tide_lab.models.interface import Json


def read_events(stream: bytes) -> Iterator[Json]:
    for event in re.split(rb"\r?\n\r?\n", stream):
        data = b"\n".join(line[5:].strip() for line in event.splitlines() if line.startswith(b"data:"))
        if data and data != b"[DONE]":
            yield json.loads(data)


def write_events(events: Iterable[Json]) -> bytes:
    """An event that has a `type` is named after it."""
    lines = ((f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events)
    return "".join(lines).encode()
