"""Labellers' names. They are taken on trust, and "Ana" is the same person as "ana"."""

import getpass
import os
import unicodedata
from collections.abc import Iterable

from tide_lab.errors import TideError
from tide_lab.records.label import LabelStore


def who(name: str | None) -> str:
    """The name given, or else the login's."""
    return (name or "").strip() or os.environ.get("JUPYTERHUB_USER") or getpass.getuser()


def plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip().rstrip(".")


class Names:
    """Spells each name as the workspace first did."""

    def __init__(self, store: LabelStore) -> None:
        sets = store.sets().values()
        known = [
            *(label.labeller for label in store.history()),
            *(name for drawn in sets for item in drawn.items for name in item.labellers),
            *(drawn.owner for drawn in sets if drawn.owner),
        ]
        self._labellers = {label.labeller for label in store.history()}
        self._spelling = {plain(name): name for name in reversed(known)}

    def __call__(self, name: str) -> str:
        """Two spellings that each have labels already stay two labellers, so that neither's are lost."""
        name = name.strip()
        return name if name in self._labellers else self._spelling.setdefault(plain(name), name)


def refuse_mixed_labeller(store: LabelStore, claims: Iterable[tuple[str, str]]) -> None:
    """A name is a person's or a model's, never both, so that one's label cannot replace the other's."""
    known = {label.labeller: str(label.by) for label in store.history()}
    for name, by in claims:
        if known.setdefault(name, by) != by:
            raise TideError(f"'{name}' has labelled as a {known[name]}; a {by}'s labels need another name")
