"""Labels: what a person, or a model, said of a trace on reading it. A change of mind is a new line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from tide_lab.errors import TideError
from tide_lab.records import files
from tide_lab.records.base import Record, digest, utc_now

OVERALL = "overall"

# "random" and "stratified" are drawn without regard to the judge, and "balanced" by the labels' own class.
Method = Literal["random", "stratified", "balanced", "verdict", "disagreement", "thumb", "picked"]
FAIR_TO_A_JUDGE: frozenset[Method] = frozenset({"random", "stratified", "balanced"})


class Label(Record):
    hash: str
    question: str = OVERALL  # or a failure type, where "fail" means that the trace has that failure
    labeller: str
    by: Literal["person", "model"]
    verdict: Literal["pass", "fail", "defer", "withdrawn"]
    level: int | None = None  # where the question's judge has a scale
    note: str = ""
    ruling: bool = False  # the owner's, which settles a disagreement
    blind: bool = True  # False: given after seeing what the judge and the checks said
    label_set: str | None = None  # None: the trace was picked by hand
    run: str  # where it was read; the label holds for the same content in any run
    scenario: str
    repeat: int = 0
    undoes: bool = False  # it puts back what stood before this labeller's last change
    source: str | None = None  # the file that it was imported from
    at: datetime = Field(default_factory=utc_now)


class Drawn(BaseModel):
    hash: str
    scenario: str
    repeat: int = 0
    chance: float = Field(gt=0, le=1)  # of being drawn
    stratum: str | None = None
    labellers: list[str] = []  # who is to label it; none means anyone
    run: str | None = None  # in a set that was drawn from two runs


class LabelSet(Record):
    """How some traces came to be labelled, since what may be inferred from the labels depends on that."""

    name: str
    run: str
    question: str = OVERALL
    method: Method
    by: str | None = None  # the dimension of the strata
    frame: int  # how many traces it was drawn from
    seed: int = 0
    owner: str | None = None
    items: list[Drawn]
    created: datetime = Field(default_factory=utc_now)

    @property
    def runs(self) -> list[str]:
        """One; or two, where the same scenarios were drawn from both, and `frame` is twice those that they share."""
        return list(dict.fromkeys([self.run, *(item.run for item in self.items if item.run)]))


@dataclass(frozen=True)
class Standard:
    """What the labels on one trace come to. People's outrank any model's, and a ruling outranks both."""

    passed: bool | None  # None: the labellers disagree, and there is no ruling yet
    by: Literal["person", "model"]
    labels: list[Label]  # each labeller's latest pass or fail, and any ruling last

    @property
    def scenario(self) -> str:
        return self.labels[0].scenario

    @property
    def word(self) -> str:
        word = {True: "pass", False: "fail", None: "disputed"}[self.passed]
        return word if self.by == "person" else f"{word}, model-labelled"

    @property
    def note(self) -> str:
        agreeing = [label for label in self.labels if self.passed in (None, label.verdict == "pass")]
        return next((label.note for label in reversed(agreeing) if label.note), "")


class LabelStore:
    """Writes a file for each labeller. It also reads labels/*/: the samples', or a colleague's copied in."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, labels: Iterable[Label]) -> None:
        by_labeller: dict[str, list[Label]] = {}
        for label in labels:
            by_labeller.setdefault(label.labeller, []).append(label)
        for name, own in by_labeller.items():
            files.append_shared(self.folder / "labellers" / f"{_file_name(name)}.jsonl", own)

    def history(self) -> list[Label]:
        """Every line, oldest first."""
        return list(_history(self.stamp()))

    def latest(self, question: str | None = None) -> list[Label]:
        """Each labeller's last word on each trace and question, unless it was withdrawn."""
        last = {
            (x.hash, x.question, x.labeller, x.ruling): x
            for x in self.history()
            if question in (None, x.question)
        }
        return [label for label in last.values() if label.verdict != "withdrawn"]

    def standard(self, question: str = OVERALL) -> dict[str, Standard]:
        """By content hash."""
        return {content: standard for (content, _), standard in self.standards(question).items()}

    def standards(self, question: str | None = None) -> dict[tuple[str, str], Standard]:
        """By content hash and question."""
        given: dict[tuple[str, str], list[Label]] = {}
        for label in sorted(self.latest(question), key=lambda label: (label.ruling, label.at)):
            if label.verdict != "defer":
                given.setdefault((label.hash, label.question), []).append(label)
        return {key: _settle(labels) for key, labels in given.items()}

    def stamp(self) -> files.Stamp:
        """Changes whenever a label is added."""
        return files.stamp(self._paths("labellers/*.jsonl"))

    def sets(self) -> dict[str, LabelSet]:
        found = (files.read(LabelSet, path) for path in self._paths("sets/*.json"))
        return {drawn.name: drawn for drawn in sorted(found, key=lambda drawn: drawn.created)}

    def add_set(self, drawn: LabelSet) -> None:
        if drawn.name in self.sets():
            raise TideError(f"there is already a label set named '{drawn.name}'; pick another name")
        files.write(self.folder / "sets" / f"{_file_name(drawn.name)}.json", drawn)

    def _paths(self, pattern: str) -> list[Path]:
        return [*sorted(self.folder.glob(f"*/{pattern}")), *sorted(self.folder.glob(pattern))]


@lru_cache(maxsize=2)
def _history(stamp: files.Stamp) -> list[Label]:
    lines = (label for path, _ in stamp for label in files.read_lines(Label, path))
    return sorted(lines, key=lambda label: label.at)


def _settle(labels: list[Label]) -> Standard:
    labels = [label for label in labels if label.by == "person"] or labels
    given = [label for label in labels if not label.ruling]
    if given and all(label.verdict != labels[-1].verdict for label in given):
        labels = given  # they have come to agree, so a ruling the other way has nothing left to settle
    verdicts = {labels[-1].verdict} if labels[-1].ruling else {label.verdict for label in labels}
    return Standard(None if len(verdicts) > 1 else verdicts == {"pass"}, labels[0].by, labels)


def _file_name(name: str) -> str:
    """Safe on any file system, and different for different names."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:60]
    return plain if plain == name else f"{plain}-{digest(name)[:6]}".lstrip("-")
