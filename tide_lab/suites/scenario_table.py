"""Scenarios from a spreadsheet, a row each."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange.tables.cells import plain_name, read_flag
from tide_lab.exchange.tables.reading import read_table
from tide_lab.records.base import digest
from tide_lab.suites.call_cells import read_calls

_FIELDS = {
    "id": ("id", "scenario id", "scenario"),
    "turns": ("question", "turns", "questions", "prompt", "input", "query", "message"),
    "tools": ("tools", "expected tools", "tool"),
    "moment": ("moment",),
    "account": ("account",),
    "written_by": ("written by",),
    "expected": (
        "expected",
        "expected answer",
        "expected output",
        "reference",
        "reference answer",
        "ground truth",
    ),
    "facts": ("facts", "expected facts"),
    "calls": ("calls", "expected calls"),
    "ordered": ("ordered", "in order"),
    "never": ("never",),
    "data": ("data",),
    "goal": ("goal",),
    "persona": ("persona",),
    "max_turns": ("max turns",),
}
_NOTES = {"note", "notes", "comment", "comments"}
_NUMBERED_TURN = re.compile(r"(?:turn|question|message|followup)(\d{1,3})")
_SETTING = re.compile(r"settings?[.: ]+(.+)", re.I)
_DATA = re.compile(r"data[.:] *(.+)", re.I)


def scenario_rows(
    path: Path, settings: dict[str, Any], simulated: bool = False
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place and fields. A column that is no field, turn, setting or note is a dimension.

    `simulated` says that the suite has a simulated user. If not, a goal beside every question is only a dimension.
    """
    table = read_table(path, [name for names in _FIELDS.values() for name in names] + ["turn 1"])
    fields = {field: column for field, names in _FIELDS.items() if (column := table.find(*names))}
    numbered = {c: int(m[1]) for c in table.columns if (m := _NUMBERED_TURN.fullmatch(plain_name(c)))}
    later = sorted(numbered, key=numbered.__getitem__)
    asking = [column for column in (fields.get("turns"), *later) if column]
    all_asked = all(any(row.cells[column] for column in asking) for row in table.rows)
    if "goal" not in fields or (all_asked and not simulated):
        fields = {
            key: column for key, column in fields.items() if key not in ("goal", "persona", "max_turns")
        }
    if "data" in fields and not any(text.startswith("{") for text in table.texts(fields["data"])):
        del fields["data"]
    if not asking and "goal" not in fields:
        raise TideError(
            f"{path} has no column of questions; head one 'question', or 'turn 1', 'turn 2' and so on, or 'goal'"
        )
    spelt = {plain_name(name): name for name in settings}
    overrides = {c: spelt.get(plain_name(m[1]), m[1]) for c in table.columns if (m := _SETTING.fullmatch(c))}
    own = {c: m[1] for c in table.columns if (m := _DATA.fullmatch(c))}
    taken = {*fields.values(), *later, *overrides, *own}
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
        if not turns and "goal" not in given:
            raise TideError(f"{table.place(row)} has no question; write one or delete the row")
        if "goal" not in given:  # a column that is filled all the way down does no harm
            given = {key: text for key, text in given.items() if key not in ("persona", "max_turns")}
        try:
            fields_of_row = _expectations(
                given, {name: row.cells[c] for c, name in own.items() if row.cells[c]}
            )
        except ValueError as error:
            raise TideError(f"{table.place(row)}: {error}") from None
        tools = re.sub(r" ?\| ?", "|", " ".join(given.get("tools", "").split()))
        yield (
            table.place(row),
            {
                **fields_of_row,
                # Without an id, a question is known by its words, so that rows can be added and sorted.
                "id": given.get("id", f"q-{digest(turns or [given['goal'], given.get('persona')])[:8]}"),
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


def _expectations(given: dict[str, str], own: dict[str, str]) -> dict[str, Any]:
    """A row's fields, with the cells that say what is expected turned from text into their values."""
    fields: dict[str, Any] = dict(given)
    if facts := fields.pop("facts", None):
        listed = _listed(facts) or [re.sub(r"^\s*[-•*] ", "", line) for line in facts.splitlines()]
        fields["expected"] = [given.get("expected"), *listed]
    elif "expected" in given:
        fields["expected"] = _listed(given["expected"]) or given["expected"]
    if "calls" in given:
        fields["calls"] = read_calls(given["calls"])
    if "never" in given:
        fields["never"] = _listed(given["never"]) or re.findall(r"[^\s,;]+", given["never"])
    if not isinstance(data := _json(given.get("data", "{}")), dict):
        raise ValueError("'data' is not a JSON object; mend it, or give each field a column 'data: NAME'")
    fields["data"] = data | {name: _setting(text, None) for name, text in own.items()}
    return fields | {"ordered": bool(read_flag(given.get("ordered", "")))}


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
