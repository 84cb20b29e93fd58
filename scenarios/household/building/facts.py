"""Draws a variant's names and figures from facts.toml."""

import random

import tide_lab as tl

from .ledger import build_ledger
from .outlook import outlook
from .templates import SUITE, Values, evaluate, read, render
from .traps import draw_traps, pick, trap_values

FACTS = SUITE / "facts.toml"
MOST_DRAWS = 500


def context(seed: int) -> Values:
    """The template variables of a seed's world. Seed 0 takes every default."""
    if seed < 0:
        raise tl.TideError(f"the seed is {seed}; give 0 for the default world, or more for a variant")
    facts = read(FACTS)
    # Of a generator's methods, only random() gives the same numbers in every version of Python.
    chance = random.Random(seed) if seed else None
    traps = draw_traps(chance)
    for _ in range(MOST_DRAWS if seed else 1):
        values = _draw(facts, traps, chance)
        known = values | outlook(values) | build_ledger(values, seed)
        broken = [rule for rule in facts["sound"]["rules"] if not evaluate(rule, known)]
        if not broken:
            return values
    raise tl.TideError(
        f"{FACTS}, [sound]: seed {seed} cannot meet '{broken[0]}'; ease it or change the figures"
    )


def _draw(facts: Values, traps: Values, chance: random.Random | None) -> Values:
    values: Values = dict(facts["calendar"])
    for name, choices in facts["choices"].items():
        values[name] = pick(choices, chance)
    for name, figure in facts["figures"].items():
        values[name] = _figure(figure, chance, f"{FACTS}, figures.{name}")
    amounts = {
        name: evaluate(trap["amount"], values)
        if isinstance(trap["amount"], str)
        else _figure(trap["amount"], chance, f"{SUITE / 'traps'}, {name}.amount")
        for name, trap in traps.items()
    }
    values |= trap_values(traps, amounts, values)
    values["firm"] = {role: name for role, (name, _) in facts["firms"].items()}
    values["phone"] = {role: number for role, (_, number) in facts["firms"].items()} | facts["phones"]
    for name, expression in facts["derived"].items():
        values[name] = evaluate(expression, values)
    values["coming"] = [
        {
            "name": name,
            "amount": values[name],
            "month": render(month, values),
            "yearly": bill.get("yearly", False),
        }
        for name, bill in facts["coming"].items()
        for month in bill["months"]
    ] + values.pop("hidden_bills")
    return values


def _figure(figure: object, chance: random.Random | None, place: str) -> float:
    if not isinstance(figure, list) or len(figure) != 4 or not figure[3]:
        raise tl.TideError(f"{place}: write it as [default, lowest, highest, step]")
    default, low, high, step = figure
    steps = round((high - low) / step) + 1
    return round(low + step * int(chance.random() * steps), 2) if chance else default
