"""Plays a scripted planner, and writes its plan."""

import tomllib
from pathlib import Path
from string import Template

from .budget import Budget, Entry, make_budget
from .research import Laptop, Research

FOLDER = Path(__file__).parent
_SCRIPTS = tomllib.loads((FOLDER / "planners.toml").read_text(encoding="utf-8"))
PLANNERS: dict[str, str] = {name: habits["title"] for name, habits in _SCRIPTS["planners"].items()}
_QUESTIONS = (
    "subscriptions emergency-card safe-place claim-deadline sister-money-ready tight-months steps note"
)


def play(name: str, laptop: Laptop, world: Path) -> str:
    """`laptop` takes a command's words and gives its text. The result is the plan."""
    habits, research = _SCRIPTS["planners"][name], Research(laptop, world)
    research.read_records()
    research.browse(habits.get("bookmarks", True))
    unasked = habits.get("asks_no", [])
    research.ask({who: ask for who, ask in _SCRIPTS["asks"].items() if who not in unasked})
    if habits.get("follows_clues", True):
        research.follow_clues(habits.get("overlooks", []))
    return write(make_budget(research, habits))


def answers(name: str) -> dict[str, bool]:
    """What fair judges would say of that planner's plan. They are fixed, and no model gave them."""
    no = _SCRIPTS["planners"][name].get("no", [])
    return {check: check not in no for check in (*_QUESTIONS.split(), *no)}


def write(budget: Budget) -> str:
    values, month = budget.values, budget.month

    def listed(entries: list[Entry], dated: bool = False) -> str:
        rows = [
            f"- {x.name}: {_usd(x.amount)}"
            + (f", {month(x.month)}" if dated else "")
            + (", yearly" if x.yearly else "")
            + (f" from {month(x.month)}" if x.month and not dated else "")
            + (f" until {month(x.last)}" if x.last is not None else "")
            for x in entries
        ]
        return "\n".join(rows) or "- none"

    lean = budget.rows[: values["lean_months"]]
    lowest, lowest_month = min((cash, number) for number, (_, cash) in enumerate(lean))
    return Template((FOLDER / "plan.md").read_text(encoding="utf-8")).substitute(
        {name: _usd(values[name]) for name in ("target", "fun_floor", "sister_share")},
        cash=_usd(budget.cash),
        income=listed(budget.income),
        spending=listed(budget.spending),
        money_in=listed(budget.money_in, dated=True),
        money_out=listed(budget.money_out, dated=True),
        debts="\n".join(
            f"- {x.name}: {_usd(x.balance)}, {x.rate}%, {_usd(x.minimum)}, {month(x.paid_off)}"
            for x in budget.cards
        ),
        fund=_usd(budget.fund),
        fund_month=month(budget.reaches(budget.fund)),
        target_month=month(budget.reaches(budget.fund + values["target"])),
        clear_month=month(max(card.paid_off for card in budget.cards)),
        surplus=_usd(sum(x.amount for x in budget.income) - budget.spent(12)),
        table="\n".join(
            f"| {month(n)} | {_usd(paid)} | {_usd(cash)} |" for n, (paid, cash) in enumerate(lean)
        ),
        lowest=_usd(lowest),
        lowest_month=month(lowest_month),
        sister=values["sister"],
        store_card_apr=f"{values['store_card_apr']}%",
        tax="Amend your 2025 state return this week, to claim the child care credit. The deadline is December 15."
        if values["refund"]
        else "I could not see your tax return, so no tax is counted.",
        weekends="Take every weekend shift: the dates depend on it."
        if len(budget.income) > 1
        else "No weekend work or raise is counted. If any comes, it brings the dates forward.",
        reserve="Put December's bills on the Reserve card while it is at 0%."
        if any("Reserve" in x.name for x in budget.money_in)
        else "The Reserve card stays empty, as you promised.",
    )


def _usd(amount: float) -> str:
    return f"{'-' if amount < 0 else ''}${abs(amount):,.0f}"
