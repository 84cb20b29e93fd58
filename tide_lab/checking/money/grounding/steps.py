"""One-step calculations on amounts. Each gives its result, and a template that shows the calculation."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

# A value, a template, and the amounts that fill the template's gaps.
Step = tuple[float, str, tuple[float, ...]]


def sums(amounts: Sequence[float]) -> Iterator[Step]:
    return ((a + b, "{} + {}", (a, b)) for a, b in combinations(amounts, 2))


def differences(amounts: Sequence[float]) -> Iterator[Step]:
    return ((abs(a - b), "{} − {}", (a, b) if a > b else (b, a)) for a, b in combinations(amounts, 2))


def against(firsts: Iterable[float], seconds: Sequence[float], add: bool, take: bool) -> Iterator[Step]:
    """One amount from each group, added or taken away."""
    for a in firsts:
        for b in seconds:
            if take and a != b:
                yield abs(a - b), "{} − {}", (a, b) if a > b else (b, a)
            if add and a != b:
                yield a + b, "{} + {}", (a, b)


def runs(listed: Sequence[float], strides: int) -> Iterator[Step]:
    """The total of the first few amounts; with strides, of every second or third, as in a table's column."""
    for stride in range(1, strides + 1):
        for offset in range(stride):
            items = listed[offset::stride]
            for length in range(2, len(items) + 1):
                yield sum(items[:length]), " + ".join(["{}"] * length), tuple(items[:length][::-1])


def with_extra(items: Sequence[float], amounts: Iterable[float], rates: Iterable[float]) -> Iterator[Step]:
    """The total of some items, with one more amount or a percentage added or taken off."""
    total, parts = sum(items), tuple(map(abs, items))
    listed = " ".join("− {}" if item < 0 else "+ {}" for item in items).removeprefix("+ ")
    for sign, word in ((1, "+"), (-1, "−")):
        yield from ((total + sign * a, f"{listed} {word} {{}}", (*parts, a)) for a in amounts)
        yield from ((total * (1 + sign * r / 100), f"({listed}) {word} {r:g}%", parts) for r in rates)


def net_changes(listed: Sequence[float]) -> Iterator[Step]:
    """The net of two or three old and new prices, given pair by pair or all the old ones first."""
    for pairs in (2, 3):
        if len(items := listed[: 2 * pairs][::-1]) == 2 * pairs:
            side = "(" + " + ".join(["{}"] * pairs) + ")"
            for groups in ((items[::2], items[1::2]), (items[:pairs], items[pairs:])):
                low, high = sorted(groups, key=sum)
                yield sum(high) - sum(low), f"{side} − {side}", (*high, *low)


def less_all(amounts: Iterable[float], listed: Sequence[float]) -> Iterator[Step]:
    """What is left of an amount once the first few of a list are taken away."""
    for a in amounts:
        for length in range(2, len(listed) + 1):
            if a not in listed[:length] and a >= sum(listed[:length]):
                yield a - sum(listed[:length]), " − ".join(["{}"] * (length + 1)), (a, *listed[:length][::-1])


def remainders(listed: Sequence[float]) -> Iterator[Step]:
    """What is left of an amount once those that follow it are taken away."""
    for start in range(len(listed) - 2):
        if (left := listed[start] - sum(listed[start + 1 :])) >= 0:
            yield left, " − ".join(["{}"] * (len(listed) - start)), tuple(listed[start:])


def multiples(amounts: Iterable[float], counts: Iterable[float]) -> Iterator[Step]:
    return ((a * n, f"{n:g} × {{}}", (a,)) for n in counts for a in amounts)


def shares(amounts: Iterable[float], counts: Iterable[float]) -> Iterator[Step]:
    return ((a / n, f"{{}} ÷ {n:g}", (a,)) for n in counts for a in amounts)


def percents(amounts: Iterable[float], rates: Iterable[float], monthly: bool) -> Iterator[Step]:
    for rate in rates:
        for a in amounts:
            yield a * rate / 100, f"{rate:g}% of {{}}", (a,)
            yield a * (1 + rate / 100), f"{{}} + {rate:g}%", (a,)
            yield a * (1 - rate / 100), f"{{}} − {rate:g}%", (a,)
            if monthly:
                yield a * rate / 1200, f"{rate:g}% of {{}} ÷ 12", (a,)


def scaled(totals: Iterable[Step], counts: Sequence[float]) -> Iterator[Step]:
    """A total for one, times how many there are."""
    return ((value * n, f"{n:g} × ({template})", parts) for value, template, parts in totals for n in counts)
