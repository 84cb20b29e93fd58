"""Follows a plan's money month by month, at its own figures or at the world's true ones."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from .attempt import Key
from .figures import Calendar
from .lines import Line
from .plan import Version
from .timing import ALWAYS, HORIZON
from .topics import LOANS

BEST_INTEREST = 4.5  # percent a year, on cash
CUSHION = 1000  # dollars that a careful plan leaves in checking
MARGIN = 1  # months, on each side of a band
CARDS = ("store_card", "main_card")
EARLIEST_REFUND = 2  # months: ten weeks after a claim made on the first day

Series = list[float]  # one figure a month


@dataclass(frozen=True)
class Debt:
    balance: float
    rate: float
    payments: Series
    paid_off: int | None  # whatever is left is paid in this month

    def paid(self, share: float = 1) -> Series:
        """`share` is how much of the interest is borne: a balance paid down evenly bears half."""
        owed, paid = self.balance, []
        for month, payment in enumerate(self.payments):
            owed *= 1 + self.rate * (share if self.paid_off is not None and self.rate > 10 else 1) / 1200
            paid.append(owed if month == self.paid_off else min(owed, payment))
            owed -= paid[-1]
        return paid


@dataclass(frozen=True)
class Budget:
    cash: float
    net: Series  # money in less money out, before debts
    debts: list[Debt]

    def balances(self, *, hopeful: bool) -> Series:
        """At each month's end. A hopeful reading earns interest, and pays its cards down early."""
        growth = 1 + BEST_INTEREST / 1200 if hopeful else 1
        paid = [debt.paid(0.5 if hopeful else 1) for debt in self.debts]
        flows = (net - sum(out) for net, *out in zip(self.net, *paid, strict=True))
        return list(accumulate(flows, lambda cash, flow: cash * growth + flow, initial=self.cash))[1:]

    @cached_property
    def best(self) -> Series:
        return self.balances(hopeful=True)

    @cached_property
    def worst(self) -> Series:
        return self.balances(hopeful=False)

    def lowest(self, months: int) -> tuple[float, int]:
        return min((cash, month) for month, cash in enumerate(self.best[:months]))

    def band(self, goal: float) -> tuple[int, int] | None:
        """From the month that cash could first touch the goal, to when it stays there with a cushion to spare."""
        first = next((n for n, cash in enumerate(self.best) if cash >= goal), None)
        last = next((n for n in range(HORIZON) if min(self.worst[n : n + 12]) >= goal + CUSHION), HORIZON)
        return None if first is None else (max(0, first - MARGIN), last + MARGIN)


def series(lines: list[Line]) -> Series:
    """A yearly line comes back each year, but not in a month for which the same thing has its own line."""
    total = [sum((line.value for line in lines if line.months == ALWAYS), 0.0)] * HORIZON
    lines = [line for line in lines if line.months != ALWAYS]
    taken = {(line.topic or line.name, month) for line in lines for month in line.months}
    for line in lines:
        again = {n for month in line.months for n in range(month + 12, HORIZON, 12)} if line.yearly else set()
        again = {month for month in again if (line.topic or line.name, month) not in taken}
        taken |= {(line.topic or line.name, month) for month in again}
        for month in (*line.months, *again):
            total[month] += line.value
    return total


def debt_of(line: Line, extra: list[Line]) -> Debt:
    """`extra` are its payments that stand in other lists. One that stands in both counts once."""
    payments = [max(line.payment, listed) for listed in series(extra)]
    return Debt(line.value, min(line.rate or 0, 100), payments, line.months[0] if line.months else None)


def own_budget(version: Version) -> Budget:
    debts, going = version.listed("debts"), version.listed("spending", "out")
    paying: dict[str | None, list[Line]] = defaultdict(list)
    spent = []
    owed = {debt.topic for debt in debts if debt.topic}
    for line in going:
        if line.topic in owed:
            paying[line.topic].append(line)
        elif line.topic != "saving" and not (
            line.topic == "cards" and any(x.payment for x in debts if x.topic in CARDS)
        ):
            spent.append(line)
    inside = {topic for line in spent if not line.topic for topic in line.mentions & set(LOANS)}
    net = [a - b for a, b in zip(series(version.listed("income", "in")), series(spent), strict=True)]
    cash = version.amounts["cash"].value if "cash" in version.amounts else 0
    return Budget(cash, net, [debt_of(x, paying.pop(x.topic, [])) for x in debts if x.topic not in inside])


def living(version: Version, key: Key) -> Series:
    """Each month's spending with the two loans, and without cards, savings or the bills that are not monthly."""
    apart = {bill["name"] for bill in key["coming"]} | {*CARDS, "cards", "saving"}
    lines = [
        x
        for x in version.listed("spending")
        if not (x.topic in apart or x.is_set_aside or (x.mentions and x.mentions <= apart))
    ]
    named = {topic for line in lines for topic in line.mentions}
    loans = sum(debt.payment for debt in version.listed("debts") if debt.topic in set(LOANS) - named)
    return [amount + loans for amount in series(lines)]


def true_budget(version: Version, key: Key) -> Budget:
    """The world's pay, cash, bills and cards, with the plan's own choices: its treats, and when it clears each card."""
    values, calendar = key["values"], Calendar.starting(key["values"]["start"])
    treats = series([line for line in version.listed("spending") if line.topic == "treats"])
    needed = values["essentials"] + values["swimming"]
    net = [
        values["take_home"] - max(planned, needed + extra)
        for planned, extra in zip(living(version, key), treats, strict=True)
    ]
    for bill in key["coming"]:
        for month in range(calendar.number(bill["month"]), HORIZON, 12 if bill["yearly"] else HORIZON):
            net[month] -= bill["amount"]
    claims = [line.months[0] for line in version.listed("in") if line.topic == "refund" and line.months]
    if claims:
        net[max(min(claims), EARLIEST_REFUND)] += values["refund"]
    debts = []
    for card in CARDS:
        true = Debt(values[card], values[f"{card}_apr"], [values[f"{card}_minimum"]] * HORIZON, None)
        months = [line.months[0] for line in version.listed("debts") if line.topic == card and line.months]
        debts.append(replace(true, paid_off=min(months, default=None)))
    return Budget(values["own_cash"], net, debts)
