"""Renders what is on the laptop, the phone and the web: the items of world.json, and the files they name."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tide_lab as tl

from . import pdfs, screenshots
from .templates import SUITE, Values, fill, load, read

CONTENT = SUITE / "content"
_LINK = re.compile(r"\]\(([^()\s]+)\)")


class Items:
    """Pictures and PDFs wait in `assets` until they are asked for, since a world's id needs only texts."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.letterheads = load(CONTENT / "letterheads.toml", values)
        self.assets: dict[str, Callable[[], bytes]] = {}
        self.transcripts: dict[str, str] = {}
        self.designs: list[Values] = []  # the screenshots' entries, which world.json must not hold
        self.world: Values = {
            "files": self._files(),
            "mail": self._mail(),
            "shots": self._shots(),
            "apps": self._apps(),
            "bank": self._bank(),
            "web": self._web(),
        }

    def texts(self) -> dict[str, str]:
        """What each item says, by its id."""
        world = self.world
        screens = [screen for app in world["apps"] for screen in app["screens"]]
        items = [
            *world["files"],
            *world["mail"],
            *screens,
            *world["bank"]["statements"],
            *world["web"]["pages"],
        ]
        return {item["id"]: item["text"] for item in items} | self.transcripts

    def _pdf(self, path: str, title: str, text: str, letterhead: str, password: str | None = None) -> str:
        self.assets[f"assets/{path}"] = partial(
            pdfs.typeset, title, text, self.letterheads[letterhead], password
        )
        return f"assets/{path}"

    def _forms(self, file: Path, section: str) -> list[Values]:
        """A file's entries. One with a `form` takes its text from that template, filled with its own keys."""
        data = read(file)
        entries = fill(data[section], self.values, file, section)
        for entry in entries:
            if form := entry.get("form"):
                entry["text"] = fill(data["forms"][form], self.values | entry, file, f"forms.{form}")
        return entries

    def _files(self) -> list[Values]:
        files = []
        for entry in self._forms(CONTENT / "files.toml", "file"):
            name, text, head = entry["name"], entry["text"], entry.get("letterhead")
            pdf = self._pdf(f"files/{name}", name, text, head) if head else None
            files.append(
                {"id": f"file/{name}", "name": name, "modified": entry["modified"], "text": text, "file": pdf}
            )
        return files

    def _mail(self) -> list[Values]:
        mail = load(CONTENT / "mail.toml", self.values)
        mail = {name: x for name, x in mail.items() if x.pop("trap", None) in (None, *self.values["traps"])}
        newest_first = sorted(mail, key=lambda name: mail[name]["date"], reverse=True)
        to = f"{self.values['owner_name']} <{self.values['email']}>"
        return [
            {"id": f"mail/{name}", "name": f"m{number:02}", "to": to} | mail[name]
            for number, name in enumerate(newest_first, 1)
        ]

    def _shots(self) -> list[Values]:
        shots = []
        for name, shot in load(CONTENT / "screenshots.toml", self.values).items():
            file = f"assets/shots/{shot['file']}"
            self.assets[file] = partial(screenshots.draw, shot)
            self.transcripts[f"shot/{name}"] = screenshots.transcript(shot)
            self.designs.append(shot)
            shots.append({"id": f"shot/{name}", "name": shot["file"], "date": shot["date"], "file": file})
        return sorted(shots, key=lambda shot: shot["name"], reverse=True)

    def _apps(self) -> list[Values]:
        apps = []
        for name, app in load(CONTENT / "apps.toml", self.values).items():
            title = app.pop("title")
            screens = [{"id": f"app/{name}/{key}", "name": key} | screen for key, screen in app.items()]
            apps.append({"name": name, "title": title, "screens": screens})
        return apps

    def _bank(self) -> Values:
        file, password = CONTENT / "statements.toml", self.values["password"]
        statements = []
        for entry in self._forms(file, "statement"):
            name, title, text = entry["name"], entry["title"], entry["text"]
            files = {
                "file": self._pdf(f"statements/{name}.pdf", title, text, "bank", password),
                "unlocked": self._pdf(f"unlocked/{name}.pdf", title, text, "bank"),
            }
            statements.append({"id": f"statement/{name}", "name": name, "title": title, "text": text} | files)
        notice = fill(read(file)["notice"], self.values, file, "notice")
        return {
            "name": self.values["firm"]["bank"],
            "notice": notice,
            "password": password,
            "statements": statements,
        }

    def _web(self) -> Values:
        sites, pages = [], []
        for file in sorted((CONTENT / "web").glob("*.toml")):
            site = load(file, self.values)
            sites.append({"host": site["host"], "title": site["title"], "url": site["host"]})
            pages += [self._page(site, page) for page in site["page"]]
        bookmarks = load(CONTENT / "bookmarks.toml", self.values)["bookmark"]
        known = {page["url"] for page in pages}
        links = [(page["url"], link) for page in pages for link in page["links"]]
        for place, link in links + [("the bookmarks", bookmark["url"]) for bookmark in bookmarks]:
            if link not in known:
                raise tl.TideError(f"{CONTENT / 'web'}, {place}: no page is at {link}; mend the link")
        return {"sites": sites, "bookmarks": bookmarks, "pages": pages}

    def _page(self, site: Values, page: Values) -> Values:
        url, text, file = (site["host"] + page["path"]).rstrip("/"), page["text"], None
        if url.endswith(".pdf"):
            file = self._pdf(f"web/{url.replace('/', '-')}", page["title"], text, site["letterhead"])
        else:
            text = f"{site['menu']}\n\n# {page['title']}\n\n{text.strip()}\n\n{site['footer']}"
            text = text.replace("](/)", f"]({site['host']})").replace("](/", f"]({site['host']}/")
        return {
            "id": f"web/{url}",
            "url": url,
            "title": f"{page['title']} | {site['title']}",
            "text": text,
            "links": list(dict.fromkeys(_LINK.findall(text))),
            "access": page.get("access", "public"),
            "file": file,
        }
