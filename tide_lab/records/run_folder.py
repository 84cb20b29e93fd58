"""A run: what produced it, and the folder that holds it."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from tide_lab.errors import TideError
from tide_lab.records import files
from tide_lab.records.base import Record, utc_now
from tide_lab.records.faults import Fault
from tide_lab.records.spend import total_spent
from tide_lab.records.trace import Trace

Key = tuple[str, int]  # scenario, repeat
RUN_NAME = re.compile(r"\w[\w.+-]{0,99}")


class Selection(BaseModel):
    """How a run's scenarios were picked."""

    only: list[str] = []  # as given; none means all
    by_id: bool = False
    failed_in: list[str] = []  # runs whose failures were picked


class RunInfo(Record):
    name: str
    kind: Literal["live", "replay", "import", "production"]
    created: datetime = Field(default_factory=utc_now)
    suite: str | None = None
    source: str | None = None  # the run that was replayed, or the format that was imported
    source_created: datetime | None = None  # tells the replayed run from another of its name
    model: str | None = None  # as named for the run; None leaves the agent its own
    price: tuple[float, float] | None = None  # given with the model
    settings: dict[str, Any] = {}
    chosen: list[str] = []  # the settings that were given for this run, not left to the suite
    setting_layers: dict[str, str] = {}
    seed: int = 0
    live: list[str] = []  # in a replay: the tools that run where the recording has no exact answer
    crash_probe: bool = True  # false: an agent that crashes on every scenario is scored, not stopped
    until_clear: bool = False  # repeats were added until a test was clear, so only an anytime-valid one holds
    plain_loop: bool = False  # a replay with no agent
    prompt: str | None = None  # the plain loop's system prompt, where it is not the recording's
    selection: Selection = Field(default_factory=Selection)
    commit: str | None = None  # ends in "+changes" where the tree was not clean
    suite_version: str | None = None
    layers: dict[str, str] = {}  # a fingerprint of each layer, from what really ran
    max_cost: float | None = None
    stopped: Fault | None = None  # why it last stopped short
    notes: list[str] = []
    plan: dict[str, list[int]] | None = None  # the repeats of each scenario; None where nothing is run

    @property
    def planned(self) -> list[Key]:
        """Every scenario once, then every scenario again."""
        keys = [(scenario, repeat) for scenario, repeats in (self.plan or {}).items() for repeat in repeats]
        return sorted(keys, key=lambda key: key[1])


class RunFolder:
    def __init__(self, runs: Path, name: str) -> None:
        if not RUN_NAME.fullmatch(name):
            raise TideError(f"'{name}' cannot name a run; use up to 100 letters, digits, dots and dashes")
        self.name = name
        self.path = runs / name
        self.info_file = self.path / "run.json"
        self.traces_file = self.path / "traces.jsonl"
        self.unfinished_file = self.path / "unfinished.jsonl"  # attempts that an outage or the cap cut short
        self.spend_file = self.path / "spend.jsonl"
        self.judgings_file = self.path / "judgings.jsonl"

    def exists(self) -> bool:
        return self.info_file.is_file()

    def read(self) -> RunInfo:
        """A run goes by its folder's name, which may have changed since it was made."""
        return files.read(RunInfo, self.info_file).model_copy(update={"name": self.name})

    def source(self, info: RunInfo | None = None) -> "RunFolder":
        """The run that this one replays, under whatever name it has now."""
        info, runs = info or self.read(), self.path.parent
        named = RunFolder(runs, str(info.source))
        if info.source_created is None and named.exists() and named.read().created <= info.created:
            return named
        others = (RunFolder(runs, path.name) for path in runs.iterdir() if RUN_NAME.fullmatch(path.name))
        for folder in chain([named], others if info.source_created else ()):
            with suppress(TideError):
                if folder.exists() and folder.read().created == info.source_created:
                    return folder
        now = "is now another run" if named.exists() else "is gone"
        raise TideError(
            f"'{self.name}' replays '{info.source}', which {now}; restore that run, or replay afresh"
        )

    def write(self, info: RunInfo) -> None:
        files.write(self.info_file, info)

    def traces(self) -> Iterator[Trace]:
        return files.read_lines(Trace, self.traces_file)

    def claim(self) -> None:
        """A name can be used again only if its run finished nothing and spent nothing."""
        if self.exists():
            self.read()  # a newer format may keep its traces elsewhere
        if next(self.traces(), None) or total_spent(self.spend_file):
            raise TideError(
                f"there is already a run named '{self.name}' in {self.path.parent}; pick another name"
            )

    def _discard_if_empty(self) -> None:
        """Leaves no trace of a run that was refused before it began."""
        if self.path.is_dir() and all(path.suffix == ".lock" for path in self.path.iterdir()):
            shutil.rmtree(self.path, ignore_errors=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        held = files.held(self.path / "run.lock", f"another process is writing the run '{self.name}'")
        try:
            with held:
                yield
        finally:
            self._discard_if_empty()
