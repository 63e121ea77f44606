"""What all charts share: colours that suit light and dark pages, and drawing without a network."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from workbench.reports.charts.cache import kept

if TYPE_CHECKING:
    import altair as alt

Specification = dict[str, Any]
BLUE, GREEN, RED, ORANGE, GREY = "#3584e4", "#3d9a50", "#e04343", "#ee8a1c", "#8a929c"

_TEXT = {"labelColor": "currentColor", "titleColor": "currentColor", "labelFontSize": 11, "titleFontSize": 11}
_LINES = {"domainColor": GREY, "tickColor": GREY, "gridColor": GREY, "gridOpacity": 0.2}
_THEME = {
    "background": "transparent",
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {**_TEXT, **_LINES, "titleFontWeight": "normal"},
    "legend": _TEXT,
    "title": {"color": "currentColor"},
    "text": {"color": "currentColor"},
}


def specification(chart: alt.TopLevelMixin) -> Specification:
    """Vega-Lite, with text in the colour of the page around it."""
    return {**chart.to_dict(validate=False), "config": _THEME}


def filled(design: Callable[[], alt.TopLevelMixin], rows: list[dict[str, Any]]) -> Specification:
    """`design` draws the data named "rows". Its outcome is kept, since Altair is slow to import."""
    return {**_designed(design), "datasets": {"rows": rows}}


@cache
def _designed(design: Callable[[], alt.TopLevelMixin]) -> Specification:
    sources = Path(design.__code__.co_filename).read_bytes() + Path(__file__).read_bytes()
    name = f"{design.__name__}-{hashlib.sha256(sources).hexdigest()[:16]}.json"
    designed: Specification = json.loads(kept(name, "altair", lambda: json.dumps(specification(design()))))
    return designed


def as_svg(chart: alt.TopLevelMixin | Specification) -> Markup:
    import vl_convert

    drawn = chart if isinstance(chart, dict) else specification(chart)
    return Markup(vl_convert.vegalite_to_svg(drawn, allowed_base_urls=[]))
