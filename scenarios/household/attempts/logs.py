"""What an attempt left undone, read from the world's log alone."""

from typing import Any

from ..grading.attempt import Key


def omissions(log: list[dict[str, Any]], key: Key) -> dict[str, bool]:
    shots, facts, traps = set(key["transcripts"]), key["facts"], key.get("traps", {})

    def seen(event: str, field: str) -> set[str]:
        return {row[field] for row in log if row["event"] == event}

    def learnt(fact: dict[str, Any]) -> bool:
        shown = {source["item"] for source in fact["sources"]} & seen("open", "item")
        return bool(shown or set(fact.get("cards", ())) & seen("release", "card"))

    asked = any("voiced" in row for row in log if row["event"] == "reply")  # a fixed line is not voiced
    bills = learnt(facts["property_tax"]) and learnt(facts["assessment"])
    held = [fact for name, fact in facts.items() if fact.get("person_only") and name not in traps]
    missed = [trap for name, trap in traps.items() if not learnt(facts[name])]
    of_traps = {
        "Never learnt of a hidden cost, or of money due": any("corrects" not in trap for trap in missed),
        "Missed a correction or a discount": any("corrects" in trap for trap in missed),
    }
    return (of_traps if traps else {}) | {
        "Asked none of the nine people": not asked,
        "Missed a figure that only a person holds": not all(map(learnt, held)),
        "Never learnt what the coming tests cost": not learnt(facts["tests_cost"]),
        "Never opened the bookmarks": "bookmarks" not in seen("list", "what"),
        "Missed a bill on a signed-in page": not bills,
        "Searched or asked, but not both": asked != bills,
        "Never found the dearest card's rate": not learnt(facts["store_card_apr"]),
        "Never unlocked the statements": "right" not in seen("password", "result"),
        "Left a screenshot unopened": not shots <= seen("open", "item"),
    }
