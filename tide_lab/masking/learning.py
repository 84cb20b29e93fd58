"""The first pass: learns what is personal from every field and text, before anything is replaced."""

import fnmatch
import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic_core import to_jsonable_python

from tide_lab.masking.dates import find_dates, joined_date
from tide_lab.masking.fields import Role, role_of, settle
from tide_lab.masking.findings import key_of, tokens_of
from tide_lab.masking.names import name_in_handle
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.masking.reading import Reading, read
from tide_lab.masking.rules import MaskingRules
from tide_lab.masking.tables import header_beside, header_within, is_rows
from tide_lab.masking.values import is_name, kind_of
from tide_lab.masking.vocabulary import (
    BY_FIELD,
    BY_GUESS,
    BY_NUMBER_FIELD,
    BY_SHAPE,
    BY_SUITE,
    KEPT,
    Vocabulary,
)
from tide_lab.masking.words import TRANSFER

Place = tuple[str, Role | None]  # of a field's value: the key that it stands under, and its role

INERT = (float, bool, type(None))
DEEPEST = 100  # levels; what lies deeper is masked as text

_DECIMAL = re.compile(r"[-+]?[$€£]?[\d,]+\.\d\d?|[-+]?[$€£][\d,]+")
_HANDLE = re.compile(r"(?=.*\d)[^\W\d][\w.-]{2,40}")
_NO_NUMBERS = ("amount", "label", "merchant", "person", "party", "name", "bare name")
_DIGIT = re.compile(r"\d")


class Knowledge:
    """What has been learnt from one trace, or from a whole file of them."""

    def __init__(self, rules: MaskingRules) -> None:
        self.patterns = tuple((re.sub("[ -]", "_", kind).upper(), p) for kind, p in rules.patterns.items())
        self.keeps = _matcher(tuple(rules.keep)) if rules.keep else None
        self.vocabulary = Vocabulary()
        self.merchants = Vocabulary()
        self.readings: dict[str, Reading] = {}
        self.fields: dict[tuple[Role, str], tuple[str, str] | None] = {}  # the kind and key of a whole value
        self.codes: set[str] = set()  # such as MIA, the airport
        self._places: dict[tuple[tuple[str, ...], str, Role | None], list[Place]] = {}

    def placeholders(self) -> set[str]:
        """Those that the data holds already."""
        return {text[start:end] for text, read in self.readings.items() for start, end in read.placeholders}

    def places(self, names: tuple[str, ...], parent: str, outer: Role | None) -> list[Place]:
        """Worked out once for all the records that have these fields, whose names are learnt as text."""
        if (found := self._places.get((names, parent, outer))) is None:
            for name in names:
                self.learn_text(name)
            found = [self._place(name, parent, outer, names) for name in names]
            self._places[names, parent, outer] = found
        return found

    def _place(self, key: str, parent: str, outer: Role | None, holder: Iterable[Any]) -> Place:
        under, role = _under(key, parent)
        if outer is None:
            return under, None
        if self.keeps and (self.keeps(key) or self.keeps(f"{parent}.{key}")):
            return under, "keep"
        if outer == "keep" and role in ("text", "id", "label"):
            return under, "keep"
        if outer == "birth" and role in ("text", "label") and key.lower() not in ("type", "format", "source"):
            return under, "birth"
        return under, settle(role, holder, parent) if role in ("bare name", "city", "line") else role

    def learn(self, value: Any, key: str = "", role: Role | None = "text", depth: int = 0) -> None:
        """Walks any data. With no role, as in a JSON schema, the keys say nothing about the values."""
        if isinstance(value, str):
            if value[-1:] in "}] \n" and (held := held_json(value, depth)) is not None:
                self.learn(held, key, role, depth + 1)
            elif role in ("text", None) or (role, value) not in self.fields:
                self.learn_text(value)
                if role is not None and role != "text":
                    self.fields[role, value] = self._field(role, value.strip())
        elif isinstance(value, INERT):
            pass
        elif isinstance(value, int):
            if is_searched(value, role):
                self.learn(str(value), key, role)
        elif depth > DEEPEST:
            self.learn_text(as_text(value))
        elif role == "birth" and (date := joined_date(value)):
            self.learn(date, key, role)
            self.learn(value, key, None, depth)
        elif isinstance(value, dict):
            header = header_beside(value)
            tables = {name: rows for name, rows in value.items() if is_rows(rows)} if header else {}
            others = value | dict.fromkeys(tables) if tables else value
            self._learn_fields(tuple(map(str, value)), others.values(), key, role, depth)
            for rows in tables.values():
                self._learn_rows(header, rows, key, role, depth)
        elif isinstance(value, list):
            if header := header_within(value):
                self._learn_rows(header, value[1:], key, role, depth)
            for item in value[:1] if header else value:
                self.learn(item, key, role, depth + 1)
        else:
            self.learn(as_json(value), key, role, depth + 1)

    def _learn_rows(self, header: list[str], rows: Any, parent: str, role: Role | None, depth: int) -> None:
        for row in rows:
            self._learn_fields(tuple(header[: len(row)]), row, parent, role, depth + 1)
            self.learn(list(row[len(header) :]), parent, role, depth + 1)

    def _learn_fields(
        self, names: tuple[str, ...], values: Iterable[Any], parent: str, role: Role | None, depth: int
    ) -> None:
        parts = []
        for name, (under, inner), value in zip(names, self.places(names, parent, role), values, strict=False):
            if isinstance(value, INERT):
                continue
            self.learn(value, under, inner, depth + 1)
            if inner == "name" and isinstance(value, str) and "[" not in value:
                parts.append((not re.search("(?i)first|given|fore|fname", name), "middle" not in name, value))
        if 1 < len(parts) <= 3:
            self.vocabulary.add_name(" ".join(value for *_, value in sorted(parts)))

    def learn_text(self, text: str) -> None:
        if text in self.readings:
            return
        reading = self.readings[text] = read(text, self.patterns)
        for start, end, kind, keys in reading.findings:
            if kind and not (self.keeps and self.keeps(text[start:end])):
                rank = BY_SUITE if any(kind == own for own, _ in self.patterns) else BY_SHAPE
                self.vocabulary.add(rank, kind, keys[0], "" if kind == "DOB" else text[start:end])
                if kind in ("EMAIL", "ID"):
                    self._guess_name(text[start:end])
            elif kind:
                self.vocabulary.add(BY_SUITE - 1, KEPT, keys[0], text[start:end])
        for name in reading.names:
            self.vocabulary.add_name(name, BY_SHAPE)
        for key, fields in reading.records:
            self.learn(fields, key)

    def _guess_name(self, handle: str) -> None:
        if name := name_in_handle(handle):
            self.vocabulary.add_name(name, BY_GUESS)

    def _field(self, role: Role, value: str) -> tuple[str, str] | None:
        """Learns a field's value, and gives its kind and key if it is masked whole."""
        if role == "amount" or not value or _DECIMAL.fullmatch(value):
            return None
        if len(value) > 200 and role not in ("secret", "token"):
            return None
        if "[" in value and PLACEHOLDER.search(value):
            if role == "name":
                self.vocabulary.add_name(PLACEHOLDER.sub("", value))
            return None
        if role == "keep" or (self.keeps and self.keeps(value)):
            if (
                role != "keep"
                or not any(found.kind for found in read(value, ()).findings)
                or " " not in value
            ):
                self.vocabulary.add(BY_SUITE - 1, KEPT, key_of("", value), value)
            return None
        if role in ("person", "party") and _HANDLE.fullmatch(value):
            role = "person id"
        elif is_name(role, value):
            self.vocabulary.add_name(value)
            return ("NAME", "")
        kind = kind_of(role, value)
        if kind is None:
            if role in ("label", "merchant", "bare name") and len(value) <= 4 and value.isupper():
                self.codes.add(value)
            elif role in ("merchant", "party") and len(tokens := _label_tokens(value)) > 1:
                self.merchants.add_label(value, tokens)
            return None
        dates = list(find_dates(value)) if kind == "DOB" else []
        key = dates[0][2][0] if dates else key_of(kind, value)
        for *_, readings in dates:  # 04/05/1990 may be either day
            for reading in readings:
                self.vocabulary.add(BY_FIELD, kind, reading)
        wordlike = not _DIGIT.search(value)
        searched = kind != "DOB" and role != "city" and len(value) >= (3 if role == "person id" else 4)
        rank = BY_NUMBER_FIELD if kind in ("ACCOUNT", "CARD") else BY_FIELD
        self.vocabulary.add(
            rank, kind, key, value if searched else "", exact=wordlike and role in ("id", "secret")
        )
        if role == "person id":
            self._guess_name(value)
        return kind, key


@lru_cache(maxsize=4096)
def _label_tokens(value: str) -> tuple[str, ...]:
    tokens = tuple(tokens_of(value))
    return tokens if len(tokens) <= 6 and TRANSFER.isdisjoint(tokens) else ()


@lru_cache(maxsize=4096)
def _under(key: str, parent: str) -> tuple[str, Role]:
    """In {"users": {"u17": {…}}}, the inner object is still one of the users."""
    role = role_of(key, parent)
    return (parent if role == "text" and _DIGIT.search(key) else key), role


def is_searched(number: int, role: Role | None) -> bool:
    """Whether a number could be anything but a quantity."""
    if role in ("text", None):
        return 10**12 <= number < 10**19
    return role not in _NO_NUMBERS and 0 <= number < 10**30


def held_json(text: str, depth: int) -> Any:
    if depth > DEEPEST or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def as_json(value: Any) -> Any:
    return to_jsonable_python(value, fallback=str, bytes_mode="base64")


def as_text(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (ValueError, TypeError, RecursionError):
        return "(nested too deeply to keep)"


@lru_cache(maxsize=32)
def _matcher(globs: tuple[str, ...]) -> Any:
    pattern = re.compile("|".join(fnmatch.translate(glob) for glob in globs), re.IGNORECASE)
    return lru_cache(maxsize=4096)(pattern.match)
