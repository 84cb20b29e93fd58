"""A tool's arguments or output as HTML that fits its pane, with changed values and figures' sources marked."""

import json
import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from tide_lab.display.marks import Mark, differences, with_marks
from tide_lab.records.base import canonical

Path = tuple[str, ...]
_ABSENT = object()  # the other side has nothing at this place
_SHORT = 24  # characters; a longer text is marked word by word
_NARROW, _MEDIUM = 44, 96  # characters in a row of a table that fits any pane, and a wide pane
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


class Source(NamedTuple):
    """Where in a tool's output a figure came from. "*" in the path stands for every entry of a list."""

    figure: str
    path: Path
    value: float


def path_of(text: str) -> Path:
    """`.flights[0].price` as its parts."""
    return tuple(re.findall(r"[^.\[\]]+", text.replace("[]", "[*]")))


def value_html(data: Any, other: Any, sources: Sequence[Source] = (), path: Path = ()) -> Markup:
    """What differs from `other` is marked. To mark nothing, give `data` itself."""
    if isinstance(data, dict) and data:
        rows = []
        for key, inner in data.items():
            cell = _member(data, key, other, sources, path)
            row = (
                '<td colspan="2" class="nested"><b>{}</b>{}</td>'
                if _nests(inner)
                else "<th>{}</th><td>{}</td>"
            )
            rows.append(Markup(f"<tr>{row}</tr>").format(key, cell))
        return Markup("<table><tbody>{}</tbody></table>").format(_join(rows))
    if isinstance(data, list) and data:
        items = list(zip(data, _counterparts(data, other), strict=True))
        if all(isinstance(item, dict) for item in data) and any(data):
            return _records(items, sources, path)
        parts = [value_html(*pair, sources, (*path, str(n))) for n, pair in enumerate(items)]
        if any(isinstance(item, dict | list) for item in data):
            return _join(Markup('<div class="group">{}</div>').format(part) for part in parts)
        return Markup(", ").join(parts)
    return _leaf(data, other, [source for source in sources if _reaches(source.path, path)])


def _member(data: dict[Any, Any], key: Any, other: Any, sources: Sequence[Source], path: Path) -> Markup:
    theirs = other.get(key, _ABSENT) if isinstance(other, dict) else _ABSENT
    return value_html(data[key], theirs, sources, (*path, *path_of(str(key))))


def _records(items: list[tuple[Any, Any]], sources: Sequence[Source], path: Path) -> Markup:
    """A table. Where it is wider than its pane, the style sheet wraps each row as labelled fields."""
    names = list(dict.fromkeys(key for record, _ in items for key in record))
    width = sum(2 + max(len(str(name)), *(_width(record.get(name)) for record, _ in items)) for name in names)
    rows = (
        _join(
            Markup('<td data-label="{}">{}</td>').format(
                name, _member(record, name, other, sources, (*path, str(n))) if name in record else ""
            )
            for name in names
        )
        for n, (record, other) in enumerate(items)
    )
    return Markup('<table class="records {}"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>').format(
        "narrow" if width <= _NARROW else "medium" if width <= _MEDIUM else "wide",
        _join(Markup("<th>{}</th>").format(name) for name in names),
        _join(Markup("<tr>{}</tr>").format(row) for row in rows),
    )


def _leaf(data: Any, other: Any, sources: Sequence[Source]) -> Markup:
    text = data if isinstance(data, str) else json.dumps(data, default=str)
    changed = other is not data and other != data
    marks = []
    if changed and len(text) > _SHORT and isinstance(other, str):
        marks = differences(text, other)
    elif changed:
        theirs = "Not on the other side" if other is _ABSENT else f"On the other side: {str(other)[:80]}"
        marks = [Mark(0, len(text), "changed", theirs)]
    for source in sources:
        found = [
            m.span()
            for m in _NUMBER.finditer(text)
            if abs(float(m[0].replace(",", "")) - source.value) < 0.01
        ]
        spans = found if found and len(text) > _SHORT else [(0, len(text))]
        marks += [Mark(*span, "source", data=("for", source.figure)) for span in spans]
    html = Markup(with_marks(str(escape(text)), text, marks)) if marks else escape(text)
    return (
        Markup('<span class="unbroken">{}</span>').format(html) if len(text) <= 16 and "-" in text else html
    )


def _counterparts(items: list[Any], other: Any) -> list[Any]:
    """For each item, the one on the other side that it stands in for. An added row does not shift the rest."""
    if other is items or not isinstance(other, list):
        return items if other is items else [_ABSENT] * len(items)
    found = [_ABSENT] * len(items)
    matcher = SequenceMatcher(None, list(map(canonical, other)), list(map(canonical, items)))
    for _, start, end, first, last in matcher.get_opcodes():
        for theirs, own in zip(range(start, end), range(first, last), strict=False):
            found[own] = other[theirs]
    return found


def _reaches(pattern: Path, path: Path) -> bool:
    return len(pattern) == len(path) and all(
        want in ("*", part) for want, part in zip(pattern, path, strict=True)
    )


def _nests(data: Any) -> bool:
    """Whether it takes the pane's whole width, under its key."""
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return any(isinstance(part, dict | list) for part in inner)


def _width(data: Any) -> int:
    return _MEDIUM if isinstance(data, dict) or _nests(data) else min(len(str(data)), _SHORT)


def _join(parts: Iterable[Markup]) -> Markup:
    return Markup("").join(parts)
