"""`tl.charts`: Altair charts in one style. `GOOD`, `BAD` and `QUIET` are blue, orange and grey; `INK` is for text."""

from typing import Any

import altair as alt
import pandas as pd

from tide_lab.display import theme

__all__ = ["BAD", "GOOD", "INK", "QUIET", "bars", "intervals", "title", "use_style", "whole_numbers"]

GOOD, BAD, QUIET, INK, MIME = theme.GOOD, theme.BAD, theme.QUIET, theme.INK, theme.MIME
_PHONE = 330  # a chart's width on a phone, in pixels


def use_style() -> None:
    """Call once in a notebook. Charts then draw with no network, and dollar signs in tables stay dollar signs."""
    alt.theme.register("tide", enable=True)(theme.theme)
    alt.renderers.register("tide", _bundle)
    alt.data_transformers.disable_max_rows()
    alt.renderers.enable("tide")
    pd.options.display.html.use_mathjax = False
    pd.options.styler.html.mathjax = False


def _bundle(spec: dict[str, Any], **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Gives a chart a fixed width, since JupyterLab redraws a "container" chart for ever. Reports undo this."""
    if spec.get("width") == "container":
        spec = spec | {"width": 700, "usermeta": spec.get("usermeta", {}) | {"fitted": True}}
    # As SVG, its text can follow JupyterLab's theme.
    return {MIME: spec, "text/plain": "<a chart>"}, {MIME: {"embed_options": {"renderer": "svg"}}}


def whole_numbers() -> alt.Axis:
    """An axis for counts. It labels only whole numbers, and those left of zero without their sign."""
    whole = "datum.value % 1 == 0"
    return alt.Axis(labelExpr=f"{whole} ? abs(datum.value) : ''", gridOpacity=alt.expr(f"{whole} ? 1 : 0"))


def _points(share: float) -> str:
    return f"{round(share * 100):+d}".replace("-", "−") if round(share * 100) else "0"


def intervals(
    rows: pd.DataFrame, heading: alt.Title, *, change: bool = False, mark: float | None = None
) -> Any:
    """A chart of estimates with their intervals, one to a row.

    Args:
        rows: Columns `label`, `estimate`, `low` and `high` (shares of 1), and optionally `n` and `colour`.
        heading: As `title` makes it.
        change: Whether the estimates are differences, drawn in percentage points around zero.
        mark: A reference value, drawn as a tick on every row.
    """
    rows = rows.reset_index(drop=True)
    figure = _points if change else "{:.0%}".format
    said = [f"{figure(row.estimate)} ({figure(row.low)} to {figure(row.high)})" for row in rows.itertuples()]
    data = rows[["label", "estimate", "low", "high"]].assign(
        text=said, colour=rows.get("colour", GOOD), place=rows.index
    )
    if "n" in rows:
        data["text"] = [f"{text} · n = {n:,.0f}" for text, n in zip(said, rows.n, strict=True)]
    # Where a label and its figures do not fit on one line, the figures go under it.
    needs = (data.label.astype(str).str.len() + data.text.str.len()).max() * 6.6 + 24
    tight = f"width < {needs:.0f}" if needs > _PHONE else "false"
    reach = max(data.low.abs().max(), data.high.abs().max(), 0.05) * 1.1
    ticks = alt.Axis(
        tickCount=5, grid=False, labelExpr="format(datum.value * 100, datum.value ? '+.0f' : 'd')"
    )
    x = alt.X("low:Q", title="Change, in points" if change else None).scale(
        domain=[-reach, reach] if change else [min(data.low.min(), 0), 1], nice=False
    )
    x = x.axis(ticks if change else alt.Axis(format="%", tickCount=5, grid=False))
    base = alt.Chart(data).encode(y=alt.Y("place:O", axis=None), tooltip=["label:N", "text:N"])
    colour = alt.Color("colour:N", scale=None)
    drop = alt.expr(f"{tight} ? 15 : 8")
    layers = [
        base.mark_rule(color=theme.GRID, size=1, yOffset=drop),
        base.mark_rule(size=3, strokeCap="round", yOffset=drop).encode(x, x2="high:Q", color=colour),
        base.mark_circle(size=90, opacity=1, yOffset=drop).encode(x="estimate:Q", color=colour),
        base.mark_text(
            align="left",
            dy=alt.expr(f"{tight} ? -14 : -8"),
            fontSize=12.5,
            color=theme.INK,
            limit=alt.expr("width"),
        ).encode(x=alt.value(0), text="label:N"),
        base.mark_text(
            align=alt.expr(f"{tight} ? 'left' : 'right'"),
            x=alt.expr(f"{tight} ? 0 : width"),
            dy=alt.expr(f"{tight} ? 1 : -8"),
            fontSize=12,
            color=theme.FAINT,
        ).encode(text="text:N"),
    ]
    if (at := 0 if change else mark) is not None:
        tick = base.mark_tick(color=theme.INK, size=12, opacity=0.7, orient="vertical", yOffset=drop)
        layers.insert(1, tick.encode(x=alt.datum(at)))
    return alt.layer(*layers, title=heading, height=(54 if needs > _PHONE else 40) * len(data))


def bars(rows: pd.DataFrame, heading: alt.Title) -> Any:
    """A horizontal bar chart, with each label above its bar so that it fits a phone.

    Args:
        rows: Columns `label` and `count`, and optionally `colour` and `text` (shown in place of the count).
            Adjacent rows with the same label form a group.
        heading: As `title` makes it.
    """
    data = rows[["label", "count"]].assign(
        colour=rows.get("colour", GOOD), text=rows.get("text", rows["count"].map("{:,}".format))
    )
    first = ~data.label.duplicated()
    data["top"] = (first * 24 + 15).cumsum() - 15
    room = alt.expr(f"width - {data.text.str.len().max() * 6.5 + 10}")
    x = alt.X("count:Q", axis=None).scale(
        domain=[0, max(data["count"].max(), 1)], range=[0, room], nice=False
    )
    y = alt.Y("top:Q", scale=None)
    base = alt.Chart(data).encode(y=y, tooltip=["label:N", "text:N"])
    words = alt.Chart(data[first]).mark_text(
        align="left", dy=-16, fontSize=12.5, color=theme.INK, limit=alt.expr("width")
    )
    return alt.layer(
        base.mark_rect(yOffset=-6, y2Offset=6, cornerRadius=1.5).encode(
            x, x2=alt.datum(0), y2="top:Q", color=alt.Color("colour:N", scale=None)
        ),
        base.mark_text(align="left", dx=5, dy=1, fontSize=12, color=theme.FAINT).encode(x, text="text:N"),
        words.encode(x=alt.value(0), y=y, text="label:N"),
        title=heading,
        height=int(data.top.max()) + 8,
    )


def title(finding: str, detail: str = "") -> alt.Title:
    """A chart's title, wrapped to fit a phone.

    Args:
        finding: What the chart shows, as a statement.
        detail: The subtitle: what is plotted, and any limit.
    """
    return alt.Title(**theme.heading(finding, detail))
