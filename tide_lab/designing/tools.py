"""Which tools a suite's agent has, so that a question cannot ask for one that does not exist."""

import sys
from pathlib import Path

from tide_lab.records.run import Runs
from tide_lab.running.guard import marked_names
from tide_lab.suites.suite import Suite
from tide_lab.suites.workspace import Workspace


def known_tools(suite: Suite) -> set[str]:
    """Those that its latest run offered, and those marked with `@tl.tool`. Empty where neither tells."""
    runs = [run for run in Runs(Workspace(suite.folder.parents[1])).values() if run.info.suite == suite.name]
    found = set()
    for trace in max(runs, key=lambda run: run.info.created).traces() if runs else ():
        found |= {str(tool.get("name")) for tool in trace.tools or []}
    if isinstance(suite.config.agent, str):
        suite.resolve(suite.config.agent)
        files = ((module, getattr(module, "__file__", None)) for module in list(sys.modules.values()))
        own = [module for module, file in files if file and Path(file).is_relative_to(suite.folder)]
        wrapped = (
            value for module in own for value in vars(module).values() if hasattr(value, "__wrapped__")
        )
        if any(getattr(value, "__name__", None) in marked_names for value in wrapped):
            found |= marked_names
    return found
