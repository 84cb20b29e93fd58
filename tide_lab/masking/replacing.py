"""The second pass: puts placeholders in the place of what was learnt, numbered in the order met."""

import json
import re
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from tide_lab.masking.dates import joined_date
from tide_lab.masking.fields import Role
from tide_lab.masking.findings import TOKEN, Finding, key_of
from tide_lab.masking.learning import DEEPEST, INERT, Knowledge, as_json, as_text, is_searched
from tide_lab.masking.placeholders import Numbering
from tide_lab.masking.tables import header_beside, header_within, is_rows
from tide_lab.masking.vocabulary import KEPT, LABEL, Vocabulary, could_be_a_quantity, name_key
from tide_lab.masking.words import EVERYDAY, NOT_NAMES

_HANDLE = re.compile(r"(?<![\w.])[^\W\d_]{2,20}(?:[._][^\W\d_]{1,20})?[._]?\d{2,8}(?!\w)")
_QUANTITY = re.compile(r"-\d{1,5}|-?\d{1,12}\.\d+")
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)  # for parsed JSON, which has no cycle


class Span(NamedTuple):
    """A part of a text that was masked."""

    text: str
    start: int
    end: int
    kind: str
    key: str


def _same_or(old: Any, new: list[Any]) -> Any:
    return old if all(a is b for a, b in zip(old, new, strict=True)) else new


class Replacer:
    def __init__(self, learnt: Knowledge, others: list[Vocabulary], numbering: Numbering) -> None:
        """All the data that it will be given must be learnt by now."""
        self._learnt = learnt
        self._vocabularies = [learnt.vocabulary, *others]
        self._numbering = numbering
        self._found: dict[str, list[Finding]] = {}
        self._done: dict[str, str] = {}
        self.changed: dict[tuple[Role | None, str], str] = {}  # each value that was masked, and its new text
        self.spans: list[Span] = []
        self.suspects = {value for (_, value), whole in learnt.fields.items() if whole}
        # Most strings share no token and no key with what is known, which set operations show at little cost.
        known = {"", *learnt.vocabulary.lengths, *learnt.vocabulary.kinds}
        if others:  # which may know far more than this data holds
            clues = frozenset().union(*(reading.clues for reading in learnt.readings.values()))
            known.update(*(part.keys() & clues for one in others for part in (one.lengths, one.kinds)))
        anywhere = any(one.unspaced for one in self._vocabularies)
        for text, reading in learnt.readings.items():
            may_hold = anywhere or not known.isdisjoint(reading.clues)
            if may_hold and text not in self.suspects and self._find(text):
                self.suspects.add(text)
        self._clean_keys = self.suspects.isdisjoint(learnt.keys)

    def data(self, value: Any, key: str = "", role: Role | None = "text", depth: int = 0) -> Any:
        """Walks as `Knowledge.learn` does, by sorted keys. What holds nothing personal is returned itself."""
        if isinstance(value, str):
            if value[-1:] in "}] \n" and (held := self._learnt.json_in(value, depth)) is not None:
                masked = self.data(held, key, role, depth + 1)
                return value if masked is held else _JSON.encode(masked)
            if (
                key
                and value.isdigit()
                and could_be_a_quantity(value)
                and not self._learnt.fields.get((role, value))
            ):
                return value  # in some other field, an id's digits are most likely a count
            return self._value(value, role)
        if isinstance(value, INERT):
            return value
        if isinstance(value, int):
            masked = self.data(str(value), key, role) if is_searched(value, role) else ""
            return masked if "[" in masked else value
        if depth > DEEPEST:
            return self.text(as_text(value))
        if role == "birth" and (date := joined_date(value)) and (mark := self._value(date, role)) != date:
            return dict.fromkeys(value, mark) if isinstance(value, dict) else [mark] * len(value)
        met = self._learnt.values_in(value, (key, role))
        if met is not None and self._clean_keys and self.suspects.isdisjoint(met):
            return value
        if isinstance(value, dict):
            return self._object(value, key, role, depth)
        if isinstance(value, list):
            if header := header_within(value):
                first = self.data(value[0], key, role, depth + 1)
                return _same_or(value, [first, *self._rows(header, value[1:], key, role, depth)])
            return _same_or(value, [self.data(item, key, role, depth + 1) for item in value])
        plain = as_json(value)
        masked = self.data(plain, key, role, depth + 1)
        return value if masked is plain else masked

    def _rows(self, header: list[str], rows: Any, parent: str, role: Role | None, depth: int) -> Any:
        places = self._learnt.places(tuple(header), parent, role)
        masked = []
        for row in rows:
            cells = zip(row, chain(places, repeat((parent, role))), strict=False)
            masked.append(_same_or(row, [self.data(cell, *place, depth + 2) for cell, place in cells]))
        return _same_or(rows, masked)

    def _object(self, fields: dict[Any, Any], parent: str, role: Role | None, depth: int) -> dict[Any, Any]:
        changed, header = {}, header_beside(fields)
        names = tuple(map(str, fields))
        places = self._learnt.places(names, parent, role)
        for name, (under, inner), key in sorted(zip(names, places, fields, strict=True), key=itemgetter(0)):
            new_name = name if self._clean_keys else self._value(name, "keep", is_key=True)
            new_value = value = fields[key]
            if header and is_rows(value):
                new_value = self._rows(header, value, parent, role, depth)
            elif not isinstance(value, INERT):
                new_value = self.data(value, under, inner, depth + 1)
            if new_name != name or new_value is not value:
                changed[key] = (key if new_name == name else new_name, new_value)
        if not changed:
            return fields
        used: dict[Any, int] = dict.fromkeys(fields, 1)
        for key, (name, value) in changed.items():  # two spellings of one value must not become one key
            if name is not key:
                used[name] = used.get(name, 0) + 1
                changed[key] = (name if used[name] == 1 else f"{name} ({used[name]})", value)
        return dict(changed.get(key) or (key, value) for key, value in fields.items())

    def _value(self, value: str, role: Role | None, is_key: bool = False) -> str:
        if value not in self.suspects and value in self._learnt.readings:
            return value
        masked = self.text(value) if is_key else self._field(value, role)
        if masked == value:
            return value
        self.changed[role, value] = masked
        return masked

    def _field(self, value: str, role: Role | None) -> str:
        if role is not None and role != "text":
            if whole := self._learnt.fields.get((role, value)):
                kind, key = whole
                self.spans.append(Span(value, 0, len(value), kind, key))
                if kind == "NAME" and not re.search(r"\d", value):
                    return self._whole_name(value)
                kind, key = self._known((key,)) or ("ID", key_of("", value))
                return value if kind == KEPT else self._numbering.placeholder(kind, key) or value
            if role in ("label", "merchant", "bare name") and value.casefold() in EVERYDAY:
                return value
            if role == "amount" and value.isdigit():
                return value
        masked = self.text(value)
        return value if masked == value or _QUANTITY.fullmatch(value) else masked

    def text(self, text: str) -> str:
        if (done := self._done.get(text)) is None:
            done = self._done[text] = self._replace(text)
        return done

    def _find(self, text: str) -> list[Finding]:
        if (found := self._found.get(text)) is not None:
            return found
        reading = self._learnt.readings[text]
        found = self._found[text] = []
        for start, end, kind, keys in reading.findings:
            if kind == "NAME" and not keys[0]:  # by the suite's finder
                found.append(Finding(start, end, kind, keys))
            elif known := self._known(keys):
                found.append(Finding(start, end, known[0], (known[1],)))
        for vocabulary in self._vocabularies:
            if vocabulary.may_find(text, reading.clues):
                found += vocabulary.find(text)
        if found and any(finding.kind == "NAME" for finding in found):
            found += self._learnt.merchants.find(text)
        return found

    def _replace(self, text: str) -> str:
        self._learnt.learn_text(text)
        if not (found := self._find(text)):
            return text
        reading = self._learnt.readings[text]
        pieces, position = [], 0
        for start, end, kind, (key,) in self._choose(text, found, reading.placeholders):
            if kind == "NAME" and not key:
                masked = self._whole_name(text[start:end])
            else:
                masked = self._numbering.placeholder(*(self._known((key,)) or (kind, key)))
            pieces += [text[position:start], masked or text[start:end]]
            self.spans.append(Span(text, start, end, kind, key))
            position = end
        return "".join([*pieces, text[position:]]) if pieces else text

    def _choose(self, text: str, found: list[Finding], held: tuple[tuple[int, int], ...]) -> list[Finding]:
        """Of findings that overlap, the one that starts first, then the longest."""
        closed, sheltered, named = bytearray(len(text)), bytearray(len(text)), bytearray(len(text))
        for start, end in held:
            closed[start:end] = b"\2" * (end - start)
        for start, end, kind, _ in found:
            if marks := {KEPT: closed, LABEL: sheltered, "NAME": named}.get(kind):
                marks[start:end] = marks[start:end].replace(b"\0", b"\1")
        if 1 in named:
            known = {(finding.start, finding.end) for finding in found}
            found += [
                Finding(*match.span(), "ID", (key_of("", match[0]),))
                for match in _HANDLE.finditer(text)
                if named[match.start()] and match.span() not in known
            ]
        chosen, position = [], 0
        for finding in sorted(found, key=lambda f: (f.start, -f.end, f.kind == "NAME", f.kind, f.keys)):
            start, end, kind, (key,) = finding
            if start < position or kind in (LABEL, KEPT) or 2 in closed[start:end] or all(closed[start:end]):
                continue
            if key in self._numbering.spared or (key, text) in self._numbering.spared:
                continue
            if kind == "NAME" and key and (sheltered[start] or text[start:end] in self._learnt.codes):
                continue
            chosen.append(finding)
            position = end
        return chosen

    def _known(self, keys: tuple[str, ...]) -> tuple[str, str] | None:
        for key in keys:
            best = None
            for vocabulary in self._vocabularies:
                if (ranked := vocabulary.kinds.get(key)) and (best is None or ranked < best):
                    best = ranked
            if best:
                return best[1], key
        return None

    def _whole_name(self, name: str) -> str:
        """Each word has its own placeholder, so that "Mia" alone is seen to be the same person."""

        def masked(word: re.Match[str]) -> str:
            if word[0].casefold() in NOT_NAMES:
                return word[0]
            return self._numbering.placeholder("NAME", name_key(word[0])) or word[0]

        new = TOKEN.sub(masked, name)
        return name if new == name else new
