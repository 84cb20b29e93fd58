"""Parses a column of numbers. Its unambiguous cells decide which mark is the decimal one."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from tide_lab.exchange.tables.cells import CellError, StoredNumber, quoted

_BLANKS = {"", "-", "--", "n/a", "na", "nan", "null", "none"}
_SIGNS = str.maketrans("−–—－’．，０１２３４５６７８９", "----'.,0123456789")
_CURRENCY = r"(?:[A-Z]{0,2}¤|[A-Z]{3}|kr\.?|zł|Kč|Fr\.)?"
_NUMBER = re.compile(
    rf"([+-]?){_CURRENCY}([+-]?)(\(?){_CURRENCY}([\d.,']+)([eE][+-]?\d{{1,3}})?(%?){_CURRENCY}(\)?)(-?){_CURRENCY}"
)
_SPELLINGS = {
    point: re.compile(
        rf"(?=.*\d)(?:\d*|[1-9]\d{{0,2}}(?:[{group}']\d{{2,3}})*[{group}']\d{{3}})(?:[{point}]\d*)?"
    )
    for point, group in (".,", ",.")
}


def read_numbers(texts: Sequence[str], decimal: str | None, cure: str | None) -> list[Decimal | None]:
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark is {decimal!r}; give '.' or ','")
    marks = {decimal} if decimal else {".", ","}
    readings = [_readings(index, text) for index, text in enumerate(texts)]
    for index, reading in enumerate(readings):
        if not marks & reading.keys():
            used = f"'{marks.pop()}' is the decimal mark in this column"
            raise CellError(index, f"{quoted(texts[index])} does not fit, since {used}; spell them all alike")
        marks &= reading.keys()
    for index, reading in enumerate(readings):
        if len({reading[mark] for mark in marks}) > 1:
            either = " or ".join(f"{reading[mark]:f}" for mark in sorted(marks))
            cure = cure or "write it with two decimals, or with no thousands separator"
            raise CellError(index, f"{quoted(texts[index])} could be {either}; {cure}")
    return [reading[min(marks)] for reading in readings]


def _readings(index: int, text: str) -> dict[str, Decimal | None]:
    """The cell's value under each decimal mark that it fits."""
    if isinstance(text, StoredNumber):
        return dict.fromkeys(".,", Decimal(text))
    tidy = "".join(text.translate(_SIGNS).split())
    if tidy.casefold() in _BLANKS:
        return dict.fromkeys(".,")
    found: dict[str, Decimal | None] = {}
    if len(tidy) <= 60 and (match := _NUMBER.fullmatch(_one_currency_sign(tidy))):
        before, after, opened, digits, exponent, percent, closed, trailing = match.groups("")
        signs = before + after + opened + trailing
        for point, spelling in _SPELLINGS.items():
            if spelling.fullmatch(digits) and len(signs) <= 1 and len(opened) == len(closed):
                bare = re.sub(rf"[^\d{point}]", "", digits).replace(",", ".")
                value = Decimal(bare + exponent).scaleb(-2 if percent else 0)
                found[point] = value if signs in ("", "+") else -value
    if not found:
        raise CellError(index, f"{quoted(text)} is not a number; write it like -1234.56")
    return found


def _one_currency_sign(text: str) -> str:
    return "".join("¤" if unicodedata.category(letter) == "Sc" else letter for letter in text)
