"""A file's cells as text, before anything is known about its header."""

import csv
import io
import math
import re
import threading
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from decimal import Decimal
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange import limits
from tide_lab.exchange.tables.cells import StoredNumber, unescape_formula

MAX_BYTES = 500_000_000  # of a file, and of a workbook once unpacked
MAX_ROWS = 1_048_576  # a spreadsheet's own limit
MAX_COLUMNS = 2_000

_UNCLOSED = 'a quotation mark is never closed; close it, and write one inside a cell as ""'
_FIELD_LIMIT_LOCK = threading.Lock()

Line = tuple[int, list[str]]  # a row that holds something, with its number


def delimited(path: Path, text: str, separator: str, first: int | None = None) -> list[Line]:
    """Splits CSV text into rows. With `first`, it reads only that many and tolerates broken quotes."""
    if first:
        return _lines(path, islice(_records(text, separator, strict=False), first))
    records: list[list[str]] = []
    try:
        records.extend(_records(text, separator, strict=True))
    except csv.Error:
        # A stray quote is harmless, unless it swallows the rows after it.
        broken = len(records)
        records = list(_records(text + "\n", separator, strict=False))
        if any("\n" in cell for record in records[broken:] for cell in record):
            raise TideError(f"{path}, row {broken + 1}: {_UNCLOSED}") from None
    return _lines(path, records)


def streamed(path: Path, file: Iterable[str], separator: str) -> Iterator[Line]:
    number = 0
    try:
        for number, cells in enumerate(_cells(file, separator, strict=True), 1):
            if any(cells):
                yield number, cells
    except csv.Error:
        raise TideError(f"{path}, row {number + 1}: {_UNCLOSED}") from None


def _records(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    return _cells(io.StringIO(text), separator, strict)


def _cells(lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    while (record := _next_record(reader)) is not None:
        yield [_typed_text(cell.strip()) for cell in record]


def _next_record(reader: Iterator[list[str]]) -> list[str] | None:
    """The csv module's limit on a cell is process-wide, so it is raised only while one row is parsed."""
    with _FIELD_LIMIT_LOCK:
        limit = csv.field_size_limit(limits.MAX_RECORD)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(limit)


def _typed_text(cell: str) -> str:
    """Without the two guards that keep a spreadsheet from reinterpreting a cell: '=1 and ="007"."""
    return cell[2:-1] if re.fullmatch(r'="[\d.,/ -]*"', cell) else unescape_formula(cell)


def workbook(path: Path) -> list[list[Line]]:
    """Each sheet that is not hidden."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(entry.file_size for entry in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            sheets = []
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs write wrong ones
                    sheets.append(_lines(path, (_texts(row) for row in sheet.iter_rows(values_only=True))))
            return sheets
    except TideError:
        raise
    except Exception:  # a damaged archive fails in openpyxl with errors of a dozen kinds
        raise TideError(f"{path} is not a whole xlsx workbook; save it again as xlsx or CSV") from None


def parquet(path: Path) -> list[Line]:
    def rows() -> Iterator[Sequence[Any]]:
        size = 0
        for index, batch in enumerate(parquet_batches(path)):
            check_size(path, size := size + batch.nbytes)
            kept = [name for name in batch.schema.names if not name.startswith("__index_level_")]
            yield from [kept] if index == 0 else []
            yield from zip(*(batch[name].to_pylist() for name in kept), strict=True)

    return _lines(path, map(_texts, rows()))


def parquet_batches(path: Path) -> Iterator[Any]:
    """A few rows at a time, since Parquet stores a value that many rows share only once."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            packed, unpacked = path.stat().st_size, 0
            if any(
                limits.too_packed(packed, size) for size in accumulate(_unpacked_sizes(path, file.metadata))
            ):
                raise TideError(f"{path}: {limits.TOO_PACKED}")
            for batch in file.iter_batches(batch_size=64, use_threads=False):
                if batch.nbytes > limits.MAX_RECORD:
                    raise TideError(f"{path}: {limits.TOO_LARGE}")
                if limits.too_packed(packed, unpacked := unpacked + batch.nbytes):
                    raise TideError(f"{path}: {limits.TOO_PACKED}")
                yield batch
    except (pyarrow.ArrowException, OSError):
        raise TideError(f"{path} is not a whole Parquet file; export it again") from None


def _unpacked_sizes(path: Path, metadata: Any) -> Iterator[int]:
    """Sizes that add up to the file's once unpacked. Dictionary-encoded text is measured without being expanded."""
    import pyarrow.compute as pc
    from pyarrow.parquet import ParquetFile

    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [
        (index, group.column(n)) for index, group in enumerate(groups) for n in range(group.num_columns)
    ]
    yield sum(max(chunk.total_uncompressed_size, chunk.num_values) for _, chunk in chunks)
    texts = [
        (index, chunk.path_in_schema)
        for index, chunk in chunks
        if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
    ]
    with ParquetFile(path, read_dictionary=list({name for _, name in texts}), pre_buffer=False) as file:
        for index, name in texts:
            arrays = [
                array
                for column in file.read_row_group(index, [name], use_threads=False)
                for array in column.chunks
            ]
            while arrays:
                array = arrays.pop()
                if hasattr(array, "dictionary"):
                    yield pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
                elif hasattr(array, "values"):  # a list or a map
                    arrays.append(array.values)
                elif hasattr(array, "field"):
                    arrays += array.flatten()


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise TideError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a table; split it")


def _lines(path: Path, records: Iterable[list[str]]) -> list[Line]:
    lines = []
    for number, cells in enumerate(records, 1):
        if number > MAX_ROWS:
            raise TideError(f"{path} is over the limit of {MAX_ROWS:,} rows; split it")
        if any(cells[MAX_COLUMNS:]):
            raise TideError(f"{path}, row {number} is over the limit of {MAX_COLUMNS:,} columns; remove some")
        if any(cells):
            lines.append((number, cells[:MAX_COLUMNS]))
    return lines


def _texts(values: Sequence[Any]) -> list[str]:
    return [_text(value) for value in values]


def _text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ") if value.tzinfo or value.time() != time() else value.date().isoformat()
    if isinstance(value, float) and math.isfinite(value):
        return StoredNumber(f"{value:.15g}")  # as a spreadsheet shows it
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return StoredNumber(value)
    return str(value).strip()
