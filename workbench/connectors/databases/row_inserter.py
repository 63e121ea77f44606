"""Puts batches into a table of any SQLAlchemy database, and learns what the table made of them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

import sqlalchemy as sa

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.databases.declared import untyped
from workbench.connectors.databases.inserter import Batch, Inserter
from workbench.connectors.databases.landing import Landing
from workbench.connectors.databases.streaming import stream
from workbench.engine.types import Column

_VALUES_AT_ONCE = 999
"""The most parameters that every database takes."""


class RowInserter(Inserter):
    def __post_init__(self) -> None:
        self._table = untyped(self.place, self.into)
        self._statements: dict[int, str] = {}
        returns = self.captures and self.database.returns_stored_rows(self.place)
        self._returned = Landing(self.context.session, self.into) if returns else None
        # Failing that, the appended rows are those that were not there before.
        self._before = self._read() if self.captures and not returns else None

    def values(self, given: Sequence[Column]) -> str:
        return ", ".join(map(self.database.outgoing, given))

    def insert(self, rows: Batch) -> None:
        # Values given by position go twice as fast.
        stored = self._by_position(rows) if self.database.engine.dialect.positional else self._by_name(rows)
        if self._returned:
            self._returned.add_rows(stored)

    def written(self) -> Reading:
        scan = self._returned.finish() if self._returned else self._read()
        if self._before:
            added = self.context.session.keep(f"from {scan.relation} except all from {self._before.relation}")
            scan = Scan(added, self.context.session.columns(added))
        return _ReadBack(self.context, scan, self.database.title)

    def _by_name(self, rows: Batch) -> Sequence[Any]:
        keys = self._table.columns.keys()
        named = [dict(zip(keys, row, strict=False)) for row in rows]
        result = self.database.connection.execute(self._insert(), named)
        return result.all() if self._returned else []

    def _by_position(self, rows: Batch) -> Sequence[Any]:
        execute = self.database.connection.exec_driver_sql
        if not self._returned:
            execute(self._statement(1), [row[:-1] for row in rows])
            return []
        # A driver's executemany returns no rows, so each statement holds many.
        stored: list[Any] = []
        size = max(_VALUES_AT_ONCE // len(self.into), 1)
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            stored += execute(
                self._statement(len(some)), tuple(chain.from_iterable(row[:-1] for row in some))
            )
        return stored

    def _insert(self) -> sa.Insert:
        if not self._returned:
            return self._table.insert()
        return self._table.insert().returning(*map(self.database.incoming, self._table.columns, self.into))

    def _statement(self, rows: int) -> str:
        if rows not in self._statements:
            blank = dict.fromkeys(self._table.columns.keys(), 0)
            self._statements[rows] = str(
                self._insert().values([blank] * rows).compile(self.database.connection)
            )
        return self._statements[rows]

    def _read(self) -> Scan:
        return stream(self.context.session, self.database, self.place, self.into)


class _ReadBack(Reading):
    def __init__(self, context: Context, scan: Scan, title: str) -> None:
        super().__init__(context)
        self._scan, self._title = scan, title

    def columns(self) -> Sequence[Column]:
        return self._scan.columns

    def load(self) -> str:
        return self._scan.relation

    def account(self) -> Account:
        return Account(f"read back from {self._title}, computed here")
