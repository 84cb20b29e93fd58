"""The values that are known to be personal, or known not to be, and where they recur in a text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tide_lab.masking.findings import IN_UNSPACED, TOKEN, Finding, fold, is_amount, tokens_of
from tide_lab.masking.names import reads_as_name, reads_as_place
from tide_lab.masking.people import is_addressed, is_also_a_place, is_also_a_word
from tide_lab.masking.words import EVERYDAY, NOT_NAMES

KEPT = "kept"  # by the suite
LABEL = "label"  # a merchant or a code, which shelters a lone name inside it
NAME_KEY = "name:"

# Where one value is met as two kinds, the lower rank wins.
BY_SUITE, BY_NUMBER_FIELD, BY_FIELD, BY_SHAPE, BY_GUESS = range(5)

LONGEST = 24  # tokens; with this bound, a search is linear in the text
_BEFORE_AN_ID = re.compile(
    r"(?:#|(?<![a-z])(?:id|number|no|ref|(?:post|zip)?code|zip|order|user|customer|member|account|transaction|ticket"
    r"|invoice|booking|reservation|case|(?-i:[A-Z]{2}))s?(?: is)?[\s*_\"'`:=#./-]{1,5})\Z",
    re.IGNORECASE,
)
_GLUE = re.compile(r"[\W_]{0,3}")


class Entry(NamedTuple):
    rank: int
    kind: str
    key: str
    spelling: str = ""  # where only this letter case counts


class Vocabulary:
    def __init__(self) -> None:
        self.kinds: dict[str, tuple[int, str]] = {}  # by key
        self.phrases: dict[tuple[str, ...], Entry] = {}
        self.lengths: dict[str, set[int]] = {}  # of the phrases, by first token
        self.unspaced: list[str] = []  # Chinese or Japanese phrases, which may stand inside a longer token

    def add(self, rank: int, kind: str, key: str, written: str = "", *, exact: bool = False) -> None:
        """With `written`, the value is also looked for in free text."""
        if key not in self.kinds or (rank, kind) < self.kinds[key]:
            self.kinds[key] = (rank, kind)
        if written:
            self._phrase(tuple(tokens_of(written)), Entry(rank, kind, key, written if exact else ""))

    def add_name(self, name: str, rank: int = BY_FIELD) -> None:
        for tokens, entry in _forms_of_name(name, rank):
            self._phrase(tokens, entry)

    def add_guess(self, name: str) -> None:
        """A name that no cue announced. A part that is also a word or a place counts only where it reads as a name."""
        if (parts := tuple(tokens_of(name))) in self.phrases and self.phrases[parts].rank < BY_GUESS:
            return
        self.add_name(name, BY_GUESS)
        for part in parts:
            if not (is_also_a_word(part) or is_also_a_place(part)):
                self.add_name(part, BY_SHAPE)

    def add_label(self, label: str, tokens: tuple[str, ...]) -> None:
        self._phrase(tokens, Entry(BY_GUESS + 1, LABEL, "", label))

    def _phrase(self, tokens: tuple[str, ...], entry: Entry) -> None:
        if 0 < len(tokens) <= LONGEST and (tokens not in self.phrases or entry < self.phrases[tokens]):
            if (
                len(tokens) == 1 < len(tokens[0])
                and tokens not in self.phrases
                and IN_UNSPACED.match(tokens[0])
            ):
                self.unspaced.append(tokens[0])
            self.phrases[tokens] = entry
            self.lengths.setdefault(tokens[0], set()).add(len(tokens))

    def may_find(self, text: str, tokens: frozenset[str]) -> bool:
        return not self.lengths.keys().isdisjoint(tokens) or bool(self.unspaced and not text.isascii())

    def find(self, text: str) -> Iterator[Finding]:
        """Every known phrase in the text. A whole name comes with no key."""
        for phrase in self.unspaced:
            known = self.phrases[phrase,]
            yield from (
                Finding(*match.span(), known.kind, (known.key,)) for match in re.finditer(phrase, text)
            )
        spans = [match.span() for match in TOKEN.finditer(text)]
        tokens = tokens_of(text)
        for first, token in enumerate(tokens):
            for length in self.lengths.get(token, ()):
                entry = self.phrases.get(tuple(tokens[first : first + length]))
                if entry is None or first + length > len(tokens):
                    continue
                run = spans[first : first + length]
                joined = length == 1 or all(_GLUE.fullmatch(text, a[1], b[0]) for a, b in pairwise(run))
                start, end = run[0][0], run[-1][1]
                if joined and _counts(entry, text, start, end):
                    yield Finding(start, end, entry.kind, (entry.key,))


@lru_cache(maxsize=4096)
def _forms_of_name(name: str, rank: int) -> list[tuple[tuple[str, ...], Entry]]:
    """Each word alone, the whole name, first and last in either order, and the two run together."""
    words = tuple(word for word in tokens_of(name) if word.isalpha())
    parts = tuple(word for word in words if len(word) > 1 and word not in NOT_NAMES)
    forms: list[tuple[tuple[str, ...], Entry]] = [
        ((part,), Entry(rank, "NAME", name_key(part))) for part in parts
    ]
    if len(words) > 1 and parts:
        first, last = parts[0], parts[-1]
        forms += [(whole, Entry(rank, "NAME", "")) for whole in (words, (first, last), (last, first))]
        if first != last and rank != BY_GUESS:
            forms.append(((first + last,), Entry(rank, "NAME", name_key(first + last))))
    return forms


def name_key(word: str) -> str:
    return NAME_KEY + fold(word)


def could_be_a_quantity(digits: str) -> bool:
    """Whether a count, a year or an amount may well have an id's digits by chance."""
    return len(digits) < 5 or (len(digits) == 5 and digits.endswith("00"))


def _counts(entry: Entry, text: str, start: int, end: int) -> bool:
    written = text[start:end]
    before, after = text[start - 1 : start], text[end : end + 1]
    if entry.kind == LABEL:
        return True
    alone = len(text) < len(written) + 4 and text.strip(" .\n") == written  # as a reply or a reference may be
    if entry.kind == "NAME":
        if not entry.key:  # "will, smith" may be, "I will. Smith" is not
            return ". " not in written or len(tokens_of(written)) > 2
        if before.isdigit() or (after.isdigit() and (len(written) < 3 or written.isupper())):
            return False  # inside a code such as 4LI9X2
        if written.casefold() in EVERYDAY:
            return reads_as_name(text, start, end)
        if entry.rank != BY_GUESS:
            return True
        if is_also_a_word(written):
            return reads_as_name(text, start, end)
        if is_also_a_place(written):
            return is_addressed(text, start, end) or (
                written.istitle() and not reads_as_place(text, start, end)
            )
        return written[0].isupper()
    if any(sign.isalnum() and not IN_UNSPACED.match(sign) for sign in before + after) or (
        entry.spelling and written != entry.spelling
    ):
        return False
    if entry.kind == KEPT:
        return True
    if written.isdigit() and could_be_a_quantity(written) and not alone:
        in_date = after in ("-", "/") and text[end + 1 : end + 2].isdigit() and len(written) < 5
        if in_date or not _BEFORE_AN_ID.search(text, max(start - 24, 0), start):
            return False
    return not is_amount(text, start, end)
