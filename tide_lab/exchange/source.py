"""A file of JSON, JSON Lines or rows, as the readers see it: a stream of records."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TextIO

from pydantic import ValidationError

from tide_lab.errors import TideError, first_problem
from tide_lab.exchange import limits
from tide_lab.exchange.json_stream import DECODER, WINDOW, BadJson, JsonStream, problem_of
from tide_lab.exchange.opening import DAMAGED, first_bytes, is_packed, open_archive, text_opener
from tide_lab.exchange.otel import binary
from tide_lab.exchange.paging import Pages
from tide_lab.exchange.tables import read_table, streaming
from tide_lab.exchange.values import BadRecord
from tide_lab.masking.learning import Knowledge
from tide_lab.records.trace import Trace
from tide_lab.suites.config import SuiteConfig

_SAMPLE = 20
_READ_WHOLE_BYTES = 5_000_000  # bytes of a table that are read whole
_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"\d]|$)|$)')
_BEFORE_JSON = re.compile(r'(?:(?:```|//|#)[^\n]*\n+)+ *(?:\[\s*)?\{\s*"')
# The lists that are read an item at a time, where one object holds a whole export.
LISTS = (
    *(
        "resourceSpans",
        "resource_spans",
        "batches",
        "scopeSpans",
        "scope_spans",
        "instrumentationLibrarySpans",
    ),
    *("spans", "traces", "data", "samples", "conversations", "records", "rows", "items", "runs"),
)
# Names by which a table's header is told from the titles above it.
_COLUMNS = ("question", "answer", "input", "output", "score", "messages", "context.trace_id", "trace_id")


@dataclass
class ParsedTrace:
    """A reader's result: a trace that is not yet masked, with the id that the file gives it ("" if none)."""

    trace: Trace
    account: str | None = None
    id_is_public: bool = False  # a benchmark's task id, or a random one
    context: Any = None  # more data from which masking may learn who is in this trace
    task: str = ""  # within which its id is unique, where a folder may hold several


class Reader(NamedTuple):
    name: str
    recognises: Callable[["Source"], bool]
    read: Callable[["Source"], Iterator[ParsedTrace]]
    joins_files: bool = False  # a trace may be spread over the files of a folder


@dataclass
class Source:
    path: Path
    config: SuiteConfig
    skipped: Counter[str] = field(default_factory=Counter)
    place: str = ""  # of the record being read
    elsewhere: Knowledge | None = None  # what a reader has learnt from the whole file, for masking
    followed: set[Path] = field(default_factory=set)  # files that were read as part of another
    frame: Any = None  # a DataFrame, in place of a file
    files: list[Path] = field(default_factory=list)  # several to be read as one, in place of a file
    score: str | None = None  # the score that the user chose as the grade
    scores: dict[str, None] = field(default_factory=dict)  # the names of the scores found so far
    notes: dict[str, None] = field(default_factory=dict)  # messages for the user, without repeats
    pages: Pages = field(default_factory=Pages)

    @cached_property
    def kind(self) -> Literal["json", "text", "workbook", "parquet", "archive", "frame", "otlp"]:
        if self.frame is not None:
            return "frame"
        if (start := first_bytes(self.path)) == b"PAR1":
            return "parquet"
        if start == b"PK\x03\x04":
            with open_archive(self.path) as archive:
                return "workbook" if "[Content_Types].xml" in archive.namelist() else "archive"
        if start in (b"\xd0\xcf\x11\xe0", b"%PDF"):  # the table reader says what to do with these
            return "workbook"
        if binary.is_binary_otlp(self.path):
            return "otlp"
        with self._open() as file:
            text = file.read(4096)
        if _BEFORE_JSON.match(text):
            raise TideError(
                f"{self.path}, line 1: JSON cannot have comments or ``` around it; delete those lines"
            )
        return "json" if _JSON.match(text) else "text"

    @cached_property
    def sample(self) -> list[Any]:
        """The first few records, by which a format is recognised."""
        return list(islice(self.records(), _SAMPLE))

    def records(self) -> Iterator[Any]:
        """The rows of a table, the lines of JSON Lines, the items of a JSON list, or else the one value."""
        if self.files:
            yield from self._joined()
        elif self.kind == "json":
            for record in self._parse_lines() if self._is_lines else self._parse_whole():
                self.pages.see(record)
                yield record
        elif self.kind == "otlp":
            yield from self._parse_binary()
        elif self.kind != "archive":
            for number, row in self._rows():
                self.place = f"row {number}"
                yield row

    def each(self, records: Any, noun: str = "record") -> Iterator[Any]:
        for number, record in enumerate(records, 1):
            self.place = f"{noun} {number}"
            yield record

    def note(self, text: str) -> None:
        self.notes[text] = None

    def error(self, problem: str) -> TideError:
        return TideError(f"{self.path}{', ' if self.place else ''}{self.place}: {problem}")

    @contextmanager
    def reading(self, kind: str) -> Iterator[None]:
        """Turns whatever a bad record raises into one line that names the file and the place."""
        try:
            yield
        except BadRecord as error:
            raise self.error(str(error)) from None
        except ValidationError as error:
            raise self.error(f"{first_problem(error)}; mend or remove this record") from None
        except RecursionError:
            raise self.error(limits.TOO_DEEP) from None
        except (TypeError, AttributeError, LookupError, ValueError, OverflowError) as error:
            raise self.error(f"this is not shaped like a record of {kind}; mend or remove it") from error

    @cached_property
    def _open(self) -> Callable[[], TextIO]:
        return text_opener(self.path)

    def _joined(self) -> Iterator[Any]:
        for path in self.files:
            part = Source(path, self.config, self.skipped, pages=self.pages)
            for record in part.records():
                self.place = f"{path.relative_to(self.path)}, {part.place}"
                yield record

    def _rows(self) -> streaming.Numbered:
        if self.kind == "frame":
            return streaming.frame_rows(self.frame)
        if self.kind == "parquet":
            return streaming.parquet_rows(self.path)
        if self.kind == "text" and (is_packed(self.path) or self.path.stat().st_size > _READ_WHOLE_BYTES):
            return streaming.text_rows(self.path, self._open, _COLUMNS)
        return iter(self._table_rows)

    @cached_property
    def _table_rows(self) -> list[tuple[int, dict[str, Any]]]:
        rows = read_table(self.path, _COLUMNS).rows
        return [(row.number, {name: cell for name, cell in row.cells.items() if cell}) for row in rows]

    @cached_property
    def _is_lines(self) -> bool:
        with self._open() as file:
            lines = iter(lambda: file.readline(WINDOW), "")
            first = list(islice((line for line in lines if line.strip()), 2))
        try:
            return len(first) == 2 and DECODER.decode(first[0]) is not None
        except (ValueError, RecursionError):
            return False

    def _parse_whole(self) -> Iterator[Any]:
        named = self.config.import_map.records if self.config.import_map else None
        with self._open() as file:
            try:
                stream = JsonStream(file, (*LISTS, named) if named else LISTS)
                yield from self.each(
                    row for record in stream.records() for row in streaming.json_rows(record)
                )
                self.pages.see(stream.outermost)
            except BadJson as error:
                self.place = f"line {error.line}"
                raise self.error(str(error)) from None

    def _parse_binary(self) -> Iterator[Any]:
        self.place = ""
        try:
            yield from self.each(binary.documents(self.path), "message")
        except BadRecord as error:
            if not (isinstance(error, binary.CutShort) and self.place):
                raise self.error(str(error)) from None
            self.skipped["a last message that was cut short"] = 1  # the collector may still be writing
        except DAMAGED:
            raise self.error("it is cut short or damaged; copy or export it again") from None

    def _parse_lines(self) -> Iterator[Any]:
        with self._open() as file:
            for number, line in enumerate(iter(lambda: file.readline(limits.MAX_RECORD), ""), 1):
                self.place = f"line {number}"
                if len(line) >= limits.MAX_RECORD:
                    raise self.error(limits.TOO_LARGE)
                if not (text := line.lstrip("\ufeff").rstrip()):  # joined files repeat their byte-order mark
                    continue
                try:
                    record = DECODER.decode(text)
                except (ValueError, RecursionError) as error:
                    if line.endswith("\n") or isinstance(error, RecursionError):
                        raise self.error(problem_of(error)) from None
                    self.skipped["a last line that was cut short"] = 1
                else:
                    yield record
