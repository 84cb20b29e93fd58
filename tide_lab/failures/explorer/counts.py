"""The counts behind the explorer's bars and heat map."""

from collections import Counter
from dataclasses import dataclass

from tide_lab.failures.explorer.filters import CHECK, GRADE, LABEL, OWN_FACETS, TYPE, Finder
from tide_lab.stats.rates import rate

Filters = dict[str, list[str]]
_TITLES = {CHECK: "Failed check", TYPE: "Failure type", LABEL: "Label"}
_MOST_BARS, _MOST_CELLS = 30, 12  # for one facet; the commonest values are kept


@dataclass(frozen=True)
class Tally:
    value: str
    total: int
    passed: int
    failed: int  # or fell short of a full score
    interval: str

    @classmethod
    def of(cls, finder: Finder, value: str, places: set[int], interval: bool = False) -> "Tally":
        counts = Counter(finder.outcomes[place] for place in places)
        failed, words = counts["fail"] + counts["partial"], ""
        if interval and places and not counts["no score"]:
            short = [finder.outcomes[place] != "pass" for place in places]
            share = rate(short, [finder.rows[place].scenario for place in places])
            words = f"{share.estimate:.0%}, 95% interval {share.low:.0%} to {share.high:.0%}"
        return cls(value, len(places), counts["pass"], failed, words)


def title(facet: str) -> str:
    return _TITLES.get(facet, facet.replace("_", " ").capitalize())


def commonest(finder: Finder, facet: str, most: int) -> list[str]:
    """By the whole run, so that nothing moves about as the filters change."""
    values = finder.facets[facet]
    return sorted(values, key=lambda value: (-len(values[value]), value))[:most]


def bars(finder: Finder, filters: Filters, text: str) -> list[tuple[str, str, list[Tally], int]]:
    """Each facet with its title, its bars under all the other filters, and how many are left out."""
    found, within = [], finder.matching(filters, text)
    for facet, values in finder.facets.items():
        if len(values) > (facet not in OWN_FACETS) or facet in filters:
            places = finder.matching(filters, text, [facet]) if facet in filters else within
            shown = dict.fromkeys([*commonest(finder, facet, _MOST_BARS), *filters.get(facet, [])])
            tallies = [Tally.of(finder, value, places & values.get(value, set())) for value in shown]
            found.append((facet, title(facet), tallies, len(values.keys() - shown.keys())))
    return found


def axes(finder: Finder) -> list[str]:
    """The facets that a heat map can be drawn by: dimensions first, and of those the most evenly spread."""
    facets = {name: values for name, values in finder.facets.items() if values}
    return sorted(
        (name for name in facets if name in OWN_FACETS or len(facets[name]) > 1),
        key=lambda name: (
            name == GRADE,
            name in OWN_FACETS,
            len(facets[name]) > _MOST_CELLS,
            max(map(len, facets[name].values())),
        ),
    )


def heat(finder: Finder, filters: Filters, text: str, down: str, across: str) -> dict[str, list[Tally]]:
    within = finder.matching(filters, text, [down, across])
    columns = {
        value: finder.facets[across][value] & within for value in commonest(finder, across, _MOST_CELLS)
    }
    return {
        row: [Tally.of(finder, value, own & finder.facets[down][row], True) for value, own in columns.items()]
        for row in commonest(finder, down, _MOST_CELLS)
    }
