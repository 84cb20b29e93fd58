"""`--no-content`: reduces an executed notebook's outputs to what is allowed, before anything is written.

It works on the outputs alone, so it holds for any notebook. Only text, tables and Vega-Lite charts are kept.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from bs4 import BeautifulSoup, NavigableString, Tag

from tide_lab.display import page, theme
from tide_lab.display.markup import style_tag
from tide_lab.reporting.allowing import AMOUNT, WITHHELD, Allowed, Edit
from tide_lab.reporting.exporting import CHART_TYPES, outputs_of
from tide_lab.reporting.quotes import NUMBER
from tide_lab.reporting.vocabulary import vega_words, words_of
from tide_lab.suites.workspace import Workspace

BANNER = "This copy leaves out conversation text, notes and amounts of money."

_INLINE = {"a", "b", "code", "del", "em", "i", "mark", "s", "small", "span", "strong", "sub", "sup", "u"}
_TAGS = _INLINE | {
    *("article", "blockquote", "br", "caption", "dd", "details", "div", "dl", "dt", "footer", "header", "hr"),
    *("li", "ol", "p", "pre", "section", "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr"),
    *("ul", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_LAYOUT = re.compile(r"[\w\s:;.,%#-]*")  # a value of class or style, with no address and no quoted text
# These would be withheld word by word. Taking them out whole leaves a page that reads better.
_CONTENT = ".content, .said, .call, .trace > :not(header, .verdict), .verdict > :not(.quiet:first-child)"
_CONTENT_FIELD = re.compile(
    r"(?i)(?:^|[ _])(?:question|answer|note|critique|detail|explanation|evidence|derivation|comment|quote"
    r"|example|amount|balance)s?$"
)
_HEADINGS = ("title", "subtitle", "text")
_ON_A_SCALE = ("datum", "domain", "domainMax", "domainMin", "domainMid", "sort", "equal", "oneOf")


class _NotAllowed(Exception):
    """A chart's definition holds something that cannot be taken out of it."""


def withhold(notebook: Any, root: Path, parameters: dict[str, Any]) -> None:
    # papermill writes a cell's error into the cells that it adds around it.
    notebook.cells = [
        c for c in notebook.cells if "papermill-error-cell-tag" not in c.metadata.get("tags", ())
    ]
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        cell.pop("attachments", None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if _keep_what_can_be_read(output)]

    bundles = [output.data for output in outputs_of(notebook) if "data" in output]
    tables = filter(os.path.isfile, (root / str(value) for value in parameters.values()))
    allowed = Allowed(Workspace(root), notebook, tables, [_all_text(bundle) for bundle in bundles])
    for bundle in bundles:
        kind, shown = bundle.popitem()
        if kind == "text/html":
            bundle[kind] = _html(shown, allowed)
        elif kind == "text/markdown":
            bundle[kind] = "\n".join(map(allowed.text, shown.split("\n")))
        else:
            try:
                bundle[kind] = _Chart(allowed).clean(shown)
            except _NotAllowed:
                bundle["text/html"] = page.say("[A chart is withheld.]")._repr_html_()

    banner = nbformat.v4.new_output("display_data", {"text/html": page.note(BANNER)._repr_html_()})
    notebook.cells.insert(0, nbformat.v4.new_code_cell(outputs=[banner]))
    if notebook.nbformat_minor < 5:
        del notebook.cells[0]["id"]


def _keep_what_can_be_read(output: Any) -> bool:
    """HTML, Markdown and charts. Printed text, pictures and widgets go whole, and an error keeps its name."""
    if output.output_type == "error":
        output.evalue, output.traceback = WITHHELD, []
        return True
    kinds = [kind for kind in (*CHART_TYPES, "text/html", "text/markdown") if kind in output.get("data", {})]
    if kinds:
        output.data, output.metadata = {kinds[0]: output.data[kinds[0]]}, {}
    return bool(kinds)


def _all_text(bundle: dict[str, Any]) -> str:
    ((kind, shown),) = bundle.items()
    if kind != "text/html":
        return json.dumps(shown, ensure_ascii=False).replace("\\n", " ")
    soup = BeautifulSoup(shown.replace(style_tag(), ""), "html.parser")
    return " ".join([soup.get_text(" "), *(str(node["data-label"]) for node in soup.select("[data-label]"))])


def _html(html: str, allowed: Allowed) -> str:
    soup = BeautifulSoup(html.replace(style_tag(), ""), "html.parser")
    for node in [*soup.select(_CONTENT), *soup.find_all(lambda tag: tag.name not in _TAGS)]:
        node.extract()
    for text in list(soup.find_all(string=True)):
        # A comment, or the quotation under a caption.
        if type(text) is not NavigableString or (
            text.parent and "verdict" in text.parent.get_attribute_list("class")
        ):
            text.extract()
    labels = {id(cell): label for table in soup.select("table") for cell, label in _cells(table, allowed)}
    blocks: dict[int, list[NavigableString]] = {}
    for text in soup.find_all(string=True):
        block = next(parent for parent in text.parents if parent.name not in _INLINE)
        blocks.setdefault(id(block), []).append(text)
    for identity, texts in blocks.items():
        _apply(allowed.edits(" ".join(texts), labels.get(identity, "")), texts)
    for node in soup.find_all(True):
        node.attrs = dict(_attributes(node, allowed))
    return (style_tag() if style_tag() in html else "") + str(soup)


def _attributes(node: Tag, allowed: Allowed) -> Iterator[tuple[str, Any]]:
    for name in node.attrs:
        value = " ".join(node.get_attribute_list(name))
        if name == "data-label":
            yield name, allowed.text(value)
        elif name in ("class", "style", "open", "colspan", "rowspan") and _LAYOUT.fullmatch(value):
            yield name, value


def _apply(edits: list[Edit], texts: list[NavigableString]) -> None:
    """The edits count their places in the texts joined by spaces."""
    start = 0
    for text in texts:
        new = str(text)
        for edit in reversed(edits):
            if edit.start < start + len(text) and edit.end > start:
                put = edit.text if edit.start >= start else ""
                new = new[: max(edit.start - start, 0)] + put + new[edit.end - start :]
        start += len(text) + 1
        text.replace_with(new)


def _cells(table: Tag, allowed: Allowed) -> Iterator[tuple[Tag, str]]:
    """Takes out the columns of content and of amounts. Gives each other cell with its column's and row's names."""
    rows = [found for row in table.select("tr") if (found := row.find_all(["th", "td"], recursive=False))]
    names = [cell.get_text().strip() for cell in rows[0]] if rows else []
    for place, name in enumerate(names):
        cells = [
            (row[place], f"{name} {row[0].get_text() if place else ''}") for row in rows if place < len(row)
        ]
        if _is_content(name, names):
            for cell, _ in cells:
                cell.extract()
            continue
        numbers = [
            (cell, label) for cell, label in cells[1:] if NUMBER.fullmatch(cell.get_text().strip(" -−"))
        ]
        if not all(allowed.text(cell.get_text(), label) == cell.get_text() for cell, label in numbers):
            for cell, _ in numbers:
                cell.string = AMOUNT
        yield from cells


def _is_content(name: str, beside: list[str]) -> bool:
    """By its name; in a table from `lab.figures`, `text` and `value` are amounts."""
    of_figures = name.lower() in ("text", "value") and "grounded" in map(str.lower, beside)
    return of_figures or bool(_CONTENT_FIELD.search(name))


class _Chart:
    def __init__(self, allowed: Allowed) -> None:
        self._allowed = allowed
        self._renamed: dict[str, str] = {}  # fields whose names are not allowed

    def clean(self, spec: dict[str, Any]) -> dict[str, Any]:
        datasets = {name: self._rows(rows) for name, rows in spec.get("datasets", {}).items()}
        rest = self._part({key: part for key, part in spec.items() if key != "datasets"}, "")
        return rest | ({"datasets": datasets} if datasets else {})

    def _rows(self, rows: Any) -> list[Any]:
        if not isinstance(rows, list):
            raise _NotAllowed
        if not all(isinstance(row, dict) for row in rows):
            return [row[""] for row in self._rows([{"": row} for row in rows])]
        names = list(dict.fromkeys(name for row in rows for name in row))
        kept = {
            n
            for n in names
            if not _is_content(n, names) and self._allowed.column([r.get(n) for r in rows], n)
        }
        return [
            {
                self._field(name): self._value(value, name) if name in kept else None
                for name, value in row.items()
            }
            for row in rows
        ]

    def _field(self, name: str) -> str:
        if name not in self._renamed:
            self._renamed[name] = (
                name if self._allowed.text(name) == name else f"withheld {len(self._renamed)}"
            )
        return self._renamed[name]

    def _value(self, value: Any, name: str) -> Any:
        if isinstance(value, str):
            return self._allowed.text(value, name)
        return None if isinstance(value, dict | list) else value

    def _part(self, part: Any, key: str) -> Any:
        if key == "values":
            return self._rows(part)
        if isinstance(part, dict):
            return {self._code(name): self._part(value, name) for name, value in part.items()}
        if isinstance(part, list) and key in _HEADINGS and all(isinstance(line, str) for line in part):
            whole = " ".join(part)
            return part if (new := self._allowed.text(whole)) == whole else theme.heading(new).get("text", "")
        if isinstance(part, list):
            return [self._part(item, key) for item in part]
        if isinstance(part, str):
            if key == "field":
                return self._field(part)
            if key in (*_HEADINGS, "description", "value", "domain", "datum"):
                return self._allowed.text(part)
            return part if part in self._renamed and self._renamed[part] == part else self._code(part)
        if key in _ON_A_SCALE and not self._allowed.column([part], ""):
            raise _NotAllowed
        return part

    def _code(self, text: str) -> str:
        """A keyword, a name or an expression. Text that an expression quotes is shown, so it must be allowed."""
        bare = re.sub(r"#[0-9a-fA-F]{3,8}\b|(?<=[-_])[0-9a-f]{8,}\b", "", text)
        known = all(word in vega_words() or self._allowed.vocabulary.has(word) for word in words_of(bare))
        quoted = (
            inner for _, inner in re.findall(r"""(['"])(.*?)\1""", text) if inner.lower() not in vega_words()
        )
        if not known or any(
            self._allowed.text(inner) != inner for inner in quoted if " " in inner or "$" in inner
        ):
            raise _NotAllowed
        return text
