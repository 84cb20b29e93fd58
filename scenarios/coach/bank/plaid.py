"""Reads the replies of Plaid's /transactions/get and /transactions/sync."""

import json
import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import tide_lab as tl

from .feed import Feed, Kind, Line, cents, safe_name

_LISTS = ("transactions", "added", "modified", "removed", "accounts")
_SPACE = re.compile(r"\s*")


def read_plaid(path: Path, text: str) -> list[Feed]:
    feeds = []
    for page in _pages(path, text):
        if not isinstance(page, dict) or not any(isinstance(page.get(name), list) for name in _LISTS):
            raise tl.TideError(f"{path} is not a reply of Plaid's /transactions/get or /sync; save one whole")
        feeds += _page(path, page)
    return feeds


def _pages(path: Path, text: str) -> Iterator[Any]:
    """One reply, a list of them, one after another, or a bare list of transactions."""
    decoder, at, text = json.JSONDecoder(parse_float=Decimal), 0, text.strip()
    while at < len(text):
        try:
            found, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise tl.TideError(f"{path} is not valid JSON ({error}); save it again") from None
        at = space.end() if (space := _SPACE.match(text, at)) else at
        listed = found if isinstance(found, list) else [found]
        if all(isinstance(entry, dict) and "transaction_id" in entry for entry in listed):
            listed = [{"transactions": listed}]
        yield from listed


def _page(path: Path, page: dict[str, Any]) -> list[Feed]:
    feeds: dict[str, Feed] = {}
    others: set[str] = set()  # loans and investments
    removed = []
    for name in ("accounts", "transactions", "added", "modified", "removed"):
        for number, entry in enumerate(page.get(name) or [], 1):
            place = f"{path}, entry {number} of '{name}'"
            try:
                if name == "removed":
                    removed.append(entry if isinstance(entry, str) else entry["transaction_id"])
                elif name == "accounts" and entry.get("type") in ("loan", "investment", "brokerage"):
                    others.add(entry["account_id"])
                elif name == "accounts":
                    feeds[entry["account_id"]] = _account(path, entry, place)
                elif (key := entry.get("account_id") or "") not in others:
                    feed = feeds.setdefault(key, Feed(path, "plaid", key=key))
                    feed.lines.append(_line(entry, place, revises=name != "added"))
                    feed.currency = entry.get("iso_currency_code") or feed.currency
            except KeyError as error:
                raise tl.TideError(f"{place} has no {error}; save Plaid's reply unchanged") from None
            except (TypeError, ValueError, AttributeError, ArithmeticError):
                raise tl.TideError(
                    f"{place} has a bad date or amount; save Plaid's reply unchanged"
                ) from None
    # A balance is as of the request, which is no earlier than the newest transaction on any account.
    newest = max((line.day for feed in feeds.values() for line in feed.lines), default=None)
    for feed in feeds.values():
        feed.through = newest
    notes = ["loan and investment accounts were left out"] if others else []
    status = page.get("transactions_update_status")
    whole = Feed(path, "plaid", removed=removed, notes=notes, has_more=page.get("has_more"))
    whole.ready = status not in ("NOT_READY", "INITIAL_UPDATE_COMPLETE") if status else None
    if isinstance(total := page.get("total_transactions"), int):
        whole.total, whole.listed = (
            total,
            [str(entry.get("transaction_id")) for entry in page.get("transactions") or []],
        )
    return [*feeds.values(), whole]


def missing_pages(feeds: list[Feed]) -> Iterator[str]:
    """Notes on what Plaid has yet to give, judged over all the files of one import."""
    cure = "so totals will be too low; fetch the rest and import that too"
    if {feed.has_more for feed in feeds} - {None} == {True}:
        yield f"Plaid's reply is one page of several (has_more), {cure}"
    seen, total = (
        len({key for feed in feeds for key in feed.listed}),
        max((feed.total for feed in feeds), default=0),
    )
    if seen < total:
        yield f"Plaid's reply is one page of several, with {seen} of {total} transactions, {cure}"
    if {feed.ready for feed in feeds} - {None} == {False}:
        yield f"Plaid was not ready with all the transactions (NOT_READY, or only the last 30 days), {cure}"


def _account(path: Path, entry: dict[str, Any], place: str) -> Feed:
    kind: Kind = "savings" if entry.get("subtype") in ("savings", "money market", "cd") else "checking"
    kind = "card" if entry.get("type") == "credit" else kind
    name = safe_name(f"{entry.get('name') or kind.title()} {entry.get('mask') or ''}")
    feed = Feed(path, "plaid", name, kind, key=entry["account_id"])
    balances = entry.get("balances") or {}
    if balances.get("current") is not None:
        feed.balance = cents(Decimal(balances["current"]), place) * (-1 if kind == "card" else 1)
        if stood := balances.get("last_updated_datetime"):
            feed.balance_on = date.fromisoformat(stood[:10])
    return feed


def _line(entry: dict[str, Any], place: str, revises: bool) -> Line:
    category = entry.get("personal_finance_category") or {}
    older = entry.get("category") or []
    return Line(
        date.fromisoformat(entry["date"][:10]),
        str(entry.get("merchant_name") or entry.get("name") or ""),
        -cents(Decimal(entry["amount"]), place),  # Plaid writes money out as positive
        category.get("detailed")
        or category.get("primary")
        or (older if isinstance(older, str) else " ".join(older)),
        pending=bool(entry.get("pending")),
        key=str(entry["transaction_id"]),
        replaces=entry.get("pending_transaction_id"),
        revises=revises,
    )
