"""Reads every file first, and then writes the ledger once."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from filelock import FileLock

import tide_lab as tl

from ..books import Account, Books, CardTerms, Transaction
from ..ledger import Ledger
from .feed import Feed, Told, kind_of, safe_name
from .merging import Merge
from .ofx import read_ofx
from .plaid import missing_pages, read_plaid
from .table import read_table

MOST_BYTES = 50_000_000


def read_file(path: Path, told: Told) -> list[Feed]:
    """By its content, whatever its name."""
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise tl.TideError(f"{path} is over {MOST_BYTES // 10**6} MB; export a shorter period")
    try:
        text = tl.read_text(path)
    except tl.TideError:
        text = ""  # a workbook, or something that the table reader will explain
    if re.search(r"OFXHEADER|<OFX>", text[:2000], re.I):
        return read_ofx(path, text)
    # With a comment or ``` before it, it is still JSON, and its reader says what is wrong.
    if re.match(r"((```|//).*\n)*\s*(\{|\[\s*[{\]])", text[:2000]):
        return read_plaid(path, text)
    return read_table(path, told)


def import_files(
    ledger_path: Path,
    files: Sequence[Path],
    told: Told,
    balance: int | None = None,
    on: date | None = None,
    terms: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """`balance` is the owner's own figure: for a card, what is owed. `terms` are fields of `CardTerms`."""
    try:
        ledger_path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{ledger_path}.lock"):
            return _import(ledger_path, files, told, balance, on, terms or {})
    except (OSError, sqlite3.Error) as error:
        cure = "check the free space, or move a damaged ledger aside and import again"
        raise tl.TideError(f"cannot use {ledger_path}: {error}; {cure}") from None


def _import(
    path: Path, files: Sequence[Path], told: Told, balance: int | None, on: date | None, terms: dict[str, Any]
) -> dict[str, Any]:
    withdrawn = path.with_name("withdrawn.txt")  # so that an older file of Plaid's does not bring them back
    ledger = Ledger(path if path.exists() else None)
    accounts, before = ledger.accounts(), {row.id: row for row in ledger.transactions()}
    old_terms = {known.account: known for known in ledger.card_terms()}
    ledger.close()
    gone = tl.read_text(withdrawn).split() if before and withdrawn.exists() else []
    merge, today = Merge(accounts, before.values(), gone), tl.now().astimezone().date()
    named = safe_name(told.account or "")
    if named:
        known = merge.accounts.get(merge.stored_name(named))
        told = replace(told, card=told.card or (known.kind if known else kind_of(named)) == "card")

    notes, all_feeds = [], []
    for file in files:
        all_feeds += (feeds := read_file(file, told))
        several = len({feed.key or feed.name for feed in feeds} - {None}) > 1
        for feed in feeds:
            feed.kind = feed.kind or ("card" if told.card else None)
            merge.take(feed, f"{named} {feed.name or feed.key[-4:]}" if named and several else named, today)
            notes += [f"{file.name}: {note}" for note in _notes(feed, named)]
    notes += missing_pages(all_feeds)
    if balance is not None:
        _give_balance(merge, named, balance, on or (None if files else today))
    new_terms = []
    if terms:
        card = _one_account(merge, named, "--apr or --minimum-payment")
        if card.kind != "card":
            raise tl.TideError(
                f"--apr and --minimum-payment are for a card, and {card.name} is a {card.kind} account"
            )
        new_terms = [replace(old_terms.get(card.name, CardTerms(card.name)), **terms)]
        notes.append(f"the terms of {card.name} are saved")

    changed = [row for id, row in merge.rows.items() if before.get(id) != row]
    removed = [id for id in before if id not in merge.rows]
    touched = [merge.accounts[name] for name in merge.touched]
    if touched or removed:
        path.touch(mode=0o600)
        ledger = Ledger(path)
        try:
            ledger.add([*touched, *changed, *new_terms], remove=removed)
        finally:
            ledger.close()
    if merge.gone:
        withdrawn.write_text("\n".join(sorted(merge.gone)) + "\n", encoding="utf-8")
    added = sum(row.id not in before for row in changed)
    return {
        "added": added,
        "skipped": merge.skipped,
        "net": (_total(merge.rows.values(), today) - _total(before.values(), today)) / 100,
        "modified": len(changed) - added,
        "removed": len(removed),
        "accounts": [
            vars(account) | {"balance": None if account.balance is None else account.balance / 100}
            for account in touched
        ],
        "notes": list(dict.fromkeys(notes)),
    }


def _notes(feed: Feed, named: str) -> Iterable[str]:
    yield from feed.notes
    if feed.currency not in ("", "USD"):
        yield f"its amounts are in {feed.currency}; the Coach converts nothing, and writes $ before them"
    if feed.source == "table" and feed.lines and not (feed.name or named):
        yield "it names no account; if you have more than one of its kind, import each with --account NAME"


def _one_account(merge: Merge, named: str, flag: str) -> Account:
    names = list(merge.touched) or ([merge.stored_name(named)] if named else list(merge.accounts))
    if len(names) != 1 or names[0] not in merge.accounts:
        known = ", ".join(merge.accounts) or "none yet"
        raise tl.TideError(
            f"{flag} is for one imported account ({known}); give it with --account NAME and no file"
        )
    merge.touched[names[0]] = None
    return merge.accounts[names[0]]


def _give_balance(merge: Merge, named: str, balance: int, on: date | None) -> None:
    account = _one_account(merge, named, "--balance")
    signed = -balance if account.kind == "card" else balance
    merge.accounts[account.name] = replace(account, balance=signed, balance_on=on or account.updated)


def _total(rows: Iterable[Transaction], today: date) -> int:
    """A pending charge and its posted twin count once."""
    return sum(row.cents for row in Books(today, (), tuple(rows)).transactions)
