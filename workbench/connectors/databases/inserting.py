"""Puts batches into a table of any SQLAlchemy database, and learns what the table made of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.declared import Declared
from workbench.engine.types import Column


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
        plain = self._table.insert().compile(self.database.connection)
        if plain.positional and not self._returned:
            # Twice as fast as naming every value.
            self.database.connection.exec_driver_sql(str(plain), [row[:-1] for row in rows])
            return
        keys = self._table.columns.keys()
        named = [dict(zip(keys, row, strict=False)) for row in rows]
        if self._returned:
            statement = self._table.insert().returning(*self._table.columns)
            self._returned.add_rows(self.database.connection.execute(statement, named).all())
        else:
            self.database.connection.execute(self._table.insert(), named)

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
