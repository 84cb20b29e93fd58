"""Tide Lab: run an agent, grade what it did, and learn what may be believed about it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tide_lab import old_paths

if TYPE_CHECKING:
    from tide_lab import stats
    from tide_lab.checking.custom import check, skip
    from tide_lab.display import charts, page
    from tide_lab.errors import TideError, TideWarning
    from tide_lab.exchange.tables import Table, read_table
    from tide_lab.judging.rubrics.rubric import RubricItem, Scorecard
    from tide_lab.lab import Lab
    from tide_lab.models.interface import Reply, Request
    from tide_lab.models.model import Model
    from tide_lab.records.run import Run
    from tide_lab.records.scenario import Scenario
    from tide_lab.records.trace import Trace
    from tide_lab.reporting import story
    from tide_lab.running.agent_api import attach, model, now, settings
    from tide_lab.running.production import record
    from tide_lab.running.tools import tool
    from tide_lab.running.watch import watch
    from tide_lab.studies.comparison import Comparison
    from tide_lab.text import read_text

__all__ = [
    "Comparison",
    "Lab",
    "Model",
    "Reply",
    "Request",
    "RubricItem",
    "Run",
    "Scenario",
    "Scorecard",
    "Table",
    "TideError",
    "TideWarning",
    "Trace",
    "attach",
    "charts",
    "check",
    "model",
    "now",
    "page",
    "read_table",
    "read_text",
    "record",
    "settings",
    "skip",
    "stats",
    "story",
    "tool",
    "watch",
]

# Each name is imported on first use, so that `import tide_lab` costs a production agent nothing.
_HOMES = {
    "Comparison": "studies.comparison",
    "Lab": "lab",
    "Model": "models.model",
    "Reply": "models.interface",
    "Request": "models.interface",
    "RubricItem": "judging.rubrics.rubric",
    "Run": "records.run",
    "Scenario": "records.scenario",
    "Scorecard": "judging.rubrics.rubric",
    "Table": "exchange.tables",
    "TideError": "errors",
    "TideWarning": "errors",
    "Trace": "records.trace",
    "attach": "running.agent_api",
    "check": "checking.custom",
    "model": "running.agent_api",
    "now": "running.agent_api",
    "read_table": "exchange.tables",
    "read_text": "text",
    "record": "running.production",
    "settings": "running.agent_api",
    "skip": "checking.custom",
    "tool": "running.tools",
    "watch": "running.watch",
}
_MODULES = {"charts": "display.charts", "page": "display.page", "stats": "stats", "story": "reporting.story"}

old_paths.register()


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"tide_lab.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'tide_lab' has no attribute '{name}'")
    globals()[name] = getattr(import_module(f"tide_lab.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
