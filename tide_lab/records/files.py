"""Reading and writing records so that a crash at any point loses nothing that was finished."""

import errno
import json
import os
import shutil
import warnings
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from filelock import AcquireReturnProxy, FileLock, Timeout
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from tide_lab.errors import DiskFull, TideError, TideWarning, first_problem
from tide_lab.records.base import FORMAT, Record

R = TypeVar("R", bound=Record)
Stamp = tuple[tuple[Path, tuple[int, ...]], ...]
NO_ROOM = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EFBIG})


def parse(kind: type[R], text: bytes, place: str) -> R:
    try:
        record = kind.model_validate_json(text)
    except ValidationError as error:
        _refuse_newer(_format_of(text), place)
        if b"\n<<<<<<< " in b"\n" + text:
            raise TideError(
                f"{place} holds an unresolved git conflict. In a .jsonl file, keep both sides and delete the three "
                "marker lines; `tide-lab init` writes the .gitattributes that has git do so"
            ) from None
        raise TideError(f"{place} is damaged ({first_problem(error)}); restore or remove it") from None
    _refuse_newer(record.format, place)
    return record


def read(kind: type[R], path: Path) -> R:
    return parse(kind, path.read_bytes(), str(path))


def read_lines(kind: type[R], path: Path) -> Iterator[R]:
    return (record for _, record in read_lines_at(kind, path))


def read_lines_at(kind: type[R], path: Path) -> Iterator[tuple[int, R]]:
    """Each record with its offset in bytes. A missing file has none; a torn last line is reported."""
    if not path.exists():
        return
    with path.open("rb") as file:
        offset = 0
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") and _is_torn(line):
                warnings.warn(
                    f"{path}, line {number} was cut short and is left out", TideWarning, stacklevel=2
                )
            elif line.strip():
                yield offset, parse(kind, line, f"{path}, line {number}")
            offset += len(line)


def stamp(paths: Iterable[Path]) -> Stamp:
    """Changes whenever one of the files does, so that what was read from them can be cached under it."""
    states = ((path, path.stat()) for path in paths)
    return tuple((path, (state.st_ino, state.st_size, state.st_mtime_ns)) for path, state in states)


def read_line(kind: type[R], path: Path, offset: int) -> R:
    with path.open("rb") as file:
        file.seek(offset)
        return parse(kind, file.readline(), f"{path}, byte {offset}")


def append(path: Path, records: Iterable[Record]) -> None:
    """Adds whole lines. The caller is the file's only writer; otherwise use `append_shared`."""
    with writing(path), path.open("a+b") as file:
        _mend_tail(file, path)
        for record in records:
            file.write(_line(record))


class Appender:
    """As `append`, for frequent lines: the file stays open, so that each is one system call."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    def add(self, record: Record) -> None:
        descriptor, self._descriptor = self._descriptor, None  # after any failure, the tail needs mending
        with suppress(OSError):
            if descriptor is not None and os.write(descriptor, line := _line(record)) == len(line):
                self._descriptor = descriptor
                return
        append(self._path, [record])
        self._descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND)
        weakref.finalize(self, os.close, self._descriptor)


def append_shared(path: Path, records: Iterable[Record]) -> None:
    with writing(path), FileLock(f"{path}.lock"):
        append(path, records)


def write(path: Path, record: Record) -> None:
    replace(path, record.model_dump_json(indent=2) + "\n")


def replace(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Atomic writing: make a file or a folder at the yielded path, and it then takes the place of `path`.

    A reader sees the old file or the new one, never half of either. If the block raises, nothing changes.
    """
    partial = path.absolute().with_name(f".{os.urandom(8).hex()}.partial")
    with writing(path):
        try:
            yield partial
            if partial.is_dir() and path.is_dir():
                shutil.rmtree(path)
            partial.replace(path)
        finally:
            if partial.is_dir():
                shutil.rmtree(partial)
            partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes the file's folder, and names the file if the disk turns out to be full."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise DiskFull(
            f"{path} cannot be written ({error.strerror}). What was finished is kept; make room on the disk"
        ) from None


def held(lock: Path, refusal: str) -> AcquireReturnProxy:
    """A lock that ends with its process, however that ends. A second taker is refused at once."""
    try:
        with writing(lock):
            return FileLock(lock, thread_local=False).acquire(timeout=0)
    except Timeout:
        raise TideError(f"{refusal}; wait for it to end") from None


def _line(record: Record) -> bytes:
    try:
        text = record.model_dump_json(exclude_none=True)
    except PydanticSerializationError:  # half of a surrogate pair, as a cut-off emoji leaves
        text = json.dumps(record.model_dump(exclude_none=True), ensure_ascii=False, default=str)
    return text.encode(errors="replace") + b"\n"


def _mend_tail(file: BinaryIO, path: Path) -> None:
    """Moves a torn last line to a file beside this one, so that the next line starts clean."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 1, 0))
    if file.read(1) in (b"", b"\n"):
        return
    file.seek(0)
    tail = b""
    for tail in file:  # noqa: B007
        pass
    if _is_torn(tail):
        with Path(f"{path}.torn").open("ab") as kept:
            kept.write(tail + b"\n")
        file.truncate(size - len(tail))
    else:
        file.write(b"\n")


def _is_torn(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return True
    return False


def _format_of(text: bytes) -> int:
    try:
        return int(json.loads(text)["format"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return FORMAT


def _refuse_newer(version: int, place: str) -> None:
    if version > FORMAT:
        raise TideError(f"{place} is in format {version} and this Tide Lab reads up to {FORMAT}; upgrade it")
