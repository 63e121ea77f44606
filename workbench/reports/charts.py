"""What all charts share: colours that suit light and dark pages, and drawing without a network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    import altair as alt

BLUE, GREEN, RED, ORANGE, GREY = "#3584e4", "#3d9a50", "#e04343", "#ee8a1c", "#8a929c"

_TEXT = {"labelColor": "currentColor", "titleColor": "currentColor", "labelFontSize": 11, "titleFontSize": 11}
_LINES = {"domainColor": GREY, "tickColor": GREY, "gridColor": GREY, "gridOpacity": 0.2}
_THEME = {
    "background": "transparent",
    "font": "system-ui, Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {**_TEXT, **_LINES, "titleFontWeight": "normal"},
    "legend": _TEXT,
    "title": {"color": "currentColor"},
    "text": {"color": "currentColor"},
}


def specification(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """Vega-Lite, with text in the colour of the page around it."""
    return {**chart.to_dict(validate=False), "config": _THEME}


def as_svg(chart: alt.TopLevelMixin) -> Markup:
    import vl_convert

    return Markup(vl_convert.vegalite_to_svg(specification(chart), allowed_base_urls=[]))
