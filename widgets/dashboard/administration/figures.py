"""Backlog, throughput and confirmations by score."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from widgets.dashboard.administration.tab import ReviewTab
from workbench.reports.charts.base import BLUE, GREEN, GREY, ORANGE, specification
from workbench.review.release.figures import Rows

if TYPE_CHECKING:
    import altair as alt

# As in the tasks' progress bars.
_STATES = {"waiting": GREY, "returned": ORANGE, "proposed": BLUE}
_WORDS = {"proposed": "awaits approval"}
_DAYS_SHOWN = 30


class FiguresTab(ReviewTab):
    template = "figures.html"

    def values(self) -> dict[str, Any]:
        figures, scores = self.review.figures(), self.review.setup.scores
        charts: dict[str, alt.Chart] = {}
        if figures.oldest_waiting:
            charts |= {"backlog": _backlog(figures.backlog), "ages": _ages(figures.ages)}
        if figures.throughput:
            charts["throughput"] = _throughput(figures.throughput[-_DAYS_SHOWN:])
        if figures.by_score:
            charts["by_score"] = _by_score(figures.by_score, scores)
        self.charts = {name: specification(chart) for name, chart in charts.items()}
        return {"figures": figures, "charts": charts, "scores": scores}


def _bars(rows: Rows) -> alt.Chart:
    import altair as alt

    chart: alt.Chart = alt.Chart({"values": rows}, width="container", height=130).mark_bar(tooltip=True)
    return chart


def _colours(field: str, colours: dict[str, str]) -> alt.Color:
    import altair as alt

    scale = alt.Scale(domain=[_WORDS.get(name, name) for name in colours], range=list(colours.values()))
    return alt.Color(f"{field}:N", title=None, scale=scale, legend=alt.Legend(orient="top"))


def _count_axis() -> alt.Axis:
    import altair as alt

    # Vega halves its steps on a short axis, whatever the least step that it is given.
    whole_only = "datum.value % 1 ? '' : format(datum.value, ',')"
    return alt.Axis(title="Groups", tickCount=6, labelExpr=whole_only)


def _backlog(teams: Rows) -> alt.Chart:
    import altair as alt

    rows = [
        {"team": team["team"] or "no team", "state": _WORDS.get(state, state), "groups": team[state]}
        for team in teams
        for state in _STATES
    ]
    return _bars(rows).encode(
        alt.X("groups:Q", axis=_count_axis()),
        alt.Y("team:N", title=None).scale(paddingOuter=0.6),
        _colours("state", _STATES),
    )


def _ages(ages: Rows) -> alt.Chart:
    import altair as alt

    return _bars(ages).encode(
        alt.X("groups:Q", axis=_count_axis()),
        alt.Y("age:N", title=None, sort=None),
        color=alt.value(BLUE),
    )


def _throughput(days: Rows) -> alt.Chart:
    import altair as alt

    colours = {"decided": BLUE, "approved": GREEN}
    rows = [{"day": day["day"], "step": step, "groups": day[step]} for day in days for step in colours]
    return _bars(rows).encode(
        alt.X("day:O", title=None).axis(labelAngle=0, labelOverlap=True).scale(paddingOuter=1),
        alt.Y("groups:Q", axis=_count_axis()),
        alt.XOffset("step:N", sort=list(colours)),
        _colours("step", colours),
    )


def _by_score(scores: Rows, review_range: tuple[float, float]) -> alt.Chart:
    import altair as alt

    ends = [scores[0]["score"], scores[-1]["score"], *map(int, review_range)]
    every = list(range(min(ends), max(ends) + 1))
    counts = [
        {
            "score": row["score"],
            "outcome": outcome,
            "groups": groups,
            "share": f"{groups / row['decided']:.0%}",
        }
        for row in scores
        for outcome, groups in (
            ("confirmed", row["confirmed"]),
            ("changed", row["decided"] - row["confirmed"]),
        )
    ]
    return _bars(counts).encode(
        alt.X("score:O", title="Score").axis(labelAngle=0, labelOverlap=True).scale(domain=every),
        alt.Y("groups:Q", axis=_count_axis()),
        _colours("outcome", {"confirmed": GREEN, "changed": ORANGE}),
        tooltip=["score:O", "outcome:N", "groups:Q", "share:N"],
    )
