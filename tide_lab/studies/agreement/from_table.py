"""A judge's evidence, from a plain table of verdicts."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tide_lab.errors import TideError
from tide_lab.exchange.tables import Table, read_table
from tide_lab.stats import rate
from tide_lab.studies.agreement.evidence import Evidence
from tide_lab.studies.columns import read_verdicts
from tide_lab.studies.corrected_rate import Correction, correct
from tide_lab.studies.slices import MOST_VALUES
from tide_lab.wording import counted, listed

_CLUSTERS = (
    "scenario",
    "scenario_id",
    "task",
    "task_id",
    "conversation",
    "conversation_id",
    "session",
    "question",
)
_ANSWERS = ("answer", "response", "output", "reply", "completion")
_OWN = ("row", "cluster", "human", "judge", "length", "text", "about", "weight")
Names = str | Sequence[str]


def table_evidence(
    path: Path, human: Names, judge: Names, cluster: str | None, sampling: str, pass_mark: float | None
) -> Evidence:
    """With several human columns, a row's label is their majority. The first judge is the one studied."""
    if sampling not in ("balanced", "random"):
        raise TideError(f"sampling is '{sampling}'; say how the labelled rows were drawn: balanced or random")
    table = read_table(path, [str(human), str(judge), *listed(human), *listed(judge)])
    humans, judges = _columns(table, human), _columns(table, judge)
    if same := set(humans) & set(judges):
        raise TideError(f"{path}: '{same.pop()}' is named as both human and judge; name two columns")
    verdicts = {name: read_verdicts(table, name, pass_mark) for name in humans + judges}
    said = pd.DataFrame(verdicts, dtype="boolean")
    grouped = None if cluster == "none" else table.column(str(cluster)) if cluster else table.find(*_CLUSTERS)
    cells = pd.DataFrame(
        {name: table.texts(name) for name in table.columns if name not in verdicts},
        index=said.index,
        dtype=str,
    )
    numbers = [row.number for row in table.rows]
    clusters = [(row.cells[grouped] if grouped else "") or f"row {row.number}" for row in table.rows]
    passes, given = said[humans].sum(axis=1), said[humans].count(axis=1)
    disputed = ((given > 0) & (2 * passes == given)).astype(bool)
    rows = pd.DataFrame({"row": numbers, "cluster": clusters, "judge": said[judges[0]]})
    rows["human"] = (2 * passes > given).astype("boolean").mask(2 * passes == given)
    if answer := table.find(*_ANSWERS):
        rows["length"] = cells[answer].str.len() if answer in cells else None
    prose = [name for name in cells if name != grouped and cells[name].str.len().mean() > 40]
    brief = [name for name in cells if name not in prose]
    rows["about"] = [" · ".join(filter(None, (row.cells[name] for name in brief))) for row in table.rows]
    rows["text"] = [" — ".join(filter(None, (row.cells[name] for name in prose))) for row in table.rows]
    dimensions = []
    for name in brief:
        counting = cells[name].str.isdecimal().all() and cells[name].nunique() > 5
        if (
            name not in (grouped, answer)
            and not counting
            and 1 < cells[name].nunique() <= min(MOST_VALUES, len(cells) / 2)
        ):
            dimensions.append(f"{name} column" if name in _OWN else name)
            rows[dimensions[-1]] = cells[name].replace("", "(blank)")

    pairs = rows.dropna(subset=["human", "judge"]).astype({"human": bool, "judge": bool})
    found = Evidence(
        path.name, f"the column '{judges[0]}'", pairs=pairs, everything=pairs, dimensions=dimensions
    )
    found.raw = rows.dropna(subset="judge")
    found.people = said[humans].add_prefix("“").add_suffix("”").assign(cluster=clusters)
    found.others = (
        said[judges[1:]].add_prefix("judge “").add_suffix("”").assign(cluster=clusters, judge=rows.judge)
    )
    found.missing = (
        f"no row of {path.name} has a verdict in both '{humans[0]}' and '{judges[0]}'; fill some in"
    )
    found.basis = f"Labels from {', '.join(map(repr, humans))} and verdicts from '{judges[0]}'."
    if grouped and (count := pairs.cluster.nunique()) < len(pairs):
        found.basis += (
            f" The rows fall in {counted(count, 'group')} by '{grouped}', which the intervals allow for."
        )
    elif not grouped:
        found.basis += (
            " Rows are taken as independent; if they share tasks or scenarios, name that column as cluster."
        )
    for count, reason in (
        (disputed.sum(), "people disagree evenly"),
        (len(rows) - len(pairs) - disputed.sum(), "a verdict is blank"),
    ):
        found.notes += [f"{counted(count, 'row')} left out of the agreement, where {reason}."] * bool(count)

    if outvoted := ((passes > 0) & (passes < given) & ~disputed).sum():
        found.notes.append(f"In {counted(outvoted, 'row')} people differ, and the majority is taken.")

    rest = found.raw[found.raw.human.isna() & ~disputed[found.raw.index]]
    if pairs.empty:
        found.correction = Correction(why="No corrected rate: there are no labels to correct it with.")
    elif rest.empty:
        found.correction = Correction(
            why="Every judged row has a label, so there is nothing to correct: use the labels' rate.",
            alone=rate(pairs.human, pairs.cluster),
        )
    else:
        # Another judge's votes count if it has a verdict wherever the first has.
        voters = {
            f"vote {n}": said[name]
            for n, name in enumerate(judges[1:])
            if said[name][found.raw.index].notna().all()
        }
        found.raw, found.correction = (
            rest,
            _correction(pairs.assign(**voters), rest.assign(**voters), sampling, list(voters)),
        )
    return found


def _correction(pairs: pd.DataFrame, rest: pd.DataFrame, sampling: str, voters: list[str]) -> Correction:
    why = f"The labelled rows are taken to be a random sample of the {len(pairs) + len(rest):,} judged rows."
    why += f" The rate uses the votes of {len(voters) + 1} judges." if voters else ""
    random = correct(pairs, rest, "random", why, ("judge", *voters))
    if sampling == "random":
        return random
    why = (
        f"The rate is that of the {len(rest):,} rows with no label. "
        "The labelled rows are taken to be drawn without regard to the judge."
    )
    found, hint = (
        correct(pairs, rest, sampling, why),
        'If the labelled rows are a random sample, sampling="random"',
    )
    if found.result and (narrow := random.result or random.alone):
        now, then = found.result.high - found.result.low, narrow.high - narrow.low
        if then < 0.8 * now:
            effect = (
                "more than halve" if then < 0.4 * now else "about halve" if then < 0.65 * now else "narrow"
            )
            found.notes.append(
                f"{hint} (--sampling random) would {effect} the interval, "
                f"from {now * 100:.0f} points to {then * 100:.0f}."
            )
    elif alone := random.alone:
        found.notes.append(
            f"{hint} (--sampling random) gives their own rate: {alone.estimate:.0%} of {alone.n:,} "
            f"(95% interval {alone.low:.0%} to {alone.high:.0%})."
        )
    return found


def _columns(table: Table, names: Names) -> list[str]:
    whole = table.find(names) if isinstance(names, str) else None  # its name may hold a comma
    return [whole] if whole else list(dict.fromkeys(map(table.column, listed(names) or [""])))
