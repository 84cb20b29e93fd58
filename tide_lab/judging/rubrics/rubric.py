"""A weighted rubric: items that a script decides or a panel is asked, and the score that they come to."""

import json
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from math import fsum, isfinite
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError, suggest
from tide_lab.judging.rubrics.records import Decider, Ruling, Status
from tide_lab.records.base import digest
from tide_lab.records.trace import Score, Trace
from tide_lab.suites.code import code_fingerprint
from tide_lab.suites.suite import Suite


@dataclass(frozen=True)
class RubricItem:
    """One item of a rubric: either a script's decision, or a yes/no question for the panel of judges.

    Args:
        id: Its name, unique in the rubric.
        weight: Its share of the score; only ratios matter. An item of weight 0 is reported and not scored.
        title: How to show it.
        group: A heading to show it under.
        passed: The script's decision. Where it is given, no question is asked.
        question: A question to which yes is a pass.
        material: All that the panel sees, as text or JSON; by default, the trace's content.
        explanation: Why it passed or failed.
        evidence: The lines that show it.
        audit: A remark for whoever checks the grade.
    """

    id: str
    _: KW_ONLY
    weight: float = 1
    title: str = ""
    group: str = ""
    passed: bool | None = None
    question: str = ""
    material: Any = None
    explanation: str = ""
    evidence: str | Sequence[str] = ()
    audit: str = ""

    def __post_init__(self) -> None:
        if self.passed not in (None, True, False) or (self.passed is None and not self.question.strip()):
            raise TideError(f"the rubric item '{self.id}' needs passed=True, passed=False or a question")
        if not isinstance(self.weight, int | float) or not isfinite(self.weight) or self.weight < 0:
            raise TideError(
                f"the rubric item '{self.id}' has the weight {self.weight!r}; give a number, 0 or more"
            )
        digest(self.material)  # raises here, in the suite's own code, for what cannot be JSON
        quoted = [self.evidence] if isinstance(self.evidence, str) else self.evidence
        object.__setattr__(self, "evidence", tuple(str(line) for line in quoted if line))

    @property
    def text(self) -> str:
        """What a panel is sent. As JSON, the material cannot break out of its quotation."""
        return json.dumps(
            {"question": self.question, "material": self.material}, ensure_ascii=False, default=str
        )

    @property
    def case(self) -> str:
        """A digest of the question and its material, under which the panel's votes are kept."""
        return digest([self.question, self.material])


Answers = bool | Mapping[str, bool] | Callable[[RubricItem], bool | None]


@dataclass(frozen=True)
class Vote:
    judge: str
    yes: bool | None  # None: not asked yet
    critique: str = ""
    cost_usd: float | None = None

    def __str__(self) -> str:
        return f"{self.judge}: " + (
            "not asked" if self.yes is None else f"{'yes' if self.yes else 'no'}. {self.critique}"
        )


@dataclass(frozen=True)
class ItemResult:
    item: RubricItem
    status: Status
    decided_by: Decider | None = None
    votes: tuple[Vote, ...] = ()
    ruling: Ruling | None = None

    @property
    def explanation(self) -> str:
        said = (self.item.explanation, *self.votes, self.ruling)
        return "\n".join(str(part) for part in said if part)


@dataclass(frozen=True)
class Disputed:
    """An item on which the panel disagrees, and the trace where it was first found."""

    scenario: str
    repeat: int
    mark: ItemResult

    @property
    def place(self) -> str:
        return f"{self.scenario}@{self.repeat}: {self.mark.item.id}"

    @property
    def material(self) -> str:
        given = self.mark.item.material
        return (
            given if isinstance(given, str) else json.dumps(given, indent=1, ensure_ascii=False, default=str)
        )


@dataclass(frozen=True)
class Scorecard:
    """One trace's rubric items. Its `score` is a range until every question is settled.

    Args:
        marks: Each item with its status and votes, by id.
    """

    marks: dict[str, ItemResult]

    @classmethod
    def of(cls, items: Iterable[RubricItem], answers: Answers | None = None) -> "Scorecard":
        """Scores items without a workspace, as in a rubric's own tests.

        Args:
            items: The rubric's items for one trace.
            answers: Answers to use in place of the panel's, never stored: True or False for all, a mapping by
                item id, or a function of the item.
        """
        given = list(items)
        ids = Counter(item.id for item in given)
        if twice := [name for name, count in ids.items() if count > 1]:
            raise TideError(f"two rubric items are named '{twice[0]}'; rename one")
        if not any(item.weight for item in given):
            raise TideError("the rubric has no item with any weight; give it one")
        if isinstance(answers, Mapping) and (unknown := [name for name in answers if name not in ids]):
            raise TideError(
                f"there is no rubric item '{unknown[0]}' to answer; {suggest(unknown[0], list(ids))}"
            )
        return cls({item.id: _mark(item, answers) for item in given})

    @property
    def score(self) -> Score:
        """The weighted share passed: `low` fails every undecided item, and `high` passes it."""

        def share(*statuses: Status) -> float:
            marks = self.marks.values()
            return fsum(m.item.weight for m in marks if m.status in statuses) / fsum(
                m.item.weight for m in marks
            )

        return Score(low=share("pass"), high=share("pass", "unjudged", "split"))

    def having(self, status: Status) -> list[str]:
        """The names of the items whose mark has this `status`, such as "fail" or "unjudged"."""
        return [name for name, mark in self.marks.items() if mark.status == status]

    def __str__(self) -> str:
        words: dict[Status, str] = {"fail": "Failed", "split": "Waiting for a ruling", "unjudged": "Unjudged"}
        lists = [
            f"{word}: {', '.join(ids)}." for status, word in words.items() if (ids := self.having(status))
        ]
        rulings = [f"{name}: {mark.ruling}" for name, mark in self.marks.items() if mark.ruling]
        return " ".join([f"{len(self.having('pass'))} of {len(self.marks)} items passed.", *lists, *rulings])


def _mark(item: RubricItem, answers: Answers | None) -> ItemResult:
    if item.passed is not None:
        return ItemResult(item, "pass" if item.passed else "fail", "script")
    answer = (
        answers.get(item.id)
        if isinstance(answers, Mapping)
        else answers(item)
        if callable(answers)
        else answers
    )
    return (
        ItemResult(item, "unjudged")
        if answer is None
        else ItemResult(item, "pass" if answer else "fail", "fixed answer")
    )


class Rubric:
    """A suite's `[rubric]`."""

    def __init__(self, suite: Suite | None) -> None:
        if suite is None or suite.config.rubric is None:
            place = f"{suite.file} has no [rubric]" if suite else "the run has no suite, so it has no rubric"
            raise TideError(f"{place}; add one, or pick another grader")
        self.suite, self.config = suite, suite.config.rubric
        self._function = suite.resolve(self.config.items) if self.config.items else None
        code = self._function and code_fingerprint(self._function)
        self.fingerprint = digest([code, self.config.model_dump(include={"questions", "grade_faults"})])

    def scorecard(self, trace: Trace, answers: Answers | None = None) -> Scorecard:
        try:
            return Scorecard.of(self._items(trace), answers)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = next(
                (f for f in reversed(frames) if Path(f.filename).is_relative_to(self.suite.folder)), None
            )
            crashed = not isinstance(error, TideError)
            place = f"{last.filename}, line {last.lineno}" if last and crashed else self.suite.file
            why = f"{type(error).__name__}: {error}" if crashed else error
            raise TideError(
                f"{place}: the rubric cannot grade {trace.scenario}@{trace.repeat}: {why}"
            ) from error

    def _items(self, trace: Trace) -> list[RubricItem]:
        items = list(self._function(trace)) if self._function else []
        if not all(isinstance(item, RubricItem) for item in items):
            raise TideError(f"{self.config.items} must return a list of tl.RubricItem")
        items += [RubricItem(**question.model_dump()) for question in self.config.questions]
        if trace.fault and not self.config.grade_faults:
            why = f"{trace.fault.kind}: {trace.fault.detail}"
            return [replace(item, passed=False, explanation=why, evidence=()) for item in items]
        content = trace.content
        return [replace(x, material=content) if x.passed is None and x.material is None else x for x in items]
