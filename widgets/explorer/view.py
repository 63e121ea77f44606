"""One run: its verdict, its flow, its causes with their rows, its error rows and its trace."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from widgets.base import View, stylesheet
from widgets.row_files import row_file
from workbench.accounts.visitor import served_user
from workbench.audit.findings import Cause, Sample
from workbench.calls import public
from workbench.errors import WorkbenchError
from workbench.history.kept_rows import RowSet
from workbench.history.run import ObjectReport, Run
from workbench.reports.charts.base import Specification
from workbench.reports.charts.waterfall import waterfall
from workbench.reports.display import as_page
from workbench.reports.markup import render
from workbench.reports.picture import picture, run_nodes
from workbench.reports.run import heading
from workbench.reports.tables import Page, error_rows

_HERE = Path(__file__)
_LINES, _COLUMNS = 25, 40


class RunExplorer(View):
    """With `user`, by default a dashboard's visitor, row values show only if the flow names that person."""

    _css = stylesheet(_HERE.with_suffix(".css"))
    _cause: int | None
    _object: str | None

    @public
    def __init__(self, run: Run | None = None, *, user: str | None = None) -> None:
        super().__init__()
        self.user = served_user() if user is None else user
        self._open(run)
        self.refresh()

    def show(self, run: Run | None) -> None:
        self._open(run)
        self.refresh()

    @property
    def cause(self) -> Cause | None:
        """The cause whose rows are in view."""
        return self.run.explain().causes[self._cause] if self.run and self._cause is not None else None

    def draw(self) -> str:
        self.charts = self._waterfalls()
        return self._draw_run()

    def do_tab(self, name: str) -> None:
        self._tab, self._page, self._object = name, 0, None

    def do_page(self, number: str) -> None:
        self._page = int(number)

    def do_cause(self, index: str | int) -> None:
        if self.run and 0 <= int(index) < len(self.run.explain().causes):
            self._tab, self._cause, self._page, self._chosen = "causes", int(index), 0, True

    def do_bar(self, bar: dict[str, Any]) -> None:
        if bar.get("cause") is not None:
            self.do_cause(bar["cause"])

    def do_object(self, name: str) -> None:
        """A faulty step leads to its first cause, and any other object to what it did."""
        causes = self.run.explain().causes if self.run else ()
        found = [at for at, cause in enumerate(causes) if name in (cause.step, *cause.branches)]
        if found:
            self.do_cause(found[0])
        else:
            self.do_tab("objects")
        self._object = name

    def do_all_columns(self, _: object) -> None:
        self._all_columns = True

    def do_errors(self, name: str) -> None:
        self._tab, self._page, self._object = "errors", 0, name

    def do_download(self, kind: str) -> None:
        rows = self._rows()
        if not self.run or not rows or not rows.kept:
            raise WorkbenchError("There are no rows to download here.")
        self.busy = "Writing the file…"
        self.download(*row_file(self.run, rows, kind))

    def do_report(self, _: object) -> None:
        if self.run:
            name = re.sub(r"\W+", "-", f"{self.run.flow} run {self.run.id} report")
            self.download(f"{name}.html", as_page(self.run).encode())

    def _open(self, run: Run | None) -> None:
        if run is not None and not isinstance(run, Run):
            raise WorkbenchError("Give a run to explore, such as ws.history.run(12) or the result of ws.run.")
        self._private = bool(run and self.user is not None and self.user not in run.viewers)
        self.run = run.without_rows() if run and self._private else run
        self._cause = 0 if run and run.explain().causes else None
        self._tab = self._tabs(run)[0][0] if run else ""
        self._page, self._chosen, self._all_columns = 0, False, False
        self._object = None

    def _tabs(self, run: Run) -> list[tuple[str, str, int | None]]:
        counted = [
            ("causes", "Causes", len(run.explain().causes)),
            ("rules", "Rules", len(run.verdicts)),
            ("labels", "Labels", len(run.measurements)),
            ("objects", "Objects", len(run.objects)),
            ("errors", "Error rows", sum(each.rejected for each in run.objects)),
        ]
        return [*(tab for tab in counted if tab[2]), ("trace", "Trace", None)]

    def _rejecting(self) -> ObjectReport | None:
        found = [each for each in self.run.objects if each.rejected] if self.run else []
        return next((each for each in found if each.name == self._object), next(iter(found), None))

    def _rows(self) -> RowSet | None:
        """Those in view."""
        if not self.run or self._tab not in ("causes", "errors"):
            return None
        cause, report = self.cause, self._rejecting()
        if self._tab == "causes":
            if not cause or cause.sample or cause.kind != "rejected":
                return next((each for each in self.run.row_sets if cause and each.cause == cause), None)
            report = next(each for each in self.run.objects if each.name == cause.step)
        if not report:
            return None
        columns, rows = error_rows(report)
        sample = Sample(tuple(columns), tuple(map(tuple, rows)))
        return RowSet(report.name, f"{report.name} rejected", report.rejected, sample)

    def _waterfalls(self) -> dict[str, Specification]:
        bridges = self.run.explain().bridges if self.run else ()
        return {f"bridge-{at}": waterfall(bridge) for at, bridge in enumerate(bridges)}

    def _draw_run(self) -> str:
        if not self.run:
            return render(_HERE.with_suffix(".html"), run=None)
        rows = self._rows()
        columns = rows.sample.columns if rows and rows.sample else ()
        listed: dict[str, Sequence[object]] = {
            "rules": sorted(self.run.verdicts, key=lambda each: (not each.fails, each.result == "Passed")),
            "labels": self.run.measurements,
        }
        # A browser takes long over hundreds of columns, so the rest wait until they are asked for.
        blamed = self.cause.column if self.cause else None
        shown = [self._all_columns or at < _COLUMNS or name == blamed for at, name in enumerate(columns)]
        if self._tab in listed:
            page = Page(len(listed[self._tab]), self._page, _LINES)
            items = listed[self._tab][page.start : page.stop]
        else:
            page = Page(rows.kept if rows else 0, self._page)
            texts = rows.texts(self.run.folder, page.start, page.stop) if rows else ()
            items = [list(compress(row, shown)) for row in texts]
        selected = self.cause.step if self._tab == "causes" and self._chosen and self.cause else self._object
        return render(
            _HERE.with_suffix(".html"),
            **heading(self.run),
            picture=picture(run_nodes(self.run), action="object", selected=selected),
            tabs=self._tabs(self.run),
            tab=self._tab,
            page=page,
            items=items,
            columns=list(compress(columns, shown)),
            hidden=shown.count(False),
            total=rows.total if rows else 0,
            cause=self.cause,
            cause_at=self._cause,
            chosen=self._chosen,
            rejecting=self._rejecting(),
            selected=selected,
            private=self._private,
        )
