"""A judge's way from draft to certified: tuned on dev, frozen, and tested once."""

from collections import Counter
from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal

from tide_lab.errors import TideError
from tide_lab.judging.blind import JudgingOptions, ask_all
from tide_lab.judging.certification.gate import CLASSES, PassChance, outlook, shortfalls
from tide_lab.judging.examples import quoted_in
from tide_lab.judging.judge import Judge
from tide_lab.judging.labelled import Labelled, labelled, question_of
from tide_lab.judging.queue import Tally, stored_trace
from tide_lab.records.standing import Gate, Pair, Split, Stage, Step
from tide_lab.suites.workspace import Workspace

WORTH_IT = 0.5  # the least chance at which the test split is spent unasked


@dataclass
class Attempt:
    """What came of `certify`. Only "tested" uses the test split."""

    outcome: Literal["stored", "tested", "estimated", "unfinished"]
    test: Step | None = None
    outlooks: dict[str, PassChance] = field(default_factory=dict)
    dev: list[Pair] = field(default_factory=list)
    barred: Counter[str] = field(default_factory=Counter)  # test labels that cannot certify, by reason
    tally: Tally = field(default_factory=Tally)

    @property
    def chance(self) -> float | None:
        return prod(one.chance for one in self.outlooks.values()) if self.outlooks else None


class Candidate:
    """A judge as it is on disk now, with the labels for its question."""

    def __init__(self, workspace: Workspace, judge: Judge) -> None:
        suite, self.identity = judge.suite, judge.identity
        self.judge, self.store = judge, workspace.verdicts
        self.log = self.store.standing(suite.name if suite else None)
        self.question = question_of(suite, self.identity.name)
        self.pool = labelled(workspace, self.log.suite, self.question)
        config = suite.config.judges.get(self.identity.name) if suite else None
        self.gate: Gate = (config and config.gate) or (suite.config.gate if suite else Gate())

    @property
    def stage(self) -> Stage:
        return self.log.stage(self.question, self.identity.fingerprint)

    def split(self, split: Split) -> list[Labelled]:
        return [item for item in self.pool if item.split == split]

    def tune(self, manner: JudgingOptions) -> Tally:
        """Judges the dev split, and no other."""
        tally = self._ask([item for item in self.split("dev") if item.standard.passed is not None], manner)
        if not self.log.of(self.question, self.identity.fingerprint):
            self._write("draft")
        return tally

    def freeze(self) -> None:
        if self.stage != "draft":
            return
        if pasted := quoted_in(self.identity.brief, self.pool):
            raise TideError(
                f"the brief of the judge '{self.identity.name}' quotes the answer to '{pasted.scenario}', which is in "
                f"the {pasted.split} split; take it out, since examples come from train alone"
            )
        self.store.register(self.identity)
        self._write("frozen")

    def certify(self, manner: JudgingOptions, only_estimate: bool, anyway: bool) -> Attempt:
        if self.stage == "draft" and not only_estimate:
            raise TideError(
                f"the judge '{self.identity.name}' {self.identity.fingerprint[:8]} is a draft, as any edit makes it; "
                "freeze it first with `tide-lab judges freeze`"
            )
        with self.log.testing():
            return self._certify(manner, only_estimate, anyway)

    def _certify(self, manner: JudgingOptions, only_estimate: bool, anyway: bool) -> Attempt:
        tests = [step for step in self.log.of(self.question, self.identity.fingerprint) if step.pairs]
        if final := next((step for step in tests if step.kind != "tested"), None):
            return Attempt("stored", final)
        spent, test = self.log.spent(self.question), self.split("test")
        usable = [item for item in test if not item.barred]
        fresh = [item for item in usable if item.hash not in spent]
        barred = Counter(
            item.barred or "used in an earlier test" for item in test if item.barred or item.hash in spent
        )
        if tests and not fresh:
            return Attempt("stored", tests[-1], barred=barred)
        attempt = Attempt("estimated", barred=barred)
        if fresh or not usable or only_estimate:
            self._estimate(attempt, fresh, manner)
            possible = all(one.have for one in attempt.outlooks.values())
            likely = (
                (attempt.chance or 0) >= WORTH_IT
                and not self.judge.model.stand_in
                and not attempt.tally.unscored
            )
            if only_estimate or not possible or not (likely or anyway):
                return attempt
        items = fresh or usable
        attempt.tally = self._ask(items, manner)
        pairs = self._pairs(items)
        if len(pairs) < len(items):  # nothing is shown, so nothing is spent
            attempt.outcome = "unfinished"
            return attempt
        kind = "rejected" if shortfalls(pairs, self.gate) else "certified"
        counts = fresh and not self.judge.model.stand_in
        attempt.outcome = "tested"
        attempt.test = self._write(
            kind if counts else "tested", gate=self.gate, pairs=pairs, in_sample=not fresh
        )
        return attempt

    def _estimate(self, attempt: Attempt, fresh: list[Labelled], manner: JudgingOptions) -> None:
        dev = [item for item in self.split("dev") if not item.barred]
        attempt.tally = self._ask(dev, manner)
        attempt.dev = self._pairs(dev)
        for word in CLASSES:
            have = len({item.scenario for item in fresh if item.unswayed == (word == "pass")})
            attempt.outlooks[word] = outlook(attempt.dev, word, have, self.gate)

    def _pairs(self, items: list[Labelled]) -> list[Pair]:
        verdicts = self.store.verdicts(self.identity.fingerprint)
        return [
            Pair(
                hash=item.hash,
                scenario=item.scenario,
                human=bool(item.unswayed),
                judge=verdicts[item.hash].passed,
            )
            for item in items
            if item.hash in verdicts
        ]

    def _ask(self, items: list[Labelled], manner: JudgingOptions) -> Tally:
        return ask_all(
            [self.judge], {item.hash: stored_trace(*item.place) for item in items}, self.store, manner
        )

    def _write(self, kind: Any, **more: Any) -> Step:
        name, fingerprint = self.identity.name, self.identity.fingerprint
        step = Step(
            kind=kind, suite=self.log.suite, name=name, question=self.question, judge=fingerprint, **more
        )
        self.log.add(step)
        return step
