"""SQLite: any value in any column, no decimal type, and one writer at a time."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.column_types import INSTANT, Declared, made_as
from workbench.connectors.databases.database import CASCADES, Database
from workbench.connectors.databases.decimals import FLOAT_DIGITS, decimal_type
from workbench.engine.canonical import canonical_text
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import Session
from workbench.engine.types import Column

_TYPES = {
    "BOOL": "BOOLEAN",
    "TIMESTAMPTZ|WITH TIME ZONE": INSTANT,
    "DATETIME|TIMESTAMP": "TIMESTAMP",
    "^DATE": "DATE",
    "^TIME": "TIME",
    "INT(EGER|[248])?\\b": "BIGINT",
    "CHAR|CLOB|TEXT": "VARCHAR",
    "BLOB": "BLOB",
    "REAL|FLOA|DOUB": "DOUBLE",
}


class _Spelt(sa.types.UserDefinedType[Any]):
    cache_ok = True

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def get_col_spec(self, **_: Any) -> str:
        return self.spelling


class Sqlite(Database):
    title = "SQLite"
    strict_types = False
    needs_cursor = False
    undoes_ddl = True
    locks_out_others = True
    matches_patterns = True
    sqlglot_dialect = "sqlite"

    @property
    def identity(self) -> tuple[object, ...]:
        return (Path(self.engine.url.database or "").resolve(),)

    def constant(self, value: object) -> str:
        """Times are text, spelt as `outgoing` spells them."""
        if isinstance(value, datetime):
            moment = value.astimezone(UTC) if value.tzinfo else value
            clock = f"{moment:%Y-%m-%d %H:%M:%S.%f}".rstrip("0").rstrip(".")
            value = clock + ("+00:00" if value.tzinfo else "")
        return super().constant(value)

    def begin_reading(self) -> None:
        """Each SELECT is its own snapshot. A longer one would keep this run's targets from committing."""
        self.execute("pragma query_only = on")

    def begin_writing(self) -> None:
        self.execute("pragma foreign_keys = on")
        self.execute("begin immediate")

    def fetch(self, result: sa.CursorResult[Any], size: int) -> Sequence[Sequence[Any]]:
        """The driver's own tuples: making SQLAlchemy's rows of them takes half as long again."""
        return result.cursor.fetchmany(size)

    def declared(self, place: Place) -> list[Declared]:
        columns = self.execute(
            f"select name, type from pragma_table_xinfo({literal(place.name)}) where hidden <> 1"
        )
        return [_declared(each.name, each.type.upper()) for each in columns]

    def declared_in_query(self, sql: str) -> Sequence[Declared]:
        """Only a view tells the declared types of a query's columns."""
        self.execute("pragma query_only = off")
        try:
            self.execute(f"create temp view workbench_query as {sql}")
            return self.declared(Place("workbench_query"))
        finally:
            self.execute("drop view if exists temp.workbench_query")
            self.begin_reading()

    def made_as(self, session: Session, relation: str, column: Column) -> sa.types.TypeEngine[Any]:
        """A DECIMAL is kept as a float, so one that needs more digits gets a type with TEXT in it."""
        usual = made_as(column)
        if column.kind == "instant":
            return _Spelt("TIMESTAMPTZ")
        if isinstance(usual, sa.Numeric) and (usual.precision or 0) > FLOAT_DIGITS:
            digits = (
                f"strlen(ltrim(replace({canonical_text(identifier(column.name), column)}, '.', ''), '-0'))"
            )
            if session.value(f"select max({digits}) > {FLOAT_DIGITS} from {relation}"):
                return _Spelt(f"DECIMAL_TEXT({usual.precision}, {usual.scale})")
        return usual

    def outgoing(self, column: Column) -> str:
        name = identifier(column.name)
        if column.kind == "instant":
            return f"{name}::timestamp::varchar || '+00:00'"
        if column.kind in ("date", "time", "timestamp"):
            return f"{name}::varchar"
        if isinstance(made_as(column), sa.Numeric) and column.kind != "float":
            return canonical_text(name, column)
        return super().outgoing(column)

    def rows_before(self, place: Place, given: Collection[str]) -> int:
        last = self._last_rowid(place, given)
        return self.count(place) if last is None else last

    def newer_rows(self, place: Place, given: Collection[str], rows_before: int, receipt: str) -> str:
        return "" if self._last_rowid(place, given) is None else f"_rowid_ > {rows_before}"

    def note_new_rows(self, place: Place, given: Collection[str], name: str) -> str:
        """By their rowid, which is far faster than RETURNING."""
        if (last := self._last_rowid(place, given)) is not None:
            return f"_rowid_ > {last}"
        if not self._has_rowid(place):
            return ""
        self.execute(f"create temp table {name} (id integer primary key)")
        self.execute(
            f"create temp trigger {name}_noting after insert on {self.relation(place)} "
            f"begin insert into {name} values (new._rowid_); end"
        )
        return f"_rowid_ in {name}"

    def _last_rowid(self, place: Place, given: Collection[str]) -> int | None:
        """None unless new rows get higher ones. They do not if a key gives the number, or if they run out."""
        key = [each.name.casefold() for each in self.primary_key(place)]
        if not self._has_rowid(place) or (len(key) == 1 and key[0] in map(str.casefold, given)):
            return None
        last: int = self.execute(f"select coalesce(max(_rowid_), 0) from {self.relation(place)}").scalar_one()
        return last if last < 2**62 else None

    def _has_rowid(self, place: Place) -> bool:
        """A virtual table has no root page."""
        root = f"select rootpage from sqlite_master where type = 'table' and name = {literal(place.name)}"
        if not self.execute(root).scalar() or any(x.name.lower() == "_rowid_" for x in self.declared(place)):
            return False
        try:
            self.execute(f"select _rowid_ from {self.relation(place)} limit 0")
        except sa.exc.OperationalError:  # A table WITHOUT ROWID.
            return False
        return True

    def temporary(self, name: str, like: Place, columns: Sequence[str], key: Sequence[str]) -> Place:
        self.execute(
            f"create temp table {name} as select {self.quoted(*columns)} from {self.relation(like)} limit 0"
        )
        return Place(name)

    def mixes_types(self, place: Place, name: str, where: str) -> bool:
        value, rows = self.quoted(name), f"from {self.relation(place)} where {where}"
        other = f"{value} not in (select {value} {rows} and {value} is not null)"
        text = f"cast({value} as text)"
        return bool(self.count(place, f"{other} and {text} in (select {text} {rows})"))

    def has_triggers(self, place: Place, updates: bool) -> bool:
        """ON CONFLICT acts like one: a row may be skipped, or push out one that was returned before."""
        made = self.execute(
            f"select type, sql from sqlite_master where tbl_name = {literal(place.name)} collate nocase"
        ).all()
        return any(
            each.type == "trigger" or re.search(r"conflict\s+(replace|ignore)", each.sql or "", re.IGNORECASE)
            for each in made
        )

    def dependants(self, place: Place) -> list[str]:
        name = literal(place.name)
        found = self.execute(
            "select distinct tables.name "
            "from sqlite_master as tables, pragma_foreign_key_list(tables.name) as keys "
            f'where keys."table" = {name} collate nocase '
            f"and tables.name <> {name} and on_delete in {CASCADES}"
        )
        return list(found.scalars())


def _declared(name: str, spelling: str) -> Declared:
    makes_numbers = bool(spelling) and not re.search("CHAR|CLOB|TEXT|BLOB", spelling)
    if decimal := re.match(r"(?:DEC|NUMERIC|MONEY)\w*\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+))?)?", spelling):
        return Declared(name, decimal_type(int(decimal[1] or 0), int(decimal[2] or 0)), False, makes_numbers)
    found = next((ours for pattern, ours in _TYPES.items() if re.search(pattern, spelling)), "")
    return Declared(name, found, bool(re.fullmatch(r"N?CHAR(ACTER)?\s*\(.*", spelling)), makes_numbers)
