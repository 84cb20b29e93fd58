"""What may be said of one run: its rate with count, interval and grader, or why it has no score."""

from collections import Counter
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from tide_lab.judging.crashes import Crashes
from tide_lab.judging.graders import Grade, Grader
from tide_lab.judging.sample import random_labels
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.stats.rates import rate
from tide_lab.wording import counted, dollars


@dataclass(frozen=True)
class Summary:
    name: str
    kind: str
    suite: str | None
    status: str
    scenarios: int
    traces: int
    tool_calls: int
    grader: str
    graded_by: str
    standing: str | None
    unscored: int
    passed: int
    pass_rate: float | None  # the mean score, where scores are fractions
    low: float | None
    high: float | None
    cost_usd: float | None
    models: list[str]
    stand_in: bool
    replay: dict[str, int] | None  # traces, by their least clean call
    finding: str
    notes: list[str]
    score_range: tuple[float, float] | None = None  # where the mean lies while a rubric's questions are open
    grader_stand_in: bool = False
    sample: int | None = None  # how many traces the rate counts, where they are a random sample of the run
    crashed: int = 0  # traces in which the agent raised an error
    faults: str = ""  # those and its other faults, in a few words
    commonest_error: str | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        cost = "cost unknown" if self.cost_usd is None else f"cost {dollars(self.cost_usd)}"
        size = ", ".join(
            [
                counted(self.scenarios, "scenario"),
                counted(self.traces, "trace"),
                counted(self.tool_calls, "tool call"),
            ]
        )
        lines = [self.finding, *self.notes]
        if self.replay:
            lines.append(
                "Replay: " + ", ".join(f"{count} {match}" for match, count in self.replay.items()) + "."
            )
        return "\n  ".join([f"{self.name} ({self.kind}, {self.status}): {size}; {cost}", *lines])


def summarise(run: Run, grader: Grader, grades: dict[Key, Grade]) -> Summary:
    info, rows, missing = run.info, run.rows, run.missing
    scores = {
        key: grade.score.point
        for key, grade in grades.items()
        if grade.score and grade.score.point is not None
    }
    unscored = len(missing) + len(rows) - len(scores)
    sample = counted_sample(run, grader) if unscored else None
    if sample:
        scores = {key: score for key, score in scores.items() if key in sample}
    passed = sum(score == 1 for score in scores.values())
    measured = (
        rate(list(scores.values()), [name for name, _ in scores])
        if sample or (scores and not unscored)
        else None
    )
    ranges = [grade.score for grade in grades.values() if grade.score]
    score_range = None
    if unscored and not missing and len(ranges) == len(rows):
        score_range = (fmean(score.low for score in ranges), fmean(score.high for score in ranges))
    if measured:
        interval = f"95% interval {measured.low:.0%} to {measured.high:.0%}"
        if all(score in (0, 1) for score in scores.values()):
            finding = (
                f"{passed:,} of {measured.n:,} passed: {measured.estimate:.0%} ({interval}), by {grader}."
            )
        else:
            finding = (
                f"The mean of {measured.n:,} scores is {measured.estimate:.0%} ({interval}), by {grader}."
            )
        if sample:
            finding += f" Those are a random sample of the {len(rows):,} traces."
            if unsettled := random_labels(run, grader.question).unsettled:
                finding += f" Left out, as deferred or disputed: {unsettled:,}."
    elif missing:
        why = f"; {info.stopped.detail}" if info.stopped else ""
        raised = " --max-cost DOLLARS" if info.stopped and info.stopped.kind == "cap" else ""
        finding = (
            f"No score: {len(missing):,} of {counted(len(missing) + len(rows), 'trace')} did not finish{why}. "
            f"To finish, run `tide-lab resume {run.folder.name}{raised}`."
        )
    elif score_range:
        finding = (
            f"No score: the mean of {counted(len(rows), 'trace')} lies between {score_range[0]:.1%} and "
            f"{score_range[1]:.1%}, by {grader}. {_still_open(run, grader, list(grades.values()))}"
        ).strip()
    elif refusals := [grade.note for grade in grades.values() if grade.refused]:
        finding = (
            f"No score: {len(refusals):,} of {counted(len(rows), 'trace')} could not be graded. {refusals[0]}"
        )
    elif rows:
        finding = f"No score: {unscored:,} of {counted(len(rows), 'trace')} had no grade from {grader}; {grader.cure}."
    else:
        finding = "No score: the run has no traces."
    crashes = Crashes.of(rows.values())
    matches = Counter(row.replay or "with no tool call" for row in rows.values())
    return Summary(
        name=run.name,
        kind=info.kind,
        suite=info.suite,
        status=run.status,
        scenarios=len({name for name, _ in (*rows, *missing)}),
        traces=len(rows),
        tool_calls=sum(row.tool_calls for row in rows.values()),
        grader=grader.name,
        graded_by=str(grader),
        standing=grader.standing,
        unscored=unscored,
        passed=passed,
        pass_rate=measured.estimate if measured else None,
        low=measured.low if measured else None,
        high=measured.high if measured else None,
        cost_usd=run.cost_usd,
        models=run.models,
        stand_in=run.stand_in,
        replay=dict(matches.most_common()) if info.kind == "replay" else None,
        finding=f"{finding} {crashes.sentence}".strip(),
        notes=[note for note in run.notes if note != crashes.sentence],
        score_range=score_range,
        grader_stand_in=grader.stand_in,
        sample=len(scores) if sample else None,
        crashed=crashes.by_kind.get("exception", 0),
        faults=crashes.brief,
        commonest_error=crashes.commonest_error,
    )


def counted_sample(run: Run, grader: Grader) -> set[Key] | None:
    """Where labels grade only a part of a run: the finished random sample that stands for it, if there is one."""
    if not grader.from_labels or run.missing:
        return None
    rows, sample = run.rows, random_labels(run, grader.question)
    # Where every trace was read, those with no grade wait for a ruling.
    if not sample.finished or len(sample.passed) + sample.unsettled == len(rows):
        return None
    return {key for key in sample.passed if grader.grade(rows[key]).score} or None


def _still_open(run: Run, grader: Grader, grades: list[Grade]) -> str:
    said = []
    if unjudged := sum(grade.unjudged for grade in grades):
        said.append(f"Unjudged: {counted(unjudged, 'question')}; {grader.cure}.")
    if split := sum(grade.split for grade in grades):
        said.append(
            f"Waiting for a ruling: {counted(split, 'split')}; see `tide-lab judges disagreements {run.name}`."
        )
    return " ".join(said)
