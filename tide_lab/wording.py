"""Counts, money and lists of names, as they are written in messages and arguments."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd == 0 or usd >= 0.1 else f"${usd:.4f}"


def listed(names: str | Sequence[object] | None) -> list[str]:
    """A list, or names with commas between them."""
    parts = names if isinstance(names, list | tuple) else [] if names is None else str(names).split(",")
    return [name for part in parts if (name := str(getattr(part, "name", part)).strip())]
