"""When a repeating payment falls, and which payments repeat."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise
from statistics import median_low

from ..books import CARD_PAYMENT, Books, Cadence, Transaction

# The shortest and longest gap in days. Weekends and short months stretch them.
GAPS: dict[Cadence, tuple[int, int]] = {
    "weekly": (6, 8),
    "every two weeks": (13, 15),
    "twice a month": (11, 19),
    "monthly": (26, 35),
    "quarterly": (85, 97),
    "yearly": (358, 372),
}
_WEEKS: dict[Cadence, int] = {"weekly": 1, "every two weeks": 2}
_MONTHS: dict[Cadence, int] = {"twice a month": 1, "monthly": 1, "quarterly": 3, "yearly": 12}
_TIMES_A_YEAR = dict(zip(GAPS, (52, 26, 24, 12, 4, 1), strict=True))
_GRACE_DAYS = 7  # a payment that is later than this has stopped


def day_of_month(near: date, day: int, months_on: int = 0) -> date:
    """That day of a month, or its last if the month is shorter."""
    year, month = divmod(near.year * 12 + near.month - 1 + months_on, 12)
    return date(year, month + 1, min(day, monthrange(year, month + 1)[1]))


def off_weekend(day: date, step: int) -> date:
    while step and day.weekday() > 4:
        day += timedelta(step)
    return day


@dataclass(frozen=True)
class Schedule:
    cadence: Cadence
    anchor: date  # one day on which it fell
    days: tuple[int, ...] = ()  # of the month; 31 is the last
    weekend_step: int = 0  # -1: moves to the Friday; 1: to the Monday

    def between(self, start: date, end: date) -> list[date]:
        if weeks := _WEEKS.get(self.cadence):
            first = start + timedelta((self.anchor - start).days % (7 * weeks))
            return [first + timedelta(days) for days in range(0, (end - first).days + 1, 7 * weeks)]
        since, until = ((d.year - self.anchor.year) * 12 + d.month - self.anchor.month for d in (start, end))
        dates = {
            off_weekend(day_of_month(self.anchor, day, months), self.weekend_step)
            for months in range(since - 1, until + 2)
            if months % _MONTHS[self.cadence] == 0
            for day in self.days or (self.anchor.day,)
        }
        return sorted(day for day in dates if start <= day <= end)

    def a_month(self, cents: int) -> int:
        """What a payment of this size comes to in an average month."""
        return round(cents * _TIMES_A_YEAR[self.cadence] / 12)

    def after(self, last: date, end: date) -> list[date]:
        """Those still to come after a payment on `last`, which may have been a few days early."""
        return self.between(last + timedelta(GAPS[self.cadence][0] // 2 + 1), end)


@dataclass(frozen=True)
class Stream:
    """Payments to or from one party that keep a schedule."""

    schedule: Schedule
    rows: tuple[Transaction, ...]

    @property
    def last(self) -> Transaction:
        return self.rows[-1]

    @property
    def varies(self) -> bool:
        """A single change of price is not variation."""
        return len({row.cents for row in self.rows[-4:]}) > 2

    @property
    def cents(self) -> int:
        """The size of the next payment."""
        return median_low(abs(row.cents) for row in self.rows[-3:]) if self.varies else abs(self.last.cents)


def streams(books: Books, rows: Iterable[Transaction]) -> list[Stream]:
    """The repeating payments among these rows that have not stopped."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.account, row.merchant.casefold(), row.cents > 0].append(row)
    found = []
    for group in groups.values():
        schedule = fit(tuple(row.day for row in group[-12:]))
        if schedule and (group[-1].category == CARD_PAYMENT or _steady(group[-4:])):
            silent = (books.account(group[-1].account).updated - group[-1].day).days
            if silent <= GAPS[schedule.cadence][1] + _GRACE_DAYS:
                found.append(Stream(schedule, tuple(group)))
    return found


def _steady(rows: list[Transaction]) -> bool:
    usual = median_low(abs(row.cents) for row in rows)
    return all(abs(abs(row.cents) - usual) * 2 <= usual for row in rows)


@lru_cache(maxsize=1024)
def fit(dates: tuple[date, ...]) -> Schedule | None:
    """The schedule that these dates keep, if any. It takes three payments, or two a year apart."""
    gaps = [(later - earlier).days for earlier, later in pairwise(dates[-7:])]
    for cadence, (shortest, longest) in GAPS.items():
        if len(gaps) < (1 if cadence == "yearly" else 2) or not all(shortest <= g <= longest for g in gaps):
            continue
        if cadence in _WEEKS:
            weekdays = [day.weekday() for day in dates[-7:]]
            usual = max(weekdays, key=weekdays.count)
            if weekdays.count(usual) >= len(weekdays) - len(weekdays) // 4:  # a holiday may move one
                return Schedule(cadence, max(day for day in dates if day.weekday() == usual))
        elif _MONTHS[cadence] > 1:
            return Schedule(cadence, dates[-1])
        else:
            return _days_of_month(cadence, dates)
    return None


def _days_of_month(cadence: Cadence, dates: tuple[date, ...]) -> Schedule:
    """The day or two of the month, and the weekend rule, that explain the most dates."""
    candidates = []
    for step in (0, -1, 1):
        falls = {
            day: set(Schedule("monthly", dates[-1], (day,), step).between(dates[0], dates[-1]))
            for day in range(31, 0, -1)
        }
        unexplained, days = set(dates), []
        for _ in range(2 if cadence == "twice a month" else 1):
            days.append(max(falls, key=lambda day: len(falls[day] & unexplained)))
            unexplained -= falls[days[-1]]
        candidates.append((len(unexplained), Schedule(cadence, dates[-1], tuple(sorted(days)), step)))
    return min(candidates, key=lambda candidate: candidate[0])[1]
