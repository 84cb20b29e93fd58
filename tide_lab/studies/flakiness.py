"""Whether a scenario that fell was already known to vary. Only the earlier system's own answers count."""

from tide_lab.errors import TideError
from tide_lab.judging.graders import Grader, grader_of
from tide_lab.records.run import Run
from tide_lab.records.run_folder import RunInfo

KNOWN_FLAKY, STEADY, ASKED_ONCE = "known flaky", "steady before", "asked only once"
BELOW = "below its earlier range"
_MOST_RUNS = 10  # the newest are read


def verdict_on(scores: list[float], now: float) -> str:
    """Fractions nearly always vary a little, which does not excuse a fall below them all."""
    if len(set(scores)) > 1:
        return KNOWN_FLAKY if now >= min(scores) - 1e-9 else BELOW
    return STEADY if len(scores) > 1 else ASKED_ONCE


def history(before: Run, grader: Grader, scenarios: dict[str, float]) -> dict[str, str]:
    """Each scenario's new mean, against every repeat of the run and of earlier runs of that system and grader."""
    scores: dict[str, list[float]] = {name: [] for name in scenarios}
    asked = {row.scenario: row.question for row in before.rows.values()}
    for run in _same_system(before) if scenarios else ():
        try:
            own = grader_of(run, grader.name)
        except TideError:
            continue
        if own.fingerprint != grader.fingerprint or (run.models != before.models and run.info != before.info):
            continue
        for row in run.rows.values():
            if row.scenario in scores and (
                run.folder.name == before.folder.name or row.question == asked[row.scenario]
            ):
                score = own.grade(row).score
                scores[row.scenario] += [score.low] if score and score.point is not None else []
    return {name: verdict_on(own, scenarios[name]) for name, own in scores.items()}


def _same_system(run: Run) -> list[Run]:
    """A later run is no evidence: it may hold an edit that no fingerprint sees, and would excuse itself."""
    workspace, info = run.workspace, run.info
    others = []
    for name in workspace.run_names() if info.plan is not None else ():
        try:
            other = workspace.run_folder(name).read()
        except TideError:
            continue
        if other.created < info.created and _system(other) == _system(info):
            others.append((other.created, name))
    names = [run.folder.name, *(name for _, name in sorted(others)[-_MOST_RUNS:])]
    return [run if name == run.name else Run(workspace, name) for name in names]


def _system(info: RunInfo) -> tuple[object, ...]:
    prompt = info.layers.get("prompt"), info.layers.get("tool_descriptions")
    return info.suite, info.suite_version, info.commit, info.model, info.settings, prompt
