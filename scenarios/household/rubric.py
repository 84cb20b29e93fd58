"""The household's checks as the suite's rubric."""

from dataclasses import asdict
from pathlib import Path

import tide_lab as tl

from .grading.attempt import LOG, PLAN, GradingError, Log
from .grading.grade import Answers, Grade, grade

WORKSPACE = Path(__file__).resolve().parents[2]
# The keys of worlds that today's content may no longer build: the first revision's default, and the sample run's.
SHIPPED_KEYS = Path(__file__).with_name("keys")


def items(trace: tl.Trace) -> list[tl.RubricItem]:
    return as_items(grade_files(trace.files))


def as_items(graded: Grade) -> list[tl.RubricItem]:
    """The judges see the plan alone: not the log, and not who wrote it."""
    return [
        tl.RubricItem(**asdict(check), material={"plan": graded.plan.source} if check.question else None)
        for check in graded.checks
    ]


def grade_files(
    files: dict[str, str], world: Path | None = None, name: str = LOG, answers: Answers = None
) -> Grade:
    """Against the world that the log names, which is looked for in the workspace unless its folder is given."""
    try:
        log = Log.parse(files.get(LOG, ""), name)
        return grade(files.get(PLAN), log, world or key_folder(log.world), answers)
    except GradingError as refusal:
        raise tl.TideError(str(refusal)) from None


def key_folder(world: str) -> Path:
    """Where that world's key.json is, or should be."""
    if (SHIPPED_KEYS / world / "key.json").is_file():
        return SHIPPED_KEYS / world
    folder = WORKSPACE / "data" / "household" / "worlds" / world
    if not (folder / "key.json").is_file():
        from .building.build import build

        build(0, WORKSPACE)  # of use only if it is the world that the log names
    return folder
