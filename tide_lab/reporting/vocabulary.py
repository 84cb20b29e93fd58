"""The wording that a `--no-content` page may use: the library's, the notebook's, and the names that suites declare."""

import ast
import calendar
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.suites.workspace import Workspace
from tide_lab.text import read_text

Words = tuple[str, ...]
WORD = re.compile(r"[^\W\d_]+")
RUN = 4  # words in a row that make a quotation; a shorter text must be there whole

_LIBRARY = Path(__file__).parents[1]
_WORD_LISTS = ("masking", "money", "starter")  # folders whose strings are about what people say
_MARKUP = re.compile(r"<(script|style)\b.*?</\1>|</?[a-zA-Z][^<>]*>", re.DOTALL)
_OF_PANDAS = "nan nat none true false inf mean std min max count unique top freq rows columns all index dtype"


def words_of(text: str) -> Words:
    return tuple(WORD.findall(text.casefold()))


def runs_of(words: Words, length: int) -> Iterator[Words]:
    return zip(*(words[start:] for start in range(length)), strict=False)


class Vocabulary:
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.phrases: set[Words] = set()  # each word, and each run of up to four
        self.numbered: set[str] = set()  # names with digits, which are no amounts
        self.add(texts)

    def add(self, texts: Iterable[str]) -> None:
        for words in map(words_of, set(texts)):
            self.phrases.update(run for length in range(1, RUN + 1) for run in runs_of(words, length))

    def add_names(self, names: Iterable[str]) -> None:
        self.add(names := set(names))
        self.numbered.update(name for name in names if re.search(r"\d", name) and WORD.search(name))

    def has(self, word: str) -> bool:
        return (
            (word,) in self.phrases
            or (word.removesuffix("s"),) in self.phrases
            or (len(word) == 1 and word.isascii())
        )


def own_wording(notebook: Any) -> Vocabulary:
    vocabulary = Vocabulary(cell.source for cell in notebook.cells)
    vocabulary.phrases |= _of_library()
    return vocabulary


@cache
def _of_library() -> set[Words]:
    texts = [_OF_PANDAS, *calendar.month_name, *calendar.month_abbr, *calendar.day_name]
    for path in _LIBRARY.rglob("*"):
        folders = path.relative_to(_LIBRARY).parts
        if path.suffix == ".py" and "bundled" not in folders:
            texts += _names_in(tree := _parse(path), functions_only=not set(folders).isdisjoint(_WORD_LISTS))
            texts += _literals(tree) if set(folders).isdisjoint(_WORD_LISTS) else ()
        elif path.suffix == ".html" and "bundled" not in folders:
            texts.append(_MARKUP.sub(" ", path.read_text(encoding="utf-8")))
    return Vocabulary(texts).phrases


@cache
def vega_words() -> frozenset[str]:
    """The keys and constants of a Vega-Lite chart."""
    spec = find_spec("altair")
    assert spec and spec.origin
    found: list[str] = ["datum param view data legend selection https vega github io schema lite json"]

    def note(pairs: list[tuple[str, Any]]) -> None:
        found.extend(f"{key} {value if key in ('enum', 'const') else ''}" for key, value in pairs)

    for path in Path(spec.origin).parent.glob("vegalite/v*/schema/vega-lite-schema.json"):
        json.loads(path.read_bytes(), object_pairs_hook=note)
    return frozenset(words_of(" ".join(found)))


def declared_names(workspace: Workspace) -> Iterator[str]:
    """Of suites: all of suite.toml, the titles in other TOML files, and checks. And accepted failure types."""
    for name in workspace.suite_names():
        folder = workspace.root / "scenarios" / name
        yield name
        for key, text in _strings(_toml(folder / "suite.toml")):
            yield from () if key.startswith(("masking", "export")) else (*key.split("."), text)
        for path in folder.rglob("*.toml"):
            yield from (text for key, text in _strings(_toml(path)) if _is_title(key, path))
        for path in folder.rglob("*.py"):
            yield from _names_in(tree := _parse(path), functions_only=True)
            named = (
                node.value for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg in _NAMING
            )
            yield from (text for value in named for text in _literals(value))
    for path in (workspace.root / "labels").rglob("taxonomy/*.toml"):
        yield from (text for key, text in _strings(_toml(path)) if re.fullmatch(r"types\.[^.]+\.name", key))


_NAMING = ("title", "group", "about")  # of a rubric's item, or of what it checks


def _is_title(key: str, path: Path) -> bool:
    return key.rpartition(".")[2] in _NAMING and "content" not in path.parts[-3:-1]


def suite_literals(workspace: Workspace, source: str) -> set[str]:
    """The strings in the code of each suite whose modules a notebook calls. Some may be data, not wording."""
    names = [name for name in workspace.suite_names() if ".module(" in source and name in source]
    paths = (path for name in names for path in (workspace.root / "scenarios" / name).rglob("*.py"))
    return {text for path in paths for text in _literals(_parse(path))}


def _parse(path: Path) -> ast.AST:
    with suppress(SyntaxError, ValueError, OSError):
        return ast.parse(path.read_bytes())
    return ast.Module([], [])


def _literals(node: ast.AST) -> Iterator[str]:
    """The strings in some code, but for docstrings and regular expressions."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)) and not (
        isinstance(node, ast.Call) and getattr(getattr(node.func, "value", None), "id", "") == "re"
    ):
        for child in ast.iter_child_nodes(node):
            yield from _literals(child)


def _names_in(tree: ast.AST, functions_only: bool) -> Iterator[str]:
    """The names that may become a check's name or a column's."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and (
            node.decorator_list or not functions_only
        ):
            yield node.name
        elif not functions_only and isinstance(node, ast.keyword) and node.arg:
            yield node.arg
        elif not functions_only and isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            yield node.target.id


def _toml(path: Path) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError, TideError):
        return tomllib.loads(read_text(path))
    return {}


def _strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _strings(inner, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, key)
    else:
        yield key, value if isinstance(value, str) else ""
