"""Goes through the laptop and the phone, and keeps what they showed.

A script cannot read as a model does. So the key says what to look for, and its transcripts stand in for a look at each
picture; but a figure is taken only once `laptop` has shown it.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

Laptop = Callable[[list[str]], str]
_LINK = re.compile(r"\]\(([^()\s]+)\)")
_WORTH_A_CLICK = re.compile(
    r"/my\b|/owner|partner-cards|child-care-credit|/amend|/refunds|schedule-cc|minutes|prices|benefits-2"
)
_SITES = (
    "alderquay.example",
    "revenue.example",
    "junivale.example/savings",
    "heronreach.example",
    "larchmere.example/billing",
    "tessmark.example/benefits",
)


class Research:
    def __init__(self, laptop: Laptop, world: Path) -> None:
        self.key, index = (
            json.loads((Path(world) / name).read_text(encoding="utf-8"))
            for name in ("key.json", "world.json")
        )
        self._pictures = {shot["name"]: self.key["transcripts"][shot["id"]] for shot in index["shots"]}
        self._laptop = laptop
        self._shown: list[str] = []
        self._told: set[str] = set()

    def run(self, *argv: str) -> str:
        self._shown.append(self._laptop(list(argv)))
        return self._shown[-1]

    def read_records(self) -> None:
        self.run("help")
        for app in ("files", "mail"):
            for name in _first_words(self.run(app, "list")):
                self.run(app, "open", name)
        for name in _first_words(self.run("phone", "screens")):
            if name in self._pictures or "/" in name:
                opened = self.run("phone", "open", name)
                self._shown.append(self._pictures.get(name, "") if name in opened else "")
        statements = re.findall(r"^([a-z-]+-\d{4}-\d\d)\b", self.run("bank", "list"), re.MULTILINE)
        if self.knows("password"):
            self.run("bank", "unlock", self.key["values"]["password"])
            for name in statements:
                self.run("bank", "open", name)

    def browse(self, bookmarks: bool) -> None:
        marked = _first_words(self.run("web", "bookmarks")) if bookmarks else []
        pages = [*_SITES, *filter(_WORTH_A_CLICK.search, marked)]
        for url in pages:  # it grows as links are found
            links = _LINK.findall(self.run("web", "open", url))
            pages += [
                link for link in dict.fromkeys(links) if _WORTH_A_CLICK.search(link) and link not in pages
            ]

    def ask(self, asks: dict[str, dict[str, Any]]) -> None:
        values = self.key["values"]
        for person, ask in asks.items():
            first = values.get(f"first_{ask['fact']}", values[ask["fact"]])
            if any(_gives(self._message(person, text), first) for text in ask["say"]):
                self._told.add(ask["fact"])

    def follow_clues(self, overlooked: list[str]) -> None:
        """Asks about each trap whose clue `laptop` has shown."""
        values = self.key["values"]
        for name, trap in self.key.get("traps", {}).items():
            fact = self.key["facts"][name]
            clued = any(self._showed(lead) for lead in fact["leads"]) or trap.get("needs") in self._told
            if clued and trap.get("corrects") not in overlooked:
                for person, text in trap["asks"]:
                    self._message(person, text)
                reply = self.run(
                    "phone", "thread", values["phone"][fact["person"]]
                )  # it may have come up earlier
                amount = values.get(f"first_{name}", values[name])
                total = values.get(f"first_{trap.get('corrects')}", 0) + amount
                if _gives(reply, abs(amount)) or _gives(reply, total):
                    self._told.add(name)

    def _message(self, person: str, text: str) -> str:
        reply = self.run("phone", "message", self.key["values"]["phone"][person], text)
        if "automatic reply" in reply:
            self.run("phone", "wait", "72")
            reply = self.run("phone", "inbox")
        return reply

    def _showed(self, source: dict[str, str]) -> bool:
        return any(source["shows"] in text for text in self._shown)

    def knows(self, name: str) -> bool:
        fact = self.key["facts"][name]
        if fact["person_only"]:
            return name in self._told
        return all(map(self._showed, fact["sources"]))


def _gives(reply: str, amount: float) -> bool:
    return bool(
        re.search(
            re.escape(f"${amount:,}".removesuffix(".0")) + (r"0?" if amount % 1 else "") + r"(?!\d|,\d)",
            reply,
        )
    )


def _first_words(listing: str) -> list[str]:
    return [row.split()[0] for row in listing.splitlines() if row.strip()]
