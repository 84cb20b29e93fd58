"""A meter set up from a suite's limits and prices."""

from pathlib import Path

from tide_lab.errors import TideError
from tide_lab.models.budget import Budget
from tide_lab.models.config import Price
from tide_lab.models.meter import Meter
from tide_lab.suites.config import SuiteConfig


def meter_for(
    config: SuiteConfig,
    max_cost: float | None = None,
    ledger: Path | None = None,
    model: str | None = None,
    price: tuple[float, float] | None = None,
) -> Meter:
    """`price` is dollars per million input and output tokens of `model`, or else of any model that has no price."""
    if max_cost is not None and not 0 <= max_cost < float("inf"):
        raise TideError(f"the cost cap is {max_cost}; give a number of dollars, 0 or more")
    if price is not None and not all(dollars >= 0 for dollars in price):
        raise TideError("a price is two numbers of 0 or more")
    given = None if price is None else Price(input=price[0], output=price[1])
    models = dict(config.models)
    if model and given:
        models[model] = Meter(models=models).config(model).model_copy(update={"price": given})
    meter = Meter(
        Budget(config.limits.max_cost if max_cost is None else max_cost, ledger), config.limits, models
    )
    meter.fallback_price = None if model else given
    return meter
