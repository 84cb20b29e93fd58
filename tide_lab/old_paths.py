"""Import paths that released notebooks use, and where each name lives now."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# The old module, and the modules in which to look for its names.
MOVED = {
    "analysis": (),
    "analysis.graders": ("judging.graders",),
    "analysis.slices": ("studies.slices", "stats.multiple"),
    "analysis.summary": ("judging.summary", "wording"),
    "display.lineup": ("studies.lineup",),
    "display.story": ("reporting.story",),
    "display.story.words": ("reporting.story.words",),
}


class _MovedModule(ModuleType):
    """Stands at an old path, and imports the new module when a name is first asked for."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            for home in MOVED[self.__name__.removeprefix("tide_lab.")]:
                if hasattr(module := import_module(f"tide_lab.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")


def register() -> None:
    """Makes the old paths importable, without importing what they lead to."""
    for path in MOVED:
        module = sys.modules.setdefault(f"tide_lab.{path}", _MovedModule(f"tide_lab.{path}"))
        module.__path__ = []
