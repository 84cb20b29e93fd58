from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.coach.books import INCOME, Account, Books, ConfirmedPay, Transaction
from scenarios.coach.engine import income
from scenarios.coach.engine.bills import Bill
from scenarios.coach.engine.forecast import Engine
from scenarios.coach.engine.income import Paycheck
from scenarios.coach.engine.safe_to_spend import price, window_ends
from scenarios.coach.household import CHECKING, LAST_DAY, household

pytestmark = pytest.mark.slow

YEAR = [LAST_DAY - timedelta(days) for days in range(365)]


@pytest.fixture(scope="module")
def year():
    days = [household().books(day) for day in YEAR]
    return [(books, Engine().safe_to_spend(books)) for books in days]


def test_every_window_looks_as_far_ahead_as_it_prices(year):
    for books, windows in year:
        assert all(w.looks_ahead_to >= w.end >= books.today for w in windows.values())


def test_no_window_offers_money_that_a_bill_needs(year):
    for books, windows in year:
        for window in windows.values():
            money = Engine().cash(books) + sum(paycheck.cents for paycheck in window.paychecks)
            assert 0 <= window.cents <= max(0, money - sum(bill.cents for bill in window.held_back))


def test_today_runs_to_the_day_before_the_next_real_paycheck(year):
    paydays = [row.day for row in household().books(LAST_DAY).rows if "larkfield" in row.merchant.lower()]
    for books, windows in year[1:]:
        following = min(day for day in paydays if day > books.today)
        assert windows["today"].looks_ahead_to == following - timedelta(1)
        assert windows["today"].paychecks == ()


def test_what_is_held_back_is_what_then_left_checking(year):
    everything = household().books(LAST_DAY)
    billed = {"rent", "insurance", "utilities", "car loan", "card payment"}
    for books, windows in year[1:300]:  # once three months have shown what repeats
        window = windows["today"]
        later = everything.between(books.today + timedelta(1), window.looks_ahead_to)
        paid = [
            r for r in later if r.account == CHECKING and (r.category in billed or "Automatic" in r.merchant)
        ]
        assert sorted(bill.due for bill in window.held_back) == [row.day for row in paid], books.today


def test_each_paycheck_counts_once(year):
    for _, windows in year:
        for window in windows.values():
            assert len({paycheck.day for paycheck in window.paychecks}) == len(window.paychecks)
    books = year[0][0]
    assert (len(income.confirmed(books)), len(income.detected(books))) == (1, 1)
    assert len(Engine().incomes(books)) == 1


def test_payday_at_the_end_of_a_month_rolls_to_the_next_paycheck():
    books = household().books(date(2026, 3, 31))
    windows = Engine().safe_to_spend(books)
    free = Engine().cash(books) - 165_000 - 11_840 - 6_500  # rent, insurance, internet
    assert {window.looks_ahead_to for window in windows.values()} == {date(2026, 4, 14)}
    assert windows["today"].cents == windows["this_month"].cents == free // 15
    assert windows["this_week"].cents == free * 6 // 15


def test_a_bill_after_payday_is_that_paychecks_job():
    today, rent = date(2026, 6, 8), Bill(date(2026, 6, 12), "Rent", 60_000, "bill")
    pay = [Paycheck(date(2026, 6, 12), "Work", 200_000), Paycheck(date(2026, 6, 26), "Work", 200_000)]
    assert price(today, today, 40_000, [rent], pay).cents == 10_000
    week = price(today, date(2026, 6, 14), 40_000, [rent], pay)
    assert (week.cents, week.held_back) == (40_000 + 3 * 10_000, (rent,))


def test_a_paycheck_too_small_for_its_bills_draws_on_the_cash():
    today, rent = date(2026, 6, 8), Bill(date(2026, 6, 13), "Rent", 130_000, "bill")
    pay = [Paycheck(date(2026, 6, 12), "Work", 100_000), Paycheck(date(2026, 6, 26), "Work", 100_000)]
    assert price(today, date(2026, 6, 14), 40_000, [rent], pay).cents == 10_000
    short = price(today, date(2026, 6, 14), 10_000, [rent], pay)
    assert (short.cents, short.short_by) == (0, 20_000)


_entries = st.lists(st.tuples(st.integers(-3, 70), st.integers(1, 300_000)), max_size=8)


@given(st.dates(date(2024, 1, 1), date(2028, 12, 31)), st.integers(-50_000, 500_000), _entries, _entries)
def test_any_window_is_affordable_and_never_rises_with_a_bill(today, cash, due, paid):
    bills = [Bill(today + timedelta(days), "Bill", cents, "bill") for days, cents in due]
    pay = [Paycheck(today + timedelta(days), "Work", cents) for days, cents in paid]
    for end in window_ends(today).values():
        window = price(today, end, cash, bills, pay)
        money = cash + sum(p.cents for p in window.paychecks) - sum(bill.cents for bill in window.held_back)
        assert window.looks_ahead_to >= end
        assert 0 <= window.cents <= max(0, money)
        assert window.short_by >= -money
        assert window.cents <= price(today, end, cash, bills[1:], pay).cents


def paid_by(*payers, cents=150_000, today=date(2026, 6, 8)):
    fridays = [date(2026, 5, 29) - timedelta(14 * n) for n in range(4, -1, -1)]
    rows = [Transaction(f"{p}{day}", "Main", day, p, cents, INCOME) for day in fridays for p in payers]
    return Books(today, (Account("Main", "checking", today, 40_000),), tuple(rows))


def test_two_employers_with_the_same_payday_and_pay_both_count():
    pay = ConfirmedPay("Alpha", 150_000, "every two weeks", date(2026, 5, 29))
    books = replace(paid_by("Alpha Co", "Beta Co"), confirmed_pay=(pay,))
    assert [p.payer for p in Engine().paychecks(books, date(2026, 6, 12))] == ["Alpha", "Beta Co"]


def test_pay_confirmed_under_another_name_counts_once():
    pay = ConfirmedPay("My job", 148_000, "every two weeks", date(2026, 5, 29))
    books = replace(paid_by("ACH 4471"), confirmed_pay=(pay,))
    assert Engine().paychecks(books, date(2026, 6, 12)) == [Paycheck(date(2026, 6, 12), "My job", 148_000)]


def test_a_paycheck_that_has_not_landed_is_not_spent():
    today = Engine().safe_to_spend(paid_by("Alpha Co", today=date(2026, 6, 12)))["today"]
    assert (today.cents, today.looks_ahead_to) == (40_000 // 14, date(2026, 6, 25))


def test_an_unknown_balance_is_never_guessed():
    assert Engine().safe_to_spend(Books(LAST_DAY, (Account("Main", "checking", LAST_DAY),))) is None
