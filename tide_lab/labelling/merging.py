"""Whether an imported row is news, or an old copy of a label that has been changed since."""

from collections.abc import Sequence
from typing import Literal

from tide_lab.records.label import Label

PAGE = "a labelling page, at "  # starts the source of a label that came from one
Outcome = Literal["new", "known", "outdated"]


def said(label: Label) -> tuple[str, int | None, str]:
    """All that a row says, less the white space that a spreadsheet may rewrite."""
    return label.verdict, label.level, " ".join(label.note.split())


def outcome(label: Label, lines: Sequence[Label], written_from: str) -> Outcome:
    """`lines` are this labeller's on this trace, oldest first. `written_from` dates a pre-filled row.

    A page dates its rows, so the later label stands. A sheet does not: a row that repeats an earlier line is news
    only if it was edited since the sheet was written or last imported.
    """
    if not lines:
        return "known" if label.verdict == "withdrawn" else "new"
    same = said(label) == said(lines[-1])
    if (label.source or "").startswith(PAGE):
        if label.at > lines[-1].at and all(line.source != label.source for line in lines):
            return "new"  # even if it says the same, so that a file saved between the two cannot replace it
        return "known" if same else "outdated"
    if same:
        return "known"
    if said(label) not in map(said, lines):
        return "new"
    held = [line for line in lines if line.source == label.source or line.at.isoformat() == written_from]
    return "new" if held and said(held[-1]) != said(label) else "outdated"
