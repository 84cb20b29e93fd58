"""Writes a DataFrame so that no spreadsheet runs its text."""

import json
import warnings
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError, TideWarning
from tide_lab.exchange.tables.cells import escape_formula
from tide_lab.records import files

if TYPE_CHECKING:
    import pandas as pd

_CELL_LENGTH = 32_767  # the most that an xlsx cell holds


def write_table(path: str | Path, frame: "pd.DataFrame") -> Path:
    """The suffix picks the format. The index is left out, and lists and dicts become JSON."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise TideError(f"{path}: a table is written as .csv, .tsv, .xlsx or .parquet; end the name with one")
    try:
        with files.replacing(path) as draft:
            if suffix == ".parquet":
                _parquet(draft, frame)
            elif suffix == ".xlsx":
                _workbook(draft, frame, path)
            else:
                _delimited(draft, frame, "\t" if suffix == ".tsv" else ",")
    except OSError as error:
        cure = "close it if it is open, and check the folder and the free space"
        raise TideError(f"cannot write {path}: {error.strerror or error}; {cure}") from None
    return path


def _flat(value: Any) -> Any:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value


def _rows(frame: "pd.DataFrame") -> list[list[Any]]:
    values = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    return [[str(name) for name in frame.columns], *([_flat(value) for value in row] for row in values)]


def _delimited(draft: Path, frame: "pd.DataFrame", separator: str) -> None:
    import csv

    # The byte-order mark is what tells Excel that the file is UTF-8.
    with draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = ([escape_formula(v) if isinstance(v, str) else v for v in row] for row in _rows(frame))
        csv.writer(file, delimiter=separator).writerows(rows)


def _workbook(draft: Path, frame: "pd.DataFrame", path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("table")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if isinstance(value, datetime) and value.tzinfo:
            value = value.isoformat()  # a workbook has no time zones
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"
        return text

    rows = _rows(frame)
    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(draft)
    if cut := sum(isinstance(value, str) and len(value) > _CELL_LENGTH for row in rows for value in row):
        problem = f"{cut} of its cells were cut to a workbook's limit of {_CELL_LENGTH:,} characters"
        warnings.warn(f"{path}: {problem}; CSV and Parquet keep them whole", TideWarning, stacklevel=3)


def _parquet(draft: Path, frame: "pd.DataFrame") -> None:
    flat = frame.rename(columns=str)
    for name in flat.columns[flat.dtypes == "object"]:
        values = flat[name].map(_flat)
        mixed = len({isinstance(value, str) for value in values.dropna()}) > 1
        flat[name] = values.map(str, na_action="ignore") if mixed else values
    flat.to_parquet(draft, index=False)
