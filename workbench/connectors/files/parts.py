"""Joins the files of a glob, or takes a single file, as one table of text."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from workbench.connectors.files.csv.grid import CsvGrid
from workbench.connectors.files.layout.grid import Grid, RawRows, Record
from workbench.connectors.files.layout.signs import RowModel
from workbench.connectors.files.layout.sums import Sums
from workbench.connectors.files.layout.suspects import Suspects
from workbench.connectors.files.layout.totals import Totals
from workbench.connectors.files.paths import partition_values, positions
from workbench.connectors.files.spool import Spool
from workbench.connectors.files.types.column_parser import PADDING
from workbench.connectors.files.types.inference import TextColumn, text_columns
from workbench.engine.quoting import literal
from workbench.engine.session import Session
from workbench.errors import WorkbenchError


class Part:
    """One file."""

    def __init__(
        self, grid: Grid, columns: Sequence[TextColumn], first: Grid, folders: Sequence[str | None]
    ) -> None:
        self.grid = grid
        self.order = positions(first.names, grid.names, first.path.name, grid.path.name)
        """Where each of the table's columns is in this file."""
        self.columns = [columns[n] for n in sorted(range(len(self.order)), key=self.order.__getitem__)]
        """The table's columns, in this file's order."""
        self.cells = [column.cell for column in self.columns]
        self.folders = dict(zip(columns[len(self.order) :], folders, strict=True))
        """The values that its partition folders give."""
        self.suspects = Suspects(RowModel(grid))
        self.broken: list[Record] = []
        self.left_out: list[str] = []
        self._read_sample()

    def _read_sample(self) -> None:
        grid, suspects = self.grid, self.suspects
        deque(suspects.watch(grid.sample, whole=grid.complete), maxlen=0)
        rows = (cells for line, cells, problem in grid.sample if not problem and line not in suspects)
        cells = list(zip(*rows, strict=True))
        for position, column in enumerate(self.columns):
            column.add(cells[position] if cells else ())
            column.quoted |= position in grid.quoted
            column.formats |= grid.currencies.get(position, {})
            if position in grid.point_columns:
                column.mark, column.unclear = ".", column.unclear or grid.point_columns[position]
        for column, value in self.folders.items():
            column.add([value])
        self.is_plain = not any(problem for _, _, problem in grid.sample) and not suspects.need_testing

    def spool(self, session: Session) -> None:
        """Reads every line. The rows go to a spool, the broken ones to `broken`, and the rest is left out."""
        grid = self.grid
        self._spool = spool = Spool(session, *grid.raw_format)
        self.suspects = suspects = Suspects(self.suspects.model)
        broken: dict[int, Record] = {}

        def whole_rows() -> Iterator[Record | RawRows]:
            rows = grid.rows()
            for row in rows if grid.complete and self.is_plain else suspects.watch(rows):
                if isinstance(row, RawRows) or not row[2]:
                    yield row
                else:
                    broken[row[0]] = row

        spool.add(whole_rows(), held=suspects)
        lines: set[int] = set()
        if suspects.need_testing:
            sums = Sums(
                session, suspects, spool.relation, sorted(broken.keys() - suspects.keys()), spool.last_line
            )
            lines, self.left_out = Totals(suspects, sums).left_out()
        spool.release(suspects.keys() - lines - broken.keys())
        self.broken = [record for line, record in broken.items() if line not in lines]

    def spooled(self, numbered: bool = False) -> str:
        cells = ", ".join(f"{self.grid.cell_sql(cell)} as {cell}" for cell in self.cells)
        return self.select(
            f"(select {cells}{', line' * numbered} from {self._spool.relation(self.cells, numbered)})"
        )

    def select(self, rows: str) -> str:
        """The rows with the columns of the partition folders."""
        values = (
            f", {'null' if value is None else literal(value)}::varchar as {column.cell}"
            for column, value in self.folders.items()
        )
        return f"select *{''.join(values)} from {rows}"


class Parts(list[Part]):
    def __init__(self, grids: Sequence[Grid], partitions: Sequence[Mapping[str, str | None]] = ()) -> None:
        first, self._partitions = grids[0], partitions
        folders = partition_values(partitions, first.names)
        self.names, self.delimiter = [*first.names, *folders], first.delimiter
        self.columns = text_columns(self.names, first.file)
        super().__init__(
            Part(grid, self.columns, first, [values[n] for values in folders.values()])
            for n, grid in enumerate(grids)
        )
        if other := next((grid for grid in grids if grid.delimiter != first.delimiter), None):
            raise WorkbenchError(
                f"{first.path.name} has {first.notes[0]} and {other.path.name} has {other.notes[0]}, so "
                "their numbers may be written differently too. Read them as two sources."
            )
        self.has_commas = "commas" in first.notes
        self.complete = all(grid.complete for grid in grids)
        self.all_sampled = self.complete and not (
            any(part.suspects for part in self) or self.has_later_escapes()
        )
        self.place_of = cache(self._place_of)

    def has_later_escapes(self) -> bool:
        return any(part.grid.has_later_escapes for part in self)

    def reopened(self) -> "Parts":
        """With the escapes that each whole file shows."""
        grids = (part.grid for part in self)
        return Parts(
            [CsvGrid(each.path, each.file, whole=True) if each.has_later_escapes else each for each in grids],
            self._partitions,
        )

    @property
    def notes(self) -> list[str]:
        count = [f"{len(self)} files"] if len(self) > 1 else []
        return count + [note for part in self for note in part.grid.notes]

    def _place_of(self, name: str, value: str) -> str:
        """Where the column first has the value."""
        for part in self:
            for position in part.order[self.names.index(name) :][:1]:
                for line, cells, _ in part.grid.all_records():
                    if (cells[position] or "").strip(PADDING) == value:
                        return part.grid.place(line)
        return self[0].grid.path.name
