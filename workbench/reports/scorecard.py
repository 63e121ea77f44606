"""The scorecard as a report, and its trend as an Altair chart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from markupsafe import Markup

from workbench.reports.charts.base import BLUE, Specification, as_svg, filled
from workbench.reports.markup import render, share

if TYPE_CHECKING:
    import altair as alt

    from workbench.history.scorecard import Scorecard

_CHECKS_SHOWN = 20


def scorecard_report(card: Scorecard) -> Markup:
    chart = as_svg({**score_chart(card), "width": 700}) if len(card.trend) > 1 else ""
    return render("scorecard.html", card=card, chart=chart, shown=card.latest[:_CHECKS_SHOWN])


def score_chart(card: Scorecard) -> Specification:
    rows = [
        {"day": f"{day}T12:00", "score": score, "shown": share(score)} for day, score in card.trend.items()
    ]
    return filled(_scores, rows)


def _scores() -> alt.Chart:
    import altair as alt

    scale, axis = alt.Scale(zero=False, padding=8, nice=False), alt.Axis(format=".2~%", tickCount=4)
    chart: alt.Chart = (
        alt.Chart(alt.NamedData("rows"), width="container", height=110)
        .mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE, size=35))
        .encode(
            x=alt.X(
                "yearmonthdate(day):T",
                title=None,
                axis=alt.Axis(
                    format="%b %d", grid=False, tickCount=6, labelExpr="hours(datum.value) ? '' : datum.label"
                ),
            ),
            y=alt.Y("score:Q", title=None, scale=scale, axis=axis),
            tooltip=[alt.Tooltip("yearmonthdate(day):T", title="day"), alt.Tooltip("shown:N", title="score")],
        )
    )
    return chart
