"""Seals: keyed digests of what was masked, by which a replay or a later turn knows a value again.

A seal is a digest of the value's first letters, which makes a search cheap, a digest of the whole value,
and one letter for where the value counts. Without the key, a seal cannot be tested against a guess.
"""

import hmac
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tide_lab.masking.findings import tokens_of
from tide_lab.masking.learning import Knowledge
from tide_lab.masking.placeholders import PLACEHOLDER, Numbering
from tide_lab.masking.replacing import Replacer
from tide_lab.masking.rules import MaskingRules
from tide_lab.masking.vocabulary import (
    BY_FIELD,
    BY_GUESS,
    KEPT,
    LONGEST,
    NAME_KEY,
    Entry,
    Vocabulary,
    name_key,
)

# Where a value counts. These letters are stored.
_NAME, _GUESSED_NAME, _ANYWHERE, _IN_CAPITALS, _WHERE_FOUND = "n", "g", "t", "c", "f"
_OF_NAMES = (_NAME, _GUESSED_NAME)
_OF_OTHERS = (_ANYWHERE, _IN_CAPITALS, _WHERE_FOUND)
_KEY_CHECK = "k"  # ends the one seal that stands for no value, and tells which key was used
_OPENING = 3  # letters


class Seals:
    """The earlier seals of one conversation, and those that masking adds to them."""

    def __init__(self, key: bytes | None, earlier: dict[str, str]) -> None:
        self.all = dict(earlier)
        self.taken = {mark[0] for held in earlier.values() for mark in PLACEHOLDER.finditer(held)}
        self._key = key
        self._earlier = earlier if key else {}
        self._openings = {seal[:4] for seal in self._earlier}

    @property
    def same_key(self) -> bool | None:
        """Whether the earlier seals were made under this key. None where they do not say."""
        checks = [seal for seal in self._earlier if seal.endswith(_KEY_CHECK)]
        return self._check() in checks if checks else None

    def _check(self) -> str:
        return self._digest("key check")[:8] + _KEY_CHECK

    def add_key_check(self) -> None:
        self.all.setdefault(self._check(), "")

    def apply(self, value: Any, tool: str) -> Any:
        """A tool's arguments with just the sealed values replaced, as masking would have written them."""
        if not self._earlier:
            return value
        learnt = Knowledge(MaskingRules())
        learnt.learn(value, tool)
        self.teach(learnt)
        return Replacer(learnt, [], Numbering(set(), self.placeholder, closed=True)).data(value, tool)

    def placeholder(self, key: str) -> str:
        """The placeholder that this value had earlier, if any."""
        value = key.removeprefix(NAME_KEY)
        return next((held for _, held in self._opened(value, _OF_OTHERS if value == key else _OF_NAMES)), "")

    def teach(self, learnt: Knowledge) -> None:
        """Makes every sealed value that the data holds known again."""
        for text, reading in learnt.readings.items() if self._earlier else ():
            for key in (key for finding in reading.findings for key in finding.keys):
                for _, held in self._opened(key, _OF_OTHERS):
                    learnt.vocabulary.add(BY_FIELD, _kind(held), key)
            tokens = tokens_of(text)
            for first, token in enumerate(tokens):
                if self._opens(token) or self._opens("".join(tokens[first : first + _OPENING])):
                    for last in range(first, min(first + LONGEST, len(tokens))):
                        self._teach_run(tokens[first : last + 1], learnt.vocabulary)

    def _teach_run(self, run: list[str], vocabulary: Vocabulary) -> None:
        written, key = " ".join(run), "".join(run)
        for where, _ in self._opened(written, _OF_NAMES):
            vocabulary.add_name(written, BY_GUESS if where == _GUESSED_NAME else BY_FIELD)
        if len(run) == 2 and len(key) < 7 and key.isdigit():
            return  # 12.50 is not the id 1250
        for where, held in self._opened(key, (_ANYWHERE, _IN_CAPITALS)):
            vocabulary.add(BY_FIELD, _kind(held), key, written.upper(), exact=where == _IN_CAPITALS)

    def add(self, given: dict[str, str], vocabularies: list[Vocabulary]) -> None:
        """Seals the values that were given a placeholder, in each form that they were looked for in."""
        if not self._key or not given:
            return
        entries: dict[tuple[str, ...], Entry] = {}
        for vocabulary in vocabularies:
            for tokens, entry in vocabulary.phrases.items():
                entries[tokens] = min(entry, entries.get(tokens, entry))
        forms = dict(_forms(entries, given))
        covered = {value for value, where in forms if where in _OF_OTHERS}
        for key, held in given.items():
            value = key.removeprefix(NAME_KEY)
            if value == key and key not in covered:
                forms[key, _WHERE_FOUND] = held
            elif value != key and (value, _GUESSED_NAME) not in forms:
                forms[value, _NAME] = held
        for (value, where), held in forms.items():
            self.all.setdefault(self._seal(value) + where, held)

    def _opened(self, value: str, wheres: tuple[str, ...]) -> list[tuple[str, str]]:
        if not self._earlier or not self._opens(value):
            return []
        seal = self._seal(value)
        return [(where, self._earlier[seal + where]) for where in wheres if seal + where in self._earlier]

    def _opens(self, value: str) -> bool:
        return self._opening(value) in self._openings

    def _opening(self, value: str) -> str:
        return self._digest("opening " + value.replace(" ", "")[:_OPENING])[:4]

    def _seal(self, value: str) -> str:
        return self._opening(value) + self._digest("value " + value)[:12]

    def _digest(self, text: str) -> str:
        return _keyed(self._key or b"", text)


@lru_cache(maxsize=16384)
def _keyed(key: bytes, text: str) -> str:
    return hmac.digest(key, text.encode(errors="replace"), "sha256").hex()


def _forms(
    entries: dict[tuple[str, ...], Entry], given: dict[str, str]
) -> Iterator[tuple[tuple[str, str], str]]:
    for tokens, entry in entries.items():
        if entry.kind == "NAME":
            marks = [given.get(name_key(token), "") for token in tokens]
            if all(marks):
                yield (" ".join(tokens), _GUESSED_NAME if entry.rank == BY_GUESS else _NAME), " ".join(marks)
        elif entry.kind not in (KEPT, "EMAIL") and entry.key in given:
            yield ("".join(tokens), _IN_CAPITALS if entry.spelling.isupper() else _ANYWHERE), given[entry.key]


def _kind(placeholder: str) -> str:
    return placeholder.strip("[]").rpartition("_")[0]
