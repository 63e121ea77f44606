"""A sheet of a workbook as a target."""

from dataclasses import replace
from functools import cached_property
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

from workbench.connectors.files.excel.cells import NewRows, too_long
from workbench.connectors.files.excel.grid import SheetGrid, sheet_lines
from workbench.connectors.files.excel.sheet_writer import blank_workbook, write_sheet
from workbench.connectors.files.excel.workbook import find_sheet, load_sheet, open_workbook
from workbench.connectors.files.layout.suspects import rows_to_append_to
from workbench.connectors.files.spool import Spool
from workbench.connectors.files.targets.staged import StagedCells
from workbench.engine.quoting import identifier
from workbench.engine.types import Column
from workbench.errors import WorkbenchError, counted, listing, unknown

_VISIBLE = r"'[^\s\pZ\v\x1c-\x1f\x85]'"
"""A character that the reader's `strip` leaves."""


class StagedSheet(StagedCells):
    exact_kinds = frozenset({"integer", "decimal", "boolean", "date"})

    def write(self, relation: str) -> None:
        checks = too_long(self.session.columns(relation))
        self._rows = NewRows(self.session, self.fitted(relation, self.declared(relation), checks))
        # A sheet has no mark for a row without values, so whoever reads it will not count one.
        self.given = f"(from {self._rows.table} where {' or '.join(map(_has_value, self._rows.columns))})"
        self._empty_rows = self._rows.count - self.session.count(self.given)
        self._assemble()

    def _assemble(self) -> None:
        self._sheet, has_values = self._chosen()
        self.method = f"sheet {self._sheet}"
        if self._empty_rows:
            self.method += f", {counted(self._empty_rows, 'empty row')} not counted"
        self._places, below = {column: place for place, column in enumerate(self._rows.columns)}, 0
        if self.file.appends and has_values:
            grid = SheetGrid(self.path, replace(self.file, sheet=self._sheet))
            self.rows_before = rows_to_append_to(grid)
            self._places = dict(zip(self.ordered_as(self.given, grid.names), grid.kept, strict=True))
            below = max(line[0] for line in grid.lines())
        self._above = below or 1
        old = self.path if self.exists else blank_workbook(self._sheet, self._rows.header)
        draft = self.folder / "draft"
        try:
            write_sheet(old, draft, self._sheet, self._rows, self._places, below)
        except (BadZipFile, ExpatError, KeyError, ValueError) as error:
            raise WorkbenchError(
                f"Cannot change {self.path.name}. Save it again as an Excel workbook."
            ) from error
        draft.replace(self.whole)

    def merge_changes(self) -> None:
        """Another target of the flow may have written another sheet."""
        self._assemble()

    def _chosen(self) -> tuple[str, bool]:
        """The sheet's name, and whether it has values."""
        wanted = self.file.sheet
        if not self.exists:
            if self.path.suffix.lower() != ".xlsx":
                raise WorkbenchError(
                    f"There is no file {self.path}. A new workbook's name must end in .xlsx."
                )
            return wanted if isinstance(wanted, str) else "Sheet1", False
        with open_workbook(self.path, self.path.name) as workbook:
            names = workbook.sheet_names
            if wanted is None and len(names) > 1:
                raise WorkbenchError(
                    f"Add sheet= to say which sheet of {self.path.name} to write. {listing(names)}"
                )
            name = find_sheet(names, 1 if wanted is None else wanted)
            if name is None and isinstance(wanted, int):
                raise unknown("sheet", str(wanted), names, self.path.name)
            if name is None or not self.file.appends:
                return name or str(wanted), False
            return name, load_sheet(workbook, name).start is not None

    def load(self) -> str:
        return self._read_back

    @cached_property
    def _read_back(self) -> str:
        """As the reader sees the new cells. Empty text is an empty cell."""
        with open_workbook(self.whole, self.path.name) as workbook:
            lines, _ = sheet_lines(load_sheet(workbook, self._sheet))
        width = len(lines[0][1])
        spool = Spool(self.session, width)
        spool.add(line for line in lines if line[0] > self._above)
        cells = spool.relation([f"c{n}" for n in range(width)])
        values = (
            f"c{self._places[column]}::{column.type} as {identifier(column.name)}"
            for column in self._rows.columns
        )
        return f"(select {', '.join(values)} from {cells})"


def _has_value(column: Column) -> str:
    name = identifier(column.name)
    return f"regexp_matches({name}::varchar, {_VISIBLE})" if column.kind == "text" else f"{name} is not null"
