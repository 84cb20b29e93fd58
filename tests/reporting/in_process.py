"""Runs a report's cells in this process, which saves a kernel's start. All else in making a page is as it ships."""

import ast
import contextlib
from unittest import mock

import nbformat
from bs4 import BeautifulSoup
from ipywidgets import Widget

from tide_lab.display import theme
from tide_lab.display.markup import Html


def no_kernel():
    return mock.patch("tide_lab.reporting.executing.execute", _execute)


def text_of(path):
    """What a page says, and the data of its charts."""
    main = BeautifulSoup(path.read_text().partition("<body>")[2], "html.parser").main
    return " ".join([*main.get_text(" ").split(), *(chart["data-spec"] for chart in main.select(".chart"))])


def changed_by_running_again(path, workspace, **parameters):
    """The cells whose output differs when, after a full run, they are run again from the last to the first."""
    cells, names = _code_cells(nbformat.read(path, 4)), {}
    with contextlib.chdir(workspace):
        first = {cell.id: _run(cell, names, parameters) for cell in cells}
        return [cell.id for cell in reversed(cells) if _run(cell, names, parameters) != first[cell.id]]


def _execute(path, parameters, workspace, environment):
    notebook, names = nbformat.read(path, 4), {}
    with contextlib.chdir(workspace), mock.patch.dict("os.environ", environment):
        for cell in _code_cells(notebook):
            cell.outputs = _run(cell, names, parameters)
    return notebook, None


def _code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _run(cell, names, parameters):
    code, shown = ast.parse(cell.source), names.setdefault("_shown", [])
    shown.clear()
    last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
    with mock.patch("IPython.display.display", lambda *new: shown.extend(new)):
        exec(compile(code, cell.get("id", "cell"), "exec"), names)
        shown += [eval(ast.unparse(last), names)] if last else []
    names |= parameters if "parameters" in cell.metadata.get("tags", ()) else {}
    return [_output(piece) for piece in shown if piece is not None and not isinstance(piece, Widget)]


def _output(piece):
    if isinstance(piece, Html):
        return nbformat.v4.new_output("display_data", piece._repr_mimebundle_())
    if hasattr(piece, "_repr_html_"):
        return nbformat.v4.new_output("display_data", {"text/html": piece._repr_html_()})
    return nbformat.v4.new_output("display_data", {theme.MIME: piece.to_dict(validate=False)})
