"""The commands that make a run: run, replay and resume."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tide_lab.commands import (
    Concurrency,
    Json,
    MaxCost,
    ModelName,
    Name,
    PriceText,
    RunName,
    Scheduler,
    SuiteName,
    emit,
    open_lab,
    parse_price,
    parse_value,
    quiet_stdout,
)
from tide_lab.errors import TideError

if TYPE_CHECKING:
    from tide_lab.records.run import Run

app = typer.Typer()

Only = Annotated[list[str] | None, typer.Option(help="Scenario ids, DIMENSION=VALUE or failed:RUN.")]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
Seed = Annotated[int, typer.Option(help="Varies what a stand-in answers.")]
UntilClear = Annotated[
    str | None,
    typer.Option(
        metavar="RUN", help="Add repeats until this differs clearly from RUN, up to --repeats or 10."
    ),
]


@app.command()
def run(
    suite: str,
    name: Name = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="anthropic:MODEL, openai:MODEL or offline. Some suites take several."),
    ] = None,
    repeats: Annotated[int, typer.Option(help="How often to ask each scenario.")] = 1,
    max_cost: MaxCost = None,
    only: Only = None,
    changes: Set = None,
    concurrency: Concurrency = None,
    price: PriceText = None,
    seed: Seed = 0,
    until_clear: UntilClear = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Run the agent on a suite's scenarios, with its real tools."""
    lab = open_lab(scheduler)
    settings = _settings(changes, lab.suite(suite).settings())
    asked = {"name": name, "model": model, "repeats": repeats, "max_cost": max_cost, "only": only or None}
    _show(
        as_json,
        lab.run,
        suite,
        settings=settings,
        concurrency=concurrency,
        price=parse_price(price),
        seed=seed,
        until_clear=until_clear,
        **asked,
    )


@app.command()
def replay(
    run: RunName,
    name: Name = None,
    model: ModelName = None,
    repeats: Annotated[int | None, typer.Option(help="By default, as many as were recorded.")] = None,
    max_cost: MaxCost = None,
    only: Only = None,
    changes: Set = None,
    concurrency: Concurrency = None,
    price: PriceText = None,
    seed: Seed = 0,
    suite: SuiteName = None,
    live: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TOOL", help="A read-only tool that runs where the recording has no exact answer."
        ),
    ] = None,
    prompt: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A system prompt for a plain tool loop, with no agent."),
    ] = None,
    defaults: Annotated[
        bool, typer.Option("--defaults", help="Use the suite's settings, not those chosen for the recording.")
    ] = False,
    until_clear: UntilClear = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Run the agent on a run's questions again, with the recorded clock and tool outputs."""
    lab = open_lab(scheduler)
    owner = lab.suite(suite) if suite else lab.runs[run].suite
    usual = owner.settings() if owner else {}
    settings = (usual if defaults else {}) | _settings(changes, usual)
    asked = {
        "name": name,
        "model": model,
        "repeats": repeats,
        "max_cost": max_cost,
        "only": only or None,
        "suite": suite,
        "live": live or (),
        "prompt": prompt,
    }
    _show(
        as_json,
        lab.replay,
        run,
        settings=settings,
        concurrency=concurrency,
        price=parse_price(price),
        seed=seed,
        until_clear=until_clear,
        **asked,
    )


@app.command()
def resume(
    run: RunName,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    price: PriceText = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Finish a run that was capped or interrupted. The cap covers what is already spent."""
    _show(
        as_json,
        open_lab(scheduler).resume,
        run,
        price=parse_price(price),
        max_cost=max_cost,
        concurrency=concurrency,
    )


def _show(
    as_json: bool, verb: Callable[..., "Run"], *args: Any, until_clear: str | None = None, **kwargs: Any
) -> None:
    from tide_lab.running.execution import RunInterrupted, RunStopped

    try:
        if until_clear:
            return _show_until_clear(as_json, until_clear, verb, *args, **kwargs)
        with quiet_stdout():
            summary = verb(*args, **kwargs).summary()
    except RunInterrupted as interrupted:
        summary = open_lab().runs[interrupted.run].summary()
    except RunStopped as stopped:
        if as_json:
            emit(as_json, open_lab().runs[stopped.run].summary().as_json(), "")
        raise
    emit(as_json, summary.as_json(), summary, ok=summary.status == "complete")


def _show_until_clear(
    as_json: bool, before: str, verb: Callable[..., "Run"], *args: Any, **kwargs: Any
) -> None:
    lab, most = open_lab(), kwargs["repeats"] if (kwargs["repeats"] or 1) > 1 else 10
    with quiet_stdout():
        earlier, first = lab.runs[before], verb(*args, **kwargs | {"repeats": 1})
        left = max((first.info.max_cost or 0) - (first.cost_usd or 0), 0)
        found = lab.until_clear(
            earlier, first, repeats=most, max_cost=left, concurrency=kwargs["concurrency"]
        )
    emit(as_json, found.as_json(), found, ok=found.verdict is not None)


def _settings(changes: list[str] | None, defaults: dict[str, Any]) -> dict[str, Any]:
    settings = {}
    for change in changes or []:
        key, equals, value = change.partition("=")
        if not equals:
            raise TideError(f"--set {change} has no value; write it as --set KEY=VALUE")
        settings[key] = parse_value(value, defaults.get(key))
    return settings
