"""Adding what a matcher's plain table lacks for a review, and keeping results out of its data columns."""

from __future__ import annotations

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import table_names
from workbench.errors import WorkbenchError, unknown
from workbench.review.model.record import comparable
from workbench.review.model.staging import Staging
from workbench.review.staging.schema import column_types, declared_table, find_name, table_named
from workbench.review.staging.tables import StagingTables

ADDABLE = ("source_system", "job_run_id", "match_review_result")
_USUAL = Staging("")
_LOOKED_AT = 20


def add_column(engine: sa.Engine, table: str, name: str) -> None:
    """The rows that are there get the table's name as their source, job run 1, and no result."""
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    if name not in ADDABLE:
        raise unknown("column to add", name, ADDABLE)
    if name in map(str.casefold, column_types(engine, table)):
        raise WorkbenchError(f"{table} already has a column {name}. Choose it.")
    schema, _, bare = table.rpartition(".")
    kind = sa.Integer() if name == "job_run_id" else sa.String(100)
    column: sa.Column[object] = sa.Column(
        name, kind, server_default=bare[:100] if name == "source_system" else None
    )
    with engine.begin() as connection:
        Operations(MigrationContext.configure(connection)).add_column(bare, column, schema=schema or None)
        # With no default, so that later rows do not slip into a job run that is already collected.
        if name == "job_run_id":
            connection.execute(table_named(table, [name]).update().values({name: 1}))


def add_job_table(engine: sa.Engine, table: str, run_column: str) -> str:
    """In which each of the table's job runs is ready. Gives its name."""
    name, types = f"{table}_status", column_types(engine, table)
    if name.casefold() in map(str.casefold, table_names(engine)):
        raise WorkbenchError(f"There is already a table {name}. Choose it as the job table.")
    run_column = find_name(run_column, list(types), table)
    kind = sa.String(100) if isinstance(types[run_column], sa.types.NullType) else types[run_column]
    columns = sa.Column(_USUAL.job_run_id, kind), sa.Column(_USUAL.status, sa.String(20))
    jobs = declared_table(name, *columns)
    run = table_named(table, [run_column]).c[run_column]
    with engine.begin() as connection:
        jobs.create(connection)
        ready = sa.select(run, sa.literal(_USUAL.ready)).where(run.is_not(None)).distinct()
        connection.execute(jobs.insert().from_select(jobs.c.keys(), ready))
    return name


def check_result_column(tables: StagingTables, pending: str | int | None) -> None:
    """Unless its name says what it is for, it may hold only our codes, and none in a run to be reviewed."""
    shape = tables.shape
    if shape.code.name.casefold() == _USUAL.match_review_result:
        return
    filled = sa.select(shape.code).where(~shape.is_blank(shape.code)).distinct().limit(_LOOKED_AT)
    with tables.read() as connection:
        unreviewed = shape.run.in_([shape.bound(shape.run, run) for run in shape.ready_runs(connection)])
        anywhere, to_come = (
            {comparable(value).strip() for value in connection.execute(query).scalars()}
            for query in (filled, filled.where(unreviewed))
        )
    if data := (anywhere - set(map(str, tables.names.codes.values())) | to_come) - {"", str(pending)}:
        raise WorkbenchError(
            f"{shape.code.name} holds data, such as {min(data)[:40]!r}, and decisions would overwrite it. "
            "Choose an empty column for the result, or add one."
        )
