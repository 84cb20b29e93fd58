"""reports/index.html, and the links between pages. It lists what is in the folder, so a deleted page drops out."""

import re
from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock

from tide_lab.display import page, theme
from tide_lab.display.markup import Html, macros
from tide_lab.records import files
from tide_lab.reporting.entries import Entry, is_sample, read_entry, write_entry
from tide_lab.reporting.exporting import to_html
from tide_lab.reporting.trend import Point, trend
from tide_lab.wording import counted

Pages = list[tuple[str, Entry]]  # by file name, newest first
_NEWEST, _MOST_LINES, _MOST_LINKS = 20, 4, 6
_FOR_A_NEWCOMER = ["Cycle summary", "Run report"]
_LINKS = re.compile(r'<nav class="related">.*?</nav>', re.DOTALL)


def write_index(root: Path) -> Path:
    index = root / "reports" / "index.html"
    index.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(index.with_name(".index.lock")):
        found = [(path.name, read_entry(path)) for path in index.parent.glob("*.html") if path != index]
        found.sort(key=lambda pair: pair[1].made, reverse=True)
        for name, entry in found:
            _link(index.with_name(name), entry, found)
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


def _link(path: Path, entry: Entry, found: Pages) -> None:
    """Ends a page with links to the newest other pages on its runs. A copy without content links only to its like."""
    if not path.with_suffix(".json").exists():
        return
    related: dict[tuple[str, frozenset[str]], tuple[str, Entry]] = {}
    runs = set(entry.runs)
    for name, other in found:
        same_series = (
            other.kind == entry.kind and len(other.runs) > 1
        )  # such as every night against one baseline
        if name != path.name and other.no_content == entry.no_content and not same_series:
            shared = runs.intersection(other.runs)
            if shared:
                related.setdefault((other.kind, frozenset(shared)), (name, other))
    links = sorted(related.values(), key=lambda pair: _rank(pair[1]))[:_MOST_LINKS]
    if (names := [name for name, _ in links]) != entry.links:
        html = str(macros("reporting/index.html").related(links, not entry.no_content)).strip()
        files.replace(path, _LINKS.sub(lambda _: html, path.read_text(encoding="utf-8")))
        write_entry(path, entry.model_copy(update={"links": names}))


def _rank(entry: Entry) -> tuple[bool, bool, bool, int]:
    """Lowest for the page that a newcomer should read first."""
    kind = _FOR_A_NEWCOMER.index(entry.kind) if entry.kind in _FOR_A_NEWCOMER else len(_FOR_A_NEWCOMER)
    return entry.stand_in, entry.on_samples, entry.no_content, kind


def _pieces(workspace: str, found: Pages) -> list[Any]:
    parts = macros("reporting/index.html")
    lead = f"{counted(len(found), 'report')}, newest first. Each is one file, and opens with no network."
    pieces: list[Any] = [page.headline(lead, eyebrow=f"Tide Lab · {workspace}", title="Reports")]
    start = sorted(found, key=lambda pair: _rank(pair[1]))[:1]
    pieces.append(Html(parts.listed(start, True)))
    for samples, heading in ((False, "Your runs"), (True, "The samples that come with Tide Lab")):
        own = [pair for pair in found if pair[1].on_samples == samples and pair not in start]
        points = [point for _, entry in found for point in entry.rates if is_sample(point.name) == samples]
        if (charts := _trends(points)) or own:
            pieces += [page.section(heading), *charts, Html(parts.listed(own[:_NEWEST]))]
        if older := own[_NEWEST:]:
            pieces.append(page.fold(f"{len(older):,} older", Html(parts.listed(older))))
    return pieces


def _trends(points: list[Point]) -> list[dict[str, Any]]:
    """A line has one suite and one kind of grader, and never joins a stand-in's runs to a model's.

    Where reports differ on a run, the newest stands.
    """
    lines: dict[tuple[str, str, bool], dict[str, Point]] = {}
    for point in points:
        line = lines.setdefault((point.suite or point.name, point.grader, point.stand_in), {})
        line.setdefault(point.name, point)
    longest = sorted(lines.items(), key=lambda line: -len(line[1]))[:_MOST_LINES]
    return [trend(key[0], list(line.values())) for key, line in longest if len(line) > 1]
