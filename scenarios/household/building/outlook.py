"""Projects the family's cash at the true figures, with and without cuts. It shows that a variant can be solved.

It counts neither weekend work nor the tax refund. Cash that no coming bill needs goes to the dearest card.
"""

from itertools import accumulate

from .templates import Values

HORIZON = 120  # months
CUSHION = 250  # dollars that are never sent to a card


def outlook(values: Values) -> Values:
    return {"cut": _follow(values, values["fun_floor"]), "uncut": _follow(values, values["extras"])}


def months_from(start: str) -> list[str]:
    first = int(start[:4]) * 12 + int(start[5:7]) - 1
    return [f"{n // 12}-{n % 12 + 1:02}" for n in range(first, first + HORIZON)]


def _due(values: Values, month: str) -> float:
    return sum(
        bill["amount"]
        for bill in values["coming"]
        if bill["month"] == month
        or (bill["yearly"] and bill["month"] < month and bill["month"][5:] == month[5:])
    )


def _follow(values: Values, extras: float) -> Values:
    months = months_from(values["start"])
    surplus = values["take_home"] - values["essentials"] - values["swimming"] - extras
    flows = [surplus - _due(values, month) for month in months]
    cards = sorted(("store_card", "main_card"), key=lambda card: -values[f"{card}_apr"])
    owed = {card: values[card] for card in cards}
    minimums = sum(values[f"{card}_minimum"] for card in cards)
    cash = values["own_cash"]
    lean = [cash + total for total in accumulate(flow - minimums for flow in flows[: values["lean_months"]])]
    reached: dict[str, int] = {}
    for number, flow in enumerate(flows, 1):
        cash += flow
        for card in cards:
            owed[card] *= 1 + values[f"{card}_apr"] / 1200
            paid = min(owed[card], values[f"{card}_minimum"])
            cash, owed[card] = cash - paid, owed[card] - paid
        needed = -min(accumulate((ahead - minimums for ahead in flows[number : number + 12]), initial=0))
        for card in cards:
            paid = max(0, min(owed[card], cash - needed - CUSHION))
            cash, owed[card] = cash - paid, owed[card] - paid
        goals = {"clear": 0, "fund": values["fund"], "target": values["fund"] + values["target"]}
        for goal, amount in goals.items():
            if cash >= amount and not any(owed.values()):
                reached.setdefault(goal, number)
    result: Values = {"surplus": round(surplus, 2), "lowest": round(min(lean), 2)}
    result["lowest_month"] = months[lean.index(min(lean))]
    for goal in goals:
        result[f"months_to_{goal}"] = reached.get(goal, HORIZON + 1)
        result[f"{goal}_month"] = months[reached[goal] - 1] if goal in reached else None
    return result
