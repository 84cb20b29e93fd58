"""What judges said. A verdict belongs to a trace's content, so a changed answer never inherits one."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field

from tide_lab.records import files
from tide_lab.records.base import Record, utc_now
from tide_lab.records.standing import StandingLog


def is_question(judge: str) -> bool:
    """A question put with `lab.ask` is a judge whose name is the question."""
    return judge.endswith(("?", "？", "؟"))


class JudgeIdentity(Record):
    """All that a judge's fingerprint covers, and the name that it went by."""

    fingerprint: str
    name: str
    model: str
    brief: str
    settings: dict[str, Any] = {}


class Verdict(Record):
    hash: str
    judge: str  # its fingerprint
    asking: int = 0
    passed: bool
    critique: str
    level: int | None = None  # on the judge's scale, if it has one
    evidence: str = ""  # for `lab.ask`: a quotation that was found in the trace
    cut: int = 0  # characters of the trace that the judge was not shown
    cost_usd: float | None = None
    at: datetime = Field(default_factory=utc_now)


class Judging(Record):
    """A line in a run's folder. The last one for a name says which version of that judge grades the run."""

    name: str
    judge: str
    suite: str | None = None  # whose judge it is, where that is not the run's own suite
    at: datetime = Field(default_factory=utc_now)


class SentBatch(Record):
    """A batch that is waiting at the provider. Its file goes once the results are kept."""

    id: str
    judge: str
    asking: int = 0
    hashes: list[str]  # which are also the requests' ids
    reservation: str
    reserved_usd: float
    ledger: str | None = None  # the file under spend/ that holds the reservation
    at: datetime = Field(default_factory=utc_now)


class VerdictStore:
    """Writes to labels/verdicts. It also reads labels/*/verdicts: the samples', or a colleague's copied in."""

    def __init__(self, labels: Path) -> None:
        self._labels = labels
        self.folder = labels / "verdicts"

    def new_ledger(self) -> Path:
        """Where one judging writes down its spending."""
        return self.folder / "spend" / f"{utc_now():%Y%m%d-%H%M%S-%f}.jsonl"

    def standing(self, suite: str | None) -> StandingLog:
        return StandingLog(self._labels, suite)

    def identity(self, fingerprint: str) -> JudgeIdentity | None:
        return next((files.read(JudgeIdentity, path) for path in self._paths(f"{fingerprint}.json")), None)

    def register(self, judge: JudgeIdentity) -> None:
        if self.identity(judge.fingerprint) is None:
            files.write(self.folder / f"{judge.fingerprint}.json", judge)

    def verdicts(self, fingerprint: str, asking: int = 0) -> Mapping[str, Verdict]:
        """By content hash. Where two processes asked at once, the first verdict stands."""
        return _verdicts(files.stamp(self._paths(f"{fingerprint}.jsonl")), asking)

    def add(self, verdict: Verdict) -> None:
        files.append_shared(self.folder / f"{verdict.judge}.jsonl", [verdict])

    def batch_file(self, batch: SentBatch) -> Path:
        return self.folder / "batches" / f"{batch.judge}-{batch.reservation}.json"

    def batches(self, fingerprint: str) -> list[SentBatch]:
        return [
            files.read(SentBatch, path) for path in sorted(self.folder.glob(f"batches/{fingerprint}-*.json"))
        ]

    def _paths(self, name: str) -> list[Path]:
        return [*self.folder.glob(name), *sorted(self._labels.glob(f"*/verdicts/{name}"))]


@lru_cache(maxsize=8)
def _verdicts(stamp: files.Stamp, asking: int) -> Mapping[str, Verdict]:
    """Cached, since one judge's file serves every run that it graded."""
    found: dict[str, Verdict] = {}
    for path, _ in stamp:
        for verdict in files.read_lines(Verdict, path):
            if verdict.asking == asking:
                found.setdefault(verdict.hash, verdict)
    return found
