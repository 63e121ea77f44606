"""A source in a database with no push-down: its rows stream here, and DuckDB computes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.column_types import Declared, untyped
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.read.batches import Batches
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

_FIRST_ROWS, _MOST_ROWS = 100, 20_000


@dataclass(frozen=True)
class Part:
    """What a load wrote of a table. It is read as a commit would leave it."""

    columns: Sequence[Declared]
    where: str = ""


class StreamedReading(Reading):
    """`origin` is a table, or a query. Closing `loan` gives the database back."""

    def __init__(
        self,
        context: Context,
        database: Database,
        origin: Place | str,
        loan: ExitStack,
        part: Part | None = None,
    ) -> None:
        super().__init__(context)
        self._part = part
        self._database, self._origin, self._loan = database, origin, loan
        self._audited: Scan | None = None
        self._loaded: Scan | None = None
        self._declared = (
            part.columns
            if part
            else database.declared(origin)
            if isinstance(origin, Place)
            else database.declared_in_query(origin)
        )

    def columns(self) -> Sequence[Column]:
        """After an audit, the types must no longer be a guess."""
        if self._loaded or self._declared is None or (self._audited and not self.types_known):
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

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        """A run asks once, so only the columns that are used travel. A preview asks again and again."""
        declared = self._declared or ()
        wanted = [each for each in declared if each.name in used] or declared[:1]
        is_first = not (self._loaded or self._audited or self.context.preview)
        if not (is_first and isinstance(self._origin, Place) and len(wanted) < len(declared)):
            return super().aggregate(query, used)
        self._audited = self._stream(wanted)
        return self.context.session.rows(query(self._audited))

    def account(self) -> Account:
        return Account(
            f"{'read back' if self._part else 'streamed'} from {self._database.title}, computed here"
        )

    def close(self) -> None:
        self._loan.close()

    def _load(self) -> Scan:
        if not self._loaded:
            whole = self._stream(self._declared)
            if self._audited:
                self._require_same(self._audited, whole)
            self._loaded = whole
            self.close()
        return self._loaded

    def _stream(self, declared: Sequence[Declared] | None) -> Scan:
        with self._database.in_snapshot():
            return stream(self.context.session, self._database, self._origin, declared, self._part)

    def _require_same(self, audited: Scan, whole: Scan) -> None:
        """Not every database gives both reads one snapshot."""
        then, now = (
            fingerprint(self.context.session, scan.relation, audited.columns) for scan in (audited, whole)
        )
        if then != now:
            raise WorkbenchError(
                f"{self._origin} in {self._database.where} changed after its audit. Run again."
            )


def fingerprint(session: Session, relation: str, columns: Sequence[Column]) -> object:
    values = ", ".join(["0", *(identifier(each.name) for each in columns)])
    return session.rows(f"select count(*), sum(hash({values})) from {relation}")


def stream(
    session: Session,
    database: Database,
    origin: Place | str,
    declared: Sequence[Declared] | None,
    part: Part | None = None,
) -> Scan:
    if isinstance(origin, str):
        result = database.execute(origin, stream=database.needs_cursor)
        try:
            database.check_query(result)
        except WorkbenchError:
            result.close()
            raise
        declared = declared or [Declared(name) for name in result.keys()]  # noqa: SIM118
    else:
        declared = declared or ()
        select = sa.select(*map(database.incoming, untyped(origin, declared).columns, declared))
        if part and part.where:
            select = select.where(sa.literal_column(part.where))
        result = database.connection.execute(
            database.latest(select) if part else select,
            execution_options={"stream_results": database.needs_cursor},
        )
    return fetched(session, database, result, declared)


def fetched(
    session: Session, database: Database, result: sa.CursorResult[Any], declared: Sequence[Declared]
) -> Scan:
    batches = Batches(session, declared)
    with result:
        size = _FIRST_ROWS
        while rows := database.fetch(result, size):
            # Wide rows come fewer at a time, so that memory stays bounded.
            fitting = len(rows) * database.batch_bytes // (batches.add_rows(rows) or 1)
            size = max(min(fitting, 4 * size, _MOST_ROWS), 1)
    return batches.finish()
