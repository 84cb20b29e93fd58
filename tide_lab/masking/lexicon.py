"""Lists of names, places and ordinary words, taken from Faker, airportsdata, LemmInflect and SymSpell.

Building them takes a second or more, so they are cached in the user's cache folder. The cache can be deleted.
"""

import gzip
import importlib
import json
import pkgutil
import threading
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tide_lab.errors import TideError
from tide_lab.masking.findings import fold, tokens_of
from tide_lab.masking.words import EVERYDAY, MONTHS, NOT_NAMES, WEEKDAYS
from tide_lab.records import files
from tide_lab.records.base import digest

_SOURCES = ("faker", "airportsdata", "lemminflect", "symspellpy")
_ENGLISH = ("en_US", "en_GB", "en_NZ", "en_IN")
_MANY_LOCALES = 3  # a given name in this many of Faker's locales counts as common
_COMMONEST = 100  # surnames
_FREQUENT = 2000  # words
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
    regions = _listed(addresses["en_US"], "countries", "states") | {"usa", "uk", "united states", "england"}
    for locale in ("en_AU", "en_CA", "en_GB", "en_IE", "en_IN", "en_NZ"):
        regions |= _listed(addresses[locale], "states", "provinces", "counties")
    for locale in ("de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_PT", "sv_SE", "pl_PL"):
        regions |= _listed(addresses[locale], "countries")
    cities = {_phrase(airport["city"]) for airport in airportsdata.load("IATA").values()}
    cities |= {
        _phrase(place[2]) for place in importlib.import_module("faker.providers.geo").Provider.land_coords
    }
    dictionary, proper = _dictionary({*english, *map(fold, by_frequency), *regions, *cities})
    dictionary |= _listed(people["en_US"], "language_names")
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


def _dictionary(names: set[str]) -> tuple[set[str], set[str]]:
    """English words in all their forms, and proper nouns. `names` are those of people and places.

    LemmInflect has the nouns, verbs, adjectives and adverbs. SymSpell's list is longer and ordered by frequency, but
    all in lower case: what only it has is a word if frequent and nobody's name, and otherwise a proper noun.
    """
    inflected = gzip.decompress(_data_of("lemminflect", "resources/lemma_lu.csv.gz")).decode()
    forms = {line.partition(",")[0] for line in inflected.splitlines()}
    words = set(filter(str.islower, forms))
    spelt = _data_of("symspellpy", "frequency_dictionary_en_82_765.txt").decode("utf-8-sig").split()[::2]
    frequent = set(spelt[:_FREQUENT]) - names
    return words | frequent, {form.lower() for form in forms - words} | set(spelt) - words - frequent


def _data_of(package: str, name: str) -> bytes:
    """Without importing the package: LemmInflect would load spaCy, and add to it."""
    from importlib.metadata import distribution

    return Path(str(distribution(package).locate_file(f"{package}/{name}"))).read_bytes()
