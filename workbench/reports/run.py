"""The report of a run. The notebook, the HTML file, the email and the explorer share its parts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from workbench.audit.findings import Bridge, Explanation
from workbench.history.run import Run
from workbench.reports.charts.base import as_svg
from workbench.reports.charts.waterfall import waterfall
from workbench.reports.markup import render
from workbench.reports.picture import picture, run_nodes
from workbench.reports.sentences import headline, run_title

if TYPE_CHECKING:
    from workbench.history.compare import RunComparison


def heading(run: Run) -> dict[str, Any]:
    """What the templates need of every run."""
    return {"run": run, "title": run_title(run), "headline": headline(run)}


def run_report(run: Run) -> Markup:
    return render("run.html", **heading(run), picture=picture(run_nodes(run)), chart=bridge_chart, mail=False)


def explanation_report(explanation: Explanation) -> Markup:
    return render("explanation.html", explanation=explanation, chart=bridge_chart, mail=False)


def comparison_report(comparison: RunComparison) -> Markup:
    return render("comparison.html", comparison=comparison)


def bridge_chart(bridge: Bridge, background: str = "transparent") -> Markup:
    return as_svg({**waterfall(bridge), "width": 340, "background": background})
