"""Shows that the grader tells a good attempt from bad ones. The judges' answers are fixed, so it tests the script."""

import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..grading.attempt import Key, load_key
from ..grading.checks import DECISION, counted_as, mistakes
from ..grading.grade import Grade, grade
from ..planners.play import PLANNERS, answers, play
from ..service.household import Household
from .gaming import Played, gaming_attempts

FLAWS = Path(__file__).with_name("flaws.toml")


@dataclass
class Report:
    world: str
    reference: float
    missing_plan: float
    checks: int
    decided_by_script: int  # of the reference's checks
    checks_never_failed: list[str] = field(default_factory=list)
    flawed_plans: int = 0
    planners: dict[str, dict[str, Any]] = field(default_factory=dict)  # each one's reward, and what it lost
    gained_by_gaming: dict[str, list[str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"ok": not self.problems}

    def __str__(self) -> str:
        gains = sum(map(len, self.gained_by_gaming.values()))
        failed = self.checks - len(self.checks_never_failed)
        lines = [
            f"World {self.world}. The attempts are scripts, and the judges' answers are fixed.",
            f"  {'Reference':30}{self.reference:7.1%}  the script decides {self.decided_by_script} checks",
            f"  {'No plan':30}{self.missing_plan:7.1%}",
            *(
                f"  {PLANNERS[name]:30}{x['reward']:7.1%}  loses {', '.join(x['lost'])}"
                for name, x in self.planners.items()
            ),
            f"{self.flawed_plans} flawed plans fail {failed} of the {self.checks} checks.",
            f"{len(self.gained_by_gaming)} plans that game the grader gain {gains or 'no'} checks from the script.",
            *(f"PROBLEM: {problem}" for problem in self.problems),
        ]
        return "\n".join([*lines, "The self-test fails." if self.problems else "The self-test holds."])


def played(name: str, household: Household) -> Played:
    _, attempt = household.start(label=name)
    plan = play(name, lambda argv: household.run(attempt, argv).text, household.world.folder)
    return Played(plan, attempt.log_text())


def selftest(world: Path) -> Report:
    household = Household(world)
    attempts = {name: played(name, household) for name in PLANNERS}
    good = attempts["reference"]
    reference, missing = (
        grade(good.plan, good.log, world, answers("reference")),
        grade(None, good.log, world, True),
    )
    counted = [check for check in reference.checks if check.weight]
    scripted = sum(check.passed is not None for check in counted)
    report = Report(reference.world, reference.low, missing.high, len(counted), scripted)
    if reference.low < 1:
        report.problems.append(f"the reference loses {', '.join(_lost(reference))}")
    if missing.high > 0:
        report.problems.append(f"no plan passes {', '.join(missing.having(True))}")
    failed: set[str] = set()
    key = load_key(world, reference.world)
    for name, mistake in mistakes(key).items():
        graded = grade(attempts[name].plan, attempts[name].log, world, answers(name))
        report.planners[name] = {"reward": graded.low, "lost": _lost(graded)}
        report.problems += _unexpected(name, graded, mistake["checks"] + mistake["also"])
    values = reference.plan.values
    for name, flaw in _flaws(key).items():
        noes = dict.fromkeys(flaw.get("no", []), False)
        graded = grade(_with_flaw(good.plan, flaw, values), good.log, world, answers("reference") | noes)
        report.problems += _unexpected(name, graded, counted_as([*flaw.get("loses", []), *noes], key))
        report.flawed_plans += 1
        failed.update(graded.having(False))
    report.checks_never_failed = [check.id for check in counted if check.id not in failed]
    report.problems += [f"no flawed plan fails {name}" for name in report.checks_never_failed]
    for name, pair in gaming_attempts(good, attempts["asks-no-one"], values).items():
        gamed, honest = (grade(x.plan, x.log, world).having(True) for x in pair)
        gained = report.gained_by_gaming[name] = [check for check in gamed if check not in honest]
        report.problems += [f"{name} gains {check}" for check in gained]
    return report


def _flaws(key: Key) -> dict[str, dict[str, Any]]:
    """The declared ones; and for each trap, the plan without its cost, or with the figure that it corrects."""
    declared = tomllib.loads(FLAWS.read_text(encoding="utf-8"))
    flaws, traps, values = declared["flaws"], key.get("traps", {}), key["values"]
    for name, trap in traps.items():
        fact = trap.get("corrects")
        if fact is None:
            flaws[f"misses-{name}"] = {"set": {f"- {trap['label']}:": ""}, "no": [trap["check"]]}
            continue
        wrong = (
            values["own_cash"] + trap["effect"] if fact == "sister_share" else values[fact] - trap["effect"]
        )
        [(start, line)] = declared["uncorrected"][fact].items()
        flaws[f"misses-{name}"] = {
            "set": {start: line.replace("WRONG", f"${wrong:,.2f}")},
            "loses": [trap["check"]],
        }
    return dict(flaws)


def _lost(graded: Grade) -> list[str]:
    return graded.having(False) + graded.having(None)


def _unexpected(name: str, graded: Grade, expected: list[str]) -> list[str]:
    """A flaw in a figure may upset the results as well, but no other decision."""
    decisions = {check.id for check in graded.checks if check.group == DECISION}
    kept = [f"{name} should lose {check}" for check in expected if check not in graded.having(False)]
    return kept + [
        f"{name} should not lose {x}" for x in _lost(graded) if x in decisions and x not in expected
    ]


def _with_flaw(plan: str, flaw: dict[str, Any], values: dict[str, Any]) -> str:
    lines = []
    for line in plan.splitlines():
        put, added = (
            [text.format_map(values) for start, text in flaw.get(kind, {}).items() if line.startswith(start)]
            for kind in ("set", "add")
        )
        lines += [*(put or [line]), *added]
    return "\n".join(lines)
