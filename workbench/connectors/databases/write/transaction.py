"""One transaction for a run's loads into one database, so that a child table sees its parent's new rows."""

from __future__ import annotations

import uuid
from contextlib import suppress
from datetime import UTC, datetime

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import RECEIPTS, Place
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.write.table_writer import TableWriter
from workbench.errors import WorkbenchError

_RECEIPTS = sa.Table(
    RECEIPTS,
    sa.MetaData(),
    sa.Column("receipt", sa.String(32), primary_key=True),
    sa.Column("published_at", sa.String(32)),
    mysql_engine="InnoDB",
)


class Transaction:
    """Its receipt is a row that commits with the loads. It is empty if the login may not keep such rows."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.loads: list[TableWriter] = []
        self._written: list[TableWriter] = []
        self._made: list[Place] = []
        self._audited: dict[TableWriter, object] = {}
        self._begun = self._triggered = self._committed = False
        self._receipt = self._prepare_receipt()

    @property
    def receipt(self) -> str:
        return self._receipt

    @staticmethod
    def was_committed(database: Database, receipt: str) -> bool | None:
        if not receipt:
            return None
        # The lock waits for a commit that is still on its way.
        found = _RECEIPTS.select().where(_RECEIPTS.c.receipt == receipt).with_for_update()
        return database.connection.execute(found).first() is not None

    def add(self, load: TableWriter) -> None:
        if any(load.place == other.place for other in self.loads):
            raise WorkbenchError(f"Two targets write {load.place}. Join their rows in a step.")
        if not load.place.exists and not self.database.undoes_ddl:
            self._undo()
            load.create()
            self.database.connection.commit()
            self._made.append(load.place)
        if load.place.exists and not self._triggered and self.database.has_triggers(load.place, load.updates):
            self._expect_triggers()
        self.loads.append(load)
        self._write_pending()

    def unlock(self) -> None:
        """Where the transaction keeps readers out, it is undone for now, and made again at the commit."""
        if self.database.locks_out_others and self._written and not self._committed:
            for each in self.loads:
                each.written.load()
            self._undo()

    def commit(self) -> None:
        if not self._committed:
            if not self._written:
                self._write_again()
            self._write_receipt()
            # From here on the tables may hold the rows, even if the server's answer never comes.
            self._made.clear()
            self.database.connection.commit()
            self._committed = True

    def discard(self) -> None:
        """Drops the tables made for loads that were never published."""
        with suppress(WorkbenchError), self.database.errors():
            while self._made:
                self._undo()
                self._made.pop().table().drop(self.database.connection)
                self.database.connection.commit()

    def _write_pending(self) -> None:
        if not self._begun:
            self._begin()
            self._begun = True
        for load in self.loads[len(self._written) :]:
            if not load.place.exists and self.database.undoes_ddl:
                load.create()
            load.write(self._triggered)
            self._written.append(load)
        if self._triggered:
            for load in self.loads:
                load.read_back()

    def _expect_triggers(self) -> None:
        """Earlier loads are written again, this time so that their rows can be found afterwards."""
        self._triggered = True
        self._undo()

    def _note_audited(self) -> None:
        if self._triggered and not self._audited:
            self._audited = {load: load.fingerprint() for load in self.loads}

    def _write_again(self) -> None:
        self._note_audited()
        self._write_pending()
        for load in self.loads:
            if self._triggered and load.fingerprint() != self._audited[load]:
                raise WorkbenchError(
                    f"A trigger stored other rows than were audited in {load.place}. "
                    "Run again, or leave out of the audit any column that it sets anew each time."
                )

    def _undo(self) -> None:
        self._roll_back()
        self._written, self._begun = [], False

    def _begin(self) -> None:
        self.database.begin_writing()

    def _roll_back(self) -> None:
        self.database.connection.rollback()

    def _prepare_receipt(self) -> str:
        connection, receipt = self.database.connection, uuid.uuid4().hex
        try:
            _RECEIPTS.create(connection, checkfirst=True)
            connection.commit()
            connection.execute(_RECEIPTS.insert().values(receipt=receipt))
        except sa.exc.DBAPIError as error:
            # SQLite has no grants, so there the loads would fail too.
            if error.connection_invalidated or self.database.locks_out_others:
                raise
            receipt = ""
        connection.rollback()
        return receipt

    def _write_receipt(self) -> None:
        if self._receipt:
            now = datetime.now(UTC).isoformat(timespec="seconds")
            self.database.connection.execute(
                _RECEIPTS.insert().values(receipt=self._receipt, published_at=now)
            )
