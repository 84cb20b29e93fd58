"""Detects a table's format, separator and header from its content."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tide_lab.errors import TideError
from tide_lab.exchange.tables import sheets
from tide_lab.exchange.tables.cells import plain_name
from tide_lab.exchange.tables.sheets import Line
from tide_lab.exchange.tables.table import Row, Table
from tide_lab.text import read_text

_SAMPLE_ROWS = 200  # rows, to find the separator and the header
START = 1_000_000  # characters, likewise
_DECLARED = re.compile(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', re.I)


def read_table(path: str | Path, wanted: Iterable[str] = (), *, header: bool = True) -> Table:
    """Reads a CSV, TSV, xlsx or Parquet file, detecting its format, encoding, separator and header row.

    Args:
        path: The file.
        wanted: Column names that you expect. They help to find the header below any title rows.
        header: With False, every row is data and the columns are "column 1", "column 2" and so on.
    """
    path, names = Path(path), {plain_name(name) for name in wanted} - {""}
    lines, ragged = _lines(path, names)
    if not lines:
        raise TideError(f"{path} is empty; it needs a header and a row for each entry")
    at = _header(lines, names) if header else -1
    heading = lines[at][1] if header else []
    # Files that were joined end to end repeat their header.
    body = [line for line in lines[at + 1 :] if _trimmed(line[1]) != _trimmed(heading) or len(heading) == 1]
    for line in body if header and not ragged else ():
        _check_width(path, heading, line)
    used = {index for cells in [heading, *(cells for _, cells in body)] for index, c in enumerate(cells) if c}
    columns = _names(heading, sorted(used))
    rows = [
        Row(number, {name: cells[index] if index < len(cells) else "" for name, index in columns.items()})
        for number, cells in body
    ]
    return Table(path, list(columns), rows, [_trimmed(cells) for _, cells in lines[: max(at, 0)]])


def _lines(path: Path, names: set[str]) -> tuple[list[Line], bool]:
    """The rows, and whether one may be longer than the header with no cell out of place."""
    try:
        sheets.check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise TideError(f"cannot read {path}: {error.strerror}; check the path") from None
    if start == b"PK\x03\x04":
        filled = [sheet for sheet in sheets.workbook(path) if sheet]
        return max(filled, key=lambda sheet: _hits(sheet[_header(sheet, names)][1], names), default=[]), True
    if start == b"PAR1":
        return sheets.parquet(path), True
    if start in (b"\xd0\xcf\x11\xe0", b"%PDF"):
        kind = "a PDF" if start == b"%PDF" else "an old or password-protected Excel file"
        raise TideError(f"{path} is {kind}; save or download it as xlsx or CSV")
    text = read_text(path)
    separator, start_of_rows = _separator(path, text[:START], names)
    return sheets.delimited(path, text[start_of_rows:], separator), False


def layout_of(path: Path, start: str, wanted: Iterable[str]) -> tuple[str, int, list[str]]:
    """From the start of a long file: its separator, and its header's row and cells."""
    names = {plain_name(name) for name in wanted}
    separator, start_of_rows = _separator(path, start, names)
    lines = sheets.delimited(path, start[start_of_rows:], separator, _SAMPLE_ROWS)
    return (separator, *lines[_header(lines, names)]) if lines else (separator, 0, [])


def rows_under(path: Path, heading: list[str], lines: Iterable[Line]) -> Iterator[tuple[int, dict[str, str]]]:
    columns = _names(heading, list(range(len(heading))))
    for number, cells in lines:
        _check_width(path, heading, (number, cells))
        if cells != heading:
            yield number, {name: cell for name, cell in zip(columns, cells, strict=False) if cell}


def _check_width(path: Path, heading: list[str], line: Line) -> None:
    number, cells = line
    if len(cells) > len(heading) and any(cells[(named := len(_trimmed(heading))) :]):
        raise TideError(
            f"{path}, row {number} has {len(_trimmed(cells))} cells under a header of {named}; "
            "put quotes around a cell that holds the separator"
        )


def _separator(path: Path, start: str, names: set[str]) -> tuple[str, int]:
    """The separator, and the offset at which the rows begin."""
    if declared := _DECLARED.match(start):
        return declared[1], declared.end()
    return max(",\t;|", key=lambda s: _fit(sheets.delimited(path, start, s, _SAMPLE_ROWS), names)), 0


def _fit(lines: list[Line], names: set[str]) -> tuple[int, int, int]:
    """How much like a table the rows are, when split by one separator."""
    if not lines:
        return 0, 0, 0
    at = _header(lines, names)
    heading = lines[at][1]
    hits, width = _hits(heading, names), len(_trimmed(heading))
    if width == 1 and not hits:
        return 0, 0, 0
    return hits, sum(len(_trimmed(cells)) <= width <= len(cells) for _, cells in lines[at:]), width


def _header(lines: list[Line], names: set[str]) -> int:
    """The row with the most wanted names; failing that, the first that is as wide as the table."""
    rows = [_trimmed(cells) for _, cells in lines[:_SAMPLE_ROWS]]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    return max(
        range(len(rows)),
        key=lambda at: (_hits(rows[at], names), len(rows[at]) >= usual <= 2 * sum(map(bool, rows[at]))),
    )


def _hits(cells: list[str], names: set[str]) -> int:
    """A unit in brackets, as in "Amount (EUR)", does not hide a name."""
    short = [cell for cell in cells if len(cell) < 200] if names else []
    return len(names & {plain_name(part) for cell in short for part in (cell, cell.partition("(")[0])})


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _names(heading: list[str], used: list[int]) -> dict[str, int]:
    """Each column's position, under a name of its own."""
    columns: dict[str, int] = {}
    for index in used:
        given = " ".join(heading[index].split()) if index < len(heading) else ""
        name = given or f"column {index + 1}"
        while name in columns:
            name = f"{name} (column {index + 1})"
        columns[name] = index
    return columns
