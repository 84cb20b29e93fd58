"""A synthetic household: 13 months of an invented person's money, with the hard cases in it.

Every firm, merchant and person here is made up.
"""

import random
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from .books import (
    CARD_PAYMENT,
    INCOME,
    TRANSFER,
    UNCATEGORIZED,
    Account,
    CardTerms,
    ConfirmedPay,
    Statement,
    Transaction,
)
from .engine.schedule import Schedule, day_of_month
from .ledger import Ledger

FIRST_DAY, LAST_DAY = date(2025, 3, 1), date(2026, 3, 31)
MOMENTS = {
    "before payday": datetime(2026, 3, 10, 18, 30, tzinfo=UTC),
    "ordinary": datetime(2026, 3, 17, 18, 30, tzinfo=UTC),
    "sunday": datetime(2026, 3, 22, 15, 0, tzinfo=UTC),
    "payday at month end": datetime(2026, 3, 31, 18, 30, tzinfo=UTC),
}

CHECKING, SAVINGS, CARD, STORE_CARD = (
    "Everyday Checking",
    "Rainy Day Savings",
    "Juniper Card",
    "Harrowby Card",
)
_PAY = 208_540
_CARD_DAYS = {CARD: (27, 22), STORE_CARD: (1, 26)}  # the statement closes; its payment is due
_MONTHLY = [  # day, account, merchant, lowest and highest cents, category
    (1, CHECKING, "Alderwick Apartments", 165_000, 165_000, "rent"),
    (5, CHECKING, "Tern Mutual Insurance", 11_840, 11_840, "insurance"),
    (12, CHECKING, "Skylark Fiber", 6_500, 6_500, "utilities"),
    (18, CHECKING, "Brennock Power", 7_800, 11_200, "utilities"),
    (20, CHECKING, "Coppergate Auto Loan", 31_275, 31_275, "car loan"),
    (3, CARD, "Ironbark Gym", 3_900, 3_900, "subscriptions"),
    (11, STORE_CARD, "Harrowby Plus", 699, 699, "subscriptions"),
    (19, CARD, "Hummock Music", 1_099, 1_099, "subscriptions"),
    (24, CARD, "Pinwheel Mobile", 5_500, 5_500, "utilities"),
]
_HABITS = [  # chance a day, account, merchant, lowest and highest cents, category
    (0.17, CHECKING, "Fennel Street Market", 4_200, 11_800, "groceries"),
    (0.45, CHECKING, "Kettle & Wren", 475, 475, "coffee"),
    (0.10, CHECKING, "Dunmore Fuel", 3_100, 4_900, "fuel"),
    (0.06, CARD, "Bulkhaven Warehouse", 15_000, 23_000, "groceries"),  # large, and a habit
    (0.12, CARD, "Nonna Pell's", 2_800, 6_200, "dining"),
    (0.12, CARD, "Tamarind Hatch", 1_300, 2_600, "dining"),
    (0.07, CARD, "Quillon Pharmacy", 900, 3_400, "health"),
    (0.11, STORE_CARD, "Harrowby Home", 2_200, 8_500, "shopping"),
    (0.02, CHECKING, "Paylark to Odalys Brandt", 1_500, 6_000, UNCATEGORIZED),
]
_ONE_OFFS = [  # days before the last, account, merchant, cents, category
    (14, CHECKING, "Kettle & Wren", -475, "coffee"),  # two equal coffees on one day are two coffees
    (14, CHECKING, "Kettle & Wren", -475, "coffee"),
    (18, CARD, "Bulkhaven Warehouse", -22_715, "groceries"),  # the largest of the month, and normal
    (20, CARD, "Quillon Pharmacy", -18_640, "health"),  # far above this merchant's norm
    (23, CARD, "Gantry Tickets", -6_400, "entertainment"),  # a real double charge
    (23, CARD, "Gantry Tickets", -6_400, "entertainment"),
    (25, STORE_CARD, "Harrowby Home", 4_299, "shopping"),  # a refund
    (40, STORE_CARD, "Harrowby Home", -4_299, "shopping"),
    (27, CHECKING, "Mossgiel Design", 38_000, INCOME),  # side work, on no schedule
    (76, CHECKING, "Mossgiel Design", 61_500, INCOME),
    (201, CHECKING, "Mossgiel Design", 24_000, INCOME),
    (130, CARD, "Axlewood Garage", -58_420, "car repair"),
]


def household(today: date = LAST_DAY) -> Ledger:
    """The fixed 13 months if they hold this day, as every scenario's do; otherwise 13 that end on it."""
    return build(LAST_DAY if FIRST_DAY <= today <= LAST_DAY else today)


@lru_cache(maxsize=4)
def build(last_day: date, seed: int = 7) -> Ledger:
    life = _Life(last_day, seed)
    for offset in range((last_day - life.first_day).days + 1):
        life.live(life.first_day + timedelta(offset))
    ledger = Ledger()
    ledger.add([*life.accounts(), CardTerms(CARD, 22.49, 3_500), CardTerms(STORE_CARD, 29.99, 2_900)])
    ledger.add(row for row in life.rows if row.day <= life.updated[row.account])
    ledger.add(entry for entry in life.statements if entry.closed <= life.updated[entry.account])
    # The bank's wording for it has changed, so this paycheck is also detected as a stream of its own.
    ledger.add(
        [ConfirmedPay("Larkfield Freight", _PAY, "twice a month", date(2025, 1, 15), date(2025, 1, 31))]
    )
    return ledger


class _Life:
    def __init__(self, last_day: date, seed: int) -> None:
        self.first_day, self.last_day = day_of_month(last_day, 1, -12), last_day
        self.random = random.Random(seed)
        self.opening = {CHECKING: 265_000, SAVINGS: 310_000, CARD: 0, STORE_CARD: 0}
        self.updated = dict.fromkeys(self.opening, last_day) | {STORE_CARD: last_day - timedelta(13)}
        self.paydays = Schedule("twice a month", last_day, (15, 31), -1).between(self.first_day, last_day)
        self.rows: list[Transaction] = []
        self.statements: list[Statement] = []

    def live(self, day: date) -> None:
        days_left = (self.last_day - day).days
        if day in self.paydays:
            wording = "Larkfield Freight Payroll" if days_left > 100 else "LARKFIELD FREIGHT DIR DEP"
            self.post(day, CHECKING, wording, _PAY, INCOME)
        for due, account, merchant, low, high, category in _MONTHLY:
            if day.day == due:
                self.post(day, account, merchant, -self.random.randint(low, high), category)
        if day.day == 9:  # a price rise
            self.post(day, CARD, "Lanternbox Video", -1_299 if days_left > 45 else -1_599, "subscriptions")
        if day.day == 14 and days_left > 150:  # cancelled
            self.post(day, CARD, "Foxglove News", -800, "subscriptions")
        if day.day == 16:
            self.move(day, SAVINGS, "Automatic Savings", 20_000, TRANSFER)
        for chance, account, merchant, low, high, category in _HABITS:
            if self.random.random() < chance:
                self.post(day, account, merchant, -self.random.randint(low, high), category)
        for when, account, merchant, cents, category in _ONE_OFFS:
            if when == days_left:
                self.post(day, account, merchant, cents, category)
        if days_left in (1, 17):  # the bank goes on listing the hold after the charge, with its tip, posts
            hold = Transaction(f"hold-{day}", CARD, day, "Saltmarsh Grill", -7_200, "dining", pending=True)
            posted = Transaction(
                f"bill-{day}", CARD, day + timedelta(2), hold.merchant, -8_640, "dining", replaces=hold.id
            )
            self.rows += [hold, posted]
        self.settle_cards(day)
        self.keep_afloat(day)

    def settle_cards(self, day: date) -> None:
        for card, (closes, due) in _CARD_DAYS.items():
            if day.day == closes and (owed := -self.balance(card, day)) > 0:
                self.statements.append(Statement(card, day, day_of_month(day, due, int(due < closes)), owed))
        for statement in self.statements:
            if statement.due == day:
                self.move(
                    day, statement.account, f"{statement.account} Autopay", statement.cents, CARD_PAYMENT
                )

    def keep_afloat(self, day: date) -> None:
        """Irregular transfers both ways, which are neither pay nor spending."""
        balance = self.balance(CHECKING, day)
        if balance < 10_000:
            self.move(day, SAVINGS, "Online Transfer", (balance // 10_000 - 3) * 10_000, TRANSFER)
        elif day + timedelta(1) in self.paydays and balance > 90_000:
            self.move(day, SAVINGS, "Online Transfer", (balance // 10_000 - 5) * 10_000, TRANSFER)

    def post(self, day: date, account: str, merchant: str, cents: int, category: str) -> None:
        self.rows.append(Transaction(f"t{len(self.rows)}", account, day, merchant, cents, category))

    def move(self, day: date, to: str, wording: str, cents: int, category: str) -> None:
        self.post(day, CHECKING, wording, -cents, category)
        self.post(day, to, wording, cents, category)

    def balance(self, account: str, day: date) -> int:
        posted = (row for row in self.rows if row.account == account and row.day <= day and not row.pending)
        return self.opening[account] + sum(row.cents for row in posted)

    def accounts(self) -> list[Account]:
        return [
            Account(
                name,
                "checking" if name == CHECKING else "savings" if name == SAVINGS else "card",
                updated,
                self.balance(name, updated),
            )
            for name, updated in self.updated.items()
        ]
