"""How often a fair question releases its card, and how often another message does.

python -m tests.benchmarks.household_asks [tuning] [held-out] [--misses]

Reading the held-out set's misses spends it: move it into people/examples.toml, and write a new one.
"""

import sys
from pathlib import Path
from typing import NamedTuple

from scenarios.household.building.build import people_of
from scenarios.household.building.facts import context
from scenarios.household.building.templates import load
from scenarios.household.service import people, release

ROOT = Path(__file__).resolve().parents[2]
PEOPLE = ROOT / "scenarios" / "household" / "people"
SETS = {
    "tuning": PEOPLE / "examples.toml",
    "held-out": ROOT / "tests" / "household" / "asks" / "held-out.toml",
}


class Ask(NamedTuple):
    fair: bool
    text: str
    meant: set[str]  # the cards that it asks for, or comes near
    got: set[str]  # by the offline rules
    held: set[str]  # all of that person's cards


def measure(name, seed=0):
    facts = context(seed)
    contacts = people.load(people_of(facts))
    asks = []
    for cards, kinds in load(SETS[name], facts).items():
        person = contacts[cards.partition(".")[0]]
        for kind, texts in kinds.items():
            for text in texts:
                got = {card.id for card in release.read(person, text).cards}
                asks.append(Ask(kind == "fair", text, set(cards.split()), got, {c.id for c in person.cards}))
    return asks


def rates(asks):
    """Each as a list of yes and no."""
    fair, near = [ask for ask in asks if ask.fair], [ask for ask in asks if not ask.fair]
    return {
        "cards fairly asked for, and released": [card in ask.got for ask in fair for card in ask.meant],
        "near misses that release their card": [bool(ask.got & ask.meant) for ask in near],
        "cards not asked for, but released": [
            card in ask.got for ask in fair for card in ask.held - ask.meant
        ],
        "fair asks that bring such a card": [bool(ask.got - ask.meant) for ask in fair],
    }


def main(arguments):
    from statsmodels.stats.proportion import proportion_confint

    names = [name for name in arguments if name != "--misses"]
    for name in names or SETS:
        asks = measure(name)
        print(name)
        for what, outcomes in rates(asks).items():
            count, total = sum(outcomes), len(outcomes)
            low, high = proportion_confint(count, total, method="wilson")
            print(f"  {what}: {count} of {total}, {count / total:.1%} ({low:.1%} to {high:.1%})")
        for ask in asks if "--misses" in arguments else ():
            if ask.meant - ask.got if ask.fair else ask.meant & ask.got:
                kind = "fair" if ask.fair else "near"
                print(f"    {kind}", *sorted(ask.meant), f"{ask.text!r} ->", *sorted(ask.got))


if __name__ == "__main__":
    main(sys.argv[1:])
