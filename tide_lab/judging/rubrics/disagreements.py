"""The questions on which the judges of a run's panel disagree, and the written rulings that settle them."""

import textwrap
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from tide_lab.errors import TideError, first_problem
from tide_lab.judging.rubrics.grading import RubricRun
from tide_lab.judging.rubrics.records import Ruling, RulingStore
from tide_lab.judging.rubrics.rubric import Disputed
from tide_lab.records import files
from tide_lab.records.base import Section
from tide_lab.records.run import Run
from tide_lab.text import read_toml

By = Literal["person", "model"]


class _Entry(Section):
    case: str
    answer: str = ""
    reason: str = ""


class _Sheet(Section):
    ruler: str = ""
    by: By = "person"
    split: list[_Entry] = []


class Disagreements:
    """In a notebook it shows as a form for ruling, which records `ruler` and `by` with each ruling."""

    def __init__(self, run: Run, ruler: str = "", by: By = "person") -> None:
        self.run, self._ruler, self._by = run, ruler, by
        self._store = RulingStore(run.workspace.root / "labels")
        self.cases: dict[str, Disputed] = {}  # the same question on the same material is one case
        for (scenario, repeat), card in RubricRun(run).cards(lenient=True):
            for mark in card.marks.values():
                if mark.status == "split" or mark.ruling:
                    self.cases.setdefault(mark.item.case, Disputed(scenario, repeat, mark))

    @property
    def rulings(self) -> dict[str, Ruling]:
        return {case: ruling for case, ruling in self._store.latest().items() if case in self.cases}

    @property
    def waiting(self) -> list[str]:
        ruled = self.rulings
        return [case for case in self.cases if case not in ruled]

    def rule(self, case: str, answer: str, reason: str, *, ruler: str, by: By = "person") -> None:
        """`answer` is "yes" or "no". A later ruling replaces this one, and both are kept."""
        self._store.add([self._ruling(case, answer, reason, ruler, by)])

    def write(self, path: Path) -> None:
        """A TOML file with a blank ruling for each disagreement that has none."""
        if path.exists():
            raise TideError(f"{path} already exists, and may hold rulings; name another file")
        lines = [
            f'# Answer "yes" or "no" with a reason, then: tide-lab judges rule {self.run.name} FILE',
            'ruler = ""  # your name',
            'by = "person"  # or "model"',
        ]
        for case in self.waiting:
            one = self.cases[case]
            said = [
                one.place,
                one.mark.item.question,
                *map(str, one.mark.votes),
                "The material:",
                one.material,
            ]
            lines += [
                "",
                *_comment("\n".join(said)),
                "[[split]]",
                f'case = "{case}"',
                'answer = ""',
                'reason = ""',
            ]
        files.replace(path, "\n".join(lines) + "\n")

    def read(self, path: Path) -> int:
        """Keeps all of the file's new rulings, or none of them. An entry left blank is skipped."""
        try:
            sheet = _Sheet.model_validate(read_toml(path))
        except ValidationError as error:
            raise TideError(f"{path}: {first_problem(error)}") from None
        given: dict[str, Ruling] = {}
        for number, entry in enumerate(sheet.split, 1):
            try:
                if entry.case in given:
                    raise TideError("this case has a ruling higher up; keep one of them")
                if entry.answer.strip() or entry.reason.strip():
                    given[entry.case] = self._ruling(
                        entry.case, entry.answer, entry.reason, sheet.ruler, sheet.by
                    )
            except TideError as error:
                raise TideError(f"{path}, entry {number}: {error}") from None
        known = {case: str(ruling) for case, ruling in self.rulings.items()}
        new = [ruling for case, ruling in given.items() if known.get(case) != str(ruling)]
        self._store.add(new)
        return len(new)

    def as_json(self) -> list[dict[str, Any]]:
        rulings = self.rulings
        return [
            {
                "case": case,
                "scenario": one.scenario,
                "repeat": one.repeat,
                "item": one.mark.item.id,
                "question": one.mark.item.question,
                "votes": [vars(vote) for vote in one.mark.votes],
                "ruling": rulings[case].model_dump(mode="json") if case in rulings else None,
            }
            for case, one in self.cases.items()
        ]

    def __repr__(self) -> str:
        rulings = self.rulings
        lines = [
            f"{self.run.name}: the panel's disagreements are {len(self.waiting)} waiting and {len(rulings)} ruled."
        ]
        for case, one in self.cases.items():
            said = [one.mark.item.question, *one.mark.votes, rulings.get(case, "Waiting for a ruling.")]
            lines += [one.place, *(f"  {' '.join(str(part).split())}" for part in said)]
        return "\n  ".join(lines)

    def form(self) -> Any:
        """The widget that shows each disagreement, and takes a ruling on it."""
        from tide_lab.judging.rubrics.ruling_form import RulingForm

        return RulingForm(self.cases, lambda: self.rulings, partial(self.rule, by=self._by), self._ruler).box

    def _repr_mimebundle_(self, **arguments: Any) -> Any:
        """An exported report has no widgets, so it gets the text."""
        bundle = self.form()._repr_mimebundle_(**arguments) if self.cases else {}
        return {**bundle, "text/plain": repr(self)}

    def _ruling(self, case: str, answer: str, reason: str, ruler: str, by: By) -> Ruling:
        word = answer.strip().lower()
        if case not in self.cases:
            raise TideError(
                f"'{case}' is not a disagreement in '{self.run.name}'; see `tide-lab judges disagreements`"
            )
        if word not in ("yes", "no"):
            raise TideError('a ruling needs its answer, "yes" or "no"')
        if not reason.strip():
            raise TideError("a ruling needs its reason; write one")
        if not ruler.strip():
            raise TideError("a ruling needs a `ruler`; give your name")
        one = self.cases[case]
        return Ruling(
            case=case,
            passed=word == "yes",
            reason=reason.strip(),
            ruler=ruler.strip(),
            by=by,
            item=one.mark.item.id,
            run=self.run.folder.name,
            scenario=one.scenario,
            repeat=one.repeat,
        )


def _comment(text: str) -> list[str]:
    """Whatever the text holds, each line of it stays a comment."""
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    return [f"# {part}".rstrip() for line in lines for part in textwrap.wrap(line, 110) or [""]]
