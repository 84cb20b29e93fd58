"""Adds repeats to two runs until an anytime-valid test can tell them apart."""

from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError
from tide_lab.records.run import Run
from tide_lab.studies.comparison import Comparison
from tide_lab.studies.differences import differences
from tide_lab.studies.series import RunSeries

if TYPE_CHECKING:
    from tide_lab.studies.verbs import StudyingVerbs


def until_clear(lab: "StudyingVerbs", before: Run, after: Run, most: int, series: RunSeries) -> Comparison:
    if most < 2:
        raise TideError(f"at most {most} repeats leaves none to add; give --repeats 10, or leave it out")
    if after.info.plan is None or after.only_repeat is not None or before.folder.name == after.folder.name:
        raise TideError(f"repeats cannot be added to '{after.name}'; name a whole run or replay of a suite")
    scenarios = [name for name in after.info.plan or () if (name, before.only_repeat or 0) in before.rows]
    if not scenarios:
        raise TideError(
            f"'{before.name}' and '{after.name}' have no scenario in common, so they cannot be paired"
        )
    stored = _repeats(before, scenarios)
    why_not = _why_not_today(before, after)
    if stored < 2 and why_not:
        raise _needs_repeats(before, most, why_not)
    grader = after.grader()
    if not grader.asks_a_model and grader.kind != "checks":
        raise TideError(f"new answers cannot be graded by {grader.title}; name a judge as the suite's grader")
    with after.folder.locked():
        after.folder.write(after.info.model_copy(update={"until_clear": True}))
    control = not why_not and stored < most
    if control:
        before = _control(lab, before, after, scenarios, series, most)
    for repeats in range(1, (most if control else min(most, stored)) + 1):
        runs = [before, after]
        for run in runs if control else [after]:
            series.extend(run, dict.fromkeys(run.info.plan or (), repeats))
        if not any(run.missing for run in runs):
            series.grade(runs, grader)
        comparison = Comparison(before, after, grader.name)
        if comparison.grader_verdict != "noise":
            break
    return comparison


def _repeats(run: Run, scenarios: list[str]) -> int:
    counts = dict.fromkeys(scenarios, 0)
    for name, _ in run.rows:
        counts[name] = counts.get(name, 0) + 1
    return min(counts[name] for name in scenarios)


def _why_not_today(before: Run, after: Run) -> str:
    """Empty if today's code is the code that made the earlier run, so that only settings or the model differ."""
    old, new = before.info, after.info
    if old.plan is None or old.suite != new.suite:
        return "it is not a run of this suite"
    if old.suite_version != new.suite_version:
        return "the suite's files have changed"
    if old.commit != new.commit:
        return f"the git commit was {old.commit or 'none'}, and is now {new.commit or 'none'}"
    return ""


def _control(
    lab: "StudyingVerbs", before: Run, after: Run, scenarios: list[str], series: RunSeries, most: int
) -> Run:
    """The earlier system, run afresh beside the later one. The stored run is left as it is."""
    old, new = before.info, after.info
    options: dict[str, Any] = {
        "model": old.model,
        "price": old.price,
        "settings": old.settings,
        "seed": new.seed + 1,
    }
    options |= {"repeats": 1, "only": scenarios if len(scenarios) < len(old.plan or ()) else None}
    name = f"{after.folder.name[:80]}-control"
    if name in lab.runs and lab.runs[name].info.created < new.created:
        name = lab.runs.free_name(name)
    if new.kind == "replay":
        source = after.folder.source().name
        control = series.run(lab.replay, source, name, suite=new.suite, live=new.live, **options)
    else:
        control = series.run(lab.run, str(new.suite), name, **options)
    edited = {"prompt", "tool_descriptions", "tool_code"}
    if not control.missing and edited & set(differences(before, control, scenarios).layers):
        raise _needs_repeats(before, most, "its prompt or tools have changed")
    return control


def _needs_repeats(before: Run, most: int, why: str) -> TideError:
    return TideError(
        f"both sides need fresh repeats, and today's code may not give the system of '{before.name}' ({why}); "
        f"run the old code with --repeats {most} and name that run, or put the change behind a setting"
    )
