"""The one place where the Coach's parts are chosen. The tools and the scenarios get theirs from here."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import tide_lab as tl

from .books import Books
from .categories import categorised
from .engine.forecast import Engine
from .first_release.data import as_first_imported
from .first_release.engine import FirstEngine
from .household import household
from .ledger import Ledger

Settings = Mapping[str, Any]
Part = TypeVar("Part")

FOLDER = Path(__file__).resolve().parent
WORKSPACE = FOLDER.parent.parent
OWN_LEDGER = WORKSPACE / "data" / "coach" / "ledger.sqlite"
DEFAULTS = {"prompt": "v3", "tools": "v2", "engine": "v2", "data": "v2", "ledger": "synthetic"}
FIRST_RELEASE = {"prompt": "v1", "tools": "v1", "engine": "v1", "data": "v1"}

_turn: ContextVar[Settings] = ContextVar("coach_settings")


def choose(settings: Settings, key: str, versions: Mapping[str, Part]) -> Part:
    name = str(settings.get(key, DEFAULTS[key]))
    if name not in versions:
        raise tl.TideError(f"the Coach has no {key} '{name}'; choose from {', '.join(versions)}")
    return versions[name]


def prompt(settings: Settings) -> str:
    later = {path.stem: path for path in sorted((FOLDER / "prompts").glob("*.md"))}
    versions = {"v1": FOLDER / "first_release" / "prompt.md", **later}
    return choose(settings, "prompt", versions).read_text(encoding="utf-8")


def engine(settings: Settings) -> Engine:
    return choose(settings, "engine", {"v1": FirstEngine(), "v2": Engine()})


def is_own(settings: Settings) -> bool:
    return choose(settings, "ledger", {"synthetic": False, "own": True})


def ledger(settings: Settings, today: date) -> Ledger:
    if not is_own(settings):
        return household(today)
    if not OWN_LEDGER.is_file():
        raise tl.TideError(f"there is no {OWN_LEDGER}; make it with `tide-lab coach import-bank FILE`")
    return _own_ledger(OWN_LEDGER, OWN_LEDGER.stat().st_mtime_ns)


def books(settings: Settings, today: date) -> Books:
    versions: dict[str, Callable[[Books], Books]] = {"v1": as_first_imported, "v2": lambda books: books}
    return choose(settings, "data", versions)(_books(ledger(settings, today), today))


@contextmanager
def using(settings: Settings) -> Iterator[None]:
    """Lets the tools see a turn's settings, in a chat as in a run."""
    token = _turn.set(settings)
    try:
        yield
    finally:
        _turn.reset(token)


def current() -> tuple[Engine, Books]:
    """For a tool's body, and nothing else in a turn: a replay must never reach the ledger."""
    settings = _turn.get({})
    return engine(settings), books(settings, tl.now().date())


@lru_cache(maxsize=8)
def _books(source: Ledger, today: date) -> Books:
    return source.books(today)


@lru_cache(maxsize=1)
def _own_ledger(path: Path, changed: int) -> Ledger:
    """A categorised copy in memory. The file keeps the bank's own words."""
    copy = Ledger()
    try:
        with closing(Ledger(path)) as stored:
            accounts = stored.accounts()
            copy.add([*accounts, *categorised(accounts, stored.transactions()), *stored.commitments()])
            copy.add(stored.card_terms())
    except sqlite3.DatabaseError as error:
        raise tl.TideError(f"{path} is not a ledger ({error}); move it away and import again") from None
    if not accounts:
        raise tl.TideError(f"{path} has no account; add one with `tide-lab coach import-bank FILE`")
    return copy
