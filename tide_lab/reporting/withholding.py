"""`--no-content`: takes conversation text and amounts out of an executed notebook, before anything is written.

What is content by its place goes first. Then goes any other text that quotes the records, and any amount.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nbformat
from bs4 import BeautifulSoup, NavigableString, Tag

from tide_lab.checking.money.amounts import read_money
from tide_lab.display import page, theme
from tide_lab.reporting.exporting import CHART_TYPES, outputs_of
from tide_lab.reporting.quotes import quoting

BANNER = "This copy leaves out conversation text, notes and amounts of money."
WITHHELD, AMOUNT = "[withheld]", "[amount]"

_CONTENT = (
    ".content, .said, .call, .trace > :not(header, .verdict), script, img, svg, iframe, object, embed, video"
)
_FIELD = re.compile(
    r"(?:^|[ _])(?:question|answer|note|critique|detail|explanation|evidence|derivation|comment|quote"
    r"|example|amount)s?$",
    re.I,
)
_OWN_COST = re.compile(r"\s*Cost\b")  # what the eval spent is nobody's finances
_OTHER_MONEY = re.compile(r"[¥₹₩₽₺₪₦₱] ?\d[\d,.]*|(?<![\w.,])\d[\d,]{2,}\.\d\d(?![\d%])")
_INLINE = {"a", "b", "code", "del", "em", "i", "mark", "s", "span", "strong", "sub", "sup", "u"}
_WORDED = {
    "title",
    "subtitle",
    "text",
    "value",
    "description",
    "domain",
    "sort",
    "values",
}  # of a chart's keys

Clean = Callable[[str], str]


def withhold(notebook: Any, root: Path, parameters: dict[str, Any]) -> None:
    for cell in notebook.cells:
        cell.pop("attachments", None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if _keep_what_can_be_read(output)]
    notebook.metadata.pop("widgets", None)
    # papermill writes a cell's error into the cells that it adds around it.
    notebook.cells = [
        c for c in notebook.cells if "papermill-error-cell-tag" not in c.metadata.get("tags", ())
    ]

    texts: set[str] = set()

    def gather(text: str) -> str:
        texts.add(text)
        return text

    _clean_outputs(notebook, gather)
    tables = filter(os.path.isfile, (root / str(value) for value in parameters.values()))
    quotes = quoting(texts, root, tables, "\n".join(cell.source for cell in notebook.cells))
    _clean_outputs(notebook, lambda text: WITHHELD if text in quotes else without_amounts(text))

    banner = nbformat.v4.new_output("display_data", {"text/html": page.note(BANNER)._repr_html_()})
    notebook.cells.insert(0, nbformat.v4.new_code_cell(outputs=[banner]))
    if notebook.nbformat_minor < 5:
        del notebook.cells[0]["id"]


def without_amounts(text: str) -> str:
    for money in reversed(read_money(text)):
        text = text[: money.start] + AMOUNT + text[money.end :]
    return _OTHER_MONEY.sub(AMOUNT, text)


def _keep_what_can_be_read(output: Any) -> bool:
    """HTML, Markdown and charts. Printed text, pictures and widgets go whole, and an error keeps its name."""
    if output.output_type == "error":
        output.evalue, output.traceback = WITHHELD, []
        return True
    kinds = [kind for kind in (*CHART_TYPES, "text/html", "text/markdown") if kind in output.get("data", {})]
    if kinds:
        output.data, output.metadata = {kinds[0]: output.data[kinds[0]]}, {}
    return bool(kinds)


def _clean_outputs(notebook: Any, clean: Clean) -> None:
    for output in outputs_of(notebook):
        for kind, shown in output.get("data", {}).items():
            if kind in CHART_TYPES:
                output.data[kind] = _chart(shown, clean)
            else:
                output.data[kind] = _html(shown, clean) if kind == "text/html" else clean(shown)


def _html(html: str, clean: Clean) -> str:
    soup = BeautifulSoup(html, "html.parser")
    for node in soup.select(_CONTENT):
        node.extract()
    for verdict in soup.select(".verdict"):
        about = verdict.select(":scope > .quiet")[:1]
        verdict.clear()
        verdict.extend(about)
    costs = [tile for tile in soup.select(".tile") if _OWN_COST.match(tile.get_text(" "))]
    costs += [cell for table in soup.select("table") for cell in _drop_columns(table)]
    spared = {id(text) for node in costs for text in node.strings if not re.search(r"[^\W\d]", text)}

    blocks: dict[int, list[NavigableString]] = {}
    for text in list(soup.find_all(string=True)):
        block = next(parent for parent in text.parents if parent.name not in _INLINE)
        if block.name != "style" and id(text) not in spared:
            blocks.setdefault(id(block), []).append(text)
    for texts in blocks.values():
        quoted = clean(" ".join(texts)) == WITHHELD
        for place, text in enumerate(texts):
            text.replace_with(WITHHELD * (place == 0) if quoted else clean(str(text)))
    for node in soup.find_all(True):
        for name in node.attrs.keys() - {"class", "style", "data-rates"}:
            node[name] = clean(str(node[name]))
    return str(soup)


def _drop_columns(table: Tag) -> list[Tag]:
    """Takes out the columns of content. Gives the cells that hold the eval's own cost."""
    rows = [row.find_all(["th", "td"], recursive=False) for row in table.select("tr")]
    heads = [(place, cell.get_text().strip()) for row in rows[:1] for place, cell in enumerate(row)]
    dropped = {place for place, name in heads if _FIELD.search(name)}
    if {"grounded", "derivation"} & {name.lower() for _, name in heads}:
        dropped |= {place for place, name in heads if name.lower() in ("text", "value")}
    priced = {place for place, name in heads if _OWN_COST.match(name)}
    costs = []
    for row in rows:
        for place, cell in enumerate(row):
            if place in dropped:
                cell.extract()
            elif place in priced or row[0].get_text().strip() == "Cost":
                costs.append(cell)
    return costs


def _chart(part: Any, clean: Clean, key: str = "") -> Any:
    if isinstance(part, list):
        if key in ("title", "subtitle", "text"):  # one text, in lines
            whole = " ".join(map(str, part))
            return part if clean(whole) == whole else theme.heading(clean(whole)).get("text", "")
        return [_chart(item, clean, key) for item in part]
    if isinstance(part, str):
        return clean(part) if key in _WORDED else part
    if not isinstance(part, dict):
        return part
    if key == "datasets":
        return {name: _chart(rows, clean, "values") for name, rows in part.items()}
    if key == "values":  # a row of data; one of `lab.figures` holds an amount as its value
        figure = ("text", "value") if "grounded" in part else ()
        return {
            name: None if _FIELD.search(name) or name in figure else _chart(value, clean, key)
            for name, value in part.items()
        }
    return {name: _chart(value, clean, name) for name, value in part.items()}
