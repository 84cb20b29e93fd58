"""A run graded by its suite's rubric: scorecards, a table of items, and what a regrade moved."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError
from tide_lab.judging.rubrics.panel import PanelResults
from tide_lab.judging.rubrics.records import KeptGrade, KeptItem, grades_file
from tide_lab.judging.rubrics.rubric import Answers, Rubric, Scorecard
from tide_lab.records import files
from tide_lab.records.rows import Row
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.records.trace import Trace

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = (
    "scenario repeat item group title weight status passed decided_by explanation evidence audit question "
    "votes split ruling stand_in"
)


class RubricRun:
    """Grades with the rubric as it is today, and the panel's answers as they are stored. It asks nothing."""

    def __init__(self, run: Run, answers: Answers | None = None) -> None:
        self.run, self.rubric, self._answers = run, Rubric(run.suite), answers
        self.findings = PanelResults(run.workspace, run.folder)

    def card(self, row: Row) -> Scorecard:
        trace = files.read_line(Trace, self.run.folder.traces_file, row.offset)
        return self.findings.settle(self.rubric.scorecard(trace, self._answers))

    def cards(self, lenient: bool = False) -> Iterator[tuple[Key, Scorecard]]:
        """A trace that an outage cut short has none. `lenient` passes over those that the rubric refuses."""
        for key, row in self.run.rows.items():
            try:
                if row.fault is None or row.fault.is_agents:
                    yield key, self.card(row)
            except TideError:
                failed_anyway = row.fault and not self.rubric.config.grade_faults
                if not lenient and not failed_anyway:
                    raise

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows = (
            {
                "scenario": scenario,
                "repeat": repeat,
                "item": name,
                **{key: getattr(mark.item, key) for key in ("group", "title", "weight", "audit", "question")},
                "status": mark.status,
                "passed": {"pass": True, "fail": False}.get(mark.status),
                "decided_by": mark.decided_by,
                "explanation": mark.explanation,
                "evidence": list(mark.item.evidence),
                "votes": {vote.judge: vote.yes for vote in mark.votes},
                "split": mark.status == "split" or bool(mark.ruling),
                "ruling": str(mark.ruling or ""),
                "stand_in": bool(mark.votes) and self.findings.stand_in,
            }
            for (scenario, repeat), card in self.cards()
            for name, mark in card.marks.items()
        )
        return pd.DataFrame(rows, columns=_COLUMNS.split()).astype({"passed": "boolean"})

    def keep_first_grades(self) -> None:
        """So that a later regrade has something to be compared with."""
        kept = self._kept()
        if new := [_as_kept(key, card) for key, card in self.cards(lenient=True) if key not in kept]:
            files.append_shared(grades_file(self.run.folder), new)

    def regrade(self) -> tuple[int, int, list["Move"]]:
        """Keeps today's grades. Gives how many there are, how many had none before, and those that moved."""
        kept, now = self._kept(), {key: _as_kept(key, card) for key, card in self.cards()}
        changed = [grade for key, grade in now.items() if key not in kept or kept[key].items != grade.items]
        if changed:
            files.append_shared(grades_file(self.run.folder), changed)
        moves = [Move.between(kept[key], grade) for key, grade in now.items() if key in kept]
        return len(now), len(now) - len(moves), [move for move in moves if move.why]

    def _kept(self) -> dict[Key, KeptGrade]:
        return {(x.scenario, x.repeat): x for x in files.read_lines(KeptGrade, grades_file(self.run.folder))}


@dataclass(frozen=True)
class Move:
    scenario: str
    repeat: int
    before: tuple[float, float]  # the score's low and high
    after: tuple[float, float]
    why: dict[str, str]  # by item

    @classmethod
    def between(cls, old: KeptGrade, new: KeptGrade) -> "Move":
        was, now = ({item.id: item for item in grade.items} for grade in (old, new))
        why = {name: reason for name in now | was if (reason := _why(was.get(name), now.get(name)))}
        return cls(new.scenario, new.repeat, (old.low, old.high), (new.low, new.high), why)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        head = f"{self.scenario}@{self.repeat}: {span(*self.before)} → {span(*self.after)}"
        return "\n    ".join([head, *(f"{name}: {reason}" for name, reason in self.why.items())])


def span(low: float, high: float) -> str:
    return f"{low:.1%}" if low == high else f"{low:.1%} to {high:.1%}"


def _why(old: KeptItem | None, new: KeptItem | None) -> str:
    if old is None or new is None:
        return f"a new item ({new.status})" if new else "no longer in the rubric"
    changes = [f"weight {old.weight:g} → {new.weight:g}"] if old.weight != new.weight else []
    if old.status != new.status:
        by = f", by {new.decided_by}" if new.decided_by else ""
        changes.append(" ".join([f"{old.status} → {new.status}{by}.", *new.explanation.split()]))
    return "; ".join(changes)


def _as_kept(key: Key, card: Scorecard) -> KeptGrade:
    items = [
        KeptItem(
            id=name, weight=m.item.weight, status=m.status, decided_by=m.decided_by, explanation=m.explanation
        )
        for name, m in card.marks.items()
    ]
    return KeptGrade(scenario=key[0], repeat=key[1], low=card.score.low, high=card.score.high, items=items)
