"""The scripted planners' attempts, each played once, and plans made by changing them."""

import re
from functools import cache
from pathlib import Path

from scenarios.household.review.selftest import played
from scenarios.household.rubric import SHIPPED_KEYS
from scenarios.household.service.household import Household


@cache
def attempt(planner, world):
    return played(planner, Household(world))


def first_revision():
    """The reference's log in the first revision's default world, and the folder of that world's key."""
    return Path(__file__).with_name("first-revision.jsonl").read_text(), SHIPPED_KEYS / "1f30a99ed880"


def with_line(plan, start, text):
    """The plan, with `text` in place of the first line that starts so."""
    changed, count = re.subn(rf"(?m)^{re.escape(start)}.*", lambda _: text, plan, count=1)
    assert count == 1, f"no line starts with {start}"
    return changed
