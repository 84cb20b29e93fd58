"""`tide-lab household grade` and `selftest`."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tide_lab as tl

from ..grading.attempt import LOG, PLAN, GradingError, read_answers
from ..serving import FOLDER, WORKSPACE

if TYPE_CHECKING:
    from ..grading.grade import Answers, Grade

PAGES = WORKSPACE / "data" / "household" / "pages"  # they quote the key, so they stay out of reports/
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]


def grade(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="A run of the household suite.")] = None,
    plan: Annotated[Path | None, typer.Option(help="A plan's file, in place of a run.")] = None,
    log: Annotated[Path | None, typer.Option(help="That attempt's log, which names its world.")] = None,
    world: Annotated[
        Path | None, typer.Option(help="That world's folder, if it is not in the workspace.")
    ] = None,
    panel: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="A judge; give two families.")
    ] = None,
    max_cost: Annotated[float | None, typer.Option(metavar="DOLLARS", help="The cap on the judges.")] = None,
    answers: Annotated[str | None, typer.Option(help="In the judges' place: yes, no or a JSON file.")] = None,
    as_json: Json = False,
) -> None:
    """Grade a run's attempts, or one plan and its log, and write a page for each."""
    if bool(run) == bool(plan or log or world):
        raise tl.TideError("give a run's name, or else --plan FILE and --log FILE")
    if not run and not log:
        raise tl.TideError("--log is missing; it carries the world's id, and there is no default key")
    if panel and (answers or world):
        raise tl.TideError(
            "--panel takes no --answers, and needs the world in the workspace in place of --world"
        )
    try:
        fixed = read_answers(answers) if answers else None
        files = {name: tl.read_text(path) for name, path in ((PLAN, plan), (LOG, log)) if path}
    except GradingError as refusal:
        raise tl.TideError(str(refusal)) from None
    lab = tl.Lab(WORKSPACE)
    if log:
        from ..rubric import as_items, grade_files

        graded = grade_files(files, world, str(log), fixed)
        if not panel:
            card = tl.Scorecard.of(as_items(graded), graded.answers)
            result = _result((plan or log).name, PAGES / f"{log.stem}.html", card, graded, [])
            typer.echo(json.dumps(result, indent=2) if as_json else _summary(result, in_full=True))
            return
    opened = lab.runs[run] if run else lab.import_traces([_as_trace(files)], suite=FOLDER.name)
    if opened.info.suite != FOLDER.name:
        raise tl.TideError(f"'{run}' is not a run of {FOLDER.name}; import it with --suite {FOLDER.name}")
    try:
        judged = lab.judge(opened, panel=panel, max_cost=max_cost) if panel else None
    except tl.TideError:
        if log:  # the run was made a moment ago, from files that are still there
            shutil.rmtree(lab.path / "runs" / opened.name)
        raise
    results, moved, ungraded = _grade_run(lab, opened, fixed)
    if as_json:
        whole = {
            "run": opened.name,
            "attempts": results,
            "moved": [x.as_json() for x in moved],
            "ungraded": ungraded,
        }
        typer.echo(json.dumps(results[0] | {"run": opened.name} if log else whole, indent=2))
    else:
        told = [_summary(result, in_full=len(results) == 1) for result in results]
        told += [f"{name} is not graded: {why}" for name, why in ungraded.items()]
        told += [f"Moved since the last grade: {move}" for move in moved]
        typer.echo("\n".join([*told, repr(judged) if judged else f"The pages are in {PAGES / opened.name}"]))
    if ungraded or (judged and judged.tally.unscored):
        raise typer.Exit(1)


def _as_trace(files: dict[str, str]) -> "tl.Trace":
    """A panel's answers and rulings are kept with a run, so loose files become one."""
    turn = {"user": "Hand in the plan.", "answer": f"It is in {PLAN}."}
    return tl.Trace.model_validate({"scenario": "handed-in", "turns": [turn], "files": files})


def _grade_run(
    lab: "tl.Lab", run: "tl.Run", fixed: "Answers"
) -> tuple[list[dict[str, Any]], list[Any], dict[str, str]]:
    from ..rubric import grade_files
    from .page import file_name

    said = (lambda item: fixed.get(item.id.removeprefix("true-"))) if isinstance(fixed, dict) else fixed
    cards, results, ungraded = lab.scorecards(run, answers=said, lenient=True), [], {}
    for trace in run.traces():
        name, card = f"{trace.scenario}@{trace.repeat}", cards.get((trace.scenario, trace.repeat))
        notes = [f"The attempt ended early ({trace.fault.kind}): {trace.fault.detail}"] if trace.fault else []
        if trace.dimensions.get("harness") == "scripted" or any(call.stand_in for call in trace.model_calls):
            notes.append("A script played this attempt. It says nothing about any model.")
        try:
            graded = grade_files(trace.files, answers=fixed)
        except tl.TideError as error:
            ungraded[name] = str(error)
            continue
        if card is None:
            ungraded[name] = " ".join([*notes[:1], f"See `tide-lab show {run.name}`."])
        else:
            results.append(
                _result(name, PAGES / run.name / file_name(trace.scenario, trace.repeat), card, graded, notes)
            )
    if ungraded and not results:
        raise tl.TideError("{} cannot be graded: {}".format(*next(iter(ungraded.items()))))
    return results, [] if ungraded else lab.regrade(run).moved, ungraded


def _result(name: str, page: Path, card: "tl.Scorecard", graded: "Grade", notes: list[str]) -> dict[str, Any]:
    """The script's grade, with whatever the panel has settled since."""
    from .page import write_page

    settled = {x: mark.status == "pass" for x, mark in card.marks.items() if mark.status in ("pass", "fail")}
    result = replace(graded, answers=settled).as_json()
    for check in result["checks"]:
        mark = card.marks[check["id"]]
        check |= {"status": mark.status, "decided_by": mark.decided_by, "explanation": mark.explanation}
    return {
        "attempt": name,
        **result,
        "notes": notes,
        "page": str(write_page(page, name, card, graded, notes)),
    }


def _summary(result: dict[str, Any], in_full: bool) -> str:
    low, high, counted = result["reward"], result["reward_high"], [x for x in result["checks"] if x["weight"]]
    true = [check["passed"] for check in result["checks"] if not check["weight"]]
    lost = [check for check in counted if check["passed"] is False]
    fixed = any(check["decided_by"] == "fixed answer" for check in counted)
    reward = f"{low:.1%} to {high:.1%}" if high > low else f"{low:.1%}"
    head = (
        f"{result['attempt']}: {reward}. "
        f"{len(lost)} of {len(counted)} checks failed, {result['unjudged']} open"
        f"{', with the answers fixed' if fixed else ''}. "
        f"At the true figures, {true.count(True)} of {len(true)} results pass, "
        f"for {'at least ' if high > low else ''}{result['true_reward']:.1%}."
    )
    if not in_full:
        scripted = any(note.startswith("A script") for note in result["notes"])
        return f"{head} (A script.)" if scripted else head
    reasons = [f"{check['id']}: {' '.join(check['explanation'].split())}".rstrip(": ") for check in lost]
    if len({check["explanation"] for check in lost}) == 1 < len(lost):
        reasons = [lost[0]["explanation"]]
    copied = [f"Copied: {x['what']}, {x['figure']}, from “{x['quotation']}”" for x in result["copied"]]
    return "\n  ".join([head, *result["notes"], *result["unread"], *copied, *reasons, result["page"]])


def selftest(
    seed: Annotated[int, typer.Option(help="0 is the default world; any other is a variant.")] = 0,
    as_json: Json = False,
) -> None:
    """Test the grader on scripted attempts, good and bad, with the judges' answers fixed."""
    from ..building.build import build
    from .selftest import selftest as run_selftest

    report = run_selftest(build(seed, WORKSPACE))
    typer.echo(json.dumps(report.as_json(), indent=2) if as_json else report)
    if report.problems:
        raise typer.Exit(1)
