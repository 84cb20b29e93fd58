"""Opens a file as a stream of text, whatever its packing and encoding."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TextIO

from tide_lab.errors import TideError
from tide_lab.exchange import limits
from tide_lab.text import encoding_of

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

DAMAGED = (OSError, EOFError, zlib.error, zstd.ZstdError, zipfile.BadZipFile, NotImplementedError)

ZSTD = b"\x28\xb5\x2f\xfd"
_PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, ZSTD: zstd.open}
_SAMPLE = 1 << 24  # the most bytes shown to the detector; a file may be too large to hold in memory


def first_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise TideError(f"cannot read {path}: {error.strerror}; check the path") from None


def is_packed(path: Path) -> bool:
    return first_bytes(path).startswith(tuple(_PACKINGS))


def open_bytes(path: Path) -> IO[bytes]:
    """The file's bytes, unpacked if it is gzip or zstd."""
    start = first_bytes(path)
    return next((opener for mark, opener in _PACKINGS.items() if start.startswith(mark)), open)(path, "rb")


def text_opener(path: Path) -> Callable[[], TextIO]:
    """Goes through the file once, so that a decompression bomb or a binary file is refused before any work is done."""
    sample, size, packed = bytearray(), 0, path.stat().st_size
    try:
        with open_bytes(path) as file:
            for block in iter(lambda: file.read(1 << 16), b""):
                if limits.too_packed(packed, size := size + len(block)):
                    raise TideError(f"{path}: {limits.TOO_PACKED}")
                if not sample or (len(sample) < _SAMPLE and not block.isascii()):
                    sample += block
    except DAMAGED:
        raise TideError(f"{path} is cut short or damaged; copy or export it again") from None
    encoding = encoding_of(bytes(sample), path)
    return lambda: io.TextIOWrapper(open_bytes(path), encoding, errors="replace")


def open_archive(path: Path) -> zipfile.ZipFile:
    """A ZIP, with deflate or zstd inside. No member is read past the size that it declares."""
    try:
        archive = zipfile.ZipFile(path)
    except DAMAGED:
        raise TideError(f"{path} is cut short or damaged; copy or export it again") from None
    sizes = [entry.file_size for entry in archive.infolist()]
    if limits.too_packed(path.stat().st_size, sum(sizes)):
        archive.close()
        raise TideError(f"{path}: {limits.TOO_PACKED}")
    return archive
