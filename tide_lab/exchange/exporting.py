"""Writes stored traces, which are masked already, as another tool's files: whole, or not at all."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tide_lab.errors import TideError, suggest
from tide_lab.exchange.writers.atif import trajectory_of
from tide_lab.records import files
from tide_lab.records.trace import Trace

TABLES = ("csv", "tsv", "xlsx", "parquet")
ENDINGS = {"otlp": ".otlp.json", "atif": "-atif", **{name: f".{name}" for name in TABLES}}
_TRAJECTORY = ".trajectory.json"


def format_of(given: str | None, path: Path | None) -> str:
    """The format that was named, or else that of the file's suffix."""
    suffix = path.suffix.lower().lstrip(".") if path else ""
    name = re.sub(r"[-_ ]?json$", "", (given or "").strip().lower()) or (given or suffix)
    if name not in ENDINGS:
        asked = f"there is no format '{given}'" if given else "name a format with --format"
        raise TideError(f"{asked}; {suggest(name, list(ENDINGS))}")
    if path and suffix != name and (name in TABLES or suffix in TABLES):
        raise TideError(f"{path} is not named like a file of {name}; end the name with {ENDINGS[name]}")
    return name


def write_traces(path: Path, kind: str, traces: Iterable[Trace], run: str, project: str) -> None:
    """A name that ends in .jsonl gets a line a trace. Otherwise OTLP is one file, and ATIF a folder."""
    lines = path.suffix.lower() == ".jsonl"
    with _replacing(path) as draft:
        if kind == "otlp":
            from tide_lab.exchange.writers.otlp_json import write_otlp

            with _open(draft) as file:
                write_otlp(file, traces, run, project, lines)
        elif path.suffix.lower() in (".json", ".jsonl"):
            with _open(draft) as file:
                for index, trace in enumerate(traces):
                    if index and not lines:
                        raise TideError(
                            f"{path} can hold one trajectory only; name a folder or a .jsonl file"
                        )
                    file.write(json.dumps(trajectory_of(trace, run, project), ensure_ascii=False) + "\n")
        else:
            draft.mkdir()
            for number, trace in enumerate(traces, 1):
                name = re.sub(r"[^\w-]+", "-", trace.scenario, flags=re.ASCII)[:60]
                with _open(draft / f"{number:06}-{name}-{trace.repeat}{_TRAJECTORY}") as file:
                    json.dump(trajectory_of(trace, run, project), file, ensure_ascii=False, indent=1)


def _open(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="replace")


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A folder is replaced only if it holds nothing but an earlier export."""
    if path.is_dir() and not all(
        re.fullmatch(r"\d{6}-.*" + re.escape(_TRAJECTORY), p.name) for p in path.iterdir()
    ):
        raise TideError(f"{path} is a folder that holds other files; give a new name with --out")
    try:
        with files.replacing(path) as draft:
            yield draft
    except OSError as error:
        raise TideError(f"cannot write {path}: {error.strerror}; check the name and the free space") from None
