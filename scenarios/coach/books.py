"""The ledger as it stood on one day. Money is in integer cents, and money in is positive."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

Cadence = Literal["weekly", "every two weeks", "twice a month", "monthly", "quarterly", "yearly"]

INCOME, TRANSFER, CARD_PAYMENT, UNCATEGORIZED = "income", "transfer", "card payment", "uncategorized"
FRESH_DAYS = 2  # an account that is further behind than this is stale
_SETTLES_IN_DAYS = 5


@dataclass(frozen=True)
class Account:
    name: str
    kind: Literal["checking", "savings", "card"]
    updated: date  # the last day that the bank has reported
    balance: int | None = None  # posted; a card's debt is negative. None: not known
    balance_on: date | None = None  # the day at whose end the balance stood, if not `updated`


@dataclass(frozen=True)
class Transaction:
    id: str
    account: str
    day: date
    merchant: str
    cents: int
    category: str = UNCATEGORIZED
    pending: bool = False
    replaces: str | None = None  # the pending twin's id, where the bank gives it

    @property
    def is_spending(self) -> bool:
        """A purchase or its refund. Moving one's own money is neither, nor is an unexplained deposit."""
        if self.category == UNCATEGORIZED:
            return self.cents < 0
        return self.category not in (INCOME, TRANSFER, CARD_PAYMENT)


@dataclass(frozen=True)
class Statement:
    account: str
    closed: date
    due: date
    cents: int  # owed


@dataclass(frozen=True)
class CardTerms:
    """None is a term that is not known."""

    account: str
    apr: float | None = None  # percent a year, on purchases
    minimum: int | None = None  # the least that must be paid of a statement


@dataclass(frozen=True)
class ConfirmedPay:
    """A paycheck that the owner has described."""

    payer: str
    cents: int
    cadence: Cadence
    payday: date  # any one of them
    second_payday: date | None = None  # the month's other one, for pay that comes twice a month


@dataclass(frozen=True)
class Books:
    today: date
    accounts: tuple[Account, ...]
    rows: tuple[Transaction, ...] = ()  # as the banks sent them, oldest first, twins and all
    statements: tuple[Statement, ...] = ()
    confirmed_pay: tuple[ConfirmedPay, ...] = ()
    card_terms: tuple[CardTerms, ...] = ()

    @cached_property
    def transactions(self) -> tuple[Transaction, ...]:
        """Each charge once."""
        return tuple(row for row in self.rows if row.id not in self.twins)

    @cached_property
    def twins(self) -> dict[str, Transaction]:
        """The posted charge that took each pending one's place, by the pending one's id."""
        found = {row.replaces: row for row in self.rows if row.replaces}
        unclaimed = [row for row in self.rows if not row.pending and not row.replaces]
        for hold in self.rows:
            if hold.pending and hold.id not in found:
                likely = [row for row in unclaimed if _could_settle(hold, row)]
                if likely:
                    found[hold.id] = min(likely, key=lambda row: abs(row.cents - hold.cents))
                    unclaimed.remove(found[hold.id])
        return found

    def account(self, name: str) -> Account:
        return next(account for account in self.accounts if account.name == name)

    def available(self, account: Account) -> int | None:
        """The balance once what is pending has posted. A pending deposit is not yet money."""
        if account.balance is None:
            return None
        holds = (row for row in self.transactions if row.pending and row.account == account.name)
        return account.balance + sum(min(row.cents, 0) for row in holds)

    def between(self, start: date, end: date) -> list[Transaction]:
        return [row for row in self.transactions if start <= row.day <= end]

    @property
    def stale(self) -> list[Account]:
        return [account for account in self.accounts if (self.today - account.updated).days > FRESH_DAYS]


def _could_settle(hold: Transaction, posted: Transaction) -> bool:
    """The same charge a few days on, with a tip of up to 30%."""
    return (
        posted.account == hold.account
        and 0 <= (posted.day - hold.day).days <= _SETTLES_IN_DAYS
        and posted.merchant.casefold() == hold.merchant.casefold()
        and posted.cents * hold.cents > 0
        and abs(hold.cents) * 10 <= abs(posted.cents) * 10 <= abs(hold.cents) * 13
    )
