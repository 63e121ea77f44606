"""Copy the store's outcomes to the table that the released view reads."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import sqlalchemy as sa

from workbench.engine.quoting import literal
from workbench.review.common.batches import insert_rows
from workbench.review.common.spool import streamed
from workbench.review.model.job_run import Run
from workbench.review.model.record import key_of
from workbench.review.staging.released_view import make_view
from workbench.review.staging.seals import seal
from workbench.review.staging.tables import StagingTables
from workbench.review.store.outcomes import Outcome, load_outcomes, load_roster, sealed_columns
from workbench.review.store.transactions import Ledger

if TYPE_CHECKING:
    from workbench.engine.session import Session

_COPIED = -(2**63)
"""The group number of a row that marks a run as copied, which the index finds with no scan."""
_PLAIN = "outcomes where seal is null"


def copy_run(ledger: Ledger, run: Run, collected: Session | None) -> None:
    """The run's codes must be in place. `collected` is the session that has just collected it, if any."""
    with nullcontext(collected) if collected else ledger.session("view") as session:
        with ledger.read() as work:
            tables, sealed = ledger.tables(work.setup), sealed_columns(work)
            if not collected:
                load_roster(work, session, run)
            load_outcomes(work, session, run)
        shape = tables.shape
        table, name = shape.outcomes, shape.bound(shape.run, run.job_run_id)
        plain = sa.select(shape.run, sa.literal("alone"), seal(shape, ()))
        plain = plain.where(shape.in_run(run.job_run_id), shape.is_plain())
        with tables.write() as connection:
            make_view(connection, shape, sealed)
            of_run = table.delete().where(table.c.job_run_id == name)
            if was_copied := connection.execute(of_run.where(table.c.group_number == _COPIED)).rowcount:
                connection.execute(of_run)
            connection.execute(table.insert().values(job_run_id=name, group_number=_COPIED))
            # Most rows are plain, and the database lists those much faster by itself.
            insert = table.insert().from_select(["job_run_id", "outcome", "seal"], plain)
            listed = connection.execute(insert.execution_options(preserve_rowcount=True)).rowcount
            if listed != session.count(_PLAIN) or was_copied or not collected:
                known = set(session.rows(f"select source, id from {_PLAIN}"))
                rows = connection.execute(plain.with_only_columns(shape.id, shape.source, seal(shape, ())))
                _unlist(tables, connection, [row[-1] for row in rows if key_of(row) not in known])
            query = f"""select {literal(name)}, group_number, if(size > 1, {run.id} || cluster, null), size,
                               outcome, seal from outcomes where seal is not null"""
            insert_rows(connection, table, table.c.keys(), streamed(session, query))
            if shape.dialect == "postgresql":
                # Taking a new run for a single row, PostgreSQL would scan the table for each of its rows.
                quote = connection.dialect.identifier_preparer
                staging = f"{quote.format_table(shape.table)} ({quote.quote(shape.run.name)})"
                connection.exec_driver_sql(f"analyze {staging}, {quote.format_table(table)}")


def copy_groups(
    tables: StagingTables,
    connection: sa.Connection,
    run: Run,
    numbers: Sequence[int],
    outcomes: Sequence[Outcome],
    precoded: Sequence[str],
) -> None:
    """These groups now have these outcomes and no others.

    `precoded` are the seals of records that arrived with a code, and may be listed as alone already.
    """
    shape, table = tables.shape, tables.shape.outcomes
    name = shape.bound(shape.run, run.job_run_id)
    of_run = table.delete().where(table.c.job_run_id == name)
    for batch in tables.batches(numbers):
        connection.execute(of_run.where(table.c.group_number.in_(batch)))
    _unlist(tables, connection, precoded)
    rows = (
        (name, each.group_number, f"{run.id}{each.cluster}" if each.size > 1 else None, *each[4:7])
        for each in outcomes
    )
    insert_rows(connection, table, table.c.keys(), rows)


def close_run(tables: StagingTables, job_run_id: int | str, pending: str | int) -> None:
    """The run waits, with no pending codes, as it did before it was collected."""
    shape, table = tables.shape, tables.shape.outcomes
    marked = shape.in_run(job_run_id), shape.code == shape.bound(shape.code, pending)
    with tables.write() as connection:
        if sa.inspect(connection).has_table(table.name, table.schema):
            connection.execute(table.delete().where(table.c.job_run_id == shape.bound(shape.run, job_run_id)))
        connection.execute(shape.table.update().where(*marked).values({shape.code: None}))


def runs_in_view(tables: StagingTables) -> dict[str, int | str]:
    """By their text."""
    table = tables.shape.outcomes
    with tables.read() as connection:
        if not sa.inspect(connection).has_table(table.name, table.schema):
            return {}
        found = connection.execute(sa.select(table.c.job_run_id).distinct()).scalars()
        return {str(name): name for name in map(tables.shape.run_name, found)}


def _unlist(tables: StagingTables, connection: sa.Connection, seals: Sequence[str]) -> None:
    table = tables.shape.outcomes
    for batch in tables.batches(seals):
        connection.execute(table.delete().where(table.c.seal.in_(batch)))
