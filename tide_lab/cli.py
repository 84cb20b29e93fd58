"""`tide-lab`: gathers the commands, serves a suite's own, and turns errors into one line and an exit status."""

import io
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tide_lab.checking import commands as checking
from tide_lab.errors import TideError, TideWarning
from tide_lab.exchange import commands as exchange
from tide_lab.failures import commands as failures
from tide_lab.judging import commands as judging
from tide_lab.labelling import commands as labelling
from tide_lab.masking import commands as masking
from tide_lab.nightly import commands as nightly
from tide_lab.reporting import commands as reporting
from tide_lab.running import commands as running
from tide_lab.studies import commands as studies
from tide_lab.suites import commands as suites

_WORKSPACE = "TIDE_LAB_WORKSPACE"


class _WithSuites(TyperGroup):
    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return super().get_command(ctx, cmd_name) or _suite_commands(cmd_name)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            print(f"Interrupted. {str(interrupt) or 'What was finished is kept'}.", file=sys.stderr)
            raise typer.Exit(1) from None


def _suite_commands(name: str) -> Any:
    from tide_lab.suites.workspace import Workspace

    here = Workspace.find()
    if name not in here.suite_names():
        return None
    suite = here.suite(name)
    if suite.config.commands is None:
        raise TideError(
            f"the suite '{name}' has no commands of its own; to run it, use `tide-lab run {name}`"
        )
    return typer.main.get_group(suite.resolve(suite.config.commands))


def _enter(folder: Path | None) -> None:
    if folder:
        os.environ[_WORKSPACE] = str(folder.resolve())


app = typer.Typer(
    cls=_WithSuites,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    epilog="A suite may add commands of its own: tide-lab SUITE --help",
)
for part in (
    suites,
    running,
    exchange,
    masking,
    checking,
    judging,
    labelling,
    failures,
    studies,
    nightly,
    reporting,
):
    app.add_typer(part.app)


@app.callback()
def _root(
    folder: Annotated[
        Path | None,
        typer.Option(
            "--workspace", "-w", callback=_enter, help="By default, the nearest one at or above here."
        ),
    ] = None,
) -> None:
    """Run an agent, grade what it did, and learn what may be believed about it."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal or a pipe that is not UTF-8
    with warnings.catch_warnings():
        usual = warnings.showwarning

        def show(message: Any, category: type[Warning], *rest: Any, **more: Any) -> None:
            if issubclass(category, TideWarning):
                print(f"Warning: {message}", file=sys.stderr)
            else:
                usual(message, category, *rest, **more)

        warnings.showwarning = show
        try:
            app(arguments, prog_name="tide-lab")
        except TideError as error:
            _fail(str(error))
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _fail(f"{place}{error.strerror or error}. What was finished is kept")


def _fail(message: str) -> None:
    print(f"Error: {' '.join(message.split())}", file=sys.stderr)
    raise SystemExit(2)
