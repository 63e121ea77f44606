"""The files of a glob, or a single file, as one table of text."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

from workbench.connectors.files.form import PADDING
from workbench.connectors.files.grid import Grid
from workbench.connectors.files.inference import TextColumn
from workbench.connectors.files.paths import positions
from workbench.connectors.files.subtotals import subtotal_lines
from workbench.connectors.files.totals import Foot, suspect_foot
from workbench.engine.quoting import literal
from workbench.engine.session import Session
from workbench.errors import WorkbenchError

_STOP = "error('The sample did not show this row.')"


class Parts:
    def __init__(self, grids: Sequence[Grid]) -> None:
        self.grids, self.names, first = grids, grids[0].names, grids[0]
        self._orders = [positions(self.names, grid.names, first.path.name, grid.path.name) for grid in grids]
        if other := next((grid for grid in grids if grid.delimiter != first.delimiter), None):
            raise WorkbenchError(
                f"{first.path.name} has {first.notes[0]} and {other.path.name} has {other.notes[0]}, so "
                "their numbers may be written differently too. Read them as two sources."
            )
        self.complete = all(grid.complete for grid in grids)
        self._feet = [suspect_foot(grid, grid.foot()) if grid.complete else None for grid in grids]
        self._sampled_subtotals = [
            set(subtotal_lines(grid, grid.sample.copy, grid.complete)) for grid in grids
        ]
        self.all_sampled = self.complete and not any(self._feet) and not any(self._sampled_subtotals)
        self.has_commas = "commas" in first.notes
        self.place_of = cache(self._place_of)

    @property
    def notes(self) -> list[str]:
        count = [f"{len(self.grids)} files"] if len(self.grids) > 1 else []
        return count + [note for grid in self.grids for note in grid.notes]

    def reordering(self, part: int) -> list[int] | None:
        order = self._orders[part]
        return None if order == sorted(order) else order

    def subtotals(self, part: int, has_foot: bool) -> set[int]:
        """A large file is searched only if its start or its end shows that it may have some."""
        grid, sampled = self.grids[part], self._sampled_subtotals[part]
        if grid.complete or not (sampled or has_foot or grid.is_at_hand):
            return sampled
        return set(subtotal_lines(grid, grid.records))

    def give_examples(self, columns: Sequence[TextColumn]) -> None:
        parts = zip(self.grids, self._orders, self._feet, self._sampled_subtotals, strict=True)
        for grid, order, foot, subtotals in parts:
            sample = grid.sample[: -len(foot.records)] if foot else grid.sample
            rows = (cells for line, cells, problem in sample if not problem and line not in subtotals)
            cells = list(zip(*rows, strict=True))
            for column, position in zip(columns, order, strict=True):
                column.add(cells[position] if cells else ())
                column.quoted |= position in grid.quoted
                if position in grid.pointed:
                    column.mark = "."

    def direct(self, session: Session, without: Callable[[str, Grid, Foot], str | None]) -> str | None:
        """The rows as DuckDB parses them, if the files are large and look regular `without` their totals."""
        if self.complete or any(self._sampled_subtotals):
            return None
        selects = []
        for grid, order in zip(self.grids, self._orders, strict=True):
            cells = [f"c{position}" for position in sorted(range(len(order)), key=order.__getitem__)]
            relation = grid.direct(session.scratch / f"{session.fresh_name('text')}.csv", cells)
            if relation and (foot := suspect_foot(grid, grid.foot())):
                relation = without(relation, grid, foot)
            if relation is None:
                return None
            selects.append(f"select {', '.join(f'c{n}' for n in range(len(order)))} from {relation}")
        return f"({' union all '.join(selects)})"

    def numbered(self, direct: str, count: int) -> str | None:
        """With `part` and `line`, if there is one file and each of its `count` rows is one line."""
        first = self.grids[0].first_line(count) if len(self.grids) == 1 else None
        return (
            f"(select 0 as part, row_number() over () + {first - 1} as line, * from {direct})"
            if first
            else None
        )

    def regular(self, direct: str, checks: Sequence[str] = ()) -> str:
        """Without blank rows. The scan stops at a row that fails a check or may be a header."""
        cells = ", ".join(f"c{n}" for n in range(len(self.names)))
        blank = f"case when c0 >= '!' then false else trim(concat({cells}), ' \t') = '' end"
        # In a single column, DuckDB cannot tell a blank line from an empty value in quotes.
        blank = blank if len(self.names) > 1 else f"case when {blank} then {_STOP} else false end"
        passes = " and ".join([self._is_no_header(self._telling_position([])), *checks])
        kept = f"case when {blank} then false when {passes} then true else {_STOP} end"
        return f"(select * from {direct} where {kept})"

    def unbroken(self, direct: str, cells: Sequence[str], checks: Sequence[str]) -> str:
        """Like `regular`, but reads few columns: it stops at a row that may be blank."""
        position = self._telling_position([int(cell[1:]) for cell in cells])
        passes = " and ".join([f"c{position} >= '!'", self._is_no_header(position), *checks])
        return f"(select * from {direct} where case when {passes} then true else {_STOP} end)"

    def _telling_position(self, preferred: Sequence[int]) -> int:
        """A column that the sample never leaves blank."""
        rows = [cells for _, cells, _ in self.grids[0].sample]
        candidates = (*preferred, *range(len(self.names)))
        return next((n for n in candidates if all((cells[n] or "") >= "!" for cells in rows)), 0)

    def _is_no_header(self, position: int) -> str:
        headers = {
            grid.header_cell(order[position]) for grid, order in zip(self.grids, self._orders, strict=True)
        }
        spellings = headers | {"\ufeff" + header for header in headers if position == 0}
        return " and ".join(f"c{position} is distinct from {literal(text)}" for text in sorted(spellings))

    @cached_property
    def place_sql(self) -> str:
        names = ", ".join(literal(f" of {grid.path.name}") for grid in self.grids)
        place = f"'{self.grids[0].unit} ' || line"
        return f"{place} || [{names}][part + 1]" if len(self.grids) > 1 else place

    def _place_of(self, name: str, value: str) -> str:
        for grid, order in zip(self.grids, self._orders, strict=True):
            position = order[self.names.index(name)]
            for line, cells, _ in grid.all_records():
                if (cells[position] or "").strip(PADDING) == value:
                    return f"{grid.path.name}, {grid.unit.lower()} {line}"
        return self.grids[0].path.name
