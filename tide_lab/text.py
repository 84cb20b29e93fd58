"""Reads the text files that people save, in whatever encoding their editor chose."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError

# Each further candidate makes the detector misread more short Windows-1252 files.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "gb18030"),
)
# chardet calls a file binary if 1% of it is control codes, as in pasted terminal output. In UTF-16 those bytes
# are halves of letters, and with DEL in their place still are. 0x01 stays, for an emoji in UTF-32.
_CONTROLS_AS_DEL = bytes.maketrans(bytes([*range(2, 9), *range(14, 32)]), b"\x7f" * 25)


def read_text(path: str | Path) -> str:
    """Reads a file saved as UTF-8, UTF-16, UTF-32, Windows-1252 or GBK, with every line ending as a newline.

    Args:
        path: The file. If it is missing or is not text, a `TideError` says so.
    """
    try:
        raw = Path(path).read_bytes()
        text = raw.decode(encoding_of(raw, path))
    except OSError as error:
        raise TideError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeError:
        raise _not_text(path, raw) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(raw: bytes, path: str | Path) -> str:
    """The encoding of these bytes. `path` is named in the error if they are not text."""
    import chardet

    encoding = chardet.detect(
        raw.translate(_CONTROLS_AS_DEL),
        max_bytes=len(raw) + 1,
        include_encodings=ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise _not_text(path, raw)
    return encoding


def _not_text(path: str | Path, raw: bytes) -> TideError:
    if b"\0" in raw[:4096]:
        cure = "remove them, or if the file is binary, export it as CSV or JSON"
        return TideError(f"{path} is not text, since it holds NUL bytes; {cure}")
    return TideError(f"{path} is not text in a known encoding; save it as UTF-8")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise TideError(f"{path} is not valid TOML: {error}{_pasted_character(text, str(error))}") from None
    except (RecursionError, ValueError):
        raise TideError(f"{path} is nested too deeply, or holds a huge number; remove that value") from None


def _pasted_character(text: str, problem: str) -> str:
    """Names a code fence or a special character at the place of a TOML error, since it may be invisible."""
    if not (place := re.search(r"line (\d+), column (\d+)", problem)):
        return ""
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
    if rest.startswith("```"):
        return "; delete the lines with ```"
    if rest[:1].isascii():
        return ""
    return f"; there is a {unicodedata.name(rest[0], 'special character').lower()} there, so type it again"
