"""Fields that an export format lacks. They are written under `tide_lab`, and restored on import."""

from typing import Any, TypeVar

from pydantic import BaseModel

from tide_lab.exchange.values import parsed

M = TypeVar("M", bound=BaseModel)

_PRIVATE = {"format", "owner", "seals"}  # they mean something only in the workspace that made them


def extra_of(record: BaseModel, *covered: str) -> dict[str, Any]:
    """The record's fields, except those that the format has `covered` and those at their default."""
    return record.model_dump(mode="json", exclude={*covered, *_PRIVATE}, exclude_defaults=True)


def restored(record: M, extra: Any) -> M:
    if not isinstance(extra := parsed(extra), dict) or not extra:
        return record
    kept = {key: value for key, value in extra.items() if key not in _PRIVATE}
    return type(record).model_validate({**dict(record), **kept})
