"""Tools and checks that correlate with failure, for a run whose failures have no notes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.stats import Rate, rate

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_SCENARIOS = 3
_COLUMNS = ["sign", "traces", "failures", "estimate", "low", "high", "without", "scenario", "repeat"]


def leads(run: Run, failed: Mapping[Key, bool], checks: "pd.DataFrame") -> "pd.DataFrame":
    """A row for each sign whose traces fail more often than the whole run's, by more than their interval.

    `estimate` is the share that fail with the sign, and `without` the share of the rest. Each names an example.
    """
    import pandas as pd

    signs: dict[str, set[Key]] = {}
    for row in checks[checks.status == "fail"].to_dict("records"):
        sign = f"Fails the check “{row['check'].replace('_', ' ')}”"
        signs.setdefault(sign, set()).add((row["scenario"], row["repeat"]))
    for trace in run.traces():
        own = {f"Uses the tool {call.name}" for call in trace.tool_calls} or {"Uses no tool"}
        own |= {"A tool returns an error" for call in trace.tool_calls if call.answered and not call.ok}
        for sign in own:
            signs.setdefault(sign, set()).add((trace.scenario, trace.repeat))
    strong: list[tuple[str, Rate, float, list[Key]]] = []
    for sign, having in signs.items():
        keys = [key for key in failed if key in having]
        rest = [bad for key, bad in failed.items() if key not in having]
        if rest and len({name for name, _ in keys}) >= _FEWEST_SCENARIOS:
            found = rate([failed[key] for key in keys], [name for name, _ in keys])
            if found.low > sum(failed.values()) / len(failed):
                bad = sorted((key for key in keys if failed[key]), key=lambda key: run.rows[key].turns)
                strong.append((sign, found, sum(rest) / len(rest), bad))
    rows = []
    shown: set[str] = set()
    for sign, found, without, bad in sorted(strong, key=lambda lead: (lead[2] - lead[1].low, lead[0])):
        # A scenario of its own for each, where there is one.
        example = next((key for key in bad if key[0] not in shown), bad[0])
        shown.add(example[0])
        rows.append((sign, found.n, len(bad), found.estimate, found.low, found.high, without, *example))
    return pd.DataFrame(rows, columns=_COLUMNS)
