"""The commands that bring other tools' traces in, and send runs out."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from tide_lab.commands import GraderName, Json, Name, RunName, emit, open_lab, quiet_stdout

app = typer.Typer()


@app.command("import")
def import_traces(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, or a folder of files.")],
    name: Name = None,
    suite: Annotated[
        str | None, typer.Option(help="The suite whose field map, masking and checks apply.")
    ] = None,
    score: Annotated[str | None, typer.Option(help="Which of the file's scores is the grade.")] = None,
    as_json: Json = False,
) -> None:
    """Read another tool's traces as a run, masked on the way in."""
    with quiet_stdout() if as_json else nullcontext():
        summary = open_lab().import_traces(file, name=name, suite=suite, score=score).summary()
    emit(as_json, summary.as_json(), summary)


@app.command()
def export(
    run: RunName,
    kind: Annotated[
        str | None, typer.Option("--format", help="otlp, atif, csv, tsv, xlsx or parquet.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "--output", "-o", help="By default, in reports/.")
    ] = None,
    grader: GraderName = None,
    as_json: Json = False,
) -> None:
    """Write a run as OTLP JSON, ATIF trajectories or a table."""
    with quiet_stdout():
        path = open_lab().export(run, kind, out, grader=grader)
    emit(as_json, {"path": str(path.absolute())}, path)
