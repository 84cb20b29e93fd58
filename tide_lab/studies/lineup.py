"""Several runs side by side: pass rate, what broke against the first, cost and latency."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from tide_lab.display.markup import Html, render
from tide_lab.judging.crashes import Crashes
from tide_lab.records.run import Run
from tide_lab.stats.multiple import holm
from tide_lab.stats.paired import ALPHA
from tide_lab.studies.comparison import Comparison
from tide_lab.wording import dollars

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.studies.rounds import Rounds


class Lineup:
    """`table` has a row a run, and `comparisons` compares the first run with each of the others."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self.comparisons, self.table = list(comparisons), _table(comparisons)
        self.names: list[str] = list(self.table.name)
        self.grader = comparisons[0].grader
        self.scored = all(one.scored for one in comparisons)
        self.notes = [f"{one.runs[1].name}: {one.sentence}" for one in comparisons if one.verdict is None]
        runs = [comparisons[0].runs[0], *(one.runs[1] for one in comparisons)]
        self.notes += [
            f"{run.name}: {said}" for run in runs if (said := Crashes.of(run.rows.values()).sentence)
        ]
        self.notes += [f"{one.runs[1].name}: {said}" for one in comparisons for said in one.warnings]

    def as_json(self) -> list[dict[str, Any]]:
        return self.table.astype(object).where(self.table.notna(), None).to_dict("records")

    def view(self) -> Html:
        return render("studies/lineup.html", rows=self._in_words(), first=self.names[0])

    def _in_words(self) -> list[dict[str, str]]:
        rows = []
        for place, row in enumerate(self.as_json()):
            rate, change = "no score", "the standard"
            if row["pass_rate"] is not None:
                rate = "{pass_rate:.0%} of {traces:,} ({low:.0%} to {high:.0%})".format(**row)
            if place:
                verdict = "within the noise" if row["verdict"] == "noise" else row["verdict"]
                if row["verdict"] in ("better", "worse") and self.comparisons[place - 1].unconfirmed:
                    verdict = f"the judge scores it {'higher' if verdict == 'better' else 'lower'}"
                counts = f"{len(row['broken'])} broken, {len(row['fixed'])} fixed: "
                change = verdict if row["verdict"] == "no score" else counts + verdict
            timed = row["median_seconds"] is not None
            rows.append(
                {
                    "Run": row["name"],
                    "Model": "an offline stand-in" if row["stand_in"] else ", ".join(row["models"]),
                    "Pass rate": rate,
                    "Regressions": change,
                    "Cost a trace": "unknown" if (cost := row["cost_per_trace"]) is None else dollars(cost),
                    "Latency": "{median_seconds:.2f} s (95%: {p95_seconds:.2f} s)".format(**row)
                    if timed
                    else "unknown",
                }
            )
        return rows

    def _repr_html_(self) -> str:
        return self.view()._repr_html_()

    def __repr__(self) -> str:
        rows = self._in_words()
        lines = [list(rows[0]), *(list(row.values()) for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([*table, f"Graded by {self.grader}.", *self.notes])


def side_by_side(rounds: "Rounds") -> Html:
    """The first release's name for `rounds.lineup()`."""
    return rounds.lineup().view()


def _table(comparisons: Sequence[Comparison]) -> "pd.DataFrame":
    """A row a run. Each comparison has the same first run.

    The seconds are those of the model's calls in one trace, since a replay does not wait for its tools.
    """
    import pandas as pd

    rows = [_own(comparisons[0], 0) | {"verdict": "the standard"}]
    for one, adjusted in zip(
        comparisons, holm([(one.corrected or one).p_value for one in comparisons]), strict=True
    ):
        verdict = "noise" if adjusted >= ALPHA else one.verdict or "no verdict"
        changes = {"fixed": one.fixed, "broken": one.broken, "set_apart": list(one.less_clean)}
        rows.append(_own(one, 1) | changes | {"verdict": verdict if one.scored else "no score"})
    return pd.DataFrame(rows)


def _own(comparison: Comparison, side: int) -> dict[str, Any]:
    import numpy as np

    run, summary = comparison.runs[side], comparison.summaries[side]
    costs = [row.cost_usd for row in run.rows.values() if row.cost_usd is not None]
    seconds = _model_seconds(run)
    median, slow = np.quantile(seconds, [0.5, 0.95]).tolist() if seconds else (None, None)
    keys = (
        "name",
        "models",
        "stand_in",
        "traces",
        "passed",
        "pass_rate",
        "low",
        "high",
        "crashed",
        "commonest_error",
    )
    return {key: getattr(summary, key) for key in keys} | {
        "fixed": [],
        "broken": [],
        "set_apart": [],
        "cost_per_trace": fmean(costs) if costs else None,
        "median_seconds": median,
        "p95_seconds": slow,
    }


def _model_seconds(run: Run) -> list[float]:
    timed = (
        [call.seconds for call in trace.model_calls if call.role == "agent" and call.seconds is not None]
        for trace in run.traces()
    )
    return [sum(seconds) for seconds in timed if seconds]
