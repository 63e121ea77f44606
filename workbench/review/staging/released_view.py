"""The rule for which staging rows are released, and the SQL view that applies it for a load.

The view reads `<table>_outcomes`, a copy of the store's. `released()` runs the same query in DuckDB.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.review.staging.schema import Shape, declared_table, released_name, table_named
from workbench.review.staging.seals import record_name, seal

Sealed = Mapping[int | str, Sequence[str]]
"""For each collected job run, oldest first, the data columns that its seals cover."""
NAME, SEAL = "released_name", "released_seal"


def released(rows: Callable[[str], sa.FromClause], outcomes: sa.FromClause) -> sa.Select[Any]:
    """A row is released if it has an outcome, is there once and unchanged, and so is the rest of its entity.

    `rows` gives the staging rows under an alias, each with its `NAME` and `SEAL`.
    """
    every = rows("every_row")
    twice = sa.select(every.c[NAME]).group_by(every.c[NAME]).having(sa.func.count() > sa.literal_column("1"))

    def unchanged(alias: str) -> tuple[sa.FromClause, sa.FromClause, sa.Join, sa.ColumnElement[bool]]:
        row, outcome, repeated = rows(f"{alias}_row"), outcomes.alias(alias), twice.subquery(f"{alias}_twice")
        joined = row.join(outcome, outcome.c.seal == row.c[SEAL])
        once = repeated.c[NAME].is_(None)
        return row, outcome, joined.outerjoin(repeated, repeated.c[NAME] == row.c[NAME]), once

    _, member, joined, once = unchanged("member")
    whole = (
        sa.select(member.c.cluster)
        .select_from(joined)
        .where(once, member.c.cluster.is_not(None))
        .group_by(member.c.cluster)
        .having(sa.func.count() == sa.func.max(member.c.size))
        .subquery("whole")
    )
    row, outcome, joined, once = unchanged("decided")
    added = [column for column in outcome.c if column.name in ("outcome", "entity_id")]
    return (
        sa.select(*(column for column in row.c if column.name not in (NAME, SEAL)), *added)
        .select_from(joined.outerjoin(whole, whole.c.cluster == outcome.c.cluster))
        .where(once, outcome.c.cluster.is_(None) | whole.c.cluster.is_not(None))
    )


def make_view(connection: sa.Connection, shape: Shape, sealed: Sealed, *, replace: bool = True) -> None:
    """Replaced in place where the database allows, so that its grants and the views on top of it stay."""
    schema, _, name = f"{shape.names.table}_released".rpartition(".")
    inspector = sa.inspect(connection)
    exists = name in inspector.get_view_names(schema or None)
    if exists and not replace:
        return
    _declared_outcomes(shape).create(connection, checkfirst=True)
    query = released(lambda alias: _sealed_rows(shape, sealed).subquery(alias), shape.outcomes)
    if exists and shape.dialect == "postgresql":
        # PostgreSQL adds a view's new columns only at the end.
        places = {column["name"]: n for n, column in enumerate(inspector.get_columns(name, schema or None))}
        columns = sorted(query.selected_columns, key=lambda column: places.get(column.name, len(places)))
        query = query.with_only_columns(*columns)
    sql = str(query.compile(connection, compile_kwargs={"literal_binds": True}))
    if shape.dialect == "sqlite":
        # This keeps a load's filter outside. SQLite would take a job run for ten rows, and scan for each.
        sql += " limit -1"
    # Databases rewrite a view's SQL, but keep its aliases, so one of them says which SQL it was made from.
    version = f"v{zlib.crc32(sql.encode()):08x}"
    if exists and version in inspector.get_view_definition(name, schema or None):
        return
    view, in_place = _quoted(connection, shape, "released"), shape.dialect in ("postgresql", "mysql")
    if exists and not in_place:
        connection.exec_driver_sql(f"drop view {view}")
    create = "create or replace" if in_place else "create"
    connection.exec_driver_sql(f"{create} view {view} as select * from ({sql}) {version}")
    for replaced in ("collected", "collected_ids"):  # What the view of format 0003 read.
        if inspector.has_table(f"{shape.table.name}_{replaced}", schema or None):
            connection.exec_driver_sql(f"drop table {_quoted(connection, shape, replaced)}")


@contextmanager
def view_dropped(connection: sa.Connection, shape: Shape, sealed: Sealed, why: str) -> Iterator[None]:
    """PostgreSQL changes no column's type under a view. The view comes back with its grants."""
    view = _quoted(connection, shape, "released")
    grants = """select privilege_type, coalesce(nullif(grantee, 0)::regrole::text, 'public'), is_grantable
                from pg_class, aclexplode(relacl) where oid = to_regclass(:view)"""
    granted = connection.execute(sa.text(grants), {"view": view}).all()
    try:
        connection.exec_driver_sql(f"drop view if exists {view}")
    except sa.exc.InternalError:
        raise WorkbenchError(
            f"{why}, which PostgreSQL refuses while a view of yours reads {view}. Nothing was published. "
            "Give the column its earlier type, or drop your view and make it again afterwards."
        ) from None
    yield
    make_view(connection, Shape(connection, shape.names), sealed)
    for privilege, role, passes_on in granted:
        connection.exec_driver_sql(f"grant {privilege} on {view} to {role}{' with grant option' * passes_on}")


def _sealed_rows(shape: Shape, sealed: Sealed) -> sa.Select[Any]:
    newest = next(reversed(list(sealed.values())), ())
    others: dict[tuple[str, ...], list[object]] = {}
    for job_run_id, columns in sealed.items():
        if columns != newest:
            others.setdefault(tuple(columns), []).append(shape.bound(shape.run, job_run_id))
    cases = [(shape.run.in_(runs), seal(shape, columns)) for columns, runs in others.items()]
    its_seal = sa.case(*cases, else_=seal(shape, newest)) if cases else seal(shape, newest)
    data = (column.label(released_name(column.name)) for column in shape.table.c)
    return sa.select(*data, shape.exact(record_name(shape)).label(NAME), shape.exact(its_seal).label(SEAL))


def _declared_outcomes(shape: Shape) -> sa.Table:
    kind, stem = shape.types[shape.run.name], f"outcomes_{zlib.crc32(shape.outcomes.name.encode()):08x}"
    is_mysql, grouped = shape.dialect == "mysql", sa.text("group_number is not null")
    return declared_table(
        f"{shape.names.table}_outcomes",
        sa.Column("job_run_id", sa.Text() if isinstance(kind, sa.types.NullType) else kind),
        sa.Column("group_number", sa.BigInteger),
        sa.Column("cluster", sa.String(60)),
        sa.Column("size", sa.Integer),
        sa.Column("outcome", sa.Text),
        sa.Column("seal", sa.VARBINARY(32) if is_mysql else sa.Text),
        sa.Index(f"{stem}_group", "group_number", sqlite_where=grouped, postgresql_where=grouped),
        # MySQL has no hash join to fall back on.
        *([sa.Index(f"{stem}_seal", "seal")] if is_mysql else []),
    )


def _quoted(connection: sa.Connection, shape: Shape, suffix: str) -> str:
    table = table_named(f"{shape.names.table}_{suffix}", [])
    return connection.dialect.identifier_preparer.format_table(table)
