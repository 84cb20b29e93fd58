"""The results of `lab.judge` and `lab.regrade`."""

from dataclasses import dataclass
from typing import Any

from tide_lab.judging.queue import Tally
from tide_lab.judging.rubrics.grading import Move
from tide_lab.judging.summary import Summary
from tide_lab.wording import counted, dollars


@dataclass(frozen=True, repr=False)
class Judged:
    tally: Tally
    summaries: list[Summary]

    @property
    def complete(self) -> bool:
        return not self.tally.unscored and all(summary.pass_rate is not None for summary in self.summaries)

    def as_json(self) -> dict[str, Any]:
        return vars(self.tally) | {"runs": [summary.as_json() for summary in self.summaries]}

    def __repr__(self) -> str:
        tally = self.tally
        lines = [
            f"{counted(tally.judged, 'answer')} judged, {tally.cached:,} already known, {tally.unscored:,} unscored; "
            f"cost {dollars(tally.cost_usd)}",
            *(f"Unscored ({count}): {reason}" for reason, count in tally.reasons.most_common(3)),
            *(
                [f"{counted(tally.shortened, 'long trace')} had tool outputs cut to fit."]
                if tally.shortened
                else []
            ),
            *(f"{summary.name}: {summary.finding}" for summary in self.summaries),
            *dict.fromkeys(note for summary in self.summaries for note in summary.notes),
        ]
        return "\n  ".join(lines)


@dataclass(frozen=True, repr=False)
class Regraded:
    graded: int
    first_time: int  # those with no earlier grade to be compared with
    moved: list[Move]
    summary: Summary

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "moved": [move.as_json() for move in self.moved],
            "summary": self.summary.as_json(),
        }

    def __repr__(self) -> str:
        first = f", {self.first_time:,} for the first time" if self.first_time else ""
        head = (
            f"{self.summary.name}: {counted(self.graded, 'trace')} graded{first}; {len(self.moved):,} moved."
        )
        return "\n  ".join([head, *map(str, self.moved), self.summary.finding, *self.summary.notes])
