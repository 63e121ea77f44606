"""Puts batches into a table of any SQLAlchemy database, and learns what the table made of them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.declared import Declared
from workbench.engine.types import Column

_VALUES_AT_ONCE = 999
"""The most parameters that every database takes."""


class Inserter:
    """It lasts for one writing of one load. `captures`: the new rows must be told from the table's others."""

    def __init__(
        self, context: Context, database: Database, place: Place, into: Sequence[Declared], captures: bool
    ) -> None:
        self.context, self.database, self.place, self.into, self.captures = (
            context,
            database,
            place,
            into,
            captures,
        )
        self.prepare()

    def prepare(self) -> None:
        from workbench.connectors.databases.landing import Landing
        from workbench.connectors.databases.streaming import untyped

        self._table = untyped(self.place, self.into)
        self._statements: dict[int, str] = {}
        returns = self.captures and self.database.engine.dialect.insert_executemany_returning
        self._returned = Landing(self.context.session, self.into) if returns else None
        # With no RETURNING, as in MySQL, the appended rows are those that were not there before.
        self._before = self._read() if self.captures and not returns else None

    def clear(self) -> None:
        """Not TRUNCATE, which some databases cannot undo, and which keeps readers out until the commit."""
        self.database.connection.execute(self.place.table().delete())

    def values(self, given: Sequence[Column]) -> str:
        """What to select from DuckDB for `insert`."""
        return ", ".join(map(self.database.outgoing, given))

    def insert(self, rows: Sequence[tuple[Any, ...]]) -> None:
        """Each row ends with its position, which is not inserted."""
        connection, statement = self.database.connection, self._table.insert()
        plain = statement.compile(connection)
        if not plain.positional:
            keys = self._table.columns.keys()
            named = [dict(zip(keys, row, strict=False)) for row in rows]
            if self._returned:
                self._returned.add_rows(
                    connection.execute(statement.returning(*self._table.columns), named).all()
                )
            else:
                connection.execute(statement, named)
        # Values given by position go twice as fast.
        elif self._returned:
            stored: list[Any] = []
            size = max(_VALUES_AT_ONCE // len(self.into), 1)
            for start in range(0, len(rows), size):
                some = rows[start : start + size]
                values = tuple(chain.from_iterable(row[:-1] for row in some))
                stored += connection.exec_driver_sql(self._returning(len(some)), values).all()
            self._returned.add_rows(stored)
        else:
            connection.exec_driver_sql(str(plain), [row[:-1] for row in rows])

    def _returning(self, rows: int) -> str:
        if rows not in self._statements:
            blank = dict.fromkeys(self._table.columns.keys(), 0)
            statement = self._table.insert().values([blank] * rows).returning(*self._table.columns)
            self._statements[rows] = str(statement.compile(self.database.connection))
        return self._statements[rows]

    def written(self) -> Reading:
        scan = self._returned.finish() if self._returned else self._read()
        if self._before:
            added = self.context.session.fresh_name("added")
            self.context.session.execute(
                f"create table {added} as from {scan.relation} except all from {self._before.relation}"
            )
            scan = Scan(added, self.context.session.columns(added))
        return _ReadBack(self.context, scan, self.database.title)

    def _read(self) -> Scan:
        from workbench.connectors.databases.streaming import stream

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
