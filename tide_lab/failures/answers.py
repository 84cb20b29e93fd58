"""What a model answered, for each trace of a run, to one yes-or-no question."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from math import hypot
from typing import TYPE_CHECKING, Any

from tide_lab.judging.graders import Grader, appointed_judges, grader_of
from tide_lab.judging.queue import Tally
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.records.verdict import Verdict, is_question
from tide_lab.stats import Rate, rate
from tide_lab.wording import counted, dollars

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES = 3  # of each answer


def asked_of(run: Run) -> dict[str, Mapping[str, Verdict]]:
    """For each question that was put to a run, the answers by content hash. A yes is stored as a fail."""
    store = run.workspace.verdicts
    return {
        name: store.verdicts(line.judge) for name, line in appointed_judges(run).items() if is_question(name)
    }


class Answers:
    """The stored answers to a question. `outcomes` is the grader that says which traces passed.

    `share`, `among_failures` and `among_passes` are rates of yes, or None while a trace has no answer.
    """

    def __init__(self, run: Run, question: str, outcomes: Grader, tally: Tally | None = None) -> None:
        self.run, self.question, self.tally, self._outcomes = run, question, tally or Tally(), outcomes
        self._judge = grader_of(run, f"judge:{question}")
        stored = asked_of(run).get(question, {})
        self._asked = {key: row for key, row in run.rows.items() if row.fault is None}
        self._said = {key: stored[row.hash] for key, row in self._asked.items() if row.hash in stored}
        self._passed = {
            key: grade.score.low == 1
            for key, grade in run.grades(outcomes).items()
            if grade.score and (grade.score.low == 1 or grade.score.high < 1)
        }
        self.unscored = len(self._asked) - len(self._said)
        self.share = self._rate(self._said)
        self.among_failures, self.among_passes = (
            self._rate({key: said for key, said in self._said.items() if self._passed.get(key) is passed})
            for passed in (False, True)
        )

    def _rate(self, said: Mapping[Key, Verdict]) -> Rate | None:
        if self.unscored or not said:
            return None
        return rate([not verdict.passed for verdict in said.values()], [scenario for scenario, _ in said])

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each trace: `answer` ("yes" or "no"), `evidence`, `reason`, and whether it `passed`."""
        import pandas as pd

        rows = []
        for key in self._asked:
            said = self._said.get(key)
            answer = (
                ("no" if said.passed else "yes", said.evidence, said.critique) if said else (None, "", "")
            )
            rows.append((*key, *answer, self._passed.get(key)))
        columns = ["scenario", "repeat", "answer", "evidence", "reason", "passed"]
        return pd.DataFrame(rows, columns=columns).astype({"passed": "boolean"})

    @property
    def difference(self) -> dict[str, float] | None:
        """The share among failures less that among passes, with Newcombe's 95% interval."""
        bad, good = self.among_failures, self.among_passes
        if not bad or not good:
            return None
        gap = bad.estimate - good.estimate
        return {
            "estimate": gap,
            "low": gap - hypot(bad.estimate - bad.low, good.high - good.estimate),
            "high": gap + hypot(bad.high - bad.estimate, good.estimate - good.low),
        }

    @cached_property
    def corrected(self) -> dict[str, float] | None:
        """The share of yes, corrected by the labels on this question, where there are enough."""
        if not self.share or not self.run.workspace.labels.standard(self.question):
            return None
        from tide_lab.studies.agreement.from_run import run_evidence

        noes = run_evidence(self.run, self.question, "labels").correction.result
        if noes is None:
            return None
        asked = len(self._asked) / len(
            self.run.rows
        )  # that rate is of all traces, and counts a fault as a fail
        ends = {"estimate": noes.estimate, "low": noes.high, "high": noes.low}
        return {name: max(1 - share / asked, 0) for name, share in ends.items()}

    @property
    def sentence(self) -> str:
        if not self.share:
            return f"No share: {self.unscored:,} of {counted(len(self._asked), 'trace')} had no answer; ask again."
        said = f"Yes for {_in_words(self.share, 'trace')}."
        if (gap := self.difference) and self.among_failures and self.among_passes:
            clear = "more than noise" if gap["low"] > 0 or gap["high"] < 0 else "which may be noise"
            said += (
                f" It is yes for {self.among_failures.estimate:.0%} of {counted(self.among_failures.n, 'failure')} and "
                f"{self.among_passes.estimate:.0%} of those that passed ({self.among_passes.n:,}): a difference of "
                f"{gap['estimate'] * 100:+.0f} points ({gap['low'] * 100:+.0f} to {gap['high'] * 100:+.0f}), {clear}."
            )
        return said

    @property
    def notes(self) -> list[str]:
        notes = [f"Unscored ({count}): {reason}" for reason, count in self.tally.reasons.most_common(3)]
        if fixed := self.corrected:
            by_people = any(
                x.by == "person" for x in self.run.workspace.labels.standard(self.question).values()
            )
            notes.append(
                f"Corrected by {'people' if by_people else 'a model'}'s labels: {fixed['estimate']:.0%} "
                f"(95% interval {fixed['low']:.0%} to {fixed['high']:.0%})."
            )
        counts = {
            "gave no quotation that could be found in the trace": sum(
                not x.evidence for x in self._said.values()
            ),
            "had tool outputs cut to fit": sum(bool(x.cut) for x in self._said.values()),
            "ended in a fault, and so had no question put": len(self.run.rows) - len(self._asked),
        }
        notes += [f"{counted(count, 'trace')} {what}." for what, count in counts.items() if count]
        graded = f" Passes and failures are by {self._outcomes}." if self.difference else ""
        return [*notes, f"Answered by {self._judge}.{graded}", *self.run.notes]

    def as_json(self) -> dict[str, Any]:
        rates = {name: getattr(self, name) for name in ("share", "among_failures", "among_passes")}
        table = self.table.astype(object)
        return {
            "run": self.run.name,
            "question": self.question,
            **{name: found and asdict(found) for name, found in rates.items()},
            "difference": self.difference,
            "corrected": self.corrected,
            "unscored": self.unscored,
            "cached": self.tally.cached,
            "cost_usd": self.tally.cost_usd,
            "sentence": self.sentence,
            "notes": self.notes,
            "answers": table.where(table.notna(), None).to_dict("records"),
        }

    def _examples(self) -> list[tuple[str, str]]:
        quoted = self.table.query("evidence != ''").drop_duplicates(["scenario", "answer"])
        shown = quoted.sort_values("answer", ascending=False, kind="stable").groupby("answer").head(_EXAMPLES)
        return [
            (
                f"{row['answer'].capitalize()}, {row['scenario']}@{row['repeat']}",
                " ".join(row["evidence"].split()),
            )
            for row in shown.to_dict("records")
        ]

    def __repr__(self) -> str:
        examples = [f"{about}: “{text[:200]}”" for about, text in self._examples()]
        cost = f"Cost {dollars(self.tally.cost_usd)}."
        return "\n  ".join([f"{self.run.name}: {self.question}", self.sentence, *examples, *self.notes, cost])

    def _repr_html_(self) -> str:
        from tide_lab.display import page

        pieces = [
            page.section(self.question, self.sentence),
            page.fold("Examples, with their evidence", *(page.entry(*one) for one in self._examples())),
            page.say(" ".join(self.notes)),
        ]
        return page.Html("".join(piece.body for piece in pieces))._repr_html_()


def _in_words(share: Rate, noun: str) -> str:
    return (
        f"{round(share.estimate * share.n):,} of {counted(share.n, noun)}: {share.estimate:.0%} "
        f"(95% interval {share.low:.0%} to {share.high:.0%})"
    )
