"""Audits: every flow's status and trend, and the way to a run's details."""

from typing import Any

import ipywidgets

from widgets.dashboard.page import PageView
from widgets.parsing import whole_number
from workbench.server.visit import Visit


class Audits(PageView):
    template = "audits.html"

    def values(self) -> dict[str, Any]:
        flows = self.workspace.history.flows().items()
        return {
            "flows": dict(sorted(flows, key=lambda flow: flow[1][-1]["status"] not in ("Failed", "Error")))
        }


class _Trail(PageView):
    template = "trail.html"

    def __init__(self, visit: Visit, flow: str, run: int | None = None) -> None:
        self._place = {"flow": flow, "run": run}
        super().__init__(visit)

    def values(self) -> dict[str, Any]:
        return self._place


def run_details(visit: Visit, number: str) -> ipywidgets.Widget:
    from widgets.explorer.view import RunExplorer

    run = visit.workspace.history.run(whole_number(number, "run"))
    explorer = RunExplorer(run, user=visit.user)
    return ipywidgets.VBox([_Trail(visit, run.flow, run.id), explorer])


def flow_history(visit: Visit, flow: str) -> ipywidgets.Widget:
    from widgets.history.view import History

    return ipywidgets.VBox([_Trail(visit, flow), History(visit.workspace, flow, user=visit.user)])
