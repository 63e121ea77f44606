"""Put a matcher's output into the staging table, as a new job run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.review.bulk import insert_rows
from workbench.review.evidence import evidence_table
from workbench.review.record import as_number, text
from workbench.review.tables import Shape, StagingTables, find_name, table_named

if TYPE_CHECKING:
    import pyarrow as pa

    from workbench.review.matcher_output import Output


def create_own_tables(tables: StagingTables) -> None:
    names, metadata = tables.names, sa.MetaData()
    sa.Table(
        names.table,
        metadata,
        sa.Column(names.source_record_id, sa.Text, nullable=False),
        sa.Column(names.source_system, sa.Text, nullable=False),
        sa.Column(names.job_run_id, sa.Integer, nullable=False),
        sa.Column(names.match_group_number, sa.BigInteger),
        sa.Column(names.match_group_rank, sa.Text),
        sa.Column(names.match_score, sa.Double),
        sa.Column(names.match_review_result, sa.Text),
        sa.Index(f"{names.table}_group", names.job_run_id, names.match_group_number),
        sa.Index(
            f"{names.table}_id", names.job_run_id, names.source_record_id, names.source_system, unique=True
        ),
    )
    sa.Table(
        names.job_table,
        metadata,
        sa.Column(names.job_run_id, sa.Integer, primary_key=True, autoincrement=False),
        sa.Column(names.status, sa.Text, nullable=False),
    )
    if tables.engine.dialect.name == "sqlite":
        with tables.read() as connection:
            connection.exec_driver_sql("pragma journal_mode = wal")
    with tables.write() as connection:
        metadata.create_all(connection)


def publish(tables: StagingTables, output: Output, job_run_id: int | str | None) -> int | str:
    """The rows, their evidence and the ready status commit together."""
    if tables.is_own:
        _add_columns(tables, output.data.schema)
    shape = tables.fresh_shape()
    names = [find_name(name, shape.data, shape.names.table) for name in output.data.column_names]
    evidence = evidence_table(tables)
    if output.evidence is not None:
        with tables.write() as connection:
            evidence.create(connection, checkfirst=True)
    with tables.write() as connection:
        job_run_id = _new_run(connection, shape, job_run_id)
        run = shape.bound(shape.run, job_run_id)
        fixed = [
            column.name
            for column in (shape.run, shape.id, shape.source, shape.number, shape.rank, shape.score)
        ]
        insert_rows(connection, shape.table, fixed + names, _rows(connection, run, output.roles, output.data))
        if output.evidence is not None:
            names = [column.name for column in evidence.c]
            rows = _rows(connection, str(job_run_id), output.evidence)
            insert_rows(connection, table_named(evidence.fullname, names), names, rows)
        connection.execute(
            shape.jobs.insert().values({shape.job_run: job_run_id, shape.status: shape.names.ready})
        )
    return job_run_id


def _new_run(connection: sa.Connection, shape: Shape, wanted: int | str | None) -> int | str:
    used = {
        text(name)
        for column in (shape.job_run, shape.run)
        for name in connection.execute(sa.select(column).distinct()).scalars()
    }
    if str(wanted) in used:
        raise WorkbenchError(
            f"There is already a job run {wanted}. Leave job_run_id out to get the next number."
        )
    return 1 + max((as_number(name) or 0 for name in used), default=0) if wanted is None else wanted


def _rows(connection: sa.Connection, run: object, *parts: pa.Table) -> Iterator[Sequence[Any]]:
    import pyarrow as pa

    columns = [column for part in parts for column in part.columns]
    if connection.dialect.name == "sqlite":
        # SQLite has no exact decimals and no dates, so they are kept as their text.
        as_text = (pa.types.is_decimal, pa.types.is_temporal)
        columns = [c.cast(pa.string()) if any(test(c.type) for test in as_text) else c for c in columns]
    for start in range(0, parts[0].num_rows, 50_000):
        cells = [column.slice(start, 50_000).to_pylist() for column in columns]
        yield from zip([run] * len(cells[0]), *cells, strict=True)


def _add_columns(tables: StagingTables, schema: pa.Schema) -> None:
    present = {name.casefold() for name in tables.fresh_shape().types}
    with tables.write() as connection:
        quote = connection.dialect.identifier_preparer.quote
        for column in (column for column in schema if column.name.casefold() not in present):
            kind = _sql_type(column.type, connection.dialect.name == "sqlite")
            connection.exec_driver_sql(
                f"alter table {quote(tables.names.table)} add column {quote(column.name)} {kind}"
            )


def _sql_type(kind: pa.DataType, is_sqlite: bool) -> str:
    from pyarrow import types

    if types.is_decimal(kind):
        return "decimal_text" if is_sqlite else "numeric"
    if types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    known = {
        "bigint": types.is_integer,
        "double precision": types.is_floating,
        "boolean": types.is_boolean,
        "date": types.is_date,
    }
    return next((name for name, fits in known.items() if fits(kind)), "text")
