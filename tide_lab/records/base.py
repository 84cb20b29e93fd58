"""What all records share: a format version, and one way to fingerprint content."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

FORMAT = 1


class Record(BaseModel):
    """Something stored on a line or in a file of its own."""

    format: int = FORMAT


class Section(BaseModel):
    """Something that a person types, where a misspelt key must not pass in silence."""

    model_config = ConfigDict(extra="forbid")


_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str)


def canonical(value: Any) -> str:
    """JSON that is the same whatever the order of the keys."""
    return _CANONICAL.encode(value)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:16]


def utc_now() -> datetime:
    return datetime.now(UTC)


def with_zone(moment: datetime) -> datetime:
    """A time written without a zone is read as UTC, so that it means the same on every machine."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
