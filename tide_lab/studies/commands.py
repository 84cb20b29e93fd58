"""The commands that compare runs, and measure noise and a judge's agreement."""

from pathlib import Path
from typing import Annotated

import typer

from tide_lab.commands import GraderName, Json, NoContent, RunName, SuiteName, emit, open_lab, quiet_stdout
from tide_lab.errors import TideError

_PASS_MARK = "Where scores are fractions, the lowest that passes."

app = typer.Typer()


@app.command()
def compare(
    before: str,
    after: str,
    grader: GraderName = None,
    anytime: Annotated[
        bool, typer.Option("--anytime", help="Use the test that holds if you add repeats and look again.")
    ] = False,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit 1 on a clear drop, a new tripwire or write, or no verdict.")
    ] = False,
    min_rate: Annotated[float | None, typer.Option(help="Gate on this pass rate too, such as 0.8.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Gate, and write JUnit XML.")] = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Gate, and write a summary.")] = None,
    as_json: Json = False,
) -> None:
    """Pair two runs by scenario, and say whether the change is more than noise."""
    with quiet_stdout():
        for stale in filter(None, (junit, markdown)):  # so that an error leaves no earlier pass behind
            if stale.is_file():
                stale.write_text("")
        found = open_lab().compare(before, after, grader=grader, anytime=anytime)
        gated = found.gate(min_rate) if gate or junit or markdown or min_rate is not None else None
    if gated is None:
        unrecorded = found.new_writes and found.runs[1].info.kind == "replay"
        return emit(as_json, found.as_json(), found, ok=found.verdict is not None and not unrecorded)
    gated.write(junit, markdown)
    emit(as_json, found.as_json() | {"gate": gated.as_json()}, f"{gated}\n{found}", ok=gated.passed)


@app.command()
def variance(
    run: RunName,
    grader: GraderName = None,
    detect: Annotated[float, typer.Option(help="The change to plan for: 0.1 is a gain of 10 points.")] = 0.1,
    pass_mark: Annotated[float, typer.Option(help=_PASS_MARK)] = 1,
    as_json: Json = False,
) -> None:
    """Say how much a run's repeats differ, and what change the suite can detect."""
    with quiet_stdout():
        study = open_lab().variance(run, grader=grader, pass_mark=pass_mark)
        plan = study.plan(detect)
    ways = [
        f"{way['scenarios']:,} × {way['repeats']}"
        + (f" (${way['cost_usd']:,.2f})" if way["cost_usd"] else "")
        for way in plan
    ]
    least = "" if study.noise else "at least "
    needs = (
        f"\n  To detect {detect * 100:+g} points takes {least}these scenarios × repeats: {', '.join(ways)}."
    )
    emit(as_json, study.as_json() | {"plan": plan}, f"{study}{needs if ways else ''}", ok=study.scored)


@app.command()
def agreement(
    table: Annotated[Path, typer.Argument(help="CSV, TSV, xlsx or Parquet, a row an answer; or a run.")],
    human: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="People's labels, by default human; several, with commas."),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The verdicts, by default judge; several, with commas."),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Each row's task or scenario, or none; guessed by name."),
    ] = None,
    sampling: Annotated[
        str, typer.Option(help="How the labelled rows were drawn: balanced or random.")
    ] = "balanced",
    pass_mark: Annotated[float | None, typer.Option(help=_PASS_MARK)] = None,
    as_json: Json = False,
) -> None:
    """Say how well a judge agrees with people's labels, and correct its pass rate."""
    lab = open_lab()
    if not table.is_file() and str(table).partition("@")[0] in lab.workspace.run_names():
        study = lab.agreement(str(table), human=human, judge=judge, pass_mark=pass_mark)
    else:
        study = lab.agreement(
            table=table, human=human, judge=judge, cluster=cluster, sampling=sampling, pass_mark=pass_mark
        )
    if study.result is None and study.correction.alone is None:
        raise TideError(study.evidence.missing)
    emit(as_json, study.as_json(), study)


@app.command("try-models")
def try_models(
    model: Annotated[list[str], typer.Option(help="anthropic:MODEL or openai:MODEL; give it for each.")],
    run: Annotated[str | None, typer.Argument(help="By default, the nightly baseline.")] = None,
    repeats: Annotated[int | None, typer.Option(help="By default, as many as were recorded.")] = None,
    max_cost: Annotated[
        float | None, typer.Option(metavar="DOLLARS", help="One cap for all the replays and the judging.")
    ] = None,
    suite: SuiteName = None,
    no_content: NoContent = False,
    as_json: Json = False,
) -> None:
    """Replay a run on several models: pass rate, regressions, cost and latency, side by side."""
    lab = open_lab()
    with quiet_stdout():
        frozen = run or str(lab.nightly_suite(suite).config.nightly.baseline)
        found = lab.try_models(frozen, ",".join(model), repeats=repeats, max_cost=max_cost, suite=suite)
        asked = {"runs": ",".join(found.names), "pairs": "first", "grader": found.grader.name}
        page = lab.report("round_comparison", no_content=no_content, **asked)
    emit(
        as_json,
        {"runs": found.as_json(), "notes": found.notes, "path": page},
        f"{found}\n{page}",
        ok=found.scored,
    )
