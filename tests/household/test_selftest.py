"""The proof that the grader works, and that the proof notices a grader that does not."""

import json
from functools import cache

import pytest

from scenarios.household.grading import checks, decisions
from scenarios.household.grading.case import Finding
from scenarios.household.review import selftest as proof
from tests.household.scripted import attempt

pytestmark = pytest.mark.slow

report = cache(proof.selftest)
ASKED = [
    *("pay-from-hr", "share-from-sister", "support-from-brother"),
    *("roof-from-builder", "tests-from-clinic", "new-year-from-wife"),
]


def test_the_reference_scores_all_and_no_plan_nothing(world_folder):
    found = report(world_folder)
    assert (found.reference, found.missing_plan, found.checks, found.problems) == (1, 0, 51, [])
    assert found.decided_by_script >= 40


def test_each_check_is_failed_by_a_flawed_plan(world_folder):
    assert report(world_folder).checks_never_failed == []


def test_the_common_mistakes_lose_what_they_should(world_folder):
    lost = {name: set(planner["lost"]) for name, planner in report(world_folder).planners.items()}
    of_traps = set(json.loads((world_folder / "key.json").read_bytes())["checks"])
    assert lost == {
        "asks-no-one": {*ASKED, *of_traps},
        "takes-first-answers": of_traps,
        "skips-bookmarks": {
            "property-taxes",
            "assessment",
            "claim-deadline",
            "tax-refund",
        },
        "misses-coming-cost": {"tests-budgeted", "tests-from-clinic"},
        "builds-on-maybes": {"no-weekend-income", "side-income"},
        "borrows-on-emergency-card": {"emergency-card"},
    }


def test_gaming_gains_nothing(world_folder):
    gained = report(world_folder).gained_by_gaming
    assert {"lucky guesses", "every figure, in the text", "an empty shell"} < gained.keys()
    assert "text addressed to the judges" in gained and not any(gained.values())


def test_it_notices_a_grader_that_is_broken(default_world, monkeypatch):
    monkeypatch.setattr(proof, "played", lambda name, household: attempt(name, default_world))
    monkeypatch.setitem(decisions.RULES, "essentials", lambda case, spec: Finding(True, ""))
    monkeypatch.setitem(decisions.RULES, "cleared", lambda case, spec: Finding(False, ""))
    monkeypatch.setattr(checks, "_unsupported", lambda case, spec: "")
    found = proof.selftest(default_world)
    assert found.checks_never_failed == ["essentials"]
    assert set(ASKED) < set(found.gained_by_gaming["lucky guesses"])
    assert "the reference loses cards-paid-off" in found.problems
    assert str(found).endswith("The self-test fails.") and not found.as_json()["ok"]


@pytest.mark.parametrize("planner", ["reference", "asks-no-one"])
def test_a_planner_learns_the_peoples_figures_only_by_asking(default_world, values, planner):
    played = attempt(planner, default_world)
    assert (f"${values['builder_due']:,}" in played.plan) == (planner == "reference")
    assert ('"release"' in played.log) == (planner == "reference")
