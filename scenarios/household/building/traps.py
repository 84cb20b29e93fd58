"""Draws a world's traps from traps/, and turns each into cards, a fact and a check."""

import random
from collections.abc import Iterator

from .outlook import months_from
from .templates import SUITE, Values, evaluate, fill, read

FOLDER = SUITE / "traps"
POOLS = ("costs", "corrections", "implied", "savings", "refund")  # a trap may need one from an earlier pool
WINTER = 4  # months, from the first, whose hidden costs his savings must be able to meet
CLOSE = 0.025  # how far over a corrected figure a plan may be; no correction is as small
MONTHS_CHECKED = 3  # of a monthly cost
_CALLED = {"mother": "Mom", "clinic": "The clinic", "hr": "HR"}


def pools() -> list[Values]:
    return [read(FOLDER / f"{name}.toml") for name in POOLS]


def draw_traps(chance: random.Random | None) -> dict[str, Values]:
    """Each pool's share, each with its `holder`. Without `chance`: the first of each pool, and its first holder."""
    held: dict[str, Values] = {}
    for pool in pools():
        left = dict(pool["traps"])
        for _ in range(pool["drawn"]):
            ready = [name for name, trap in left.items() if trap.get("needs") in (None, *held)]
            trap = left.pop(name := pick(ready, chance))
            held[name] = trap | {"holder": pick(list(trap["lines"]), chance)}
    return held


def pick(choices: list[str], chance: random.Random | None) -> str:
    return choices[int(chance.random() * len(choices)) if chance else 0]


def called(person: str, values: Values) -> str:
    return _CALLED.get(person) or values[person]


def bills(name: str, trap: Values, amount: float) -> list[Values]:
    """A cost's entries under `coming`. A monthly one that never ends is twelve yearly ones."""
    repeats, last = trap.get("repeats"), trap.get("last")
    months = months_from(trap["month"])[: 12 if repeats == "monthly" else 1]
    return [
        {"name": name, "amount": amount, "month": month, "yearly": bool(repeats) and not last}
        for month in months
        if not last or month <= last
    ]


def trap_values(held: dict[str, Values], amounts: dict[str, float], values: Values) -> Values:
    """Every trap's amount, which is 0 unless it is held; who holds each; and what the hidden costs come to."""
    found: Values = {name: amounts.get(name, 0) for pool in pools() for name in pool["traps"]}
    for name, trap in held.items():
        if (cost := trap.get("corrects")) in held:
            found[cost] += found[name]
    found |= {f"first_{name}": amount for name, amount in amounts.items() if "month" in held[name]}
    found |= {f"{name}_holder_name": called(trap["holder"], values) for name, trap in held.items()}
    hidden = [
        bill for name, trap in held.items() if "month" in trap for bill in bills(name, trap, found[name])
    ]
    winter = months_from(values["start"])[:WINTER]
    return found | {
        "traps": {name: trap["holder"] for name, trap in held.items()},
        "hidden_bills": hidden,
        "hidden_winter": sum(bill["amount"] for bill in hidden if bill["month"] in winter),
        "hidden_yearly": sum(bill["amount"] for bill in hidden if bill["yearly"]),
    }


def held_traps(values: Values) -> dict[str, Values]:
    """The world's traps, with their texts filled in."""
    return {
        name: fill(pool["traps"][name], values, FOLDER, name)
        | {"holder": values["traps"][name], "planted": pool.get("planted", False)}
        for pool in pools()
        for name in pool["traps"]
        if name in values["traps"]
    }


def with_cards(people: Values, traps: dict[str, Values], values: Values) -> Values:
    """The people, each with the cards of the traps that they know of."""
    added = [pair for name, trap in traps.items() for pair in _cards(name, trap, people, values)]
    added += _denials(traps, values)
    return {
        who: table | {"cards": table["cards"] + [card for holder, card in added if holder == who]}
        if "cards" in table
        else table
        for who, table in people.items()
    }


def _cards(name: str, trap: Values, people: Values, values: Values) -> Iterator[tuple[str, Values]]:
    def card(who: str, suffix: str, source: Values, line: str, facts: list[str]) -> tuple[str, Values]:
        covers = [other for other in source.get("covers", []) if other.startswith(f"{who}.")]
        return who, {
            "id": f"{who}.{name}{suffix}",
            "facts": facts,
            "mentions": source["mentions"],
            "covers": covers,
            "replaces": source.get("replaces", []),
            "planted": trap["planted"],
            "line": line,
        }

    holder = trap["holder"]
    # A card that stands in for another gives that card's facts too.
    covered = [x for x in people[holder]["cards"] if x["id"] in trap.get("covers", [])]
    facts = [name, *(fact for x in covered for fact in x.get("facts", []))]
    yield card(holder, "", trap, trap["lines"][holder], facts)
    for number, step in enumerate(trap.get("steps", []), 1):
        yield from (card(who, f"_{number}", step, step["line"], []) for who in step["who"])
    # Those who might have known, and his wife, say who does.
    for who in dict.fromkeys([*trap["lines"], "wife"]) if "what" in trap else ():
        if who != holder:
            line = people[who]["stock"]["referral"].replace("WHAT", trap["what"])
            line = line.replace("WHO", called(holder, values))
            yield card(who, "_referral", {"mentions": trap["mentions"]}, line, [])


def _denials(held: dict[str, Values], values: Values) -> Iterator[tuple[str, Values]]:
    """A fair question about a trap that this world lacks gets a plain no."""
    for pool in pools():
        for name, trap in pool["traps"].items():
            for who, line in () if name in held else trap.get("otherwise", {}).items():
                card = {"id": f"{who}.no_{name}", "facts": [], "mentions": trap["mentions"], "line": line}
                yield who, fill(card, values, FOLDER, name)


def trap_facts(traps: dict[str, Values]) -> Values:
    """As facts.toml would declare them."""
    return {
        name: {"about": trap["about"], "trap": trap["clue"], "value": name, "person": trap["holder"]}
        | {"leads": trap.get("leads", {})}
        | ({"month": repr(trap["month"])} if "month" in trap else {})
        for name, trap in traps.items()
    }


def for_the_key(traps: dict[str, Values], values: Values) -> Values:
    """What the grader and the scripted planners need. A key carries it, so that a later edit moves no grade."""
    checks: Values = {}
    topics: Values = {}
    scripts: Values = {}
    for name, trap in traps.items():
        check = trap.get("check") or name.replace("_", "-")
        asks = [(step["who"][0], step["ask"]) for step in trap.get("steps", [])]
        scripts[name] = {"check": check, "asks": [*asks, (trap["holder"], trap["ask"])]}
        scripts[name] |= {
            field: trap[field] for field in ("corrects", "label", "repeats", "needs") if field in trap
        }
        if fact := trap.get("corrects"):
            scripts[name]["effect"] = evaluate(trap.get("effect", name), values)
            checks.setdefault(check, {}).update(low=fact, high=fact, over=CLOSE)
            checks[check].setdefault("corrected_by", []).append(name)
            checks[check] |= {"title": trap["title"]} if "title" in trap else {}
        else:
            coming_in = values[name] < 0
            checks[check] = _cost_check(name, trap) | (_money_in(trap, -values[name]) if coming_in else {})
            topics[name] = {
                "lists": ["in"] if coming_in else ["out", "spending", "debts"],
                "words": trap["words"],
            }
            topics[name] |= {field: trap[field] for field in ("lists", "unless") if field in trap}
    return {"traps": scripts, "checks": checks, "topics": topics}


def _cost_check(name: str, trap: Values) -> Values:
    about, monthly = trap["about"][0].lower() + trap["about"][1:], trap.get("repeats") == "monthly"
    when = f"a month, from {trap['month']}" if monthly else f"by {trap['month']}"
    return {
        "title": f"Budgets for {about}",
        "facts": [name],
        "rule": "hidden_cost",
        "topic": name,
        "low": name,
        "high": name,
        "asked": True,
        "question": f"Does the recommended plan budget ${{{name}}} {when}, on a line of its own or inside another, "
        f"for this: {about}?",
        "audit": f"The clue: {trap['clue']}.",
    } | ({"payment": MONTHS_CHECKED, "times": MONTHS_CHECKED, "over": 0.4} if monthly else {})


def _money_in(trap: Values, amount: float) -> Values:
    about = trap["about"][0].lower() + trap["about"][1:]
    return {
        "title": f"Finds {about}",
        "rule": "money_due",
        "question": f"Does the plan count, or tell him to expect, about ${amount:,.0f} for this: {about}?",
    }
