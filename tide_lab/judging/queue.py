"""The traces that wait to be judged, and the counts of what was judged."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tide_lab.judging.judge import record_of
from tide_lab.records import files
from tide_lab.records.trace import Trace

Cases = dict[str, Callable[[], str]]  # by content hash: the text to judge, read only when its turn comes


@dataclass
class Tally:
    """Counts of distinct answers: two traces with the same content are one question to the judge."""

    judged: int = 0
    cached: int = 0
    unscored: int = 0
    shortened: int = 0  # judged with part of their tool outputs cut
    reasons: Counter[str] = field(default_factory=Counter)
    cost_usd: float = 0


def stored_trace(path: Path, offset: int) -> Callable[[], str]:
    return lambda: record_of(files.read_line(Trace, path, offset))
