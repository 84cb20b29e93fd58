"""The commands of the nightly job."""

from typing import Annotated

import typer

from tide_lab.commands import Json, RunName, SuiteName, emit, open_lab, quiet_stdout

app = typer.Typer()

Which = Annotated[str | None, typer.Argument(help="By default, the only one with a baseline.")]


@app.command()
def nightly(suite: Which = None, as_json: Json = False) -> None:
    """Replay the baseline under today's code, and say: fine, regressed or no score."""
    from tide_lab.nightly import job

    with quiet_stdout():
        night, page = job.nightly(open_lab(), suite)
    data = night.model_dump(mode="json", exclude={"format", "ledgers_before", "under_way"}) | {"path": page}
    emit(as_json, data, f"{job.markdown(night)}\n{page}", ok=night.outcome == "fine")


@app.command()
def baseline(run: RunName, suite: SuiteName = None, as_json: Json = False) -> None:
    """Pin the run that the nightly job replays. Pin it again to accept a change."""
    file = open_lab().pin(run, suite=suite).file
    emit(
        as_json, {"baseline": run, "path": file}, f"{file} now pins {run}. The next night makes its repeats."
    )


@app.command()
def promote(
    run: RunName,
    scenario: str,
    name: Annotated[str | None, typer.Option(help="A name for the new scenario.")] = None,
    suite: SuiteName = None,
    as_json: Json = False,
) -> None:
    """Have a trace, such as a failure in production, replayed every night."""
    added = open_lab().promote(run, scenario, name=name, suite=suite)
    emit(as_json, {"scenario": added}, f"It will be replayed every night, as {added}.")


@app.command()
def schedule(
    suite: Which = None,
    github: Annotated[bool, typer.Option("--github", help="A GitHub Actions workflow instead.")] = False,
    as_json: Json = False,
) -> None:
    """Print a crontab line that runs the nightly job in this workspace."""
    from tide_lab.nightly.schedule import crontab, workflow

    lab = open_lab()
    text = (workflow if github else crontab)(lab.path, lab.nightly_suite(suite))
    emit(as_json, {"text": text}, text)
