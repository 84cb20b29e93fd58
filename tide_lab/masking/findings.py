"""A finding: a span of text that is personal, or that may match a value known to be personal."""

import re
import unicodedata
from typing import NamedTuple

# Scripts that put no space between a word and the number or Latin word beside it: Thai, Japanese, Chinese, Korean.
UNSPACED = "\u0e01-\u0e4f\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
_LETTER = rf"[^\W\d_{UNSPACED}]"
TOKEN = re.compile(rf"{_LETTER}+(?:[\u0300-\u036f]+{_LETTER}*)*|\d+|[{UNSPACED}]+")
IN_UNSPACED = re.compile(f"[{UNSPACED}]")
_ASCII_TOKEN = re.compile("[a-z]+|[0-9]+")

# What may stand between a label and its value: `**: `, `": "`, ` is `.
LINK = r"""[\s*_"'`\\)]{0,6}(?:(?:is|was|are)\b|[:=#–-])?[\s*_"'`\\:#(]{0,8}"""
CHANGED = r"(?: (?:has|been|changed|updated|is|now|to|should|will|be)\b){0,4}"  # before a LINK

_MONEY_BEFORE = re.compile(r"(?:(?:[$€£¥₹]|\b(?:USD|EUR|GBP)) ?[-−]?|\d\.)\Z")
_MONEY_AFTER = re.compile(
    r"\.\d\d?(?![\d.])|(?:,\d\d)? ?(?:[€£%](?!\d)|(?:dollars?|bucks|cents|euros?|pounds|USD|EUR|GBP)\b)"
)
_GROUPED = re.compile(r"\d{3,4}(?:[ -]\d{3,6}){1,3}[ -]\d{4,5}")  # as cards and phones are, and no amount is
_NUMERIC = re.compile(r"[\d,.]+(?: ?[-–] ?[\d,.]+)?|\d{1,3}(?: \d{3})+")


class Finding(NamedTuple):
    start: int
    end: int
    kind: str  # "": only where one of the keys is known to be personal
    keys: tuple[str, ...]  # the value without its spelling; more than one where it can be read two ways


def tokens_of(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    return [fold(token) for token in TOKEN.findall(text)]


def fold(word: str) -> str:
    """Without case or accents: José is also typed as jose."""
    if word.isascii():
        return word.lower()
    return "".join(sign for sign in unicodedata.normalize("NFKD", word.casefold()) if sign.isalnum()) or word


def key_of(kind: str, value: str) -> str:
    """The same for every spelling of a value."""
    if kind == "EMAIL":
        return value.casefold()
    key = "".join(tokens_of(value)) or value
    return key[-10:] if kind == "PHONE" else key


def is_amount(text: str, start: int, end: int) -> bool:
    if text[start].isdigit() and _MONEY_BEFORE.search(text, max(start - 6, 0), start):
        return not _GROUPED.fullmatch(text, start, end)
    return bool(_MONEY_AFTER.match(text, end) and _NUMERIC.fullmatch(text, start, end))
