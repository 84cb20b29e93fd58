"""The SQLite ledger. The Coach only ever reads it, through `books`."""

import sqlite3
import threading
from collections.abc import Iterable
from dataclasses import astuple, fields, replace
from datetime import date
from pathlib import Path
from typing import Any

from .books import FRESH_DAYS, Account, Books, CardTerms, ConfirmedPay, Statement, Transaction

Entry = Account | Transaction | Statement | ConfirmedPay | CardTerms

_SCHEMA = """
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS accounts (
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('checking', 'savings', 'card')),
    updated DATE NOT NULL,
    balance INTEGER CHECK (typeof(balance) IN ('integer', 'null')),
    balance_on DATE
);
CREATE TABLE IF NOT EXISTS transactions (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts,
    day DATE NOT NULL,
    merchant TEXT NOT NULL,
    cents INTEGER NOT NULL CHECK (typeof(cents) = 'integer'),
    category TEXT NOT NULL,
    pending BOOLEAN NOT NULL,
    replaces TEXT
);
CREATE TABLE IF NOT EXISTS statements (
    account TEXT NOT NULL REFERENCES accounts,
    closed DATE NOT NULL,
    due DATE NOT NULL,
    cents INTEGER NOT NULL CHECK (typeof(cents) = 'integer'),
    PRIMARY KEY (account, closed)
);
CREATE TABLE IF NOT EXISTS confirmed_pay (
    payer TEXT PRIMARY KEY,
    cents INTEGER NOT NULL CHECK (typeof(cents) = 'integer'),
    cadence TEXT NOT NULL,
    payday DATE NOT NULL,
    second_payday DATE
);
CREATE TABLE IF NOT EXISTS card_terms (
    account TEXT PRIMARY KEY REFERENCES accounts,
    apr REAL,
    minimum INTEGER CHECK (typeof(minimum) IN ('integer', 'null'))
);
"""
_TABLES = {
    Account: "accounts",
    Transaction: "transactions",
    Statement: "statements",
    ConfirmedPay: "confirmed_pay",
    CardTerms: "card_terms",
}
_DATES = ("updated", "balance_on", "day", "closed", "due", "payday", "second_payday")
_READERS: dict[str, Any] = {
    **dict.fromkeys(_DATES, date.fromisoformat),
    "pending": bool,
}


class Ledger:
    def __init__(self, path: Path | None = None) -> None:
        """Opens the file, or with no path an empty ledger in memory."""
        self._db = sqlite3.connect(path or ":memory:", check_same_thread=False)
        self._lock = threading.Lock()  # concurrent scenarios share the connection
        self._db.executescript(_SCHEMA)

    def add(self, entries: Iterable[Entry], remove: Iterable[str] = ()) -> None:
        """Makes every change or, if one is refused, none.

        An account goes before its entries. An entry whose key is taken replaces the one that had it.
        `remove` holds the ids of transactions that the bank has withdrawn.
        """
        with self._lock, self._db:
            for entry in entries:
                values = [value.isoformat() if isinstance(value, date) else value for value in astuple(entry)]
                marks = ", ".join("?" * len(values))
                changes = ", ".join(f"{field.name} = excluded.{field.name}" for field in fields(entry))
                table = _TABLES[type(entry)]
                self._db.execute(
                    f"INSERT INTO {table} VALUES ({marks}) ON CONFLICT DO UPDATE SET {changes}", values
                )
            self._db.executemany("DELETE FROM transactions WHERE id = ?", ((id,) for id in remove))

    def accounts(self) -> list[Account]:
        return self._read(Account, "rowid")

    def transactions(self) -> list[Transaction]:
        """As they were written, oldest first."""
        return self._read(Transaction, "day, rowid")

    def commitments(self) -> list[Statement | ConfirmedPay]:
        return self._read(Statement, "closed") + self._read(ConfirmedPay, "rowid")

    def card_terms(self) -> list[CardTerms]:
        return self._read(CardTerms, "rowid")

    def close(self) -> None:
        self._db.close()

    def books(self, today: date) -> Books:
        """What was known at the end of this day: later entries are left out, and balances wound back."""
        rows = self.transactions()
        return Books(
            today,
            tuple(_as_of(account, rows, today) for account in self.accounts()),
            tuple(row for row in rows if row.day <= today),
            tuple(statement for statement in self._read(Statement, "closed") if statement.closed <= today),
            tuple(self._read(ConfirmedPay, "rowid")),
            tuple(self.card_terms()),
        )

    def _read(self, kind: type[Entry], order: str) -> list[Any]:
        with self._lock:
            cursor = self._db.execute(f"SELECT * FROM {_TABLES[kind]} ORDER BY {order}")
            readers = [_READERS.get(column[0]) for column in cursor.description]
            rows = cursor.fetchall()
        found = []
        for row in rows:
            values = [read(v) if read and v is not None else v for read, v in zip(readers, row, strict=True)]
            found.append(kind(*values))
        return found


def _as_of(account: Account, rows: list[Transaction], today: date) -> Account:
    """Carries the balance back or forward, from the day on which it was known, by what posted between."""
    known_on, day = account.balance_on or account.updated, min(today, account.updated)
    if known_on > account.updated and today >= known_on:
        return account
    # Between the last row and a much later balance, nobody knows what was paid.
    if account.balance is None or (known_on - account.updated).days > FRESH_DAYS:
        return replace(account, updated=day, balance=None, balance_on=None)
    posted = (row for row in rows if row.account == account.name and not row.pending)
    change = sum(row.cents * ((row.day <= day) - (row.day <= known_on)) for row in posted)
    return replace(account, updated=day, balance=account.balance + change, balance_on=None)
