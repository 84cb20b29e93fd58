"""Highlights character ranges of a Markdown text in its rendered HTML. They may overlap, and cross tags."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from html import escape, unescape
from itertools import groupby
from typing import NamedTuple

_TAG = re.compile(r"(<[^<>]*>)")
_WORD = re.compile(r"\S+")
_PIECE = re.compile(r"\w+|\W")
_MOST_SYNTAX = 2000  # characters of Markdown, such as a link's address, between two pieces of text
_MOST_WORDS = 3000  # past this, texts are compared by the line, since comparing takes quadratic time


class Mark(NamedTuple):
    start: int
    end: int
    kind: str  # a CSS class
    title: str = ""
    data: tuple[str, str] | None = None  # a data attribute's name and value

    def within(self, part: slice) -> "Mark":
        """The same mark, on that part of its text."""
        start, end = (min(max(edge, part.start), part.stop) - part.start for edge in (self.start, self.end))
        return self._replace(start=start, end=end)


def with_marks(html: str, source: str, marks: Sequence[Mark]) -> str:
    """Marking after rendering means that no mark can change how the Markdown is read."""
    covering: list[tuple[Mark, ...]] = [()] * len(source)
    for mark in marks:
        covering[mark.start : mark.end] = [(*held, mark) for held in covering[mark.start : mark.end]]
    parts, cursor = _TAG.split(html), 0

    def locate(text: str) -> Iterator[tuple[Mark, ...]]:
        nonlocal cursor
        if text.strip() and (at := source.find(text, cursor, cursor + len(text) + _MOST_SYNTAX)) >= 0:
            cursor = at + len(text)
            yield from covering[at:cursor]
        elif len(pieces := _PIECE.findall(text)) > 1:  # an escape or an entity was rewritten
            for piece in pieces:
                yield from locate(piece)
        else:
            yield from [()] * len(text)

    for index in range(0, len(parts), 2):
        text = unescape(parts[index])
        held = [marks for line in text.split("\n") for marks in (*locate(line), ())]
        stretches = groupby(zip(text, held, strict=False), key=lambda pair: pair[1])
        parts[index] = "".join(_span("".join(c for c, _ in letters), on) for on, letters in stretches)
    return "".join(parts)


def _span(text: str, marks: tuple[Mark, ...]) -> str:
    if not marks:
        return escape(text, quote=False)
    kinds = " ".join(dict.fromkeys(mark.kind for mark in marks))
    title = "\n".join(mark.title for mark in marks if mark.title)
    data: dict[str, list[str]] = {}
    for name, value in (mark.data for mark in marks if mark.data):
        data.setdefault(name, []).append(value)
    more = "".join(f' data-{name}="{escape(" ".join(values))}"' for name, values in data.items())
    return f'<span class="{kinds}" title="{escape(title)}"{more}>{escape(text, quote=False)}</span>'


def differences(text: str, other: str) -> list[Mark]:
    """The words of `text` that `other` lacks."""
    long = max(len(text.split()), len(other.split())) > _MOST_WORDS
    unit = re.compile(r".+") if long else _WORD
    own, theirs = list(unit.finditer(text)), unit.findall(other)
    while own and theirs and own[-1][0] == theirs[-1]:  # a shared ending, which repetition could hide
        del own[-1], theirs[-1]
    matcher = SequenceMatcher(None, theirs, [word[0] for word in own], autojunk=len(own) > 500)
    return [
        Mark(own[first].start(), own[last - 1].end(), "changed", "Not on the other side")
        for change, _, _, first, last in matcher.get_opcodes()
        if change in ("replace", "insert")
    ]
