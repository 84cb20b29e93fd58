"""Imports point one way."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LIBRARY = ROOT / "tide_lab"
# A part may import the parts before it.
ORDER = [
    *("errors", "progress", "text", "wording", "old_paths", "commands"),
    *("records", "stats", "masking", "models", "exchange.limits", "exchange.tables", "suites"),  # ground
    *("exchange", "running", "checking", "judging", "display"),  # the three jobs, and the edges that they use
    *("masking.verbs", "labelling", "studies", "failures", "designing", "nightly"),  # features
    *("reporting", "lab", "cli", "__init__", "__main__"),
]
# What a module may import from further on, inside a function: to show itself, or to open a workspace.
LAZY = {
    "commands": {"lab"},
    "suites.commands": {"lab"},
    "records.run": {"display", "judging"},
    "records.trace": {"display"},
    "judging.rubrics.ruling_form": {"display"},
    "display.trace_view": {"labelling"},
    "labelling.questions": {"failures"},
    "studies.comparison": {"failures"},
}


def imports(node, lazy=False):
    """Each name that is imported at run time, and whether that happens inside a function."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from ((alias.name, lazy) for alias in child.names)
        elif isinstance(child, ast.ImportFrom) and not child.level:
            yield from ((f"{child.module}.{alias.name}", lazy) for alias in child.names)
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports(child, lazy or isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef))


def library_imports():
    """For each module of the library, what it imports of the library."""
    found = {}
    for path in LIBRARY.rglob("*.py"):
        if "starter" not in path.parts:
            names = list(imports(ast.parse(path.read_text())))
            assert [name for name, _ in names if name.startswith("scenarios.")] == []
            module = ".".join(path.relative_to(LIBRARY).with_suffix("").parts)
            found[module] = [(name[9:], lazy) for name, lazy in names if name.startswith("tide_lab.")]
    return found


def part_of(name):
    return max((part for part in ORDER if f"{name}.".startswith(f"{part}.")), key=len)


@pytest.mark.slow
def test_each_part_of_the_library_imports_only_from_below():
    wrong = [
        f"{module} imports {name}"
        for module, names in library_imports().items()
        for name, lazy in names
        if ORDER.index(part_of(name)) > ORDER.index(part_of(module))
        and not (lazy and part_of(name) in LAZY.get(module, ()))
    ]
    assert wrong == []


def test_the_shipped_suites_use_only_the_public_interface():
    names = [
        name
        for path in (ROOT / "scenarios").rglob("*.py")
        for name, _ in imports(ast.parse(path.read_text()))
    ]
    assert "tide_lab" in names and [name for name in names if name.startswith("tide_lab.")] == []


def test_notebooks_are_committed_without_outputs():
    notebooks = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("scenarios/*/notebooks/*.ipynb")]
    assert notebooks and [path.name for path in notebooks if '"output_type"' in path.read_text()] == []
