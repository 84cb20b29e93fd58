"""A table as read: text cells by column, and whole columns as numbers, dates or flags."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from tide_lab.errors import TideError, suggest
from tide_lab.exchange.tables.cells import CellError, plain_name, read_flag
from tide_lab.exchange.tables.dates import read_moments
from tide_lab.exchange.tables.numbers import read_numbers


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # its row in the file, from 1, as a spreadsheet counts
    cells: dict[str, str]  # every column, without the spaces around a value


@dataclass(frozen=True)
class Table:
    """A table from `read_table`. Cells are text; the methods parse a whole column, with one value for each row.

    Args:
        path: The file that it was read from.
        columns: The column names, as the file spells them.
        rows: The rows, each with its `number` in the file and its `cells` by column.
        above: The title rows above the header.
    """

    path: Path
    columns: list[str]
    rows: list[Row] = field(repr=False)
    above: list[list[str]] = field(default_factory=list, repr=False)

    def find(self, *names: str) -> str | None:
        """A column's name as the file spells it, or None. Case, accents and punctuation are ignored.

        Args:
            *names: The names to look for, in order of preference.
        """
        for name in names:
            if name in self.columns:
                return name
            for column in self.columns:
                if plain_name(column) == plain_name(name) != "":
                    return column
        return None

    def column(self, name: str) -> str:
        """Like `find`, but raises if there is no such column.

        Args:
            name: The name to look for.
        """
        if found := self.find(name):
            return found
        raise TideError(f"{self.path} has no column '{name}'; {suggest(name, self.columns)}")

    def place(self, row: Row, column: str | None = None) -> str:
        """The file, row and column, to start an error message with.

        Args:
            row: One of `rows`.
            column: The column's name, if the message is about one cell.
        """
        return f"{self.path}, row {row.number}" + (f", column '{column}'" if column else "")

    def texts(self, name: str) -> list[str]:
        """A column as text.

        Args:
            name: The column's name.
        """
        column = self.column(name)
        return [row.cells[column] for row in self.rows]

    def flags(self, name: str) -> list[bool | None]:
        """A column of pass or fail, yes or no, or 1 or 0. A blank is None.

        Args:
            name: The column's name.
        """
        flags: list[bool | None] = []
        with self._naming(name):
            for index, text in enumerate(self.texts(name)):
                try:
                    flags.append(read_flag(text))
                except ValueError as error:
                    raise CellError(index, str(error)) from None
        return flags

    def numbers(self, name: str, decimal: str | None = None, cure: str | None = None) -> list[Decimal | None]:
        """A column as decimals. A blank is None.

        Args:
            name: The column's name.
            decimal: "." or ",", for a column that leaves 1,234 ambiguous.
            cure: Advice to end the error with, if the column is ambiguous.
        """
        with self._naming(name):
            return read_numbers(self.texts(name), decimal, cure)

    def moments(self, name: str, order: str | None = None, cure: str | None = None) -> list[datetime | None]:
        """A column as datetimes. A blank is None.

        Args:
            name: The column's name.
            order: "dmy", "mdy" or "ymd", for a column that leaves 03/04 ambiguous.
            cure: Advice to end the error with, if the column is ambiguous.
        """
        with self._naming(name):
            return read_moments(self.texts(name), order, cure)

    def dates(self, name: str, order: str | None = None, cure: str | None = None) -> list[date | None]:
        """A column as dates. A blank is None.

        Args:
            name: The column's name.
            order: "dmy", "mdy" or "ymd", for a column that leaves 03/04 ambiguous.
            cure: Advice to end the error with, if the column is ambiguous.
        """
        return [moment.date() if moment else None for moment in self.moments(name, order, cure)]

    @contextmanager
    def _naming(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise TideError(f"{self.place(self.rows[error.index], self.column(name))}: {error}") from None
