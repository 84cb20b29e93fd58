"""reports/index.html. It lists the pages that are in the folder, so a deleted page drops out."""

from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock

from tide_lab.display import page, theme
from tide_lab.display.markup import Html, render
from tide_lab.records import files
from tide_lab.reporting.entries import Entry, read_entry
from tide_lab.reporting.exporting import to_html
from tide_lab.reporting.trend import Point, trend
from tide_lab.wording import counted

_NEWEST, _MOST_LINES = 20, 4


def write_index(root: Path) -> Path:
    index = root / "reports" / "index.html"
    index.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(index.with_name(".index.lock")):
        found = [(path.name, read_entry(path)) for path in index.parent.glob("*.html") if path != index]
        found.sort(key=lambda pair: pair[1].made, reverse=True)
        cell = nbformat.v4.new_code_cell(
            outputs=[
                nbformat.v4.new_output(
                    "display_data",
                    {"text/html": piece._repr_html_()} if isinstance(piece, Html) else {theme.MIME: piece},
                )
                for piece in _pieces(root.name, found)
            ]
        )
        files.replace(index, to_html(nbformat.v4.new_notebook(cells=[cell]), f"Reports: {root.name}"))
    return index


def _pieces(workspace: str, found: list[tuple[str, Entry]]) -> list[Any]:
    # A line has one suite and one kind of grader. Where reports differ on a run, the newest stands.
    lines: dict[tuple[str, str], dict[str, Point]] = {}
    for point in (point for _, entry in found for point in entry.rates):
        lines.setdefault((point.suite or point.name, point.grader), {}).setdefault(point.name, point)
    longest = sorted(lines.items(), key=lambda line: -len(line[1]))[:_MOST_LINES]
    lead = f"{counted(len(found), 'report')}, newest first. Each is one file, and opens with no network."
    pieces: list[Any] = [page.headline(lead, eyebrow=f"Tide Lab · {workspace}", title="Reports")]
    pieces += [trend(name, list(points.values())) for (name, _), points in longest if len(points) > 1]
    pieces.append(render("reporting/index.html", reports=found[:_NEWEST]))
    if older := found[_NEWEST:]:
        pieces.append(page.fold(f"{len(older):,} older", render("reporting/index.html", reports=older)))
    return pieces
