"""reports/index.html. It is made from the heads of the pages that are there, so a deleted page drops out."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import nbformat
from bs4 import BeautifulSoup
from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from tide_lab.display import page, theme
from tide_lab.display.markup import Html, render
from tide_lab.records import files
from tide_lab.records.base import utc_now
from tide_lab.reporting.exporting import outputs_of, to_html
from tide_lab.reporting.trend import Point, trend
from tide_lab.wording import counted

_HEAD_LINES, _NEWEST, _MOST_LINES = 12, 20, 4


class Entry(BaseModel):
    kind: str
    title: str = ""
    about: str = ""
    finding: str = ""
    no_content: bool = False
    stand_in: bool = False
    made: datetime = Field(default_factory=utc_now)
    rates: list[Point] = []


def entry_of(notebook: Any, name: str, no_content: bool) -> Entry:
    """From the page's headline and foot."""
    shown = [output.get("data", {}).get("text/html", "") for output in outputs_of(notebook)]
    top, foot = (
        BeautifulSoup(next((piece for piece in shown if mark in piece), ""), "html.parser")
        for mark in ('class="finding"', "data-rates=")
    )
    title, about, finding = (
        node.get_text() if (node := top.select_one(part)) else "" for part in ("h1", ".eyebrow", ".finding")
    )
    rates = [rate for node in foot.select("[data-rates]") for rate in json.loads(str(node["data-rates"]))]
    kind = name.replace("_", " ").capitalize()
    return Entry(
        kind=kind,
        title=title,
        about=about,
        finding=finding,
        no_content=no_content,
        stand_in=bool(foot.select("[data-stand-in]")),
        rates=rates,
    )


def write_index(root: Path) -> Path:
    index = root / "reports" / "index.html"
    index.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(index.with_name(".index.lock")):
        found = [(path.name, _read(path)) for path in index.parent.glob("*.html") if path != index]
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


def _read(path: Path) -> Entry:
    with path.open(encoding="utf-8", errors="replace") as file:
        head = "".join(file.readline() for _ in range(_HEAD_LINES))
    found = BeautifulSoup(head, "html.parser").select_one("meta[name=tide-lab-report][content]")
    try:
        return Entry.model_validate_json(str(found["content"]) if found else "")
    except ValidationError:
        return Entry(kind="Page", title=path.stem, made=datetime.fromtimestamp(path.stat().st_mtime, UTC))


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
