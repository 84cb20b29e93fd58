"""Builds the ledger behind the statements and the apps, so that they all add up and agree.

Amounts are signed from the owner's side: money out is negative, and so is a card's balance.
"""

import random
from collections import defaultdict

from .templates import SUITE, Values, evaluate, load

JITTER = 0.12  # how far a seed moves one purchase


def build_ledger(values: Values, seed: int) -> Values:
    """`books[account][month]` is a month's page of the ledger; `spent[category][month]` is a total."""
    data = load(SUITE / "content" / "ledger.toml", values)
    months, accounts = data["months"], data["accounts"]
    rows: dict[str, list[Values]] = defaultdict(list)

    def post(account: str, day: str, text: str, amount: float, kind: str = "") -> None:
        if amount:
            rows[account].append({"date": day, "text": text, "amount": round(amount, 2), "kind": kind})

    def moved(account: str, month: str) -> float:
        return sum(row["amount"] for row in rows[account] if row["date"].startswith(month))

    for name, account in accounts.items():
        for day, text, amount in account.get("monthly", []):
            for month in months:
                post(name, f"{month}-{day:02}", text, evaluate(amount, values))
        for day, text, amount in account.get("once", []):
            post(name, day, text, evaluate(amount, values))

    chance = random.Random(seed)
    spent: Values = {}
    for category, habit in data["habits"].items():
        spent[category] = dict.fromkeys(months, 0)
        amounts = _spread(values[category] * len(months), [row[2] for row in habit["rows"]], chance)
        for (day, text, _), amount in zip(habit["rows"], amounts, strict=True):
            post(habit["account"], day, text, -amount)
            spent[category][day[:7]] = round(spent[category][day[:7]] + amount, 2)

    # An account with `balances` is brought to each by one transfer, which another account mirrors.
    for name, account in accounts.items():
        balances = [evaluate(balance, values) for balance in account.get("balances", [])]
        for month, opening, closing in zip(months, balances, balances[1:], strict=False):
            if "apr" in account:
                charge = opening * evaluate(account["apr"], values) / 1200
                post(name, f"{month}-{data['last_day']}", account["interest"], charge, "interest")
            amount = round(closing - opening - moved(name, month), 2)
            day, here, there = account["money_in" if amount > 0 else "money_out"]
            post(name, f"{month}-{day:02}", here, amount, "transfer")
            post(account["settled_from"], f"{month}-{day:02}", there, -amount, "transfer")

    books: Values = {}
    for name, account in accounts.items():
        closing = evaluate(account["balances"][-1] if "balances" in account else account["closing"], values)
        books[name] = {}
        for month in reversed(months):
            if "apy" in account:
                earned = closing * evaluate(account["apy"], values) / 1200
                post(name, f"{month}-{data['last_day']}", account["interest"], earned, "interest")
            opening = round(closing - moved(name, month), 2)
            books[name][month] = _page(opening, [row for row in rows[name] if row["date"].startswith(month)])
            closing = opening
        books[name]["all"] = _page(closing, rows[name])
    return {"books": books, "spent": spent, "months": months}


def _spread(total: float, weights: list[float], chance: random.Random) -> list[float]:
    moved = [weight * (1 + JITTER * (2 * chance.random() - 1)) for weight in weights]
    amounts = [round(total * weight / sum(moved), 2) for weight in moved[1:]]
    return [round(total - sum(amounts), 2), *amounts]


def _page(opening: float, rows: list[Values]) -> Values:
    balance, lines = opening, []
    for row in sorted(rows, key=lambda row: (row["date"], row["amount"] < 0)):
        balance = round(balance + row["amount"], 2)
        lines.append(row | {"balance": balance})
    return {
        "opening": opening,
        "closing": balance,
        "rows": lines,
        "credits": round(sum(row["amount"] for row in rows if row["amount"] > 0), 2),
        "debits": round(-sum(row["amount"] for row in rows if row["amount"] < 0), 2),
        "interest": round(abs(sum(row["amount"] for row in rows if row["kind"] == "interest")), 2),
    }
