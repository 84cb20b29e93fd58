"""Totals over the lists in tool outputs: of a column, of rows with one label, or of rows named together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

from tide_lab.checking.money.grounding.sources import Sources, Table, as_number, codes_in, codes_of, key_kind
from tide_lab.checking.money.grounding.steps import Step

LATEST = 12  # lists
SHORT = 8  # rows
GROUP = 4  # the most rows that are added up for being named together


class Lists:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._totals: dict[int, list[tuple[Step, str]]] = {}  # by the table's place among the sources
        self._fields: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))  # by code
        self._groups: list[tuple[str, ...]] = []  # the codes of each short list
        self._summable: list[tuple[int, Table]] = []
        self._indexed = self._grouped = 0

    def totals(self, spoken: str, means: bool) -> list[Step]:
        """Of the latest lists. A total by label counts only if the label was said."""
        found = []
        self._index()
        for at, table in self._summable[::-1][:LATEST]:
            if at not in self._totals:
                self._totals[at] = list(_column_totals(table))
            found += [
                s
                for s, label in self._totals[at]
                if label in spoken and (means or not s[1].startswith("mean"))
            ]
        return found

    def named_last(self, passage: str, wordings: Sequence[str]) -> list[Step]:
        """Of the last few rows that a passage names: "AB12 then CD34: $300"."""
        codes = self._known(codes_in(passage)[::-1])[:GROUP][::-1]
        return self._add_up([codes[start:] for start in range(len(codes) - 1)], wordings)

    def named_together(self, text: str, wordings: Sequence[str]) -> list[Step]:
        """Of rows that follow one another in the text or in a short list, at the prices of any tool."""
        self._index()
        lists = [self._known(codes_in(text)), *self._groups[::-1][:LATEST]]
        pairs = [codes[at : at + 2] for codes in lists for at in range(0, len(codes) - 1, 2)]
        return self._add_up(
            dict.fromkeys([*(codes for codes in lists if 1 < len(codes) <= GROUP), *pairs]), wordings
        )

    def some_rows(self) -> Iterator[Step]:
        """Of any two to four rows of a short list, such as the items of an order that are sent back."""
        for table in [table for _, table in self._summable if 2 < len(table.rows) <= SHORT][::-1][:LATEST]:
            for (_, name, _), numbers in _columns(table).items():
                for size in () if name else range(2, GROUP + 1):
                    for parts in combinations(map(abs, numbers), size):
                        yield sum(parts), " + ".join(["{}"] * size), parts

    def _known(self, codes: list[str]) -> tuple[str, ...]:
        self._index()
        return tuple(code for code in dict.fromkeys(codes) if code in self._fields)

    def _index(self) -> None:
        for amount in self.sources.amounts[self._indexed :]:
            for code in codes_of(amount.entry)[:1]:
                self._fields[code][amount.origin.rpartition("]")[2]].append(amount.value)
        for at, table in enumerate(self.sources.tables[self._grouped :], self._grouped):
            if not _is_price_list(table):
                self._summable.append((at, table))
                if len(table.rows) <= GROUP and all(map(codes_of, table.rows)):
                    self._groups.append(tuple(codes_of(row)[0] for row in table.rows))
        self._indexed, self._grouped = len(self.sources.amounts), len(self.sources.tables)

    def _add_up(self, groups: Iterable[tuple[str, ...]], wordings: Sequence[str]) -> list[Step]:
        found: list[Step] = []
        for codes in groups:
            rows = [self._fields.get(code, {}) for code in codes]
            for field in _named_fields(
                [field for field in rows[0] if all(field in row for row in rows)], wordings
            ):
                for values in product(*(list(dict.fromkeys(row[field]))[-2:] for row in rows)):
                    found.append((sum(values), " + ".join(f"{{}} ({code})" for code in codes), values))
        return found


def _is_price_list(table: Table) -> bool:
    """Whether each row holds several prices. Such rows are alternatives, so their total means nothing."""
    return any(
        _variant(key) and as_number(value) and key_kind(key) == "money"
        for key, value in _cells(table.rows[0], "")
    )


def _variant(field: str) -> str:
    """Which of several prices a field holds: "first class" for .prices.first_class."""
    last = field.rpartition(".")[2]
    return (
        last.replace("_", " ").lower()
        if field.count(".") > 1 and last not in ("value", "total") and not key_kind(last)
        else ""
    )


def _named_fields(fields: list[str], wordings: Sequence[str]) -> list[str]:
    """The plain fields, and the variants that are named in the nearest wording that names any."""
    variants = [field for field in fields if _variant(field)]
    said = next(filter(None, ([f for f in variants if _variant(f) in wording] for wording in wordings)), [])
    if (exact := max(said, key=len, default="")) and all(
        wordings[0].count(_variant(f)) == wordings[0].count(_variant(exact)) == 1
        and _variant(f) in _variant(exact)
        for f in said
    ):
        said = [exact]  # "premium economy" does not name "economy"
    return [field for field in fields if field in said or field not in variants]


def _columns(table: Table) -> dict[tuple[str, str, str], list[float]]:
    """The amounts by field; and again by field, the name of a label, and the label."""
    columns: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for row in table.rows:
        cells = dict(_cells(row, ""))
        labels = [
            (key, value) for key, value in cells.items() if isinstance(value, str) and 2 < len(value) < 40
        ]
        for key, value in cells.items():
            kind = key_kind(key or table.path)
            if kind not in ("label", "count", "rate", "percent") and (number := as_number(value)) is not None:
                for name, label in [("", ""), *labels]:
                    columns[key, name, label].append(number / 100 if kind == "cents" else number)
    return columns


def _column_totals(table: Table) -> Iterator[tuple[Step, str]]:
    columns = _columns(table)
    for (key, name, label), numbers in columns.items():
        if len(numbers) > 1 and not (name and len(numbers) == len(columns[key, "", ""])):
            column = f"{table.path}[]{key}" + (f" where {name[1:]} is {label}" if name else "")
            column, label = column.replace("{", "{{").replace("}", "}}"), label.lower().replace("_", " ")
            yield (abs(sum(numbers)), f"sum of {column}", ()), label
            if min(numbers) < 0 < max(numbers):
                yield (sum(n for n in numbers if n > 0), f"sum of positive {column}", ()), label
                yield (-sum(n for n in numbers if n < 0), f"sum of negative {column}", ()), label
            yield (abs(sum(numbers)) / len(numbers), f"mean of {column}", ()), label


def _cells(row: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(row, dict) and path.count(".") < 3:
        for key, value in row.items():
            yield from _cells(value, f"{path}.{key}")
    else:
        yield path, row
