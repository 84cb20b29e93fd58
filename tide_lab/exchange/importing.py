"""Reads another tool's files as masked traces. To add a format, write a `Reader` and list it here."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tide_lab.errors import suggest
from tide_lab.exchange import limits
from tide_lab.exchange.otel import binary
from tide_lab.exchange.readers import (
    answers,
    atif,
    chat,
    coding_log,
    harbor,
    inspect_log,
    langfuse,
    langsmith,
    mapped,
    mlflow,
    otel,
    promptfoo,
    tau,
)
from tide_lab.exchange.review import Review
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import BadRecord
from tide_lab.masking.masker import Masker, mask_text
from tide_lab.records.base import digest
from tide_lab.records.faults import Fault
from tide_lab.records.trace import ModelCall, ToolCall, Trace
from tide_lab.suites.config import SuiteConfig
from tide_lab.suites.suite import Suite

# The first that recognises a file reads it.
READERS = (
    *(tau.TAU, tau.TAU2, mapped.READER, atif.READER, inspect_log.READER),
    *(langfuse.READER, langsmith.READER, mlflow.READER, promptfoo.READER, otel.READER),
    *(coding_log.READER, chat.READER, answers.READER),
)

_SUFFIXES = {
    ".json",
    ".jsonl",
    ".ndjson",
    ".eval",
    ".csv",
    ".tsv",
    ".xlsx",
    ".parquet",
    ".gz",
    ".zst",
    *binary.SUFFIXES,
}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MAY_BE_PERSONAL = re.compile(r"@|(?<![^\W_])\d[\d -]{7}")


class Imported:
    """Iterating gives masked traces, each with its own (scenario, repeat). `notes` is filled in at the end."""

    def __init__(self, given: Any, config: SuiteConfig, score: str | None) -> None:
        is_path = isinstance(given, str | os.PathLike)
        path, frame = (Path(given), None) if is_path else (Path(f"the {type(given).__name__}"), given)
        self._whole = Source(path, config, frame=frame, score=score)
        self._reader: Reader | None = None
        if not is_path and not hasattr(given, "itertuples"):
            self._reader = _OBJECTS
        elif is_path and harbor.READER.recognises(self._whole):
            self._reader = harbor.READER
        elif not (is_path and path.is_dir()):
            self._reader = _reader_of(self._whole)
        self._formats = {self._reader.name: None} if self._reader else {}
        self.skipped: dict[str, int] = {}  # what was left out, and how many
        self.notes: list[str] = []
        self.preview = ""  # for the user to see, and not to be stored: it holds content

    @property
    def format(self) -> str:
        return ", ".join(self._formats)

    def __iter__(self) -> Iterator[Trace]:
        whole = self._whole
        whole.skipped.clear()
        whole.followed.clear()
        taken: set[tuple[str, int]] = set()
        latest: dict[str, int] = {}
        position = renumbered = unanswered = 0
        first_task, review = "", Review()
        for source, reader in self._sources():
            with source.reading(reader.name):
                for parsed in reader.read(source):
                    position += 1
                    if not parsed.trace.turns and not parsed.trace.fault:
                        source.skipped["conversations in which nothing was said"] += 1
                        continue
                    trace = _masked(parsed, source, position)
                    if parsed.task and parsed.task != (first_task := first_task or parsed.task):
                        trace.scenario = f"{mask_text(parsed.task, whole.config.masking)}/{trace.scenario}"
                        whole.note(f"The ids of tasks other than '{first_task}' start with their task.")
                    if (trace.scenario, trace.repeat) in taken:
                        renumbered += 1
                        trace.repeat = latest[trace.scenario] + 1
                    unanswered += sum(not call.answered for call in trace.tool_calls)
                    taken.add((trace.scenario, trace.repeat))
                    latest[trace.scenario] = max(trace.repeat, latest.get(trace.scenario, 0))
                    review.add(trace)
                    yield trace
        whole.place, self.skipped = "", dict(+whole.skipped)
        counts = [f"{reason} ({count:,})" for reason, count in self.skipped.items()]
        if not taken:
            only = f", only {'; '.join(counts)}" if counts else ""
            raise whole.error(f"it holds no conversation{only}; check that it is the right file")
        if whole.score and whole.score not in whole.scores:
            raise whole.error(f"it has no score '{whole.score}'; {suggest(whole.score, list(whole.scores))}")
        if unanswered:
            whole.note(f"A replay cannot answer tool calls that have no result in the file ({unanswered:,}).")
        if renumbered:
            whole.note(f"Traces whose id came before are counted as its next repeats ({renumbered:,}).")
        doubts = [] if self._reader is _OBJECTS else review.notes
        self.preview = "" if self._reader is _OBJECTS else mask_text(review.preview, whole.config.masking)
        notes = [
            *filter(None, [whole.pages.note]),
            *doubts,
            *whole.notes,
            *(f"Skipped on import: {count}." for count in counts),
        ]
        self.notes = [mask_text(note, whole.config.masking) for note in notes]

    def _sources(self) -> Iterator[tuple[Source, Reader]]:
        whole = self._whole
        if self._reader:
            yield whole, self._reader
            return
        paths = [
            path
            for path in whole.path.rglob("*")
            if path.is_file() and not any(part[0] == "." for part in path.relative_to(whole.path).parts)
        ]
        together: dict[Reader, list[Path]] = {}
        # trajectory.json comes before trajectory.cont-1.json, which it takes in.
        for path in sorted(paths, key=lambda p: (p.parent, p.name.split(".")[0], len(p.name), p)):
            if path.resolve() in whole.followed:
                continue
            source = replace(whole, path=path)
            if not (reader := path.suffix.lower() in _SUFFIXES and _recognised(source)):
                whole.skipped["files in no known format"] += 1
                continue
            self._formats[reader.name] = None
            if reader.joins_files:
                together.setdefault(reader, []).append(path)
            else:
                yield source, reader
        yield from ((replace(whole, files=files), reader) for reader, files in together.items())


def _read_objects(source: Source) -> Iterator[ParsedTrace]:
    for trace in source.each(source.frame, "item"):
        if not isinstance(trace, Trace):
            raise BadRecord("it is not a Trace; give a file, a folder, a DataFrame or a list of traces")
        yield ParsedTrace(trace.model_copy(deep=True), id_is_public=True)


_OBJECTS = Reader("traces", lambda source: True, _read_objects)


def _masked(parsed: ParsedTrace, source: Source, position: int) -> Trace:
    config, raw, account = source.config, parsed.trace, parsed.account
    asked = [use.arguments for call in raw.model_calls for use in call.tool_uses]
    data = [part for call in raw.tool_calls for part in (call.arguments, call.data)]
    if limits.too_deep([*asked, *data, raw.tools, raw.settings, parsed.context]):
        raise BadRecord(limits.TOO_DEEP)
    if not raw.fault and [call.stop_reason for call in raw.model_calls[-1:]] == ["error"]:
        raw.fault, raw.reward = Fault(kind="outage", detail="the model's last reply ended in an error"), None
    raw.owner = account in config.export.owner_accounts
    name = raw.scenario or str(position)
    if not config.masking.enabled:
        return raw.model_copy(update={"scenario": name})
    masker = Masker([raw, parsed.context], config.masking, elsewhere=source.elsewhere)
    trace = masker.trace(raw)
    _mask_names(trace, masker)
    if raw.scenario and (not parsed.id_is_public or _MAY_BE_PERSONAL.search(name)):
        plain = _UUID.sub("", name)  # random, so it says nothing about anyone
        if name == account or masker.text(plain) != plain or re.fullmatch(r"\+?\d{10,15}", name):
            name = f"id-{digest(name)}"
    return trace.model_copy(update={"scenario": name})


def _mask_names(trace: Trace, masker: Masker) -> None:
    """In a run, code names the tools. Elsewhere a span may be named 'GET /users/ann@example.org'."""
    named: list[ModelCall | ToolCall | Any] = [step for turn in trace.turns for step in turn.steps]
    for holder in (*named, *(use for call in trace.model_calls for use in call.tool_uses)):
        for field in ("model", "stop_reason") if isinstance(holder, ModelCall) else ("name", "id"):
            if _MAY_BE_PERSONAL.search(text := getattr(holder, field) or "") and not _UUID.search(text):
                setattr(holder, field, masker.text(text))


def _recognised(source: Source) -> Reader | None:
    with source.reading("any known format"):
        return next((reader for reader in READERS if reader.recognises(source)), None)


def _reader_of(source: Source) -> Reader:
    if reader := _recognised(source):
        return reader
    if source.kind == "archive":
        problem = "it is a ZIP, but not an Inspect log; unpack it, and import the folder"
    elif not source.sample:
        problem = "it is empty; check that it is the right file"
    elif source.config.import_map:
        problem = mapped.why_not(source, source.config.import_map)
    elif len(lacking := answers.lacking(source)) == 1:
        problem = (
            f"it has no column '{lacking[0]}', or that is empty in the first rows; add it, or map your own "
            "fields under [import] in a suite.toml and pass --suite"
        )
    else:
        problem = (
            "it holds no spans, traces, logs, results or message lists in a known format, and no 'question' and "
            "'answer' columns; for your own layout, map its fields under [import] in a suite.toml and pass --suite"
        )
    source.place = ""
    raise source.error(problem)


def read_traces(given: Any, suite: Suite | None = None, score: str | None = None) -> Imported:
    """`given` is a file, a folder, a DataFrame or some traces. `score` names the score that is the grade."""
    return Imported(given, suite.config if suite else SuiteConfig(), score)
