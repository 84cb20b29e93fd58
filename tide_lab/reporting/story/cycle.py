"""The figures and sentences of the cycle summary: a first round, its fixes, and a second round."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

import tide_lab.reporting.story.advice as advice
import tide_lab.reporting.story.words as words
from tide_lab.display import page
from tide_lab.display.markup import Html
from tide_lab.failures.attribution.result import stored
from tide_lab.failures.collecting import NO_NOTE, graders_for
from tide_lab.failures.summary import FailureStudy
from tide_lab.records.run import Run
from tide_lab.reporting.story.changes import changes, proofs
from tide_lab.reporting.story.pieces import Step, listed, sentences, stacked
from tide_lab.reporting.story.run import RunStory
from tide_lab.studies.comparison import Comparison
from tide_lab.wording import counted
from tide_lab.wording import listed as names_in

UNTRACED = "Luck, or not clear"
_VERDICTS = {"better": "a real gain", "worse": "a real drop", "noise": "could be noise", None: "no verdict"}


class CycleStory:
    """One cycle of testing, fixing and testing again, in plain words.

    Args:
        before: The first round.
        after: The last round.
        grader: As `--grader` takes it, or None for the runs' own.
        fixes: The runs that tested the fixes. By default, the suite's runs between the two rounds.
    """

    def __init__(
        self,
        before: Run,
        after: Run,
        grader: str | None,
        fixes: str | Sequence[str] | None = None,
    ) -> None:
        chosen = graders_for([before, after], grader)[0].name
        self.comparison = Comparison(before, after, chosen)
        self.first, self.last = RunStory(before, chosen), RunStory(after, chosen)
        self.study = FailureStudy([before, after], chosen)
        self.fractional = self.first.fractional or self.last.fractional
        self.proofs = proofs(before, after, chosen, None if fixes is None else names_in(fixes))
        self.changed: dict[str, list[str]] = {}
        layer_of = {}
        for change in changes(self.comparison):
            self.changed.setdefault(change.layer, []).append(change.what)
            layer_of[change.setting] = change.layer
        # What `lab.attribute` found, if it has been run: the layers whose change fixed each scenario.
        attributed = stored(before, after)
        self.causes: Counter[str] = Counter()
        self.traced: Counter[str] = Counter()
        for flip in attributed.flips if attributed else ():
            if flip.change == "fixed":
                ways = [words.in_order(layer_of.get(key, "settings") for key in way) for way in flip.causes]
                self.traced.update({way[0] for way in ways if len(way) == 1})
                self.causes[
                    " or ".join(" with ".join(map(words.layer, way)) for way in ways) or UNTRACED
                ] += 1
        alone = [({change.layer for change in changes(one)}, one) for one in self.proofs]
        self.tested = [(layers.pop(), one) for layers, one in alone if len(layers) == 1]
        self.proved = {layer for layer, one in self.tested if one.verdict == "better"} | set(self.traced)

        counts = Counter(zip(self.study.table.type, self.study.table.run, strict=True))
        rows = [
            (kind.name, kind.layer, kind.fix, counts[kind.name, before.name], counts[kind.name, after.name])
            for kind in self.study.types
        ]
        types = pd.DataFrame(rows, columns=["type", "layer", "fix", "before", "after"])
        self.types = types[types.before + types.after > 0].sort_values(["before", "after"], ascending=False)
        scenarios = self.study.of(before.name).groupby("type").scenario.agg(set)
        had = [scenarios.get(name, set()).intersection(self.comparison.clean) for name in self.types.type]
        self.types = self.types.assign(
            had=list(map(len, had)), fixed=[len(own.intersection(self.comparison.fixed)) for own in had]
        )
        # A type is known to be gone only where every later failure has a note.
        readable = self.comparison.scored and not (self.study.of().status == NO_NOTE).any()
        self.gone = list(self.types.type[self.types.after == 0]) if readable else []

        # The scenarios of a type that is gone may still fail, in another way.
        self.cured = [
            row.type for row in self.types.itertuples() if row.type in self.gone and row.fixed == row.had
        ]

    def headline(self) -> Html:
        """The top of the summary."""
        one, found = self.comparison, self.types[self.types.before > 0]
        title = {
            "better": "The judge scores it higher" if one.unconfirmed else "The agent got better",
            "worse": "The judge scores it lower" if one.unconfirmed else "The agent got worse",
            "noise": "No clear change",
        }.get(one.verdict or "", "No verdict yet" if one.scored else "No score yet")
        if one.verdict and not one.corrected and self.first.rate and self.last.rate:
            what = "average score" if self.fractional else f"of {self.last.noun}s pass"
            title += f": {self.first.rate.estimate:.0%} → {self.last.rate.estimate:.0%} {what}"
        tiles = [self.first.tile("Before the fixes"), self.last.tile("After the fixes")]
        outside, failures = self.study.not_reasoning(self.first.run.name)
        if found.layer.notna().any():
            filed_by = self.study.of(self.first.run.name).filed_by
            by_model = "\nmodel-labelled" if (filed_by == "model").any() else ""
            tiles.append(
                ("Not the model's fault", f"{outside:,} of {failures:,}", f"first-round failures{by_model}")
            )
        if len(found) and one.scored:
            tiles.append(
                (
                    "Failure types fixed",
                    f"{len(self.cured)} of {len(found)}",
                    "in every scenario that had them",
                )
            )
        done = [f"We tested the agent on {counted(self.first.summary.scenarios, 'scenario')}"]
        if len(found):
            done.append("studied its failures")
        if self.changed:
            done.append(f"changed {words.parts(self.changed, 'its')}")
        lead = ", ".join([*done, "and tested it again."])
        eyebrow = " · ".join(
            filter(None, [self.last.run.info.suite, " → ".join(run.name for run in one.runs)])
        )
        notes = filter(None, [" ".join(words.warnings(one.runs, one.grader))])
        finding = sentences(lead, self.outcome, self.remaining)
        top = page.headline(finding, eyebrow=eyebrow, title=title, tiles=tiles, notes=list(notes))
        return Html(f"{top.body}{self.last.still_failing(self.study).body}")

    @property
    def remaining(self) -> str:
        """How much still fails in the last round, in a sentence."""
        failures = len(self.study.of())
        if not self.last.scores:
            return ""
        if not failures:
            return f"None of the {counted(len(self.last.scores), f'graded {self.last.noun}')} fails now."
        return f"{counted(failures, self.last.noun)} still {'fails' if failures == 1 else 'fail'}."

    @property
    def outcome(self) -> str:
        """How many scenarios got better and worse, and whether luck could explain that."""
        one = self.comparison
        if one.verdict is None:
            return one.sentence
        start = "By the judge, it" if one.grader.standing else "It"
        moved = f"{start} did better on {counted(len(one.fixed), 'scenario')} and worse on {len(one.broken) or 'none'}"
        luck = {True: "luck alone could explain", False: "is more than luck would explain"}
        said = f"{moved}, which {luck[one.grader_verdict == 'noise']}."
        if people := one.corrected:
            size = (
                f"{people.estimate * 100:+.0f} points ({people.low * 100:+.0f} to {people.high * 100:+.0f})"
            )
            return f"By people's labels the change is {size}, which {luck[one.verdict == 'noise']}. {said}"
        return (
            f"{said} People have not yet confirmed that."
            if one.unconfirmed and one.verdict != "noise"
            else said
        )

    @property
    def graded(self) -> str:
        """How the first round was graded."""
        read = self.first.read_by_people
        return sentences(
            f"Had each {self.first.noun} graded by {words.grader_phrase(self.comparison.grader)}.",
            f"People also graded {read:,}." if read and self.comparison.grader.name != "labels" else "",
            "Then grouped the failures by the first thing that went wrong, and traced each group to where it starts."
            if self.types.layer.notna().any()
            else "",
        )

    @property
    def analysed(self) -> str:
        """What the first round's failures came to."""
        found, name = self.types[self.types.before > 0], self.first.run.name
        outside, failures = self.study.not_reasoning(name)
        if found.empty:
            return self.study.sentence_for(name)
        untyped = self.study.of(name).type.isna().sum()
        layers = words.parts(set(found.layer.dropna()) - {"reasoning"})
        return sentences(
            f"Among {counted(failures, 'failure')} we found {counted(len(found), 'type')}, "
            f"and the commonest was “{found.type.iloc[0]}”.",
            f"{untyped:,} of the failures {'has' if untyped == 1 else 'have'} no type yet."
            if untyped
            else "",
            f"In {outside:,} of the {failures:,}, the fault lay outside the model, in {layers}."
            if outside
            else "",
        )

    @property
    def improved(self) -> tuple[str, str]:
        """What was changed, and what the tests of those changes found."""
        did = f"Changed {words.parts(self.changed)}."
        if not self.changed:
            did = "The records show no change to the agent between the two rounds."
        traced = (
            (
                f"Of the {counted(self.causes.total(), 'scenario')} that improved, "
                f"{self.causes.total() - self.causes[UNTRACED]:,} could be traced to a particular change."
            )
            if self.causes
            else ""
        )
        if traced:
            did += " Asked each scenario that moved again, with one change at a time."
        if not self.proofs:
            return did, traced or "No run between the two rounds tested a fix by itself."
        kinds = Counter(one.runs[1].info.kind == "replay" for one in self.proofs)
        ways = [
            counted(kinds[key], way) for key, way in ((True, "replay"), (False, "live re-run")) if kinds[key]
        ]
        gains = sum(one.verdict == "better" for one in self.proofs)
        worst = max(self.proofs, key=lambda one: len(one.broken))
        return f"{did} Tested the changes on {listed(ways)}.", sentences(
            f"{gains} of {counted(len(self.proofs), 'test')} showed a gain beyond noise.",
            f"The attempt “{worst.runs[1].name}” made {counted(len(worst.broken), 'scenario')} worse"
            f"{' even as the total rose' if len(worst.fixed) > len(worst.broken) else ''}."
            if worst.broken
            else "",
            traced,
        )

    @property
    def measured(self) -> str:
        """The change between the two rounds, with its interval."""
        one, new, elsewhere = self.comparison, self.study.new_types, len(self.gone) - len(self.cured)
        if one.verdict is None or one.difference is None or one.low is None or one.high is None:
            return one.sentence
        return sentences(
            self.outcome,
            f"The {'judged ' if one.grader.standing else ''}change is {one.difference * 100:+.0f} points, "
            f"and very likely lies between {one.low * 100:+.0f} and {one.high * 100:+.0f}.",
            f"Of the earlier types of failure, {len(self.gone)} did not come back." if self.gone else "",
            f"For {elsewhere} of those, a scenario still fails in another way." if elsewhere else "",
            f"New in this round: {listed([f'“{name}”' for name in new], 3)}." if new else "",
        )

    def fixes(self) -> Html:
        """A table with a row for each layer: what changed, the failures that it targets, and how it was tested."""
        rows = []
        for layer in words.in_order([*self.changed, *(layer for layer, _ in self.tested)]):
            own = self.types[self.types.fix.map({layer}.intersection).astype(bool) & (self.types.before > 0)]
            tests = [
                f"{'Replay' if one.runs[1].info.kind == 'replay' else 'Live re-run'} {one.runs[1].name}: "
                f"{len(one.fixed)} better, {len(one.broken)} worse of {len(one.clean)}; "
                f"{_VERDICTS[one.verdict]}{', by the judge' if one.unconfirmed else ''}."
                for tested, one in self.tested
                if tested == layer
            ]
            if alone := self.traced[layer]:
                tests.append(
                    f"Made alone, this change fixed {counted(alone, 'scenario')} over repeated tries."
                )
            rows.append(
                {
                    "Where": words.layer(layer),
                    "Change": "\n".join(self.changed.get(layer, ["tried, and not kept"])),
                    "Aimed at": listed([f"“{name}”" for name in own.type]),
                    "Failures": f"{own.before.sum()}\xa0→\xa0{own.after.sum()}" if len(own) else "",
                    "How it was proved": "\n".join(tests) or "No run between the rounds tests it alone.",
                }
            )
        return stacked(rows)

    def provisional(self) -> list[Step]:
        """What is not yet certain."""
        unproved = [layer for layer in self.changed if layer not in self.proved]
        return list(advice.provisional(self.comparison, self.study, unproved))

    def next_steps(self) -> list[Step]:
        """What to do next, most urgent first."""
        before, after = (run.name for run in self.comparison.runs)
        read = Step(
            f"Read the {counted(len(self.comparison.broken), 'scenario')} that got worse",
            "A total can rise while something breaks beneath it.",
            f"tide-lab report round_comparison -p before {before} -p after {after}",
        )
        steps = self.last.next_steps()
        return [read, *steps][: advice.MOST_STEPS] if self.comparison.broken else steps
