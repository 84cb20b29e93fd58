"""Takes labels in from a table: all of them, or none."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange.tables import read_flag, read_table
from tide_lab.labelling.merging import PAGE, outcome
from tide_lab.labelling.names import Names, plain, refuse_mixed_labeller, who
from tide_lab.labelling.owners import owners
from tide_lab.labelling.questions import question_for, spelt
from tide_lab.labelling.queue import masking_rules
from tide_lab.labelling.sampling import draw, keep
from tide_lab.labelling.sheets import row_id
from tide_lab.masking.masker import mask_text
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.base import utc_now, with_zone
from tide_lab.records.label import OVERALL, Label
from tide_lab.records.run import Run
from tide_lab.suites.workspace import Workspace
from tide_lab.wording import counted, first_few

_NAMES = {
    "label": ("label", "verdict", "human", "pass", "passed", "grade"),
    "note": ("note", "notes", "comment", "comments", "critique"),
    "labeller": ("labeller", "labeler"),
    **{
        name: (name,)
        for name in ("id", "scenario", "repeat", "run", "by", "ruling", "blind", "at", "page_time")
    },
}
_Key = tuple[str, str, str, bool]


@dataclass(frozen=True)
class Imported:
    added: int
    unchanged: int
    blank: int
    labellers: dict[str, str]  # each is a "person" or a "model"
    label_sets: list[str]
    outdated: int = 0  # rows that were left out, since their label has been changed since

    def __repr__(self) -> str:
        names = ", ".join(f"{name} (a {by})" for name, by in self.labellers.items())
        text = (
            f"{counted(self.added, 'label')} added{names and f', from {names}'}; "
            f"{self.unchanged:,} already known, {counted(self.blank, 'row')} left blank."
        )
        if self.outdated:
            text += (
                f" Left out: {counted(self.outdated, 'row')} older than the label that stands. "
                "To take those too, give --overwrite (overwrite=True)."
            )
        return text


class _Reader:
    def __init__(
        self, workspace: Workspace, labeller: str | None, model: bool, run: str | None, question: str
    ) -> None:
        self.labeller, self.model, self.run = labeller, model, run
        self.open = cache(lambda name: Run(workspace, name))
        kept = cache(
            lambda name: self.open(name) if name.partition("@")[0] in workspace.run_names() else None
        )
        self.masking = cache(lambda name: masking_rules(own) if (own := kept(name)) else MaskingRules())
        self.asked = cache(lambda name, question: question_for(kept(name), question))
        self.spelt = cache(lambda name: spelt(self.open(name), question))
        self.names = Names(workspace.labels)
        place = {"hash", "scenario", "repeat"}
        subjects = [
            x.model_dump(include=place | {"question", "label_set", "run"}) for x in workspace.labels.latest()
        ]
        subjects += [
            item.model_dump(include=place)
            | {"question": drawn.question, "label_set": name, "run": item.run or drawn.run}
            for name, drawn in workspace.labels.sets().items()
            for item in drawn.items
        ]
        self.subjects = {row_id(own["label_set"], own["question"], own["hash"]): own for own in subjects}
        self.scaled = {(x.hash, x.question) for x in workspace.labels.latest() if x.level is not None}

    def label(self, cells: dict[str, str], file: str) -> Label | None:
        """A note with no label is kept, as a deferral. A page's empty row is a label that was taken back."""
        if not (cells["label"] or cells["note"] or cells["page_time"]):
            return None
        subject = self._subject(cells)
        if not (labeller := (self.labeller or cells["labeller"]).strip()):
            raise TideError("it names no labeller; fill in that column, or give --labeller NAME")
        if (by := cells["by"].lower() or "person") not in ("person", "model"):
            raise TideError("'by' is neither person nor model; write one of them")
        answer = self.asked(subject["run"], subject["question"]).read(cells["label"])
        was_scaled = (subject["hash"], subject["question"]) in self.scaled
        if was_scaled and cells["label"].isdecimal() and answer and answer.level is None:
            raise TideError("its label is on a scale whose run or judge is gone; write pass or fail")
        return Label(
            **subject,
            labeller=self.names(labeller),
            by="model" if self.model or by == "model" else "person",
            verdict=answer.verdict if answer else "defer" if cells["note"] else "withdrawn",
            level=answer.level if answer else None,
            note=mask_text(cells["note"], self.masking(subject["run"])),
            ruling=bool(read_flag(cells["ruling"])),
            blind=read_flag(cells["blind"]) is not False,
            source=PAGE + cells["page_time"] if cells["page_time"] else file,
            at=_when(cells["page_time"]),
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
        about = {"hash": trace.hash, "question": self.spelt(name), "run": run.name}
        return about | {"scenario": trace.scenario, "repeat": trace.repeat}


def import_labels(
    workspace: Workspace,
    path: Path,
    labeller: str | None = None,
    model: bool = False,
    run: str | None = None,
    question: str = OVERALL,
    overwrite: bool = False,
    sampling: str | None = None,
) -> Imported:
    if sampling not in (None, "random", "census"):
        raise TideError(f"the sampling is '{sampling}'; give random or census, or leave it out")
    if sampling and not run:
        raise TideError("only a table of your own can be declared a sample; name its run with --run RUN")
    table = read_table(path, [name for names in _NAMES.values() for name in names])
    columns = {key: table.find(*names) for key, names in _NAMES.items()}
    table.column(columns["label"] or "label")
    reader, store = _Reader(workspace, labeller, model, run, question), workspace.labels
    lines: dict[_Key, list[Label]] = {}
    for line in store.history():
        lines.setdefault(_key(line), []).append(line)
    owner_of = cache(lambda asked: owners(store, asked))
    labels: list[Label] = []
    new: dict[_Key, Label] = {}
    first: dict[_Key, tuple[int, str, int | None]] = {}
    blank = outdated = 0
    for row in table.rows:
        cells = {key: row.cells[name].strip() if name else "" for key, name in columns.items()}
        try:
            if (label := reader.label(cells, path.name)) is None:
                blank += 1
                continue
            labels.append(label)
            own = lines.get(key := _key(label), [])
            said = first.setdefault(key, (row.number, label.verdict, label.level))
            if said[1:] != (label.verdict, label.level):
                raise TideError(f"row {said[0]} gives the same answer another label; make them agree")
            found = outcome(label, own, cells["at"])
            if found == "outdated" and not overwrite:
                outdated += 1
            elif found != "known":
                owner = owner_of(label.question).get(label.hash, label.labeller) if label.ruling else None
                if owner and plain(owner) != plain(label.labeller):
                    raise TideError(
                        f"it is a ruling on a trace that is for {owner} to settle; clear 'ruling'"
                    )
                if found == "outdated":
                    label.at = utc_now()
                if own and not cells["blind"]:
                    label.blind = own[-1].blind
                new.setdefault(key, label)
        except (TideError, ValueError) as error:
            raise TideError(f"{table.place(row)}: {error}") from None
    refuse_mixed_labeller(store, [(label.labeller, label.by) for label in labels])
    if sampling and run:
        name = _declare(reader.open(run), labels, reader.spelt(run), census=sampling == "census")
        for label in labels:
            label.label_set = name
            stands = lines.get(key := _key(label), [label])[-1]
            if key not in new and stands.label_set != name:  # it was imported before, as picked by hand
                new[key] = stands.model_copy(update={"label_set": name, "at": utc_now()})
    store.add(new.values())
    sets = sorted({label.label_set for label in labels if label.label_set})
    names = {label.labeller: str(label.by) for label in labels}
    return Imported(len(new), len(labels) - len(new) - outdated, blank, names, sets, outdated)


def _declare(run: Run, labels: list[Label], question: str, census: bool) -> str:
    """Records the labelled traces as a random draw, on the user's word, and gives the set's name."""
    hashes = {label.hash for label in labels}
    left = [name for (name, _), row in run.rows.items() if row.hash not in hashes and not row.fault]
    if census and left:
        raise TideError(
            f"a census labels every trace, and '{run.name}' has {len(left):,} more: {first_few(left)}; "
            "add them, or give --sampling random if the rows were drawn at random"
        )
    drawn = draw(run, only=None if census else {(x.scenario, x.repeat) for x in labels}, question=question)
    items = [item.model_copy(update={"chance": len(drawn.items) / len(run.rows)}) for item in drawn.items]
    declared = drawn.model_copy(update={"method": "random", "frame": len(run.rows), "items": items})
    return keep(run, declared, None, who(None)).name


def _when(page_time: str) -> datetime:
    """Never later than now, or a browser's fast clock would outrank every label given after this."""
    if not page_time:
        return utc_now()
    try:
        return min(with_zone(datetime.fromisoformat(page_time)), utc_now())
    except ValueError:
        raise TideError("its page_time is not a time; import the file as the page saved it") from None


def _key(label: Label) -> _Key:
    return label.hash, label.question, label.labeller, label.ruling
