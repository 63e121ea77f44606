"""Files whose cells are text, read as typed rows.

A large regular file is parsed by DuckDB, in a scan that stops if a row disagrees with the sample.
Any other is parsed line by line, which gives each row its number.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.files.grid import Grid
from workbench.connectors.files.header import filled
from workbench.connectors.files.inference import Inference, TextColumn, text_columns
from workbench.connectors.files.numbers import BETWEEN_COMMAS, readings
from workbench.connectors.files.parts import Parts
from workbench.connectors.files.paths import Watch
from workbench.connectors.files.spool import Spool
from workbench.connectors.files.totals import Foot, suspect_foot
from workbench.connectors.overflow import PLACE, REASON, write_overflow
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import QueryError
from workbench.engine.types import NUMERIC, Column
from workbench.errors import WorkbenchError, counted

if TYPE_CHECKING:
    from workbench.connectors.file import File

T = TypeVar("T")


class TextReading(Reading):
    def __init__(self, context: Context, file: File, parts: Parts, watch: Watch) -> None:
        super().__init__(context)
        self._file, self._parts, self._watch = file, parts, watch
        self._columns = text_columns(parts.names, file)
        parts.give_examples(self._columns)
        self._inference = Inference(self._columns, file.dates, BETWEEN_COMMAS if parts.has_commas else None)
        self._account = Account()
        self._good_rows: str | None = None
        self._loaded: str | None = None

    @property
    def types_known(self) -> bool:
        return self._parts.all_sampled or bool(self._good_rows or self._loaded)

    def columns(self) -> Sequence[Column]:
        return [Column(column.name, column.form.type, self._doubt(column)) for column in self._columns]

    def load(self) -> str:
        if self._loaded is None:
            self._loaded = self._scan(self._keep, self._parts.names)
        return self._loaded

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        def run(relation: str) -> list[tuple[Any, ...]]:
            return self.context.session.rows(query(Scan(relation, self.columns())))

        return run(self._loaded) if self._loaded else self._scan(run, used)

    def account(self) -> Account:
        notes = [*self._parts.notes, *(column.form.note for column in self._columns if column.form.note)]
        return replace(self._account, method=", ".join(dict.fromkeys(notes)))

    def decimal_mark(self) -> str:
        """The one that the file's numbers show, or else a point."""
        return "," if any(column.form.note == "decimal comma" for column in self._columns) else "."

    def verify(self) -> None:
        self._watch.verify()

    def _keep(self, relation: str) -> str:
        table = self.context.session.fresh_name("file")
        self.context.session.execute(f"create table {table} as select * from {relation}")
        return table

    def _scan(self, work: Callable[[str], T], used: Collection[str]) -> T:
        parts, session = self._parts, self.context.session
        if self._good_rows is None and (direct := parts.direct(session, self._without_totals)):
            # The work may also refuse a type that was only guessed.
            with suppress(WorkbenchError):
                return work(self._typed(self._as_sampled(direct, used)))
            with suppress(QueryError):
                self._inference.correct(session, parts.regular(direct), used)
                if self._sift(direct):
                    checks = [each.agrees for each in self._inference.needed_for(used) if not each.declared]
                    return work(self._typed(self._accepted(parts.regular(direct, checks))))
        if self._good_rows is None:
            self._good_rows = self._line_by_line()
        return work(self._typed(self._good_rows))

    def _without_totals(self, direct: str, grid: Grid, foot: Foot) -> str | None:
        """None unless the last line is plainly the total, and no other line has its label."""
        cells = list(zip(self._columns_of(grid), foot.records[0][1], strict=True))
        if not foot.labelled or len(foot.records) > 1 or foot.records[0][2]:
            return None
        column, label = next((column, text) for column, text in cells if filled([text]))
        others = f"{column.cell} is distinct from {literal(label)}"
        sums = (
            f"{_sum_sql(each)} filter ({others})" if readings(text or "") else "null" for each, text in cells
        )
        with suppress(WorkbenchError):
            query = f"select count(*), count(*) filter ({others}), {', '.join(sums)} from {direct}"
            count, above, *found = self.context.session.rows(query)[0]
            if count == above + 1 and foot.is_totals(grid, found, above):
                first = grid.first_line(count)
                grid.notes.append(
                    f"totals on {f'line {first + above}' if first else 'the last line'} left out"
                )
                return f"(from {direct} where {others})"
        return None

    def _columns_of(self, grid: Grid) -> list[TextColumn]:
        by_name = {column.name.casefold(): column for column in self._columns}
        return [by_name[name.casefold()] for name in grid.names]

    def _typed(self, rows: str) -> str:
        self._refuse_ambiguous_declarations()
        values = ", ".join(f"{column.form.value} as {identifier(column.name)}" for column in self._columns)
        return f"(select {values} from {rows})"

    def _as_sampled(self, direct: str, used: Collection[str]) -> str:
        needed = self._inference.needed_for(used)
        checks = [column.agrees for column in needed]
        if len(needed) < len(self._columns):
            return self._parts.unbroken(direct, [column.cell for column in needed], checks)
        return self._parts.regular(direct, checks)

    def _sift(self, direct: str) -> bool:
        """Sets the error rows aside. False if DuckDB cannot tell which lines they are on."""
        self._refuse_ambiguous_declarations()
        if self._account.rejected or not self._file.types:
            return True
        count, bad = self.context.session.rows(f"select count(*), count({self._reason()}) from {direct}")[0]
        numbered = self._parts.numbered(direct, count) if bad else None
        if numbered:
            self._reject(self._parts.regular(numbered), self._reason())
        return bool(numbered) or not bad

    def _reason(self, problem: str = "null::varchar") -> str:
        """SQL: why a row is an error row, or NULL."""
        return f"coalesce({', '.join([problem, *(c.complaint for c in self._columns if c.declared)])})"

    def _accepted(self, rows: str, problem: str = "null::varchar") -> str:
        return f"(select * from {rows} where {self._reason(problem)} is null)"

    def _reject(self, rows: str, reason: str) -> None:
        if self._account.rejected:
            return
        session, parts, file = self.context.session, self._parts, self._file
        cells = ", ".join(f"{column.cell} as {identifier(column.name)}" for column in self._columns)
        rejected = session.fresh_name("rejected")
        session.execute(
            f"create table {rejected} as select {cells}, {parts.place_sql} as {PLACE}, reason as {REASON} "
            f"from (select *, {reason} as reason from {rows}) as judged "
            "where judged.reason is not null order by judged.part, judged.line"
        )
        delimiter = parts.grids[0].delimiter
        self._account = write_overflow(self.context, file.overflow, rejected, file.describe(), delimiter)

    def _line_by_line(self) -> str:
        parts, spool = self._parts, Spool(self.context.session)
        feet: dict[int, Foot] = {}
        subtotals: list[str] = []
        for part, grid in enumerate(parts.grids):
            foot = suspect_foot(grid, spool.add(part, grid.all_records(), parts.reordering(part)))
            if lines := parts.subtotals(part, has_foot=bool(foot)):
                left_out = sorted(lines.union(foot.remarks if foot and foot.records[0][0] in lines else ()))
                subtotals.append(f"(part = {part} and line in (select unnest({left_out})))")
                grid.notes.append(f"{counted(len(lines), 'totals line')} left out")
            if foot and not (lines and (self._file.totals or foot.records[0][0] in lines)):
                feet[part] = foot
        rows = spool.relation(len(self._columns), parts.grids[0].empty_is_null)
        if subtotals:
            rows = f"(select * from {rows} where not ({' or '.join(subtotals)}))"
        if subtotals or (parts.complete and (feet or spool.broken or self._file.types)):
            rows = self._keep(f"(from {rows} order by part, line)")
        if subtotals or not parts.complete:
            self._correct(_above(rows, feet))
        totals = {part: foot for part, foot in feet.items() if self._is_totals(rows, part, foot)}
        rows = _above(rows, totals)
        if len(totals) < len(feet):
            self._correct(rows)
        self._refuse_ambiguous_declarations()
        if not self._file.types and not spool.broken:
            return rows
        self._reject(rows, self._reason("problem"))
        return self._accepted(rows, "problem")

    def _correct(self, rows: str) -> None:
        whole_rows = f"(select * from {rows} where problem is null)"
        self._inference.correct(self.context.session, whole_rows, self._parts.names)

    def _is_totals(self, rows: str, part: int, foot: Foot) -> bool:
        grid, line = self._parts.grids[part], foot.records[0][0]
        if not self._file.totals and not foot.is_note:
            sums = ", ".join(map(_sum_sql, self._columns_of(grid)))
            above = f"{rows} where part = {part} and line < {line} and problem is null"
            count, *found = self.context.session.rows(f"select count(*), {sums} from {above}")[0]
            if not foot.is_totals(grid, found, count):
                return False
        grid.notes.append(f"{'note' if foot.is_note else 'totals'} on {grid.unit.lower()} {line} left out")
        return True

    def _refuse_ambiguous_declarations(self) -> None:
        for column in self._columns:
            if column.declared and column.form.doubt:
                raise WorkbenchError(self._doubt(column))

    def _doubt(self, column: TextColumn) -> str:
        if (doubt := column.form.doubt) is None:
            return ""
        remedy = doubt.remedy.format(column=f'"{column.name}"')
        place = self._parts.place_of(column.name, doubt.value)
        return f"{place}: '{doubt.value[:80]}' {doubt.problem} (column {column.name}). {remedy}"


def _above(rows: str, feet: dict[int, Foot]) -> str:
    below = " or ".join(f"(part = {part} and line >= {foot.records[0][0]})" for part, foot in feet.items())
    return f"(select * from {rows} where not ({below}))" if feet else rows


def _sum_sql(column: TextColumn) -> str:
    """A stray word does not hide that a column adds up."""
    if Column(column.name, column.form.type).kind in NUMERIC:
        return f"sum(({column.form.value})::double)"
    return f"sum(try_cast({column.cell} as decimal(38, 6)))"
