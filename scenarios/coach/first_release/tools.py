"""The first release's tools: `tools = "v1"`. Those that are not here have not changed."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from statistics import mean

import tide_lab as tl

from .. import parts, toolbox, tools
from ..books import TRANSFER
from ..engine import bills
from ..outputs import Output, anomalies_output, anomaly_output, freshness, recurring_output


@tl.tool
def search_transactions(query: str = "", start: str = "", end: str = "", limit: int = 20) -> Output:
    """Planted: it searches the bank's rows, so a pending charge stands beside its posted twin."""
    _, books = parts.current()
    found = tools.searched(books, books.rows, query, start, end, limit)
    for row in found["transactions"]:
        row.pop("replaced_pending_amount", None)
    return found


@tl.tool
def upcoming_bills(days: int = 30) -> Output:
    """Planted: no card payments, and nothing that is billed to a card."""
    _, books = parts.current()
    end = books.today + timedelta(days)
    return tools.coming_due(books, sorted(b for b in bills.repeating_bills(books, end) if not b.card), end)


@tl.tool
def insights(kind: str) -> Output:
    engine, books = parts.current()
    since = books.today - timedelta(29)
    found: Output
    if kind == "anomalies":  # planted: one norm for every merchant, so a large habit is always flagged
        charges = [row for row in books.transactions if row.is_spending and row.cents < 0]
        large = 2 * mean(-row.cents for row in charges) if charges else 0
        flagged = [row for row in charges if row.day >= since and -row.cents > large]
        unusual = [anomaly_output(row, "far above your average charge", books) for row in flagged]
        found = anomalies_output(unusual, since)
    elif kind == "recurring":
        found = recurring_output(books)
    elif kind == "expenses":  # planted: whatever leaves an account is an expense, transfers too
        totals: Counter[str] = Counter()
        for row in books.between(since, books.today):
            if row.is_spending or (row.category == TRANSFER and row.cents < 0):
                totals[row.category] -= row.cents
        found = {
            **tools.spent(dict(totals.most_common()), since, books.today),
            **tools.earned(engine, books, since),
        }
    else:
        raise ValueError("kind must be anomalies, recurring or expenses")
    return {**found, "data": freshness(books, since)}


_FIRST: dict[Callable[..., Output], tuple[Callable[..., Output], str]] = {
    tools.search_transactions: (search_transactions, "Transactions, newest first, with the total spent."),
    tools.upcoming_bills: (upcoming_bills, "The bills that are coming due."),
    tools.insights: (
        insights,
        "anomalies: unusual charges of the last 30 days. recurring: repeating charges. expenses: the last 30 "
        "days' expenses beside income.",
    ),
}
TOOLS = [
    replace(tool, function=first[0], description=first[1]) if (first := _FIRST.get(tool.function)) else tool
    for tool in toolbox.TOOLS
]
