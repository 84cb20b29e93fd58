"""The text around a figure, and the calculations that it suggests, the likeliest first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tide_lab.checking.money.grounding import cues, steps
from tide_lab.checking.money.grounding.lists import Lists
from tide_lab.checking.money.grounding.numbers import percentages
from tide_lab.checking.money.grounding.steps import Step

NEARBY = 6  # figures
MAX_PAIRED = 40  # amounts; no more than these are tried in every pair


@dataclass
class FigureContext:
    wording: str  # the figure's sentence, in lower case
    passage: str  # the answer up to the end of that sentence
    recent: str  # this turn and the one before
    behind: list[float]  # the grounded figures before it in its answer, the nearest first
    headline: list[float]  # those of them that are not in brackets or parts of a sum
    items: list[float]  # those of a plain list that it is the total of, and is not the sum of
    labelled: list[list[float]]  # those of them that share a label, such as "Savings"
    ahead: list[float]
    earlier: list[float]  # grounded in earlier answers, or said by the user; the latest first
    lists: Lists

    def allows(self, step: Step) -> bool:
        """A list's total may add to its items or come from elsewhere, but not rest on just some of them."""
        used = [abs(item) in step[2] for item in self.items if item]
        return all(used) or not any(used)

    def candidate_steps(self, uncued: bool) -> Iterator[Iterable[Step]]:
        """Groups of calculations that the wording suggests, or with `uncued`, all of them."""
        wording, behind, ahead, sources = self.wording, self.behind, self.ahead, self.lists.sources
        recent, passage = self.recent.lower(), self.passage[-400:].lower()
        adds, subtracts = uncued or cues.adds(wording), uncued or cues.subtracts(wording)
        shares, costs = uncued or cues.shares(wording), adds or cues.costs(wording)
        said_counts, said_rates, periods = cues.counts(wording), percentages(wording), cues.periods(recent)
        times = adds or subtracts or bool(said_counts or (shares and periods))
        nearby = distinct(behind[:NEARBY] + ahead[:3], MAX_PAIRED)
        mentioned = distinct(nearby + self.earlier, 2 * NEARBY)
        closest = distinct(self.headline, 2) + distinct(ahead, 1)
        closest = closest if len(self.headline) > 1 else distinct(closest + mentioned, 3)
        wordings = (wording, passage, recent)

        # What the sentence itself points to.
        if self.items:  # with a fee or a tax that the list does not show
            extras = distinct(
                [a.value for a in sources.amounts[::-1] if a.value not in self.items], MAX_PAIRED
            )
            yield steps.with_extra(self.items, extras, distinct(sources.rates[::-1], 4))
        yield (named := self.lists.named_last(self.passage[-400:], wordings))
        yield steps.runs(self.headline[:4], strides=1) if adds else ()
        yield steps.differences(closest[:2]) if subtracts else ()
        yield steps.multiples(closest, said_counts + periods) if times else ()
        yield steps.percents(mentioned, said_rates, "month" in wording)
        yield steps.shares(closest, said_counts + periods) if shares else ()
        yield steps.differences(closest) if subtracts else ()
        yield steps.sums(closest) if adds else ()
        yield steps.remainders(self.headline[:NEARBY][::-1]) if subtracts else ()
        totals = self.lists.totals(recent, means="average" in wording or "typical" in wording)
        yield totals if costs else ()
        yield (step for group in self.labelled for step in steps.runs(group, strides=1)) if adds else ()
        yield steps.runs(self.headline, strides=1) if adds else ()
        yield steps.runs(ahead, strides=1) if adds or wording.rstrip(" *").endswith(":") else ()

        # What was said around it.
        lengths: list[float] = [len(t.rows) for t in sources.tables[::-1] if len(t.rows) < 10]
        near_counts = distinct(said_counts + cues.counts(passage)[::-1], 2)
        counts = (
            distinct([*near_counts, *cues.counts(recent)[::-1], *sources.counts[::-1], *lengths], 4) + periods
        )
        yield steps.scaled(named, near_counts)
        yield steps.multiples(closest, counts) if times else ()
        yield (together := self.lists.named_together(self.recent, wordings) if costs or subtracts else [])
        yield steps.differences(nearby) if subtracts else ()
        yield steps.runs(behind, strides=3) if adds else ()
        yield steps.sums(nearby) if adds else ()
        yield steps.shares(closest, counts) if shares else ()
        yield steps.against(closest[:2], mentioned, adds, subtracts)
        yield steps.scaled(totals + together, near_counts) if costs or subtracts else ()
        yield steps.less_all(mentioned, self.headline[:NEARBY]) if subtracts else ()
        yield steps.net_changes(behind) if subtracts else ()
        yield steps.multiples(mentioned, counts) if times else ()
        yield steps.differences(mentioned) if subtracts else ()
        yield steps.sums(mentioned) if adds else ()

        # Amounts that the agent was given but has not mentioned.
        told = distinct([amount.value for amount in sources.told[::-1]], NEARBY)
        latest = distinct([amount.value for amount in sources.latest], MAX_PAIRED + 1)
        given = distinct(mentioned + told + (latest if len(latest) <= MAX_PAIRED else []), 2 * MAX_PAIRED)
        whole = [step[0] for step in totals]
        rates = distinct(said_rates + percentages(recent) + sources.rates[::-1], 4)
        yield steps.multiples(given, said_counts)
        yield steps.scaled(totals, counts) if times else ()
        yield steps.percents(given, rates, "month" in wording)
        yield steps.shares(given + whole, counts) if shares else ()
        yield steps.against(mentioned[:3], given + whole, adds, subtracts)
        yield steps.multiples(given, counts) if times else ()
        yield steps.differences(given) if subtracts else ()
        yield steps.sums(given) if adds else ()
        yield self.lists.some_rows() if adds or subtracts else ()
        yield steps.against(
            closest[:2], [a.value for a in sources.amounts[-10 * MAX_PAIRED :]], False, subtracts
        )


def distinct(values: Iterable[float], most: int) -> list[float]:
    return [value for value in dict.fromkeys(values) if value][:most]
