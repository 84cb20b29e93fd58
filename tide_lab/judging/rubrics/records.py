"""Stored records: a panel, the rulings on its disagreements, and each trace's last rubric grade."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from tide_lab.records import files
from tide_lab.records.base import Record, digest, utc_now
from tide_lab.records.run_folder import RunFolder

Status = Literal["pass", "fail", "unjudged", "split"]
Decider = Literal["script", "panel", "ruling", "fixed answer"]


class Panel(Record):
    """A line in a run's folder. The last one says which judges answer the rubric's questions."""

    members: list[str]  # their fingerprints
    at: datetime = Field(default_factory=utc_now)

    @property
    def fingerprint(self) -> str:
        return digest(sorted(self.members))


class Ruling(Record):
    case: str  # the hash of the question and its material; it holds for no other
    passed: bool
    reason: str = Field(min_length=1)
    ruler: str
    by: Literal["person", "model"]
    item: str
    run: str  # where it was read
    scenario: str
    repeat: int = 0
    at: datetime = Field(default_factory=utc_now)

    def __str__(self) -> str:
        who = self.ruler + (" (a model)" if self.by == "model" else "")
        return f"Ruled {'yes' if self.passed else 'no'} by {who}: {self.reason}"


class KeptItem(BaseModel):
    id: str
    weight: float
    status: Status
    decided_by: Decider | None = None
    explanation: str = ""


class KeptGrade(Record):
    """What a regrade is compared with."""

    scenario: str
    repeat: int = 0
    low: float
    high: float
    items: list[KeptItem]
    at: datetime = Field(default_factory=utc_now)


class RulingStore:
    """Writes to labels/verdicts, and also reads labels/*/verdicts."""

    def __init__(self, labels: Path) -> None:
        self._labels = labels
        self.path = labels / "verdicts" / "rulings.jsonl"

    def add(self, rulings: Iterable[Ruling]) -> None:
        files.append_shared(self.path, rulings)

    def latest(self) -> dict[str, Ruling]:
        """By case. A person's outranks a model's."""
        paths = [*sorted(self._labels.glob("*/verdicts/rulings.jsonl")), self.path]
        lines = (ruling for path in paths for ruling in files.read_lines(Ruling, path))
        return {ruling.case: ruling for ruling in sorted(lines, key=lambda x: (x.by == "person", x.at))}


def panels_file(run: RunFolder) -> Path:
    return run.path / "panels.jsonl"


def panel_of(run: RunFolder) -> Panel | None:
    return next(reversed(list(files.read_lines(Panel, panels_file(run)))), None)


def grades_file(run: RunFolder) -> Path:
    return run.path / "rubric.jsonl"
