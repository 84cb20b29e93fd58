"""Several rounds or models, paired by scenario, with the p-values corrected for their number."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, pairwise
from pathlib import Path
from statistics import fmean
from textwrap import shorten
from typing import Any, Self

import pandas as pd
from markupsafe import Markup

from tide_lab.display import page
from tide_lab.display.markup import Html
from tide_lab.errors import TideError, suggest
from tide_lab.exchange.tables import read_table
from tide_lab.records.run import with_dimensions
from tide_lab.stats import paired, paired_repeats, rate
from tide_lab.stats.multiple import holm
from tide_lab.stats.paired import ALPHA, p_text
from tide_lab.stats.repeats import by_scenario
from tide_lab.studies.columns import read_scores
from tide_lab.studies.comparison import INEXACT, Comparison
from tide_lab.studies.flakiness import KNOWN_FLAKY, verdict_on
from tide_lab.studies.lineup import Lineup
from tide_lab.wording import counted

_GUESSES = {  # each column's usual names, the likeliest first
    "score": ("score", "reward", "passed", "pass", "result", "grade"),
    "round": ("round", "version", "run", "system", "model", "agent"),
    "scenario": ("scenario", "scenario_id", "task", "task_id", "question", "id", "model"),
}
_TESTS = ["before", "after", "scenarios", "fixed", "broken", "estimate", "low", "high", "p_value"]
_CHANGES = ["from", "to", "scenario", "before", "after", "change", "history", "replay", "question"]


def chosen_pairs(names: Sequence[str], pairs: str) -> list[tuple[str, str]]:
    ways = {
        "all": list(combinations(names, 2)),
        "first": [(names[0], name) for name in names[1:]],
        "previous": list(pairwise(names)),
    }
    if pairs not in ways:
        raise TideError(f"pairs is '{pairs}'; {suggest(str(pairs), list(ways))}")
    return ways[pairs]


class Rounds:
    """Several runs, or the rounds of a table, compared in pairs.

    Attributes:
        scores: A row for each trace: round, scenario, score, `clean` (its replay matched the recording) and dimensions.
        rates: A row for each round.
        tests: A row for each pair of rounds. The p-value is missing where the pair cannot be tested fairly.
        changes: A row for each scenario that was fixed or broken in a pair.
        comparisons: Each pair's `Comparison`; empty for a table.
    """

    def __init__(self, scores: pd.DataFrame, tests: list[list[Any]], changes: list[list[Any]]) -> None:
        self.scores = scores
        self.comparisons: list[Comparison] = []
        self.notes: list[str] = []
        self.source, self.unit = "", "scenario"
        self.fractional = not scores.score.isin([0, 1]).all()
        rates = [
            {
                "round": name,
                **vars(rate(own.score.tolist(), own.scenario.tolist())),
                "median": own.score.median(),
            }
            for name, own in scores.groupby("round", sort=False)
        ]
        self.rates = pd.DataFrame(rates, columns=["round", "estimate", "low", "high", "n", "median"])
        self.changes = pd.DataFrame(changes, columns=_CHANGES)
        self.tests = pd.DataFrame(tests, columns=_TESTS).astype(dict.fromkeys(_TESTS[5:], float))
        self.tests["adjusted"] = holm(self.tests.p_value)
        self.tests["clear"] = self.tests.adjusted < ALPHA

    @classmethod
    def of_runs(cls, comparisons: Sequence[Comparison]) -> Self:
        graded = {}
        tests, changes = [], []
        for one in comparisons:
            names = [run.name for run in one.runs]
            for run, summary, grades in zip(one.runs, one.summaries, one.grades, strict=True):
                if summary.pass_rate is not None:
                    graded[run.name] = [
                        (row, grades[key].score) for key, row in run.rows.items() if key in grades
                    ]
            counts = [len(one.clean), len(one.fixed), len(one.broken)]
            tests.append([*names, *counts, one.difference, one.low, one.high, one.p_value])
            for row in one.table.query("change != 'same'").itertuples():
                moved = [row.scenario, row.before, row.after, row.change]
                changes.append([*names, *moved, one.history.get(row.scenario), row.replay, row.question])
        blamed = {name for one in comparisons for name in one.new_writes if name in one.broken}
        scores = pd.DataFrame(
            [
                (name, row.scenario, score and score.low, row.replay not in INEXACT or row.scenario in blamed)
                for name, own in graded.items()
                for row, score in own
            ],
            columns=["round", "scenario", "score", "clean"],
        )
        dimensions = [row.dimensions for own in graded.values() for row, _ in own]
        found = cls(with_dimensions(scores, dimensions), tests, changes)
        found.comparisons = list(comparisons)
        for one in comparisons:
            remarks = [*([one.sentence] if one.p_value is None else []), *one.warnings]
            found.notes += [f"{one.runs[0].name} → {one.runs[1].name}: {remark}" for remark in remarks]
        found.notes += dict.fromkeys(note for one in comparisons for run in one.runs for note in run.notes)
        return found

    @classmethod
    def of_table(cls, path: Path, columns: dict[str, str | None], order: Sequence[str], pairs: str) -> Self:
        """A row for each score. `columns` names the score, round and scenario; None is guessed."""
        wanted = [*filter(None, columns.values()), *(name for names in _GUESSES.values() for name in names)]
        table = read_table(path, wanted)
        named = {role: table.column(name) for role, name in columns.items() if name}
        for role, guesses in _GUESSES.items():
            free = [c for c in map(table.find, guesses) if c and c not in named.values()]
            if role not in named and not free:
                raise TideError(
                    f"{path} has no column of {role}s; name one of {', '.join(table.columns)} as {role}_column"
                )
            named[role] = named.get(role) or free[0]
        texts = {role: table.texts(named[role]) for role in ("round", "scenario")}
        scores = pd.DataFrame(texts | {"score": read_scores(table, named["score"])}).astype({"score": float})
        blank = scores.score.isna() | (scores[list(texts)] == "").any(axis=1)
        scores = scores[~blank].assign(clean=True)
        names = list(scores["round"].unique())
        for name in set(order) - set(names):
            raise TideError(f"{path} has no '{name}' in column '{named['round']}'; {suggest(name, names)}")
        names = list(order) or names
        own = {name: scores[scores["round"] == name] for name in names}
        asked = {name: by_scenario(part.score, part.scenario) for name, part in own.items()}
        tests: list[list[Any]] = []
        changes: list[list[Any]] = []
        notes = [f"{counted(blank.sum(), 'row')} with a blank left out."] if blank.any() else []
        for a, b in chosen_pairs(names, pairs) if names else ():
            old, new = asked[a], asked[b]
            if alone := sorted(map(str, old.keys() ^ new.keys())):
                more = f" and {len(alone) - 10:,} more" if len(alone) > 10 else ""
                notes.append(
                    f"{a} → {b}: left out, since only one side has them: {', '.join(alone[:10])}{more}."
                )
            if both := [key for key in old if key in new]:
                test = paired_repeats([old[key] for key in both], [new[key] for key in both])
                counts = [len(both), test.rose, test.fell]
                tests.append([a, b, *counts, test.difference, test.low, test.high, test.p_value])
            for key in both:
                was, now = fmean(old[key]), fmean(new[key])
                if abs(now - was) > 1e-9:
                    change = ["fixed", None] if now > was else ["broken", verdict_on(old[key], now)]
                    changes.append([a, b, key, was, now, *change, "clean", None])
        found = cls(pd.concat([scores[:0], *own.values()]), tests, changes)
        found.notes, found.unit = notes, named["scenario"].replace("_", " ").lower()
        found.source = (
            f"{path.name}: '{named['score']}' by '{named['round']}', paired by '{named['scenario']}'"
        )
        return found

    @property
    def outliers(self) -> list[str]:
        """With fractions, one scenario can outweigh all the others, and the mean alone would hide that."""
        remarks = []
        for test in self.tests[self.tests.p_value >= ALPHA].itertuples() if self.fractional else ():
            own = self.changes[(self.changes["from"] == test.before) & (self.changes.to == test.after)]
            own = own[own.replay == "clean"]
            moves = (own.after - own.before).set_axis(own.scenario).sort_values(key=abs)
            rest = moves.iloc[:-1]
            if len(rest) and abs(moves.iloc[-1]) > 2 * rest.abs().median():
                others = paired([0] * len(rest), rest.tolist())
                if others.p_value < ALPHA:
                    remarks.append(
                        f"{test.before} → {test.after}: one {self.unit} holds back the verdict. {moves.index[-1]} "
                        f"moved {moves.iloc[-1] * 100:+.0f} points; of the others, {others.rose} rose and "
                        f"{others.fell} fell. Read it before you trust the mean."
                    )
        return remarks

    @property
    def sentence(self) -> str:
        tests = self.tests.dropna(subset="p_value")
        if tests.empty:
            return f"Nothing can be compared yet: that takes two scored rounds with {self.unit}s in common."
        many = f", after correcting for {len(tests)} comparisons" if len(tests) > 1 else ""
        clear = tests[tests.clear].sort_values("estimate", key=abs, ascending=False)
        largest = (clear if len(clear) else tests.sort_values("estimate", key=abs, ascending=False)).iloc[0]
        size = (
            f"{largest.before} → {largest.after}: {largest.estimate * 100:+.1f} points, with {largest.fixed} up "
            f"and {largest.broken} down of {counted(largest.scenarios, self.unit)}"
        )
        if clear.empty:
            return f"No difference can be told from noise{many}. The largest is {size}."
        size += f" ({p_text(largest.adjusted)})"
        if len(clear) == 1:
            return f"One difference is more than noise{many}. It is {size}."
        return f"{len(clear)} differences are more than noise{many}. The largest is {size}."

    @cached_property
    def first_and_last(self) -> Comparison | None:
        """The first run against the last. None for a table."""
        if len(self.comparisons) < 2:
            return next(iter(self.comparisons), None)
        ends = self.comparisons[0].runs[0], self.comparisons[-1].runs[1]
        found = next((one for one in self.comparisons if one.runs == ends), None)
        return found or Comparison(*ends, self.comparisons[0].grader.name)

    def lineup(self) -> Lineup:
        """Each run against the first: pass rate, regressions, cost and latency."""
        runs = list({run.name: run for one in self.comparisons for run in one.runs}.values())
        made, grader = {one.runs: one for one in self.comparisons}, self.comparisons[0].grader.name
        return Lineup([made.get((runs[0], run)) or Comparison(runs[0], run, grader) for run in runs[1:]])

    def headline(self) -> Html:
        """The finding, as the top of a page."""
        if len(self.comparisons) == 1:
            return self.comparisons[0].headline()
        grader = self.comparisons[0].grader if self.comparisons else None
        return page.headline(
            self.sentence,
            eyebrow=" · ".join(self.rates["round"]),
            title="Round comparison",
            lines=[f"Graded by {grader}." if grader else f"From {self.source}."],
            notes=[*self.outliers, *self.notes, *(page.caveats(grader) if grader else [])],
        )

    def listing(self, change: str) -> Html:
        """Every scenario that was "fixed", or "broken", in any pair."""
        rows = self.changes[self.changes.change == change].drop(columns="change")
        if rows.empty:
            nothing = "Nothing broke." if change == "broken" else "Nothing was fixed."
            return page.say(nothing if len(self.rates) > 1 else "That takes two scored rounds.")
        rows["question"] = rows.question.map(
            lambda text: shorten(text, 110, placeholder="…"), na_action="ignore"
        )
        whole = self.changes[["before", "after"]].isin([0, 1]).all(axis=None) and not self.fractional
        word = {0: "fail", 1: "pass"} if whole else "{:.0%}".format
        rows["before"] = rows.before.map(word) + " → " + rows.after.map(word)
        rows["from"] = rows["from"] + " → " + rows.to if len(self.tests) > 1 else None
        rows = rows.drop(columns=["to", "after"]).rename(columns={"from": "pair", "before": "score"})
        if (rows.replay == "clean").all():
            rows = rows.drop(columns="replay")
        rows = rows.sort_values("history", key=lambda known: known == KNOWN_FLAKY, kind="stable")
        rows = rows.dropna(axis=1, how="all").rename(columns={"scenario": self.unit})
        if len(rows) <= 12 or (change == "broken" and "pair" not in rows):
            return page.table(rows)
        groups = rows.groupby("pair", sort=False) if "pair" in rows else [("All", rows)]
        folds = [
            page.fold(f"{pair}: {len(own):,} {change}", page.table(own.drop(columns="pair", errors="ignore")))
            for pair, own in groups
        ]
        return Html(Markup("".join(fold.body for fold in folds)))

    @property
    def unpaired(self) -> pd.DataFrame:
        """The scenarios that one run of a pair has and the other lacks."""
        means = self.scores.groupby(["round", "scenario"]).score.mean()
        rows = [
            (name, run.name, other.name, means[run.name, name])
            for one in self.comparisons
            for run, other, names in ((*one.runs, one.only_before), (*one.runs[::-1], one.only_after))
            for name in names
        ]
        return pd.DataFrame(rows, columns=["scenario", "in", "not in", "score"])

    def _repr_html_(self) -> str:
        return self.headline()._repr_html_()

    def __repr__(self) -> str:
        return "\n  ".join([self.sentence, *self.outliers, *self.notes])
