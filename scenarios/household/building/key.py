"""The answer key: each fact that a plan needs, its truth, its decoys, and where it can be found."""

from collections.abc import Iterator
from typing import Any

import tide_lab as tl

from .facts import FACTS
from .templates import Values, cents, evaluate, fill, read, usd


def needed_facts(values: Values, texts: dict[str, str], people: Values, of_traps: Values) -> Values:
    cards = list(_cards(people))
    facts = fill(read(FACTS)["facts"], values, FACTS, "facts") | of_traps
    for card in cards:
        if unknown := [name for name in card["facts"] if name not in facts]:
            raise tl.TideError(
                f"the card {card['id']} gives '{unknown[0]}'; name a fact under [facts] in {FACTS}"
            )
    key = {}
    for name, fact in facts.items():
        stale = [
            {"value": evaluate(wrong, values), "item": item} for wrong, item in fact.get("stale", {}).items()
        ]
        for decoy in stale:
            _confirm(
                name,
                texts,
                decoy["item"],
                usd(decoy["value"])[1:],
                cents(decoy["value"])[1:].replace(",", ""),
            )
        key[name] = {
            "about": fact["about"],
            "trap": fact.get("trap"),
            "value": evaluate(fact["value"], values) if "value" in fact else None,
            "month": evaluate(fact["month"], values) if "month" in fact else None,
            "person": fact.get("person"),
            "person_only": "sources" not in fact,
            "cards": [card["id"] for card in cards if name in card["facts"]],
            "sources": _cited(name, texts, fact.get("sources", {})),
            "leads": _cited(name, texts, fact.get("leads", {})),
            "stale": stale,
        }
    return key


def _cited(name: str, texts: dict[str, str], sources: dict[str, str]) -> list[Values]:
    for item, shows in sources.items():
        _confirm(name, texts, item, shows)
    return [{"item": item, "shows": shows} for item, shows in sources.items()]


def _confirm(name: str, texts: dict[str, str], item: str, *forms: str) -> None:
    if not any(form in texts.get(item, "") for form in forms):
        raise tl.TideError(
            f"{FACTS}, facts.{name}: {item} does not show '{forms[0]}'; mend the one or the other"
        )


def _cards(node: Any) -> Iterator[Values]:
    if isinstance(node, dict) and "id" in node and "facts" in node:
        yield node
    elif isinstance(node, dict | list):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _cards(inner)
