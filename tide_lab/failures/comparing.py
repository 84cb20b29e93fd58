"""What became of each failure type between two runs."""

from statistics import fmean
from typing import TYPE_CHECKING

from tide_lab.failures.labels import type_standards
from tide_lab.records.label import OVERALL
from tide_lab.records.run import Run
from tide_lab.stats import paired, rate
from tide_lab.studies.comparison import Comparison

if TYPE_CHECKING:
    import pandas as pd


def failure_types(run: Run) -> tuple[dict[str, dict[str, bool]], bool]:
    """For each type, by scenario: does any of its traces have it? And is any of that a model's word?

    A scenario is absent where that is not known. A trace is free of a type if its label for that type is a
    pass, or if it has none and was passed overall or given other types.
    """
    said: dict[str, dict[str, bool]] = {}
    hashes, by_model = {row.hash for row in run.rows.values()}, False
    standards = type_standards(run)
    for (content, question), standard in standards.items():
        if content in hashes and standard.passed is not None:
            said.setdefault(content, {})[question] = standard.passed
            by_model |= standard.by == "model"
    found: dict[str, dict[str, bool]] = {question: {} for _, question in standards if question != OVERALL}
    for row in run.rows.values():
        own = said.get(row.hash, {})
        coded = own.get(OVERALL) or any(not passed for name, passed in own.items() if name != OVERALL)
        for name, known in found.items():
            if name in own or coded:
                known[row.scenario] = known.get(row.scenario, False) or own.get(name) is False
    return found, by_model


def by_failure_type(comparison: Comparison) -> "pd.DataFrame":
    """`had` scenarios showed the type before, and `fixed` of them rose: that share is `estimate`.

    Among the `read` that are labelled on both sides, `before` and `after` have it, and `change` is paired.
    """
    import pandas as pd

    (old, old_by_model), (new, new_by_model) = map(failure_types, comparison.runs)
    rows = []
    for name in sorted(old):
        had = [scenario for scenario in comparison.clean if old[name].get(scenario)]
        read = [scenario for scenario in comparison.clean if scenario in old[name] and scenario in new[name]]
        sides = [[float(side[name][scenario]) for scenario in read] for side in (old, new)]
        if not had and not any(sides[1]):
            continue
        rose = [comparison.change(scenario) == "fixed" for scenario in had]
        row = {"failure_type": name, "had": len(had), "fixed": sum(rose), "read": len(read)}
        row |= vars(rate(rose)) if had else {}
        if read:
            test = paired(*sides)
            row |= {"before": fmean(sides[0]), "after": fmean(sides[1]), "change": test.difference}
            row |= {"change_low": test.low, "change_high": test.high}
        rows.append(row | {"model_labelled": old_by_model or new_by_model})
    columns = "failure_type had fixed estimate low high read before after change change_low change_high model_labelled"
    return pd.DataFrame(rows, columns=columns.split())
