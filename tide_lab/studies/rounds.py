"""Several rounds or models, paired by scenario, with the p-values corrected for their number."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import pandas as pd

from tide_lab.errors import TideError, suggest
from tide_lab.exchange.tables import read_table
from tide_lab.judging.graders import Grade
from tide_lab.records.run_folder import Key
from tide_lab.stats import paired, paired_repeats, rate
from tide_lab.stats.multiple import holm
from tide_lab.stats.paired import ALPHA
from tide_lab.stats.repeats import by_scenario
from tide_lab.studies.columns import read_scores
from tide_lab.studies.comparison import Comparison, p_text
from tide_lab.studies.flakiness import verdict_on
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


class PairedRounds:
    """`scores` has a row a trace, `rates` a row a round, `tests` a row a pair, and `changes` what moved in each."""

    def __init__(self, scores: pd.DataFrame, tests: list[list[Any]], changes: list[list[Any]]) -> None:
        self.scores = scores
        self.comparisons: list[Any] = []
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
        graded: dict[str, dict[Key, Grade]] = {}
        tests, changes = [], []
        for one in comparisons:
            names = [run.name for run in one.runs]
            graded |= {
                s.name: g for s, g in zip(one.summaries, one.grades, strict=True) if s.pass_rate is not None
            }
            counts = [len(one.clean), len(one.fixed), len(one.broken)]
            tests.append([*names, *counts, one.difference, one.low, one.high, one.p_value])
            for row in one.table.query("change != 'same'").itertuples():
                moved = [row.scenario, row.before, row.after, row.change]
                changes.append([*names, *moved, one.history.get(row.scenario), row.replay, row.question])
        scores = [
            (name, key[0], g.score and g.score.low) for name, own in graded.items() for key, g in own.items()
        ]
        found = cls(pd.DataFrame(scores, columns=["round", "scenario", "score"]), tests, changes)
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
        scores = scores[~blank]
        names = list(scores["round"].unique())
        for name in set(order) - set(names):
            raise TideError(f"{path} has no '{name}' in column '{named['round']}'; {suggest(name, names)}")
        names = list(order) or names
        own = {name: scores[scores["round"] == name] for name in names}
        asked = {name: by_scenario(part.score, part.scenario) for name, part in own.items()}
        tests: list[list[Any]] = []
        changes: list[list[Any]] = []
        notes = [f"{counted(blank.sum(), 'row')} with a blank left out."] * bool(blank.any())
        for a, b in chosen_pairs(names, pairs) if names else ():
            old, new = asked[a], asked[b]
            if alone := sorted(map(str, old.keys() ^ new.keys())):
                more = f" and {len(alone) - 10:,} more" * (len(alone) > 10)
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
        many = f", after correcting for {len(tests)} comparisons" * (len(tests) > 1)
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
