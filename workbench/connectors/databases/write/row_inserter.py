"""Puts batches into a table of any SQLAlchemy database, and learns what the table made of them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import chain, groupby
from typing import Any

import sqlalchemy as sa

from workbench.connectors.contract import Account, LocalRows, Reading, Scan
from workbench.connectors.databases.column_types import Declared, untyped
from workbench.connectors.databases.read.batches import Batches
from workbench.connectors.databases.read.stream import Part, StreamedReading, stream
from workbench.connectors.databases.write.inserter import Batch, Inserter
from workbench.engine.quoting import identifiers
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

_VALUES_AT_ONCE = 999
"""The most parameters that every database takes."""


class RowInserter(Inserter):
    def __post_init__(self) -> None:
        if self.captures and not self.triggered:
            name = self.context.session.fresh_name("workbench_new")
            self.where = self.database.note_new_rows(self.place, [each.name for each in self.into], name)
            self.captures = not self.where
        returns = self.captures and self.database.engine.dialect.insert_executemany_returning
        searches = self.captures and (self.triggered or not returns)
        self._key = self.database.primary_key(self.place) if searches else []
        self._shown = list(dict.fromkeys([*self.into, *self._key]))
        self._table = untyped(self.place, self._shown)
        self._filled = self._table.columns.keys()[: len(self.into)]
        self._statements: dict[int, str] = {}
        self._returned = Batches(self.context.session, self._shown) if returns else None
        compares = searches and not (returns and self._key)
        self._before = self._read(self._key or self.into).relation if compares else ""

    def values(self, given: Sequence[Column]) -> str:
        return ", ".join(map(self.database.outgoing, given))

    def insert(self, rows: Batch) -> None:
        try:
            columns = [column.to_pylist() for column in rows.columns]
        except OverflowError:
            raise WorkbenchError(
                f"A date for {self.place} is outside the years 1 to 9999. Cast it to text, or leave it out."
            ) from None
        # Values given by position go twice as fast.
        stored = (self._by_position if self.database.engine.dialect.positional else self._by_name)(columns)
        if self._returned:
            self._returned.add_rows(stored)

    def written(self) -> Reading:
        if not self.captures:
            part = Part(self.into, self.where)
            return StreamedReading(self.context, self.database, self.place, ExitStack(), part)
        account = Account(f"read back from {self.database.title}, computed here")
        return LocalRows(self.context, self._stored, account)

    @cached_property
    def _returned_rows(self) -> Scan:
        assert self._returned
        return self._returned.finish()

    def _stored(self) -> Scan:
        if self._returned and not self.triggered:
            return self._returned_rows
        now = self._read(self._shown)
        session = self.context.session
        kept = session.keep(self._found_by_key(now.relation) if self._key else self._gained(now.relation))
        return Scan(kept, session.columns(kept))

    def _found_by_key(self, now: str) -> str:
        key, loaded = (identifiers(each.name for each in columns) for columns in (self._key, self.into))
        how, others = (
            ("intersect", self._returned_rows.relation) if self._returned else ("except", self._before)
        )
        new = f"select {key} from {now} {how} select {key} from {others}"
        return f"select {loaded} from {now} semi join ({new}) using ({key})"

    def _gained(self, now: str) -> str:
        """An old row that a trigger changed looks new too, as may another writer's."""
        count = self.context.session.count
        gained = f"from {now} except all from {self._before}"
        old_changed = count(f"(from {self._before} except all from {now})")
        if self._returned:
            returned = self._returned_rows.relation
            mixed = old_changed or count(f"({gained})") > count(returned)
            return f"({gained}) intersect all from {returned}" if mixed else gained
        if old_changed:
            raise WorkbenchError(
                f"Older rows of {self.place} changed during the load, and cannot be told from the new ones. "
                "Give the table a primary key."
            )
        return gained

    def _by_name(self, columns: Sequence[list[Any]]) -> Sequence[Any]:
        named = [dict(zip(self._filled, row, strict=True)) for row in zip(*columns, strict=True)]
        result = self.database.connection.execute(self._insert(), named)
        return result.all() if self._returned else []

    def _by_position(self, columns: Sequence[list[Any]]) -> Sequence[Any]:
        """Each statement holds many rows, which is faster, and which lets it return them."""
        width, count = len(columns), len(columns[0])
        values: list[Any] = [None] * (width * count)
        for place, column in enumerate(columns):
            values[place::width] = column
        size = max(_VALUES_AT_ONCE // width, 1) * width
        parts = (tuple(values[start : start + size]) for start in range(0, len(values), size))
        stored: list[Any] = []
        for length, alike in groupby(parts, len):
            send = partial(self.database.connection.exec_driver_sql, self._statement(length // width))
            if self._returned:
                stored += chain.from_iterable(map(send, alike))
            else:
                send(list(alike))
        return stored

    def _insert(self) -> sa.Insert:
        if not self._returned:
            return self._table.insert()
        return self._table.insert().returning(*map(self.database.incoming, self._table.columns, self._shown))

    def _statement(self, rows: int) -> str:
        """Repeating one row's marks is far quicker than compiling many rows, where they are all alike."""
        if rows not in self._statements:
            blank = dict.fromkeys(self._filled, 0)
            one = f"({', '.join('?' * len(blank))})"
            repeats = rows > 1 and self._statement(1).count(one) == 1
            self._statements[rows] = (
                self._statement(1).replace(one, ", ".join([one] * rows))
                if repeats
                else str(self._insert().values([blank] * rows).compile(self.database.connection))
            )
        return self._statements[rows]

    def _read(self, columns: Sequence[Declared]) -> Scan:
        with self.database.errors():
            return stream(self.context.session, self.database, self.place, columns)
