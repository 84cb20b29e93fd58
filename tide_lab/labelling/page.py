"""The labeller as one offline HTML file, for someone who has nothing installed."""

from pathlib import Path

from tide_lab.display.markup import render
from tide_lab.display.widget import script, styles
from tide_lab.errors import TideError
from tide_lab.labelling.queue import LabelQueue
from tide_lab.labelling.sheets import row_id
from tide_lab.records import files
from tide_lab.records.base import digest

_MARK = '<meta name="generator" content="Tide Lab labelling page">'


def write_page(path: Path, queue: LabelQueue) -> Path:
    """It holds each trace's conversation, an opaque id and this labeller's own labels, and nothing else of the run."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise TideError(f"{path} would be a web page; end its name in .html")
    if path.exists() and _MARK.encode() not in path.read_bytes():
        raise TideError(f"{path} is already there, and is not a labelling page; pick another name")
    drawn, traces = queue.drawn, []
    for place, item in enumerate(queue.items):
        label = queue.given.get(place)
        own = label and label.model_dump(include={"verdict", "level", "note"}) | {
            "at": label.at.timestamp() * 1000
        }
        traces.append(
            {
                "id": row_id(drawn.name, drawn.question, item.hash),
                "html": queue.blind_view(place),
                "label": own,
            }
        )
    work = {
        "key": digest([drawn.name, drawn.created.isoformat(), queue.labeller]),
        "about": queue.question.as_json() | {"labeller": queue.labeller, "by": queue.by, "ruling": False},
        "traces": traces,
    }
    html = render(
        "labelling/page.html",
        mark=_MARK,
        work=work,
        styles=styles("display/widget.css", "labelling/labeller.css"),
        script=script("labelling/labeller.js", "labelling/page.js"),
    )
    files.replace(path, html.body)
    return path
