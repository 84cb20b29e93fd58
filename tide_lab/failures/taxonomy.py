"""A suite's failure types, in a file that people can read and edit, and the log of what was filed under them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from tide_lab.errors import TideError, first_problem, suggest
from tide_lab.records import files
from tide_lab.records.base import FORMAT, Record, Section, utc_now
from tide_lab.records.label import OVERALL
from tide_lab.records.layers import Layer

By = Literal["person", "model", "text"]  # "text": by the likeness of its words, and read by nobody
NEW, NOTHING, PRODUCT = "new", "nothing", "product"
_HEAD = """\
# Failure types. Edit this file, or use lab.name_failures. Keep each [types.KEY]: failures are filed under it.
#   layer    where it starts: prompt, tool, engine, data or reasoning
#   fix      where its fix lives: one or more of those, or "product" for an open product question
#   proof    replay or live; by default, what the fix needs
#   watcher  check:NAME, judge:NAME or nothing
"""


class FailureType(Section):
    name: str
    definition: str = ""
    layer: Layer | None = None
    fix: list[Layer | Literal["product"]] = []
    proof: Literal["replay", "live"] | None = None
    watcher: str = NOTHING
    accepted: bool = True  # False: only proposed
    by: By = "person"  # who proposed it or, once it is accepted, who did that
    examples: list[str] = []
    formerly: list[str] = []  # earlier names, whose yes/no labels still count for it

    @field_validator("fix", "examples", "formerly", mode="before")
    @classmethod
    def _listed(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _sound(self) -> Self:
        self.name = " ".join(self.name.split())
        if self.name.casefold() in ("", NEW, OVERALL):
            raise ValueError(f"a type cannot be named '{self.name}'; say what goes wrong")
        if not re.fullmatch(r"nothing|(check|judge):.+", self.watcher):
            raise ValueError("write the watcher as check:NAME, judge:NAME or nothing")
        if self.proof == "replay" and {"engine", "data"} & set(self.fix):
            raise ValueError("a replay serves recorded outputs, so prove a fix to the engine or data live")
        return self

    @property
    def specification(self) -> bool:
        """The model was never told the truth, by the prompt or by what its tools returned."""
        return self.layer not in (None, "reasoning")

    @property
    def fix_text(self) -> str | None:
        return " + ".join("open product question" if one == PRODUCT else one for one in self.fix) or None

    @property
    def proved(self) -> str | None:
        where = set(self.fix) - {PRODUCT}
        return self.proof or (("replay" if where <= {"prompt", "reasoning"} else "live") if where else None)


class Filing(BaseModel):
    type: str | None = None  # its key; None: it is of no known type
    by: By
    notes: list[str] = []  # what was said of it, which later failures are matched with


class Change(Record):
    """One line of the log. The last filing of a trace stands."""

    version: int
    what: str
    who: str
    types: dict[str, FailureType | None] = {}  # as they became; None: removed
    filed: dict[str, Filing | None] = {}  # by content hash; None: withdrawn
    at: datetime = Field(default_factory=utc_now)


class _File(Section):
    format: int = FORMAT
    version: int = 0
    types: dict[str, FailureType] = {}


@dataclass
class Taxonomy:
    version: int = 0
    types: dict[str, FailureType] = field(default_factory=dict)
    filed: dict[str, Filing] = field(default_factory=dict)

    def copy(self) -> "Taxonomy":
        return Taxonomy(self.version, dict(self.types), dict(self.filed))

    def find(self, name: str) -> str | None:
        """The key of the type that has, or had, this name."""
        wanted = " ".join(name.split()).casefold()
        now = (key for key, own in self.types.items() if wanted == own.name.casefold())
        once = (key for key, own in self.types.items() if wanted in map(str.casefold, [key, *own.formerly]))
        return next(now, None) or next(once, None)

    def key(self, name: str) -> str:
        if found := name if name in self.types else self.find(name):
            return found
        known = [own.name for own in self.types.values()]
        raise TideError(f"there is no failure type '{name}'; {suggest(name, known)}")


class TaxonomyStore:
    """Writes labels/taxonomy/NAME.toml. Until then it reads labels/*/taxonomy: the samples', or a colleague's."""

    def __init__(
        self,
        labels: Path,
        name: str,
        read_text: Callable[[Path], str],
        read_toml: Callable[[Path], dict[str, Any]],
    ) -> None:
        self._labels, self._own = labels, labels / "taxonomy" / f"{name}.toml"
        self._read_text, self._read_toml = read_text, read_toml

    @property
    def path(self) -> Path:
        others = sorted(self._labels.glob(f"*/taxonomy/{self._own.name}"))
        return self._own if self._own.exists() or not others else others[0]

    def stamp(self) -> list[tuple[int, int]]:
        found = (path.stat() for path in (self.path, self.path.with_suffix(".jsonl")) if path.exists())
        return [(state.st_size, state.st_mtime_ns) for state in found]

    def history(self) -> list[Change]:
        return list(files.read_lines(Change, self.path.with_suffix(".jsonl")))

    def read(self) -> Taxonomy:
        stored = self._parse(self.path) if self.path.exists() else _File()
        last = {content: one for change in self.history() for content, one in change.filed.items()}
        known = {None, *stored.types}
        return Taxonomy(
            stored.version, stored.types, {k: v for k, v in last.items() if v and v.type in known}
        )

    @contextmanager
    def changing(self, what: str, who: str) -> Iterator[Taxonomy]:
        """The taxonomy as it is on disk now. Whatever is changed in it becomes the next version."""
        self._own.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self._own}.lock"):
            old = self.read()
            new = old.copy()
            yield new
            types = {
                k: new.types.get(k) for k in old.types | new.types if old.types.get(k) != new.types.get(k)
            }
            filed = {
                k: new.filed.get(k) for k in old.filed | new.filed if old.filed.get(k) != new.filed.get(k)
            }
            if types or filed:
                new.version += 1
                self._write(Change(version=new.version, what=what, who=who, types=types, filed=filed))

    def _parse(self, path: Path) -> _File:
        try:
            given = self._read_toml(path)
            if isinstance(version := given.get("format"), int) and version > FORMAT:
                raise TideError(
                    f"{path} is in format {version}, which is newer than this Tide Lab; upgrade it"
                )
            stored = _File.model_validate(given)
        except ValidationError as error:
            raise TideError(f"{path}: {first_problem(error)}") from None
        names = [own.name.casefold() for own in stored.types.values()]
        if twice := [name for name in names if names.count(name) > 1]:
            raise TideError(f"{path} has two types named '{twice[0]}'; rename one")
        return stored

    def _write(self, change: Change) -> None:
        """Only what changed is rewritten, so that people's comments stay."""
        import tomlkit

        source, log = self.path, self._own.with_suffix(".jsonl")
        document = tomlkit.parse(
            self._read_text(source) if source.exists() else f"{_HEAD}format = {FORMAT}\n"
        )
        document["version"] = change.version
        tables = document.setdefault("types", tomlkit.table(is_super_table=True))
        for key, own in change.types.items():
            if own is None:
                del tables[key]
                continue
            table = tables.setdefault(key, tomlkit.table())
            for name, value in own.model_dump().items():
                if value in (None, []):
                    table.pop(name, None)
                elif table.get(name) != value:
                    table[name] = tomlkit.item(value).multiline(True) if name == "examples" else value
        if source != self._own and not log.exists():
            files.append(log, self.history())
        files.append(log, [change])

        files.replace(self._own, tomlkit.dumps(document))
