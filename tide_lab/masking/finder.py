"""Calls the tagger that a suite names in `[masking] finder`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from tide_lab.errors import TideError
from tide_lab.masking.findings import Finding, is_amount, key_of

Finder = Callable[[str], Any]
_KINDS = {"PER": "NAME", "PERSON": "NAME"}  # as taggers call them
_CURE = "it must take a text and return (start, end, kind) for each span"


@lru_cache(maxsize=1024)
def run_finder(finder: Finder, text: str) -> tuple[Finding, ...]:
    """A finder that fails raises, so that nothing is stored half masked. The error quotes no text."""
    try:
        spans = [(int(start), int(end), kind) for start, end, kind in finder(text) or ()]
    except Exception as error:
        raise TideError(f"the [masking] finder failed with {type(error).__name__}; {_CURE}") from error
    found = []
    for start, end, label in spans:
        kind = re.sub("[^A-Z]+", "_", str(label).upper()).strip("_")
        if not kind or not 0 <= start <= end <= len(text):
            raise TideError(f"the [masking] finder gave a span outside its text, or with no kind; {_CURE}")
        kind = _KINDS.get(kind, kind)
        if text[start:end].strip() and not is_amount(text, start, end):
            found.append(
                Finding(start, end, kind, ("" if kind == "NAME" else key_of(kind, text[start:end]),))
            )
    return tuple(found)
