"""The labelled traces of one suite and question, each with its split and how it was drawn."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

from tide_lab.records import files
from tide_lab.records.label import FAIR_TO_A_JUDGE, OVERALL, LabelSet, Method, Standard
from tide_lab.records.run_folder import RunFolder
from tide_lab.records.standing import SPLITS, Split, split_of
from tide_lab.records.trace import Trace
from tide_lab.records.verdict import Judging
from tide_lab.suites.config import JudgeConfig
from tide_lab.suites.suite import Suite
from tide_lab.suites.workspace import Workspace


@dataclass(frozen=True)
class Labelled:
    hash: str
    run: str
    scenario: str
    repeat: int
    split: Split
    standard: Standard
    unswayed: bool | None  # what was said before the judge's verdict was seen, which is what a test uses
    label_set: LabelSet | None
    place: tuple[Path, int]

    @property
    def drawn(self) -> Method:
        return self.label_set.method if self.label_set else "picked"

    @property
    def barred(self) -> str | None:
        """Why it cannot certify a judge."""
        if self.standard.by != "person":
            return "model-labelled"
        if self.standard.passed is None:
            return "disputed"
        if self.unswayed is None:
            return "labelled after seeing the judge's verdict"
        if self.drawn not in FAIR_TO_A_JUDGE:
            return "picked by hand" if self.drawn == "picked" else f"drawn by {self.drawn}"
        return None

    @property
    def level(self) -> int | None:
        """On the judge's scale: the ruling's, or else the labellers' median."""
        labels = self.standard.labels
        levels = [x.level for x in (labels[-1:] if labels[-1].ruling else labels) if x.level is not None]
        return median_low(levels) if levels else None

    def trace(self) -> Trace:
        return files.read_line(Trace, *self.place)


def question_of(suite: Suite | None, judge: str) -> str:
    """What a judge's labels go by: its name, or "overall" for the suite's first judge."""
    return OVERALL if suite and judge == next(iter(suite.config.judges), None) else judge


def scaled_judge(suite: Suite | None, question: str) -> JudgeConfig | None:
    """The judge that a question's labels are for, if it scores on a scale."""
    judges = suite.config.judges if suite else {}
    return next(
        (own for name, own in judges.items() if own.scale and question_of(suite, name) == question), None
    )


def runs_of(workspace: Workspace, suite: str | None) -> list[RunFolder]:
    """The suite's own runs, and those that it has lent a judge."""
    return [
        run
        for run in map(workspace.run_folder, workspace.run_names())
        if run.read().suite == suite
        or (suite and any(line.suite == suite for line in files.read_lines(Judging, run.judgings_file)))
    ]


def labelled(workspace: Workspace, suite: str | None, question: str) -> list[Labelled]:
    """A trace with a fault is left out, since no judge is ever asked about it."""
    runs, sets = runs_of(workspace, suite), workspace.labels.sets()
    names = {run.name for run in runs}
    others = set(workspace.run_names()) - names
    wanted = {
        content: standard
        for content, standard in workspace.labels.standard(question).items()
        if any(label.run not in others for label in standard.labels)
    }
    read_in = {label.run for standard in wanted.values() for label in standard.labels}
    # The same content under two scenarios is test only if both are.
    splits: dict[str, set[Split]] = {}
    blind: dict[tuple[str, str, bool], str] = {}
    for label in workspace.labels.history():
        splits.setdefault(label.hash, set()).add(split_of(label.scenario))
        if label.question == question and label.blind and label.verdict in ("pass", "fail"):
            blind[label.hash, label.labeller, label.ruling] = label.verdict
    found = []
    for run in sorted(runs, key=lambda run: run.name not in read_in):
        for offset, trace in files.read_lines_at(Trace, run.traces_file) if wanted else ():
            content = trace.hash
            if (standard := wanted.pop(content, None)) and trace.fault is None:
                drawn = [sets[label.label_set] for label in standard.labels if label.label_set in sets]
                first = standard.labels[0]
                here = first.run not in names  # the run that it was read in is gone
                found.append(
                    Labelled(
                        hash=content,
                        run=run.name if here else first.run,
                        scenario=trace.scenario if here else first.scenario,
                        repeat=trace.repeat if here else first.repeat,
                        split=min(splits[content], key=SPLITS.index),
                        standard=standard,
                        unswayed=_unswayed(standard, blind),
                        label_set=max(drawn, key=lambda x: x.method in FAIR_TO_A_JUDGE, default=None),
                        place=(run.traces_file, offset),
                    )
                )
    return found


def _unswayed(standard: Standard, blind: dict[tuple[str, str, bool], str]) -> bool | None:
    """Leaving out a label that was changed to match the judge would flatter it, so the earlier word stands."""
    deciding = standard.labels[-1:] if standard.labels[-1].ruling else standard.labels
    verdicts = {blind.get((label.hash, label.labeller, label.ruling)) for label in deciding} - {None}
    return verdicts == {"pass"} if len(verdicts) == 1 else None
