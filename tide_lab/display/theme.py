"""One look for every chart, as plain Vega-Lite. It is safe for colour-blind readers (the colours of Okabe and Ito)."""

from textwrap import wrap
from typing import Any

GOOD, BAD, QUIET = "#0072b2", "#d55e00", "#9aa5b1"
# Text takes the page's own colour, and the rest suits a light page and a dark one.
INK, FAINT, GRID = "currentColor", "#74808d", "#8090a02e"
MIME = "application/vnd.vegalite.v5+json"  # the newest that JupyterLab draws with no network
_FONT = 'system-ui, -apple-system, "Segoe UI", "Noto Sans", sans-serif'


def theme() -> Any:
    text = {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelColor": INK,
        "titleColor": INK,
    }
    return {
        "width": "container",
        "autosize": {"type": "fit-x", "contains": "padding"},
        "config": {
            "font": _FONT,
            "background": "transparent",
            "header": {"labelColor": INK, "titleColor": INK},
            "view": {"stroke": None},
            "title": {
                "anchor": "start",
                "fontSize": 14,
                "fontWeight": 600,
                "offset": 10,
                "color": INK,
                "subtitleColor": FAINT,
            },
            "axis": {**text, "gridColor": GRID, "domain": False, "ticks": False, "labelPadding": 6},
            "legend": {**text, "orient": "bottom", "title": None},
            "mark": {"color": GOOD},
            "text": {"color": INK},
            "rule": {"color": INK},
            "range": {"category": [GOOD, BAD, "#009e73", "#e69f00", "#cc79a7", "#56b4e9", QUIET]},
        },
    }


def heading(finding: str, detail: str = "") -> dict[str, Any]:
    """A title that states the finding, in lines that fit a phone. A report's page wraps them to its own width."""
    lines = {"text": (finding, 44), "subtitle": (detail, 54)}
    return {key: wrap(text, width, break_on_hyphens=False) for key, (text, width) in lines.items() if text}
