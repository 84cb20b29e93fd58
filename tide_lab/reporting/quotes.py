"""Reads the records for `--no-content`: the names and costs that a page may show, and what it may not quote."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange.tables import read_table
from tide_lab.records import files
from tide_lab.records.faults import Fault
from tide_lab.records.run_folder import RunFolder, RunInfo
from tide_lab.records.spend import total_spent
from tide_lab.records.trace import Trace
from tide_lab.reporting.vocabulary import RUN, Words, runs_of, words_of
from tide_lab.suites.workspace import Workspace

NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?")
DATE = re.compile(r"\d{4}-\d\d-\d\d")
_REMARKS = ("note", "critique", "reason", "comment", "evidence")  # of labels, verdicts, rulings and thumbs
_NAMES = ("question", "judge", "model", "set")
_OF_THE_AGENT = (
    "model",
    "harness",
)  # dimensions and columns that describe what was tested, whoever wrote them
_EXCEPTION = re.compile(r"\b[A-Z]\w*[a-z]: .*", re.DOTALL)
_COST = re.compile(r"(?:^|_)usd$")


def declared_dimensions(workspace: Workspace) -> list[str]:
    """Those that a suite's scenarios have, or that its `[import]` table names."""
    names = set(_OF_THE_AGENT)
    for run in workspace.run_names():
        if _is_scripted(folder := workspace.run_folder(run)):
            names.update(name for trace in folder.traces() for name in trace.dimensions)
    for suite in workspace.suite_names():
        names.update(_mapped(workspace, suite))
    return sorted(names)


def _mapped(workspace: Workspace, suite: str | None) -> list[str]:
    with suppress(TideError):
        if suite and (mapping := workspace.suite(suite).config.import_map):
            return [part for name in mapping.dimensions or () for part in (name, name.rpartition(".")[2])]
    return []


def _is_scripted(folder: RunFolder) -> bool:
    """Whether a run's scenarios are a suite's own, and were not imported or recorded in production."""
    seen = set()
    while (info := folder.read()).kind == "replay" and info.source and info.source not in seen:
        seen.add(info.source)
        if not (folder := RunFolder(folder.path.parent, info.source)).exists():
            return False
    return info.kind == "live"


class Records:
    """`quoted` holds those of the `wanted` phrases that some content has."""

    def __init__(self, workspace: Workspace, tables: Iterable[Path], wanted: set[Words]) -> None:
        self.names: set[str] = set()
        self.quoted: set[Words] = set()
        self.mentioned: set[Words] = set()  # short phrases, wherever in a text they stand
        self.numbers: set[float] = set()
        self.dates: set[str] = set()
        self.costs = {0.0}  # what the eval spent or might, by trace and by run
        self.spent = 0.0
        self.traces = self.calls = 0
        self._wanted = wanted
        self._seen: set[int] = set()
        made = set()
        for name in workspace.run_names():
            info = (folder := workspace.run_folder(name)).read()
            self._read_run(folder, info, {*_OF_THE_AGENT, *_mapped(workspace, info.suite)})
            made.add(f"{info.created:%Y-%m-%d}")
        for path in (workspace.root / "labels").rglob("*.jsonl"):
            self._read_labels(path)
        for path in tables:
            with suppress(TideError):
                self._read_table(path)
        self.dates -= made

    def _read_run(self, folder: RunFolder, info: RunInfo, declared: set[str]) -> None:
        scripted, total = _is_scripted(folder), 0.0
        self.names.update(
            map(str, (info.name, info.model, info.commit, *info.settings, *_leaves(info.settings)))
        )
        for path in (folder.traces_file, folder.unfinished_file):
            for trace in files.read_lines(Trace, path):
                self.traces += 1
                self.calls += sum(len(turn.steps) for turn in trace.turns)
                self.costs.add(cost := trace.cost_usd or 0)
                total += cost
                self.names.update(
                    step.name if step.kind == "tool" else step.model for t in trace.turns for step in t.steps
                )
                self.names.update(str(tool.get("name")) for tool in trace.tools or ())
                self.names.update([trace.scenario, *trace.expected_tools] if scripted else ())
                for name, value in trace.dimensions.items():
                    if scripted or name in declared:
                        self.names.update((name, value))
                    else:
                        self._note(value)
                for part in _leaves(_content(trace)):
                    self._note(part)
        self._note(_raised(info.stopped))
        self._spend(max(total, total_spent(folder.spend_file)))
        self.costs.update((total, info.max_cost or 0))

    def _read_labels(self, path: Path) -> None:
        for line in path.read_text(encoding="utf-8", errors="replace").split("\n"):
            with suppress(
                ValueError, AttributeError, TypeError
            ):  # a line that was cut short is shown nowhere
                record = json.loads(line)
                self.names.update(record[key] for key in _NAMES if isinstance(record.get(key), str))
                self._spend(record.get("cost_usd") or 0)
                for part in _leaves([record.get(key) for key in _REMARKS]):
                    self._note(part)

    def _read_table(self, path: Path) -> None:
        for row in read_table(path).rows:
            self.traces += 1
            for column, cell in row.cells.items():
                if column.lower() in _OF_THE_AGENT:
                    self.names.add(cell)
                elif _COST.search(column.lower()) and NUMBER.fullmatch(cell):
                    self._spend(float(cell.replace(",", "")))
                else:
                    self._note(cell)

    def _spend(self, usd: float) -> None:
        self.spent += usd
        self.costs.add(usd)

    def _note(self, part: Any) -> None:
        if isinstance(part, int | float) and abs(part) < 1e15:
            self.numbers.add(round(abs(part), 2))
        if not isinstance(part, str) or hash(part) in self._seen:
            return
        self._seen.add(hash(part))
        self.numbers.update(round(float(number.replace(",", "")), 2) for number in NUMBER.findall(part))
        self.dates.update(DATE.findall(part))
        words = words_of(part)
        self.quoted |= self._wanted.intersection(runs_of(words, RUN) if len(words) >= RUN else [words])
        for length in range(1, RUN):
            self.mentioned |= self._wanted.intersection(runs_of(words, length))


def _content(trace: Trace) -> list[Any]:
    return [
        *(trace.content, trace.system, trace.reference, trace.data, trace.state),
        [[call.text, call.thinking] for call in trace.model_calls],
        _raised(trace.fault),
    ]


def _raised(fault: Fault | None) -> str:
    """The text of an agent's exception, which the library's own sentence about a stopped run may quote."""
    if fault and fault.kind == "exception":
        return fault.detail
    return found[0] if fault and (found := _EXCEPTION.search(fault.detail)) else ""


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value
