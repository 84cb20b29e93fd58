"""The command that reviews a stored run's masking."""

from typing import Annotated

import typer

from tide_lab.commands import Json, RunName, SuiteName, emit, open_lab, quiet_stdout

app = typer.Typer()


@app.command()
def masking(
    run: RunName,
    copy: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Also write a copy masked by today's rules, as this run."),
    ] = None,
    suite: SuiteName = None,
    as_json: Json = False,
) -> None:
    """List what still looks personal in a run, and what was masked most often."""
    with quiet_stdout():
        result = open_lab().masking(run, copy=copy, suite=suite)
    emit(as_json, result.as_json(), result)
