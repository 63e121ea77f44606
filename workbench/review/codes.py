"""Write groups' codes to the staging table, after checking that the rows are those that were decided."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.review.addresses import Upcoming
from workbench.review.bulk import batches
from workbench.review.decision import read_decision
from workbench.review.ledger import Run
from workbench.review.record import (
    CODE,
    ID,
    NUMBER,
    SOURCE,
    Key,
    Record,
    Row,
    as_number,
    comparable,
    key_of,
    label,
    read_record,
)
from workbench.review.setup import Setup
from workbench.review.tables import StagingTables, fetch

_PARAMETERS_A_ROW, _FEW = 10, 100


class LiveRows:
    """The rows that the staging table now has for some groups."""

    def __init__(
        self,
        tables: StagingTables,
        connection: sa.Connection,
        run: Run,
        members: Sequence[Record],
        upcoming: Upcoming = lambda _: (),
    ) -> None:
        self._run, self._rank, shape = run, tables.names.master_rank, tables.shape
        query = shape.select(run.columns).where(shape.in_run(run.job_run_id)).with_for_update()

        def rows(condition: sa.ColumnElement[bool]) -> list[Row]:
            return [row for some in fetch(connection, query.where(condition)) for row in some]

        numbers = {record.number for record in members if record.is_master and record.number is not None}
        near = shape.addresses.narrow(connection, run.job_run_id, sorted(numbers), upcoming)
        found = [] if near is None else rows(near & shape.numbered(numbers))
        if {record.key for record in members if record.number in numbers}.difference(map(key_of, found)):
            if near is not None:
                shape.addresses.forget()
            near = None
            found = [row for batch in tables.batches(sorted(numbers)) for row in rows(shape.numbered(batch))]
        self.by_key: dict[Key, list[Row]] = defaultdict(list)
        self._by_number: dict[int | None, list[Row]] = defaultdict(list)
        for row in found:
            self.by_key[key_of(row)].append(row)
            self._by_number[as_number(row[NUMBER])].append(row)
        elsewhere = {record.key for record in members}.difference(self.by_key)
        for batch in tables.batches(sorted({key[1] for key in elsewhere})):
            for row in (row for row in rows(shape.is_among(shape.id, batch)) if key_of(row) in elsewhere):
                self.by_key[key_of(row)].append(row)
        self.located = sa.true() if near is None or elsewhere else near
        """A condition that all these rows meet, and that spares a scan."""

    def record(self, row: Row) -> Record:
        return read_record(row, self._run.columns, self._rank)

    def newcomers(self, members: Sequence[Record]) -> list[Row]:
        keys = {record.key for record in members}
        numbers = {record.number for record in members if record.is_master}
        others = (row for number in numbers for row in self._by_number[number] if key_of(row) not in keys)
        return [row for row in others if (score := self.record(row).score) is None or score >= self._run.low]

    def difference(self, members: Sequence[Record], identifying: Sequence[str]) -> str | None:
        for member in members:
            rows = self.by_key.get(member.key, [])
            if len(rows) != 1:
                return f"{label(member.key)} is {'repeated in' if rows else 'gone from'} the staging table"
            values = self.record(rows[0]).values
            for name in identifying:
                if values[name] != member.values[name] and comparable(values[name]) != comparable(
                    member.values[name]
                ):
                    return f"The {name} of {label(member.key)} has changed in the staging table"
        return next(
            (
                f"{label(key_of(row))} has joined the group in the staging table"
                for row in self.newcomers(members)
            ),
            None,
        )


class _Change(NamedTuple):
    row: Row
    code: str | int | None
    new_number: int | None
    moves: bool


class CodeWriter:
    def __init__(self, tables: StagingTables, connection: sa.Connection, setup: Setup, run: Run) -> None:
        self._tables, self._connection, self._setup, self._run = tables, connection, setup, run
        self._shape = tables.shape
        self._changes: list[_Change] = []

    def write(self, stored: Sequence[sa.Row[Any]], upcoming: Upcoming) -> dict[int, str]:
        """Why each group that could not take its final codes could not."""
        rank, columns = self._tables.names.master_rank, self._run.columns
        members = {
            group.id: [read_record(row, columns, rank) for row in msgspec.json.decode(group.records)]
            for group in stored
        }
        live = LiveRows(
            self._tables,
            self._connection,
            self._run,
            [r for some in members.values() for r in some],
            upcoming,
        )
        identifying, refusals = self._setup.identifying_among(columns), {}
        for group in stored:
            if group.state == "done" and (difference := live.difference(members[group.id], identifying)):
                refusals[group.id] = f"{difference} since it was collected. Put it back, or reopen the group."
            if group.state == "done" and group.id not in refusals:
                self._plan_final(group, members[group.id], live.by_key)
            else:
                for row in (row for member in members[group.id] for row in live.by_key.get(member.key, ())):
                    self._plan(row, self._setup.pending, as_number(row[NUMBER]))
        self._apply(live.located)
        return refusals

    def _plan_final(
        self, group: sa.Row[Any], members: Sequence[Record], rows: Mapping[Key, list[Row]]
    ) -> None:
        decision, codes = read_decision(group.decision), self._tables.names.codes
        numbers = {member.key: member.number for member in members}
        for part, number in zip(decision.merged, msgspec.json.decode(group.part_numbers), strict=False):
            numbers.update(dict.fromkeys(part, number))
        for key, code in decision.codes.items():
            self._plan(rows[key][0], codes[code], numbers[key])

    def _plan(self, row: Row, code: str | int | None, number: int | None) -> None:
        moves = number != as_number(row[NUMBER])
        if moves or comparable(row[CODE]).strip() != comparable(code):
            self._changes.append(_Change(row, code, number, moves))

    def _apply(self, located: sa.ColumnElement[bool]) -> None:
        for grouped in (True, False):
            changes = [change for change in self._changes if (change.row[NUMBER] is not None) == grouped]
            for batch in self._batches(changes):
                changed = self._connection.execute(self._update(batch, grouped).where(located)).rowcount
                if changed != len(batch) and self._connection.dialect.supports_sane_rowcount:
                    raise WorkbenchError(
                        f"{len(batch):,} record ids name {changed:,} rows of {self._shape.names.table}, so "
                        "nothing was written. Each source and id must name one row in a job run."
                    )

    def _batches(self, changes: Sequence[_Change]) -> Iterator[Sequence[_Change]]:
        """Each source is a term of the statement, and SQLite nests no more than a thousand."""
        many_sources = len({change.row[SOURCE] for change in changes}) > _FEW
        return batches(changes, _FEW if many_sources else self._tables.longest_list // _PARAMETERS_A_ROW)

    def _update(self, changes: Sequence[_Change], grouped: bool) -> sa.Update:
        """One statement, which an index on the group number serves, and which scans once without one."""
        shape = self._shape
        values = {shape.code: self._choice(shape.code, [(change.row, change.code) for change in changes])}
        if moves := [(change.row, change.new_number) for change in changes if change.moves]:
            values[shape.number] = self._choice(shape.number, moves)
        rows = [change.row for change in changes]
        in_groups = shape.number.in_({row[NUMBER] for row in rows}) if grouped else sa.true()
        where = shape.in_run(self._run.job_run_id), in_groups, self._one_of(rows)
        return shape.table.update().where(*where).values(values)

    def _choice(self, column: sa.ColumnClause[Any], new: Sequence[tuple[Row, object]]) -> sa.Case[Any]:
        by_value = defaultdict(list)
        for row, value in new:
            by_value[self._shape.bound(column, value)].append(row)
        cases = (
            (self._one_of(rows), sa.null() if value is None else sa.literal(value, column.type))
            for value, rows in by_value.items()
        )
        return sa.case(*cases, else_=column)

    def _one_of(self, rows: Sequence[Row]) -> sa.ColumnElement[bool]:
        by_source = defaultdict(list)
        for row in rows:
            by_source[row[SOURCE]].append(row[ID])
        shape = self._shape
        return sa.or_(*((shape.source == source) & shape.id.in_(ids) for source, ids in by_source.items()))
