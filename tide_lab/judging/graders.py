"""Who scores a run. A rate has one grader, never a blend."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

from tide_lab.checking.checker import Checker
from tide_lab.errors import TideError, suggest
from tide_lab.judging.judge import judge_config
from tide_lab.judging.labelled import question_of
from tide_lab.judging.rubrics.grading import RubricRun
from tide_lab.models.model import OFFLINE
from tide_lab.records import files
from tide_lab.records.base import digest
from tide_lab.records.label import OVERALL, Label
from tide_lab.records.rows import Row
from tide_lab.records.run import Run
from tide_lab.records.standing import Stage, standing_of
from tide_lab.records.trace import Score, Trace
from tide_lab.records.verdict import Judging, Verdict, is_question
from tide_lab.suites.suite import Suite

_PASS, _FAIL = Score.of(1), Score.of(0)
_STAGES = {"frozen": ", frozen", "rejected": ", rejected on its test"}


@dataclass(frozen=True, slots=True)
class Grade:
    score: Score | None = None
    note: str = ""  # a critique, a failed check, or the agent's fault
    unjudged: int = 0  # of a rubric's questions
    split: int = 0
    refused: bool = False  # the note says why the grader could not grade it
    level: int | None = None  # on a judge's scale


@dataclass(frozen=True)
class Grader:
    name: str  # as --grader takes it
    fingerprint: str | None  # equal where two runs' grades can be compared; None: nothing is graded yet
    title: str
    cure: str  # how to grade what has no score
    read: Callable[[Row], Grade]
    standing: str | None = None  # a judge's or a panel's: "certified", or else "provisional"
    stand_in: bool = False
    stage: Stage | None = None  # how far a judge has come
    model_labelled: bool = False
    grades_faults: bool = False
    question: str = OVERALL  # what the labels that go with it answer

    @property
    def kind(self) -> str:
        """One of judge, labels, model-labels, rubric, reward and checks."""
        return self.name.partition(":")[0]

    @property
    def judge(self) -> str | None:
        """What `Lab.judge` takes as `judge` to give these grades. None means the suite's default."""
        return "rubric" if self.kind == "rubric" else self.name.partition(":")[2] or None

    @property
    def asks_a_model(self) -> bool:
        """Whether new traces have no grade until `Lab.judge` has run."""
        return self.kind in ("judge", "rubric")

    @property
    def from_labels(self) -> bool:
        return self.kind in ("labels", "model-labels")

    def grade(self, row: Row) -> Grade:
        if row.fault and not (self.grades_faults and row.fault.is_agents):
            return Grade(_FAIL if row.fault.is_agents else None, f"{row.fault.kind}: {row.fault.detail}")
        return self.read(row)

    def __str__(self) -> str:
        standing = self.standing and self.standing + _STAGES.get(self.stage or "", "")
        remarks = list(filter(None, (standing, "an offline stand-in, not a model" * self.stand_in)))
        return f"{self.title} ({'; '.join(remarks)})" if remarks else self.title


def grader_of(run: Run, name: str | None = None) -> Grader:
    """`KIND`, or `KIND:NAME` for a judge or labels. By default: imported rewards, else the suite's choice."""
    kind, _, which = (name or _default(run)).partition(":")
    if kind not in _KINDS:
        raise TideError(f"there is no grader '{kind}'; {suggest(kind, list(_KINDS))}")
    return _KINDS[kind](run, which or None)


def _default(run: Run) -> str:
    suite = run.suite
    if any(row.reward for row in run.rows.values()):
        return "reward"
    if suite and suite.config.grader:
        return suite.config.grader
    if by_panel(suite, None):
        return "rubric"
    judged = not all(map(is_question, appointed_judges(run)))
    return "checks" if suite and not suite.config.judges and not judged else "judge"


def appointed_judges(run: Run) -> dict[str, Judging]:
    """By name, the version of each judge that last judged the run. Questions from `lab.ask` are among them."""
    return {line.name: line for line in files.read_lines(Judging, run.folder.judgings_file)}


def _judge(run: Run, name: str | None) -> Grader:
    appointed, suite = appointed_judges(run), run.suite
    own = [*(suite.config.judges if suite else ()), *filterfalse(is_question, appointed)]
    first = own[0] if own else judge_config(suite, None)[0]
    name = name or first
    if name not in appointed:
        judge_config(suite, name)  # refuses a name that is no judge's
    named = name != judge_config(suite, None)[0]
    command = f"tide-lab judge {run.folder.name}" + (f" --judge {shlex.quote(name)}" if named else "")
    key = "judge" if name == first else f"judge:{name}"
    identity = run.workspace.verdicts.identity(appointed[name].judge) if name in appointed else None
    configured = suite.config.judges.get(str(name)) if suite else None
    if identity is None:
        command += "" if configured else " --model PROVIDER:MODEL"
        return Grader(
            key, None, f"the judge '{name}'", f"run `{command}`", lambda row: Grade(), "provisional"
        )
    verdicts = run.workspace.verdicts.verdicts(identity.fingerprint)

    def read(row: Row) -> Grade:
        verdict = verdicts.get(row.hash)
        return _grade_of(verdict, identity.settings) if verdict else Grade()

    stand_in = identity.model == OFFLINE
    command += "" if configured and configured.model == identity.model else f" --model {identity.model}"
    title = f"the judge '{name}' {identity.fingerprint[:8]}" + ("" if stand_in else f" on {identity.model}")
    owner = appointed[str(name)].suite or run.info.suite
    if owner and owner != run.info.suite and owner in run.workspace.suite_names():
        suite, command = run.workspace.suite(owner), f"{command} --suite {owner}"
    question = question_of(suite, str(name))
    stage = run.workspace.verdicts.standing(owner).stage(question, identity.fingerprint)
    return Grader(
        key,
        identity.fingerprint,
        title,
        f"run `{command}`",
        read,
        standing_of(stage),
        stand_in,
        stage,
        question=question,
    )


def _grade_of(verdict: Verdict, settings: dict[str, Any]) -> Grade:
    """A scale with a pass mark gives pass or fail. Without one, its lowest level is 0 and its highest 1."""
    score, note = _PASS if verdict.passed else _FAIL, verdict.critique
    if verdict.level is not None:
        lowest, highest = settings["scale"][0], settings["scale"][-1]
        note = f"{verdict.level} of {highest}. {note}"
        if settings["pass_mark"] is None:
            score = Score.of((verdict.level - lowest) / (highest - lowest))
    if verdict.cut:
        note += f" (The judge was not shown {verdict.cut:,} characters of long tool calls.)"
    return Grade(score, note, level=verdict.level)


def _labels(run: Run, question: str | None) -> Grader:
    """People's labels. A run that no person has labelled gets a model's, and says so."""
    question = question_of(run.suite, question) if question else OVERALL
    standard = run.workspace.labels.standard(question)
    key = "labels" if question == OVERALL else f"labels:{question}"
    if {standard[row.hash].by for row in run.rows.values() if row.hash in standard} == {"model"}:
        return replace(_model_labels(run, question), name=key)

    def read(row: Row) -> Grade:
        given = standard.get(row.hash)
        if given is None or given.by != "person":
            return Grade(None, "Only model-labelled." if given else "")
        if given.passed is None:
            return Grade(None, "Disputed: the labellers disagree, and the owner has not ruled.")
        return Grade(_PASS if given.passed else _FAIL, given.note)

    title = "people's labels" + ("" if question == OVERALL else f" for '{question}'")
    cure = f"label them with `lab.label({run.folder.name!r})`, and have the owner rule on any dispute"
    return Grader(key, f"labels:{question}", title, cure, read, question=question)


def _model_labels(run: Run, question: str | None) -> Grader:
    question = question_of(run.suite, question) if question else OVERALL
    given: dict[str, list[Label]] = {}
    for label in run.workspace.labels.latest(question):
        if label.by == "model" and label.verdict != "defer":
            given.setdefault(label.hash, []).append(label)

    def read(row: Row) -> Grade:
        labels = given.get(row.hash, [])
        labels = [label for label in labels if label.ruling][-1:] or labels
        if len({label.verdict for label in labels}) != 1:
            return Grade(None, "Disputed: the models that labelled it disagree." if labels else "")
        return Grade(_PASS if labels[0].verdict == "pass" else _FAIL, labels[-1].note)

    which = "" if question == OVERALL else f":{question}"
    title = "model-labelled grades" + (which and f" for '{question}'") + " (not people's)"
    cure = f"label the run with `lab.label({run.folder.name!r})`"
    return Grader(
        f"model-labels{which}",
        f"model-labels:{question}",
        title,
        cure,
        read,
        model_labelled=True,
        question=question,
    )


def _rubric(run: Run, _: str | None) -> Grader:
    graded = RubricRun(run)
    panel, models, name = graded.findings.panel, graded.findings.models, run.folder.name

    def read(row: Row) -> Grade:
        try:
            card = graded.card(row)
        except TideError as error:
            return Grade(None, str(error), refused=True)
        return Grade(card.score, str(card), len(card.having("unjudged")), len(card.having("split")))

    seated = " and ".join("a stand-in" if model == OFFLINE else model for model in models)
    own = [member.model for member in graded.rubric.config.panel]
    named = (models if models != own else []) if panel else [] if own else ["PROVIDER:MODEL"]
    command = f"tide-lab judge {name}" + " --judge rubric" * (not by_panel(run.suite, None))
    return Grader(
        "rubric",
        digest([graded.rubric.fingerprint, panel and panel.fingerprint]),
        f"the rubric {graded.rubric.fingerprint[:8]}" + (f" with a panel of {seated}" if panel else ""),
        f"run `{command}{''.join(f' --panel {model}' for model in named)}`",
        read,
        "provisional" if panel else None,  # no labels test a panel
        graded.findings.stand_in,
        grades_faults=graded.rubric.config.grade_faults,
    )


def by_panel(suite: Suite | None, judge: str | None) -> bool:
    """Whether `tide-lab judge` means the rubric's panel."""
    if suite is None or suite.config.rubric is None:
        return False
    return judge == "rubric" if judge else suite.config.grader == "rubric" or not suite.config.judges


def _reward(run: Run, _: str | None) -> Grader:
    cure = "only an imported file can give rewards, so pick another grader"
    return Grader("reward", "reward", "imported rewards", cure, lambda row: Grade(row.reward))


def _checks(run: Run, _: str | None) -> Grader:
    checker = Checker(run.suite)

    def read(row: Row) -> Grade:
        results = checker.check(files.read_line(Trace, run.folder.traces_file, row.offset))
        if failed := [f"{result.check}: {result.detail}" for result in results if result.status == "fail"]:
            return Grade(_FAIL, "; ".join(failed))
        return Grade(_PASS if any(result.status == "pass" for result in results) else None)

    return Grader(
        "checks", checker.fingerprint, "the code checks alone", "turn on a check that applies", read
    )


_KINDS: dict[str, Callable[[Run, str | None], Grader]] = {
    "judge": _judge,
    "labels": _labels,
    "model-labels": _model_labels,
    "rubric": _rubric,
    "reward": _reward,
    "checks": _checks,
}
