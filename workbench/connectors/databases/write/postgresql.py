"""Bulk loads into PostgreSQL, and the transaction's own number as its receipt."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import cast

import sqlalchemy as sa

from workbench.connectors.contract import Reading
from workbench.connectors.databases.column_types import INSTANT, Declared
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.engines.postgresql import Postgres, relation_of
from workbench.connectors.databases.read.postgresql import PostgresReading
from workbench.connectors.databases.write.inserter import Batch, Inserter
from workbench.connectors.databases.write.transaction import Transaction
from workbench.engine.canonical import canonical_text
from workbench.engine.quoting import identifier, identifiers
from workbench.engine.types import Column

_PATIENCE_SECONDS = 10
_ADDRESS = "tableoid as _workbench_table, ctid as _workbench_row"


class PostgresInserter(Inserter):
    """A replaced table is audited itself. COPY cannot tell what it stored, so an append uses INSERT."""

    database: Postgres

    def __post_init__(self) -> None:
        self._target = self._holder = relation_of(self.place)
        self._names = identifiers(each.name for each in self.into)
        if self.captures:
            self._holder = f"pg_temp.{self.context.session.fresh_name('workbench_written')}"
            self.database.execute(
                f"create temp table {self._holder} on commit drop "
                f"as select {self._names}, {_ADDRESS} from {self._target} with no data"
            )

    def values(self, given: Sequence[Column]) -> str:
        """One line a row, in a form that is both CSV and the inside of a row literal.

        The literal is a row of the holder, and so ends in two blanks for its address."""
        line = ", ',', ".join(_cell(*pair) for pair in zip(given, self.into, strict=True))
        return f"concat('(', {line}, ',,)')" if self.captures else f"concat({line}, chr(10))"

    def insert(self, rows: Batch) -> None:
        lines, cursor = rows.column(0).to_pylist(), self.database.driver.cursor()
        if self.captures:
            target, names = self._target.replace("%", "%%"), self._names.replace("%", "%%")
            statement = (
                f"with stored as (insert into {target} ({names}) overriding system value "
                f"select {names} from unnest(%b::text[]::{self._holder}[]) returning {names}, {_ADDRESS}) "
                f"insert into {self._holder} select * from stored"
            )
            cursor.execute(statement.encode(), [lines])
        else:
            statement = (
                rf"copy {self._target} ({self._names}) from stdin (format csv, escape '\', encoding 'UTF8')"
            )
            with cursor.copy(statement.encode()) as copy:
                copy.write("".join(lines).encode())

    def written(self) -> Reading:
        rows = self._stored() if self.triggered or self.where else self._holder
        return PostgresReading(self.context, self.database, rows, self.into, loan=ExitStack())

    def _stored(self) -> str:
        """An UPDATE moves a row, and currtid2 follows it. So this needs no key, and keeps no writer out."""
        rows = f"select {self._names} from {self._target}"
        if not self.captures:
            return f"({rows} where {self.where or 'true'})"
        # currtid2 needs a grant on the partition itself, so it is asked only about rows that have left.
        addresses = (
            "select _workbench_table, "
            "coalesce(stayed.ctid, currtid2(_workbench_table::regclass::text, _workbench_row)) "
            f"from {self._holder} left join {self._target} as stayed "
            "on (stayed.tableoid, stayed.ctid) = (_workbench_table, _workbench_row)"
        )
        return f"({rows} where (tableoid, ctid) in ({addresses}))"


def _cell(column: Column, into: Declared) -> str:
    """DuckDB SQL for text that PostgreSQL reads as the same value."""
    name = identifier(column.name)
    if column.kind in ("decimal", "float") and into.column.kind == "integer":
        return rf"regexp_replace({name}::varchar, '\.0*$', '')"
    if column.kind in ("date", "timestamp", "instant"):
        # A time with no zone is in UTC, as in DuckDB, whatever zone the server is set to.
        text = f"{name}::timestamptz::varchar" if into.type == INSTANT else f"{name}::varchar"
        return f"if({name} < '0001-01-01', replace({text}, ' (BC)', '') || ' BC', {text})"
    if column.kind == "binary":
        return rf"""'"\\x' || hex({name}) || '"'"""
    if column.kind in ("text", "other"):
        return rf"""'"' || replace(replace({canonical_text(name, column)}, '\', '\\'), '"', '\"') || '"'"""
    return name


class PostgresTransaction(Transaction):
    """The server remembers which transactions committed, so no table of receipts is needed."""

    def __init__(self, database: Database) -> None:
        """Under a stricter default, a DELETE would not see the rows of a writer that it had waited for."""
        super().__init__(database)
        database.execute("set transaction isolation level read committed")

    @cached_property
    def receipt(self) -> str:
        number = str(self.database.execute("select txid_current()").scalar())
        # After a crash the server gives out again any number that it had not yet logged, and another
        # commit would pass for ours. A later transaction that writes gets the log past this number.
        try:
            with self.database.engine.begin() as other:
                other.exec_driver_sql("set local synchronous_commit = local")
                other.exec_driver_sql("select lo_unlink(lo_create(0))")
        except sa.exc.DBAPIError:
            return ""
        return number

    @staticmethod
    def was_committed(database: Database, receipt: str) -> bool | None:
        if not receipt:
            return None
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            status = database.execute(f"select txid_status({int(receipt)})").scalar()
            if status != "in progress" or time.monotonic() > deadline:
                return {"committed": True, "aborted": False}.get(cast("str", status))
            time.sleep(0.05)

    def _begin(self) -> None:
        self.database.begin_writing()
        self.database.execute("savepoint workbench_start")

    def _roll_back(self) -> None:
        """The transaction keeps its number, which may be on record already."""
        self.database.execute("rollback to savepoint workbench_start")

    def _expect_triggers(self) -> None:
        """Any row can be looked up again, so none need be written twice."""
        self._triggered = True

    def _prepare_receipt(self) -> str:
        return ""

    def _write_receipt(self) -> None:
        """COMMIT of a transaction that has failed rolls it back without an error; this raises one."""
        self.database.execute("select 1")
