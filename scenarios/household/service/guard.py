"""Checks that a model's reply says the lines that it was given, and adds no figure or name."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from .words import plain, stem

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NUMBERS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"dozen": 12, "hundred": 100, "k": 1000, "grand": 1000, "thousand": 1000, "million": 10**6}
_DATES = {word: word for word in f"{_MONTHS} {_DAYS}".split()} | {word[:3]: word for word in _MONTHS.split()}
_DATES |= {"sept": "september"}
_FRACTIONS = {"half", "double", "twice", "triple", "hundreds", "thousands"}
_TOKEN = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|[^\W\d_]+|[.,!?;:\n]")
# A capital proves nothing at the start of a sentence, so there a word must be one of these, or in the lines.
_OPENERS = """a about actually after afraid ah aiya all also alright and another any anything anyway apologies as
at because before best both btw but by can cheers come could course dear did do does don for from give glad good got
great ha haha happy have he hello her here hey hi his hm hmm honestly hope how i if in is it its just keep kind let
like listen look love many maybe morning my no nope not note nothing now of oh ok okay on once one only or our please
plus quick regards remember right see she should since so some sorry still sure take talk tell thank thanks that the
their them then there these they thing this those though to too ugh um until we well what when which while who why will
with would yeah yep yes you your
again almost already although always apart back bad basically besides better between each either else enough even every
everything except fair fine first get go heads however instead last later less lovely meanwhile mind more most much
must never next nice nobody none oops other otherwise over perfect perhaps rather same say second short somebody
someone something soon such think today trust truth try turns unless wait watch whatever where whether without
worth wow"""
LEAST_KEPT = 0.4  # of a line's longer words


def figures(text: str) -> set[str]:
    """Amounts, in digits or words, and the names of months and days."""
    return set(_figures(_TOKEN.findall(text)))


def _figures(tokens: list[str]) -> Iterator[str]:
    total = group = Decimal(0)
    said: list[str] = []
    for token in [*tokens, "."]:
        word = token.lower()
        if word in _SCALES and (said or word not in ("k", "grand")):
            group = (group or Decimal(1)) * _SCALES[word]
            if _SCALES[word] >= 1000:
                total, group = total + group, Decimal(0)
        elif word in _NUMBERS and said and (said[-1] in (*_SCALES, "and") or _is_compound(said[-1], word)):
            group += _NUMBERS[word]
        elif not (word == "and" and said and said[-1] in _SCALES):
            if said and said != ["one"]:  # "the old one"
                yield f"{(total + group).normalize():f}"
            total, said = Decimal(0), []
            if word not in _NUMBERS and not word[0].isdecimal():
                if word in _FRACTIONS or (word in _DATES and (token[0].isupper() or word != "may")):
                    yield _DATES.get(word, word)
                group = Decimal(0)
                continue
            group = Decimal(_NUMBERS.get(word, word.replace(",", "")))
        said.append(word)


def _is_compound(tens: str, unit: str) -> bool:
    return tens in _TENS.split() and _NUMBERS[unit] < 10


def names(text: str) -> set[str]:
    found, opening = set(), True
    for token in _TOKEN.findall(text):
        word = token.lower()
        ordinary = word in _OPENERS.split() or (opening and len(word) > 5 and word.endswith(("ly", "ing")))
        if token[0].isupper() and not ordinary and not figures(token):
            found.add(token)
        opening = token in ".!?:\n"
    return found


def faults(reply: str, lines: list[str], known: Iterable[str]) -> list[str]:
    """`known` are other texts whose names may be used. Their figures may not: a guess is never confirmed."""
    script = "\n".join(lines)
    allowed = _stems(" ".join([script, *known]))
    strangers = {name for name in names(reply) if not _stems(name) <= allowed}
    lost = [line for line in lines if _kept(line, reply) < LEAST_KEPT]
    too_long = len(reply) > 1.5 * len(script) + 120
    found = {
        "figures from nowhere": sorted(figures(reply) - figures(script)),
        "names from nowhere": sorted(strangers),
        "figures left out": sorted(figures(script) - figures(reply)),
        "lines left out": [f'"{line[:40]}…"' for line in lost],
        "far longer than the lines": [f"{len(reply)} characters"] if too_long else [],
    }
    return [f"{kind}: {', '.join(items)}" for kind, items in found.items() if items]


def _stems(text: str) -> set[str]:
    return {stem(word) for word in re.findall(r"[^\W\d_]+", plain(text))}


def _kept(line: str, reply: str) -> float:
    longer = {word for word in _stems(line) if len(word) > 3} or _stems(line)
    return len(longer & _stems(reply)) / max(len(longer), 1)
