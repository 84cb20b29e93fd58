"""Lists of names, places and ordinary words, taken from Faker, spylls' English dictionary and airportsdata.

Building them takes a second or more, so they are cached in the user's cache folder. The cache can be deleted.
"""

import importlib
import json
import pkgutil
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tide_lab.errors import TideError
from tide_lab.masking.findings import fold, tokens_of
from tide_lab.masking.words import EVERYDAY, MONTHS, NOT_NAMES, WEEKDAYS
from tide_lab.records import files
from tide_lab.records.base import digest

_SOURCES = ("faker", "spylls", "airportsdata")
_ENGLISH = ("en_US", "en_GB", "en_NZ", "en_IN")
_MANY_LOCALES = 3  # a given name in this many of Faker's locales counts as common
_COMMONEST = 100  # surnames
_lock = threading.Lock()


class Lexicon(NamedTuple):
    """Every entry is in lower case and without accents."""

    given: frozenset[str]
    common_given: frozenset[str]
    surnames: frozenset[str]
    common_surnames: frozenset[str]
    commonest_surnames: frozenset[str]
    dictionary: frozenset[str]  # English words in all their forms, "john" and "mike" among them
    ordinary: frozenset[str]  # those that are more often a word than a name
    foreign: frozenset[str]  # frequent words of other European languages
    proper: frozenset[str]  # the dictionary's proper nouns: people, places, brands and nationalities
    places: frozenset[str]  # cities, regions and countries
    regions: frozenset[str]  # countries and their states
    street_types: frozenset[str]


@cache
def lexicon() -> Lexicon:
    with _lock:
        return _load()


@cache
def _load() -> Lexicon:
    from importlib.metadata import version

    from platformdirs import user_cache_path

    own = [Path(__file__).with_name(name).read_bytes() for name in ("lexicon.py", "words.py")]
    path = user_cache_path("tide-lab") / f"lexicon-{digest([own, *map(version, _SOURCES)])}.json"
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return Lexicon(*(frozenset(words.split("|")) for words in json.loads(path.read_bytes())))
    built = _build()
    with suppress(OSError, TideError):  # a read-only home folder only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, json.dumps(["|".join(words) for words in built]))
    return built


def _build() -> Lexicon:
    import airportsdata

    people, addresses = _providers("person"), _providers("address")
    given = {locale: _listed(person, "first_", "middle_") for locale, person in people.items()}
    locales = Counter(name for names in given.values() for name in names)
    english = set().union(*(given[locale] for locale in _ENGLISH))
    by_frequency = sorted(people["en_US"].last_names, key=people["en_US"].last_names.get, reverse=True)
    dictionary, proper = _dictionary()
    regions = _listed(addresses["en_US"], "countries", "states") | {"usa", "uk", "united states", "england"}
    for locale in ("en_AU", "en_CA", "en_GB", "en_IE", "en_IN", "en_NZ"):
        regions |= _listed(addresses[locale], "states", "provinces", "counties")
    for locale in ("de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_PT", "sv_SE", "pl_PL"):
        regions |= _listed(addresses[locale], "countries")
    cities = {_phrase(airport["city"]) for airport in airportsdata.load("IATA").values()}
    cities |= {
        _phrase(place[2]) for place in importlib.import_module("faker.providers.geo").Provider.land_coords
    }
    lorem = _providers("lorem")
    calendar = {*MONTHS, *WEEKDAYS}
    return Lexicon(
        given=frozenset(locales),
        common_given=frozenset(english | {name for name, count in locales.items() if count >= _MANY_LOCALES}),
        surnames=frozenset().union(*(_listed(person, "last_", "unisex_last") for person in people.values())),
        common_surnames=frozenset(map(fold, by_frequency)),
        commonest_surnames=frozenset(map(fold, by_frequency[:_COMMONEST])),
        dictionary=frozenset(dictionary),
        ordinary=frozenset(dictionary - (given["en_US"] - EVERYDAY) | NOT_NAMES | EVERYDAY | calendar),
        foreign=frozenset().union(
            *(_listed(lorem[locale], "word_list") for locale in lorem if "en" not in locale)
        )
        - english,
        proper=frozenset(proper),
        places=frozenset(regions | cities),
        regions=frozenset(regions),
        street_types=frozenset().union(
            *(_listed(addresses[locale], "street_suffixes") for locale in ("en_US", "en_AU", "en_NZ"))
        ),
    )


def _providers(topic: str) -> dict[str, Any]:
    """Faker's classes on a topic, by locale."""
    package = importlib.import_module(f"faker.providers.{topic}")
    return {
        found.name: importlib.import_module(f"{package.__name__}.{found.name}").Provider
        for found in pkgutil.iter_modules(package.__path__)
    }


def _listed(provider: Any, *prefixes: str) -> set[str]:
    """The entries of a Faker class's lists whose names start so."""
    lists = (getattr(provider, name) for name in dir(provider) if name.startswith(prefixes))
    entries = {entry for one in lists if isinstance(one, tuple | list | dict) for entry in one}
    return {_phrase(entry) for entry in entries if isinstance(entry, str)} - {""}


def _phrase(text: str) -> str:
    return " ".join(tokens_of(text))


def _dictionary() -> tuple[set[str], set[str]]:
    """The words that are written in lower case, with their affixes, and those that are capitalised."""
    import spylls.hunspell

    english = spylls.hunspell.Dictionary.from_files(
        str(Path(spylls.hunspell.__file__).parent / "data" / "en" / "en_US")
    )

    def forms(stem: str, flags: set[str]) -> Iterator[str]:
        yield stem
        for suffix in (suffix for flag in flags for suffix in english.aff.SFX.get(flag, ())):
            if suffix.cond_regexp.search(stem) and "'" not in suffix.add:
                yield stem.removesuffix(suffix.strip) + suffix.add

    words, proper = set(), set()
    for entry in english.dic.words:
        if entry.stem.islower():
            prefixes = ["", *(prefix.add for flag in entry.flags for prefix in english.aff.PFX.get(flag, ()))]
            words |= {prefix + form for form in forms(entry.stem, entry.flags) for prefix in prefixes}
        else:
            proper |= set(forms(entry.stem.lower(), entry.flags))
    return words, proper
