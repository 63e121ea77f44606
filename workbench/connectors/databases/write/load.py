"""A target's rows go into the table itself, in a transaction that commits only after the verdict."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from typing import Any

from workbench.connectors.contract import Account, Reading, Scan, Staged
from workbench.connectors.databases.write.table_writer import TableWriter
from workbench.connectors.databases.write.transaction import Transaction
from workbench.engine.types import Column


class Load(Staged):
    def __init__(self, writer: TableWriter, transaction: Transaction, loan: ExitStack) -> None:
        """Closing `loan` gives the database back."""
        super().__init__(writer.context)
        self._writer, self._transaction, self._loan = writer, transaction, loan
        self.rows_before = writer.rows_before
        self.has_zones = transaction.database.sqlglot_dialect != "mysql"

    @property
    def written(self) -> Reading:
        return self._writer.written

    @property
    def receipt(self) -> str:
        with self._transaction.database.errors():
            return self._transaction.receipt

    @property
    def types_known(self) -> bool:
        return self.written.types_known

    @property
    def types_declared(self) -> bool:
        return True

    def columns(self) -> Sequence[Column]:
        return self.written.columns()

    def load(self) -> str:
        if self._writer.audited is None:
            self._writer.audited = {each.name for each in self.columns()}
        return self.written.load()

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        self._writer.audited = {*(self._writer.audited or ()), *used}
        return self.written.aggregate(query, used)

    def account(self) -> Account:
        return self._writer.account()

    def publish(self) -> None:
        with self._transaction.database.errors():
            self._transaction.commit()

    def unlock(self) -> None:
        with self._transaction.database.errors():
            self._transaction.unlock()

    def close(self) -> None:
        self._loan.close()
