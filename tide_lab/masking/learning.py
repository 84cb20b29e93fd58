"""The first pass: learns what is personal from every field and text, before anything is replaced."""

import fnmatch
import json
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from pydantic_core import to_jsonable_python

from tide_lab.masking.dates import find_dates, joined_date
from tide_lab.masking.fields import Place, Role, places_of
from tide_lab.masking.finder import run_finder
from tide_lab.masking.findings import Finding, key_of, tokens_of
from tide_lab.masking.names import name_in_handle
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.masking.reading import Reading, outside, read
from tide_lab.masking.rules import MaskingRules
from tide_lab.masking.tables import HEADS, header_beside, header_within, is_rows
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

INERT = (float, bool, type(None))
DEEPEST = 100  # levels; what lies deeper is masked as text

_DECIMAL = re.compile(r"[-+]?[$€£]?[\d,]+\.\d\d?|[-+]?[$€£][\d,]+")
_HANDLE = re.compile(r"(?=.*\d)[^\W\d][\w.-]{2,40}")
_NO_NUMBERS = ("amount", "label", "merchant", "person", "party", "name", "bare name", "records")
NAMES_A_THING = ("merchant", "label", "keep", "city")
_DIGIT = re.compile(r"\d")


class Knowledge:
    """What has been learnt from one trace, or from a whole file of them."""

    def __init__(self, rules: MaskingRules) -> None:
        self.patterns = tuple((re.sub("[ -]", "_", kind).upper(), p) for kind, p in rules.patterns.items())
        self.keeps = _matcher(tuple(rules.keep)) if rules.keep else None
        self.finder = rules.load_finder() if rules.finder else None
        self.vocabulary = Vocabulary()
        self.merchants = Vocabulary()
        self.readings: dict[str, Reading] = {}
        self.fields: dict[
            tuple[Role | None, str], tuple[str, str] | None
        ] = {}  # a whole value's kind and key
        self.codes: set[str] = set()  # such as MIA, the airport
        self.parsed: dict[str, Any] = {}  # the JSON inside strings
        self.keys: set[str] = set()
        self.guesses: set[str] = set()
        self.asked: list[str] = []  # the user's messages, the goal and the reference answer
        self.in_definitions: tuple[str, ...] = ()  # the texts in the tool definitions
        self._things: set[str] = set()  # what tool outputs name as a merchant, a product or a place
        self._met: list[str] = []  # every value, in the order of the walk
        self._extents: dict[int, tuple[Any, Place, int, int]] = {}  # by container: its part of that list
        self._places: dict[tuple[tuple[str, ...], str, Role | None], list[Place]] = {}

    def placeholders(self) -> set[str]:
        """Those that the data holds already."""
        return {text[start:end] for text, read in self.readings.items() for start, end in read.placeholders}

    def places(self, names: tuple[str, ...], parent: str, outer: Role | None) -> list[Place]:
        """Worked out once for all the records that have these fields, whose names are learnt as text."""
        if (found := self._places.get((names, parent, outer))) is None:
            self.keys.update(names)
            for name in names:
                if self.learn_text(name).guesses and " " in name:
                    self._note_guesses(name, outer)
            found = self._places[names, parent, outer] = places_of(names, parent, outer, self.keeps)
        return found

    def learn(self, value: Any, key: str = "", role: Role | None = "text", depth: int = 0) -> None:
        """Walks any data. With no role, as in a JSON schema, the keys say nothing about the values."""
        if isinstance(value, str):
            if value[-1:] in "}] \n" and (held := self.json_in(value, depth)) is not None:
                self.learn(held, key, role, depth + 1)
            else:
                self.learn_value(value, role)
        elif isinstance(value, INERT):
            pass
        elif isinstance(value, int):
            if is_searched(value, role):
                self.learn_value(str(value), role)
        elif depth > DEEPEST:
            self.learn_value(as_text(value), "text")
        elif role == "birth" and (date := joined_date(value)):
            self.learn_value(date, role)
            self.learn(value, key, None, depth)
        elif isinstance(value, dict | list):
            start = len(self._met)
            (self._learn_object if isinstance(value, dict) else self._learn_list)(value, key, role, depth)
            self._extents[id(value)] = value, (key, role), start, len(self._met)
        else:
            self.learn(as_json(value), key, role, depth + 1)

    def json_in(self, text: str, depth: int) -> Any:
        if depth > DEEPEST or text.lstrip()[:1] not in ("{", "["):
            return None
        if text not in self.parsed:
            try:
                self.parsed[text] = json.loads(text)
            except (ValueError, RecursionError):
                self.parsed[text] = None
        return self.parsed[text]

    def values_in(self, container: Any, place: Place) -> list[str] | None:
        """The values that were met inside a container, at any depth, if it was walked at this place."""
        extent = self._extents.get(id(container))
        return self._met[extent[2] : extent[3]] if extent and extent[1] == place else None

    def learn_value(self, value: str, role: Role | None) -> None:
        self._met.append(value)
        reading = self.readings.get(value) or self.learn_text(value)
        if reading.guesses:
            self._note_guesses(value, role)
        if role is not None and role != "text" and (role, value) not in self.fields:
            self.fields[role, value] = self._field(role, value.strip())

    def _note_guesses(self, text: str, role: Role | None) -> None:
        tokens = tokens_of(text)
        if role in NAMES_A_THING and TRANSFER.isdisjoint(tokens):
            self._things.add(" ".join(token for token in tokens if token != "s" and not token.isdigit()))
        elif role is not None and (role != "tag" or " " in text):
            self.guesses.update(self.readings[text].guesses)

    def accept_guesses(self) -> None:
        """Once all is learnt: a guessed name counts, unless the data has a thing of that name."""
        things = f" {' | '.join(self._things)} "
        for name in self.guesses:
            words = " ".join(tokens_of(name))
            if words not in self._things and not (" " in words and f" {words} " in things):
                self.vocabulary.add_guess(name)
        self.guesses = set()

    def spare_named_cities(self, sealed: Callable[[str], str]) -> None:
        """Text keeps its cities, so one that is asked for stays in an address too, or the two would look unlike."""
        for (role, city), whole in self.fields.items():
            if role == "city" and whole and not sealed(whole[1]) and self._is_asked_for(city):
                self.fields[role, city] = None

    def _is_asked_for(self, city: str) -> bool:
        """Outside any address that is written out, which is masked whole."""
        return any(
            not any(found.kind and found.start <= match.start() < found.end for found in reading.findings)
            for text in self.asked
            if city in text and (reading := self.readings.get(text))
            for match in re.finditer(rf"\b{re.escape(city)}\b", text)
        )

    def _learn_object(self, fields: Any, parent: str, role: Role | None, depth: int) -> None:
        header = header_beside(fields)
        tables = {name: rows for name, rows in fields.items() if is_rows(rows)} if header else {}
        others = fields | dict.fromkeys(tables) if tables else fields
        self._learn_fields(tuple(map(str, fields)), others.values(), parent, role, depth)
        for rows in tables.values():
            self._learn_rows(header, rows, parent, role, depth)

    def _learn_list(self, items: Any, parent: str, role: Role | None, depth: int) -> None:
        if header := header_within(items):
            self._learn_rows(header, items[1:], parent, role, depth)
            items = items[:1]
        elif len(items) > 2 and role != "birth" and self._learn_columns(items, parent, role, depth + 1):
            return
        for item in items:
            self.learn(item, parent, role, depth + 1)

    def _learn_columns(self, rows: list[Any], parent: str, role: Role | None, depth: int) -> bool:
        """Learns records with the same fields a column at a time, and each distinct value once."""
        if (
            set(map(type, rows)) != {dict}
            or len(set(map(tuple, rows))) > 1
            or not rows[0].keys().isdisjoint(HEADS)
        ):
            return False
        places = self.places(tuple(map(str, rows[0])), parent, role)
        if depth > DEEPEST or sum(inner == "name" for _, inner in places) > 1:  # the parts of one name
            return False
        for (under, inner), column in zip(places, zip(*map(dict.values, rows), strict=True), strict=True):
            kinds = set(map(type, column))
            if not kinds.issubset(INERT):
                for value in dict.fromkeys(column) if kinds == {str} or kinds == {int} else column:
                    self.learn(value, under, inner, depth + 1)
        return True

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

    def learn_text(self, text: str) -> Reading:
        if text in self.readings:
            return self.readings[text]
        reading = read(text, self.patterns)
        tagged = outside(reading.placeholders, run_finder(self.finder, text)) if self.finder and text else ()
        if tagged:
            clues = reading.clues.union(*(finding.keys for finding in tagged))
            reading = reading._replace(clues=clues, findings=(*tagged, *reading.findings))
        self.readings[text] = reading
        for finding in reading.findings:
            if finding.kind:
                self._learn_finding(finding, text[finding.start : finding.end], finding in tagged)
        for name in reading.names:
            self.vocabulary.add_name(name, BY_SHAPE)
        for key, fields in reading.records:
            self.learn(fields, key)
        return reading

    def _learn_finding(self, finding: Finding, written: str, tagged: bool) -> None:
        kind, key = finding.kind, finding.keys[0]
        rank = BY_SUITE if tagged or any(kind == own for own, _ in self.patterns) else BY_SHAPE
        if self.keeps and self.keeps(written):
            self.vocabulary.add(BY_SUITE - 1, KEPT, key or key_of("", written), written)
        elif not key:
            self.vocabulary.add_name(written, rank)
        else:
            self.vocabulary.add(rank, kind, key, "" if kind == "DOB" else written)
            if kind in ("EMAIL", "ID"):
                self._guess_name(written)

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
            rank, kind, key, value if searched else "", exact=wordlike and role in ("id", "records", "secret")
        )
        if role == "person id":
            self._guess_name(value)
        return kind, key


@lru_cache(maxsize=4096)
def _label_tokens(value: str) -> tuple[str, ...]:
    tokens = tuple(tokens_of(value))
    return tokens if len(tokens) <= 6 and TRANSFER.isdisjoint(tokens) else ()


def is_searched(number: int, role: Role | None) -> bool:
    """Whether a number could be anything but a quantity."""
    if role in ("text", "tag", None):
        return 10**12 <= number < 10**19
    return role not in _NO_NUMBERS and 0 <= number < 10**30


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
