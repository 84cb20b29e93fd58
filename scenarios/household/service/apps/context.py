"""The context that every command gets, and helpers to find and list items."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..attempt import Attempt
from ..output import Output, Refused
from ..replies import Replier
from ..words import plain, stem
from ..world import Item, World

_TOO_COMMON = {"a", "an", "and", "for", "how", "in", "is", "my", "of", "on", "or", "the", "to", "what"}
MOST_FOUND = 10


@dataclass(frozen=True)
class Context:
    world: World
    attempt: Attempt
    replier: Replier

    def listing(self, what: str, rows: Iterable[Sequence[str]], heading: str = "") -> Output:
        self.attempt.note("list", what=what)
        return Output("\n\n".join(filter(None, [heading, table(rows)])))

    def opened(self, item: Item, text: str, file: str | None = None, name: str = "") -> Output:
        self.attempt.note("open", item=item["id"])
        return Output(text.strip(), self.world.attachment(file, name or item.get("name", "")))

    def search(self, what: str, query: str, items: list[Item], *fields: str) -> list[Item]:
        """Those with the most of the query's words; the first field counts double. Only opening shows a text."""
        wanted = _words(query) - _TOO_COMMON
        scores = [
            (len(wanted & _words(" ".join(item[f] for f in fields))), len(wanted & _words(item[fields[0]])))
            for item in items
        ]
        order = sorted(range(len(items)), key=lambda n: -sum(scores[n]))
        found = [items[n] for n in order if scores[n][0]][:MOST_FOUND]
        self.attempt.note("search", what=what, query=query, found=[item["id"] for item in found])
        if not found:
            raise Refused(f"Nothing found for '{query}'.")
        return found


def named(items: list[Item], name: str, kind: str, lister: str) -> Item:
    """Case and a file's ending do not matter."""
    for item in items:
        if name.lower() in (item["name"].lower(), item["name"].lower().rpartition(".")[0] or None):
            return item
    raise Refused(f"There is no {kind} '{name}'. `laptop {lister}` lists them.")


def table(rows: Iterable[Sequence[str]]) -> str:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _words(text: str) -> set[str]:
    return {stem(word) for word in re.findall(r"[a-z]+|\d+", plain(text))}
