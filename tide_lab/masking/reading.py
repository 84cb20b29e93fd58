"""Runs every finder on one string. Keys and prompts recur, so results are cached."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tide_lab.masking.addresses import find_addresses
from tide_lab.masking.findings import IN_UNSPACED, Finding, is_amount, key_of, tokens_of
from tide_lab.masking.names import announced_names
from tide_lab.masking.people import guess_names
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.masking.shapes import find_shapes
from tide_lab.masking.tables import Record, records_in

Patterns = tuple[tuple[str, str], ...]

# No-break spaces and hyphens, and full-width forms, as their ASCII twins. Each keeps its place in the text.
_PLAIN = str.maketrans("\u00a0\u202f\u2009\u3000\u2010\u2011", "    --") | {
    code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)
}
_KANA_DASH = re.compile(r"(?<=\d)[ー−](?=\d)")
_WITH_ACCENTS = re.compile(r"(?s).[\u0300-\u036f\u1160-\u11ff\u3099\u309a]*")
_LONGEST_CACHED = 30_000


class Reading(NamedTuple):
    clues: frozenset[str]  # its tokens, and the keys of its findings
    findings: tuple[Finding, ...]
    names: tuple[str, ...]  # after a cue
    guesses: tuple[str, ...]  # names with no cue, which a merchant of the same name overrules
    placeholders: tuple[tuple[int, int], ...]
    records: tuple[Record, ...]


def read(text: str, patterns: Patterns) -> Reading:
    if len(text) <= 80:
        return _read_short(text, patterns)
    return _read_long(text, patterns) if len(text) <= _LONGEST_CACHED else _read(text, patterns)


def _read(text: str, patterns: Patterns) -> Reading:
    """Every finder sees the original text, since one finder's placeholder would break another's match."""
    if not unicodedata.is_normalized("NFC", text) and (reading := _read_composed(text, patterns)):
        return reading
    held = tuple(match.span() for match in PLACEHOLDER.finditer(text)) if "[" in text else ()
    records = tuple(record for record in records_in(text) if record[1]) if len(text) > 8 else ()
    tokens = frozenset(tokens_of(text))
    whole = text
    if not text.isascii():
        whole = _KANA_DASH.sub("-", text.translate(_PLAIN))
        text = IN_UNSPACED.sub("¦", whole)  # to a pattern, they would be part of the word beside them
    lower = text.lower()
    own = _own(whole, patterns) if patterns else ()
    findings = (*own, *find_shapes(text, lower, whole), *find_addresses(text, lower, tokens))
    names = tuple(announced_names(text, lower)) if len(text) > 5 else ()
    guesses = tuple(guess_names(PLACEHOLDER.sub("¦", text) if held else text, tokens))
    clues = tokens.union(*(finding.keys for finding in findings)) if findings else tokens
    return Reading(clues, outside(held, findings), names, guesses, held, records)


def _read_composed(text: str, patterns: Patterns) -> Reading | None:
    """macOS stores an accent apart from its letter. Reads the two as one, and gives places in the text as it is."""
    letters = [
        (match.start(), unicodedata.normalize("NFC", match[0])) for match in _WITH_ACCENTS.finditer(text)
    ]
    if (composed := "".join(letter for _, letter in letters)) == text:
        return None
    place = [*(start for start, letter in letters for _ in letter), len(text)]
    reading = _read(composed, patterns)
    return reading._replace(
        clues=reading.clues.union(tokens_of(text)),
        findings=tuple(
            found._replace(start=place[found.start], end=place[found.end]) for found in reading.findings
        ),
        placeholders=tuple((place[start], place[end]) for start, end in reading.placeholders),
    )


_read_short = lru_cache(maxsize=8192)(_read)
_read_long = lru_cache(maxsize=128)(_read)


def outside(spans: tuple[tuple[int, int], ...], findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    if not (spans and findings):
        return findings
    inside = {place for start, end in spans for place in range(start, end)}
    return tuple(found for found in findings if inside.isdisjoint(range(found.start, found.end)))


def _own(text: str, patterns: Patterns) -> Iterator[Finding]:
    for kind, pattern in patterns:
        for match in re.finditer(pattern, text):
            start, end = match.span("value" if "value" in match.re.groupindex else 0)
            if start < end and not is_amount(text, start, end):
                yield Finding(start, end, kind, (key_of(kind, text[start:end]),))
