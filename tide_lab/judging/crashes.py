"""How many of a run's traces failed by the agent's own fault, which no grader saw."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import shorten

from tide_lab.records.rows import Row
from tide_lab.suites.workspace import NO_CONTENT
from tide_lab.wording import counted

_ENDINGS = {
    "exception": "crashed",
    "timeout": "timed out",
    "loop": "ran in a loop",
    "refusal": "met a refusal",
}


@dataclass(frozen=True)
class Crashes:
    traces: int
    by_kind: dict[str, int]
    commonest_error: str | None

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Crashes":
        every = [row.fault for row in rows]
        faults = [fault for fault in every if fault and fault.is_agents]
        # A message may quote the question, so errors are grouped by their type and place.
        alike: dict[tuple[str, str], Counter[str]] = {}
        for fault in faults:
            name = fault.detail.partition(":")[0] if fault.kind == "exception" else fault.kind
            said = name if os.environ.get(NO_CONTENT) else shorten(fault.detail, 120, placeholder="…")
            alike.setdefault((name, fault.where), Counter())[said] += 1
        commonest = max(alike.values(), key=Counter.total, default=None)
        kinds = Counter(str(fault.kind) for fault in faults)
        return cls(
            len(every), dict(kinds.most_common()), commonest.most_common(1)[0][0] if commonest else None
        )

    @property
    def brief(self) -> str:
        return ", ".join(f"{count:,} {_ENDINGS[kind]}" for kind, count in self.by_kind.items())

    @property
    def sentence(self) -> str:
        if self.commonest_error is None:
            return ""
        error = self.commonest_error.rstrip(".")
        return f"Of {counted(self.traces, 'trace')}, {self.brief}. The commonest error: {error}."
