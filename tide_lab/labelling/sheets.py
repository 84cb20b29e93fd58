"""Labels as rows of a spreadsheet: a blind sheet to fill in, and what its cells mean when it comes back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from tide_lab.errors import TideError
from tide_lab.exchange.tables import read_flag, write_table
from tide_lab.exchange.transcript import tool_outputs, transcript
from tide_lab.records.base import digest
from tide_lab.records.label import OVERALL, Label, LabelSet
from tide_lab.records.trace import Trace

_CELL = 30_000  # characters; a workbook's cell holds 32,767
_WIDTHS = {"question": 18, "conversation": 90, "label": 10, "note": 40, "tool": 70}
_LINE_HEIGHT, _TALLEST = 15, 409  # points


def row_id(label_set: str | None, question: str, content: str) -> str:
    """An opaque id for a trace in a set. The letter stops a spreadsheet making it a number."""
    return f"t{digest([label_set, question, content])[:12]}"


def word_for(verdict: str, question: str) -> str:
    return verdict if question == OVERALL else {"fail": "yes", "pass": "no"}.get(verdict, verdict)


def read_verdict(text: str, question: str) -> Literal["pass", "fail", "defer"] | None:
    """For one failure type, "yes" means that the trace has it, which is a fail. "Pass" is always a pass."""
    word = text.strip().casefold()
    if word in ("defer", "deferred", "d", "skip", "unsure", "?"):
        return "defer"
    if (flag := read_flag(text)) is None:
        return None
    literal = question == OVERALL or word in ("pass", "passed", "p", "fail", "failed", "f")
    return "pass" if flag == literal else "fail"


def write_sheet(
    path: Path, drawn: LabelSet, traces: Iterable[Trace], own: dict[str, Label], labeller: str, by: str
) -> Path:
    """`own` is what this labeller has said already, by content hash."""
    import pandas as pd

    if path.exists():
        raise TideError(f"{path} is already there, and may hold labels; pick another name, or remove it")
    asked = "Does this answer pass? Write pass, fail or defer."
    if drawn.question != OVERALL:
        asked = f"Does it have the failure “{drawn.question}”? Write yes, no or defer."
    rows = []
    for trace in traces:
        label = own.get(trace.hash)
        rows.append(
            {
                "id": row_id(drawn.name, drawn.question, trace.hash),
                "question": asked,
                **_cells("conversation", transcript(trace, outputs=False)),
                "label": word_for(label.verdict, drawn.question) if label else "",
                "note": label.note if label else "",
                **_cells("tool results", tool_outputs(trace)),
                "labeller": labeller,
                "by": by,
            }
        )
    write_table(path, pd.DataFrame(rows))
    if path.suffix.lower() == ".xlsx":
        _format_workbook(path, [word_for(verdict, drawn.question) for verdict in ("pass", "fail", "defer")])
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


def write_labels(path: Path, labels: list[Label]) -> Path:
    import pandas as pd

    plain = ["note", "labeller", "by", "ruling", "blind", "label_set"]
    rows = [
        [
            row_id(x.label_set, x.question, x.hash),
            x.run,
            x.scenario,
            x.repeat,
            x.question,
            word_for(x.verdict, x.question),
            *(getattr(x, name) for name in plain),
            x.at.isoformat(),
        ]
        for x in labels
    ]
    columns = ["id", "run", "scenario", "repeat", "question", "label", *plain, "at"]
    return write_table(path, pd.DataFrame(rows, columns=columns))
