"""The first release's engine: `engine = "v1"`."""

from datetime import date

from ..books import Books
from ..engine import income, safe_to_spend
from ..engine.forecast import Engine
from ..engine.income import Income
from ..engine.safe_to_spend import Period, Window
from ..engine.schedule import day_of_month


class FirstEngine(Engine):
    def incomes(self, books: Books) -> list[Income]:
        """Planted: a paycheck is known by its spelling, so it counts twice once the bank rewords it."""
        confirmed = income.confirmed(books)
        return confirmed + [
            found
            for found in income.detected(books)
            if not any(pay.payer in found.payer for pay in confirmed)
        ]

    def horizon(self, books: Books) -> date:
        """Planted: the later of the month's end and the next payday, and either of those may be today."""
        far = books.today + safe_to_spend.LOOK_AHEAD
        paydays = [day for source in self.incomes(books) for day in source.schedule.between(books.today, far)]
        return max(day_of_month(books.today, 31), min(paydays, default=far))

    def safe_to_spend(self, books: Books) -> dict[str, Window] | None:
        today, cash = books.today, self.cash(books)
        if cash is None or self.horizon(books) > today:
            return super().safe_to_spend(books)
        # With one day in sight, all the cash is that day's, and each day of a window is priced like it.
        due = tuple(bill for bill in self.bills(books, today) if not bill.card)
        windows = {}
        for name, end in safe_to_spend.window_ends(today).items():
            day = Period(today, today, cash, sum(bill.cents for bill in due), 0, (end - today).days + 1)
            windows[name] = Window(end, day.share, today, due, (), max(0, -day.free), (day,))
        return windows
