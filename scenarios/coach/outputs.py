"""How the engine's results are written for the model."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from .books import CARD_PAYMENT, Account, Books, CardTerms, Transaction
from .engine import bills
from .engine.bills import Bill
from .engine.income import Paycheck
from .engine.safe_to_spend import Period, Window
from .engine.schedule import GAPS, Stream

Output = dict[str, Any]

TAKE_HOME = "take-home pay, as deposited"
SIMILAR = "how many earlier charges from the same merchant were within 25% of this amount"


def dollars(cents: int) -> float:
    return cents / 100


def freshness(books: Books, since: date | None = None) -> Output:
    """How fresh and complete the data is. `since` is the first day that the answer draws on."""
    first = books.rows[0].day if books.rows else None
    stale = [
        {"account": account.name, "last_updated": account.updated.isoformat()} for account in books.stale
    ]
    gaps = [
        f"the balance of {account.name} is not known" for account in books.accounts if account.balance is None
    ]
    has_card = any(account.kind == "card" for account in books.accounts)
    if not has_card and any(row.category == CARD_PAYMENT for row in books.rows):
        gaps.append("a card is being paid whose own charges are not in the ledger")
    if first is None:
        gaps.append("there are no transactions")
    elif since and since < first:
        gaps.append(f"there is no history before {first}")
    return {
        "as_of": books.today.isoformat(),
        "history_from": first and first.isoformat(),
        "complete": not stale and not gaps,
        "stale": stale,
        "gaps": gaps,
    }


def bill_output(bill: Bill, today: date) -> Output:
    notes = {"billed_to": bill.card, "estimated": bill.estimated, "not_seen_paid_yet": bill.due < today}
    return {
        "payee": bill.payee,
        "kind": bill.kind,
        "due": bill.due.isoformat(),
        "amount": dollars(bill.cents),
        **{key: value for key, value in notes.items() if value},
    }


def paycheck_output(paycheck: Paycheck) -> Output:
    return {
        "source": paycheck.payer,
        "date": paycheck.day.isoformat(),
        "amount": dollars(paycheck.cents),
        "amount_is": TAKE_HOME,
    }


def window_output(window: Window, today: date) -> Output:
    """With its working: the periods' shares, less what is kept for later bills, make the amount."""
    free_now = max(0, window.periods[0].free)
    output: Output = {
        "amount": dollars(window.cents),
        "through": window.end.isoformat(),
        "looks_ahead_to": window.looks_ahead_to.isoformat(),
        "held_back": [bill_output(bill, today) for bill in window.held_back],
        "held_back_total": dollars(sum(bill.cents for bill in window.held_back)),
        "paychecks_counted": [paycheck_output(paycheck) for paycheck in window.paychecks],
        "short_by": dollars(window.short_by),
        "pay_periods": [_period_output(period, today) for period in window.periods],
    }
    if kept := sum(period.share for period in window.periods) - window.cents:
        output["kept_for_a_later_periods_bills"] = dollars(kept)
    if window.paychecks and window.cents > free_now:
        output["not_available_until_paid"] = dollars(window.cents - free_now)
        output["warning"] = (
            f"This amount counts on pay that has not arrived. Before {window.paychecks[0].day}, "
            f"no more than ${dollars(free_now):,.2f} of it is there to spend."
        )
    return output


def _period_output(period: Period, today: date) -> Output:
    return {
        "from": period.start.isoformat(),
        "to": period.end.isoformat(),
        "in_checking" if period.start == today else "pay": dollars(period.money),
        "less_held_back": dollars(period.bills),
        **({"less_unpaid_from_before": dollars(period.carried)} if period.carried else {}),
        "left": dollars(period.free),
        "days": period.days,
        "days_in_this_window": period.days_counted,
        "share": dollars(period.share),
    }


def card_output(card: Account, books: Books) -> Output:
    terms = next((terms for terms in books.card_terms if terms.account == card.name), CardTerms(card.name))
    return {
        "apr_percent": terms.apr,
        "minimum_payment": None if terms.minimum is None else dollars(terms.minimum),
    }


def recurring_output(books: Books) -> Output:
    streams = bills.recurring(books)
    totals: Counter[str] = Counter()
    for stream in streams:
        totals[bills.kind_of(stream.last)] += stream.schedule.a_month(stream.cents)
    return {
        "recurring": [_stream_output(stream, books.today) for stream in streams],
        "monthly_total": dollars(totals.total()),
        "monthly_total_by_kind": {kind: dollars(cents) for kind, cents in totals.most_common()},
    }


def _stream_output(stream: Stream, today: date) -> Output:
    horizon = today + timedelta(GAPS[stream.schedule.cadence][1])
    output: Output = {
        "payee": stream.last.merchant,
        "kind": bills.kind_of(stream.last),
        "amount": dollars(stream.cents),
        "cadence": stream.schedule.cadence,
        "paid_from": stream.last.account,
        "last_date": stream.last.day.isoformat(),
        "next_date": next(
            (day.isoformat() for day in stream.schedule.after(stream.last.day, horizon) if day >= today), None
        ),
    }
    earlier = [row for row in stream.rows[-4:] if row.cents != stream.last.cents]
    if stream.varies:
        output["varies"] = True
    elif earlier:
        output["earlier_amount"] = dollars(-earlier[-1].cents)
        output["changed_on"] = next(row.day for row in stream.rows if row.day > earlier[-1].day).isoformat()
    return output


def anomalies_output(anomalies: list[Output], since: date) -> Output:
    return {"start": since.isoformat(), "anomalies": anomalies, "similar_earlier_charges_means": SIMILAR}


def anomaly_output(charge: Transaction, reason: str, books: Books) -> Output:
    alike = sum(
        row.merchant == charge.merchant
        and row.day < charge.day
        and abs(row.cents - charge.cents) * 4 <= -charge.cents
        for row in books.transactions
    )
    return transaction_output(charge, books) | {"reason": reason, "similar_earlier_charges": alike}


def transaction_output(row: Transaction, books: Books) -> Output:
    holds = [hold for hold in books.rows if hold.pending and books.twins.get(hold.id) == row]
    return {
        "date": row.day.isoformat(),
        "merchant": row.merchant,
        "amount": dollars(abs(row.cents)),
        "direction": "in" if row.cents > 0 else "out",
        "category": row.category,
        "account": row.account,
        "status": "pending" if row.pending else "posted",
        **({"replaced_pending_amount": dollars(abs(holds[0].cents))} if holds else {}),
    }
