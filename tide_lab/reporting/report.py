"""A report: a notebook, run with parameters, saved as a page beside the executed notebook."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError, suggest
from tide_lab.records import files
from tide_lab.records.base import digest
from tide_lab.records.rows import ONLY_DIMENSIONS
from tide_lab.suites.scaffold import SHIPPED
from tide_lab.suites.workspace import NO_CONTENT, VARIABLE, Workspace


def make_report(root: Path, name: str, parameters: dict[str, Any], no_content: bool = False) -> Path:
    notebook = _find(root, name)
    import nbformat

    from tide_lab.reporting.entries import Entry, headline_text, index_data, write_entry
    from tide_lab.reporting.executing import execute
    from tide_lab.reporting.exporting import to_html
    from tide_lab.reporting.index import write_index
    from tide_lab.reporting.quotes import declared_dimensions
    from tide_lab.reporting.withholding import withhold

    page = _page_for(root / "reports", notebook.stem, parameters, "_no-content" if no_content else "")
    given = {key: _from_anywhere(value, root) for key, value in parameters.items()}
    environment = {VARIABLE: str(root), NO_CONTENT: "", ONLY_DIMENSIONS: ""}
    if no_content:
        environment |= {NO_CONTENT: "1", ONLY_DIMENSIONS: json.dumps(declared_dimensions(Workspace(root)))}
    executed, cause = execute(notebook, given, root, environment)
    rates = index_data(executed)
    if no_content:
        withhold(executed, root, given)
    failed = page.with_suffix(".failed.ipynb")
    if cause:
        files.replace(failed, nbformat.writes(executed))
        raise TideError(f"{cause} (the notebook is kept as {failed})")

    words = [word for key, value in parameters.items() for word in ("-p", key, _as_typed(value))]
    command = shlex.join(["tide-lab", "report", name, *words, *(["--no-content"] if no_content else [])])
    kind = notebook.stem.replace("_", " ").capitalize()
    entry = Entry.model_validate({"kind": kind, "no_content": no_content, **headline_text(executed), **rates})
    html = to_html(executed, f"{entry.kind}: {entry.title}".strip(": "), command)
    files.replace(page.with_suffix(".ipynb"), nbformat.writes(executed))
    files.replace(page, html)
    write_entry(page, entry.model_copy(update={"parameters": digest(parameters)}))
    failed.unlink(missing_ok=True)
    write_index(root)
    return page


def _page_for(folder: Path, notebook: str, parameters: dict[str, Any], ending: str) -> Path:
    """Named after the parameters' values; where other parameters have that name already, after their digest too."""
    from tide_lab.reporting.entries import read_entry

    stem, own = "_".join([notebook, *map(str, parameters.values())]).replace(",", "+"), digest(parameters)
    if not re.fullmatch(r"[\w.@+-]{1,120}", stem):
        return folder / f"{notebook}_{own[:8]}{ending}.html"
    plain, marked = folder / f"{stem}{ending}.html", folder / f"{stem}_{own[:8]}{ending}.html"
    taken = plain.exists() and read_entry(plain).parameters not in (None, own)
    return marked if taken or marked.exists() else plain


def _from_anywhere(value: Any, root: Path) -> Any:
    """The notebook runs in the workspace, so a file that is named from another folder needs its whole path."""
    if not isinstance(value, str | Path):
        return value
    elsewhere = Path.cwd() != root and Path(value).suffix and os.path.isfile(value)  # noqa: PTH113, never raises
    return str(Path(value).resolve() if elsewhere else value)


def _as_typed(value: Any) -> str:
    return str(value) if isinstance(value, str | Path) else json.dumps(value, default=str)


def _find(root: Path, name: str) -> Path:
    """A path, or the name of a notebook: the workspace's, one of its suites', or one that ships with the library."""
    if Path(name).stem == "index":
        raise TideError("reports/index.html lists the reports; give the notebook another name")
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name)
    known = {
        path.stem: path
        for folder in (SHIPPED, root)
        for pattern in ("scenarios/*/notebooks/*.ipynb", "notebooks/*.ipynb")
        for path in sorted(folder.glob(pattern))
    }
    stem = Path(name).stem
    if stem not in known:
        raise TideError(f"no notebook '{name}' in {root / 'notebooks'}; {suggest(stem, list(known))}")
    return known[stem]
