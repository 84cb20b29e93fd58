"""How large and how deep an imported file may be. Each limit is far above what real files reach."""

from typing import Any

MAX_RECORD = 250_000_000  # characters of one record, line or member of an archive
MAX_DEPTH = 100  # levels of lists and objects
MAX_SPANS = 100_000  # of one trace
MAX_COMPRESSION = 500  # times its size that a file may unpack to, once that passes MOST_RECORD

TOO_LARGE = (
    f"a record is over the limit of {MAX_RECORD // 10**6} MB; split it, or save the file as JSON Lines"
)
TOO_DEEP = f"the JSON is nested too deeply, past the limit of {MAX_DEPTH} levels; remove that record"
TOO_PACKED = (
    f"it unpacks to over {MAX_COMPRESSION} times its size, the limit; if you trust it, unpack it first"
)


def too_packed(packed: int, unpacked: int) -> bool:
    return unpacked > max(MAX_RECORD, packed * MAX_COMPRESSION)


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [
            item
            for holder in level
            for item in (holder.values() if isinstance(holder, dict) else holder)
            if isinstance(item, dict | list)
        ]
        if not level:
            return False
    return True
