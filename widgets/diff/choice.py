"""Asks for the two files or tables of a diff, and for its key."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from widgets.picker.picker import DataPicker
from workbench.connectors.contract import outside_a_run
from workbench.connectors.file import File
from workbench.connectors.files.excel.sheets import sheets_of
from workbench.connectors.inputs import as_source
from workbench.connectors.table import Table
from workbench.explain.compare import diff
from workbench.explain.diff_result import Diff
from workbench.explain.migration.keys import found_key
from workbench.explain.migration.names import paired
from workbench.reports.markup import render
from workbench.workspace import Workspace

_SIDES = ("source", "target")


class Choice:
    """`show` is given each new diff, or None while there is none."""

    def __init__(self, ws: Workspace, show: Callable[[Diff | None], None]) -> None:
        self._ws, self._show = ws, show
        self.picker = DataPicker(ws, self._chosen)
        self.sides: dict[str, str | File | Table] = {}
        self.sheets: dict[str, list[str]] = {}
        """Of each side that is a workbook with several."""
        self.columns: dict[str, str] = {}
        """The target's names by the source's."""
        self.key: list[str] = []

    def draw(self) -> Markup:
        wanted = self._wanted()
        hints = {"source": "The rows as they were, or should be.", "target": "The rows to hold against them."}
        return render(
            Path(__file__).with_suffix(".html"),
            choice=self,
            names={side: as_source(self.sides[side]).describe() for side in _SIDES if side in self.sides},
            form=self.picker.form(f"Pick the {wanted}", hints[wanted]) if wanted else "",
        )

    def do_forget(self, side: str) -> None:
        self.sides.pop(side, None)
        self.sheets.pop(side, None)
        self.columns, self.key = {}, []
        self._show(None)

    def do_add_key(self, column: str) -> None:
        if column in self.columns and column not in self.key:
            self._compare([*self.key, column])

    def do_remove_key(self, column: str) -> None:
        self._compare([each for each in self.key if each != column])

    def do_source_sheet(self, sheet: str) -> None:
        self._take_sheet("source", sheet)

    def do_target_sheet(self, sheet: str) -> None:
        self._take_sheet("target", sheet)

    def _take_sheet(self, side: str, sheet: str) -> None:
        if isinstance(book := self.sides.get(side), File):
            self._take(side, replace(book, sheet=sheet))

    def _wanted(self) -> str:
        return next((side for side in _SIDES if side not in self.sides), "")

    def _chosen(self, _name: str, data: str | Table) -> None:
        if not (wanted := self._wanted()):
            return
        if isinstance(data, str) and len(sheets := sheets_of(Path(data))) > 1:
            self.sides[wanted], self.sheets[wanted] = File(data, sheet=sheets[0]), sheets
            self._take(wanted, self.sides[wanted])
        else:
            self._take(wanted, data)

    def _take(self, wanted: str, data: str | File | Table) -> None:
        """Data that cannot be read is refused here, so that the picker stays open."""
        sides, context = self.sides | {wanted: data}, outside_a_run(self._ws)
        with context.session, ExitStack() as opened:
            readings = [
                opened.enter_context(closing(as_source(sides[side]).open(context)))
                for side in _SIDES
                if side in sides
            ]
            if len(readings) == len(_SIDES):
                ours, theirs = ([column.name for column in each.columns()] for each in readings)
                pairs = paired(ours, theirs)
                self.columns = {name: pairs[name] for name in ours if name in pairs}
                self.key = list(found_key(readings[0], list(self.columns)))
        self.sides = sides
        if not self._wanted():
            self._compare(self.key)

    def _compare(self, key: list[str]) -> None:
        source, target = (self.sides[side] for side in _SIDES)
        self._show(diff(source, target, key, columns=self.columns, workspace=self._ws))
        self.key = key
