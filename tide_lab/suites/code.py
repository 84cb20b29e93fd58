"""Fingerprints a tool's code, and makes sure that the code on disk is the code that runs."""

import ast
import inspect
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from tide_lab.errors import TideError
from tide_lab.records.base import digest
from tide_lab.suites.loading import PREFIX

_LIBRARY = Path(__file__).parents[1]
_STARTED = time.time()
_parsing = threading.Lock()


@lru_cache(maxsize=4096)
def is_users(file: str | None) -> bool:
    """Whether a source file is the user's own, rather than Python's, a dependency's or ours."""
    if not file or not file.endswith(".py"):
        return False
    path = Path(file)
    return not (
        {"site-packages", "dist-packages"} & set(path.parts)
        or path.is_relative_to(sysconfig.get_path("stdlib"))
        or path.is_relative_to(_LIBRARY)
    )


def code_fingerprint(function: Callable[..., Any]) -> str | None:
    """Covers the function and all of the user's top-level code that it uses, directly or not.

    Comments, layout and docstrings are left out, and so is a prompt that merely shares the file.
    """
    function = inspect.unwrap(function)
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module is None or not str(getattr(module, "__file__", "")).endswith(".py"):
        return None
    sources: set[str] = set()
    pending = [(module, getattr(function, "__qualname__", "").partition(".")[0])]
    seen: set[tuple[ModuleType, str]] = set()
    while pending:
        module, name = place = pending.pop()
        if place in seen:
            continue
        seen.add(place)
        for node in _top_level(module).get(name, []):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                sources.add(ast.unparse(node))
            pending += _named_by(node, module, name)
    return digest(sorted(sources))


def _named_by(node: ast.AST, module: ModuleType, name: str) -> Iterator[tuple[ModuleType, str]]:
    if isinstance(node, ast.ImportFrom):
        home = _imported_module(node, module)
        if home and is_users(getattr(home, "__file__", None)):
            yield from ((home, alias.name) for alias in node.names if (alias.asname or alias.name) == name)
    for inner in ast.walk(node):
        if isinstance(inner, ast.Name):
            yield module, inner.id
        elif isinstance(inner, ast.Attribute) and (home := _module_named(inner.value, module)):
            yield home, inner.attr


def _imported_module(node: ast.ImportFrom, module: ModuleType) -> ModuleType | None:
    parents = (module.__package__ or "").split(".")
    if node.level:
        return sys.modules.get(
            ".".join([*parents[: len(parents) - node.level + 1], *filter(None, [node.module])])
        )
    own = sys.modules.get(f"{parents[0]}.{node.module}") if parents[0].startswith(PREFIX) else None
    return own or sys.modules.get(node.module or "")


def _module_named(node: ast.AST, module: ModuleType) -> ModuleType | None:
    found = None
    if isinstance(node, ast.Name):
        found = vars(module).get(node.id)
    elif isinstance(node, ast.Attribute) and (parent := _module_named(node.value, module)):
        found = vars(parent).get(node.attr)
    return found if isinstance(found, ModuleType) and is_users(vars(found).get("__file__")) else None


@lru_cache(maxsize=256)
def _statements(source: bytes) -> dict[str, list[ast.stmt]]:
    """A file's top-level statements, by each name that they define or change."""
    with _parsing:  # on Python 3.11, two threads that parse at once can raise a SystemError
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and ast.get_docstring(
            node
        ):
            node.body = node.body[1:] or [ast.Pass()]
    found: dict[str, list[ast.stmt]] = {}
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names = [statement.name]
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            names = [alias.asname or alias.name for alias in statement.names]
        else:
            inner = list(ast.walk(statement))
            names = [n.id for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
            names += [n.name for n in inner if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
        for name in names:
            found.setdefault(name, []).append(statement)
    return found


def _top_level(module: ModuleType) -> dict[str, list[ast.stmt]]:
    try:
        return _statements(Path(module.__file__ or "").read_bytes())
    except (OSError, SyntaxError):
        return {}


def refuse_stale_modules(roots: list[Path], agent: Callable[..., Any]) -> None:
    """A suite's own code is loaded afresh. Python caches the user's other modules, so an edit to one is an error."""
    package = (getattr(agent, "__module__", None) or "").partition(".")[0]
    for name, module in list(sys.modules.items()):
        fields = vars(module) if isinstance(module, ModuleType) else {}
        file, spec = fields.get("__file__"), fields.get("__spec__")
        if name.startswith(PREFIX) or name == "__main__" or spec is None or not is_users(file):
            continue
        path = Path(str(file))
        if (name.partition(".")[0] == package or any(map(path.is_relative_to, roots))) and path.is_file():
            # The mark is kept on the spec, which importlib.reload replaces.
            source = path.read_bytes()
            if not hasattr(spec, "tide_source") and (
                path.stat().st_mtime < _STARTED or _compiles_to(module, source)
            ):
                spec.tide_source = source
            if getattr(spec, "tide_source", None) != source:
                raise TideError(
                    f"{path} has changed since it was imported; restart the kernel, or reload {name}"
                )


def _compiles_to(module: ModuleType, source: bytes) -> bool:
    try:
        compiled = compile(source, module.__file__ or "", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    on_disk = {code.co_name: code for code in compiled.co_consts if isinstance(code, CodeType)}
    loaded = [inspect.unwrap(value) for value in list(vars(module).values()) if inspect.isfunction(value)]
    own = [f.__code__ for f in loaded if inspect.isfunction(f) and f.__code__.co_filename == module.__file__]
    return all(code in compiled.co_consts for code in own if code.co_qualname in on_disk)
