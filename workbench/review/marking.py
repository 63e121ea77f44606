"""The pending code, and the SQL view that lets a load take what is released."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from workbench.review.ledger import Run
from workbench.review.shape import Shape, released_name, table_named
from workbench.review.tables import StagingTables


def mark_pending(
    tables: StagingTables,
    run: Run,
    pending: str | int,
    numbers: Sequence[int],
    malformed: Sequence[sa.Row[Any]],
) -> None:
    shape = tables.fresh_shape()
    mark = (
        shape.table.update()
        .where(shape.in_run(run.job_run_id))
        .values({shape.code: shape.bound(shape.code, pending)})
    )
    in_group = (shape.as_number(shape.score) >= run.low) | shape.is_master()
    with tables.write() as connection:
        for batch in tables.batches(numbers):
            connection.execute(mark.where(shape.numbered(batch), in_group))
        for batch in tables.batches([problem.number for problem in malformed if problem.number]):
            connection.execute(mark.where(shape.numbered_as(batch)))
        loose = [problem for problem in malformed if not problem.number]
        for source in {problem.source for problem in loose}:
            of_source = shape.is_among(shape.source, [source]) if source else shape.is_blank(shape.source)
            ids = [problem.record_id for problem in loose if problem.source == source]
            for batch in tables.batches([name for name in ids if name]):
                connection.execute(mark.where(of_source, shape.is_among(shape.id, batch)))
        if any(not problem.record_id for problem in loose):
            connection.execute(mark.where(shape.is_blank(shape.id), shape.is_blank(shape.number)))


def _collected(shape: Shape) -> sa.Table:
    """The job runs whose pending codes are in place, each with the range that it was collected with."""
    schema, _, name = shape.names.table.rpartition(".")
    kind = shape.types[shape.run.name]
    return sa.Table(
        f"{name}_collected",
        sa.MetaData(),
        sa.Column("job_run_id", sa.Text() if isinstance(kind, sa.types.NullType) else kind),
        sa.Column("lowest_score", sa.Double),
        sa.Column("highest_score", sa.Double),
        schema=schema or None,
    )


def open_to_view(tables: StagingTables, run: Run, pending: str | int) -> None:
    shape = tables.shape
    make_view(tables, pending)
    stored = _collected(shape)
    collected = table_named(stored.fullname, [column.name for column in stored.c])
    job_run_id = shape.bound(shape.run, run.job_run_id)
    with tables.write() as connection:
        connection.execute(collected.delete().where(collected.c.job_run_id == job_run_id))
        connection.execute(
            collected.insert().values(job_run_id=job_run_id, lowest_score=run.low, highest_score=run.high)
        )


def make_view(tables: StagingTables, pending: str | int) -> None:
    """Made anew only when the staging table has gained a column."""
    shape = tables.shape
    collected, (schema, _, name) = _collected(shape), f"{shape.names.table}_released".rpartition(".")
    with tables.write() as connection:
        collected.create(connection, checkfirst=True)
        inspector, query = sa.inspect(connection), _released(shape, collected, pending)
        view = connection.dialect.identifier_preparer.format_table(sa.table(name, schema=schema or None))
        if name in inspector.get_view_names(schema or None):
            if len(inspector.get_columns(name, schema or None)) == len(query.selected_columns):
                return
            connection.exec_driver_sql(f"drop view {view}")
        sql = query.compile(connection, compile_kwargs={"literal_binds": True})
        connection.exec_driver_sql(f"create view {view} as {sql}")


def _released(shape: Shape, collected: sa.Table, pending: str | int) -> sa.Select[Any]:
    table, low = shape.table, collected.c.lowest_score
    number, score = shape.as_number(shape.number), shape.as_number(shape.score)
    is_master = shape.is_master()
    runs = table.join(collected, collected.c.job_run_id == shape.run)
    merging = (
        sa.select(shape.run.label("run"), number.label("number"))
        .select_from(runs)
        .where(number.is_not(None))
        .group_by(shape.run, number)
        .having(
            sa.func.min(sa.case((~is_master & (score >= low), score)))
            > sa.func.min(collected.c.highest_score)
        )
        .having(sa.func.count(sa.case((is_master, 1))) == 1)
        .correlate(None)
        .subquery("merging")
    )
    codes = {
        letter: shape.code == shape.bound(shape.code, code) for letter, code in shape.names.codes.items()
    }
    merges = merging.c.number.is_not(None)
    outcome = sa.case(
        (shape.code == shape.bound(shape.code, pending), sa.null()),
        (codes["M"], "master"),
        (codes["S"], "merged"),
        (codes["U"] | number.is_(None), "alone"),
        (is_master & merges, "master"),
        (is_master | (score < low), "alone"),
        (merges & (score >= low), "merged"),
    )
    columns = [column.label(released_name(column.name)) for column in table.c]
    joined = runs.outerjoin(merging, (merging.c.run == shape.run) & (merging.c.number == number))
    return sa.select(*columns, outcome.label("outcome")).select_from(joined).where(outcome.is_not(None))
