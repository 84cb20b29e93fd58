"""Users' thumbs on a run's traces."""

from tide_lab.records.rows import Row
from tide_lab.records.run import Run
from tide_lab.records.thumb import Thumb, ThumbStore
from tide_lab.suites.workspace import Workspace


def thumb_store(workspace: Workspace) -> ThumbStore:
    return ThumbStore(workspace.labels.folder)


def thumbed(run: Run) -> list[tuple[Row, Thumb]]:
    """Thumbs down first, and the newest first among them."""
    given = thumb_store(run.workspace).latest()
    found = [(row, given[row.hash]) for row in run.rows.values() if row.hash in given] if given else []
    return sorted(found, key=lambda pair: (pair[1].up, -pair[1].at.timestamp()))
