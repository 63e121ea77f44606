"""A profile, and the checks suggested from it, as a report and as text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from workbench.errors import counted
from workbench.flows.to_python import check_code
from workbench.reports.charts.base import BLUE, as_svg, filled
from workbench.reports.markup import render
from workbench.reports.tables import cell_text

if TYPE_CHECKING:
    import altair as alt

    from workbench.profiles.columns import ColumnProfile, Counted
    from workbench.profiles.profile import Profile
    from workbench.profiles.suggest import SuggestedChecks

_MOST_CHARTS = 60


def profile_report(profile: Profile) -> Markup:
    return render("profile.html", profile=profile, table=column_table(profile, profile.details))


def column_table(profile: Profile, shown: Sequence[ColumnProfile]) -> Markup:
    """Drawing is slow, so of a very wide table only the first columns have a chart."""
    charted = [each for each in shown if len(each.histogram) > 1][:_MOST_CHARTS]
    charts = {each.column.name: _histogram(each.histogram) for each in charted}
    return render("profile_columns.html", profile=profile, shown=shown, charts=charts, text=cell_text)


def suggestions_report(suggested: SuggestedChecks) -> Markup:
    return render("suggested_checks.html", suggested=suggested, code=check_code)


@lru_cache(maxsize=256)
def _histogram(heights: tuple[int, ...]) -> Markup:
    # One stray row must still be seen beside a million.
    least = max(heights) / 25
    bars = [{"place": at, "rows": max(rows, least) if rows else 0} for at, rows in enumerate(heights)]
    return as_svg(filled(_bars, bars))


def _bars() -> alt.Chart:
    import altair as alt

    chart: alt.Chart = (
        alt.Chart(alt.NamedData("rows"), width=140, height=30, padding=0)
        .mark_bar(color=BLUE, aria=False)
        .encode(x=alt.X("place:O", axis=None), y=alt.Y("rows:Q", axis=None, scale=alt.Scale(nice=False)))
    )
    return chart


def profile_text(profile: Profile) -> str:
    table = [("column", "type", "NULL", "blank", "distinct", "from", "to", "commonest", "pattern")]
    for each in profile.details:
        about = "≈" if each.estimated else ""
        firsts = (f"{_short(x[0].text)} ({about}{x[0].rows:,})" if x else "" for x in _repeated(each))
        counts = f"{each.nulls:,}", f"{each.blanks:,}", f"{about}{each.distinct:,}"
        ends = (_short(cell_text(end) or "") for end in (each.min, each.max))
        table.append((_short(each.column.name, 40), each.column.kind, *counts, *ends, *firsts))  # type: ignore[arg-type]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join(f"{x:{'>' if 2 <= at <= 4 else '<'}{widths[at]}}" for at, x in enumerate(row)).rstrip()
        for row in table
    ]
    lines += [f"Likely key: {', '.join(key)}" for key in profile.keys]
    lines += ["≈ marks an estimate. --exact makes none."] * any(x.estimated for x in profile.details)
    return "\n".join([f"{profile.name}: {counted(profile.rows, 'row')}", *lines])


def _repeated(profile: ColumnProfile) -> list[Sequence[Counted]]:
    return [[each for each in found if each.rows > 1] for found in (profile.commonest, profile.patterns)]


def _short(text: str, longest: int = 20) -> str:
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
