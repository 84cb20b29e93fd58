"""The commands of the judges."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tide_lab.commands import (
    Concurrency,
    Json,
    MaxCost,
    ModelName,
    PriceText,
    RunName,
    Scheduler,
    SuiteName,
    emit,
    open_lab,
    parse_price,
    quiet_stdout,
)

app = typer.Typer()
judges = typer.Typer(
    no_args_is_help=True, help="Tune, freeze and certify judges, and rule on a panel's disagreements."
)
app.add_typer(judges, name="judges")

JudgeName = Annotated[
    str | None,
    typer.Option(help="One of the suite's judges, by default the first; or reference, faithful or policy."),
]
Owner = Annotated[
    str | None, typer.Argument(metavar="[SUITE]", help="By default, the only one with a judge.")
]
Batch = Annotated[
    bool, typer.Option("--batch", help="Use the Message Batches API: half the price, within a day.")
]


@app.command()
def judge(
    runs: Annotated[list[str], typer.Argument(metavar="RUN…")],
    judge: JudgeName = None,
    model: ModelName = None,
    panel: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="A judge of the rubric's panel; repeat it for each."),
    ] = None,
    suite: SuiteName = None,
    max_cost: MaxCost = None,
    concurrency: Concurrency = None,
    price: PriceText = None,
    batch: Batch = False,
    asking: Annotated[int, typer.Option(help="1 asks again, to measure the judge against itself.")] = 0,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Judge runs blind, shuffled together."""
    with quiet_stdout():
        judged = open_lab(scheduler).judge(
            runs,
            judge=judge,
            model=model,
            suite=suite,
            max_cost=max_cost,
            concurrency=concurrency,
            price=parse_price(price),
            panel=panel or (),
            batch=batch,
            asking=asking,
        )
    emit(as_json, judged.as_json(), judged, ok=judged.complete)


@app.command()
def regrade(run: RunName, as_json: Json = False) -> None:
    """Grade a run by today's rubric, and say which traces moved and why. It is free."""
    with quiet_stdout():
        regraded = open_lab().regrade(run)
    emit(as_json, regraded.as_json(), regraded)


@judges.command("list")
def list_judges(
    suite: Annotated[str | None, typer.Argument(metavar="[SUITE]")] = None, as_json: Json = False
) -> None:
    """Each version of each judge, with its standing."""
    with quiet_stdout():
        rows: Any = open_lab().judges(suite).to_dict("records")
    emit(as_json, rows, "\n".join(map(_line, rows)) or "No suite has a judge.")


def _line(row: dict[str, Any]) -> str:
    model = "an offline stand-in, not a model" if row["stand_in"] else row["model"]
    stage = row["stage"] + (", so provisional" if row["standing"] == "provisional" else "")
    test = f"\n  {'In-sample' if row['in_sample'] else 'Test'}: {row['test']}" if row["test"] else ""
    current = "; as in suite.toml" if row["current"] else ""
    return f"{row['suite']} {row['name']} {row['fingerprint'][:8]} ({model}{current}): {stage}{test}"


@judges.command()
def tune(
    suite: Owner = None,
    judge: JudgeName = None,
    model: ModelName = None,
    max_cost: MaxCost = None,
    price: PriceText = None,
    batch: Batch = False,
    revise: Annotated[
        bool, typer.Option("--revise", help="Propose a new brief from the train split, and score it on dev.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Judge the dev split, and show each disagreement with both critiques."""
    with quiet_stdout():
        tuned = open_lab().tune(
            suite,
            judge=judge,
            model=model,
            max_cost=max_cost,
            price=parse_price(price),
            batch=batch,
            revise=revise,
        )
    emit(as_json, tuned.as_json(), tuned, ok=not tuned.unscored)


@judges.command()
def freeze(
    suite: Owner = None, judge: JudgeName = None, model: ModelName = None, as_json: Json = False
) -> None:
    """Declare this version of a judge finished."""
    with quiet_stdout():
        frozen = open_lab().freeze(suite, judge=judge, model=model)
    emit(as_json, frozen.as_json(), frozen)


@judges.command()
def certify(
    suite: Owner = None,
    judge: JudgeName = None,
    model: ModelName = None,
    max_cost: MaxCost = None,
    price: PriceText = None,
    batch: Batch = False,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only give its chance; use no test label.")
    ] = False,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Use the test split though it is unlikely to pass.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Test a frozen judge on the test split, once. Exits 1 unless it is certified."""
    with quiet_stdout():
        result = open_lab().certify(
            suite,
            judge=judge,
            model=model,
            max_cost=max_cost,
            price=parse_price(price),
            batch=batch,
            estimate=estimate,
            anyway=anyway,
        )
    emit(as_json, result.as_json(), result, ok=estimate or result.stage == "certified")


@judges.command("splits", hidden=True)  # its name in the first release
@judges.command()
def disagreements(
    run: RunName,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a TOML file to fill in.")] = None,
    as_json: Json = False,
) -> None:
    """List the questions on which the judges of a run's panel disagree."""
    with quiet_stdout():
        found = open_lab().disagreements(run)
        if out:
            found.write(out)
    cure = (
        f"Fill in {out}, then run `tide-lab judges rule {run} {out}`."
        if out
        else "To rule on them, add --out FILE."
    )
    emit(as_json, found.as_json(), f"{found!r}\n{cure}" if found.waiting else repr(found))


@judges.command()
def rule(run: RunName, file: Path, as_json: Json = False) -> None:
    """Keep the rulings written in a file."""
    with quiet_stdout():
        lab = open_lab()
        kept, summary = lab.rule(run, file), lab.runs[run].summary("rubric")
    emit(as_json, summary.as_json() | {"rulings": kept}, f"Rulings kept: {kept}.\n{summary}")
