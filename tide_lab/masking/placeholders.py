"""What a masked value looks like: its kind and a number, as in [EMAIL_1]."""

import re
from collections.abc import Callable, Container

PLACEHOLDER = re.compile(r"\[(?P<kind>[A-Z]+(?:_[A-Z]+)*)_(?P<number>\d+)\]")
PLACEHOLDERS_ALONE = re.compile(r"(?:\[[A-Z]+(?:_[A-Z]+)*_\d+\][ ,.-]{0,2})+")

# In an answer, one of these stands for a whole account or card number.
ACCOUNT_KINDS = frozenset({"ACCOUNT", "CARD"})

# The keys of values that stay as they are; or a key and a text, for a value that stays in that text alone.
Spared = Container[str | tuple[str, str]]


class Numbering:
    """Gives each value of one trace its placeholder, never one that the trace already holds."""

    def __init__(
        self,
        taken: set[str],
        earlier: Callable[[str], str],
        *,
        closed: bool = False,
        spared: Spared = (),
    ) -> None:
        """If `closed`, a value that had no placeholder `earlier` gets none. Nor does one that is `spared`."""
        self.spared = spared
        self.given: dict[str, str] = {}
        self._taken = taken
        self._earlier = earlier
        self._closed = closed
        self._last: dict[str, int] = {}

    def placeholder(self, kind: str, key: str) -> str:
        if key not in self.given:
            self.given[key] = self._earlier(key) or (
                "" if self._closed or key in self.spared else self._next(kind)
            )
        return self.given[key]

    def _next(self, kind: str) -> str:
        number = self._last.get(kind, 0) + 1
        while f"[{kind}_{number}]" in self._taken:
            number += 1
        self._last[kind] = number
        return f"[{kind}_{number}]"
