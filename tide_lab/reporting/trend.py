"""The pass rate and its band over time. Plain Vega-Lite, since every report redraws it and Altair is slow to load."""

from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from tide_lab.display import theme

_BY_DATE = timedelta(days=7)  # runs closer together than this are spaced evenly, by name
_MOST_NAMES = 12


class Point(BaseModel):
    name: str
    suite: str | None
    at: datetime
    grader: str
    graded_by: str
    pass_rate: float
    low: float
    high: float
    traces: int
    stand_in: bool

    @property
    def said(self) -> str:
        return f"{self.pass_rate:.0%} of {self.traces:,} (95% interval {self.low:.0%} to {self.high:.0%})"


def trend(subject: str, points: list[Point]) -> dict[str, Any]:
    points = sorted(points, key=lambda point: point.at)
    first, last = points[0], points[-1]
    finding = f"{subject}: from {first.pass_rate:.0%} in {first.name} to {last.said} in {last.name}"
    detail = f"The pass rate of each whole run, with its 95% band. Graded by {last.graded_by}."
    if len({point.graded_by.partition(" (")[0] for point in points}) > 1:
        detail += " The grader changed along the way, which alone can move the rate."
    if any(point.stand_in for point in points):
        detail += " These are an offline stand-in's answers, not a model's."
    rows = [
        point.model_dump(mode="json") | {"rate": point.said, "when": f"{point.at:%Y-%m-%d %H:%M} UTC"}
        for point in points
    ]
    x: dict[str, Any] = {"field": "at", "type": "temporal", "axis": {"tickCount": 5, "grid": False}}
    if last.at - first.at < _BY_DATE or len(points) <= 5:
        axis = {
            "labelAngle": 0,
            "labelOverlap": True,
            # A night's runs begin alike, so they go by what follows the suite's name.
            "labelExpr": "replace(datum.label, regexp('^night-.*(20..-..-..|baseline).*'), '$1')",
            "labelLimit": {"expr": f"width / {min(len(points), 4)}"},
        }
        x = {"field": "name", "type": "ordinal", "sort": None, "axis": axis}
    y = {"type": "quantitative", "scale": {"domain": [0, 1]}, "axis": {"format": "%", "tickCount": 5}}
    rate = y | {"field": "pass_rate", "title": None}
    hollow = {"condition": {"test": "datum.stand_in", "value": "transparent"}, "value": theme.GOOD}
    tooltip = [{"field": name} for name in ("name", "when", "rate")]
    layers = [
        {
            "mark": {"type": "area", "opacity": 0.15},
            "encoding": {"y": y | {"field": "low", "title": None}, "y2": {"field": "high"}},
        },
        {"mark": "line", "encoding": {"y": rate}},
        {
            "mark": {"type": "point", "size": 60 if len(points) <= _MOST_NAMES else 20, "opacity": 1},
            "encoding": {"y": rate, "fill": hollow, "tooltip": tooltip},
        },
    ]
    chart = {"data": {"values": rows}, "encoding": {"x": x | {"title": None}}, "layer": layers, "height": 200}
    return theme.theme() | chart | {"title": theme.heading(finding, detail)}
