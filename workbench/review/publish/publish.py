"""Put a matcher's output into the staging table, as a new job run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.review.common.batches import insert_rows
from workbench.review.model.job_run import Run
from workbench.review.model.record import ID, SOURCE, Key, as_number, comparable, label
from workbench.review.model.settings import check_scale
from workbench.review.publish.feed import Feed
from workbench.review.publish.matcher_output import Naming, Output, highest_score, read_deleted, read_output
from workbench.review.staging.own_tables import fit_columns
from workbench.review.staging.schema import find_name, table_named
from workbench.review.staging.side_tables import EVIDENCE, deleted_table, evidence_table
from workbench.review.staging.tables import StagingTables
from workbench.review.store import snapshots
from workbench.review.store.outcomes import sealed_columns
from workbench.review.store.publish_log import Note, keep_note, log_if_committed, log_note
from workbench.review.store.transactions import Ledger
from workbench.review.writeback.live_rows import rows_of

if TYPE_CHECKING:
    import pyarrow as pa


_ROWS_AT_ONCE = 5000


def publish(
    ledger: Ledger,
    user: str | None,
    matches: object,
    naming: Naming,
    evidence: object,
    job_run_id: int | str | None,
    only_changes: bool | None,
    deleted: object,
) -> int | str:
    from workbench.connectors.contract import Context

    setup, home = ledger.setup, ledger.home
    tables = ledger.tables(setup)
    with ledger.session("publishing") as session, ledger.lock("publishing"):
        log_if_committed(ledger)
        context = Context(session, workspace=home.folder, datastores=home.settings.datastores)
        output = read_output(context, tables.names, matches, naming, evidence, setup.scores)
        check_scale(highest_score(output, tables.names), setup.scores)
        setup.check_columns(output.data.column_names, "the groups")
        feed = Feed(ledger, session, output, read_deleted(context, tables.names, deleted, naming))
        output = (
            feed.changes() if (output.incremental if only_changes is None else only_changes) else feed.whole()
        )
        job_run_id = _next_run(tables, job_run_id)
        with ledger.write() as work:
            note = Note(user, job_run_id, output.roles.num_rows, len(output.deleted), work.now)
            keep_note(work, note)
            if output.identifying:
                # Before the run is ready, as whoever collects it seals these columns.
                work.store_setup(replace(work.setup, published_identifying=output.identifying))
        # DuckDB works out the digests on another core while Python inserts.
        with ThreadPoolExecutor(1) as helper:
            digests = helper.submit(feed.digests)
            write_run(ledger, output, job_run_id)
        with ledger.write() as work:
            snapshots.keep_all(work, digests.result())
            log_note(work, note)
    return job_run_id


def _next_run(tables: StagingTables, wanted: int | str | None) -> int | str:
    if tables.is_own and wanted is not None and not re.fullmatch("[0-9]{1,9}", str(wanted)):
        raise WorkbenchError("The workspace's own job runs have small numbers. Leave job_run_id out.")
    tables.fresh_shape()
    with tables.read() as connection:
        return _new_run(connection, tables, wanted)


def write_run(ledger: Ledger, output: Output, job_run_id: int | str) -> None:
    """The rows, their evidence, the deleted records and the ready status commit together."""
    with ledger.read() as work:
        tables = ledger.tables(work.setup)
        sealed = None if work.setup.pending is None else sealed_columns(work)
    data = fit_columns(tables, output.data, sealed) if tables.is_own else output.data
    shape = tables.fresh_shape()
    names = [find_name(name, shape.data, shape.names.table) for name in output.data.column_names]
    evidence = evidence_table(tables)
    with tables.write() as connection:
        if output.evidence is not None:
            evidence.create(connection, checkfirst=True)
        if output.deleted:
            deleted_table(tables).create(connection, checkfirst=True)
    with tables.write() as connection:
        _new_run(connection, tables, job_run_id)  # Another matcher may have taken it meanwhile.
        run = shape.bound(shape.run, job_run_id)
        roles = shape.run, shape.id, shape.source, shape.number, shape.rank, shape.score
        columns = [*output.roles.columns, *data.columns]
        insert_rows(
            connection, shape.table, [role.name for role in roles] + names, _rows(connection, run, columns)
        )
        if output.evidence is not None:
            names = [column.name for column in evidence.c]
            rows = chain.from_iterable(
                _evidence_rows(connection, job_run_id, each) for each in output.evidence
            )
            insert_rows(connection, table_named(evidence.fullname, names), names, rows)
        if output.deleted:
            gone = deleted_table(tables)
            insert_rows(connection, gone, gone.c.keys(), [(str(job_run_id), *key) for key in output.deleted])
        connection.execute(
            shape.jobs.insert().values({shape.job_run: job_run_id, shape.status: shape.names.ready})
        )


def copy_to_new_run(ledger: Ledger, records: Mapping[Key, Run]) -> None:
    """As one group within the range, under the first record."""
    setup = ledger.setup
    tables = ledger.tables(setup)
    shape, names = tables.fresh_shape(), tables.names
    rows = {key: rows_of(tables, run, {key}).get(key) for key, run in records.items()}
    kept = [shape.id, shape.source, *(shape.table.c[name] for name in shape.data)]
    with tables.write() as connection:
        job_run_id = _new_run(connection, tables, None)
        for place, (key, row) in enumerate(rows.items()):
            if row is None:
                raise WorkbenchError(f"{label(key)} is gone from the staging table.")
            rank, score = (names.subordinate_rank, setup.scores[0]) if place else (names.master_rank, 100)
            roles = {shape.run: job_run_id, shape.number: 1, shape.rank: rank, shape.score: score}
            query = sa.select(*kept, *(sa.literal(shape.bound(*role)) for role in roles.items()))
            this = shape.in_run(records[key].job_run_id), shape.is_record(row[SOURCE], [row[ID]])
            connection.execute(shape.table.insert().from_select([*kept, *roles], query.where(*this)))
        connection.execute(shape.jobs.insert().values({shape.job_run: job_run_id, shape.status: names.ready}))


def _new_run(connection: sa.Connection, tables: StagingTables, wanted: int | str | None) -> int | str:
    shape = tables.shape
    used = {
        comparable(name)
        for column in (shape.job_run, shape.run)
        # In the workspace's own table, an index gives the highest at once.
        for name in connection.execute(
            sa.select(sa.func.max(column))
            if tables.is_own and column is shape.run
            else sa.select(column).distinct()
        ).scalars()
    }
    if str(wanted) in used:
        raise WorkbenchError(
            f"There is already a job run {wanted}. Leave job_run_id out to get the next number."
        )
    return 1 + max((as_number(name) or 0 for name in used), default=0) if wanted is None else wanted


def _evidence_rows(
    connection: sa.Connection, job_run_id: int | str, batch: pa.RecordBatch
) -> Iterator[Sequence[Any]]:
    columns = [batch[name].cast("int32") if name == "near_miss" else batch[name] for name in EVIDENCE]
    return _rows(connection, str(job_run_id), columns)


def _rows(connection: sa.Connection, run: object, columns: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Each row of these Arrow columns, with the job run before it."""
    import pyarrow as pa

    if connection.dialect.name == "sqlite":
        # SQLite has no exact decimals and no dates, so they are kept as their text.
        as_text = (pa.types.is_decimal, pa.types.is_temporal)
        columns = [c.cast(pa.string()) if any(test(c.type) for test in as_text) else c for c in columns]
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        cells = [column.slice(start, _ROWS_AT_ONCE).to_pylist() for column in columns]
        yield from zip([run] * len(cells[0]), *cells, strict=True)
