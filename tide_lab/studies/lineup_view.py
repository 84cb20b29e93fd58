"""Several runs side by side, in a cell, on a page or in a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tide_lab.display.markup import Html, render
from tide_lab.studies.comparison import Comparison
from tide_lab.studies.lineup import lineup
from tide_lab.wording import dollars

if TYPE_CHECKING:
    from tide_lab.studies.rounds import PairedRounds


class Lineup:
    """`table` has a row a run, and `comparisons` holds the first run against each of the others."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self.comparisons, self.table = list(comparisons), lineup(comparisons)
        self.names: list[str] = list(self.table.name)
        self.grader = comparisons[0].grader
        self.scored = all(one.scored for one in comparisons)
        self.notes = [f"{one.runs[1].name}: {one.sentence}" for one in comparisons if one.verdict is None]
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
                counts = f"{len(row['broken'])} broken, {len(row['fixed'])} fixed: "
                change = counts * (row["verdict"] != "no score") + verdict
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


def side_by_side(rounds: "PairedRounds") -> Html:
    """Each of several rounds against the first."""
    runs = list({run.name: run for one in rounds.comparisons for run in one.runs}.values())
    made, grader = {one.runs: one for one in rounds.comparisons}, rounds.comparisons[0].grader.name
    return Lineup([made.get((runs[0], run)) or Comparison(runs[0], run, grader) for run in runs[1:]]).view()
