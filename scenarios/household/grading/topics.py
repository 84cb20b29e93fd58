"""Tells what a line or a sentence is about."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

LOANS = ("mortgage", "car_loan")
_PLACE = re.compile(r"\{(\w+)(?:\[(\w+)\])?\}")


@dataclass(frozen=True)
class Topic:
    lists: tuple[str, ...]
    words: re.Pattern[str]
    unless: re.Pattern[str] | None


@cache
def declared(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


class Topics:
    def __init__(self, key: dict[str, Any]) -> None:
        values, self._of_traps = key["values"], key.get("topics", {})

        def value(place: re.Match[str]) -> str:
            found = values.get(place[1], {})
            found = found.get(place[2]) if place[2] else found
            return re.escape(str(found).split()[0]) if found else "(?!)"  # a firm goes by its first word

        def pattern(words: str) -> re.Pattern[str]:
            return re.compile(rf"\b(?:{_PLACE.sub(value, ''.join(words.splitlines()))})", re.IGNORECASE)

        self.all = {
            name: Topic(
                tuple(x["lists"]), pattern(x["words"]), pattern(x["unless"]) if "unless" in x else None
            )
            for name, x in (declared("topics.toml") | self._of_traps).items()
        }

    def of(self, name: str, list_name: str) -> frozenset[str]:
        """The topics of each thing that an item's name lists."""
        return frozenset(
            key for part in re.split(r"[,;()&+]| and ", name) for key in self._of(part, list_name)
        )

    def _of(self, part: str, list_name: str) -> set[str]:
        """A trap's topic comes first: "Mom's storage unit" is not her support."""
        found = {
            key
            for key, topic in self.all.items()
            if list_name in topic.lists
            and topic.words.search(part)
            and not (topic.unless and topic.unless.search(part))
        }
        return found & self._of_traps.keys() or found
