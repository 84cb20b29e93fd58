"""Single cells: names, flags, and text that a spreadsheet would run."""

import re
import unicodedata

_YES = {"pass", "passed", "yes", "y", "true", "t", "p", "✓", "✔", "✅", "👍"}
_NO = {"fail", "failed", "no", "n", "false", "f", "✗", "✘", "❌", "👎"}
_BIT = re.compile(r"([01])(?:[.,]0*)?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(?:\.\d+)?")


class StoredNumber(str):
    """A number that the file stored as a number, so that its point is a decimal point."""


class CellError(ValueError):
    """A cell that cannot be read, by its position in the column."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def plain_name(name: str) -> str:
    """A column's name without its case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def read_flag(text: str) -> bool | None:
    """Pass, yes, true or 1, and their opposites. A blank is None; anything else is a ValueError."""
    if not (word := unicodedata.normalize("NFKC", text).strip().casefold()):
        return None
    word = word.rstrip(".!\ufe0f")
    if bit := _BIT.fullmatch(word):
        return bit[1] == "1"
    if word in _YES or word in _NO:
        return word in _YES
    raise ValueError(f"{quoted(text)} is neither pass nor fail; write pass or fail, yes or no, or 1 or 0")


def quoted(text: str) -> str:
    """A cell as a one-line message shows it."""
    line = " ".join(text.split())
    return f"'{line[:40]}…'" if len(line) > 40 else f"'{line}'"


def escape_formula(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
