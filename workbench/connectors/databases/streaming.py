"""A source in a database with no push-down: its rows stream here, and DuckDB computes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.declared import Declared, require_distinct
from workbench.connectors.databases.landing import Landing
from workbench.engine.session import Session
from workbench.engine.types import Column

_BATCH_ROWS = 20_000


class StreamedReading(Reading):
    """`origin` is a table, or a query."""

    def __init__(self, context: Context, database: Database, origin: Place | str) -> None:
        super().__init__(context)
        self._database, self._origin = database, origin
        self._title, self._open = database.title, True
        self._loaded: Scan | None = None
        self._declared = (
            database.declared(origin) if isinstance(origin, Place) else database.declared_in_query(origin)
        )

    def columns(self) -> Sequence[Column]:
        if self._loaded or self._declared is None:
            return self._load().columns
        return [each.column for each in self._declared]

    @property
    def types_known(self) -> bool:
        # MySQL's BOOLEAN is a small integer, which may hold 2.
        vague = any(each.type in ("", "BOOLEAN") for each in self._declared or [Declared("")])
        return self._database.strict_types and not vague

    @property
    def types_declared(self) -> bool:
        return self.types_known

    def load(self) -> str:
        return self._load().relation

    def account(self) -> Account:
        return Account(f"streamed from {self._title}, computed here")

    def close(self) -> None:
        if self._open:
            self._open = False
            self._database.release()

    def _load(self) -> Scan:
        if not self._loaded:
            with self._database.awake():
                self._loaded = stream(self.context.session, self._database, self._origin, self._declared)
            self.close()
        return self._loaded


def stream(
    session: Session, database: Database, origin: Place | str, declared: Sequence[Declared] | None
) -> Scan:
    if isinstance(origin, str):
        result = database.execute(origin, stream=True)
    else:
        select = untyped(origin, declared or ()).select()
        result = database.connection.execute(select, execution_options={"stream_results": True})
    names = list(result.keys())
    if isinstance(origin, str):
        require_distinct(names, f"The query on {database.where}")
    landing = Landing(session, declared or [Declared(name) for name in names])
    for batch in result.partitions(_BATCH_ROWS):
        landing.add_rows(batch)
    return landing.finish()


def untyped(place: Place, declared: Sequence[Declared]) -> sa.Table:
    """With no types, SQLAlchemy hands values through untouched, where it would round or refuse some."""
    columns: list[sa.Column[Any]] = [
        sa.Column(each.name, key=f"c{number}") for number, each in enumerate(declared)
    ]
    return place.table(columns)
