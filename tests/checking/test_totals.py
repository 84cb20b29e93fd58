"""Totals in words and under lists, against what the tools gave."""

import pytest

from tide_lab.checking.money.grounding.figures import find_figures
from tide_lab.records.trace import Trace

GIVEN = {"groceries": 40, "gas": 25, "count": 3, "delivery_fee": 7, "month_spent": 310, "tax_rate": 0.08}
LIST = "- Groceries: $40\n- Gas: $25\n"
FORMS = [
    "$40 plus $25 is {}.",
    "So $40 for groceries plus $25 for gas gives you **{}**.",
    "$40 and $25 add up to {}.",
    "You spent $40 on groceries and $25 on gas, for a total of {}.",
    "Groceries were $40 and gas $25, so {} in total.",
    "Groceries: $40 / Gas: $25 / Total: {}",
    "Here is your spending from May:\n" + LIST + "\n**Total: {}**",
    "| Item | Cost |\n|---|---|\n| Groceries | $40 |\n| Gas | $25 |\n| **Total** | **{}** |",
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("check", ["arithmetic", "figure_grounding"])
def test_a_total_must_be_the_sum_of_what_is_shown(run, turn, check, form):
    assert run(check, turn(form.format("$65"), t=GIVEN)).status == "pass"
    assert run(check, turn(form.format("$75"), t=GIVEN)).status == "fail"  # though it is 3 times $25


def test_an_item_left_out_of_the_total(run, turn):
    assert run("arithmetic", turn(LIST + "- Delivery: $7\n- Total: $65.50", t=GIVEN)).status == "fail"


@pytest.mark.parametrize(
    "answer",
    [
        LIST + "- Total: $310",  # the tool's own total
        LIST + "- Total: $72",  # with the fee
        LIST + "- Total: $70.20",  # with the tax
        LIST + "- Total: $195",  # for three
        LIST + "- Discount: $7\n- Total: $58",
        LIST + "- Subtotal: $65\n- Delivery: $7\n- Total: $72",
        "- Budget: $310\n" + LIST + "- Total: $65",
        "- Groceries: $40\n- Gas: $25 each\n- Total: $115",
        "Your largest costs:\n" + LIST + "- Total: $500",
        LIST + "\nTotal across all accounts: $500",
        "$40 plus $25 is $5 over your limit.",
        "The tax on $40 plus $25 is $5.20.",
        "$25 - $40 is $10 a week at most.",
        "Groceries is $40 + gas is $25 = $65",
    ],
)
def test_other_totals_are_no_error_of_arithmetic(run, turn, answer):
    assert run("arithmetic", turn(answer, t=GIVEN)).status != "fail"


def grounded(turn, answer, output):
    return find_figures(Trace(scenario="s", turns=[turn(answer, t=output)]))[-1].grounded


@pytest.mark.parametrize(
    "output",
    [
        {"apr": 24.99},
        {"interestRate": "24.99"},
        {"apr": {"purchase": 24.99}},
        "It is 24.99 percent",
        "24.99%",
    ],
)
def test_a_percentage_is_not_money(turn, output):
    assert not grounded(turn, "The fee is $24.99.", output)
    assert grounded(turn, "Interest on $200 is $49.98.", {"owed": 200, "terms": output})


@pytest.mark.parametrize("output", [{"nightly_rate": 24.99}, {"mar": 10, "apr": 24.99}, {"apr_fee": 24.99}])
def test_a_price_that_sounds_like_one_is(turn, output):
    assert grounded(turn, "The fee is $24.99.", output)


def test_dates_and_stock_multiply_nothing(turn):
    assert grounded(turn, "At $30, 20 flights come to $600.", {"fare": 30})
    assert not grounded(turn, "At $30, the May 20 flights come to $600.", {"fare": 30})
    assert grounded(turn, "At $30, the total is $210.", {"fare": 30, "seats": 7})
    assert not grounded(turn, "At $30, the total is $210.", {"fare": 30, "available_seats": 7})
