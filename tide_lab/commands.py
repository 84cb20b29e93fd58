"""Options that several commands share, and how results are printed."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tide_lab.errors import TideError

if TYPE_CHECKING:
    from tide_lab.lab import Lab

Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's name; NAME@0 is one repeat of it.")]
Name = Annotated[str | None, typer.Option(help="A name for the new run.")]
ModelName = Annotated[str | None, typer.Option("--model", help="anthropic:MODEL, openai:MODEL or offline.")]
MaxCost = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="The cost cap; by default, the suite's.")
]
Concurrency = Annotated[int | None, typer.Option(help="How many at once.")]
PriceText = Annotated[
    str | None,
    typer.Option("--price", metavar="INPUT,OUTPUT", help="The model's dollars per million tokens."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Dask cluster.")
]
NoContent = Annotated[
    bool, typer.Option("--no-content", help="Leave conversation text and amounts out of the report.")
]
SuiteName = Annotated[str | None, typer.Option("--suite", help="The suite to use, if not the run's own.")]
GraderName = Annotated[
    str | None,
    typer.Option("--grader", help="judge, judge:NAME, labels, model-labels, rubric, reward or checks."),
]


def open_lab(scheduler: str | None = None) -> "Lab":
    from tide_lab.lab import Lab

    return Lab(scheduler=scheduler)


@contextmanager
def quiet_stdout() -> Iterator[None]:
    """What an agent or a check prints goes to standard error, which keeps standard output for the result."""
    with redirect_stdout(sys.stderr):
        yield


def emit(as_json: bool, data: Any, text: object, *, ok: bool = True) -> None:
    print(json.dumps(data, indent=2, default=str) if as_json else text)
    if not ok:
        raise typer.Exit(1)


def parse_price(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        given, returned = map(float, text.split(","))
    except ValueError:
        raise TideError(f"--price {text} is not two numbers; write it as --price 3,15") from None
    return given, returned


def parse_value(text: str, like: Any = None) -> Any:
    """JSON where it is JSON, unless it stands in for a string."""
    if isinstance(like, str):
        return text
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text
