"""Binary OTLP: a request's protobuf body, or the collector's file of length-prefixed and compressed messages."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from tide_lab.exchange import limits
from tide_lab.exchange.opening import DAMAGED, ZSTD, open_bytes, zstd
from tide_lab.exchange.values import BadRecord

SUFFIXES = (".pb", ".binpb", ".protobuf", ".proto", ".otlp", ".bin")
_RESOURCE_SPANS = b"\n"  # the tag of a request's only field


class CutShort(BadRecord):
    """The file ends in the middle of a message."""


def is_binary_otlp(path: Path) -> bool:
    """Protobuf has no signature, so a file that starts as OTLP would is tried."""
    with suppress(BadRecord, *DAMAGED), open_bytes(path) as file:
        if _is_prefixed(start := file.read(8)) or (start[:1] == _RESOURCE_SPANS and path.suffix in SUFFIXES):
            return True
        return start[:1] == _RESOURCE_SPANS and "scopeSpans" in next(documents(path))["resourceSpans"][0]
    return False


def _is_prefixed(start: bytes) -> bool:
    """The collector puts each message's length before it, as four bytes."""
    return start[:1] < b"\x09" and (
        start[4:8] == ZSTD or (start[4:5] == _RESOURCE_SPANS and start[5:6] != b"\0") or start[4:6] == b'{"'
    )


def documents(path: Path) -> Iterator[dict[str, Any]]:
    """Each message in OTLP's JSON form. A bare body is read one resource at a time, so its length has no limit."""
    packed, unpacked = path.stat().st_size, 0
    with open_bytes(path) as file:
        prefixed = _is_prefixed(file.read(8))
    with open_bytes(path) as file:
        while head := file.read(4 if prefixed else 1):
            if not prefixed and head != _RESOURCE_SPANS:
                raise BadRecord("it is not an OTLP message of spans; export the file again")
            message = _take(file, int.from_bytes(head, "big") if prefixed else _varint(file))
            if message.startswith(ZSTD):
                with zstd.open(io.BytesIO(message)) as inner:
                    message = inner.read(limits.MAX_RECORD + 1)
            if len(message) > limits.MAX_RECORD or limits.too_packed(
                packed, unpacked := unpacked + len(message)
            ):
                raise BadRecord(limits.TOO_PACKED)
            yield _decoded(message, whole=prefixed)


def _take(file: IO[bytes], size: int) -> bytes:
    if size > limits.MAX_RECORD:
        raise BadRecord(limits.TOO_LARGE)
    if len(message := file.read(size)) < size:
        raise CutShort("it is cut short; copy or export the file again")
    return message


def _varint(file: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 35, 7):
        byte = int.from_bytes(file.read(1), "big")
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value


def _decoded(message: bytes, whole: bool) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped, unused-ignore]
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
    from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, TracesData

    try:
        if whole and message.startswith(
            b"{"
        ):  # the collector's JSON has the prefix too, once it is compressed
            return dict(json.loads(message))
        found = MessageToDict((TracesData if whole else ResourceSpans).FromString(message))
    except (DecodeError, ValueError):
        raise BadRecord("it is not an OTLP message of spans; export the file again") from None
    return dict(found) if whole else {"resourceSpans": [found]}
