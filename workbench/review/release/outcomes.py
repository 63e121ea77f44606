"""The staging rows with their outcomes and entity ids, as a load reads them in Python."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from workbench.errors import WorkbenchError, unknown
from workbench.review.common.batches import fetch
from workbench.review.model.frames import Columns
from workbench.review.model.job_run import Run
from workbench.review.model.record import ID, SOURCE
from workbench.review.release.entity_ids import EntityBook, entity_book
from workbench.review.staging.own_tables import restore_types
from workbench.review.staging.released_view import NAME, SEAL, released
from workbench.review.staging.schema import released_name
from workbench.review.staging.seals import fetched_seal
from workbench.review.staging.tables import StagingTables
from workbench.review.store.outcomes import sealed_columns
from workbench.review.store.transactions import Ledger
from workbench.review.writeback.backlog import write_back
from workbench.review.writeback.live_rows import find_rows

_RELEASED = released(
    sa.table("live", *map(sa.column, ("position", NAME, SEAL))).alias,
    sa.table("sealed", *map(sa.column, ("cluster", "size", "outcome", "seal", "entity_id"))),
).compile(dialect=postgresql.dialect())  # type: ignore[no-untyped-call]
KEY = "length(source) || ':' || source || id"
_FEW = 20_000


@contextmanager
def current_book(ledger: Ledger) -> Iterator[EntityBook]:
    """After one more try at the backlog."""
    with suppress(WorkbenchError):
        write_back(ledger)
    ledger.tables(ledger.setup).forget_shape()
    with entity_book(ledger) as book:
        yield book


def outcomes(ledger: Ledger, job_run_id: object) -> pd.DataFrame:
    with current_book(ledger) as book:
        with ledger.read() as work:
            tables, runs = ledger.tables(work.setup), {str(run.job_run_id): run for run in work.runs}
        shape = tables.shape
        if job_run_id is not None and str(job_run_id) in runs:
            names: list[int | str | None] = [runs[str(job_run_id)].job_run_id]
        else:
            with tables.read() as connection:
                staged = shape.staged_runs(connection)
            names = [name for name in staged if job_run_id is None or str(name) == str(job_run_id)]
            if job_run_id is not None and not names:
                raise unknown("job run", str(job_run_id), map(str, staged), tables.names.table)
        frames = []
        for name in {str(name): name for name in names}.values():
            if run := runs.get(str(name)):
                frames.append(run_outcomes(book, run))
                continue
            query = shape.select(shape.data).where(
                shape.run.is_(None) if name is None else shape.in_run(name)
            )
            with tables.read() as connection:
                frames.append(_waiting(tables, name, Columns(fetch(connection, query))))
    return combined(tables, frames)


def combined(tables: StagingTables, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or [_waiting(tables, None, Columns())]
    return restore_types(tables, pd.concat(filled, ignore_index=True))


def run_outcomes(book: EntityBook, run: Run, wanted: str | None = None) -> pd.DataFrame:
    """`wanted` is a query for source and id. Other rows may then be left out, and each row gains `_key`."""
    session = book.session
    with book.ledger.read() as work:
        tables, sealed = book.ledger.tables(work.setup), sealed_columns(work).get(run.job_run_id, [])
    shape = tables.shape
    query = (
        shape.select(shape.data).add_columns(fetched_seal(shape, sealed)).where(shape.in_run(run.job_run_id))
    )
    # Python fetches the rows and makes the frame while DuckDB reads the outcomes and judges.
    with ThreadPoolExecutor(1) as helper:
        opened = helper.submit(_load_sealed, book, run)
        with tables.read() as connection:
            if wanted and opened.exception() is None and session.count(f"({wanted})") < _FEW:
                keys = session.rows(f"""
                    {wanted} union select source, id from outcomes
                    where cluster in (select cluster from outcomes semi join ({wanted})
                                      using (source, id))""")
                rows = Columns([find_rows(tables, connection, query, (), keys)])
            else:
                rows = Columns(fetch(connection, query))
        opened.result()
        judged = helper.submit(_judge, book, rows, wanted is not None)
        return _waiting(tables, run.job_run_id, rows).assign(**judged.result())


def _load_sealed(book: EntityBook, run: Run) -> None:
    book.open(run)
    book.session.execute(f"""
        create or replace table sealed as
        select if(size > 1, cluster, null) as cluster, size, outcome, coalesce(seal, {KEY}) as seal, entity_id
        from outcomes join assigned using (source, id, cluster)""")


def _waiting(tables: StagingTables, name: int | str | None, rows: Columns) -> pd.DataFrame:
    shape = tables.shape
    frame = rows.staging_frame([column.name for column in shape.roles], shape.data, name)
    frame = frame[list(shape.types)].rename(columns=released_name)
    return frame.assign(outcome="waiting", entity_id=pd.Series(pd.NA, frame.index, dtype="Int64"))


def _judge(book: EntityBook, rows: Columns, with_keys: bool) -> dict[str, pd.Series[Any]]:
    """`rows` end with their seals."""
    named = pa.table({"id": rows.texts(ID), "source": rows.texts(SOURCE), "seal": rows.texts(-1)})
    book.session.connection.register("named", named.combine_chunks())
    book.session.execute(f"""
        create or replace table fetched as
        select {KEY} as {NAME}, coalesce(seal, {NAME}) as {SEAL}
        from (select coalesce(id, '') as id, coalesce(source, '') as source, seal from named);
        create or replace view live as select rowid as position, * from fetched""")
    found = book.session.frame(f"""
        select coalesce(outcome, 'waiting') as outcome, entity_id {f", {NAME} as _key" * with_keys}
        from live left join ({_RELEASED}) using (position) order by position""")
    return {name: found[name] for name in found.columns}


def cross_reference(ledger: Ledger) -> pd.DataFrame:
    with current_book(ledger) as book:
        return cross_reference_of(book, "true")


def cross_reference_of(book: EntityBook, condition: str) -> pd.DataFrame:
    return book.unpack().frame(f"""
        select source as source_system, id as source_record_id, entity_id,
               survivor_source as surviving_source_system, survivor_id as surviving_record_id, retired
        from records where {condition} order by 3, 1, 2""")


def entity_events(ledger: Ledger) -> pd.DataFrame:
    with current_book(ledger) as book:
        return book.unpack().frame("from events")
