"""The layout blocks of the run report and the cycle summary."""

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
    """Something to do or to bear in mind.

    Attributes:
        title: A few words, shown in bold.
        why: A sentence or two.
        command: What to type, if anything.
    """

    title: str
    why: str
    command: str = ""


def chapter(number: int | None, name: str, title: str) -> Html:
    """A chapter's heading.

    Args:
        number: Its number, or None.
        name: Its short name, above the title.
        title: The heading itself.
    """
    return Html(macros("reporting/story/story.html").chapter(number, name, title))


def cards(did: str, why: str, found: str) -> Html:
    """Three cards that open a chapter.

    Args:
        did: What was done.
        why: Why it was done.
        found: What was found.
    """
    return Html(macros("reporting/story/story.html").cards(did, why, found))


def steps(items: Sequence[Step], numbered: bool = True) -> Html:
    """A list of next steps or caveats.

    Args:
        items: As a story's `next_steps()` or `provisional()` returns them.
        numbered: Whether their order matters.
    """
    return Html(macros("reporting/story/story.html").steps(items, numbered))


def glossary(fractional: bool) -> Html:
    """Explains "eval", "95% interval" and "noise".

    Args:
        fractional: Whether traces are scored from 0 to 1, not as pass or fail.
    """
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
    """Names as a phrase: "a, b and c", or "a, b, c and 5 more".

    Args:
        names: The names, in order.
        most: The most parts that the phrase may have.
    """
    words = list(names)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


class OwnersNotes:
    """The project owner's own comments for a report, from a Markdown file.

    Args:
        path: The file, or None for no comments.
        chapters: The report's chapter names. Text under such a heading goes to that chapter, the rest to the top.
    """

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
        """The comments for one chapter.

        Args:
            chapter: Its name. By default, the top of the page.
        """
        text = self._parts[_key(chapter)].strip()
        # People wrap their lines, and do not mean each to end there.
        body = Markup(markdown(text).replace(Markup("<br>"), " "))
        return Html(macros("reporting/story/story.html").owner(body) if text else "")


def _key(heading: str) -> str:
    name = plain_name(heading).lstrip("0123456789")
    return _SPELLINGS.get(name, name)
