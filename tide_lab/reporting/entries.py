"""What the index says of each report. It is stored as NAME.json, beside NAME.html."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from pydantic import BaseModel, Field, ValidationError

from tide_lab.display.markup import INDEX_MIME
from tide_lab.records import files
from tide_lab.records.base import utc_now
from tide_lab.reporting.exporting import outputs_of
from tide_lab.reporting.trend import Point
from tide_lab.suites.scaffold import SHIPPED

_HEAD_LINES = 12


class Entry(BaseModel):
    kind: str
    title: str = ""
    about: str = ""
    finding: str = ""
    no_content: bool = False
    stand_in: bool = False
    made: datetime = Field(default_factory=utc_now)
    rates: list[Point] = []
    runs: list[str] = []
    parameters: str | None = None  # a digest of what the notebook was given
    links: list[str] | None = None  # the pages that it links to; None until the index has seen it

    @property
    def on_samples(self) -> bool:
        runs = self.runs or [point.name for point in self.rates]
        return bool(runs) and all(map(is_sample, runs))


@cache
def is_sample(run: str) -> bool:
    return run.startswith("sample-") and (SHIPPED / "runs" / run.partition("@")[0]).is_dir()


def index_data(notebook: Any) -> dict[str, Any]:
    """The rates that `page.foot` put in an executed notebook's outputs."""
    found = (output.get("data", {}).get(INDEX_MIME) for output in outputs_of(notebook))
    return next(filter(None, found), {})


def headline_text(notebook: Any) -> dict[str, str]:
    """The words of the page's headline as it is published, so without what `--no-content` withheld."""
    shown = (output.get("data", {}).get("text/html", "") for output in outputs_of(notebook))
    top = BeautifulSoup(next((piece for piece in shown if 'class="finding"' in piece), ""), "html.parser")
    parts = {"title": "h1", "about": ".eyebrow", "finding": ".finding"}
    return {key: node.get_text() for key, part in parts.items() if (node := top.select_one(part))}


def write_entry(page: Path, entry: Entry) -> None:
    files.replace(page.with_suffix(".json"), entry.model_dump_json(indent=1))


def read_entry(page: Path) -> Entry:
    """A page with no readable entry is listed by its name."""
    stored = page.with_suffix(".json")
    try:
        return Entry.model_validate_json(stored.read_bytes() if stored.exists() else _from_head(page))
    except ValidationError:
        return Entry(kind="Page", title=page.stem, made=datetime.fromtimestamp(page.stat().st_mtime, UTC))


def _from_head(page: Path) -> str:
    """Version 0.1.0 kept a page's entry in a meta tag."""
    with page.open(encoding="utf-8", errors="replace") as file:
        head = "".join(file.readline() for _ in range(_HEAD_LINES))
    found = BeautifulSoup(head, "html.parser").select_one("meta[name=tide-lab-report][content]")
    return str(found["content"]) if found else ""
