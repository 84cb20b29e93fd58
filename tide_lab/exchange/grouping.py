"""Groups things that may lie anywhere in a long file, without holding them in memory."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def grouped(items: Iterable[tuple[str, T]]) -> Iterator[tuple[str, list[T]]]:
    """In order of first appearance. An item with no key comes at once, alone.

    The items wait on disk, in a file that has no name and is gone when the process ends.
    """
    places: dict[str, list[int]] = {}
    with tempfile.TemporaryFile() as spool:
        end = 0
        for key, item in items:
            if not key:
                yield key, [item]
                continue
            places.setdefault(key, []).append(end)
            end += spool.write(pickle.dumps(item))
        for key, offsets in places.items():
            yield key, [pickle.load(spool) for offset in offsets if spool.seek(offset) >= 0]
