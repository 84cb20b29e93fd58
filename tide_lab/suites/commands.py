"""The commands that lay out a workspace, and list and show its runs."""

import re
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from tide_lab.commands import GraderName, Json, RunName, emit, open_lab, quiet_stdout
from tide_lab.errors import TideError, TideWarning
from tide_lab.wording import counted

app = typer.Typer()


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path(), as_json: Json = False) -> None:
    """Lay out a workspace, with the notebooks, suites and samples."""
    from tide_lab.lab import Lab

    lab = Lab(folder)
    lab.init()
    emit(as_json, {"path": lab.path}, f"The workspace is ready in {lab.path}. There, try `tide-lab demo`.")


@app.command()
def new(
    context: typer.Context,
    suite: str,
    function: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="A Python agent, on any framework.")
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="That function's own interpreter.")
    ] = None,
    command: Annotated[
        str | None, typer.Option(help="A program that answers on standard output, or starts the service.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="An HTTP service. With --command, write {port} in it.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Lay out a suite for your own agent or traces."""
    if suite in getattr(context.find_root().command, "commands", ()):
        raise TideError(f"'{suite}' is a command, and would hide the suite's own; pick another name")
    lab = open_lab()
    folder = lab.new(suite, function=function, python=python, command=command, url=url)
    text = f"The suite is in {folder}. It runs as it is: `tide-lab run {suite}`."
    if function or command or url:
        text = (
            f"The suite is in {folder}.\nA run calls the agent's own model and tools. So first list the tools that "
            f"must not run under `writes` in suite.toml, and write scenarios.toml. Then: `tide-lab run {suite}`."
        )
    if url and not command:
        variables = lab.path / "data" / f"{suite}.env"
        text += (
            f"\n\nStart the service with these variables, which are in {variables}:\n{variables.read_text()}"
        )
    emit(as_json, {"path": folder}, text.rstrip())


@app.command()
def demo(as_json: Json = False) -> None:
    """Run the whole evaluation loop on the shipped suites, with no key and no network."""
    lab = open_lab()
    if not any(lab.suite(name).config.demo for name in lab.workspace.suite_names()):
        lab.init()
    suites = [lab.suite(name) for name in lab.workspace.suite_names()]
    with quiet_stdout() if as_json else nullcontext():
        pages = [suite.resolve(suite.config.demo)(lab) for suite in suites if suite.config.demo]
    if not pages:
        raise TideError(f"no suite in {lab.path} has a demo; run it in an empty folder")
    index = lab.path / "reports" / "index.html"
    emit(as_json, {"path": index, "reports": pages}, f"\nOpen in a browser:\n{index}")


@app.command()
def runs(
    as_json: Json = False,
    every: Annotated[bool, typer.Option("--all", help="List each of the nightly job's runs too.")] = False,
) -> None:
    """List the workspace's runs, oldest first. The nightly job's are folded into a line for each suite."""
    summaries = []
    nights: dict[str, list[str]] = {}
    with quiet_stdout():
        for run in open_lab().runs.values():
            try:
                info = run.info
                night = re.match(
                    rf"night-{re.escape(info.suite or '')}-(\d{{4}}-\d\d-\d\d|baseline)", run.name
                )
                if night and not (every or as_json):
                    nights.setdefault(str(info.suite), []).append(night[1])
                else:
                    summaries.append((info.created, run.summary()))
            except TideError as error:
                warnings.warn(f"the run '{run.name}' is left out: {error}", TideWarning, stacklevel=1)
    listed = [summary for _, summary in sorted(summaries, key=lambda pair: pair[0])]
    lines = [*map(str, listed), *(_folded(suite, days) for suite, days in nights.items())]
    text = "\n".join(lines) or "There are no runs yet. Try `tide-lab demo`."
    emit(as_json, [summary.as_json() for summary in listed], text)


def _folded(suite: str, days: list[str]) -> str:
    dates = sorted(set(days) - {"baseline"})
    when = f" on {counted(len(dates), 'night')}, the last {dates[-1]}" if dates else ""
    return f"The nightly job of {suite}: {counted(len(days), 'run')}{when}. `tide-lab runs --all` lists them."


@app.command()
def show(run: RunName, grader: GraderName = None, as_json: Json = False) -> None:
    """A run's pass rate with its interval, or why it has no score."""
    with quiet_stdout():
        opened = open_lab().runs[run]
        summary = opened.summary(grader)
    produced_by = opened.info.model_dump(
        mode="json", include={"settings", "commit", "selection", "layers", "source"}
    )
    emit(as_json, summary.as_json() | produced_by, summary, ok=summary.status == "complete")
