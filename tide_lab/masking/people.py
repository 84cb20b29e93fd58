"""Finds people's names in text, from lists of names and the words around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tide_lab.masking.findings import fold, tokens_of
from tide_lab.masking.lexicon import Lexicon, lexicon
from tide_lab.masking.words import (
    COMPANY,
    EVERYDAY,
    MONTHS,
    NOT_NAMES,
    OF_A_FIRM,
    PEOPLE,
    THINGS,
    WEEKDAYS,
    word_set,
)

_WORD = re.compile(r"[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*(?:(?:-|['’](?=[^\W\d_]{3}))[^\W\d_]+)*")
_TWO_CAPITALISED = re.compile(r"[A-Z][A-Za-z]*\.? [A-Z]")
_PARTICLES = word_set("van von de del della der den di da dos du la le al el bin ben ibn ten ter")
_TITLES = word_set("mr mrs ms miss mx dr prof sir madam herr frau mme mlle senor senora")
_NEVER = (NOT_NAMES | {*MONTHS, *WEEKDAYS, "will", "can", "jan", "feb", "sept", "oct", "nov", "dec"}) - {"i"}
_NEVER_FIRST = _NEVER - {"will", "may", "april", "june", "jan"}
_SURNAME_ENDING = re.compile(
    r".{3}(?:sson|sen|dottir|ova|eva|ov|ev|[sc]k[iay]|wicz|vich|[vcs]ic|nen|escu|enko|[po]oulos|berg|strom|qvist)$"
)
_BEFORE_A_PLACE = word_set("san santa sao saint st fort ft lake port mount mt los las new cape hotel trader")
_BEFORE_A_THING = _BEFORE_A_PLACE | word_set("a an the my your our their")
_AFTER_A_THING = (COMPANY | THINGS | OF_A_FIRM) - {
    "account",
    "card",
    "order",
    "flight",
    "home",
    "office",
} | word_set(
    "street st avenue ave road rd drive lane boulevard square park beach island county international museum"
)
_NEVER_A_SURNAME = COMPANY | THINGS | word_set("s savings checking fund trust payroll llp")
_PRODUCTS = word_set(
    "alexa siri claude gemini cortana llama mercedes"
)  # more often meant than their namesakes
_RELATIONS = word_set("""
    son daughter brother sister mom mum dad mother father aunt uncle cousin niece nephew grandson granddaughter wife
    husband friend boss colleague roommate neighbor neighbour boyfriend girlfriend
""")
_TO_A_PERSON = (
    _TITLES
    | _RELATIONS
    | PEOPLE
    | word_set("""
    hi hello hey dear thanks regards sincerely tell told ask asked call called text email ping thank pay paid owe
    owes meet met said named landlord
""")
    - {"billing", "shipping", "identity"}
)
_INTRODUCED = re.compile(
    r"(?i)\b(?:i['’]?m|i am|this is|name is|name['’]s|name:|call me|speaking (?:to|with)) +\Z"
)
_AS_A_PERSON = re.compile(r" (?:said|says|told|asked|wants|needs|owes|paid|sent|lives|called|wrote|and I)\b")
_AT_A_PLACE = re.compile(r"(?i)(?<!look )(?<!mad )(?<!angry )\bat \Z")
_IN_A_PLACE = re.compile(r"(?i)\b(?:in|near|via|visit(?:ing)?) \Z")
_IN_A_TITLE = re.compile(r"[\w,] [A-Z][a-z]+ \Z")  # after a capitalised word that opens no sentence
_SHOP_AFTER = re.compile(
    r" ?#\d| ?[®™]|\.com\b|['’]s(?! (?!(?:and|or|for|on|in|was|is)\b)[a-z])(?! [A-Z]{2})"
)
_SHOPPING = re.compile(
    r"(?i)\b(?:spen[dt]|bought|buy|refund|order|charge|shop|purchase|subscri|cheaper|store)"
)
_IN_CODE = re.compile(r"[\w@/\\=]|\.\w|\(\)")


class _Word(NamedTuple):
    start: int
    end: int
    text: str
    key: str  # in lower case, without accents or hyphens

    def is_one_of(self, english: frozenset[str] | set[str]) -> bool:
        """Café is an English word, but Bašić is not "basic"."""
        return self.key in english and (self.text.isascii() or self.text.lower().replace("é", "").isascii())


def guess_names(text: str, tokens: frozenset[str]) -> Iterator[str]:
    """The names in a text whose words are `tokens`. Merchants, products and places are passed over."""
    known = lexicon()
    if text.isascii() and all(word.isdigit() for word in tokens - known.ordinary):
        if not _TWO_CAPITALISED.search(text):  # of ordinary words, only a pair such as Mark Brown is a name
            return
    elif (
        text.islower()
        and tokens.isdisjoint(known.given)
        and tokens.isdisjoint(known.surnames)
        and tokens.isdisjoint(_TITLES)
    ):
        return
    if text.islower() and " " not in text:  # a key, a code or an email address
        return
    words = [_Word(*match.span(), match[0], _key(match[0])) for match in _WORD.finditer(text)]
    at = 0
    while at < len(words):
        word = words[at]
        may_start = not word.is_one_of(known.ordinary) or (
            not word.text.islower() and (word.key in known.given or word.key in known.common_surnames)
        )
        name = _Candidate(text, words, at, known).name() if may_start and len(word.key) > 1 else []
        if name:
            yield text[name[0].start : name[-1].end]
        at += len(name) or 1


def _key(word: str) -> str:
    return word.lower() if word.isascii() and word.isalpha() else " ".join(tokens_of(word))


class _Candidate:
    """The words from one place in a text, which may start a name."""

    def __init__(self, text: str, words: list[_Word], at: int, known: Lexicon) -> None:
        self.text, self.words, self.at, self.known = text, words, at, known
        self.first = words[at]
        self.before = text[max(0, self.first.start - 24) : self.first.start]
        joined = at and text[words[at - 1].end : self.first.start] in (" ", ". ", ", ")
        self.previous = words[at - 1] if joined else None

    def name(self) -> list[_Word]:
        first = self.first
        if first.text == "NaN":  # a missing number, where Nan is a name
            return []
        if first.is_one_of(_NEVER_FIRST) or self.before[-1:] in (*"_@/\\.#=0123456789",):
            return []
        run = self._run()
        if self._is_thing(run):
            return []
        if len(run) > 1 and self._is_full_name(run):
            return run
        return [first] if self._is_lone_name() else []

    def _next(self, after: int) -> _Word | None:
        """The word after this one, if only a space, or an initial's full stop, lies between."""
        if after + 1 < len(self.words):
            word, following = self.words[after : after + 2]
            gap = self.text[word.end : following.start]
            if gap == " " or (gap == ". " and len(word.text) == 1):
                return following
        return None

    def _run(self) -> list[_Word]:
        """The first word, and those after it that could belong to the same name."""
        run, kept, known = [self.first], 1, self.known
        lower = self.first.text.islower()
        while len(run) < 5 and (word := self._next(self.at + len(run) - 1)):
            run.append(word)
            if (
                (word.key in _PARTICLES and word.text.islower())
                or word.key in ("van", "de", "al", "el")
                or (len(word.text) == 1 and (lower or word.text.isupper()))
            ):
                if lower and word.key in ("a", "i"):
                    break
                if word.key in _PARTICLES and word.text.istitle():
                    kept = len(run)
                continue
            if word.is_one_of(_NEVER) or _IN_CODE.match(self.text, word.end):
                break
            if word.text.islower() != lower and not (word.key in known.surnames and not self._is_word(word)):
                break
            if word.text.isupper() != self.first.text.isupper() and word.key not in known.surnames:
                break
            if self._is_word(word):
                after_initial = len(run[-2].text) == 1 and not lower and self.text[run[-2].end] == "."
                titled = word.text.istitle()
                if after_initial or word.key in (
                    known.common_surnames if titled else known.commonest_surnames
                ):
                    kept = len(run)
                break
            kept = len(run)
        return run[:kept]

    def _is_word(self, word: _Word) -> bool:
        if " " in word.key:  # well-known, but not Smith-Jones
            parts = word.key.split()
            opens_with_a_word = parts[0] in self.known.ordinary and not word.text.istitle()
            if opens_with_a_word and parts[-1] not in self.known.given:  # Hand-offs, but not jean-pierre
                return True
            return any(
                part in self.known.ordinary and part not in self.known.common_surnames for part in parts[1:]
            )
        return word.is_one_of(self.known.ordinary)

    def _is_in(self, word: _Word, names: frozenset[str]) -> bool:
        return word.key in names or (" " in word.key and not names.isdisjoint(word.key.split()))

    def _is_surname(self, word: _Word) -> bool:
        return self._is_in(word, self.known.surnames) or bool(_SURNAME_ENDING.search(word.key))

    def _is_thing(self, run: list[_Word]) -> bool:
        """Whether the words around them make these a shop, a product or a place."""
        previous, following = self.previous, self._next(self.at + len(run) - 1)
        if (
            previous
            and previous.key in _BEFORE_A_THING
            and (self.text[previous.end] == " " or previous.key[-1] == "t")
        ):
            return True
        if following and following.key in _AFTER_A_THING and not following.text.islower():
            return True
        if len(run) > 1 and " ".join(word.key for word in run) in self.known.places:
            return True
        shop = _SHOP_AFTER.match(self.text, run[-1].end)
        return bool(_AT_A_PLACE.search(self.before) or (shop and (len(run) == 1 or "s" not in shop[0])))

    def _addressed(self) -> bool:
        return bool((self.previous and self.previous.key in _TO_A_PERSON) or _INTRODUCED.search(self.before))

    def _is_full_name(self, run: list[_Word]) -> bool:
        known, first, last = self.known, run[0], run[-1]
        if first.key in _BEFORE_A_PLACE or last.key in _AFTER_A_THING - known.common_surnames:
            return False
        if last.key[-1] == "s" and last.key not in known.surnames and last.key[:-1] in known.common_surnames:
            return False  # a shop's name without its apostrophe
        given, common = self._is_in(first, known.given), self._is_in(first, known.common_given)
        surname = self._is_surname(last)
        initial = any(len(word.text) == 1 for word in run)
        if first.text.islower():
            if self._is_word(first) or {first.key, last.key} & (known.foreign - known.proper):
                return False
            return (given and surname) or (
                (common or self._addressed()) and (given or surname) and len(last.key) > 3
            )
        if self._is_word(first):  # Mark Brown, but not Rose Gold
            if common or (given and not self._is_word(last)):
                return surname or initial
            return given and first.key in EVERYDAY and last.key in known.commonest_surnames
        if first.key in known.commonest_surnames and first.text.istitle():  # written first, as in East Asia
            return True
        if self._is_word(last):
            return given or initial
        if initial:
            return True
        if first.key in known.foreign or (last.key in known.foreign and not surname):
            return common or (given and surname)
        if given:
            return common or surname or not first.text.isupper()
        brand = first.key in known.proper and first.key not in known.surnames
        return (
            not brand
            and (surname or self._is_in(last, known.given) or self._addressed())
            and first.text.istitle()
        )

    def _is_lone_name(self) -> bool:
        known, word, previous = self.known, self.first, self.previous
        if previous and previous.key in _TITLES and self.before[-3:] != "ms ":  # not milliseconds
            if word.text.istitle() and word.key in known.common_surnames:
                return True
            if not self._is_word(word) and len(word.key) > 2 and previous.key not in ("miss", "dr"):
                return True
        if self._is_word(word) or len(word.key) < 3 or _IN_CODE.match(self.text, word.end):
            return False
        given, common = self._is_in(word, known.given), self._is_in(word, known.common_given)
        if word.key.partition(" ")[0] in _PRODUCTS:
            return False
        if not (given or self._is_surname(word)):  # no list has every name
            related = previous and previous.key in _RELATIONS and self.text[previous.end] != "."
            return bool(
                related
                and word.text.istitle()
                and word.key not in known.proper
                and word.key not in known.places
            )
        personal = self._addressed() or bool(_AS_A_PERSON.match(self.text, word.end))
        if word.key in known.places or word.key in known.foreign:
            return personal and given
        if word.text.islower():
            if word.key in known.dictionary or not common or len(word.key) < 4:
                return personal and (common or word.key not in known.dictionary) and given
            return True
        if word.text.isupper():
            return common and (personal or (len(word.key) > 4 and word.text != self.text))
        if personal:
            return common or word.key not in known.proper or word.key in known.common_surnames
        following = self._next(self.at)
        opens_title = following and following.text.istitle() and len(following.text) > 1
        if opens_title or _IN_A_TITLE.search(self.before) or _IN_A_PLACE.search(self.before):
            return False
        if _SHOPPING.search(self.text, max(0, word.start - 80), word.end + 40):
            return common
        return given or word.key in known.common_surnames or word.key not in known.proper


def is_name_or_unknown(name: str) -> bool:
    """After "I'm": true for Will and for words that no list has, and false for Diabetic and Canadian."""
    known, words = lexicon(), tokens_of(name)
    if len(words) > 1 and known.ordinary.issuperset(words):
        return has_given_name(name)
    if words[0] in known.common_given:
        return words[0] not in NOT_NAMES and (words[0] not in known.proper or words[0] not in known.regions)
    return words[0] not in known.ordinary and (
        words[0] not in known.proper or words[0] in known.common_surnames
    )


def has_given_name(name: str) -> bool:
    """Whether a whole value is a person's name: Sarah Connor is, and Rose Gold and Joe's Savings are not."""
    words = [word for word in tokens_of(name) if word not in _TITLES]
    known = lexicon()
    if not words or words[0] not in known.given or not _NEVER_A_SURNAME.isdisjoint(words):
        return False
    if len(words) == 1:
        return words[0] in known.common_given
    return any(tokens_of(found)[-1] == words[-1] for found in guess_names(name, frozenset(words)))


def is_no_firm(name: str) -> bool:
    """For a party that may be either: a person's name, or several words and none of them a firm's."""
    words = tokens_of(name)
    firms = (_NEVER_A_SURNAME, OF_A_FIRM, NOT_NAMES)
    return has_given_name(name) or (len(words) > 1 and all(map(frozenset(words).isdisjoint, firms)))


def is_also_a_word(word: str) -> bool:
    return fold(word) in lexicon().ordinary


def is_also_a_place(word: str) -> bool:
    return fold(word) in lexicon().places


def is_addressed(text: str, start: int, end: int) -> bool:
    """Whether the words around this one show that it is a person."""
    before = text[max(0, start - 24) : start]
    last = before.rstrip(" ,.").rpartition(" ")[2].lower()
    return bool(last in _TO_A_PERSON or _INTRODUCED.search(before) or _AS_A_PERSON.match(text, end))
