"""Draws a set of traces to label, and shares it among people."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from tide_lab.errors import TideError, suggest
from tide_lab.judging.graders import Grader, grader_of
from tide_lab.labelling.thumbs import thumbed
from tide_lab.records.base import digest
from tide_lab.records.label import OVERALL, Drawn, LabelSet, Method
from tide_lab.records.rows import Row
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key

_BIASED_METHODS: dict[str, Method] = {"verdict": "verdict", "disagreement": "disagreement", "thumb": "thumb"}


def draw(
    run: Run,
    sample: int | None = None,
    *,
    by: str | None = None,
    only: Collection[Key] | None = None,
    question: str = OVERALL,
    judge: str | None = None,
    seed: int = 0,
) -> LabelSet:
    """With one seed, a larger sample holds a smaller one. The order tells nothing of any trace's stratum."""
    if sample is not None and sample < 1:
        raise TideError(f"the sample is {sample}; ask for 1 trace or more")
    if not question.strip():
        raise TideError(f"the question is empty; name a failure type, or leave it as '{OVERALL}'")
    # A trace that an outage cut short says nothing of the agent.
    rows = [
        row
        for key, row in run.rows.items()
        if (only is None or key in only) and (row.fault is None or row.fault.is_agents)
    ]
    if not rows:
        raise TideError(f"there is no finished trace of '{run.name}' to draw from; pick others")
    strata = _strata(run, rows, by, judge)
    if sample is not None and sample < len(strata):
        raise TideError(
            f"'{by}' has {len(strata)} values; draw at least that many traces, so each can be drawn"
        )
    items = []
    for stratum, size in _allocate(strata, sample).items():
        members = sorted(strata[stratum], key=lambda row: digest(["draw", seed, row.scenario, row.repeat]))
        chance = size / len(members)
        items += [
            Drawn(hash=row.hash, scenario=row.scenario, repeat=row.repeat, chance=chance, stratum=stratum)
            for row in members[:size]
        ]
    items.sort(key=lambda item: digest(["order", seed, item.scenario, item.repeat]))
    method: Method = _BIASED_METHODS.get(by, "stratified") if by else "random"
    return LabelSet(
        name="",
        run=run.name,
        question=question,
        method=method if only is None else "picked",
        by=by if method == "stratified" else None,
        frame=sum(map(len, strata.values())),
        seed=seed,
        items=items,
    )


def draw_pairs(runs: tuple[Run, Run], sample: int | None, question: str, seed: int) -> LabelSet:
    """The same scenarios from both runs, with one random repeat a side. The order tells nothing of a trace's run."""
    if runs[0].name == runs[1].name:
        raise TideError(f"'{runs[0].name}' is named twice; name the run before the change, and the one after")
    if sample is not None and sample < 1:
        raise TideError(f"the sample is {sample}; ask for 1 scenario or more")
    sides = [{item.scenario: item for item in draw(run, question=question, seed=seed).items} for run in runs]
    shared = sorted(sides[0].keys() & sides[1].keys(), key=lambda name: digest(["draw", seed, name]))
    if not shared:
        raise TideError(f"'{runs[0].name}' and '{runs[1].name}' have no scenario in common to draw")
    chosen = shared[:sample]
    items = [
        side[name].model_copy(update={"run": run.name, "chance": len(chosen) / len(shared)})
        for run, side in zip(runs, sides, strict=True)
        for name in chosen
    ]
    items.sort(key=lambda item: digest(["order", seed, item.scenario, item.run]))
    return LabelSet(
        name="",
        run=runs[0].name,
        question=question,
        method="random",
        frame=2 * len(shared),
        seed=seed,
        items=items,
    )


def keys_of(run: Run, picked: Any) -> set[Key]:
    """From a DataFrame with a row a trace, or from scenario ids."""
    if hasattr(picked, "columns"):
        if not {"scenario", "repeat"} <= set(picked.columns):
            raise TideError("the table of picked traces lacks the column 'scenario' or 'repeat'; keep both")
        keys = set(zip(picked["scenario"], picked["repeat"], strict=True))
        names = {name for name, _ in keys}
    else:
        names = {picked} if isinstance(picked, str) else set(map(str, picked))
        keys = {key for key in run.rows if key[0] in names}
    known = dict.fromkeys(name for name, _ in run.rows)
    for name in sorted(names - known.keys()):
        raise TideError(f"the run '{run.name}' has no trace of '{name}'; {suggest(name, list(known))}")
    return keys


def places_now(run: Run, items: list[Drawn]) -> list[tuple[Run, Key]]:
    """Where the drawn traces are. A run made again under the same name may no longer hold them."""
    runs = {name: Run(run.workspace, name) for name in {item.run for item in items} if name}
    places = [(runs.get(item.run or "", run), (item.scenario, item.repeat)) for item in items]
    for item, (own, key) in zip(items, places, strict=True):
        if key not in (rows := own.rows) or rows[key].hash != item.hash:
            raise TideError(
                f"'{own.name}' no longer holds the '{item.scenario}' that was drawn; draw a new set"
            )
    return places


def _strata(run: Run, rows: list[Row], by: str | None, judge: str | None) -> dict[str | None, list[Row]]:
    named: Iterable[tuple[str | None, Row]]
    if by is None:
        named = ((None, row) for row in rows)
    elif by == "thumb":
        given = {row.hash: thumb for row, thumb in thumbed(run)}
        named = [("up" if given[row.hash].up else "down", row) for row in rows if row.hash in given]
        if not named:
            raise TideError(f"no trace of '{run.name}' has a thumb; add some with `tide-lab thumbs FILE`")
    elif by in _BIASED_METHODS:
        grader = grader_of(run, f"judge:{judge}" if judge else "judge")
        named = judged = [(said, row) for row in rows if (said := _verdict(grader, row))]
        if not judged:
            raise TideError(f"drawing by {by} needs the judge's verdicts on '{run.name}'; {grader.cure}")
        if by == "disagreement":
            checks = grader_of(run, "checks")
            named = [(None, row) for said, row in judged if _verdict(checks, row) not in (None, said)]
            if not named:
                raise TideError(f"the judge and the checks agree on all of '{run.name}'; draw at random")
    elif by in (known := list(dict.fromkeys(name for row in rows for name in row.dimensions))):
        named = ((row.dimensions.get(by, ""), row) for row in rows)
    else:
        raise TideError(f"'{run.name}' cannot be drawn by '{by}'; {suggest(by, [*_BIASED_METHODS, *known])}")
    strata: dict[str | None, list[Row]] = {}
    for name, row in named:
        strata.setdefault(name, []).append(row)
    return strata


def _verdict(grader: Grader, row: Row) -> str | None:
    score = grader.grade(row).score
    return None if score is None or score.point is None else "pass" if score.point == 1 else "fail"


def _allocate(strata: dict[str | None, list[Row]], sample: int | None) -> dict[str | None, int]:
    """Equal numbers from each. What a small stratum cannot give, the larger ones make up."""
    left, sizes = sample or sum(map(len, strata.values())), {}
    for place, name in enumerate(sorted(strata, key=lambda name: len(strata[name]))):
        sizes[name] = min(len(strata[name]), left // (len(strata) - place))
        left -= sizes[name]
    return sizes


def share(drawn: LabelSet, among: Sequence[str], overlap: float) -> LabelSet:
    """Everyone gets the share `overlap` of the traces. The rest are dealt out in turn."""
    if not 0 <= overlap <= 1:
        raise TideError(f"the overlap is {overlap}; give a share from 0 to 1, such as 0.2")
    names = list(dict.fromkeys(name.strip() for name in among if name.strip()))
    if not names:
        return drawn
    contents = sorted({item.hash for item in drawn.items}, key=lambda own: digest(["share", drawn.seed, own]))
    common = max(round(overlap * len(contents)), overlap > 0)
    whose = {own: names if n < common else [names[n % len(names)]] for n, own in enumerate(contents)}
    items = [item.model_copy(update={"labellers": whose[item.hash]}) for item in drawn.items]
    return drawn.model_copy(update={"items": items})


def keep(run: Run, drawn: LabelSet, name: str | None, owner: str) -> LabelSet:
    """Stores the set, or finds it stored. Its name by default gives away neither the run nor the method."""
    store, plan = run.workspace.labels, _plan(drawn)
    name = name or f"set-{plan[:8]}"
    if name in run.workspace.run_names():
        raise TideError(f"'{name}' is the name of a run; give the label set another")
    if name not in store.sets():
        store.add_set(drawn.model_copy(update={"name": name, "owner": owner}))
    stored = store.sets()[name]
    if _plan(stored) != plan:
        raise TideError(
            f"the label set '{name}' was drawn in another way; open it by name, or pick a new name"
        )
    return stored


def _plan(drawn: LabelSet) -> str:
    plan = drawn.model_dump(include={"run", "question", "method", "by", "frame", "seed", "items"})
    for item in plan["items"]:
        if item["run"] is None:  # so that a set keeps the name that the first release gave it
            del item["run"]
    return digest(plan)
