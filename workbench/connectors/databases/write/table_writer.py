"""Sends a target's rows to its table, and sets aside those that the table refuses."""

from __future__ import annotations

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from workbench.connectors.contract import Account, Context, Reading
from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.options import TableOptions
from workbench.connectors.databases.prefetch import prefetched
from workbench.connectors.databases.read.stream import fingerprint
from workbench.connectors.databases.write.inserter import Batch, Inserter
from workbench.connectors.databases.write.key_checks import TYPED_BY_FIRST_LOAD, KeyChecks
from workbench.connectors.databases.write.upserter import Upserter
from workbench.connectors.modes import (
    compared_as_text,
    key_held_twice,
    require_unique,
    rows_outside,
    with_midnights,
)
from workbench.connectors.overflow import PLACE, REASON, write_overflow
from workbench.engine.quoting import identifier
from workbench.engine.session import translated_errors
from workbench.engine.types import find_column
from workbench.errors import WorkbenchError, without_quoted
from workbench.store.datastores import reason_of

_POSITION = "_workbench_position"
_BATCH_ROWS = 50_000
_CELL_BYTES = 16
"""Counted for each value beside its text."""
_VERBS = {"replace": "replaced", "append": "appended", "upsert": "upserted"}
_PIECES = 8
"""A batch with a refused row is tried again in this many pieces, and so on down to the row."""


class TableWriter:
    written: Reading
    """This run's rows as the table holds them."""
    _current_inserter: Inserter
    rows_before = 0

    def __init__(
        self,
        context: Context,
        target: TableOptions,
        relation: str,
        database: Database,
        place: Place,
        inserter: type[Inserter],
    ) -> None:
        self.place, self._target, self.context, self._inserter = place, target, context, inserter
        self._database, self._session = database, context.session
        self._given = self._session.columns(relation)
        self._rows = self._session.keep(f"select row_number() over () as {_POSITION}, * from {relation}")
        self._key = (
            require_unique(self._session, self._rows, target.key, target.describe()) if target.key else []
        )
        self._where = f"({database.bound(target.where, context.variables)}\n)" if target.where else ""
        for name in (place.name, *(each.name for each in self._given)):
            database.check_name(name)
        self._errors: Account | None = None
        self.audited: set[str] | None = None
        """The columns that labels were taken from."""

    def account(self) -> Account:
        verb = _VERBS[self._target.mode or ""] + (f" where {self._target.where}" if self._where else "")
        return replace(
            self._errors or Account(), method=f"{verb} in one transaction; {self.written.account().method}"
        )

    @property
    def updates(self) -> bool:
        return bool(self._key)

    def create(self) -> None:
        parts: list[Any] = []
        for each in self._given:
            kind = self._database.made_as(self._session, self._rows, each)
            kind = self._database.made_as_key(kind) if each.name in self._key else kind
            parts.append(sa.Column(each.name, kind, autoincrement=False))
        if self._key:
            parts.append(sa.PrimaryKeyConstraint(*self._key))
        table = self.place.table(parts)
        table.comment = TYPED_BY_FIRST_LOAD
        table.create(self._database.connection)

    def write(self, triggered: bool) -> None:
        """If the transaction was undone, this runs again, with only the rows that were taken."""
        is_first = self._errors is None
        self._check_place()
        inserter = self._current_inserter = self._new_inserter(is_first, triggered)
        if self._target.mode == "replace":
            inserter.clear()
        elif self._target.appends and is_first:
            self.rows_before = self._database.rows_before(self.place, [each.name for each in self._given])
        checks = KeyChecks(inserter, self._rows, self._given, self._key, self._target)
        checks.before_load()
        outside = self._count_outside() if triggered else 0
        refused: dict[int, str] = {}
        sent = 0
        with closing(self._batches(inserter.values(self._given))) as batches:
            for batch in batches:
                self._send(inserter, batch, sent + 1, refused)
                sent += len(batch)
                if refused and not (is_first and self._target.overflow):
                    break
        if is_first:
            self._errors = self._set_aside(refused) if refused else Account()
            self.written = inserter.written()
        elif refused:
            raise WorkbenchError(
                f"{self._target.describe()} changed during the run, and now refuses a row: "
                f"{next(iter(refused.values()))!r}. Run again."
            )
        self._require_replaceable(sent - len(refused), outside, triggered)
        checks.after_load()

    def read_back(self) -> None:
        """A trigger, of this table or of another, may have changed the rows since INSERT returned them."""
        self._current_inserter.triggered = True
        self.written = self._current_inserter.written()

    def fingerprint(self) -> object:
        """It changes if a label would."""
        rows = self.written.load()
        audited = [each for each in self.written.columns() if each.name in (self.audited or ())]
        return fingerprint(self._session, rows, audited)

    def _check_place(self) -> None:
        if self.place.is_view:
            # Neither what a view did with a row, nor whether that can be undone, is known.
            raise WorkbenchError(f"{self.place} is a view. Load the table behind it.")
        self._database.check_target(self.place)
        if self._target.mode == "replace" and (others := self._database.dependants(self.place)):
            raise WorkbenchError(
                f"Replacing {self.place} would delete or change rows of {', '.join(others)}, "
                "whose foreign key cascades. Append or upsert instead."
            )

    def _new_inserter(self, is_first: bool, triggered: bool) -> Inserter:
        declared = {each.column: each for each in self._database.declared(self.place)}
        into = {
            each.name: declared[find_column(list(declared), each.name, self._target.describe())]
            for each in self._given
        }
        captures = self._target.appends and (is_first or triggered)
        common = (self.context, self._database, self.place, list(into.values()), captures, triggered)
        if self._key:
            return Upserter(*common, key=[into[name].name for name in self._key], kind=self._inserter)
        if self._where:
            typed = [column for column, each in declared.items() if each.type]
            dialect = self._database.sqlglot_dialect
            self._where = compared_as_text(self._where, typed, dialect, self._target.describe())
            if not self._database.strict_types:
                self._where = with_midnights(self._where, typed)
        return self._inserter(*common, self._where)

    def _count_outside(self) -> int:
        return (
            self._database.count(self.place, f"case when {self._where} then 1 else 0 end = 0")
            if self._where
            else 0
        )

    def _require_replaceable(self, taken: int, outside: int, triggered: bool) -> None:
        """The same load, made again, must find each of its rows. A trigger may have removed some."""
        if self._where:
            strays = (
                self._count_outside() - outside
                if triggered
                else taken - self._database.count(self.place, self._where)
            )
            if strays > 0:
                raise rows_outside(strays, self._target.describe())
        elif isinstance(self._current_inserter, Upserter):
            (stored, keys), table = self._current_inserter.counts(), self._target.describe()
            if stored > taken and not triggered:
                raise key_held_twice(table)
            if keys < taken and (keys < stored or not triggered):
                raise WorkbenchError(
                    f"{table} takes two of the rows' keys for one, by letter case or rounding. "
                    "Give each row a key of its own in a step before."
                )

    def _batches(self, values: str) -> Generator[Batch]:
        def batch(span: tuple[int, int]) -> Batch:
            between = f"{_POSITION} between {span[0]} and {span[1]}"
            with translated_errors():
                return cursor.sql(f"select {values} from {self._rows} where {between}").to_arrow_table()

        spans = self._spans()
        with self._session.connection.cursor() as cursor:
            yield from prefetched(batch, spans)

    def _spans(self) -> list[tuple[int, int]]:
        """The first and last position of each batch. A row that is larger than a batch goes alone."""
        most = self._database.batch_bytes
        sizes = [
            f"{'octet_length' if each.kind == 'binary' else 'strlen'}({identifier(each.name)}"
            f"{'' if each.kind == 'binary' else '::varchar'})"
            for each in self._given
            if each.kind in ("text", "binary", "other")
        ]
        size = f"list_sum([{', '.join([str(_CELL_BYTES * len(self._given)), *sizes])}])::bigint"
        spans = self._session.rows(
            f"""select min({_POSITION}), max({_POSITION}), max(size) from (
                select *, sum(size) over (rows unbounded preceding)::bigint // {most} as share
                from (select {_POSITION}, {size} as size from {self._rows}))
            group by share, size > {most}, ({_POSITION} - 1) // {_BATCH_ROWS} order by 1"""
        )
        self._database.check_row_size(max((span[2] for span in spans), default=0), self.place)
        return [span[:2] for span in spans]

    def _send(self, inserter: Inserter, rows: Batch, first: int, refused: dict[int, str]) -> None:
        """`first` is the position of the first of the rows."""
        if not len(rows) or (refused and not self._target.overflow):
            return
        reason = self._refusal(inserter, rows)
        if reason is not None and len(rows) == 1:
            refused[first] = reason
        elif reason is not None:
            size = math.ceil(len(rows) / _PIECES)
            for start in range(0, len(rows), size):
                self._send(inserter, rows[start : start + size], first + start, refused)

    def _refusal(self, inserter: Inserter, rows: Batch) -> str | None:
        """Inserts all of the rows, or none and says why."""
        savepoint = self._database.connection.begin_nested()
        try:
            inserter.insert(rows)
        except Exception as error:
            if not self._database.refuses_row(error):
                raise
            try:
                savepoint.rollback()
            except sa.exc.DBAPIError:
                # The database has undone the whole transaction, and the first error says why.
                raise error from None
            return reason_of(error)
        savepoint.commit()
        return None

    def _set_aside(self, refused: dict[int, str]) -> Account:
        import pyarrow as pa

        reasons = self._session.fresh_name("refused")
        self._session.connection.register(
            reasons, pa.table({_POSITION: list(refused), REASON: list(refused.values())})
        )
        own = ", ".join(f"outgoing.{identifier(each.name)}" for each in self._given)
        rows = (
            f"(select {own}, 'Row ' || {_POSITION} as {PLACE}, {reasons}.{REASON} "
            f"from {self._rows} as outgoing join {reasons} using ({_POSITION}) order by {_POSITION})"
        )
        try:
            account = write_overflow(self.context, self._target.overflow, rows, self._target.describe())
        except WorkbenchError as error:
            # The reason is the database's, or a trigger's, and may hold the row's values in any form.
            error.plain = without_quoted(str(error).replace(refused[min(refused)].rstrip("."), "refused"))
            raise
        self._session.execute(
            f"delete from {self._rows} where {_POSITION} in (select {_POSITION} from {reasons})"
        )
        return account
