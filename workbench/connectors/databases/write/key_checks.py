"""Checks that a table keeps codes and keys as given, so that a load finds its old rows and no others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import sqlalchemy as sa

from workbench.connectors.databases.column_types import Declared, untyped
from workbench.connectors.databases.decimals import ANY_DECIMAL, FLOAT_DIGITS
from workbench.connectors.databases.options import TableOptions
from workbench.connectors.databases.read.stream import fetched, stream
from workbench.connectors.databases.write.inserter import Inserter
from workbench.connectors.databases.write.upserter import Upserter
from workbench.connectors.files.types.casts import PLAIN_NUMBER, changed_by_cast
from workbench.connectors.files.types.column_parser import matches
from workbench.connectors.modes import picks_rows, require_spelling_kept
from workbench.connectors.spellings import PLAIN_INTEGER, Picker, require_one_spelling
from workbench.engine.quoting import identifier
from workbench.engine.types import MOMENTS, NUMERIC, Column
from workbench.errors import WorkbenchError

TYPED_BY_FIRST_LOAD = "Made by Steward Workbench, with the types of its first load"
"""The comment on such a table. Nobody chose its types, so nobody meant it to round a later load."""


class KeyChecks:
    def __init__(
        self, inserter: Inserter, rows: str, given: Sequence[Column], key: Sequence[str], target: TableOptions
    ) -> None:
        self._inserter, self._rows, self._is_key, self._target = inserter, rows, bool(key), target.describe()
        self._database, self._session = inserter.database, inserter.context.session
        self._pairs = list(zip(given, inserter.into, strict=True))
        self._picking = [pair for pair in self._pairs if picks_rows(pair[0].name, key, target.where or "")]
        """The columns of the key or of where=, as the rows and the table have them."""

    def before_load(self) -> None:
        """For when the rows that are replaced have gone, and the new ones have not come."""
        for given, held in self._pairs:
            if given.kind == "text" and (held.makes_numbers or held.column.kind in NUMERIC):
                self._refuse(given, matches(f"{identifier(given.name)}::varchar", "0[0-9]+"))
            may_round = held.column.kind in ("integer", "decimal", "date") and held.type != given.type
            if may_round and self._is_typed_by_first_load:
                self._require_kept_by_type(given, held)
        pickers = []
        for given, held in self._picking:
            written = f"({self._database.outgoing(given)})::varchar"
            if self._is_key and held.type:
                require_spelling_kept(given, held.column, self._target)
                self._require_kept_by_type(given, held)
            if held.makes_numbers and given.kind in ("text", "integer", "decimal"):
                self._refuse(given, _is_too_long_for_sqlite(written, held))
            is_lax = not (self._database.strict_types or {given.kind, held.column.kind} <= NUMERIC)
            pickers.append(Picker(given, held.column, written, is_lax or held.column.kind == "text"))
        require_one_spelling(self._session, self._rows, pickers, self._held, self._target, self._is_key)

    def after_load(self) -> None:
        inserter = self._inserter
        for given, held in self._picking:
            if not held.type and self._database.mixes_types(inserter.place, held.name, inserter.where):
                raise WorkbenchError(
                    f"{self._target} writes {held.name} another way, so its old rows would "
                    "stay beside the new. Give it the table's type, with a cast in a step."
                )
            has_seconds = self._database.strict_types and held.column.kind in ("timestamp", "instant", "time")
            if has_seconds and isinstance(inserter, Upserter):
                # Only stored values show how much of a second a column keeps.
                moment = f"try_cast({identifier(given.name)} as {held.type})"
                has_fraction = f"microsecond({moment}) % 1000000 <> 0"
                if self._session.has_rows(f"(from {self._rows} where {has_fraction})"):
                    stored = stream(self._session, self._database, inserter.keys, [held]).relation
                    self._refuse(given, f"{has_fraction} and {moment} not in (from {stored})")

    @cached_property
    def _is_typed_by_first_load(self) -> bool:
        place, connection = self._inserter.place, self._database.connection
        return connection.dialect.supports_comments and (
            sa.inspect(connection).get_table_comment(place.name, place.schema)["text"] == TYPED_BY_FIRST_LOAD
        )

    def _require_kept_by_type(self, given: Column, held: Declared) -> None:
        if self._database.strict_types:
            converts = held.column.kind in (*NUMERIC, *MOMENTS)
        else:
            converts = held.column.kind in NUMERIC and given.kind == "text"
        if converts and held.type not in (given.type, ANY_DECIMAL):
            self._refuse(given, changed_by_cast(given, held.column))

    def _refuse(self, given: Column, is_changed: str) -> None:
        first = f"select min({identifier(given.name)}::varchar) from {self._rows} where {is_changed}"
        if value := self._session.value(first):
            raise WorkbenchError(
                f"The column {given.name} of {self._target} would take {value!r} for another value. "
                "Change the column's type, or cast the value in a step if that is meant."
            )

    def _held(self, names: Sequence[str], usual: str) -> str:
        texts = [replace(held, type="VARCHAR") for _, held in self._picking if held.name in names]
        columns = list(untyped(self._inserter.place, texts).columns)
        select, text = sa.select(*columns).distinct(), sa.cast(columns[0], sa.Text)
        if usual and self._database.matches_patterns:
            select = select.where(~(text.regexp_match(usual) if usual == PLAIN_INTEGER else text.like(usual)))
        result = self._database.connection.execute(select)
        return fetched(self._session, self._database, result, texts).relation


def _is_too_long_for_sqlite(text: str, held: Declared) -> str:
    digits = f"strlen(trim(regexp_replace({text}, '[eE].*|[^0-9]', '', 'g'), '0'))"
    is_integer = f"{matches(text, PLAIN_INTEGER)} and try_cast({text} as bigint) is not null"
    return (
        f"strlen({text}) > {FLOAT_DIGITS} and {matches(text, PLAIN_NUMBER)} and {digits} > {FLOAT_DIGITS} "
        f"and not ({is_integer} and {held.column.kind != 'float'})"
    )
