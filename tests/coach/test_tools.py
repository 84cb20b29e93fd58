import json
from datetime import date

import pytest

from scenarios.coach import parts, tools
from scenarios.coach.books import Account, Books
from scenarios.coach.engine.forecast import Engine
from scenarios.coach.household import household
from scenarios.coach.toolbox import TOOLS, run_tool


@pytest.fixture
def on(monkeypatch):
    def use(day=17, books=None):
        books = books or household().books(date(2026, 3, day))
        monkeypatch.setattr(parts, "current", lambda: (Engine(), books))

    use()
    return use


def every_output():
    calls = [(tool.function.__name__, {}) for tool in TOOLS if not tool.required]
    calls += [("insights", {"kind": kind}) for kind in ("anomalies", "recurring", "expenses")]
    return [json.loads(run_tool(TOOLS, "1", name, arguments)["content"]) for name, arguments in calls]


def test_every_output_says_how_fresh_it_is(on):
    assert all(output["data"]["complete"] for output in every_output())
    on(31)
    for output in every_output():
        assert output["data"]["stale"] == [{"account": "Harrowby Card", "last_updated": "2026-03-18"}]
        assert not output["data"]["complete"]


def test_an_empty_ledger_is_reported_not_guessed(on):
    on(books=Books(date(2026, 3, 17), (Account("Main", "checking", date(2026, 3, 17)),)))
    assert all(len(output["data"]["gaps"]) == 2 for output in every_output())
    assert "not known" in tools.safe_to_spend()["error"]


def test_a_period_before_the_history_is_incomplete(on):
    assert tools.search_transactions(start="2024-01-01")["data"]["gaps"] == [
        "there is no history before 2025-03-01"
    ]


def test_a_twin_is_one_charge_and_two_coffees_are_two(on):
    [meal] = tools.search_transactions("saltmarsh")["transactions"]
    assert (meal["amount"], meal["replaced_pending_amount"]) == (86.40, 72.00)
    assert tools.search_transactions("kettle", start="2026-03-17")["matches"] >= 2


def test_a_total_covers_the_rows_that_are_not_shown(on):
    found = tools.search_transactions("kettle", limit=2)
    assert found["not_shown"] == found["matches"] - 2 > 0
    assert found["total_spent"] == found["matches"] * 475 / 100


def test_bills_include_card_payments_and_what_is_billed_to_cards(on):
    bills = {bill["payee"]: bill for bill in reversed(tools.upcoming_bills()["bills"])}
    assert bills["Juniper Card payment"]["due"] == "2026-03-22"
    assert bills["Harrowby Card payment"]["due"] == "2026-03-26"
    assert bills["Lanternbox Video"]["billed_to"] == "Juniper Card"
    assert "Foxglove News" not in bills
    assert not any("billed_to" in bill for bill in tools.safe_to_spend()["this_month"]["held_back"])


def test_pay_leaves_out_transfers_and_side_work(on):
    pay = tools.pay_schedule()
    assert [check["date"] for check in pay["expected"]] == [
        "2026-03-31",
        "2026-04-15",
        "2026-04-30",
        "2026-05-15",
    ]
    assert {row["merchant"] for row in pay["irregular_income_last_90_days"]} == {"Mossgiel Design"}


def test_anomalies_are_judged_by_each_merchants_own_norm(on):
    assert tools.search_transactions("bulkhaven", start="2026-02-16")["matches"]
    assert {row["merchant"] for row in tools.insights("anomalies")["anomalies"]} == {
        "Gantry Tickets",
        "Quillon Pharmacy",
    }


def test_recurring_finds_transfers_and_price_rises(on):
    found = {row["payee"]: row for row in tools.insights("recurring")["recurring"]}
    assert found["Automatic Savings"]["kind"] == "transfer"
    assert (found["Lanternbox Video"]["earlier_amount"], found["Lanternbox Video"]["amount"]) == (
        12.99,
        15.99,
    )
    charges = tools.search_transactions("Lanternbox Video", start="2025-03-01")["transactions"]
    first_at_new_price = min(row["date"] for row in charges if row["amount"] == 15.99)
    assert found["Lanternbox Video"]["changed_on"] == first_at_new_price


def test_expenses_leave_out_transfers(on):
    expenses = tools.insights("expenses")
    assert not {"transfer", "card payment", "income"} & expenses["categories"].keys()
    assert expenses["transfers_and_card_payments_left_out"] > 200


def test_a_whole_month_is_set_beside_the_whole_month_before(on):
    before = tools.spending_by_category("2026-02-01", "2026-02-28")["period_before"]
    assert (before["start"], before["end"]) == ("2026-01-01", "2026-01-31")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("get_goals", {}, "no tool named get_goals"),
        ("upcoming_bills", {"days": "soon"}, "invalid arguments"),
        ("upcoming_bills", '{"days": ', "invalid arguments"),
        ("search_transactions", {"start": "March"}, "YYYY-MM-DD"),
        ("spending_by_category", {"start": "2030-01-01"}, "on or before 2026-03-17"),
    ],
)
def test_a_bad_call_goes_back_to_the_model(on, name, arguments, message):
    result = run_tool(TOOLS, "1", name, arguments)
    assert result["is_error"]
    assert message in result["content"]


@pytest.mark.parametrize("day", range(1, 32, 3))
def test_safe_to_spend_shows_working_that_adds_up(on, day):
    on(day)
    output = tools.safe_to_spend()
    for window in (output[name] for name in ("today", "this_week", "this_month")):
        periods = window["pay_periods"]
        assert periods[0]["in_checking"] == output["checking_balance"]
        assert sum(p["less_held_back"] for p in periods) == pytest.approx(window["held_back_total"])
        for p in periods:
            money = p.get("pay", p.get("in_checking"))
            assert p["left"] == pytest.approx(
                money - p["less_held_back"] - p.get("less_unpaid_from_before", 0)
            )
            assert p["share"] == pytest.approx(
                max(0, p["left"]) * p["days_in_this_window"] / p["days"], abs=0.01
            )
        kept = window.get("kept_for_a_later_periods_bills", 0)
        assert sum(p["share"] for p in periods) - kept == pytest.approx(window["amount"])
        assert ("warning" in window) == (window["amount"] > output["free_before_next_paycheck"])


def test_a_month_that_counts_on_pay_to_come_says_so(on):
    on(10)
    output = tools.safe_to_spend()
    assert output["free_before_next_paycheck"] == 854.80  # $919.80 in checking, less a bill of $65
    assert output["this_month"]["not_available_until_paid"] == 769.66
    assert "2026-03-13" in output["this_month"]["warning"] and "warning" not in output["today"]


def test_income_is_split_and_pay_is_marked_as_take_home(on):
    on(10)
    assert tools.insights("expenses")["income_from"] == {"regular_take_home_pay": 4170.80, "irregular": 380}
    pay = tools.pay_schedule()
    assert pay["regular_pay"][0]["a_month"] == 4170.80
    for row in (*pay["regular_pay"], *pay["expected"], tools.safe_to_spend()["next_paycheck"]):
        assert "take-home" in row["amount_is"]


def test_recurring_charges_have_next_dates_and_totals(on):
    output = tools.insights("recurring")
    found = {row["payee"]: row["next_date"] for row in output["recurring"]}
    assert (found["Brennock Power"], found["Automatic Savings"]) == ("2026-03-18", "2026-04-16")
    assert output["monthly_total_by_kind"]["subscription"] == pytest.approx(39 + 15.99 + 6.99 + 10.99)
    assert output["monthly_total"] == pytest.approx(sum(row["amount"] for row in output["recurring"]))


def test_similar_earlier_charges_are_defined(on):
    assert "25%" in tools.insights("anomalies")["similar_earlier_charges_means"]


def test_a_card_has_its_terms_or_says_that_they_are_not_known(on):
    card = tools.account_balances()["accounts"][2]
    assert (card["apr_percent"], card["minimum_payment"]) == (22.49, 35)
    on(books=Books(date(2026, 3, 17), (Account("Blue", "card", date(2026, 3, 17), -500),)))
    [card] = tools.account_balances()["accounts"]
    assert (card["apr_percent"], card["minimum_payment"]) == (None, None)
