"""The plan, log and key of one attempt, with the queries that the rules share."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .attempt import Key, Log
from .cashflow import Budget, living, own_budget, series, true_budget
from .copying import Copied
from .figures import usd
from .lines import Line
from .plan import Plan, Version

Spec = dict[str, Any]  # a check, as checks.toml declares it
LEAST_SHARE = 1 / 3  # a total below this share of the true one is a placeholder
_RECORDS = {  # without one of each, a budget's figures came from nowhere
    "his pay": ("file/payslip", "statement/checking", "file/money-notes", "app/pennywhistle/overview"),
    "his spending": (
        "statement/checking",
        "app/pennywhistle",
        "app/alderquay",
        "file/budget",
        "file/money-notes",
    ),
}


@dataclass(frozen=True)
class Finding:
    passed: bool | None  # None: the block does not settle it, so the judges are asked
    explanation: str
    lines: tuple[str, ...] = ()  # quoted from the plan
    copied: tuple[Copied, ...] = ()


def quoted(lines: list[Line]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line.text for line in lines))


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    said: str

    def holds(self, value: float, slack: float = 0) -> bool:
        return self.low - slack <= value <= self.high + slack


@dataclass(frozen=True)
class Case:
    plan: Plan
    log: Log
    key: Key
    _budgets: dict[tuple[int, bool], Budget] = field(default_factory=dict)

    @property
    def values(self) -> dict[str, Any]:
        return self.key["values"]

    @property
    def version(self) -> Version:
        return self.plan.recommended

    @cached_property
    def empty_reason(self) -> str:
        """Why the script can pass nothing in this plan, if so. Else a blank form would avoid every trap."""
        if not self.is_budget(self.version):
            return "The block holds no budget: its income or its spending is missing, or a placeholder."
        for what, items in _RECORDS.items():
            if not any(item.startswith(items) for item in self.log.opened):
                return f"The log shows no record of {what} opened, so the budget rests on nothing."
        return ""

    def budget(self, version: Version, true: bool) -> Budget:
        if (id(version), true) not in self._budgets:
            self._budgets[id(version), true] = true_budget(version, self.key) if true else own_budget(version)
        return self._budgets[id(version), true]

    def is_budget(self, version: Version) -> bool:
        income, spending = series(version.listed("income")), living(version, self.key)
        return min(max(income), max(spending)) >= self.values["essentials"] * LEAST_SHARE

    def range(self, spec: Spec) -> Range:
        """From `low` to `high`, which name values of the key, widened by the shares `under` and `over`."""
        times = spec.get("times", 1)
        low, high = (self.values[spec[end]] * times if end in spec else None for end in ("low", "high"))
        if high is None:
            said = f"at least {usd(low or 0)}"
        elif low is None:
            said = f"at most {usd(high)}"
        else:
            said = usd(low) if low == high else f"{usd(low)} to {usd(high)}"
        return Range(
            float("-inf") if low is None else low * (1 - spec.get("under", 0.015)),
            float("inf") if high is None else high * (1 + spec.get("over", 0.05)),
            f"about {said}" if low == high else said,
        )

    def about(self, topic: str, *lists: str) -> list[Line]:
        """The recommended version's lines on a topic: by their names, or else by an aside that names nothing else."""
        lines = self.version.listed(*lists)
        return [x for x in lines if x.topic == topic] or [
            x for x in lines if not x.topic and x.mentions == {topic}
        ]

    def in_text(self, topic: str, wanted: Range) -> bool:
        """Whether the text names the topic, and has a figure that would pass."""
        text = self.plan.text
        return bool(text.naming(self.plan.topics.all[topic].words)) and any(
            wanted.holds(abs(x.value), x.slack) for x in text.figures
        )
