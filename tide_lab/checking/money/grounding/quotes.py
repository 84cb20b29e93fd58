"""Finds the amount that a figure quotes. Rejects a match that a long list of amounts would give by chance."""

import re

from tide_lab.checking.money.amounts import Money
from tide_lab.checking.money.grounding.chance_match import Target
from tide_lab.checking.money.grounding.sources import Amount, Sources, codes_in, codes_of, key_kind

FEW_AMOUNTS = 12  # amounts; among so few, coincidence is less of a worry
MAX_QUOTE_CHANCE = 0.01  # above this chance of a false match, the answer must also name the amount's entry

_INDEX = re.compile(r"\[[^.]*\]|#\d+")
_WORD = re.compile(r"[^\W\d_]{3,}")


class QuoteFinder:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._named_now: set[str] = set()
        self._named: set[str] = set()

    def note_codes(self, said: str) -> None:
        """Notes the codes that the user and the agent name in a turn."""
        self._named_now = set(codes_in(said))
        self._named |= self._named_now

    def find(self, money: Money, target: Target, answer: str) -> Amount | None:
        """Prefers the nearest amount, then one whose entry this turn names, then a tool's, then the latest."""
        fits = [
            a for a in self.sources.between(target.low, target.high) if a.currency in ("", money.currency)
        ][::-1]
        if len(fits) > 1:
            fits.sort(
                key=lambda amount: (
                    round(abs(amount.value - target.value), 3),
                    self._named_now.isdisjoint(codes_of(amount.entry)),
                    amount.origin.startswith("the "),
                )
            )
        return next((amount for amount in fits if not self._is_chance(amount, money, target, answer)), None)

    def _is_chance(self, amount: Amount, money: Money, target: Target, answer: str) -> bool:
        if amount.entry is None or len(self.sources.amounts) <= FEW_AMOUNTS:
            return False
        codes = codes_of(amount.entry)
        unnamed = self._named.isdisjoint(codes)
        rounded = unnamed and not (target.is_exactly(amount.value) or money.hedge or money.place != 1)
        other_price = _names_another_price(amount, answer)
        if not (rounded or other_price or (codes and unnamed)):
            return False
        if target.chance(other.value for other in self.sources.between(*target.near)) <= MAX_QUOTE_CHANCE:
            return False
        if other_price:
            return True
        if rounded:  # $84 for one of many entries that costs 84.37: is that entry what is spoken of?
            nearby = _words(answer[max(0, money.start - 120) : money.end + 60])
            labels = " ".join(value for value in amount.entry.values() if isinstance(value, str))
            return nearby.isdisjoint(_words(labels))
        field = _INDEX.sub("", amount.origin)  # was the entry passed over for others of its list?
        return any(
            other.entry
            and self._named.intersection(codes_of(other.entry))
            and _INDEX.sub("", other.origin) == field
            for other in self.sources.amounts
        )


def _names_another_price(amount: Amount, answer: str) -> bool:
    """Whether the amount is one of an entry's prices, by class or size, and the answer names only others."""
    holder, _, name = amount.origin.rpartition("]")[2].lstrip(".").partition(".")
    prices = amount.entry.get(holder)
    if not isinstance(prices, dict) or name not in prices or key_kind(holder) != "money":
        return False
    answer = answer.lower().replace("_", " ")
    said = [key for key in prices if str(key).replace("_", " ").lower() in answer]
    return bool(said) and name not in said and not key_kind(name)


def _words(text: str) -> set[str]:
    return {word[:5] for word in _WORD.findall(text.lower())} - {"the", "and", "for"}
