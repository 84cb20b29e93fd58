"""A small set of tuples that covers a grid, built greedily one dimension at a time."""

from collections import Counter
from collections.abc import Iterable

from tide_lab.designing.grid import NONE, Cell, Grid, Tags


def covering(grid: Grid, existing: Iterable[Tags] = (), count: int | None = None) -> list[Tags]:
    """Tuples for the cells that `existing` misses. With `count`, so many: the gaps, then the thinnest cells."""
    asked = dict.fromkeys(grid.cells, 0)
    used: Counter[tuple[str, str]] = Counter()

    def note(tags: Tags) -> None:
        used.update(tags.items())
        for cell in grid.cells_of(tags):
            if cell in asked:
                asked[cell] += 1

    for tags in existing:
        note(tags)
    made: list[Tags] = []
    while asked and (0 in asked.values() if count is None else len(made) < count):
        start = min(asked, key=lambda cell: (asked[cell], -len(cell), sum(used[pair] for pair in cell)))
        made.append(_completed(grid, dict(start), asked, used))
        note(made[-1])
    return made


def _completed(grid: Grid, tags: Tags, asked: dict[Cell, int], used: Counter[tuple[str, str]]) -> Tags:
    """Each missing dimension takes the value that closes the most gaps, and of those the least used."""
    for name, values in grid.dimensions.items():
        if name not in tags:
            closes = {
                value: sum(asked.get(cell) == 0 for cell in grid.cells_of(trial) if (name, value) in cell)
                for value in values
                if grid.possible(trial := tags | {name: value})
            }
            ranks = {value: (gaps, -used[name, value]) for value, gaps in closes.items()}
            needless = name in grid.cover.optional and not any(closes.values())
            tags[name] = NONE if needless else max(ranks, key=ranks.__getitem__)
    return {name: tags[name] for name in grid.dimensions}
