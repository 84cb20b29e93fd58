"""Loads a suite's code by path, as a private package whose name changes when the code does.

Two workspaces therefore never share a module, and an edit made while a kernel lives is picked up.
`sys.path` is never changed: the workspace and the suite's `paths` are searched only for a suite's own imports.
"""

import builtins
import hashlib
import importlib
import os
import sys
import threading
import traceback
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

PREFIX = "_tide_suite_"
# A prompt that a module reads as it is imported is as much a part of the loaded code as the module is.
_LOADED_WITH_CODE = {".py", ".md", ".txt", ".toml", ".json", ".yaml", ".yml", ".j2", ".jinja", ".sql"}
_LOADED_WITH_CODE |= {
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".mts",
    ".go",
    ".rb",
    ".rs",
    ".java",
    ".cs",
    ".php",
    ".sh",
}
_NOT_SOURCE = {"__pycache__", "node_modules"}
_lock = threading.Lock()
# The extra folders from which a top-level module may import: a suite's package, and whatever was found there.
_roots: dict[str, list[str]] = {}


def suite_files(folder: Path) -> list[Path]:
    """The suite's own files: not hidden ones, caches, locks or installed packages."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and name not in _NOT_SOURCE and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        found += [Path(parent, name) for name in names if name[0] != "." and not name.endswith(".lock")]
    return sorted(path for path in found if path.is_file())


def source_digest(folder: Path) -> str:
    total = hashlib.sha256()
    for path in suite_files(folder):
        if path.suffix in _LOADED_WITH_CODE and path != folder / "suite.toml":
            total.update(path.relative_to(folder).as_posix().encode() + b"\0" + path.read_bytes())
    return total.hexdigest()[:16]


def import_for_suite(name: str, folder: Path, version: str, roots: list[Path]) -> ModuleType:
    """The suite's own module of this name, or else one from the environment, or else one from `roots`."""
    package = _load_package(folder, version)
    _roots[package] = list(map(str, roots))
    if holds(folder, name):
        return importlib.import_module(f"{package}.{name}")
    top = name.partition(".")[0]
    if top not in sys.modules and PathFinder.find_spec(top, _roots[package]):
        _roots[top] = _roots[package]
    return importlib.import_module(name)


def _load_package(folder: Path, version: str) -> str:
    """The name under which this version of the folder's code is importable."""
    name = PREFIX + hashlib.sha256(f"{folder}{version}".encode()).hexdigest()[:12]
    with _lock:
        if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
            sys.meta_path.insert(0, _Finder())
            sys.meta_path.append(_RootsFinder())
        if name not in sys.modules:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(folder)]
            sys.modules[name] = module_from_spec(spec)
            importlib.invalidate_caches()
    return name


def holds(folder: Path, module: str) -> bool:
    """Whether a module of this name is the suite's own. A folder of data does not hide a real package."""
    top = folder / module.partition(".")[0]
    return top.with_suffix(".py").is_file() or (top.is_dir() and any(top.glob("*.py")))


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Skips the bytecode cache, which misses an edit of the same size within the same second."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        """Lets `import tools` find the suite's own tools.py, without putting the folder on sys.path."""
        package = module.__name__.partition(".")[0]
        folder = Path(sys.modules[package].__path__[0])

        def import_own_first(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> ModuleType:
            top = name.partition(".")[0]
            if level or top in sys.stdlib_module_names or not holds(folder, name):
                return builtins.__import__(name, globals, locals, fromlist, level)
            found = builtins.__import__(f"{package}.{name}", globals, locals, fromlist)
            return found if fromlist else sys.modules[f"{package}.{top}"]

        vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_own_first}
        super().exec_module(module)


class _Finder(MetaPathFinder):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not fullname.startswith(PREFIX):
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(fullname, spec.origin)
        return spec


class _RootsFinder(MetaPathFinder):
    """Asked last. It finds a module in a suite's extra folders, if that suite's code is on the call stack."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is not None:
            return None
        callers = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(None))
        for name in (fullname, *callers):
            roots = _roots.get(name.partition(".")[0])
            if roots and (spec := PathFinder.find_spec(fullname, roots)):
                _roots[fullname] = roots
                return spec
        return None
