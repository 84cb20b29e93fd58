"""What every reader makes of a file: a feed for each account in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Literal

import tide_lab as tl

Kind = Literal["checking", "savings", "card"]


@dataclass(frozen=True)
class Told:
    """What the owner's flags say, and the ledger already knows, about the files."""

    account: str | None = None
    card: bool = False
    dates: str | None = None
    decimal: str | None = None
    charges: str | None = None  # "positive" or "negative"
    columns: Mapping[str, str] = field(default_factory=dict)  # by role


@dataclass(frozen=True)
class Line:
    day: date
    wording: str
    cents: int  # money in is positive
    category: str = ""
    pending: bool = False
    key: str = ""  # the bank's own id
    replaces: str | None = None  # the key of its pending twin
    revises: bool = False  # it outranks what is stored under its key


@dataclass
class Feed:
    path: Path
    source: Literal["table", "ofx", "plaid"]
    name: str | None = None  # None: the file does not say which account it is
    kind: Kind | None = None
    key: str = ""  # Plaid's id for the account
    lines: list[Line] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)  # keys
    balance: int | None = None
    balance_on: date | None = None
    through: date | None = None  # the last day covered, where the file says
    currency: str = ""
    has_more: bool | None = None  # of a page of /transactions/sync
    total: int = 0  # the transactions on all the pages of /transactions/get
    listed: list[str] = field(default_factory=list)  # the keys of those on this page
    ready: bool | None = None  # whether Plaid had fetched all the history
    notes: list[str] = field(default_factory=list)


def cents(amount: Decimal, place: str) -> int:
    if not amount.is_finite() or abs(amount) >= 10**12:
        raise tl.TideError(f"{place}: {amount} is not an amount of money; mend it")
    return int((amount * 100).to_integral_value(ROUND_HALF_UP))


def kind_of(name: str) -> Kind | None:
    """The kind that an account's name states."""
    if re.search(r"credit ?card|mastercard|amex|^card\b", name, re.I) and "debit" not in name.lower():
        return "card"
    return "savings" if re.search(r"saving|money ?m(ar|r)?ke?t|tagesgeld", name, re.I) else None


def safe_name(name: str) -> str:
    """An account's name, with no more of its number than the last four digits."""

    def last_four(number: re.Match[str]) -> str:
        digits = re.sub(r"\D", "", number[0])
        return digits[-4:] if len(digits) > 4 else number[0]

    return " ".join(re.sub(r"\d(?:[ ~.-]?\d)+", last_four, name).split())


def numbered(kind: Kind | None, number: str) -> str:
    return f"{(kind or 'checking').title()} {re.sub(r'[^0-9A-Za-z]', '', number)[-4:]}".strip()
