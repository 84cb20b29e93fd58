"""A night: what the unattended job ran and found. It is written after each step, so a crash can be resumed."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from tide_lab.records import files
from tide_lab.records.base import Record
from tide_lab.studies.alarms import TripwireHit

Outcome = Literal["fine", "regressed", "no score"]


class Night(Record):
    name: str  # its date, and a number where there was more than one
    suite: str
    started: datetime
    version: str  # of the suite's code and settings
    baseline: str
    pin: str = ""  # tells one pinning of the baseline from the next
    outcome: Outcome = "no score"
    under_way: bool = False  # until its chores and its report are done too
    why: list[str] = []
    notes: list[str] = []
    cost_usd: float = 0
    ledgers_before: dict[str, float] = {}  # what had been spent in each ledger that the night might add to
    references: list[str] = []  # runs that hold the baseline's repeats; a scenario's last one counts
    tonight: list[str] = []  # replays of the baseline, and of promoted traces
    reruns: list[str] = []
    live: str | None = None
    live_regressed: bool = False
    live_alarmed: list[str] = []  # scenarios that broke, or tripped a wire, in the live run
    queued: str | None = None  # a label set of fresh real traces
    steady: int = 0  # scenarios that passed every repeat of the baseline
    flaky: int = 0
    failing: list[str] = []  # that passed none
    broken: list[str] = []
    unconfirmed: list[str] = []  # failed tonight, and passed a re-run
    tripped: list[TripwireHit] = []
    drop_p: float | None = None
    grader: str = ""  # nights add up only under one grader
    counts: dict[str, tuple[float, float]] = {}  # each scenario's passes and failures, re-runs included
    fallen: list[str] = []  # that pass less often than they did, by the last nights together


class NightStore:
    def __init__(self, runs: Path, suite: str) -> None:
        self.folder = runs / ".nights" / suite

    def all(self) -> list[Night]:
        """Oldest first."""
        nights = (files.read(Night, path) for path in self.folder.glob("*.json"))
        return sorted(nights, key=lambda night: (night.started, len(night.name), night.name))

    def write(self, night: Night) -> None:
        files.write(self.folder / f"{night.name}.json", night)
