"""A suite: a folder with a suite.toml, as it is on disk at the moment it is opened."""

import traceback
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from tide_lab.errors import TideError, suggest
from tide_lab.suites import loading
from tide_lab.suites.config import SuiteConfig, read_config


class Suite:
    def __init__(self, folder: Path, config: SuiteConfig | None = None) -> None:
        """With `config`, no suite.toml is read: that stands for a run that belongs to no suite."""
        self.folder = folder.resolve()
        self.name = self.folder.name
        self.file = self.folder / "suite.toml"
        self.config: SuiteConfig = config or read_config(self.file)
        self.config.masking.find_code_with(self.resolve)

    @cached_property
    def version(self) -> str:
        """A fingerprint of the code and the text files beside it."""
        return loading.source_digest(self.folder)

    @property
    def import_roots(self) -> list[Path]:
        """The folders outside the suite from which its code may import: `paths`, then the workspace."""
        return [*((self.folder / path).resolve() for path in self.config.paths), self.folder.parent.parent]

    def module(self, name: str) -> ModuleType:
        """One of the suite's own modules, or else one from the workspace, `paths` or the environment."""
        try:
            return loading.import_for_suite(name, self.folder, self.version, self.import_roots)
        except TideError:
            raise
        except Exception as error:
            frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).is_file()]
            last = next((f for f in reversed(frames) if Path(f.filename).is_relative_to(self.folder)), None)
            place = f"{last.filename}, line {last.lineno}" if last else self.file
            raise TideError(f"{place}: cannot import '{name}': {type(error).__name__}: {error}") from error

    def resolve(self, reference: str) -> Any:
        """What a `module:name` in suite.toml points at."""
        module_name, _, attribute = reference.partition(":")
        if not module_name or not attribute:
            raise TideError(f"{self.file}: write '{reference}' as module:function")
        module = self.module(module_name.removesuffix(".py"))
        if not hasattr(module, attribute):
            known = [name for name, value in vars(module).items() if callable(value) and name[0] != "_"]
            raise TideError(f"{self.file}: {module_name} has no '{attribute}'; {suggest(attribute, known)}")
        return getattr(module, attribute)

    def settings(self, changes: dict[str, Any] | None = None) -> dict[str, Any]:
        """The suite's `[settings]`, updated with `changes`."""
        for key in changes or {}:
            if key not in self.config.settings:
                cure = suggest(key, list(self.config.settings))
                raise TideError(f"{self.file} has no '{key}' under [settings]; {cure}")
        return {**self.config.settings, **(changes or {})}

    def __repr__(self) -> str:
        return f"Suite({self.name!r})"
