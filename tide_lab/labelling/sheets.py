"""Labels as rows of a spreadsheet: a blind sheet to fill in, and the export of everyone's labels."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange.tables import read_table, write_table
from tide_lab.exchange.transcript import tool_outputs, transcript
from tide_lab.labelling.policy import Policy
from tide_lab.labelling.questions import question_for, word_for
from tide_lab.records.base import digest
from tide_lab.records.label import Label, LabelSet
from tide_lab.records.run import Run
from tide_lab.records.trace import Trace

_CELL = 30_000  # characters; a workbook's cell holds 32,767
_WIDTHS = {"question": 18, "conversation": 90, "label": 10, "note": 40, "tool": 70, "policy": 90}
_LINE_HEIGHT, _TALLEST = 15, 409  # points
_EDITABLE = ["label", "note", "labeller", "by", "ruling"]
_EXPORT = ["id", "run", "scenario", "repeat", "question", *_EDITABLE, "blind", "label_set", "at"]


def row_id(label_set: str | None, question: str, content: str) -> str:
    """An opaque id for a trace in a set. The letter stops a spreadsheet making it a number."""
    return f"t{digest([label_set, question, content])[:12]}"


def write_sheet(
    path: Path,
    run: Run,
    drawn: LabelSet,
    traces: Iterable[Trace],
    own: dict[str, Label],
    labeller: str,
    by: str,
) -> Path:
    """`own` is what this labeller has said already, by content hash."""
    import pandas as pd

    if path.exists():
        raise TideError(f"{path} is already there, and may hold labels; pick another name, or remove it")
    question, policy = question_for(run, drawn.question), Policy(run, {run.name, *drawn.runs})
    runs = [run, *(Run(run.workspace, name) for name in drawn.runs[1:])]
    words = [answer.word.lower() for answer in question.answers]
    asked = f"{question.text} Write {', '.join(words[:-1])} or {words[-1]}.\n{question.meaning}".strip()
    rows = []
    for trace in traces:
        label = own.get(trace.hash)
        rows.append(
            {
                "id": row_id(drawn.name, drawn.question, trace.hash),
                "question": asked,
                **_cells("conversation", transcript(trace, outputs=False)),
                "label": word_for(label) if label else "",
                "note": label.note if label else "",
                **_cells("tool results", tool_outputs(trace)),
                **(_cells("policy", trace.system) if all(policy.may_show(r, trace) for r in runs) else {}),
                "labeller": labeller,
                "by": by,
                **({"at": label.at.isoformat()} if label else {}),
            }
        )
    write_table(path, pd.DataFrame(rows))
    if path.suffix.lower() == ".xlsx":
        _format_workbook(path, words)
    return path


def _cells(name: str, text: str) -> dict[str, str]:
    """A long text goes on in further columns."""
    starts = range(0, len(text) or 1, _CELL)
    return {f"{name} {n + 1}" if n else name: text[at : at + _CELL] for n, at in enumerate(starts)}


def _format_workbook(path: Path, words: list[str]) -> None:
    """Wraps the text, and gives the label a menu."""
    from openpyxl import load_workbook
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = load_workbook(path)
    sheet: Any = book.active
    menu = DataValidation(type="list", formula1=f'"{",".join(words)}"', allow_blank=True)
    sheet.add_data_validation(menu)
    for head, *cells in sheet.columns:
        head.font = Font(bold=True)
        sheet.column_dimensions[head.column_letter].width = _WIDTHS.get(head.value.split()[0], 15)
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            if head.value in ("label", "note"):
                cell.fill = PatternFill("solid", fgColor="FFF8E1")
                cell.number_format = "@"  # so that a note typed with = stays text
            if head.value == "label":
                menu.add(cell)
            if head.value == "conversation":
                lines = sum(
                    len(line) // _WIDTHS["conversation"] + 1 for line in (cell.value or "").split("\n")
                )
                sheet.row_dimensions[cell.row].height = min(_LINE_HEIGHT * (lines + 1), _TALLEST)
    book.save(path)


def write_labels(path: Path, labels: list[Label], history: list[Label]) -> Path:
    """It replaces a file only if that is an export which says nothing that `history` lacks."""
    import pandas as pd

    if path.exists() and path.stat().st_size and not _is_stored(path, history):
        raise TideError(f"{path} is already there, and may hold labels; pick another name, or remove it")
    return write_table(path, pd.DataFrame(map(_exported, labels), columns=_EXPORT))


def _exported(label: Label) -> dict[str, Any]:
    id = row_id(label.label_set, label.question, label.hash)
    return vars(label) | {"id": id, "label": word_for(label), "at": label.at.isoformat()}


def _is_stored(path: Path, history: list[Label]) -> bool:
    def said(row: dict[str, Any]) -> tuple[str, ...]:
        return tuple(" ".join(str(row[name]).casefold().split()) for name in ("id", *_EDITABLE))

    try:
        table = read_table(path)
    except TideError:
        return False
    stored = {said(_exported(label)) for label in history}
    return list(table.columns) == _EXPORT and all(said(row.cells) in stored for row in table.rows)
