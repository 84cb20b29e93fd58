"""Notes that were typed and are not yet part of a label, kept so that a reload or a restart loses none."""

from datetime import datetime
from pathlib import Path

from pydantic import Field

from tide_lab.records import files
from tide_lab.records.base import Record, digest, utc_now


class NoteDraft(Record):
    note: str
    at: datetime = Field(default_factory=utc_now)


class Drafts:
    """One labeller's, for one question. Each replaces the last, since a half-typed address escapes masking."""

    def __init__(self, labels: Path, labeller: str, question: str, ruling: bool) -> None:
        self._folder, self._owner = labels / "drafts", [labeller, question, ruling]

    def _path(self, content: str) -> Path:
        return self._folder / f"{digest([*self._owner, content])}.json"

    def read(self, content: str) -> NoteDraft | None:
        return files.read(NoteDraft, path) if (path := self._path(content)).exists() else None

    def write(self, content: str, note: str) -> None:
        files.write(self._path(content), NoteDraft(note=note))

    def remove(self, content: str) -> None:
        self._path(content).unlink(missing_ok=True)
