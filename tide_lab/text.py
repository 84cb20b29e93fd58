"""The one reader of text files that people saved, in whatever encoding their editor chose."""

import codecs
import re
import tomllib
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError

# UTF-32 comes before UTF-16, whose little-endian mark it starts with.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


def read_text(path: Path) -> str:
    """The file's text, with every line ending as a newline."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise TideError(f"cannot read {path}: {error.strerror}; check the path") from None
    try:
        text = _decode(raw)
    except UnicodeError:
        raise not_text(path, raw[:4096]) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def not_text(path: Path, start: bytes) -> TideError:
    if b"\0" in start:
        cure = "remove them, or if the file is binary, export it as CSV or JSON"
        return TideError(f"{path} is not text, since it holds NUL bytes; {cure}")
    return TideError(f"{path} is not text in an encoding that can be told; save it as UTF-8")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise TideError(f"{path} is not valid TOML: {error}{_pasted(text, str(error))}") from None
    except (RecursionError, ValueError):
        raise TideError(f"{path} is nested too deeply, or holds a huge number; remove that value") from None


def _pasted(text: str, problem: str) -> str:
    """Names what a web page, a chat or a word processor put where the parser stopped, since it may not show."""
    if not (place := re.search(r"line (\d+), column (\d+)", problem)):
        return ""
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
    if rest.startswith("```"):
        return "; delete the lines with ```"
    if rest[:1].isascii():
        return ""
    return f"; there is a {unicodedata.name(rest[0], 'special character').lower()} there, so type it again"


def encoding_of(start: bytes) -> tuple[str, ...]:
    """The encodings to try, in order, on a file that starts so."""
    for marks, encoding in _MARKS:
        if start.startswith(marks):
            return (encoding,)
    if b"\0" in start:
        from charset_normalizer import from_bytes

        wide = from_bytes(start, cp_isolation=["utf_16_le", "utf_16_be"]).best()
        return (wide.encoding,) if wide else ()
    # Detectors guess badly among the one-byte encodings on short files; the second is the one Windows saves.
    return "utf-8-sig", "cp1252"


def _decode(raw: bytes) -> str:
    for encoding in encoding_of(raw[:4096]):
        with suppress(UnicodeError):
            return raw.decode(encoding)
    raise UnicodeError
