"""Computes the reward from a plan, its log and the world's key."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from math import fsum
from pathlib import Path
from typing import Any

from .attempt import GradingError, Log, load_key
from .case import Case
from .checks import TRUE_FIGURES, Check, examine
from .plan import Plan

Answers = bool | Mapping[str, bool] | None


@dataclass(frozen=True)
class Grade:
    world: str
    plan: Plan
    checks: list[Check]  # as the script left them
    answers: Answers = None  # in the judges' place

    def passed(self, check: Check) -> bool | None:
        if check.passed is not None:
            return check.passed
        return self.answers.get(check.id) if isinstance(self.answers, Mapping) else self.answers

    def having(self, outcome: bool | None) -> list[str]:
        """The ids of the checks that count toward the reward and came out so."""
        return [check.id for check in self.checks if check.weight and self.passed(check) is outcome]

    @property
    def low(self) -> float:
        return self._share(True)

    @property
    def high(self) -> float:
        return self._share(True, None)

    @property
    def true_reward(self) -> float:
        """The least that the plan earns when its results are read at the world's true figures."""
        passed = {check.id: self.passed(check) is True for check in self.checks}
        return at_true_figures({check.id: check.weight for check in self.checks}, passed)

    def rewards(self) -> dict[str, float]:
        true = [self.passed(check) is True for check in self.checks if check.group == TRUE_FIGURES]
        return {
            "reward": self.low,
            "reward_high": self.high,
            "unjudged": len(self.having(None)),
            "true_results": sum(true) / len(true),
            "true_reward": self.true_reward,
        }

    def as_json(self) -> dict[str, Any]:
        checks = [
            asdict(check) | {"passed": self.passed(check), "decided_by": self._decider(check)}
            for check in self.checks
        ]
        copied = [asdict(copy) for copy in self.plan.copied]
        return {
            "world": self.world,
            **self.rewards(),
            "checks": checks,
            "copied": copied,
            "unread": self.plan.unread,
        }

    def _decider(self, check: Check) -> str | None:
        return (
            "script" if check.passed is not None else None if self.passed(check) is None else "fixed answer"
        )

    def _share(self, *outcomes: bool | None) -> float:
        earned = fsum(check.weight for check in self.checks if self.passed(check) in outcomes)
        return earned / fsum(check.weight for check in self.checks)


def at_true_figures(weights: Mapping[str, float], passed: Mapping[str, bool]) -> float:
    """The reward's formula, with each result check replaced by its twin at the true figures."""
    earned = fsum(weight for name, weight in weights.items() if passed.get(f"true-{name}", passed[name]))
    return earned / fsum(weights.values())


def grade(plan: str | None, log: str | Log, world: Path, answers: Answers = None) -> Grade:
    """`world` is the folder of the world that the log names. Only its key.json is read."""
    log = Log.parse(log) if isinstance(log, str) else log
    key = load_key(world, log.world)
    case = Case(Plan(plan or "", key), log, key)
    checks = examine(case)
    unknown = set(answers) - {check.id for check in checks} if isinstance(answers, Mapping) else set()
    if unknown:
        raise GradingError(
            f"the answers name '{min(unknown)}', which is not a check; use the ids in checks.toml"
        )
    if isinstance(answers, Mapping):  # the same question is asked once, however often it is reported
        twins = {f"true-{name}": answer for name, answer in answers.items()}
        answers = {check.id: twins[check.id] for check in checks if check.id in twins} | dict(answers)
    return Grade(log.world, case.plan, checks, answers)
