"""The [nightly] table of suite.toml."""

from pydantic import Field

from tide_lab.records.base import Section


class NightlyConfig(Section):
    baseline: str | None = None  # the run whose recordings are replayed
    pinned: str = ""  # when
    standard: str | None = None  # the run that holds the baseline's repeats, made when it was pinned
    model: str | None = None  # by default, the suite's
    at: str = Field("02:30", pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")
    max_cost: float = Field(10, ge=0)  # dollars, for all of a night's runs and judging
    max_minutes: float = Field(120, gt=0)
    live_every_days: int = Field(7, ge=0)  # 0: never
    review_every_days: int = Field(30, ge=0)
    review_run: str = "recorded"  # where real traces gather
    review_size: int = Field(20, ge=1)
    repeats: int = Field(5, ge=2)
    reruns: int = Field(6, ge=1)
    drop_p: float = Field(0.001, gt=0, lt=1)
    drop_odds: float = Field(100, gt=1)  # the evidence, added up over a week, that raises the alarm
    tripwires: list[str] | None = None  # by default: account_number, risky_product and no_leakage, where on
