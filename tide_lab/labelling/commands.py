"""The commands that draw label sets, and take labels out to a page or a spreadsheet and back."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tide_lab.commands import Json, RunName, emit, open_lab, quiet_stdout

app = typer.Typer()
labels = typer.Typer(no_args_is_help=True, help="Draw traces to label; send labels out and take them back.")
app.add_typer(labels, name="labels")

File = Annotated[Path, typer.Argument(metavar="FILE", help="A .csv or .xlsx file.")]
SetName = Annotated[str, typer.Argument(metavar="SET", help="A label set, or a run for all its traces.")]
Labeller = Annotated[str | None, typer.Option(metavar="NAME", help="Whose labels they are.")]
ByModel = Annotated[bool, typer.Option("--by-model", help="The labeller is a model, not a person.")]
Question = Annotated[str, typer.Option(help="overall, or the name of a failure type.")]


@labels.command()
def draw(
    run: RunName,
    after: Annotated[
        str | None, typer.Argument(help="A second run: draw the same scenarios from both.")
    ] = None,
    sample: Annotated[int | None, typer.Option(help="How many traces of each run; by default, all.")] = None,
    by: Annotated[
        str | None, typer.Option(help="A dimension, verdict, disagreement or thumb; else at random.")
    ] = None,
    question: Question = "overall",
    judge: Annotated[str | None, typer.Option(help="Whose verdicts, for verdict and disagreement.")] = None,
    among: Annotated[str, typer.Option(metavar="NAME,NAME", help="The people to share it among.")] = "",
    overlap: Annotated[float, typer.Option(help="The share that all of them label.")] = 0.2,
    seed: int = 0,
    name: Annotated[str | None, typer.Option(help="A name for the set.")] = None,
    owner: Annotated[str | None, typer.Option(help="Who settles disagreements; by default, you.")] = None,
    new_question: Annotated[
        bool, typer.Option("--new-question", help="The question is new, though spelt like a known one.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Draw a set of traces to label, and record how it was drawn."""
    from tide_lab.labelling.labels import set_progress

    with quiet_stdout():
        lab = open_lab()
        drawn = lab.draw(
            run,
            sample,
            after=after,
            by=by,
            question=question,
            judge=judge,
            among=among,
            overlap=overlap,
            seed=seed,
            name=name,
            owner=owner,
            new_question=new_question,
        )
    row = set_progress(lab.workspace.labels, drawn)
    emit(as_json, row, _line(row))


@labels.command()
def sets(as_json: Json = False) -> None:
    """List the label sets, and how far each has come."""
    rows = open_lab().label_sets().to_dict("records")
    emit(
        as_json,
        rows,
        "\n".join(map(_line, rows)) or "No label sets yet; draw one with `tide-lab labels draw RUN`.",
    )


@labels.command()
def page(
    label_set: SetName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An .html file.")],
    labeller: Annotated[str, typer.Option(metavar="NAME", help="Whose share to write.")],
    by_model: ByModel = False,
    as_json: Json = False,
) -> None:
    """Write a blind, offline page in which someone can label with nothing installed."""
    path = open_lab().label_page(label_set, file, labeller=labeller, by_model=by_model)
    emit(as_json, {"path": path}, path)


@labels.command()
def sheet(
    label_set: SetName,
    file: File,
    labeller: Labeller = None,
    by_model: ByModel = False,
    as_json: Json = False,
) -> None:
    """Write a blind spreadsheet for someone to fill in."""
    path = open_lab().label_sheet(label_set, file, labeller=labeller, by_model=by_model)
    emit(as_json, {"path": path}, path)


@labels.command("import")
def import_(
    file: File,
    labeller: Labeller = None,
    by_model: ByModel = False,
    run: Annotated[
        str | None, typer.Option(help="For a table of your own: the run that it is about.")
    ] = None,
    question: Question = "overall",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Take even rows whose label has been changed since.")
    ] = False,
    sampling: Annotated[
        str | None, typer.Option(help="For a table of your own: random or census, if its rows are that.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Take in the labels of a page or a spreadsheet: all of them, or none if a row is wrong."""
    done = open_lab().import_labels(
        file,
        labeller=labeller,
        by_model=by_model,
        run=run,
        question=question,
        overwrite=overwrite,
        sampling=sampling,
    )
    emit(as_json, vars(done), done)


@labels.command()
def export(
    file: File,
    run: Annotated[str | None, typer.Option(help="Only the labels that hold for this run.")] = None,
    as_json: Json = False,
) -> None:
    """Write everyone's labels as a table."""
    path = open_lab().export_labels(file, run=run)
    emit(as_json, {"path": path}, path)


def _line(row: dict[str, Any]) -> str:
    left = "".join(f"; {name} has {count} to do" for name, count in row["left"].items())
    by_model = f"{row['model_labelled']} model-labelled only, " if row["model_labelled"] else ""
    return (
        "{name}: {traces} of {frame} traces of {run} ({method}; question: {question}); "
        "{labelled} labelled by people, {by_model}{disputed} disputed".format(**row, by_model=by_model)
    ) + left


@app.command()
def thumbs(
    file: Annotated[Path, typer.Argument(help="A table of trace id, up or down, and comment.")],
    run: Annotated[str | None, typer.Option(help="By default, any imported or recorded run.")] = None,
    as_json: Json = False,
) -> None:
    """Attach users' thumbs to real traces, which then come first in the labelling queue."""
    done = open_lab().import_thumbs(file, run=run)
    emit(as_json, vars(done), done)
