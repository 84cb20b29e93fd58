"""Exports an executed notebook as one HTML file that needs no network."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import vl_convert
from nbconvert import HTMLExporter

from tide_lab.display.markup import script_tag, style_tag

_EXPOSE = "window.vegaEmbed = vegaEmbed;"
CHART_TYPES = [f"application/vnd.vegalite.v{version}{mark}json" for version in (5, 6) for mark in "+."]


def outputs_of(notebook: Any) -> Iterator[Any]:
    return (output for cell in notebook.cells for output in cell.get("outputs", []))


def to_html(notebook: Any, title: str, command: str = "") -> str:
    """`command` is the one that made the page, and is printed at its end."""
    charts = any(kind in output.get("data", {}) for output in outputs_of(notebook) for kind in CHART_TYPES)
    resources = {
        "title": title,
        "command": command,
        "styles": style_tag(),
        "script": script_tag(),
        "chart_types": CHART_TYPES,
        "vega": _vega() if charts else "",
    }
    return _exporter().from_notebook_node(notebook, resources)[0]


@cache
def _exporter() -> HTMLExporter:
    return HTMLExporter(template_name="template", extra_template_basedirs=[str(Path(__file__).parent)])


@cache
def _vega() -> str:
    return vl_convert.javascript_bundle(_EXPOSE).replace("</script", "<\\/script")
