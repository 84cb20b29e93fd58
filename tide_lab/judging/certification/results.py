"""What tuning and certifying found, in words and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from math import ceil
from typing import Any

from tide_lab.judging.certification.gate import CLASSES, PassChance, hit_rates, shortfalls
from tide_lab.judging.certification.steps import Attempt, Candidate
from tide_lab.judging.labelled import Labelled
from tide_lab.judging.queue import Tally
from tide_lab.records.standing import TEST_SHARE, Pair, standing_of
from tide_lab.stats.judge_agreement import agreement, worth_in_words
from tide_lab.stats.ordinal import kappa_of_levels
from tide_lab.wording import counted, dollars

_FEWEST_TO_PLAN = 3  # dev labels of one class
_OFFERED = 3  # examples of each class


class Standing:
    """Where one version of a judge stands."""

    def __init__(self, candidate: Candidate) -> None:
        identity = candidate.identity
        self.name, self.fingerprint, self.model = identity.name, identity.fingerprint, identity.model
        self.stage, self.standing = candidate.stage, standing_of(candidate.stage)
        self.stand_in = candidate.judge.model.stand_in
        self._details: dict[str, Any] = {}
        self._lines: list[str] = []

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key[0] != "_"} | self._details

    def __repr__(self) -> str:
        model = "an offline stand-in, not a model" if self.stand_in else f"on {self.model}"
        stage = {"certified": "certified", "draft": "a draft, so provisional"}.get(
            self.stage, f"{self.stage}, so provisional"
        )
        return "\n  ".join(
            [f"The judge '{self.name}' {self.fingerprint[:8]} ({model}) is {stage}.", *self._lines]
        )

    def _note_cost(self, tally: Tally) -> None:
        self.unscored, self.cost_usd = tally.unscored, tally.cost_usd
        self._lines += [f"Unscored ({count}): {reason}" for reason, count in tally.reasons.most_common(3)]
        self._lines += [f"Cost {dollars(tally.cost_usd)}."] if tally.cost_usd else []


class Tuning(Standing):
    """The judge against the dev labels. People's labels and a model's are never added together."""

    def __init__(self, candidate: Candidate, tally: Tally) -> None:
        super().__init__(candidate)
        verdicts, dev = candidate.store.verdicts(self.fingerprint), candidate.split("dev")
        judged = [item for item in dev if item.standard.passed is not None and item.hash in verdicts]
        self.dev: dict[str, dict[str, Any]] = {}
        for who, title in (
            ("person", "people's labels"),
            ("model", "model-labelled traces, which certify nothing"),
        ):
            pairs = [
                Pair(
                    hash=x.hash,
                    scenario=x.scenario,
                    human=bool(x.standard.passed),
                    judge=verdicts[x.hash].passed,
                )
                for x in judged
                if x.standard.by == who
            ]
            if pairs:
                self.dev[who] = figures(pairs)
                levels = kappa_of_levels(
                    (x.level, verdicts[x.hash].level, x.scenario) for x in judged if x.standard.by == who
                )
                self.dev[who] |= {"weighted_kappa": asdict(levels)} if levels else {}
                self._lines.append(
                    f"On dev, against {title}: {in_words(pairs)}{f'; {levels}' if levels else ''}."
                )
                if who == "person" and shortfalls(pairs, candidate.gate):
                    self._lines.append(worth_in_words(_worth(pairs)))
        self.scores = list(self._lines)
        if not dev:
            self._lines.append(
                f"No trace in the dev split is labelled for '{candidate.question}'. Label some with `lab.label(RUN)`."
            )
        if biased := sum(item.standard.by == "person" and bool(item.barred) for item in judged):
            self._lines.append(
                f"{biased} of these were not drawn or labelled apart from the judge, which biases the rates."
            )
        if disputed := sum(item.standard.passed is None for item in dev):
            self._lines.append(f"Left out: {counted(disputed, 'disputed trace')}.")
        self.disagreements = [
            _label(item) | {"judge": _word(verdict.passed), "judge_critique": verdict.critique}
            for item in judged
            if (verdict := verdicts[item.hash]).passed != item.standard.passed
        ]
        for one in self.disagreements:
            who = "Label" if one["who"] == "person" else "Label (model-labelled)"
            self._lines += [
                "",
                f"{one['scenario']}@{one['repeat']} in {one['run']}",
                f"  {who}: {one['human']}. {_one_line(one['human_critique']) or '(No note.)'}",
                f"  Judge: {one['judge']}. {_one_line(one['judge_critique'])}",
            ]
        train = sorted(
            candidate.split("train"), key=lambda item: (item.standard.by != "person", not item.standard.note)
        )
        self.examples = [_label(item) for item in train if item.standard.passed is not None]
        self._lines += ["", "From train, for `examples` in suite.toml:"] if self.examples else []
        for word in CLASSES:
            for one in [one for one in self.examples if one["human"] == word][:_OFFERED]:
                who = "" if one["who"] == "person" else ", model-labelled"
                self._lines.append(f'  "{one["hash"]}"  {one["scenario"]} ({word}{who})')
        self._note_cost(tally)


class Certification(Standing):
    def __init__(self, candidate: Candidate, attempt: Attempt, only_estimate: bool) -> None:
        super().__init__(candidate)
        test = attempt.test
        gate = test.gate if test and test.gate else candidate.gate
        self.outcome, self.chance, self.in_sample = (
            attempt.outcome,
            attempt.chance,
            bool(test and test.in_sample),
        )
        self.test = figures(test.pairs) if test else None
        self.more_labels = {word: one.more for word, one in attempt.outlooks.items()}
        self._details = {
            "gate": gate.model_dump(),
            "left_out": dict(attempt.barred),
            "tested_at": test and test.at,
        }
        lines = self._lines
        if attempt.outlooks:
            have = " and ".join(f"{one.have} {word}" for word, one in attempt.outlooks.items())
            basis = (
                f"On dev: {in_words(attempt.dev)}." if attempt.dev else "No dev label can guide an estimate."
            )
            chance = "over 99%" if (self.chance or 0) > 0.99 else f"about {self.chance:.0%}"
            chance = chance if self.chance else "none, even if it made no mistake"
            lines += [basis, f"With {have} scenarios fresh in the test split, its chance: {chance}."]
        if test:
            missed = shortfalls(test.pairs, gate)
            lines.append(f"Tested on {test.at:%Y-%m-%d}: {in_words(test.pairs)}.")
            lines.append(
                f"It {'missed' if missed else 'met'} the gate ({gate})"
                + (f": {'; '.join(missed)}." if missed else ".")
            )
            lines += [worth_in_words(_worth(test.pairs))] if missed else []
            if test.in_sample:
                lines.append(
                    "In-sample: another version used these labels, so this certifies nothing. It needs fresh ones."
                )
        elif attempt.outcome == "unfinished":
            lines.append("The test did not finish, so nothing is shown and nothing is spent. Run it again.")
        else:
            lines += filter(None, (_advice(word, one, attempt.dev) for word, one in attempt.outlooks.items()))
            lines += [worth_in_words(_worth(attempt.dev))] if attempt.dev else []
            possible = all(one.have for one in attempt.outlooks.values()) and not only_estimate
            lines.append("The test split was not used." + " To use it all the same, add --anyway." * possible)
        if attempt.barred:
            reasons = ", ".join(f"{count} {why}" for why, count in attempt.barred.most_common())
            lines.append(f"Test labels that cannot certify: {reasons}.")
        if self.stand_in:
            lines.append("A stand-in is never certified; name a model with --model.")
        self._note_cost(attempt.tally)


def figures(pairs: Sequence[Pair]) -> dict[str, Any]:
    cells = {"tp": (True, True), "fn": (True, False), "fp": (False, True), "tn": (False, False)}
    found: dict[str, Any] = {"n": len(pairs), "worth": _worth(pairs)}
    found |= {name: sum((pair.human, pair.judge) == cell for pair in pairs) for name, cell in cells.items()}
    return found | {CLASSES[word].lower(): one and asdict(one) for word, one in hit_rates(pairs).items()}


def in_words(pairs: Sequence[Pair]) -> str:
    return ", ".join(
        f"{CLASSES[word]} {one.estimate:.0%} ({round(one.estimate * one.n)} of {one.n}; "
        f"95% interval {one.low:.0%} to {one.high:.0%})"
        if one
        else f"no {CLASSES[word]} (no trace is labelled {word})"
        for word, one in hit_rates(pairs).items()
    )


def _advice(word: str, outlook: PassChance, dev: Sequence[Pair]) -> str | None:
    seen = [pair for pair in dev if pair.human == (word == "pass")]
    name = CLASSES[word]
    if outlook.hopeless:
        return f"More labels are unlikely to help: its {name} on dev is clearly under the gate. Tune it."
    if len(seen) < _FEWEST_TO_PLAN and outlook.more != 0:
        return f"Dev has {counted(len(seen), f'usable {word} label')}, too few to plan from; label about 50 more."
    more, start = outlook.more, "It"
    if more is None:
        doubt = f"Dev does not yet show whether its {name} meets the gate: the chance is about {outlook.meets:.0%}."
        if not outlook.more_if_met:
            return f"{doubt} Label more, which will show it, or tune the judge."
        more, start = outlook.more_if_met, f"{doubt} If it does, it"
    if not more:
        return None
    return (
        f"{start} needs about {counted(more, f'more {word} label')} in the test split: some "
        f"{ceil(more / TEST_SHARE)} over all splits, on scenarios of their own."
    )


def _worth(pairs: Sequence[Pair]) -> float:
    return agreement([pair.human for pair in pairs], [pair.judge for pair in pairs]).worth if pairs else 1.0


def _label(item: Labelled) -> dict[str, Any]:
    place = {"hash": item.hash, "run": item.run, "scenario": item.scenario, "repeat": item.repeat}
    return place | {
        "who": item.standard.by,
        "human": _word(item.standard.passed),
        "human_critique": item.standard.note,
    }


def _word(passed: bool | None) -> str:
    return "pass" if passed else "fail"


def _one_line(text: str) -> str:
    return " ".join(text.split())
