"""What the words around a figure say of how it was results out. Each function takes lower-case text."""

import re
from functools import lru_cache

from tide_lab.checking.money.grounding.numbers import WORDS

_ADDS = re.compile(
    r"total|\bsum\b|combined|together|\bboth\b|in all|overall|c[oa]mes? to|\bplus\b|add(?:s|ed)? up|includ"
    r"|bring|=|spent|across"
)
_TAKES = re.compile(
    r"differen|refund|remain|\bleft|leav|addition|extra|\bsav(?:e|ing)|\bmore\b|\bless\b|\bover\b|under|short"
    r"|after|\bnet\b|\bowe|\bdue\b|charge|cheaper|increase|decrease|\bup\b|down|exceed|\bgap|\brest\b|spare"
    r"|\bby\b|higher|lower|above|below|\bback\b|upgrad|cushion|\bneed|=|\bpay|balance:|includ"
)
_SHARES = re.compile(
    r"\beach\b|\bper\b|apiece|\ba (?:day|week|month|year|night|person)|/ ?(?:day|w|mo|y|p)|daily|weekly"
    r"|monthly|average|split|half"
)
_COSTS = re.compile(r"paid|original|current|\bnew\b|\bcosts?\b|\bbills\b")
_FREE = re.compile(r"\bfree\b|included|waived|covered|\bno (?:\w+ ){0,2}(?:charge|fee|cost)")
_NONE = re.compile(r"\bno\b|\bnot\b|n't|nothing|\b0 [a-z]")
_COUNT = re.compile(
    rf"(?<![\w$€£.,:/-])(\d{{1,3}}|{'|'.join(WORDS)})"
    r"(?=[ -](?:[a-z-]+ ){0,2}(?:[a-z]{2,}s|people|children|of you|day|week|month|night)\b| ?[x×])"
    r"|(?<![a-z])[x×] ?(\d{1,3})\b|\b(both|twice|half|double)\b"
)
_DAY_OF_MONTH = re.compile(
    r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]{0,4}(?:ry|ch|il|e|y|st|ber)|\.)? \d\d?\b"
)
_PERIODS = [
    (re.compile(rf"(?:\ba |\bper |\beach |\bevery |/ ?){unit}|{adverb}"), re.compile(other), count)
    for unit, adverb, other, count in (
        ("day", "daily", "week", 7),
        ("day", "daily", "month", 30),
        ("week", "weekly", "month", 4),
        ("week", "weekly", "year|annual", 52),
        ("mo", "monthly", "year|annual", 12),
    )
]


def adds(text: str) -> bool:
    return bool(_ADDS.search(text))


def subtracts(text: str) -> bool:
    return bool(_TAKES.search(text))


def shares(text: str) -> bool:
    return bool(_SHARES.search(text))


def costs(text: str) -> bool:
    return bool(_COSTS.search(text))


def any_step(text: str) -> bool:
    return adds(text) or subtracts(text) or shares(text) or "%" in text


def nothing_owed(sentence: str, answer: str) -> bool:
    return bool(_NONE.search(sentence) or _FREE.search(answer))


@lru_cache(maxsize=32)
def counts(text: str) -> list[float]:
    """How many of something there are: "3 nights", "both", "× 2"."""
    words = ["".join(groups) for groups in _COUNT.findall(_DAY_OF_MONTH.sub("", text))]
    return [n for word in words if (n := int(word) if word.isdigit() else WORDS.get(word, 2)) > 1]


@lru_cache(maxsize=32)
def periods(text: str) -> list[float]:
    """12 where the text speaks of a monthly rate and of a year, and so on."""
    return [count for rate, span, count in _PERIODS if span.search(text) and rate.search(text)]
