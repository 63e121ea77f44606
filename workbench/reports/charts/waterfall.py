"""A bridge as an Altair waterfall."""

from __future__ import annotations

from decimal import Decimal
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from workbench.audit.findings import Bridge
from workbench.reports.charts.base import BLUE, GREY, ORANGE, RED, Specification, filled
from workbench.reports.markup import signed
from workbench.rules.values import EXACT, format_value

if TYPE_CHECKING:
    import altair as alt

_CUT, _STUB = 0.08, 0.2
_THINNEST = 0.008


def waterfall(bridge: Bridge) -> Specification:
    """The totals fray at the left, cut short so that a gap of one percent can be seen."""
    levels = list(accumulate((step.amount for step in bridge.steps), EXACT.add, initial=Decimal(0)))
    lowest, reach = min(levels), (max(levels) - min(levels)) or 1
    places = [_STUB + (1 - _STUB) * float((level - lowest) / reach) for level in levels]
    bars = [
        _bar(bridge.start_name, format_value(bridge.start), _CUT, places[0], BLUE),
        *(
            _bar(step.name, signed(step.amount), begin, end, RED if step.amount < 0 else ORANGE, step.cause)
            for step, begin, end in zip(bridge.steps, places, places[1:], strict=False)
        ),
        _bar(bridge.end_name, format_value(bridge.end), _CUT, places[-1], BLUE),
    ]
    for position, bar in enumerate(bars):
        # Two steps may have one name.
        bar["row"] = f"{position:04} {bar['name']}"
    for bar, following in zip(bars, [*bars[1:], bars[-1]], strict=True):
        bar["next"] = following["row"]
    return {**filled(_waterfall, bars), "height": 30 * len(bars)}


def _bar(
    name: str, amount: str, begin: float, end: float, colour: str, cause: int | None = None
) -> dict[str, Any]:
    left = min(begin, end)
    right = max(begin, end, left + _THINNEST)
    return {
        "name": name,
        "label": f"{name}: {amount}",
        "amount": amount,
        "left": left,
        "right": right,
        "level": end,
        "colour": colour,
        "cause": cause,
    }


def _waterfall() -> alt.LayerChart:
    import altair as alt

    names = alt.Axis(
        labelExpr="slice(datum.value, 5)",
        labelFontSize=12,
        labelLimit=190,
        labelPadding=8,
        ticks=False,
        domain=False,
    )
    rows = alt.Chart(alt.NamedData("rows")).encode(
        y=alt.Y("row:N", title=None, axis=names, scale=alt.Scale(paddingInner=0.3, paddingOuter=0.15))
    )
    cursor = alt.ExprRef("datum.cause == null ? 'default' : 'pointer'")
    links = rows.mark_rule(color=GREY, aria=False).encode(x=alt.X("level:Q", axis=None), y2="next:N")
    bars = rows.mark_bar(cornerRadius=2, cursor=cursor).encode(
        x=alt.X("left:Q", axis=None, scale=alt.Scale(domain=[0, 1.01], nice=False)),
        x2="right:Q",
        color=alt.Color("colour:N", scale=None),
        description="label:N",
    )
    cuts = (
        rows.transform_filter(alt.datum.colour == BLUE)
        .mark_rule(color=BLUE, opacity=0.6, strokeWidth=21, strokeDash=[2, 3], aria=False)
        .encode(x=alt.X("left:Q", axis=None), x2=alt.X2Datum(0))
    )
    amounts = rows.mark_text(align="left", dx=6, fontSize=12, cursor=cursor, aria=False).encode(
        x=alt.X("right:Q", axis=None), text="amount:N"
    )
    return alt.LayerChart(layer=[links, cuts, bars, amounts], width="container")
