"""A built world, as the service sees it: world.json, people.json and assets/. Never key.json."""

import json
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from . import people
from .output import Attachment, ServiceError

FORMAT = 1
Item = dict[str, Any]


@lru_cache(maxsize=8)
def _contacts(tables: str) -> dict[str, people.Contact]:
    """Shared by every reading of a world, since its people take a moment to learn their examples."""
    return people.load(json.loads(tables))


class World:
    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder).resolve()
        index = self._json("world.json")
        if index.get("format") != FORMAT:
            raise ServiceError(f"{self.folder / 'world.json'} is not in format {FORMAT}; upgrade Tide Lab")
        self.id: str = index["id"]
        self.start = datetime.fromisoformat(index["start"])
        self.owner: str = index["owner"]
        self.files: list[Item] = index["files"]
        self.mail: list[Item] = index["mail"]
        self.shots: list[Item] = index["shots"]
        self.apps: list[Item] = index["apps"]
        self.bank: Item = index["bank"]
        self.web: Item = index["web"]
        self.contacts = _contacts(json.dumps(self._json("people.json")))
        self.cards = {
            card.id: card
            for contact in self.contacts.values()
            if isinstance(contact, people.Person)
            for card in contact.cards + contact.clue_cards
        }

    def attachment(self, file: str | None, name: str) -> Attachment | None:
        """`file` comes from the index, never from an agent. `name` is all that the agent learns of it."""
        if not file:
            return None
        path = (self.folder / file).resolve()
        if not path.is_relative_to(self.folder / "assets") or not path.is_file():
            raise ServiceError(f"{self.folder} has no asset {file}; build the world again")
        return Attachment(name if name.endswith(path.suffix) else name + path.suffix, path.read_bytes())

    def _json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            raise ServiceError(
                f"{self.folder / name} is missing or damaged; make a world with `tide-lab household build`"
            ) from None
