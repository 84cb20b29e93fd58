"""The amounts that an agent was given: in tool outputs, by the user, and in its prompt."""

import math
import re
from bisect import bisect_left
from collections.abc import Container
from functools import lru_cache
from typing import Any, NamedTuple

from tide_lab.checking.money.grounding.numbers import MONEY_WORD, numbers_in, percentages
from tide_lab.records.trace import ToolCall

_RATE_KEY = re.compile(r"(?:^|_)(?:percent\w*|pct|apr|apy|rate|ratio)(?:_|$)")
_PERCENT_KEY = re.compile(  # never money, as a nightly rate or an exchange rate may be
    r"(?:^|_)(?:percent(?:age)?|pct|ap[ry]|ratio|utili[sz]ation"
    r"|(?:interest|tax|vat|savings?|growth|discount|inflation|return|ap[ry])_rate)s?$|^(?:percent|pct)_"
)
_COUNT_KEY = re.compile(
    r"(?:^|_)(?:count|quantity|qty|num|n|days|weeks|months|years|nights|hours|minutes|seconds|ms|seats|bags|baggages|passengers|stock)(?:_|$)"
)
_NO_MULTIPLIER = re.compile(r"(?i)avail|stock|seconds|[._]ms$")  # nobody pays for the seats that are left
_LABEL_KEY = re.compile(
    r"(?:^|_)(?:id|ids|number|no|zip|zipcode|code|mask|last_?(?:four|4)|version|index|page|age|lat|lon|lng|timestamp|status)$"
    r"|(?:^|_)day_of"
)
_CODE = re.compile(r"\[[A-Z_]+\d+\]|(?<!\w)(?:(?=\w{4})[A-Za-z_]++\d\w*+|\d{5,}+(?!\w))")
_BESIDE_APRIL = {"mar", "may", "Mar", "May", "MAR", "MAY"}
_CALENDAR = {"day": range(1, 32), "month": range(1, 13), "year": range(1900, 2100)}


class Amount(NamedTuple):
    value: float  # without its sign: a debit of -45 is said as $45
    origin: str
    currency: str = ""  # where the source names one
    entry: Any = None  # what holds it, in a list of like entries


class Table(NamedTuple):
    """A list of like entries in a tool's output."""

    path: str
    rows: list[Any]


class Sources:
    """Grows turn by turn, so that no figure rests on what came later."""

    def __init__(self) -> None:
        self.amounts: list[Amount] = []
        self.latest: list[Amount] = []  # of the last turn that brought any from a tool
        self.told: list[Amount] = []  # by the user or the prompt
        self.tables: list[Table] = []
        self.counts: list[float] = []
        self.rates: list[float] = []
        self.found_nothing = False
        self._calls = 0
        self._sorted: list[Amount] = []

    def between(self, low: float, high: float) -> list[Amount]:
        if len(self._sorted) != len(self.amounts):
            self._sorted = sorted(self.amounts, key=lambda amount: amount.value)
        first, last = (
            bisect_left(self._sorted, edge, key=lambda amount: amount.value) for edge in (low, high)
        )
        return self._sorted[first:last]

    def add_text(self, text: str, origin: str, bare: bool, ungrounded: set[float] | None = None) -> None:
        """`ungrounded` figures had no source when the agent said them. A user who repeats one is no source."""
        found = [
            Amount(v, origin, currency)
            for v, currency in numbers_in(text, bare)
            if v not in (ungrounded or ())
        ]
        self.amounts += found
        self.told += [amount for amount in found if amount.currency or amount.value > 12]
        self.rates += percentages(text)

    def add_calls(self, calls: list[ToolCall], repeated: Container[str] = ()) -> None:
        """A call of a `repeated` tool is named by its number in the trace, as in search#3."""
        before = len(self.amounts)
        for call in calls:
            self._calls += 1
            name = f"{call.name}#{self._calls}" if call.name in repeated else call.name
            if call.match != "off-script":
                self._walk(call.data, name, "", None, 0)
                self._walk(call.error, name, "", None, 0)
        self.latest = self.amounts[before:] or self.latest

    def _walk(self, value: Any, path: str, kind: str, record: Any, depth: int) -> None:
        if kind == "percent" and isinstance(value, str) and re.fullmatch(r"-?\d{1,4}(?:\.\d+)?", value):
            value = float(value)
        if isinstance(value, str):
            if kind != "label" and (found := _in_string(value, kind, bool(depth))):
                self.amounts += [Amount(number, path, currency, record) for number, currency in found]
            if "%" in value or "percent" in value:
                self.rates += percentages(value)
        elif isinstance(value, dict) and depth < 40:
            for key, inner in value.items():
                if isinstance(inner, int) and inner in _CALENDAR.get(key, ()):
                    continue
                if isinstance(inner, dict) and len(value) > 1 and _as_code(str(key)):  # entries, keyed by id
                    self._walk(inner, f"{path}[{key}]", kind, inner, depth + 1)
                    continue
                if not isinstance(inner, str) or _may_hold_number(inner):
                    own = key_kind(key) or (kind if kind in ("cents", "count", "money", "percent") else "")
                    if str(key).lower() == "apr" and not _BESIDE_APRIL.isdisjoint(value):
                        own = ""
                    if kind == "cents" and own == "money":
                        own = kind
                    self._walk(inner, f"{path}.{key}", own, record, depth + 1)
            if isinstance(value.get("amount"), int) and str(value.get("currency")) in ("usd", "eur", "gbp"):
                self._walk(
                    value["amount"], f"{path}.amount", "cents", record, depth + 1
                )  # as card processors do
        elif isinstance(value, list) and depth < 40:
            self.found_nothing |= not value
            if len(value) > 1:
                self.tables.append(Table(path, value))
            for index, inner in enumerate(value):
                entry = inner if isinstance(inner, dict) and len(value) > 1 else record
                self._walk(inner, f"{path}[{index}]", kind, entry, depth + 1)
        elif (number := as_number(value)) is not None:
            if kind == "count" and number % 1 == 0:
                self.counts += [number] if number > 1 and not _NO_MULTIPLIER.search(path) else []
            elif kind != "label":
                if kind != "percent":
                    self.amounts.append(
                        Amount(abs(number) / (100 if kind == "cents" else 1), path, "", record)
                    )
                if kind in ("rate", "percent"):
                    self.rates += [abs(number), abs(number) * 100] if abs(number) < 1 else [abs(number)]


def codes_in(text: str) -> list[str]:
    """Flight numbers, order ids and the like. Unlike names, they cannot be put in other words."""
    return [_serial(code) for code in _CODE.findall(text)]


def codes_of(entry: Any) -> list[str]:
    values = entry.values() if isinstance(entry, dict) else ()
    return [code for value in values if isinstance(value, str) and (code := _as_code(value))]


@lru_cache(maxsize=8192)
def _as_code(value: str) -> str:
    return _serial(value) if _CODE.fullmatch(value) else ""


def _serial(code: str) -> str:
    """order_48213 may be said as "order 48213"."""
    tail = code.rpartition("_")[2]
    return tail if tail.isdigit() and len(tail) > 4 else code


def as_number(value: Any) -> float | None:
    if (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and abs(value) < 1e15
        and math.isfinite(value)
    ):
        return value
    return None


@lru_cache(maxsize=4096)
def key_kind(key: Any) -> str:
    """What a field's name says of its number: cents, money, a percent, a rate, a count, a label, or nothing."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[ .#-]", "_", str(key)).lower()
    if re.search(r"(?:^|_)(?:cents|pence|minor)(?:_|$)", name):
        return "cents"
    if _LABEL_KEY.search(name):
        return "label"
    if _PERCENT_KEY.search(name):
        return "percent"
    if _RATE_KEY.search(name):
        return "rate"
    if (
        _COUNT_KEY.search(name)
        and not re.search(r"\d_?days|_in_", name)
        and (name.endswith("count") or not MONEY_WORD.search(name))
    ):
        return "count"
    return "money" if MONEY_WORD.search(name) else ""


@lru_cache(maxsize=8192)
def _may_hold_number(text: str) -> bool:
    return bool(re.search(r"\d", text)) and not re.fullmatch(
        r"[A-Za-z_]+\d+|\d{4}-\d\d-\d\d\S*|\d\d:\d\d\S*|\[\w+\]", text
    )


def _in_string(text: str, kind: str, is_field: bool) -> list[tuple[float, str]]:
    if re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", text):
        if kind == "count" or (is_field and not kind and "." not in text and len(text) > 3):
            return []
        return [(abs(float(text)) / (100 if kind == "cents" else 1), "")]
    return list(numbers_in(text, not is_field or len(text) > 40 or kind == "money"))
