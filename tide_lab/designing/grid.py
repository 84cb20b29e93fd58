"""grid.toml: the dimensions that a suite's questions are drawn from, and what they must cover."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tide_lab.errors import TideError, first_problem, suggest
from tide_lab.records.base import Section
from tide_lab.text import read_toml

Tags = dict[str, str]  # a value for each dimension
Cell = tuple[tuple[str, str], ...]  # values that some question must have together

NONE = "none"  # the value of an optional dimension that does not apply
SINGLE, MULTI = "single", "multi-turn"
MOST_CELLS = 20_000


class Cover(Section):
    every: list[list[str]] | None = None  # groups of dimensions; by default, every pair
    optional: list[str] = []
    never: list[Tags] = []  # values that make no sense together


@dataclass(frozen=True)
class Grid:
    dimensions: dict[str, dict[str, str]]  # each value, with its meaning
    cover: Cover = field(default_factory=Cover)

    @cached_property
    def groups(self) -> list[list[str]]:
        if self.cover.every is not None:
            return self.cover.every
        needed = [name for name in self.dimensions if name not in self.cover.optional]
        pairs = [list(pair) for pair in combinations(needed, 2)]
        return pairs + [[name] for name in (self.cover.optional if pairs else self.dimensions)]

    @cached_property
    def cells(self) -> list[Cell]:
        """Every combination that a group asks for and a whole question could have."""
        if sum(math.prod(len(self.dimensions[name]) for name in g) for g in self.groups) > MOST_CELLS:
            raise TideError(
                f"the grid has over {MOST_CELLS:,} cells; list smaller groups under [cover] every"
            )
        found = (
            tuple(zip(group, values, strict=True))
            for group in self.groups
            for values in product(*(self.dimensions[name] for name in group))
        )
        return [cell for cell in dict.fromkeys(found) if self.possible(dict(cell))]

    def cells_of(self, tags: Tags) -> Iterator[Cell]:
        return (tuple((name, tags.get(name, NONE)) for name in group) for group in self.groups)

    def possible(self, tags: Tags) -> bool:
        """Whether the other dimensions can be given values without breaking a `never`."""
        if any(rule.items() <= tags.items() for rule in self.cover.never):
            return False
        ruled = (name for rule in self.cover.never for name in rule)
        name = next((name for name in ruled if name not in tags and name not in self.cover.optional), None)
        return name is None or any(self.possible(tags | {name: value}) for value in self.dimensions[name])

    def counted(self, tags: Tags, turns: list[str]) -> Tags:
        """A dimension of "single" and "multi-turn" is counted from the turns, whatever the tag says."""
        named = [name for name, values in self.dimensions.items() if values.keys() == {SINGLE, MULTI}]
        return tags | dict.fromkeys(named, MULTI if len(turns) > 1 else SINGLE)


def cell_name(cell: Cell) -> str:
    return " × ".join(f"{name.replace('_', ' ')}: {value}" for name, value in cell)


def grid_of(tagged: Iterable[Tags]) -> Grid:
    """For a suite with no grid.toml: the values that its scenarios have."""
    dimensions: dict[str, dict[str, str]] = {}
    for tags in tagged:
        for name, value in tags.items():
            dimensions.setdefault(name, {})[value] = ""
    return Grid({name: values for name, values in dimensions.items() if len(values) <= 30})


def read_grid(path: Path) -> Grid:
    document = read_toml(path)
    try:
        cover = Cover.model_validate(document.pop("cover", {}))
    except ValidationError as error:
        raise TideError(f"{path}, [cover]: {first_problem(error)}") from None
    dimensions = {name: _values(path, name, given) for name, given in document.items()}
    if not dimensions or [] in (cover.every or []) or {} in cover.never:
        raise TideError(f'{path} has no dimensions, or an empty group; write one as topic = ["a", "b"]')
    for names in [*(cover.every or []), cover.optional, *map(list, cover.never)]:
        for name in names:
            if name not in dimensions:
                raise TideError(f"{path}, [cover]: no dimension '{name}'; {suggest(name, list(dimensions))}")
    for name, value in (pair for rule in cover.never for pair in rule.items()):
        if value not in dimensions[name]:
            raise TideError(
                f"{path}, [cover]: {name} has no '{value}'; {suggest(value, list(dimensions[name]))}"
            )
    return Grid(dimensions, cover)


def _values(path: Path, name: str, given: Any) -> dict[str, str]:
    if given and isinstance(given, list) and all(isinstance(value, str | int) for value in given):
        return dict.fromkeys(map(str, given), "")
    if given and isinstance(given, dict) and all(isinstance(meaning, str) for meaning in given.values()):
        return given
    raise TideError(
        f"{path}: '{name}' is not a dimension; give a list of values, or a table of their meanings"
    )
