"""Scenarios from a spreadsheet, a row each."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange.tables.cells import plain_name
from tide_lab.exchange.tables.reading import read_table
from tide_lab.records.base import digest

_FIELDS = {
    "id": ("id", "scenario id", "scenario"),
    "turns": ("question", "turns", "questions", "prompt", "input", "query", "message"),
    "tools": ("tools", "expected tools", "tool"),
    "moment": ("moment",),
    "account": ("account",),
    "written_by": ("written by",),
}
_NOTES = {"note", "notes", "comment", "comments"}
_NUMBERED_TURN = re.compile(r"(?:turn|question|message|followup)(\d{1,3})")
_SETTING = re.compile(r"settings?[.: ]+(.+)", re.I)


def scenario_rows(path: Path, settings: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place and fields. A column that is no field, turn, setting or note is a dimension."""
    table = read_table(path, [name for names in _FIELDS.values() for name in names] + ["turn 1"])
    fields = {field: column for field, names in _FIELDS.items() if (column := table.find(*names))}
    numbered = {c: int(m[1]) for c in table.columns if (m := _NUMBERED_TURN.fullmatch(plain_name(c)))}
    later = sorted(numbered, key=numbered.__getitem__)
    if "turns" not in fields and not later:
        raise TideError(
            f"{path} has no column of questions; head one 'question', or 'turn 1', 'turn 2' and so on"
        )
    spelt = {plain_name(name): name for name in settings}
    overrides = {c: spelt.get(plain_name(m[1]), m[1]) for c in table.columns if (m := _SETTING.fullmatch(c))}
    taken = {*fields.values(), *later, *overrides}
    dimensions = [c for c in table.columns if c not in taken and plain_name(c) not in _NOTES]
    # "Billing" among many of "billing" is the same value.
    spellings = {
        column: {text.casefold(): text for text, _ in reversed(Counter(table.texts(column)).most_common())}
        for column in dimensions
    }
    moments = table.moments(fields["moment"]) if "moment" in fields else [None] * len(table.rows)

    for row, moment in zip(table.rows, moments, strict=True):
        given = {field: row.cells[column] for field, column in fields.items() if row.cells[column]}
        first = given.get("turns", "")
        turns = [turn for turn in [*(_listed(first) or [first]), *(row.cells[c] for c in later)] if turn]
        if not turns:
            raise TideError(f"{table.place(row)} has no question; write one or delete the row")
        tools = re.sub(r" ?\| ?", "|", " ".join(given.get("tools", "").split()))
        yield (
            table.place(row),
            {
                **given,
                # Without an id, a question is known by its words, so that rows can be added and sorted.
                "id": given.get("id", f"q-{digest(turns)[:8]}"),
                "turns": turns,
                "tools": _listed(tools) or re.findall(r"[^\s,;\[\]]+", tools),
                "moment": moment,
                "dimensions": {
                    c.lower().replace(" ", "_"): spellings[c][row.cells[c].casefold()]
                    for c in dimensions
                    if row.cells[c]
                },
                "settings": {
                    name: _setting(row.cells[c], settings.get(name))
                    for c, name in overrides.items()
                    if row.cells[c]
                },
            },
        )


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _listed(text: str) -> list[str]:
    found = _json(text) if text.startswith("[") else None
    return found if isinstance(found, list) and all(isinstance(item, str) for item in found) else []


def _setting(text: str, default: Any) -> Any:
    if isinstance(default, str):
        return text
    return _json(text.lower() if text.lower() in ("true", "false") else text)
