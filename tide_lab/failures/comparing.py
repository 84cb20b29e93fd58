"""What became of each failure type between two runs."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING

from tide_lab.failures.collecting import NO_NOTE
from tide_lab.failures.labels import other_questions
from tide_lab.failures.summary import FailureStudy
from tide_lab.records.run import Run
from tide_lab.stats import paired, rate
from tide_lab.studies.comparison import Comparison

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = (
    "failure_type failures_before failures_after had fixed estimate low high read before after change change_low "
    "change_high model_labelled"
)


@dataclass
class _Occurrence:
    """One type in one run."""

    traces: int = 0
    scenarios: dict[str, bool] = field(default_factory=dict)  # whether each has it; absent where not known
    by_model: bool = False


def _filed(study: FailureStudy, run: Run, scored: list[str]) -> dict[str, _Occurrence]:
    """The taxonomy's types, as the study counts them. A failure with no note could be of any type."""
    failures = study.of(run.name)
    known = sorted(set(scored) - set(failures.scenario[failures.status == NO_NOTE]))
    found = {}
    for kind in study.types:
        own = failures[failures.type == kind.name]
        scenarios = dict.fromkeys(known, False) | dict.fromkeys(own.scenario, True)
        found[kind.name] = _Occurrence(len(own), scenarios, bool((own.filed_by == "model").any()))
    return found


def _labelled(run: Run) -> dict[str, _Occurrence]:
    """Questions outside the taxonomy, by their yes-or-no labels. A trace labelled a pass overall has none of them."""
    said, overall = other_questions(run), run.workspace.labels.standard()
    found = {question: _Occurrence() for _, question in said}
    for question, own in found.items():
        for row in run.rows.values():
            label = said.get((row.hash, question))
            if label is None and row.hash in overall and overall[row.hash].passed:
                label = overall[row.hash]
            if label and label.passed is not None:
                own.traces += not label.passed
                own.scenarios[row.scenario] = own.scenarios.get(row.scenario, False) or not label.passed
                own.by_model |= label.by == "model"
    return found


def by_failure_type(comparison: Comparison) -> "pd.DataFrame":
    """A row a type. `failures_before` and `failures_after` count its traces, as every other page does.

    `had` scenarios showed it before, and the scores of `fixed` of them rose: that share is `estimate`. The rest
    still fail, in that way or another. Among the `read` scenarios whose types are known on both sides, the shares
    `before` and `after` have it, and `change` is paired.
    """
    import pandas as pd

    sides = []
    for run in comparison.runs:
        study = FailureStudy([run], comparison.grader.name)
        named = _filed(study, run, list(comparison.clean)) if study.store.read().types else {}
        sides.append(named | _labelled(run))
    rows = []
    for name in sorted(sides[0].keys() & sides[1].keys()):
        old, new = (side[name] for side in sides)
        had = [scenario for scenario in comparison.clean if old.scenarios.get(scenario)]
        read = [one for one in comparison.clean if one in old.scenarios and one in new.scenarios]
        shares = [[float(side.scenarios[scenario]) for scenario in read] for side in (old, new)]
        if not had and not any(shares[1]):
            continue
        rose = [comparison.change(scenario) == "fixed" for scenario in had]
        row = {"failure_type": name, "failures_before": old.traces, "failures_after": new.traces}
        row |= {"had": len(had), "fixed": sum(rose), "read": len(read)}
        row |= vars(rate(rose)) if had else {}
        if read:
            test = paired(*shares)
            row |= {"before": fmean(shares[0]), "after": fmean(shares[1]), "change": test.difference}
            row |= {"change_low": test.low, "change_high": test.high}
        rows.append(row | {"model_labelled": old.by_model or new.by_model})
    return pd.DataFrame(rows, columns=_COLUMNS.split())
