"""Decides which words and numbers a `--no-content` page may show. Whatever no rule here allows is withheld."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from tide_lab.checking.money.amounts import read_money
from tide_lab.reporting.quotes import DATE, NUMBER, Records
from tide_lab.reporting.vocabulary import (
    RUN,
    WORD,
    Vocabulary,
    declared_names,
    own_wording,
    runs_of,
    suite_literals,
    words_of,
)
from tide_lab.suites.workspace import Workspace

WITHHELD, AMOUNT = "[withheld]", "[amount]"

_ANCHOR = 3  # words in a row of known wording, at which a withheld stretch ends
_SMALL = 12  # a whole number up to this is taken for a count
_COSTS = re.compile(r"(?i)(?<![a-z])(?:costs?|cap|usd)(?![a-z])")
_UNIT = r"(?:token|second|minute|hour|scenario|trace|label|repeat|call|point|check|night|attempt)s?"
_MEASURED = re.compile(rf"(?i)(?<![a-z])(?!label\b)(?:{_UNIT})(?![a-z])")  # a chart's `label` is a caption
_LAYOUT = ("top", "place", "height", "width")  # fields of a chart that place its marks
_BEFORE_A_UNIT = re.compile(rf"(?:\s(?:to|of|and)\s[−+-]?[\d,.]+)?(?:\s?%|\s(?:[a-z]+\s)?(?:{_UNIT})\b)")
_OTHER_MONEY = re.compile(r"[¥₹₩₽₺₪₦₱] ?\d[\d,.]*")
# Fingerprints, colours, times of day and exponents.
_CODES = re.compile(
    r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{6,64}\b|#[0-9a-fA-F]{6}\b"
    r"|\b\d\d:\d\d(?::\d\d)?\b|(?<=\d)e[-+]\d+"
)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


class Allowed:
    """`shown` is all the text of the executed notebook's outputs."""

    def __init__(
        self, workspace: Workspace, notebook: Any, tables: Iterable[Path], shown: Iterable[str]
    ) -> None:
        literals = {
            text: words_of(text)
            for text in suite_literals(workspace, "\n".join(c.source for c in notebook.cells))
        }
        self._records = records = Records(workspace, tables, Vocabulary([*shown, *literals]).phrases)
        self.vocabulary = known = own_wording(notebook)
        known.add_names([*declared_names(workspace), *records.names])
        # A string in a suite's code is wording, unless the records have it: then it is the suite's data.
        known.add(
            text
            for text, words in literals.items()
            if words not in records.mentioned and records.quoted.isdisjoint(runs_of(words, RUN))
        )
        self._quoted = records.quoted - known.phrases
        everything = "\n".join(shown).casefold()
        names = sorted(
            (name for name in known.numbered if name.casefold() in everything), key=len, reverse=True
        )
        self._names = re.compile(
            "|".join(rf"(?<!\w){re.escape(name)}(?!\w)" for name in names) or "(?!)", re.I
        )

    def text(self, text: str, label: str = "") -> str:
        for edit in reversed(self.edits(text, label)):
            text = text[: edit.start] + edit.text + text[edit.end :]
        return text

    def edits(self, text: str, label: str = "") -> list[Edit]:
        """What to replace, in order. `label` is the name of the text's column, row or field."""
        money = [(found.start, found.end, found.value) for found in read_money(text)]
        edits = [Edit(*found.span(), AMOUNT) for found in _OTHER_MONEY.finditer(text)]
        edits += [
            Edit(start, end, AMOUNT) for start, end, usd in money if not self._is_cost(usd, f"{label} {text}")
        ]
        rest = text
        for start, end, _ in money:
            rest = rest[:start] + " " * (end - start) + rest[end:]
        rest = _blanked(self._names, rest)
        edits += [Edit(*day.span(), WITHHELD) for day in DATE.finditer(rest) if day[0] in self._records.dates]
        rest = _blanked(_CODES, _blanked(DATE, rest))
        for found in NUMBER.finditer(rest):
            value = float(found[0].replace(",", ""))
            if not (_BEFORE_A_UNIT.match(rest, found.end()) or self.number(value, label)):
                edits.append(Edit(*found.span(), AMOUNT))
        edits += self._unknown_stretches(text, rest)
        merged: list[Edit] = []
        for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end, edit.text == AMOUNT)):
            if merged and edit.start < merged[-1].end:
                merged[-1] = merged[-1]._replace(end=max(edit.end, merged[-1].end))
            else:
                merged.append(edit)
        return merged

    def _unknown_stretches(self, text: str, rest: str) -> Iterator[Edit]:
        """From each word that is unknown or quoted, out to the known wording on either side."""
        found = list(WORD.finditer(text))
        words = tuple(word[0].casefold() for word in found)
        bad = {
            at
            for at, word in enumerate(found)
            if rest[word.start()] != " " and not self.vocabulary.has(words[at])
        }
        for length in range(2, RUN + 1):
            for at, run in enumerate(runs_of(words, length)):
                bad.update(range(at, at + length) if run in self._quoted else ())
        if not bad:
            return
        anchored: set[int] = set()
        for at, run in enumerate(runs_of(words, _ANCHOR)):
            places = range(at, at + _ANCHOR)
            if (
                run in self.vocabulary.phrases
                and run not in self._records.mentioned
                and bad.isdisjoint(places)
            ):
                anchored.update(places)
        edges = [-1, *sorted(anchored), len(words)]
        for left, right in pairwise(edges):
            if not bad.isdisjoint(range(left + 1, right)):
                start = found[left].end() if left >= 0 else 0
                end = found[right].start() if right < len(words) else len(text)
                inner = text[start:end]
                start += len(inner) - len(inner.lstrip(" \n:;,."))
                yield Edit(start, end - len(inner) + len(inner.rstrip(" \n:;,.")), WITHHELD)

    def number(self, value: float, label: str = "") -> bool:
        """Whether a bare number can be a rate, a count, or a measure of the eval itself."""
        records, value = self._records, abs(value)
        if _COSTS.search(label):
            return self._is_cost(value, label)
        if not value > 1 or _MEASURED.search(label) or label in _LAYOUT:
            return True
        countable = max(records.traces, records.calls)
        if value % 1 == 0 and value <= max(_SMALL, countable):
            return True
        return round(value, 2) not in records.numbers and value <= (
            100 if value % 1 else max(100, 10 * countable)
        )

    def column(self, values: Sequence[Any], label: str) -> bool:
        """One amount among a column's numbers shows that they all are amounts."""
        return all(self.number(value, label) for value in values if type(value) in (int, float))

    def _is_cost(self, usd: float, wording: str) -> bool:
        """What the eval spent is nobody's finances."""
        records = self._records
        if not _COSTS.search(wording):
            return False
        if any(abs(usd - cost) < 0.005 for cost in records.costs):
            return True
        return 0 <= usd <= records.spent + 0.005 and (usd < 1 or round(usd, 2) not in records.numbers)
