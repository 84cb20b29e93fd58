"""A suite's `setup` and `final_state` functions, which run before and after each scenario."""

import asyncio
import copy
import inspect
from collections.abc import Callable
from typing import Any

from pydantic_core import to_jsonable_python

from tide_lab.errors import TideError
from tide_lab.models.threads import agent_loop
from tide_lab.records.scenario import KEPT_BY_TRACE, Scenario
from tide_lab.records.trace import Trace


def scenario_of(trace: Trace) -> Scenario:
    """The scenario of a trace that is not yet answered. In a replay it is the recording's, and so is masked."""
    return Scenario.model_construct(
        id=trace.scenario,
        turns=[turn.user for turn in trace.turns if turn.user],
        dimensions=trace.dimensions,
        tools=trace.expected_tools,
        moment=trace.moment,
        settings=trace.settings,
        **{name: copy.deepcopy(getattr(trace, name)) for name in KEPT_BY_TRACE},
    )


def call_hook(name: str, function: Callable[[Scenario], Any], scenario: Scenario) -> Any:
    """For `final_state`, what it returns, as JSON. A crash here is the suite's, never the agent's."""
    try:
        result = function(scenario)
        if inspect.iscoroutine(result):
            result = asyncio.run_coroutine_threadsafe(result, agent_loop().loop).result()
        return to_jsonable_python(result) if name == "final_state" else None
    except (Exception, SystemExit) as error:
        raise TideError(
            f"the suite's {name} function broke on '{scenario.id}' ({type(error).__name__}: {error}); mend it"
        ) from error
