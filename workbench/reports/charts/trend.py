"""A label over runs, with its usual range, as an Altair chart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from workbench.history.pages import TrendPoint
from workbench.reports.charts.base import BLUE, GREY, RED, Specification, filled
from workbench.reports.markup import look, moment
from workbench.rules.values import format_value

if TYPE_CHECKING:
    import altair as alt


def trend_chart(points: Sequence[TrendPoint]) -> Specification:
    return filled(_trend, list(map(_row, points)))


def _row(point: TrendPoint) -> dict[str, Any]:
    run, bad = point.run, look(point.run.status)[0] == "bad"
    low, high = map(float, point.usual) if point.usual else (None, None)
    return {
        "run": run.id,
        "tick": f"{run.id}|{run.started_at.astimezone():%b %d}",
        "number": float(point.value),
        "low": low,
        "high": high,
        "colour": RED if bad else BLUE,
        "shape": "diamond" if bad else "circle",
        "status": run.status,
        "started": moment(run.started_at),
        "value": format_value(point.value),
        "usual": " to ".join(map(format_value, point.usual)) if point.usual else "too little history",
    }


def _trend() -> alt.LayerChart:
    import altair as alt

    ticks = alt.Axis(labelExpr="split(datum.value, '|')", labelAngle=0, labelOverlap=True, labelSeparation=12)
    rows = alt.Chart().encode(
        x=alt.X("tick:O", sort=alt.EncodingSortField("run", "min"), title=None, axis=ticks)
    )
    band = rows.mark_bar(color=BLUE, opacity=0.16, aria=False).encode(y="low:Q", y2="high:Q")
    value = alt.Y("number:Q", title=None, scale=alt.Scale(zero=False, padding=10), axis=alt.Axis(tickCount=5))
    line = rows.mark_line(color=GREY, strokeWidth=1.5, aria=False).encode(y=value)
    points = rows.mark_point(filled=True, size=90, opacity=1, cursor="pointer").encode(
        y=value,
        color=alt.Color("colour:N", scale=None),
        shape=alt.Shape("shape:N", scale=None),
        tooltip=["run:N", "status:N", "started:N", "value:N", "usual:N"],
    )
    return alt.LayerChart(
        layer=[band, line, points], data=alt.NamedData("rows"), width="container", height=170
    )
