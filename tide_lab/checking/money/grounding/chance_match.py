"""How close a value must be to match a figure, and how likely such a match is by chance."""

from collections.abc import Iterable

from tide_lab.checking.money.amounts import Money

_EPSILON = 1e-6
_SPREAD = 0.3  # a figure's neighbours lie within this share of it
_MIN_NEIGHBOURS = 20  # neighbours, however small the figure


class Target:
    """A figure, as the range of true values that round to it."""

    def __init__(self, money: Money, rounding: float) -> None:
        self.value = value = abs(money.value)
        self.grid = max(money.place, 1) if value % 1 == 0 else money.place  # how far apart such figures lie
        below = above = money.place / 2
        if money.hedge and value % 1 == 0:
            units = (unit * 10**power for power in range(12) for unit in (1, 5))
            unit = max(unit for unit in units if value % unit == 0) if value else 1
            about, beyond = (
                max(min(unit / 2, value * rounding), below),
                max(min(unit, 2 * value * rounding), below),
            )
            below = beyond if money.hedge == "under" else about if money.hedge == "about" else below
            above = beyond if money.hedge == "over" else about if money.hedge == "about" else above
        self.low, self.high = value - below - _EPSILON, value + above + _EPSILON
        reach = max(value * _SPREAD, self.grid * _MIN_NEIGHBOURS / 2)
        self.near = max(0, value - reach), value + reach
        self._width = max(self.grid, below + above)
        self.one_chance = min(1, self._width / (self.near[1] - self.near[0]))  # that one stray value fits

    def fits(self, value: float) -> bool:
        return self.low <= value <= self.high

    def is_exactly(self, value: float) -> bool:
        return abs(value - self.value) < 0.005

    def chance(self, values: Iterable[float]) -> float:
        """The chance of a false match: the share of nearby figures of this precision that `values` also match."""
        (start, end), grid = self.near, self._width
        slack = (self.high - self.low) / 2
        middle = (self.low + self.high) / 2
        slots = {
            slot
            for value in values
            if start <= value <= end
            and abs(value - middle - (slot := round((value - middle) / grid)) * grid) <= slack
        }
        return len(slots - {0}) * self.one_chance
