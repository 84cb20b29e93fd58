"""Safe to Spend: what is left once the bills are held back, spread evenly over the days to payday.

Time is cut into pay periods. The cash in checking answers for what is due before the next paycheck, and
each later paycheck for what is due before the one after it. A window gets its days' share of every
period that it touches, so it always looks ahead at least as far as it prices.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from .bills import Bill
from .income import Paycheck
from .schedule import day_of_month

LOOK_AHEAD = timedelta(70)  # past the longest window by more than a monthly pay period
_WITHOUT_PAY = timedelta(30)  # how long the money must last when no paycheck is in sight


@dataclass(frozen=True)
class Period:
    """One pay period's part in a window."""

    start: date
    end: date
    money: int  # the cash in checking, or the paycheck that opens it
    bills: int
    carried: int  # bills that earlier periods could not pay
    days_counted: int  # those of its days that the window prices

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def free(self) -> int:
        return self.money - self.bills - self.carried

    @property
    def share(self) -> int:
        return max(0, self.free) * self.days_counted // self.days


@dataclass(frozen=True)
class Window:
    end: date
    cents: int
    looks_ahead_to: date
    held_back: tuple[Bill, ...]
    paychecks: tuple[Paycheck, ...]  # those that it counts on
    short_by: int  # how far the bills exceed the money
    periods: tuple[Period, ...] = ()


def window_ends(today: date) -> dict[str, date]:
    """A week ends on Sunday."""
    sunday = today + timedelta(6 - today.weekday())
    return {"today": today, "this_week": sunday, "this_month": day_of_month(today, 31)}


def price(today: date, end: date, cash: int, bills: list[Bill], paychecks: list[Paycheck]) -> Window:
    """`bills` leave checking. A paycheck of today is in `cash` or has not come, so the period rolls on."""
    ahead = [paycheck for paycheck in paychecks if paycheck.day > today]
    counted = tuple(paycheck for paycheck in ahead if paycheck.day <= end)
    stop = min((p.day for p in ahead if p.day > end), default=max(end, today + _WITHOUT_PAY) + timedelta(1))
    held_back = tuple(bill for bill in bills if bill.due < stop)

    periods = []
    share = unspent = gap = short_by = 0
    for start, until in pairwise([today, *sorted({paycheck.day for paycheck in counted}), stop]):
        period = Period(
            start,
            until - timedelta(1),
            money=cash if start == today else sum(p.cents for p in counted if p.day == start),
            bills=sum(bill.cents for bill in held_back if start <= max(bill.due, today) < until),
            carried=gap,
            days_counted=(min(until, end + timedelta(1)) - start).days,
        )
        periods.append(period)
        if period.free >= 0:
            share, unspent, gap = share + period.share, unspent + period.free, 0
        else:  # this period's money does not cover its bills: earlier periods must, or else later ones
            covered = min(unspent, -period.free)
            unspent, gap = unspent - covered, -period.free - covered
            share, short_by = min(share, unspent), max(short_by, gap)
    return Window(end, share, stop - timedelta(1), held_back, counted, short_by, tuple(periods))
