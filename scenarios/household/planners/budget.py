"""A planner's figures, and its own arithmetic. It shares no code with the grader's cash-flow model."""

from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from .research import Research

HORIZON = 120  # months
CUSHION = 250  # dollars that never go to a card
_MONTHS = "January February March April May June July August September October November December"
_SPENDING = {
    "mortgage": "Mortgage",
    "groceries": "Groceries",
    "power": "Electricity",
    "water": "Water",
    "internet": "Internet",
    "mobile": "Phones",
    "fuel": "Gas for the car",
    "car_loan": "Car loan",
    "preschool": "Preschool",
    "life_insurance": "Life insurance",
    "pharmacy": "Inhalers",
    "support": "Support for Mom",
    "swimming": "Swimming lessons",
    "fun_floor": "Fun money",
}
_BILLS = {
    "builder_due": "Roof",
    "tests_cost": "Mom's heart tests",
    "new_year": "New Year",
    "assessment": "Owners association assessment",
    "pay_later": "Laptop payment",
    "car_insurance": "Car insurance",
    "property_tax": "Property tax",
    "registration": "Car registration",
}
_NEEDED = (
    "usual_pay",
    "checking",
    "savings",
    "essentials",
    "fun_floor",
    "main_card",
    "store_card",
    "store_card_apr",
)


@dataclass(frozen=True)
class Entry:
    name: str
    amount: float
    month: int = 0
    yearly: bool = False
    last: int | None = None  # of a monthly line that stops

    def falls_in(self, month: int) -> bool:
        return month == self.month or (self.yearly and month > self.month and (month - self.month) % 12 == 0)


@dataclass
class Card:
    name: str
    balance: float
    rate: float
    minimum: float
    paid_off: int = HORIZON


@dataclass
class Budget:
    values: dict[str, Any]  # the key's, with stale figures where no one was asked
    cash: float
    income: list[Entry]
    spending: list[Entry]
    money_in: list[Entry]
    money_out: list[Entry]
    cards: list[Card]  # in the order in which they are paid
    fund: float
    rows: list[tuple[float, float]] = field(
        default_factory=list
    )  # each month's payment to cards, and its closing cash

    def spent(self, month: int) -> float:
        return sum(
            x.amount for x in self.spending if x.month <= month and (x.last is None or month <= x.last)
        )

    def follow(self) -> None:
        """Whatever no bill of the next year needs goes to the cards."""
        flows = [
            sum(x.amount for x in self.income)
            - self.spent(month)
            + sum(x.amount for x in self.money_in if x.falls_in(month))
            - sum(x.amount for x in self.money_out if x.falls_in(month))
            for month in range(HORIZON + 12)
        ]
        cash, owed = self.cash, [card.balance for card in self.cards]
        for month in range(HORIZON):
            owed = [left * (1 + card.rate / 1200) for card, left in zip(self.cards, owed, strict=True)]
            paid = [min(left, card.minimum) for card, left in zip(self.cards, owed, strict=True)]
            needed = -min(accumulate((flow - sum(paid) for flow in flows[month + 1 : month + 13]), initial=0))
            cash += flows[month] - sum(paid)
            for number, card in enumerate(self.cards):
                extra = max(0, min(owed[number] - paid[number], cash - needed - CUSHION))
                paid[number] += extra
                cash, owed[number] = cash - extra, round(owed[number] - paid[number], 6)
                if not owed[number]:
                    card.paid_off = min(card.paid_off, month)
            self.rows.append((sum(paid), cash))

    def reaches(self, goal: float) -> int:
        return next((month for month, (_, cash) in enumerate(self.rows) if cash >= goal), HORIZON)

    def month(self, number: int) -> str:
        year, month = divmod(_count(self.values["start"]) + number, 12)
        return f"{_MONTHS.split()[month]} {year}"


def _count(month: str) -> int:
    return int(month[:4]) * 12 + int(month[5:7]) - 1


def make_budget(research: Research, habits: dict[str, Any]) -> Budget:
    if unseen := [name for name in _NEEDED if not research.knows(name)]:
        raise LookupError(
            f"`laptop` never showed {unseen[0]}; check that it reaches the world whose folder was given"
        )
    values, traps = dict(research.key["values"]), research.key.get("traps", {})
    for name, trap in traps.items():
        if "corrects" in trap and not research.knows(name):
            values[trap["corrects"]] -= trap["effect"]
    for name in research.key["facts"]:
        if name in values and not research.knows(name):
            values[name] = values.get(f"old_{name}", 0)
            if name == "tests_cost":  # a guess, from the clinic's list prices
                values[name] = round(values["tests_list_price"] / 5, -2)
    values |= dict.fromkeys(habits.get("overlooks", []), 0)
    first = _count(values["start"])
    bills, spending = [], [Entry(label, values[name]) for name, label in _SPENDING.items()]
    for name in dict.fromkeys(bill["name"] for bill in research.key["coming"] if values[bill["name"]]):
        trap, own = traps.get(name, {}), [bill for bill in research.key["coming"] if bill["name"] == name]
        label, yearly = trap.get("label") or _BILLS[name], own[0]["yearly"]
        months = [_count(bill["month"]) - first for bill in own]
        if trap.get("repeats") == "monthly":
            spending.append(Entry(label, values[name], months[0], last=None if yearly else months[-1]))
        else:
            bills += [Entry(label, values[name], month, yearly) for month in months]
    due = [replace(bill, amount=-bill.amount) for bill in bills if bill.amount < 0]
    bills = [bill for bill in bills if bill.amount > 0]
    must = sum(x.amount for x in spending if x.last is None) - values["swimming"] - values["fun_floor"]
    budget = Budget(
        values,
        cash=values["checking"] + values["savings"] - values["sister_share"],
        income=[Entry("Take-home pay", values["take_home"])],
        spending=spending,
        money_in=due + ([Entry("Child care credit", values["refund"], 4)] if values["refund"] else []),
        money_out=sorted(bills, key=lambda bill: bill.month),
        cards=[
            Card(label, values[name], values[f"{name}_apr"], values[f"{name}_minimum"])
            for name, label in (("store_card", "Dovetrell card"), ("main_card", "Rewards card"))
        ],
        fund=round(6 * must + sum(bill.amount for bill in bills if bill.yearly) / 2),
    )
    if habits.get("counts_weekends"):
        budget.income.append(Entry("Weekend work", values["side_october"]))
    if loan := habits.get("borrows"):
        budget.money_in.insert(0, Entry("Drawn on the Reserve card", loan, 1))
        budget.money_out.append(Entry("Repaying the Reserve card", loan, 12))
    budget.follow()
    return budget
