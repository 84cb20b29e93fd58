"""What the two stories are laid out with."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from tide_lab.display.markup import Html, macros, markdown, render
from tide_lab.exchange.tables import plain_name
from tide_lab.text import read_text

_SPELLINGS = {
    "analyze": "analyse",
    "stillprovisional": "provisional",
    "whattodonext": "next",
    "whatsnext": "next",
}


@dataclass(frozen=True)
class Step:
    """Something to do or to bear in mind."""

    title: str
    why: str
    command: str = ""


def chapter(number: int | None, name: str, title: str) -> Html:
    return Html(macros("reporting/story/story.html").chapter(number, name, title))


def cards(did: str, why: str, found: str) -> Html:
    return Html(macros("reporting/story/story.html").cards(did, why, found))


def steps(items: Sequence[Step], numbered: bool = True) -> Html:
    return Html(macros("reporting/story/story.html").steps(items, numbered))


def glossary(fractional: bool) -> Html:
    return Html(macros("reporting/story/story.html").glossary(fractional))


def stacked(rows: list[dict[str, str]]) -> Html:
    """A table of words, which becomes a list on a phone. A column that is empty throughout is left out."""
    used = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    return (
        render("stacked.html", rows=[{name: row[name] for name in used} for row in rows])
        if rows
        else Html("")
    )


def listed(names: Iterable[str], most: int = 4) -> str:
    """a, b and c; or a, b, c and 5 more."""
    words = list(names)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


class OwnersNotes:
    """A Markdown file. What stands under a heading that names a chapter goes there, and the rest at the top."""

    def __init__(self, path: str | Path | None, chapters: Sequence[str]) -> None:
        self._parts = dict.fromkeys(["", *map(_key, chapters)], "")
        place, level, fenced = "", 0, False
        for line in read_text(Path(str(path)).expanduser()).split("\n") if path else ():
            fenced ^= line.startswith(("```", "~~~"))
            heading = None if fenced else re.match(r"(#{1,6}) +(.*)", line)
            if heading and _key(heading[2]) in self._parts.keys() - {""}:
                place, level = _key(heading[2]), len(heading[1])
                continue
            if heading and len(heading[1]) <= level:
                place, level = "", 0
            self._parts[place] += f"{line}\n"

    def on(self, chapter: str = "") -> Html:
        text = self._parts[_key(chapter)].strip()
        # People wrap their lines, and do not mean each to end there.
        body = Markup(markdown(text).replace(Markup("<br>"), " "))
        return Html(macros("reporting/story/story.html").owner(body) if text else "")


def _key(heading: str) -> str:
    name = plain_name(heading).lstrip("0123456789")
    return _SPELLINGS.get(name, name)
