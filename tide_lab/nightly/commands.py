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
    emit(as_json, data, "\n  ".join(job.summary(night)) + f"\n{page}", ok=night.outcome == "fine")


@app.command()
def baseline(run: RunName, suite: SuiteName = None, as_json: Json = False) -> None:
    """Pin the run that the nightly job replays, with today's code as the standard. Pin again to accept a change."""
    with quiet_stdout():
        lab = open_lab()
        owner = lab.pin(run, suite=suite)
        standard = lab.runs[str(owner.config.nightly.standard)]
        said = (
            f"{owner.file} now pins {run}. Under today's code, {standard.summary().finding}\n"
            f"For CI, read and then commit runs/{run.partition('@')[0]} and runs/{standard.name}."
        )
    emit(as_json, {"baseline": run, "standard": standard.name, "path": owner.file}, said)


@app.command("replay-baseline")
def replay_baseline(
    suite: Which = None,
    name: Annotated[str | None, typer.Option(help="A name for the new run.")] = None,
    as_json: Json = False,
) -> None:
    """Replay and judge the baseline once under today's code, and print the two runs to compare."""
    with quiet_stdout():
        before, after = (run.name for run in open_lab().replay_baseline(suite, name=name).runs)
    emit(as_json, {"before": before, "after": after}, f"{before} {after}")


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
    pull_request: Annotated[
        bool, typer.Option("--pull-request", help="The workflow that gates pull requests.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print a crontab line that runs the nightly job in this workspace."""
    from tide_lab.nightly.schedule import crontab, workflow

    lab = open_lab()
    owner = lab.nightly_suite(suite)
    text = workflow(lab.path, owner, pull_request) if github or pull_request else crontab(lab.path, owner)
    emit(as_json, {"text": text}, text)
