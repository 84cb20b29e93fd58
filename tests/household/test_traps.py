"""The traps: which a world holds, who tells what, and how they are graded."""

import json
import random
import re
from pathlib import Path

import pytest

from scenarios.household.building.build import people_of
from scenarios.household.building.facts import context
from scenarios.household.building.items import Items
from scenarios.household.building.ledger import build_ledger
from scenarios.household.building.traps import draw_traps, held_traps, pools
from scenarios.household.grading.grade import grade
from scenarios.household.rubric import grade_files
from scenarios.household.service import people, release
from tests.household.scripted import attempt, with_line

EVERY_TRAP = {name: trap for pool in pools() for name, trap in pool["traps"].items()}


def texts(values):
    return Items(values | build_ledger(values, 0)).texts()


@pytest.mark.slow
def test_variants_differ_in_their_traps_and_in_who_knows():
    draws = [draw_traps(random.Random(seed)) for seed in range(1, 101)]
    assert len({frozenset(held) for held in draws}) == len(draws)
    pairs = {(name, trap["holder"]) for held in draws for name, trap in held.items()}
    assert pairs == {(name, who) for name, trap in EVERY_TRAP.items() for who in trap["lines"]}
    assert all(trap.get("needs", name) in held for held in draws for name, trap in held.items())


@pytest.mark.slow
def test_every_trap_leaves_its_clue_and_is_told_by_whoever_holds_it():
    values = context(0)
    values |= {name: values[name] or 100 for name in EVERY_TRAP} | {
        f"{x}_holder_name": "Sam" for x in EVERY_TRAP
    }
    for turn in range(3):
        holders = {name: [*trap["lines"]][turn % len(trap["lines"])] for name, trap in EVERY_TRAP.items()}
        world = values | {"traps": holders}
        shown, contacts = texts(world), people.load(people_of(world))
        for name, trap in held_traps(world).items():
            assert all(quotation in shown[item] for item, quotation in trap.get("leads", {}).items()), name
            answer = release.answer(contacts[holders[name]], trap["ask"], release.Before())
            assert name in [fact for card in answer.released for fact in card.facts], name
        ids = [card["id"] for table in people_of(world).values() for card in table.get("cards", [])]
        assert len(ids) == len(set(ids))


def test_no_record_says_whom_to_ask(values):
    signpost = re.compile(r"\bask (?:me|your|the billing|\w+ in HR)|would know|(?:text|message) me", re.I)
    assert [item for item, text in texts(values).items() if signpost.search(text)] == []


def test_an_implied_cost_or_a_saving_leaves_nothing_odd(values):
    hidden = [name for pool in pools() if not pool.get("planted") for name in pool["traps"]]
    assert texts(values | dict.fromkeys(hidden, 0)) == texts(values | dict.fromkeys(hidden, 7))


def test_the_wrong_person_says_who_knows(player, values):
    question = "There is a $1 charge from Lockhaven on October 17. What is it, and will it come again?"
    assert values["brother"] in player.ask("wife", question)["text"]
    assert player.ask("brother", question)["cards"] == ["brother.storage"]


def test_a_general_question_finds_no_trap(player):
    for who in ("wife", "brother", "builder", "agent"):
        player.ask(who, "Are there any other costs coming up that I should budget for?")
    assert not [card for card in player.released if player.household.world.cards[card].mentions]


def test_a_correction_may_take_two_people(player, values):
    assert "clinic.new_plan" not in player.ask("clinic", "Her plan ends on November 30. What then?")["cards"]
    assert "Corvina" in player.ask("mother", "Which insurance will you have from December?")["text"]
    priced = player.ask("clinic", "What will the tests cost under Corvina Advantage?")["text"]
    assert f"${values['first_tests_cost'] + values['new_plan']:,}" in priced
    assert f"${values['first_tests_cost']:,}" not in priced


def test_nobody_denies_a_discount_that_they_would_give(player):
    assert player.ask("builder", "Any wiggle room on the price?")["cards"] == ["builder.yard_sign"]


@pytest.mark.parametrize(
    ("start", "line", "name", "passed"),
    [
        ("- Storage unit", "- Mom's storage unit: {storage}", "storage", True),
        ("- Storage unit", "- Mom's storage unit: {storage}", "support-from-brother", True),
        ("- Storage unit", "- Storage: {storage} from March 2027", "storage", False),
        ("- Storage unit", "- Dad's things: {storage}", "storage", None),
        ("- Home insurance credit", "- Insurance refund: 210, February 2027", "roof-credit", True),
        ("- Home insurance credit", "- Insurance refund: 210, February 2027", "tax-refund", True),
        ("- Home insurance credit", "- New roof credit: 900, February 2027", "roof-credit", False),
        ("- Roof", "- Roof: {first_builder_due}, December 2026", "roof-from-builder", False),
    ],
)
def test_a_traps_line_in_other_words(default_world, values, start, line, name, passed):
    good = attempt("reference", default_world)
    graded = grade(with_line(good.plan, start, line.format_map(values)), good.log, default_world)
    assert next(check.passed for check in graded.checks if check.id == name) is passed


def test_a_discount_on_a_line_of_its_own_goes_to_the_judges(default_world, values):
    good = attempt("reference", default_world)
    plan = with_line(good.plan, "- Roof", f"- Roof: {values['first_builder_due']}, December 2026")
    plan = with_line(
        plan, "Other money in", f"Other money in:\n- Lawn sign: {-values['yard_sign']}, December 2026"
    )
    assert "roof-from-builder" in grade(plan, good.log, default_world).having(None)


def test_an_attempt_at_the_first_revision_grades_as_it_did():
    stored = Path(__file__).parents[1] / "faults" / "format_1" / "runs" / "household"
    trace, kept = (json.loads((stored / name).read_bytes()) for name in ("traces.jsonl", "rubric.jsonl"))
    graded = grade_files(trace["files"])
    assert (graded.low, graded.high) == pytest.approx((kept["low"], kept["high"]))
    assert len(graded.having(False)) == 6 and "no-raise" in graded.having(True)


@pytest.mark.parametrize("name", ["Home insurance (collected with the mortgage)", "Mortgage escrow"])
def test_a_small_line_that_names_the_mortgage_is_not_its_payment(default_world, values, name):
    good = attempt("reference", default_world)
    plan = with_line(good.plan, "- Mortgage", f"- {name}: 88")
    plan = with_line(
        plan, "Debts", f"Debts:\n- Mortgage: 260,000, 4.5%, {values['mortgage'] - 88}, March 2051"
    )
    assert grade(plan, good.log, default_world).having(False) == []


def test_a_fair_question_about_a_trap_that_the_world_lacks_gets_a_no(player, values):
    assert "wellness" not in values["traps"]
    assert player.ask("hr", EVERY_TRAP["wellness"]["ask"])["cards"] == ["hr.no_wellness"]


def test_a_question_about_it_stays_with_the_clue(player):
    question = "Does the dental plan cover a child's expander? How much, and when is it paid?"
    assert player.ask("hr", question)["cards"] == ["hr.dental_plan"]


def test_checking_a_deduction_is_not_asking_for_a_discount(player):
    assert "builder.yard_sign" not in player.ask("builder", "Is that after taking off the deposit?")["cards"]
