"""Builds the `RunInfo` of a new run or replay from the caller's arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from tide_lab.errors import TideError
from tide_lab.models.model import check_name
from tide_lab.records.run_folder import Key, RunInfo
from tide_lab.records.scenario import Scenario
from tide_lab.running.planning import git_commit, select
from tide_lab.suites.suite import Suite


def with_models(
    suite: Suite, model: str | Sequence[str] | None, settings: dict[str, Any]
) -> tuple[str | None, dict[str, Any]]:
    """The run's model and settings. With several models the run has none, and each scenario names its own."""
    given, key = [model] if isinstance(model, str) else list(model or ()), suite.config.model_setting
    if key is None:
        if len(set(given)) > 1:
            raise TideError(f"the suite {suite.name} takes one model; make a run for each, and compare them")
        return next(iter(given), None), settings
    listed = given or settings.get(key) or suite.config.model or suite.config.settings[key]
    names = list(dict.fromkeys(map(str, listed) if isinstance(listed, list) else str(listed).split(",")))
    for name in names:
        check_name(name)
    return names[0] if len(names) == 1 else None, settings | ({key: names} if names else {})


@dataclass
class RunRequest:
    """The arguments that `Lab.run` and `Lab.replay` share."""

    name: str
    failed_in: Callable[[str], set[str]]  # the failed scenarios of a named run
    model: str | None = None
    price: tuple[float, float] | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    repeats: int | None = None
    only: str | Sequence[str] | None = None
    max_cost: float | None = None
    seed: int = 0


def live_run(suite: Suite, request: RunRequest, scenarios: list[Scenario]) -> RunInfo:
    info = _describe(suite, request, request.settings)
    dimensions = {scenario.id: scenario.dimensions for scenario in scenarios}
    names, info.selection = select(dimensions, request.only, request.failed_in)
    info.plan = {name: list(range(request.repeats or 1)) for name in names}
    return info


def replay_run(
    suite: Suite, request: RunRequest, source: RunInfo, recorded: dict[Key, dict[str, str]]
) -> RunInfo:
    """Settings that were chosen for the recording carry over. The rest, and the model, are today's."""
    if not suite.config.replayable:
        raise TideError(
            f"{suite.file} says that its runs cannot be replayed; use `tide-lab run {suite.name}`"
        )
    kept = suite.config.settings.keys() - {suite.config.model_setting}
    carried = {key: source.settings[key] for key in source.chosen if key in kept}
    info = _describe(suite, request, carried | request.settings)
    info.kind, info.source = "replay", source.name
    names, info.selection = select(
        {name: found for (name, _), found in recorded.items()}, request.only, request.failed_in
    )
    info.selection.failed_in += source.selection.failed_in
    info.selection.by_id |= source.selection.by_id
    if not names:
        raise TideError(f"'{source.name}' has no traces to replay")
    repeats: dict[str, list[int]] = {}
    for name, repeat in recorded:
        repeats.setdefault(name, []).append(repeat)
    info.plan = {name: list(range(request.repeats)) if request.repeats else repeats[name] for name in names}
    return info


def _describe(suite: Suite, request: RunRequest, chosen: dict[str, Any]) -> RunInfo:
    model = request.model or suite.config.model
    if model:
        check_name(model)
    if request.repeats is not None and request.repeats < 1:
        raise TideError(f"{request.repeats} repeats were asked for; give 1 or more")
    try:
        settings = to_jsonable_python(suite.settings(chosen))  # as a resume will read them back
    except PydanticSerializationError as error:
        raise TideError(f"settings are stored as JSON, so give plain values: {error}") from None
    return RunInfo(
        name=request.name,
        kind="live",
        suite=suite.name,
        model=model,
        price=request.price,
        settings=settings,
        chosen=sorted(chosen),
        setting_layers=dict(suite.config.setting_layers),
        seed=request.seed,
        commit=git_commit(suite.folder),
        max_cost=request.max_cost,
    )
