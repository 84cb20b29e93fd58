"""What an experiment found of each scenario that flipped between two runs."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from tide_lab.records.base import Record, utc_now

Finding = Literal["one", "either", "two", "several", "noise", "unclear", "not reproduced"]


class Trial(BaseModel):
    """One scenario under the earlier system with some settings changed, and under that system as it was."""

    changed: list[str]
    how: Literal["replay", "live"]
    control: list[float] = []
    scores: list[float] = []
    p_value: float = 1  # one-sided, in the direction of the flip
    runs: list[str] = []  # that hold the traces: the control's and the changed system's, in turn


class Flip(BaseModel):
    scenario: str
    change: Literal["fixed", "broken"]
    finding: Finding
    causes: list[list[str]] = []  # each is a set of settings that is enough
    trials: list[Trial] = []  # the first has every setting changed


class Attributed(Record):
    before: str
    after: str
    contents: str  # a digest of both runs' traces, so that a run made again does not inherit this
    settings: dict[str, tuple[object, object]]
    grader: str
    flips: list[Flip]
    traces: int = 0
    cost_usd: float = 0
    notes: list[str] = []
    at: datetime = Field(default_factory=utc_now)
