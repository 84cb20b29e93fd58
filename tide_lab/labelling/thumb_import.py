"""Takes thumbs in, one at a time or from a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tide_lab.errors import TideError
from tide_lab.exchange.tables import plain_name, read_flag, read_table
from tide_lab.exchange.tables.cells import quoted
from tide_lab.labelling.queue import masking_rules
from tide_lab.labelling.thumbs import thumb_store
from tide_lab.masking.masker import mask_text
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.base import digest
from tide_lab.records.rows import Row
from tide_lab.records.run import Run
from tide_lab.records.thumb import Thumb
from tide_lab.suites.workspace import Workspace
from tide_lab.wording import counted

_NAMES = {
    "id": ("trace id", "trace", "scenario", "conversation id", "id"),
    "thumb": ("thumb", "thumbs", "up or down", "up/down", "vote", "rating", "feedback", "score", "value"),
    "comment": ("comment", "comments", "note", "notes", "reason", "text", "feedback"),
    "repeat": ("repeat",),
}
_UP = ("up", "thumbup", "thumbsup", "upvote", "like", "liked", "good", "positive", "helpful")
_DOWN = ("down", "thumbdown", "thumbsdown", "downvote", "dislike", "disliked", "bad", "negative", "unhelpful")
_SIGNS = {"+": True, "+1": True, "-": False, "-1": False, "-1.0": False}


@dataclass(frozen=True)
class ImportedThumbs:
    added: int
    unchanged: int
    blank: int
    unknown: list[str]  # ids that no trace has
    runs: list[str]

    def __repr__(self) -> str:
        said = f"{counted(self.added, 'thumb')} added; {self.unchanged:,} already known, {self.blank:,} left blank."
        if self.unknown:
            said += (
                f" No trace here has {counted(len(self.unknown), 'id')}, such as {quoted(self.unknown[0])}; "
                "import those traces, then this file again."
            )
        return said + "".join(f" They come first in lab.label({name!r})." for name in self.runs)


def thumb_on(run: Run, row: Row, up: bool, comment: str, rules: MaskingRules) -> Thumb:
    """A comment is a real user's, so it is masked even where the suite's own data is invented."""
    comment = mask_text(comment.strip(), rules.model_copy(update={"enabled": True}))
    return Thumb(
        hash=row.hash, up=up, comment=comment, run=run.name, scenario=row.scenario, repeat=row.repeat
    )


def import_thumbs(workspace: Workspace, path: Path, runs: Sequence[Run]) -> ImportedThumbs:
    """All of the table, or none if a row is wrong. Where a trace has several rows, the last stands."""
    table = read_table(path, [name for names in _NAMES.values() for name in names])
    columns = {key: table.find(*names) for key, names in _NAMES.items()}
    for key in ("id", "thumb"):
        table.column(columns[key] or _NAMES[key][0])
    if columns["comment"] == columns["thumb"]:
        columns["comment"] = None
    traces: dict[str, list[tuple[Run, Row]]] = {}
    for run in runs:
        for own in run.rows.values():
            traces.setdefault(own.scenario.casefold(), []).append((run, own))
    rules = {run.name: masking_rules(run) for run in runs}
    found: dict[str, Thumb] = {}
    unknown, blank = [], 0
    for row in table.rows:
        cells = {key: row.cells[name] if name else "" for key, name in columns.items()}
        try:
            if (up := _read_thumb(cells["thumb"])) is None:
                blank += 1
            elif match := _trace(traces, cells["id"], cells["repeat"]):
                found[match[1].hash] = thumb_on(*match, up, cells["comment"], rules[match[0].name])
            else:
                unknown.append(cells["id"])
        except ValueError as error:
            raise TideError(f"{table.place(row)}: {error}") from None
    if unknown and not found:
        raise TideError(
            f"{path}: no trace has any of its ids, such as {quoted(unknown[0])}; import the traces first, "
            "or name their run with --run"
        )
    store = thumb_store(workspace)
    known = {(x.hash, x.up, x.comment) for x in store.latest().values()}
    store.add(new := [x for x in found.values() if (x.hash, x.up, x.comment) not in known])
    return ImportedThumbs(len(new), len(found) - len(new), blank, unknown, sorted({x.run for x in new}))


def _read_thumb(text: str) -> bool | None:
    if (sign := text.replace("−", "-")) in _SIGNS:
        return _SIGNS[sign]
    if (word := plain_name(text)) in _UP + _DOWN:
        return word in _UP
    try:
        return read_flag(text[:1] if text.startswith(("👍", "👎")) else text)
    except ValueError:
        raise ValueError(f"{quoted(text)} is neither up nor down; write one of them") from None


def _trace(traces: dict[str, list[tuple[Run, Row]]], name: str, repeat: str) -> tuple[Run, Row] | None:
    if not name:
        raise ValueError("it has a thumb and no trace id; fill that in, or remove the row")
    # An import replaces an id that holds personal data with its digest.
    matches = traces.get(name.casefold()) or traces.get(f"id-{digest(name)}", [])
    matches = [(run, row) for run, row in matches if repeat in ("", str(row.repeat))]
    if len({row.hash for _, row in matches}) > 1:
        runs = sorted({run.name for run, _ in matches})
        cure = f"name one of {', '.join(runs)} with --run" if len(runs) > 1 else "add a column 'repeat'"
        raise ValueError(f"several traces have the id {quoted(name)}; {cure}")
    return matches[0] if matches else None
