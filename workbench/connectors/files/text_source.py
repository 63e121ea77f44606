"""Reads files whose cells are text as typed rows.

DuckDB scans a large, regular CSV file where it lies. Any other file, and one whose scan stops at an odd
line, is first written to a `Spool`, which DuckDB scans in the same way. Either scan checks the types that
the sample gave, and is repeated with better ones if a value disagrees.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.files.csv.duckdb_scan import direct_scan
from workbench.connectors.files.csv.grid import CsvGrid
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.parts import Parts
from workbench.connectors.files.paths import Watch, format_of
from workbench.connectors.files.spool import Spool
from workbench.connectors.files.types.column_parser import COLUMN, unpadded
from workbench.connectors.files.types.inference import Inference, TextColumn
from workbench.connectors.files.types.numbers import BETWEEN_COMMAS, marks_of
from workbench.connectors.overflow import PLACE, REASON, write_overflow
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import QueryError
from workbench.engine.types import Column
from workbench.errors import WorkbenchError, counted

T = TypeVar("T")
_MANY_ALIKE = 32
_CELL = re.compile(r"('[^']*')|\bc\d+\b")


class TextReading(Reading):
    def __init__(self, context: Context, file: FileOptions, parts: Parts, watch: Watch) -> None:
        super().__init__(context)
        self._file, self._watch, self._session = file, watch, context.session
        self._start(parts)

    def _start(self, parts: Parts) -> None:
        file, self._parts, self._columns = self._file, parts, parts.columns
        self._inference = Inference(
            self._session, self._columns, file, BETWEEN_COMMAS if parts.has_commas else None
        )
        self._rejects = Account()
        self._loaded: str | None = None
        self._is_sure = parts.all_sampled and all(column.parser.sure for column in self._columns)
        self._checked = set(self._columns) if self._is_sure and not file.types else set()
        """The columns whose parsers are known to fit every row."""

    @property
    def types_known(self) -> bool:
        return self._is_sure or bool(self._loaded)

    @property
    def workbooks(self) -> list[Path]:
        paths = (part.grid.path for part in self._parts)
        return [path for path in paths if self._file.sheet is None and format_of(path) == "excel"]

    def columns(self) -> Sequence[Column]:
        return [
            Column(each.name, each.parser.type, self._doubt(each), each.parser.currency)
            for each in self._columns
        ]

    def load(self) -> str:
        if self._loaded is None:
            self._loaded = self._scan(lambda rows: self._session.keep(f"from {rows}"), self._parts.names)
        return self._loaded

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        def run(relation: str) -> list[tuple[Any, ...]]:
            return self._session.rows(query(Scan(relation, self.columns())))

        return run(self._loaded) if self._loaded else self._scan(run, used)

    def as_written(self, name: str, declared: bool) -> str:
        column = self._columns[self._parts.names.index(name)]
        parser = column.parser
        if (column.declared and not declared) or (parser.quick and parser.type == "BIGINT"):
            return ""
        cell, value, rows = column.cell, parser.value, self._direct or self._spooled
        if parser.type == "VARCHAR":
            cell, value, rows = identifier(name), identifier(name), self.load()
        return f"(select {unpadded(cell)} as written, {value} as typed from {rows})"

    def account(self) -> Account:
        parts = self._parts
        left_out = [words for part in parts for words in part.left_out]
        notes = parts.notes + [f"{words} left out" for words in left_out]
        if empty := sum(part.grid.empty_rows for part in parts):
            notes.append(f"{counted(empty, 'empty row')} skipped")
        notes += [column.parser.note for column in self._columns if column.parser.note]
        notes += [f"{each.name} in {each.parser.currency}" for each in self._columns if each.parser.currency]
        titles = [words for part in parts for words in part.grid.skipped]
        return replace(
            self._rejects,
            method=", ".join(dict.fromkeys(notes)),
            left_out=list(dict.fromkeys(titles + left_out)),
        )

    def decimal_mark(self) -> str:
        """The one that the file's numbers show, or a point if they have none. Raises if it can be either."""
        for column in self._columns:
            if column.parser.borrowed and column.parser.doubt and marks_of(column.parser.doubt.value):
                raise WorkbenchError(self._doubt(column))
        return "," if any("decimal comma" in column.parser.note for column in self._columns) else "."

    def verify(self) -> None:
        self._watch.verify()

    def _scan(self, work: Callable[[str], T], used: Collection[str]) -> T:
        """`work` is given the good rows, with at least the columns `used`."""
        with ThreadPoolExecutor(1) as pool:
            # Escapes below the file's start are looked for while DuckDB scans it.
            has_more = pool.submit(self._parts.has_later_escapes)
            try:
                if self._direct:
                    with suppress(QueryError):
                        result = self._scan_typed(work, self._direct, used)
                        if not has_more.result():
                            return result
                    self._direct = None
                    self._checked.clear()
            except WorkbenchError:
                if not has_more.result():
                    raise
        if has_more.result():
            self._start(self._parts.reopened())
            self._direct = None
        return self._scan_typed(work, self._spooled, used)

    def _scan_typed(self, work: Callable[[str], T], rows: str, used: Collection[str]) -> T:
        try:
            return work(self._typed(rows, used))
        except WorkbenchError as error:
            # The work may also refuse a type that was only guessed.
            is_odd_line = isinstance(error, QueryError) and re.search("CSV|no plain row", str(error))
            if is_odd_line or self._checked.issuperset(self._inference.needed_for(used)):
                raise
        self._inference.correct(rows, used)
        self._checked.update(each for each in self._inference.needed_for(used) if not each.declared)
        return work(self._typed(rows, used))

    @cached_property
    def _direct(self) -> str | None:
        scans = []
        for part in self._parts:
            grid = part.grid
            may_scan = not self._parts.complete and part.is_plain and not self._file.totals
            scan = (
                may_scan and isinstance(grid, CsvGrid) and direct_scan(grid, part.suspects.model, part.cells)
            )
            if not scan:
                return None
            scans.append(part.select(scan))
        return _union(scans)

    @cached_property
    def _spooled(self) -> str:
        """Every row that is neither broken nor at odds with a declared type."""
        for part in self._parts:
            part.spool(self._session)
        rows = _union(part.spooled() for part in self._parts)
        misfit = "null"
        if self._file.types:
            self._inference.correct(rows, ())
            self._refuse_ambiguous_declarations()
            misfit = f"coalesce({', '.join(each.complaint for each in self._columns if each.declared)})"
        has_misfits = bool(self._file.types and self._session.value(f"select count({misfit}) from {rows}"))
        if has_misfits or any(part.broken for part in self._parts):
            self._reject(misfit if has_misfits else None)
        return f"(from {rows} where {misfit} is null)" if has_misfits else rows

    def _typed(self, rows: str, used: Collection[str]) -> str:
        """Its scan stops at a value that does not fit."""
        self._refuse_ambiguous_declarations()
        needed = self._inference.needed_for(used)
        values = {column: column.parser.value for column in needed}
        selected, checks = ["*"], ["true"]
        alike: dict[str, list[TextColumn]] = {}
        for column in (each for each in needed if each not in self._checked):
            values[column] = column.parser.quick or column.parser.value
            alike.setdefault(_of_any_cell(_check(column, column.parser.quick)), []).append(column)
        for check, columns in alike.items():
            if len(columns) >= _MANY_ALIKE and check != "true":
                # DuckDB would take longer to plan each column's check than to run it.
                cells = ", ".join(column.cell for column in columns)
                checks.append(
                    f"list_bool_and(list_transform([{cells}], lambda cell: coalesce({check}, false)))"
                )
                continue
            for column in columns:
                if column.parser.quick:
                    values[column] = f"quick_{column.cell}"
                    selected.append(f"{column.parser.quick} as {values[column]}")
                checks.append(_check(column, values[column]))
        typed = ", ".join(f"{value} as {identifier(column.name)}" for column, value in values.items())
        return (
            f"(select {typed or 'null'} from (select {', '.join(selected)} from {rows}) "
            f"where case when {' and '.join(checks)} then true else error('A value does not fit.') end)"
        )

    def _reject(self, misfit: str | None) -> None:
        """Sets aside the broken rows, and those of which the SQL `misfit` gives a reason."""
        selects = []
        for number, part in enumerate(self._parts):
            broken = Spool(self._session, len(part.cells) + 1)
            broken.add((line, [problem, *cells], None) for line, cells, problem in part.broken)
            found = [part.select(broken.relation(["reason", *part.cells], numbered=True))]
            if misfit:
                rows = part.spooled(numbered=True)
                found.append(f"select *, {misfit} as reason from ({rows}) where reason is not null")
            name = "/".join(part.grid.path.parts[-1 - len(part.folders) :])
            of = f" of {name}" if len(self._parts) > 1 else ""
            place = f"'{part.grid.unit} ' || line || {literal(of)}"
            selects.append(f"select *, {number} as part, {place} as place from {_union(found)}")
        cells = ", ".join(f"judged.{column.cell} as {identifier(column.name)}" for column in self._columns)
        rejected = self._session.keep(
            f"select {cells}, judged.place as {PLACE}, judged.reason as {REASON} "
            f"from {_union(selects)} as judged order by judged.part, judged.line"
        )
        file = self._file
        self._rejects = write_overflow(
            self.context, file.overflow, rejected, file.describe(), self._parts.delimiter
        )

    def _refuse_ambiguous_declarations(self) -> None:
        for column in self._columns:
            if column.declared and column.parser.doubt:
                raise WorkbenchError(self._doubt(column))

    def _doubt(self, column: TextColumn) -> str:
        if (doubt := column.parser.doubt) is None:
            return ""
        remedy = doubt.remedy.replace(COLUMN, f'"{column.name}"')
        place = self._parts.place_of(column.name, doubt.value)
        return f"{place}: '{doubt.value[:80]}' {doubt.problem} (column {column.name}). {remedy}"


def _check(column: TextColumn, quick: str) -> str:
    """SQL: the cell fits, and `quick`, the result of its parser's quick way, is its value."""
    if not column.parser.quick:
        return column.agrees
    cell = column.cell
    return (
        f"case when {quick}::varchar = {cell} or {cell} is null then true "
        f"when {quick} is null then {unpadded(cell)} = '' else {column.parser.fits} end"
    )


def _of_any_cell(sql: str) -> str:
    """With `cell` for the column's text. What stands in quotes is left as it is."""
    return _CELL.sub(lambda found: found[1] or "cell", sql)


def _union(selects: Iterable[str]) -> str:
    return f"({' union all by name '.join(selects)})"
