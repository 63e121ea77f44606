"""The Audit designer: a flow's picture, its tabs, Undo and Run."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from widgets.base import stylesheet
from widgets.designer.background import Answer, Background
from widgets.designer.design import UNNAMED, Design, Panel
from widgets.designer.panels.checks import ChecksPanel
from widgets.designer.panels.code import CodePanel
from widgets.designer.panels.data import DataPanel
from widgets.designer.panels.failure import FailurePanel
from widgets.designer.panels.labels import LabelsPanel
from widgets.designer.panels.result import ResultPanel
from widgets.designer.panels.rules import RulesPanel
from widgets.designer.sheets.source import SourceSheet
from widgets.designer.sheets.step import StepSheet
from widgets.designer.sheets.target import TargetSheet
from widgets.designer.unfinished import UnfinishedWork
from widgets.editor import Editor, editor_script
from widgets.picker import picker
from widgets.saving import Saving
from workbench.calls import public
from workbench.errors import WorkbenchError, counted, unknown
from workbench.flows.flow import Flow
from workbench.reports.markup import render
from workbench.reports.picture import flow_nodes, picture, run_nodes
from workbench.runner.variables import Variables
from workbench.server.visit import current_visit
from workbench.workspace import Workspace

if TYPE_CHECKING:
    from workbench.audit.verdicts import Verdict
    from workbench.history.run import Run

_HERE = Path(__file__).parent
_SHEETS = {"source": SourceSheet, "sql": StepSheet, "target": TargetSheet}
_PATIENCE = 0.05
"""Seconds that a click waits for the preview. What takes longer is drawn when it comes."""


class AuditDesigner(Editor):
    """Build and run an audit by clicking. `flow` is a Flow, or the path of its YAML."""

    _esm = editor_script(_HERE / "completion.js", _HERE / "view.js")
    _css = stylesheet(picker.STYLE, _HERE / "view.css")
    viewing = frozenset(
        {"select", "tab", "rows_page", "columns_page", "label_page", "find_column", "data_view", "open_check"}
    )

    @public
    def __init__(
        self,
        ws: Workspace,
        flow: Flow | str | os.PathLike[str] | None = None,
        *,
        variables: Mapping[str, object] | None = None,
    ) -> None:
        if not isinstance(ws, Workspace):
            raise WorkbenchError("Give the workspace first, as in AuditDesigner(wb.Workspace(), flow).")
        file = None if flow is None or isinstance(flow, Flow) else Path(flow)
        start = flow if isinstance(flow, Flow) else Flow.load(file) if file else Flow(UNNAMED)
        super().__init__()
        self._background = Background(self._redraw)
        may_read = self.editable or current_visit().user in start.viewers
        self._design = design = Design(ws, start, self._background, editable=self.editable, may_read=may_read)
        design.saving = Saving(file.resolve() if file else None)
        design.set_variables(Variables(variables).values)
        self._result = ResultPanel(design, self._redraw, self.download)
        self._first_source = SourceSheet(design)
        self._notice = ""
        design.panels = self._panels = {
            "data": DataPanel(design),
            "checks": ChecksPanel(design),
            "labels": LabelsPanel(design),
            "rules": RulesPanel(design),
            "failure": FailurePanel(design),
            "result": self._result,
            "code": CodePanel(design),
        }
        self.refresh()

    @property
    def flow(self) -> Flow:
        """The flow as it now stands. Setting it can be undone like any other change."""
        return self._design.flow

    @flow.setter
    def flow(self, flow: Flow) -> None:
        with self._background.lock:
            self._design.change(flow)
            self._design.keep_draft()
            self.refresh()

    @property
    def run(self) -> Run | None:
        """The last run made with the Run button."""
        return self._result.run

    def wait(self) -> None:
        """Return once the preview is complete and no run is going on."""
        self.refresh(patience=None)

    def close(self) -> None:
        """Also lets go of the preview's files and connections."""
        if design := getattr(self, "_design", None):
            with self._background.lock:
                self._background.withdraw()
                design.live.close()
        super().close()

    def parts(self) -> Iterable[object]:
        return [self, UnfinishedWork(self._design), self._sheet, *self._panels.values()]

    def act(self, action: str, value: Any = None, buffers: Sequence[memoryview] = ()) -> None:
        with self._background.lock:
            self._notice = ""
            super().act(action, value, buffers)

    def handler(self, action: str) -> Callable[..., None]:
        found, owner = super().handler(action), self._design.owner_of(action)

        def handle(*given: Any) -> None:
            sheet = self._design.sheet
            found(*given)
            # A sheet that stays open has a question, and has not taken its form yet.
            if owner and not (owner is sheet is self._design.sheet):
                owner.typed.pop(action, None)
            self._design.keep_draft()

        return handle

    def refresh(self, patience: float | None = _PATIENCE) -> None:
        started = time.monotonic()
        with self._background.lock:
            html = self.draw()
            while not self._background.idle:
                left = None if patience is None else started + patience - time.monotonic()
                if left is not None and left <= 0:
                    break
                self._background.wait(left)
                html = self.draw()
            self.html = str(html)

    def _redraw(self) -> None:
        self.html = str(self.draw())

    @property
    def _sheet(self) -> Panel | None:
        return self._design.sheet if self.flow.objects else self._first_source

    def draw(self) -> str:
        design, flow = self._design, self.flow
        # What is asked first is computed first: a run, the tab in view, the verdicts, the counts.
        self._background.withdraw()
        self._result.attend()
        sheet = self._sheet if self.editable else None
        body = (sheet or self._panels[design.tab]).draw() if sheet or flow.objects else Markup()
        verdicts = [answer for _, answer in design.live.verdicts()] if design.live.may_read else []
        of_checks = design.live.check_verdicts() if design.live.may_read else Answer(())
        unjudged: list[Answer[Verdict]] = [Answer(error=of_checks.error, pending=of_checks.pending)]
        checks = [Answer(each) for each in of_checks.value] if of_checks.value is not None else unjudged
        noun = "check" if checks else "rule"
        pictured = self._result.present_run if design.tab == "result" else None
        return render(
            _HERE / "view.html",
            design=design,
            flow=flow,
            editable=self.editable,
            result=self._result,
            sheet=sheet,
            body=body,
            status=_status([*verdicts, *checks], noun) if verdicts or checks else None,
            picture=self._picture(pictured),
            pictured=pictured,
            notice=self._notice,
            unsaved=flow != design.stored or bool(design.unfinished),
            out_of_sight=[
                each
                for each in design.unfinished
                if each is not (sheet or self._panels[design.tab])
                or (each.subject and each.subject != design.selected.name)
            ],
            variables={name: design.variables.get(name, "") for name in flow.variables},
        )

    def _picture(self, run: Run | None) -> Markup:
        """That of a run shows its counts and its faulty steps."""
        live = self._design.live
        if run:
            return picture(run_nodes(run), action="select")
        if not self.flow.objects:
            return Markup()
        counts = {each.name: live.count(each.name) for each in self.flow.objects}
        broken = {name for name, count in counts.items() if count.error and live.may_read}
        nodes = [
            replace(
                node,
                rows=counts[node.name].value,
                fault="cannot be read" if node.name in broken and broken.isdisjoint(node.inputs) else "",
            )
            for node in flow_nodes(self.flow)
        ]
        return picture(nodes, action="select", selected=self._design.selected.name)

    def do_select(self, name: str) -> None:
        self._design.select(name, keep_sheet=isinstance(self._design.sheet, StepSheet))

    def do_tab(self, name: str) -> None:
        if name not in self._panels:
            raise unknown("tab", name, self._panels)
        self._design.tab, self._design.sheet = name, None

    def do_add(self, kind: str) -> None:
        self._design.sheet = _SHEETS[kind](self._design)

    def do_cancel(self, _: None) -> None:
        if self._design.sheet:
            self._design.sheet.discard()
        self._design.sheet = None

    def do_undo(self, _: None) -> None:
        self._design.undo()

    def do_redo(self, _: None) -> None:
        self._design.redo()

    def do_name_flow(self, name: str) -> None:
        old, new, known = self.flow.name, name.strip(), self._design.ws.history.flow_names()
        self._design.change(replace(self.flow, name=new))
        if new != old and new in known:
            self._notice = f"{new} has run here before. This flow now shares its history and its baseline."
        elif new != old and old in known:
            self._notice = f"Earlier runs stay with {old}. Rules that look back will wait for runs of {new}."

    def do_variable(self, given: list[str]) -> None:
        name, value = given
        others = {key: each for key, each in self._design.variables.items() if key.lower() != name.lower()}
        self._design.set_variables(others | ({name: value} if value else {}))


def _status(verdicts: Sequence[Answer[Verdict]], noun: str) -> tuple[str, str]:
    """The classes and the words of the preview's pill. A rule that could not be judged counts as failing."""
    if any(each.pending for each in verdicts):
        return "wb-plain ds-pending", "… Preview: checking"
    results = Counter(each.value.result if each.value else "Failed" for each in verdicts)
    if results["Failed"]:
        return "wb-bad", f"✕ Preview: {results['Failed']} of {counted(len(verdicts), noun)} failing"
    if results["Not checked"]:
        return "wb-warn", f"? Preview: {counted(results['Not checked'], noun)} not checked"
    if results["Waiting"]:
        return "wb-info", f"… Preview: {counted(results['Waiting'], noun)} waiting for history"
    if results["Warning"]:
        return "wb-warn", f"! Preview: {counted(results['Warning'], 'warning')}"
    return "wb-good", f"✓ Preview: {counted(len(verdicts), noun)} passing"
