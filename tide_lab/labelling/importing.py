"""Takes labels in from a table: all of them, or none."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange.tables import read_flag, read_table
from tide_lab.labelling.queue import masking_rules, refuse_mixed_labeller
from tide_lab.labelling.sheets import read_verdict, row_id
from tide_lab.masking.masker import mask_text
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.label import OVERALL, Label
from tide_lab.records.run import Run
from tide_lab.suites.workspace import Workspace
from tide_lab.wording import counted

_NAMES = {
    "label": ("label", "verdict", "human", "pass", "passed", "grade"),
    "note": ("note", "notes", "comment", "comments", "critique"),
    "labeller": ("labeller", "labeler"),
    **{name: (name,) for name in ("id", "scenario", "repeat", "run", "by", "ruling", "blind", "at")},
}


@dataclass(frozen=True)
class Imported:
    added: int
    unchanged: int
    blank: int
    labellers: dict[str, str]  # each is a "person" or a "model"
    label_sets: list[str]

    def __repr__(self) -> str:
        names = ", ".join(f"{name} (a {by})" for name, by in self.labellers.items())
        return (
            f"{counted(self.added, 'label')} added{names and f', from {names}'}; "
            f"{self.unchanged:,} already known, {counted(self.blank, 'row')} left blank."
        )


class _Reader:
    def __init__(
        self, workspace: Workspace, labeller: str | None, model: bool, run: str | None, question: str
    ) -> None:
        self.labeller, self.model, self.run, self.question = labeller, model, run, question
        self.open = cache(lambda name: Run(workspace, name))
        self.masking = cache(
            lambda name: (
                masking_rules(self.open(name))
                if name.partition("@")[0] in workspace.run_names()
                else MaskingRules()
            )
        )
        place = {"hash", "scenario", "repeat"}
        subjects = [
            x.model_dump(include=place | {"question", "label_set", "run"}) for x in workspace.labels.latest()
        ]
        subjects += [
            item.model_dump(include=place) | {"question": drawn.question, "label_set": name, "run": drawn.run}
            for name, drawn in workspace.labels.sets().items()
            for item in drawn.items
        ]
        self.subjects = {row_id(own["label_set"], own["question"], own["hash"]): own for own in subjects}
        drawn = (item for own in workspace.labels.sets().values() for item in own.items)
        self.known = {x.labeller for x in workspace.labels.latest()} | {n for x in drawn for n in x.labellers}
        self.spelling = {_plain(name): name for name in sorted(self.known)}

    def label(self, cells: dict[str, str]) -> Label | None:
        """A note with no label is kept, as a deferral."""
        if not cells["label"] and not cells["note"]:
            return None
        subject = self._subject(cells)
        if not (labeller := (self.labeller or cells["labeller"]).strip()):
            raise TideError("it names no labeller; fill in that column, or give --labeller NAME")
        if labeller not in self.known:
            labeller = self.spelling.setdefault(_plain(labeller), labeller)
        if (by := cells["by"].lower() or "person") not in ("person", "model"):
            raise TideError("'by' is neither person nor model; write one of them")
        return Label(
            **subject,
            labeller=labeller,
            by="model" if self.model or by == "model" else "person",
            verdict=read_verdict(cells["label"], subject["question"]) or "defer",
            note=mask_text(cells["note"], self.masking(subject["run"])),
            ruling=bool(read_flag(cells["ruling"])),
            blind=read_flag(cells["blind"]) is not False,
        )

    def _subject(self, cells: dict[str, str]) -> dict[str, Any]:
        if cells["id"].lower() in self.subjects:
            return self.subjects[cells["id"].lower()]
        name = self.run or (not cells["id"] and cells["run"])
        if not name:
            unknown = (
                f"the id '{cells['id'][:40]}' is in no label set here" if cells["id"] else "it has no id"
            )
            raise TideError(f"{unknown}; restore the id, or give --run RUN for a table of scenarios")
        run, scenario, repeat = self.open(name), cells["scenario"] or cells["id"], cells["repeat"]
        if repeat and not repeat.isdecimal():
            raise TideError("its repeat is not a whole number; repeats are numbered from 0")
        if not repeat and (scenario, 1) in run.rows and run.only_repeat is None:
            raise TideError(
                f"'{scenario}' has several repeats; add a column 'repeat', or give --run {name}@0"
            )
        trace = run.trace(scenario, int(repeat) if repeat else None)
        about = {"hash": trace.hash, "question": self.question, "run": run.name}
        return about | {"scenario": trace.scenario, "repeat": trace.repeat}


def import_labels(
    workspace: Workspace,
    path: Path,
    labeller: str | None = None,
    model: bool = False,
    run: str | None = None,
    question: str = OVERALL,
) -> Imported:
    table = read_table(path, [name for names in _NAMES.values() for name in names])
    columns = {key: table.find(*names) for key, names in _NAMES.items()}
    table.column(columns["label"] or "label")
    reader, store = _Reader(workspace, labeller, model, run, question), workspace.labels
    found: dict[tuple[str, str, str, bool], tuple[int, Label]] = {}
    # An exported row that nobody edited must not undo a change of mind made since.
    exported = {(_key(x), x.verdict, x.note, x.at.isoformat()) for x in store.history()}
    blank = unedited = 0
    for row in table.rows:
        cells = {key: row.cells[name].strip() if name else "" for key, name in columns.items()}
        try:
            label = reader.label(cells)
            if label is None:
                blank += 1
            elif (_key(label), label.verdict, label.note, cells["at"]) in exported:
                unedited += 1
            elif (first := found.setdefault(_key(label), (row.number, label)))[1].verdict != label.verdict:
                raise TideError(f"row {first[0]} gives the same answer another label; make them agree")
        except (TideError, ValueError) as error:
            raise TideError(f"{table.place(row)}: {error}") from None
    labels = [label for _, label in found.values()]
    refuse_mixed_labeller(store, [(label.labeller, label.by) for label in labels])
    known = {_key(label): (label.verdict, label.note) for label in store.latest()}
    new = [label for label in labels if known.get(_key(label)) != (label.verdict, label.note)]
    store.add(new)
    sets = sorted({label.label_set for label in labels if label.label_set})
    return Imported(
        len(new), unedited + len(labels) - len(new), blank, {x.labeller: x.by for x in labels}, sets
    )


def _plain(name: str) -> str:
    """A spreadsheet that turns "ana" into "Ana" must not make two people of her."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _key(label: Label) -> tuple[str, str, str, bool]:
    return label.hash, label.question, label.labeller, label.ruling
