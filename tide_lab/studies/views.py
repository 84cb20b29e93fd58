"""The studies, able to show their findings in a cell."""

from functools import cached_property
from textwrap import shorten
from typing import TYPE_CHECKING

from markupsafe import Markup

from tide_lab.display import page
from tide_lab.display.markup import Html
from tide_lab.studies.comparison import Comparison
from tide_lab.studies.flakiness import KNOWN_FLAKY
from tide_lab.studies.rounds import PairedRounds
from tide_lab.studies.variance import RunVariance, points
from tide_lab.wording import counted

if TYPE_CHECKING:
    import pandas as pd


class Variance(RunVariance):
    def headline(self) -> Html:
        tiles = [page.rate_tile("Mean score" if self.fractional else "Pass rate", self.summary)]
        title = "The noise is not known yet" if self.scored else "No score"
        lines = [f"{self.reach} Graded by {self.grader}."] if self.scored else []
        if self.noise:
            floor, k, every = self.noise.floor(), len(self.every), self.every[-1]
            title = (
                f"A change under {points(floor)} can be luck"
                if self.noise.flips
                else "Repeats never differed"
            )
            interval = f"95% interval {every.low:.0%} to {every.high:.0%}"
            averaged = f"\n±{points(self.noise.floor(self.repeats), '')} with {self.repeats} repeats"
            tiles += [
                (
                    f"Passes all {k} tries",
                    f"{every.estimate:.0%}",
                    f"of {counted(every.n, 'scenario')}\n{interval}",
                ),
                (
                    "Flaky scenarios",
                    str(len(self.flaky)),
                    f"{len(self.always_pass)} always pass\n{len(self.always_fail)} always fail",
                ),
                (
                    "Noise floor, in points",
                    f"±{points(floor, '')}",
                    f"with 1 repeat{averaged * (self.repeats > 1)}",
                ),
            ]
        notes = [*self.notes, *(page.caveats(self.grader) if self.scored else [])]
        eyebrow = f"{self.run.name} · run-to-run variance"
        return page.headline(
            self.sentence, eyebrow=eyebrow, title=title, tiles=tiles, lines=lines, notes=notes
        )

    def _repr_html_(self) -> str:
        return self.headline()._repr_html_()


class Rounds(PairedRounds):
    @cached_property
    def first_and_last(self) -> Comparison | None:
        if len(self.comparisons) < 2:
            return next(iter(self.comparisons), None)
        ends = self.comparisons[0].runs[0], self.comparisons[-1].runs[1]
        found = next((one for one in self.comparisons if one.runs == ends), None)
        return found or Comparison(*ends, self.comparisons[0].grader.name)

    @property
    def title(self) -> str:
        beaten: dict[str, list[str]] = {}
        for test in self.tests[self.tests.clear].itertuples():
            winner, loser = (test.after, test.before) if test.estimate > 0 else (test.before, test.after)
            beaten.setdefault(winner, []).append(loser)
        if not beaten:
            return "No clear change" if self.tests.p_value.notna().any() else "No verdict yet"
        losers = max(beaten.values(), key=len)
        winners = [name for name, own in beaten.items() if set(own) == set(losers)]
        named = [
            " and ".join(f"“{name}”" for name in names) if len(names) < 3 else f"{len(names)} of them"
            for names in (winners, losers)
        ]
        return f"{named[0]} {'is' if len(winners) == 1 else 'are'} better than {named[1]}"

    def headline(self) -> Html:
        if len(self.comparisons) == 1:
            return self.comparisons[0].headline()
        tiles = [
            (
                row.round,
                f"{row.estimate:.0%}",
                (
                    f"mean of {row.n:,}\nmedian {row.median:.1%}"
                    if self.fractional
                    else f"{row.estimate * row.n:,.0f} of {row.n:,} passed"
                )
                + f"\n95% interval {row.low:.0%} to {row.high:.0%}",
            )
            for row in self.rates.itertuples()
        ]
        grader = self.comparisons[0].grader if self.comparisons else None
        lines = [f"Graded by {grader}." if grader else f"From {self.source}."]
        notes = [*self.outliers, *self.notes, *(page.caveats(grader) if grader else [])]
        eyebrow = " · ".join(self.rates["round"])
        return page.headline(
            self.sentence, eyebrow=eyebrow, title=self.title, tiles=tiles, lines=lines, notes=notes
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
    def unpaired(self) -> "pd.DataFrame":
        """The scenarios that one run of a pair has and the other lacks."""
        import pandas as pd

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
