"""Drafted questions and the owner's decisions, each a line in the suite's folder."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from tide_lab.records import files
from tide_lab.records.base import Record, digest, utc_now
from tide_lab.records.scenario import Scenario

DRAFTS, REVIEWS = "drafts.jsonl", "reviews.jsonl"
TEMPLATE = "template"  # who wrote a draft, when no model did

Decision = Literal["accepted", "edited", "rejected", "not reviewed"]


class Draft(Record):
    id: str
    turns: list[str] = Field(min_length=1)
    dimensions: dict[str, str]
    tools: list[str] = []
    written_by: str
    created: datetime = Field(default_factory=utc_now)


class Review(Record):
    scenario: str
    wording: str  # a digest of the turns that were reviewed: a reworded question is reviewed afresh
    decision: Decision
    turns: list[str] | None = None  # these three, where edited
    tools: list[str] | None = None
    dimensions: dict[str, str] | None = None
    undoes: bool = False  # it puts back what stood before the last decision
    created: datetime = Field(default_factory=utc_now)


@dataclass(frozen=True)
class Question:
    """A scenario of the suite's own, or a draft, with the last word on it."""

    original: Scenario
    is_draft: bool
    review: Review | None = None

    @property
    def status(self) -> Decision:
        return self.review.decision if self.review else "not reviewed"

    @property
    def runs(self) -> bool:
        """A draft runs once it is accepted; the suite's own scenarios run until they are rejected."""
        return self.status in ("accepted", "edited") or (self.status == "not reviewed" and not self.is_draft)

    @property
    def scenario(self) -> Scenario:
        return self.laid_over(self.original)

    def laid_over(self, scenario: Scenario) -> Scenario:
        """The edits, on the same scenario as other settings give it."""
        if not self.review:
            return scenario
        edits = self.review.model_dump(include={"turns", "tools", "dimensions"}, exclude_none=True)
        if "turns" in edits:
            blanks = sorted(self.original.blanks.items(), key=lambda blank: -len(blank[1]))
            swaps = [(shown, scenario.blanks.get(name, shown)) for name, shown in blanks if shown]
            edits["turns"] = [_swapped(turn, swaps) for turn in edits["turns"]]
        return scenario.model_copy(update=edits)


def _swapped(text: str, swaps: list[tuple[str, str]]) -> str:
    if not swaps:
        return text
    (old, new), *rest = swaps
    return new.join(_swapped(part, rest) for part in text.split(old))


def wording_of(scenario: Scenario) -> str:
    return digest(scenario.turns or scenario.goal)


def read_questions(folder: Path, own: list[Scenario]) -> list[Question]:
    """`own` is what the suite gives with its default settings. A draft copied into it is a draft no more."""
    reviews = {
        (review.scenario, review.wording): review for review in files.read_lines(Review, folder / REVIEWS)
    }
    moment = usual_moment(own)
    scenarios = {scenario.id: (scenario, False) for scenario in own}
    for draft in files.read_lines(Draft, folder / DRAFTS):
        scenario = Scenario(**draft.model_dump(exclude={"format", "created"}), moment=moment)
        scenarios.setdefault(draft.id, (scenario, True))
    return [
        Question(scenario, is_draft, reviews.get((scenario.id, wording_of(scenario))))
        for scenario, is_draft in scenarios.values()
    ]


def usual_moment(own: Iterable[Scenario]) -> datetime | None:
    """A draft is asked at the moment that most of the suite's own scenarios are."""
    moments = Counter(scenario.moment for scenario in own)
    return moments.most_common(1)[0][0] if moments else None


def as_reviewed(own: list[Scenario], questions: list[Question]) -> list[Scenario]:
    """What a run asks: `own`, as the run's settings give it, less the rejected, and the accepted drafts."""
    by_id = {question.original.id: question for question in questions if not question.is_draft}
    kept = [
        by_id[s.id].laid_over(s) if s.id in by_id else s for s in own if s.id not in by_id or by_id[s.id].runs
    ]
    at = {"moment": usual_moment(own)}
    return kept + [q.scenario.model_copy(update=at) for q in questions if q.is_draft and q.runs]
