"""Builds the `RunInfo` of a new run or replay from the caller's arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from tide_lab.errors import TideError
from tide_lab.models.model import check_name
from tide_lab.records.run_folder import Key, RunInfo
from tide_lab.records.scenario import Scenario
from tide_lab.running.planning import git_commit, select
from tide_lab.suites.suite import Suite
from tide_lab.text import read_text

NO_SUITE = "(no suite)"
_PLAIN_LOOP = "No agent ran: a plain tool loop answered, so an agent's own code played no part."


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
    crash_probe: bool = True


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
    info.kind, info.source, info.source_created = "replay", source.name, source.created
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


def choose_agent(info: RunInfo, suite: Suite, live: str | Sequence[str], prompt: str | Path | None) -> None:
    """Sets who answers in a replay, the suite's agent or a plain tool loop, and which tools may run."""
    given = [live] if isinstance(live, str) else live
    info.live = [name.strip() for names in given for name in names.split(",") if name.strip()]
    info.plain_loop = prompt is not None or suite.config.agent is None
    if not info.plain_loop:
        return
    if not (info.model or (prompt and suite.config.stand_in)):
        lack = f"{suite.file} names no agent" if info.suite else f"'{info.source}' belongs to no suite"
        raise TideError(
            "--prompt runs a plain tool loop, which needs a model; name one with --model"
            if prompt
            else f"{lack}; name a model for a plain tool loop with --model, or a suite with an agent with --suite"
        )
    if info.live:
        raise TideError(
            "--live needs an agent to run the tool, and this replay has none; name one with --suite"
        )
    info.notes.append(_PLAIN_LOOP)
    if prompt is not None:
        info.prompt = read_text(prompt).strip()
        if not info.prompt:
            raise TideError(f"{prompt} is empty; write the system prompt in it")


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
        suite=None if suite.name == NO_SUITE else suite.name,
        model=model,
        price=request.price,
        settings=settings,
        chosen=sorted(chosen),
        setting_layers=dict(suite.config.setting_layers),
        seed=request.seed,
        crash_probe=request.crash_probe,
        commit=git_commit(suite.folder),
        max_cost=request.max_cost,
    )
