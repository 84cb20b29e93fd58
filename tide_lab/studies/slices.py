"""A comparison, cut by dimension and by failure type."""

from typing import TYPE_CHECKING

from tide_lab.stats.multiple import holm

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.studies.comparison import Comparison

MOST_VALUES = 20  # a dimension with more is a name, not a group


def by_dimension(comparison: "Comparison") -> "pd.DataFrame":
    import pandas as pd

    table = comparison.table
    clean, rows = table[table.replay == "clean"], []
    for name in table.loc[:, "question":].columns[1:]:
        for value, part in clean.groupby(name) if 1 < clean[name].nunique() <= MOST_VALUES else ():
            test = comparison.test_on(part.scenario.tolist())
            sizes = [len(part), test.rose, test.fell, part.before.mean(), part.after.mean()]
            rows.append([name, value, *sizes, test.difference, test.low, test.high, test.p_value])
    columns = "dimension value scenarios fixed broken before after estimate low high p_value"
    found = pd.DataFrame(rows[: 0 if comparison.picked_for_failing else None], columns=columns.split())
    return found.assign(adjusted=holm(found.p_value))
