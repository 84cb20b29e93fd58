"""Fields that are not in a JSON object: a table's cells, XML, and objects as Python prints them."""

import csv
import re
from collections.abc import Iterator
from typing import Any

from tide_lab.masking.fields import role_of

Record = tuple[str, dict[str, str]]  # some fields, and the key that they stand under

HEADS = ("columns", "cols", "headers", "header", "fields", "column_names", "columnNames")
_HEADING = re.compile(r"[^\W\d][\w .#/()'-]{0,40}")
_IMPERSONAL = ("text", "amount", "merchant", "label")
_LONGEST_LINE = 5000

_BRACE = re.compile(r"""(?:["'](\w{1,40})["']: ?\[?)?\{|\}""")
_VALUE = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|(\d{4,20})(?![\w.]))"""
_PAIR = re.compile(rf"""["'](\w{{1,40}})["']: ?{_VALUE}""")
_OPENER = re.compile(r"\b([A-Z]\w{0,40})\((?=\w{1,40}=)|<([\w:-]{1,40}) ")
_ASSIGNED = re.compile(rf"(?<![\w-])([\w-]{{1,40}})={_VALUE}")
_TAG = re.compile(r"<(/?)(?:\w{1,20}:)?([A-Za-z][\w.-]{0,40})(?: [^<>]{0,300})?(?<!/)>([^<]{0,200})")
_RULE = re.compile(r"[\s|:+-]*")


def header_beside(fields: dict[Any, Any]) -> list[str]:
    """The names of the columns in {"columns": […], "rows": […]}."""
    if fields.keys().isdisjoint(HEADS):  # as nearly every record is
        return []
    for key in HEADS:
        if isinstance(columns := fields.get(key), list):
            return _header([one.get("name") if isinstance(one, dict) else one for one in columns])
    return []


def header_within(rows: list[Any]) -> list[str]:
    """The first of a list of lists, if it names columns."""
    return _header(rows[0]) if len(rows) > 1 and is_rows(rows) else []


def is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list | tuple) for row in value)


def _header(cells: Any) -> list[str]:
    """Only a header with a column that may be personal is of interest."""
    named = any(isinstance(cell, str) and role_of(cell, "") not in _IMPERSONAL for cell in cells)
    plain = named and all(isinstance(cell, str) and not cell[:1].isdigit() for cell in cells)
    return list(cells) if plain else []


def records_in(text: str) -> Iterator[Record]:
    """The records in a text that will not parse as JSON."""
    if '":' in text or "':" in text:
        parts = _BRACE.split(text)
        for key, part in zip(["", *parts[1::2]], parts[::2], strict=True):
            yield key or "", {name: "".join(value) for name, *value in _PAIR.findall(part)}
    if '="' in text or "='" in text:
        parts = _OPENER.split(text)
        for kind, tag, part in zip(["", *parts[1::3]], ["", *parts[2::3]], parts[::3], strict=True):
            fields = {name: "".join(value) for name, *value in _ASSIGNED.findall(part)}
            if tag and role_of("id", tag) == "id":
                fields.pop("id", None)  # of a part of a web page
            yield kind or tag or "", fields
    if "</" in text:
        yield from _elements(text)
    if "\n" in text:
        for separator in "|,\t;":
            if separator in text:
                yield from _rows(text, separator)


def _elements(text: str) -> Iterator[Record]:
    opened: list[tuple[str, dict[str, str], str]] = [("", {}, "")]
    for closes, tag, content in _TAG.findall(text):
        if not closes:
            opened.append((tag, {}, content.strip()))
        elif tag == opened[-1][0]:
            _, fields, value = opened.pop()
            yield tag, fields
            if value and not fields:
                if tag in opened[-1][1]:
                    yield opened[-1][0], {tag: value}
                opened[-1][1].setdefault(tag, value)
    yield from ((tag, fields) for tag, fields, _ in opened)


def _rows(text: str, separator: str) -> Iterator[Record]:
    """Of Markdown tables and CSV. A table lasts while its lines have as many cells as its first."""
    header: list[str] = []
    width = 0
    for line in text.splitlines():
        if line and _RULE.fullmatch(line):
            continue
        cells = _cells(line, separator)
        if len(cells) != width:
            width = len(cells)
            is_heading = all(not cell or (_HEADING.fullmatch(cell) and cell.count(" ") < 4) for cell in cells)
            is_prose = separator in ",;" and (line.endswith(".") or (width < 3 and f"{separator} " in line))
            header = _header(cells) if is_heading and not is_prose else []
        elif header:
            yield "", {name: cell for name, cell in zip(header, cells, strict=True) if _is_value(name, cell)}
        if separator == "|" and width == 2 and cells != header and _is_value(*cells):
            yield "", {cells[0]: cells[1]}  # a field to a row


def _cells(line: str, separator: str) -> list[str]:
    if separator not in line or len(line) > _LONGEST_LINE:
        return []
    if separator == "|":
        return [cell.strip(" *`") for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return []


def _is_value(name: str, cell: str) -> bool:
    """Under "Customer", one word is as likely to be "Total" as a name."""
    return bool(cell) and (role_of(name, "") != "person" or not cell.isalpha())
