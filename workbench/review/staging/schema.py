"""The columns of a staging table and its job table, and SQL that allows for how they are really typed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import table_names
from workbench.errors import WorkbenchError, unknown
from workbench.review.model.record import as_number, comparable, same_word
from workbench.review.model.staging import ROLES, Staging
from workbench.store.datastores import database_errors

_OUTCOME_COLUMNS = ("job_run_id", "group_number", "cluster", "size", "outcome", "seal")
_FEW = 50
_NUMERAL = r"^\s*[-+]?([0-9]{1,18}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?0?[0-9])?\s*$"


class AsGiven(sa.types.UserDefinedType[Any]):
    """Values go to the driver and come back untouched, and the database converts them."""

    cache_ok = True

    def literal_processor(self, dialect: sa.Dialect) -> Any:
        string: Any = sa.String()
        as_text = string.literal_processor(dialect)
        return lambda value: as_text(value) if isinstance(value, str) else str(value)


def table_named(name: str, columns: Sequence[str]) -> sa.TableClause:
    schema, _, table = name.rpartition(".")
    return sa.table(table, *(sa.column(column, AsGiven()) for column in columns), schema=schema or None)


def declared_table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    """One that can be created."""
    schema, _, table = name.rpartition(".")
    return sa.Table(table, sa.MetaData(), *parts, schema=schema or None)


def column_types(database: sa.Engine | sa.Connection, name: str) -> dict[str, sa.types.TypeEngine[Any]]:
    schema, _, table = name.rpartition(".")
    with database_errors(database.engine):
        try:
            return {c["name"]: c["type"] for c in sa.inspect(database).get_columns(table, schema or None)}
        except sa.exc.NoSuchTableError:
            raise unknown("table", name, table_names(database.engine), "the database") from None


def find_name(name: str, names: Sequence[str], table: str, hint: str = "") -> str:
    """As the database spells it."""
    found = name if name in names else next((n for n in names if n.casefold() == name.casefold()), None)
    if found is None:
        raise WorkbenchError(f"{unknown('column', name, names, table)}{hint}")
    return found


def released_name(column: str) -> str:
    """A staging column makes way for the two that released rows gain."""
    return f"staging_{column}" if column.casefold() in ("outcome", "entity_id") else column


class Shape:
    """The tables' columns as they are now."""

    def __init__(self, database: sa.Engine | sa.Connection, names: Staging) -> None:
        self.dialect = database.dialect.name.replace("mariadb", "mysql")
        self.names, self.enforces_types = names, self.dialect != "sqlite"
        self._collates = self.dialect == "mysql"
        self.types = column_types(database, names.table)
        self.table = table_named(names.table, list(self.types))
        self.roles = [self._role(role) for role in ROLES]
        self.id, self.source, self.run, self.number, self.rank, self.score, self.code = self.roles
        self.data = [name for name in self.types if name not in {column.name for column in self.roles}]
        self.outcomes = table_named(f"{names.table}_outcomes", _OUTCOME_COLUMNS)
        job_columns = list(column_types(database, names.job_table))
        self.jobs = table_named(names.job_table, job_columns)
        same_name = names.job_run_id.casefold() in map(str.casefold, job_columns)
        run = names.job_table_run_id or (names.job_run_id if same_name else "job_run_id")
        self.job_run, self.status = (
            self.jobs.c[find_name(name, job_columns, names.job_table, _remap(option))]
            for name, option in ((run, "job_table_run_id"), (names.status, "status"))
        )

    def _role(self, role: str) -> sa.ColumnClause[Any]:
        return self.table.c[
            find_name(getattr(self.names, role), list(self.types), self.names.table, _remap(role))
        ]

    def is_text(self, column: sa.ColumnClause[Any]) -> bool:
        return isinstance(self.types[column.name], sa.String | sa.types.NullType)

    def as_number(self, column: sa.ColumnClause[Any]) -> sa.ColumnElement[Any]:
        """A table loaded from CSV often has numbers as text, and '' or a word for none."""
        if not self.is_text(column):
            return column
        numeral: sa.ColumnElement[Any] = sa.func.nullif(column, "")
        if self.dialect == "postgresql":
            numeral = sa.case((column.regexp_match(_NUMERAL), column))
        return sa.cast(numeral, sa.Numeric(28, 8))

    def numbered(self, numbers: Sequence[int]) -> sa.ColumnElement[bool]:
        """Many numbers are written out, as binding thousands takes longer than the statement."""
        if len(numbers) <= _FEW:
            return self.as_number(self.number).in_([sa.literal(number, sa.BigInteger) for number in numbers])
        written = ", ".join(f"{number:d}" for number in numbers)
        return self.as_number(self.number).bool_op("in")(sa.literal_column(f"({written})"))

    def exact(self, text: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
        """MySQL's usual collations take a for A and e for é, and two of them cannot be compared."""
        return sa.cast(sa.cast(text, sa.Text), sa.LargeBinary) if self._collates else text

    def _is_exactly(self, column: sa.ColumnClause[Any], values: Sequence[Any]) -> sa.ColumnElement[bool]:
        """The plain comparison stays, for an index to serve."""
        found = column == values[0] if len(values) == 1 else column.in_(values)
        if self._collates and self.is_text(column) and None not in values:
            return found & self.exact(column).in_([value.encode() for value in values])
        return found

    def is_record(self, source: object, ids: Sequence[Any]) -> sa.ColumnElement[bool]:
        """Any of these ids of that source, as the table holds them."""
        return self._is_exactly(self.source, [source]) & self._is_exactly(self.id, ids)

    def is_among(self, column: sa.ColumnClause[Any], texts: Sequence[str]) -> sa.ColumnElement[bool]:
        """A SQLite column of no type would never find its numbers equal to their text."""
        untyped = isinstance(self.types[column.name], sa.types.NullType)
        return sa.cast(column, sa.Text).in_(texts) if untyped else self._is_exactly(column, texts)

    def is_from(self, source: str) -> sa.ColumnElement[bool]:
        return self.is_among(self.source, [source]) if source else self.is_blank(self.source)

    def is_blank(self, column: sa.ColumnClause[Any]) -> sa.ColumnElement[bool]:
        return column.is_(None) | (column == "") if self.is_text(column) else column.is_(None)

    def is_plain(self) -> sa.ColumnElement[bool]:
        """A row with no group and no code, as most are."""
        return self.is_blank(self.number) & self.is_blank(self.code)

    def is_master(self) -> sa.ColumnElement[bool]:
        if not self.is_text(self.rank) and (number := as_number(self.names.master_rank)) is not None:
            return self.rank == number
        return sa.func.upper(_trimmed(self.rank)) == sa.func.upper(str(self.names.master_rank))

    def numbered_as(self, texts: Sequence[str]) -> sa.ColumnElement[bool]:
        """For malformed groups, whose number may be any text."""
        return (_trimmed(self.number) if self.is_text(self.number) else self.number).in_(texts)

    def bound(self, column: sa.ColumnClause[Any], value: object) -> object:
        """The value as this column takes it."""
        return str(value) if value is not None and isinstance(self.types[column.name], sa.String) else value

    def in_run(self, job_run_id: int | str) -> sa.ColumnElement[bool]:
        return self.run == self.bound(self.run, job_run_id)

    def select(self, data: Sequence[str]) -> sa.Select[Any]:
        """Rows in the order of `Row`. A data column that has been dropped reads as NULL."""
        fixed = [column for column in self.roles if column is not self.run]
        return sa.select(*fixed, *(self.table.c.get(name, sa.null().label(name)) for name in data))

    def run_name(self, value: object) -> int | str:
        """A whole number, unless both tables hold it as text."""
        written = comparable(value)
        is_text = isinstance(value, str) and self.is_text(self.run)
        whole = not (is_text or written.partition(".")[2].strip("0"))
        return number if whole and (number := as_number(written)) is not None else written

    def staged_runs(self, connection: sa.Connection) -> list[int | str | None]:
        found = connection.execute(sa.select(self.run).distinct().order_by(self.run)).scalars()
        return [None if name is None else self.run_name(name) for name in found]

    def _jobs(self, connection: sa.Connection, status: str | int) -> list[tuple[Any, Any]]:
        query = sa.select(self.job_run, self.status).where(self.job_run.is_not(None)).order_by(self.job_run)
        return [(run, given) for run, given in connection.execute(query) if same_word(given, status)]

    def ready_runs(self, connection: sa.Connection) -> list[int | str]:
        return list(dict.fromkeys(self.run_name(run) for run, _ in self._jobs(connection, self.names.ready)))

    def set_status(self, connection: sa.Connection, job_run_id: int | str, *, finished: bool) -> None:
        """A status that the job itself has moved on to is left alone."""
        names = self.names
        before, after = (names.ready, names.reviewed) if finished else (names.reviewed, names.ready)
        for run, status in self._jobs(connection, before):
            if str(self.run_name(run)) == str(job_run_id):
                this_run = self.jobs.update().where(self.job_run == run, self.status == status)
                connection.execute(this_run.values({self.status: after}))


def _trimmed(column: sa.ColumnClause[Any]) -> sa.ColumnElement[Any]:
    return sa.func.ltrim(sa.func.rtrim(sa.cast(column, sa.String(100))))


def _remap(option: str) -> str:
    return f"\nName it with wb.Staging({option}=...)."
