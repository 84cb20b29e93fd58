"""Undo for an append-only log. It is read from the log itself, so it works the same after a restart."""

from collections.abc import Callable, Hashable, Iterable
from typing import Protocol, TypeVar


class _Line(Protocol):
    undoes: bool  # it puts back what stood before the last change to its subject


Line = TypeVar("Line", bound=_Line)


def changes(lines: Iterable[Line], subject: Callable[[Line], Hashable]) -> list[tuple[Line, Line | None]]:
    """The changes that have not been undone, oldest first, each with the line that it replaced."""
    standing: dict[Hashable, Line] = {}
    found: list[tuple[Line, Line | None]] = []
    for line in lines:
        key = subject(line)
        if not line.undoes:
            found.append((line, standing.get(key)))
        elif places := [place for place, (change, _) in enumerate(found) if subject(change) == key]:
            del found[places[-1]]
        standing[key] = line
    return found
