"""A flow's runs: rules by runs, a label's trend, and any run opened or compared with another."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from widgets.base import stylesheet
from widgets.explorer import view as explorer
from workbench.calls import public
from workbench.errors import WorkbenchError, unknown
from workbench.history.pages import RunPage
from workbench.reports.charts.base import Specification
from workbench.reports.charts.trend import trend_chart
from workbench.reports.markup import render
from workbench.reports.run import comparison_report
from workbench.reports.tables import Page

if TYPE_CHECKING:
    from workbench.history.compare import RunComparison
    from workbench.workspace import Workspace

_HERE = Path(__file__)
_RUNS, _RULES = 30, 8


class History(explorer.RunExplorer):
    """An explorer that chooses its run. `run` is the open one, and `user` is as for the explorer."""

    _css = stylesheet(Path(explorer.__file__).with_suffix(".css"), _HERE.with_suffix(".css"))

    @public
    def __init__(
        self,
        workspace: Workspace,
        flow: str | None = None,
        *,
        run: int | None = None,
        user: str | None = None,
    ) -> None:
        self._history = workspace.history
        self._flows = self._history.flow_names()
        self._runs: RunPage | None = None
        self._trend: Specification | None = None
        self._rules_page = 0
        self.label: str | None = None
        self.comparison: RunComparison | None = None
        if flow and self._flows and flow not in self._flows:
            raise unknown("flow", flow, self._flows, "this workspace's history")
        if self._flows:
            self._load(flow or self._flows[0])
        super().__init__(user=user)
        if run is not None:
            self.act("open", run)

    @property
    def flow(self) -> str | None:
        return self._runs.flow if self._runs else None

    def draw(self) -> str:
        self.charts = self._waterfalls() | ({"trend": self._trend} if self._trend else {})
        rules = sorted(self._runs.rules.items(), key=_never_fails) if self._runs else []
        page = Page(len(rules), self._rules_page, _RULES)
        below = comparison_report(self.comparison) if self.comparison else self.run and self._draw_run()
        return render(
            _HERE.with_suffix(".html"),
            flows=self._flows,
            runs=self._runs,
            size=_RUNS,
            statuses=_statuses(self._runs) if self._runs else [],
            rules=rules[page.start : page.stop],
            rules_page=page,
            label=self.label,
            run=self.run,
            other=self._other(),
            comparison=self.comparison,
            below=Markup(below or ""),
            may_accept=self.user is None,
        )

    def do_reload(self, _: object) -> None:
        self._flows = self._history.flow_names()
        if self._flows:
            self._load(self.flow or self._flows[0])

    def do_flow(self, name: str) -> None:
        self.do_close(None)
        self._load(name)

    def do_skip(self, newest: str) -> None:
        if self.flow:
            self._load(self.flow, skip=int(newest))

    def do_rules_page(self, number: str) -> None:
        self._rules_page = int(number)

    def do_label(self, name: str | None) -> None:
        self.label = name
        self._trend = trend_chart(self._history.trend(self._runs, name)) if self._runs and name else None

    def do_open(self, chosen: str | int | dict[str, Any]) -> None:
        """From a cell, a point of the trend, or the form."""
        if isinstance(chosen, dict) and "run" not in chosen:
            return
        run = self._history.run(_run_number(chosen["run"] if isinstance(chosen, dict) else chosen))
        if not self._runs or all(head.id != run.id for head in self._runs.runs):
            self._flows = self._history.flow_names()
            self._load(run.flow, around=run.id)
        self.comparison = None
        self._open(run)

    def do_close(self, _: object) -> None:
        self.comparison = None
        self._open(None)

    def do_compare(self, form: dict[str, str]) -> None:
        if self.run:
            self.comparison = self._history.compare(*sorted([_run_number(form["run"]), self.run.id]))

    def do_accept(self, form: dict[str, str]) -> None:
        if self.user is not None:
            raise WorkbenchError("A run cannot be accepted on a dashboard. Do it in a notebook.")
        if self.run and self._runs:
            self._open(self._history.accept(self.run.id, form["reason"]))
            self._load(self._runs.flow, skip=self._runs.newer)

    def _load(self, flow: str, skip: int = 0, around: int | None = None) -> None:
        self._runs = self._history.page(flow, _RUNS, skip, around)
        self.do_label(self.label if self.label in self._runs.labels else next(iter(self._runs.labels), None))

    def _other(self) -> int | None:
        """The run to offer for a comparison: the last one before that passed, or else the one just before."""
        if not self.run or not self._runs:
            return None
        if self.comparison:
            first, second = self.comparison.first.id, self.comparison.second.id
            return second if first == self.run.id else first
        earlier = [head for head in self._runs.runs if head.id < self.run.id]
        offered = [head for head in earlier if head.status == "Passed"] or earlier
        return offered[-1].id if offered else None


def _statuses(page: RunPage) -> list[str]:
    results = {result for cells in page.rules.values() for result, _ in cells.values()}
    return sorted(results | {head.status for head in page.runs})


def _never_fails(rule: tuple[str, dict[int, tuple[str, str]]]) -> bool:
    return all(result in ("Passed", "Waiting") for result, _ in rule[1].values())


def _run_number(written: str | int) -> int:
    text = str(written).strip().replace(",", "")
    if not text.isdecimal() or len(text) > 9:
        raise WorkbenchError("Give the number of a run, such as 12.")
    return int(text)
