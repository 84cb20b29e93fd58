"""Finds the texts of a report that quote the records: a conversation, a tool's output, a critique or a note."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange.tables import read_table
from tide_lab.records import files
from tide_lab.records.trace import Trace
from tide_lab.suites.workspace import Workspace
from tide_lab.text import read_text

Words = tuple[str, ...]
RUN = 4  # words in a row that make a quotation; a shorter text must be there whole
_WORD = re.compile(r"[^\W\d_]+")
_REMARKS = ("note", "critique", "reason", "comment")  # of labels, verdicts, rulings and thumbs
_LIBRARY = Path(__file__).parents[1]


def quoting(texts: Iterable[str], root: Path, tables: Iterable[Path], own: str) -> set[str]:
    """Those of `texts` that quote. The wording of `own`, of the library and of names is no quotation."""
    shown = {text: _phrases(_words(text)) for text in set(texts)}
    wanted: set[Words] = set().union(*shown.values())
    names, found, seen = {own}, set(), set()
    for text, from_tool in _content(Workspace(root), tables, names):
        if (key := hash((text, from_tool))) not in seen and (words := _words(text)):
            seen.add(key)
            # One word of a tool's, such as a category, is a quotation only where it stands alone.
            short = [("", *words) if from_tool and len(words) == 1 else words]
            found |= wanted.intersection(_runs(words, RUN) if len(words) >= RUN else short)
    names |= {path.read_text(encoding="utf-8") for path in _library_files()}
    wording = "\n".join(f" {' '.join(_words(text))} " for text in names)
    found = {words for words in found if f" {' '.join(words).strip()} " not in wording}
    return {text for text, phrases in shown.items() if phrases & found}


def _words(text: str) -> Words:
    return tuple(_WORD.findall(text.casefold()))


def _runs(words: Words, length: int) -> Iterator[Words]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _phrases(words: Words) -> set[Words]:
    return {("", *words[:2])} | {run for length in range(1, RUN + 1) for run in _runs(words, length)}


def _library_files() -> list[Path]:
    return [
        path
        for folder in (
            "designing",
            "display",
            "failures",
            "judging",
            "labelling",
            "nightly",
            "reporting",
            "studies",
        )
        for path in (_LIBRARY / folder).rglob("*")
        if path.suffix in (".py", ".html")
    ]


def _content(workspace: Workspace, tables: Iterable[Path], names: set[str]) -> Iterator[tuple[str, bool]]:
    """Each text, and whether a tool gave or took it. The names that it meets are added to `names`."""
    for name in workspace.run_names():
        folder = workspace.run_folder(name)
        names.add(name)
        for path in (folder.traces_file, folder.unfinished_file):
            for trace in files.read_lines(Trace, path):
                names.update([trace.scenario, *trace.dimensions, *trace.dimensions.values()])
                names.update(call.name for call in trace.tool_calls)
                yield from ((text, False) for text in _said(trace) if text)
                calls = [[call.arguments, call.data, call.error] for call in trace.tool_calls]
                yield from ((text, True) for text in _strings(calls))
    for path in (workspace.root / "labels").rglob("*.jsonl"):
        for line in path.read_text(encoding="utf-8", errors="replace").split("\n"):
            with suppress(ValueError, AttributeError):  # a line that was cut short is shown nowhere
                record = json.loads(line)
                names.add(str(record.get("question")))
                yield from ((str(record[key]), False) for key in _REMARKS if record.get(key))
    for path in (workspace.root / "labels").rglob("taxonomy/*.toml"):
        with suppress(tomllib.TOMLDecodeError):
            names.update(
                str(kind.get("name")) for kind in tomllib.loads(read_text(path)).get("types", {}).values()
            )
    for path in tables:
        with suppress(TideError):
            cells = (cell for row in read_table(path).rows for cell in row.cells.values())
            yield from ((cell, False) for cell in cells if len(cell.split()) >= RUN)


def _said(trace: Trace) -> Iterator[str | None]:
    yield from (trace.system, *trace.files.values(), *(message.content for message in trace.history))
    yield from (text for turn in trace.turns for text in (turn.user, turn.answer, turn.recorded_answer))
    yield from (text for call in trace.model_calls for text in (call.text, call.thinking))
    if trace.fault and trace.fault.kind == "exception":
        yield trace.fault.detail


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
