"""The commands that name failures, and find by experiment what made scenarios flip."""

from typing import Annotated

import typer

from tide_lab.commands import (
    Concurrency,
    GraderName,
    Json,
    MaxCost,
    ModelName,
    PriceText,
    RunName,
    emit,
    open_lab,
    parse_price,
    quiet_stdout,
)
from tide_lab.judging.commands import Batch

app = typer.Typer()
failures = typer.Typer(no_args_is_help=True, help="Sort failures into types, and rank what to fix next.")
app.add_typer(failures, name="failures")

Rounds = Annotated[
    list[str], typer.Argument(metavar="RUN...", help="One run, or several rounds, oldest first.")
]
Sorter = Annotated[
    str | None, typer.Option("--model", help="The model that reads the notes; by default, none.")
]


@failures.command()
def rank(runs: Rounds, grader: GraderName = None, as_json: Json = False) -> None:
    """Rank the last run's failure types. It writes nothing."""
    with quiet_stdout():
        study = open_lab().failure_types(runs, grader=grader)
    emit(as_json, study.as_json(), study)


@failures.command()
def propose(
    runs: Rounds,
    model: Sorter = None,
    grader: GraderName = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
    price: PriceText = None,
) -> None:
    """Propose types for the failures that fit none."""
    with quiet_stdout():
        study = open_lab().propose_types(
            runs, model=model, grader=grader, max_cost=max_cost, price=parse_price(price)
        )
    emit(as_json, study.as_json(), study)


@failures.command()
def file(
    runs: Rounds,
    model: Sorter = None,
    grader: GraderName = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
    price: PriceText = None,
) -> None:
    """File each unread failure under a known type, or as new."""
    with quiet_stdout():
        study = open_lab().file_failures(
            runs, model=model, grader=grader, max_cost=max_cost, price=parse_price(price)
        )
    emit(as_json, study.as_json(), study)


@app.command()
def ask(
    run: RunName,
    question: str,
    model: ModelName = None,
    grader: GraderName = None,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    price: PriceText = None,
    batch: Batch = False,
    as_json: Json = False,
) -> None:
    """Have a model answer a yes-or-no question about each trace, with evidence."""
    with quiet_stdout():
        answers = open_lab().ask(
            run,
            question,
            model=model,
            grader=grader,
            max_cost=max_cost,
            concurrency=concurrency,
            price=parse_price(price),
            batch=batch,
        )
    emit(as_json, answers.as_json(), answers, ok=answers.share is not None)


@app.command()
def attribute(
    before: str,
    after: str,
    only: Annotated[list[str] | None, typer.Option(help="Scenario ids, or DIMENSION=VALUE.")] = None,
    repeats: Annotated[int, typer.Option(help="Tries of each scenario under each system.")] = 5,
    grader: GraderName = None,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    as_json: Json = False,
) -> None:
    """Change one setting at a time, to find which fixed or broke each scenario."""
    with quiet_stdout():
        found = open_lab().attribute(
            before,
            after,
            grader=grader,
            only=only or None,
            repeats=repeats,
            max_cost=max_cost,
            concurrency=concurrency,
        )
    emit(as_json, found.as_json(), found)
