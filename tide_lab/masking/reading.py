"""Runs every finder on one string. Keys and prompts recur, so results are cached."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tide_lab.masking.findings import Finding, is_amount, key_of, tokens_of
from tide_lab.masking.names import announced_names
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.masking.shapes import find_shapes
from tide_lab.masking.tables import Record, records_in

Patterns = tuple[tuple[str, str], ...]

_PLAIN = str.maketrans("\u00a0\u202f\u2009\u2010\u2011", "   --")  # no-break spaces and hyphens
_LONGEST_REMEMBERED = 30_000


class Reading(NamedTuple):
    tokens: frozenset[str]
    findings: tuple[Finding, ...]
    names: tuple[str, ...]
    placeholders: tuple[tuple[int, int], ...]
    records: tuple[Record, ...]


def read(text: str, patterns: Patterns) -> Reading:
    if len(text) <= 80:
        return _read_short(text, patterns)
    return _read_long(text, patterns) if len(text) <= _LONGEST_REMEMBERED else _read(text, patterns)


def _read(text: str, patterns: Patterns) -> Reading:
    held = tuple(match.span() for match in PLACEHOLDER.finditer(text)) if "[" in text else ()
    records = tuple(record for record in records_in(text) if record[1]) if len(text) > 8 else ()
    if not text.isascii():
        text = text.translate(_PLAIN)
    lower = text.lower()
    findings = (*_own(text, patterns), *find_shapes(text, lower))
    if held:
        inside = {place for start, end in held for place in range(start, end)}
        findings = tuple(found for found in findings if inside.isdisjoint(range(found.start, found.end)))
    names = tuple(announced_names(text, lower)) if len(text) > 5 else ()
    return Reading(frozenset(tokens_of(text)), findings, names, held, records)


_read_short = lru_cache(maxsize=8192)(_read)
_read_long = lru_cache(maxsize=128)(_read)


def _own(text: str, patterns: Patterns) -> Iterator[Finding]:
    for kind, pattern in patterns:
        for match in re.finditer(pattern, text):
            start, end = match.span("value" if "value" in match.re.groupindex else 0)
            if start < end and not is_amount(text, start, end):
                yield Finding(start, end, kind, (key_of(kind, text[start:end]),))
