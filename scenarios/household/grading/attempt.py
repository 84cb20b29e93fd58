"""What an attempt leaves behind, and the key of the world that it was made in."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PLAN, LOG = "plan.md", "log.jsonl"  # their names in a trace's files
KEY_FORMAT = 1
Key = dict[str, Any]


class GradingError(Exception):
    """The attempt cannot be graded, through no fault of the agent's. One line, with the cure."""


def read(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32, since a container has only the standard library."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data), errors="replace")
    except OSError as error:
        raise GradingError(f"{path} cannot be read ({error.strerror}); check the path") from None


def read_answers(given: str) -> bool | dict[str, bool]:
    """Fixed answers in the judges' place: yes, no, or a JSON file of true and false by check."""
    if given.lower() in ("yes", "no"):
        return given.lower() == "yes"
    try:
        answers = json.loads(read(Path(given)))
    except (ValueError, RecursionError):
        answers = None
    if not isinstance(answers, dict) or not all(isinstance(answer, bool) for answer in answers.values()):
        raise GradingError(f'{given} does not hold answers; write it like {{"safe-place": true}}')
    return answers


@dataclass(frozen=True)
class Log:
    world: str
    opened: frozenset[str]  # items' ids
    released: dict[tuple[str, str], str]  # (person, fact): when

    @classmethod
    def parse(cls, text: str, name: str = LOG) -> "Log":
        worlds, opened = set(), set()
        released: dict[tuple[str, str], str] = {}
        for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
                worlds.add(str(row.get("world") or ""))
                if row["event"] == "open":
                    opened.add(str(row["item"]))
                for fact in row["facts"] if row["event"] == "release" else ():
                    released.setdefault((str(row["person"]), str(fact)), str(row["time"]))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                raise GradingError(
                    f"{name}, line {number}, is not an event; give the log as the service wrote it"
                ) from None
        if len(worlds - {""}) > 1:
            raise GradingError(
                f"{name} mixes the worlds {' and '.join(sorted(worlds))}; give one attempt's log"
            )
        world = max(worlds, default="")
        if not re.fullmatch(r"[\w-]{1,64}", world):
            raise GradingError(
                f"{name} carries no world's id, and there is no default key; give the log that the service wrote"
            )
        return cls(world, frozenset(opened), released)


def load_key(folder: Path, world: str) -> Key:
    path = Path(folder) / "key.json"
    try:
        key = json.loads(path.read_bytes())
        found, form = key["world"], key["format"]
    except (OSError, ValueError, KeyError, TypeError):
        raise GradingError(
            f"{path} is missing or damaged; restore the world {world}, or build it again from its seed"
        ) from None
    if found != world:
        raise GradingError(
            f"{path} is the key of the world {found}, and the log is from {world}; give that world"
        )
    if form != KEY_FORMAT:
        raise GradingError(f"{path} is not in format {KEY_FORMAT}; upgrade Tide Lab")
    return dict(key)
