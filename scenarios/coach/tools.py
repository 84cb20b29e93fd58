"""The Coach's tools. They only read, and they turn the engine's cents into dollars for the model."""

from collections.abc import Sequence
from datetime import date, timedelta

import tide_lab as tl

from . import parts
from .books import CARD_PAYMENT, TRANSFER, Books, Transaction
from .engine import bills, income
from .engine import insights as findings
from .engine.forecast import Engine
from .engine.schedule import day_of_month
from .outputs import (
    TAKE_HOME,
    Output,
    anomalies_output,
    anomaly_output,
    bill_output,
    card_output,
    dollars,
    freshness,
    paycheck_output,
    recurring_output,
    transaction_output,
    window_output,
)


@tl.tool
def safe_to_spend() -> Output:
    engine, books = parts.current()
    windows, cash = engine.safe_to_spend(books), engine.cash(books)
    if windows is None or cash is None:
        return {
            "error": "The checking balance is not known, so nothing can be priced.",
            "data": freshness(books),
        }
    paychecks = engine.paychecks(books, books.today + timedelta(70))
    return {
        "checking_balance": dollars(cash),
        "next_paycheck": next((paycheck_output(p) for p in paychecks if p.day > books.today), None),
        "late_paychecks": [paycheck_output(p) for p in paychecks if p.day <= books.today],
        "free_before_next_paycheck": dollars(max(0, windows["today"].periods[0].free)),
        **{name: window_output(window, books.today) for name, window in windows.items()},
        "data": freshness(books),
    }


@tl.tool
def account_balances() -> Output:
    _, books = parts.current()
    accounts = []
    for account in books.accounts:
        cents = books.available(account)
        label, sign = ("owed", -1) if account.kind == "card" else ("balance", 1)
        amount = None if cents is None else dollars(sign * cents)
        terms = card_output(account, books) if account.kind == "card" else {}
        accounts.append({"account": account.name, "kind": account.kind, label: amount, **terms})
    return {"accounts": accounts, "data": freshness(books)}


@tl.tool
def search_transactions(query: str = "", start: str = "", end: str = "", limit: int = 20) -> Output:
    _, books = parts.current()
    return searched(books, books.transactions, query, start, end, limit)


@tl.tool
def spending_by_category(start: str = "", end: str = "") -> Output:
    _, books = parts.current()
    first, last = _period(books, start, end)
    if first == last.replace(day=1):  # a month, or its start, is set beside the same days of the one before
        whole = last == day_of_month(last, 31)
        before = day_of_month(first, 1, -1), day_of_month(last, 31 if whole else last.day, -1)
    else:
        before = first - (last - first) - timedelta(1), first - timedelta(1)
    return {
        **_spending(books, first, last),
        "period_before": _spending(books, *before),
        "data": freshness(books, before[0]),
    }


@tl.tool
def upcoming_bills(days: int = 30) -> Output:
    engine, books = parts.current()
    end = books.today + timedelta(days)
    return coming_due(books, engine.bills(books, end), end)


@tl.tool
def pay_schedule(days: int = 62) -> Output:
    engine, books = parts.current()
    incomes, end = engine.incomes(books), books.today + timedelta(days)
    paychecks = engine.paychecks(books, end)
    regular = {row.id for source in incomes for row in source.deposits}
    others = [r for r in income.deposits(books) if r.id not in regular and (books.today - r.day).days <= 90]
    return {
        "regular_pay": [
            {
                "source": source.payer,
                "amount": dollars(source.cents),
                "amount_is": TAKE_HOME,
                "cadence": source.schedule.cadence,
                "a_month": dollars(source.schedule.a_month(source.cents)),
                "confirmed": source.confirmed,
                "last_paid": source.deposits[-1].day.isoformat() if source.deposits else None,
            }
            for source in incomes
        ],
        "through": end.isoformat(),
        "expected": [paycheck_output(p) for p in paychecks if p.day > books.today],
        "late": [paycheck_output(p) for p in paychecks if p.day <= books.today],
        "irregular_income_last_90_days": [transaction_output(row, books) for row in others],
        "data": freshness(books),
    }


@tl.tool
def insights(kind: str) -> Output:
    engine, books = parts.current()
    since = books.today - timedelta(29)
    found: Output
    if kind == "anomalies":
        unusual = [
            anomaly_output(anomaly.charge, anomaly.reason, books)
            | ({"usual_amount": dollars(anomaly.usual)} if anomaly.usual else {})
            for anomaly in findings.anomalies(books, since)
        ]
        found = anomalies_output(unusual, since)
    elif kind == "recurring":
        found = recurring_output(books)
    elif kind == "expenses":
        rows = books.between(since, books.today)
        checking = {account.name for account in books.accounts if account.kind == "checking"}
        moved = [r for r in rows if r.category in (TRANSFER, CARD_PAYMENT) and r.account in checking]
        found = {
            **_spending(books, since, books.today),
            **earned(engine, books, since),
            "transfers_and_card_payments_left_out": dollars(-sum(min(row.cents, 0) for row in moved)),
        }
    else:
        raise ValueError("kind must be anomalies, recurring or expenses")
    return {**found, "data": freshness(books, since)}


def searched(
    books: Books, rows: Sequence[Transaction], query: str, start: str, end: str, limit: int
) -> Output:
    first, last = _period(books, start, end, default_days=90)
    words = query.casefold().split()
    found = [
        row
        for row in reversed(rows)
        if first <= row.day <= last
        and all(word in f"{row.merchant} {row.category} {row.account}".casefold() for word in words)
    ]
    return {
        "start": first.isoformat(),
        "end": last.isoformat(),
        "matches": len(found),
        "total_spent": dollars(-sum(row.cents for row in found if row.is_spending)),
        "transactions": [transaction_output(row, books) for row in found[:limit]],
        "not_shown": max(0, len(found) - limit),
        "data": freshness(books, first),
    }


def coming_due(books: Books, due: list[bills.Bill], end: date) -> Output:
    return {
        "through": end.isoformat(),
        "bills": [bill_output(bill, books.today) for bill in due],
        "total_from_checking": dollars(sum(bill.cents for bill in due if not bill.card)),
        "total_billed_to_cards": dollars(sum(bill.cents for bill in due if bill.card)),
        "data": freshness(books),
    }


def earned(engine: Engine, books: Books, since: date) -> Output:
    regular = {row.id for source in engine.incomes(books) for row in source.deposits}
    rows = [row for row in income.deposits(books) if row.day >= since]
    return {
        "income": dollars(sum(row.cents for row in rows)),
        "income_from": {
            "regular_take_home_pay": dollars(sum(row.cents for row in rows if row.id in regular)),
            "irregular": dollars(sum(row.cents for row in rows if row.id not in regular)),
        },
    }


def _spending(books: Books, start: date, end: date) -> Output:
    return spent(findings.spending(books, start, end), start, end)


def spent(totals: dict[str, int], start: date, end: date) -> Output:
    return {
        "start": start.isoformat(),
        "end": end.isoformat(),
        "total_spent": dollars(sum(totals.values())),
        "categories": {category: dollars(cents) for category, cents in totals.items()},
    }


def _period(books: Books, start: str, end: str, default_days: int | None = None) -> tuple[date, date]:
    """With no start, it goes back so many days, or else to the first of the month."""
    try:
        last = min(date.fromisoformat(end), books.today) if end else books.today
        default = last - timedelta(default_days) if default_days else last.replace(day=1)
        first = date.fromisoformat(start) if start else default
    except ValueError:
        raise ValueError("start and end must be dates, written as YYYY-MM-DD") from None
    if first > last:
        raise ValueError(f"start must be on or before {last}")
    return first, last
