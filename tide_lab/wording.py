"""Counts, money and lists of names, as they are written in messages and arguments."""

import re
from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """A `number` with its `noun`, in the plural where it needs one: "1,200 traces"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(usd: float) -> str:
    """The amount `usd` as text, with four decimals where it is under ten cents."""
    return f"${usd:,.2f}" if usd == 0 or usd >= 0.1 else f"${usd:.4f}"


def listed(names: str | Sequence[object] | None) -> list[str]:
    """A list, or names with commas between them."""
    parts = names if isinstance(names, list | tuple) else [] if names is None else str(names).split(",")
    return [name for part in parts if (name := str(getattr(part, "name", part)).strip())]


def first_few(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def escape_markdown(text: str) -> str:
    """One line that Markdown shows as it is, with no formatting, link, mention or HTML."""
    line = re.sub(r"[\\`*_\[\]<>|~#&!$]|^[-+]|(?<=\w):(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))
    return line.replace("@", "@\u200b")
