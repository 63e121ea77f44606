"""A sheet of a workbook as a target."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

from workbench.connectors.files.spool import Spool
from workbench.connectors.files.targets.staged import StagedFile
from workbench.connectors.files.targets.xlsx_cells import LONGEST_TEXT, MOST_ROWS
from workbench.connectors.files.targets.xlsx_package import blank_workbook, write_sheet
from workbench.connectors.files.totals import refuse_totals
from workbench.connectors.files.workbook import SheetGrid, find_sheet, load_sheet, open_workbook, sheet_lines
from workbench.engine.canonical import as_double
from workbench.engine.quoting import identifier
from workbench.engine.types import Column
from workbench.errors import WorkbenchError, listing, unknown

_NATIVE = ("integer", "decimal", "float", "boolean", "date", "timestamp")
_BATCH = 10_000


class StagedSheet(StagedFile):
    def write(self, relation: str) -> None:
        super().write(relation)
        self._written = self._read_back()

    def write_rows(self, relation: str) -> str:
        too_long = [
            (f"length({identifier(c.name)}::varchar) > {LONGEST_TEXT}", f"{c.name} is too long for a cell.")
            for c in self.session.columns(relation)
            if c.kind not in _NATIVE
        ]
        self._rows = self.session.fresh_name("staged")
        rows = self.fitted(relation, self.declared(relation), too_long)
        self.session.execute(f"create table {self._rows} as from {rows} limit {MOST_ROWS}")
        self._count = self.session.value(f"select count(*) from {self._rows}")
        if self._count == MOST_ROWS:
            raise WorkbenchError(f"A sheet holds at most {MOST_ROWS:,} rows. Write CSV or Parquet.")
        return self._rows

    def assemble(self) -> None:
        self._sheet, has_values = self._chosen()
        self.method = f"sheet {self._sheet}"
        columns = self.session.columns(self._rows)
        names, places, below = [column.name for column in columns], list(range(len(columns))), 0
        if self.file.appends and has_values:
            grid = SheetGrid(self.path, replace(self.file, sheet=self._sheet))
            refuse_totals(grid)
            columns, places = self.ordered_as(self._rows, grid.names), grid.kept
            below = max(line[0] for line in grid.lines())
        self._above, self._places = below or 1, dict(zip(columns, places, strict=True))
        old, draft = self.path if self.exists else blank_workbook(self._sheet, names), self.folder / "draft"
        try:
            write_sheet(
                old, draft, self._sheet, dict(zip(places, names, strict=True)), self._values(columns), below
            )
        except (BadZipFile, ExpatError, KeyError, ValueError) as error:
            raise WorkbenchError(
                f"Cannot change {self.path.name}. Save it again as an Excel workbook."
            ) from error
        draft.replace(self.whole)

    def catch_up(self) -> None:
        """Another target of the flow may have written another sheet."""
        self.assemble()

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

    def _values(self, columns: Sequence[Column]) -> Iterator[Sequence[object]]:
        def value(column: Column) -> str:
            native = column.kind in _NATIVE and column.type not in ("TIMESTAMP_NS", "BIGNUM")
            name = identifier(column.name)
            return as_double(name, column) if native else f"{name}::varchar"

        values = ", ".join(map(value, columns))
        for start in range(0, self._count, _BATCH):
            yield from self.session.rows(f"select {values} from {self._rows} limit {_BATCH} offset {start}")

    def _read_back(self) -> str:
        """As the reader sees the new cells. Empty text is an empty cell."""
        with open_workbook(self.whole, self.path.name) as workbook:
            sheet = load_sheet(workbook, self._sheet)
        last, spool = self._above + self._count, Spool(self.session)
        lines = chain((cells for _, cells, _ in sheet_lines(sheet)), repeat([]))
        spool.add(0, ((0, cells, None) for cells in islice(lines, self._above, last)))
        cells = spool.relation(max(self._places.values()) + 1, empty_is_null=True)
        values = (
            f"c{self._places[column]}::{column.type} as {identifier(column.name)}"
            for column in self.session.columns(self._rows)
        )
        return f"(select {', '.join(values)} from {cells})"
