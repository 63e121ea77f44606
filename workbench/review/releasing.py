"""Which staging rows the load may take now, and as what."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
import pandas as pd
import sqlalchemy as sa

from workbench.engine.quoting import literal
from workbench.engine.session import Session
from workbench.errors import WorkbenchError, unknown
from workbench.review import intake, rosters
from workbench.review.decision import read_decision
from workbench.review.entities import EntityBook
from workbench.review.frames import Columns
from workbench.review.ledger import Ledger, Run, Work
from workbench.review.own_tables import restore_types
from workbench.review.record import DATA, Row, key_of
from workbench.review.shape import released_name
from workbench.review.spooling import spool
from workbench.review.staging import Staging
from workbench.review.tables import StagingTables, fetch
from workbench.review.writeback import write_back
from workbench.store.tables.review import groups, job_runs

_ROSTER = "source text, id text, number bigint, rank text, score double, unit bigint, fate text"


def outcomes(ledger: Ledger, job_run_id: object) -> pd.DataFrame:
    with suppress(WorkbenchError):
        write_back(ledger)
    tables = ledger.tables(ledger.setup)
    shape = tables.fresh_shape()
    with tables.read() as connection:
        names = shape.staged_runs(connection)
    wanted = {str(name): name for name in names if job_run_id is None or str(name) == str(job_run_id)}
    if job_run_id is not None and not wanted:
        raise unknown("job run", str(job_run_id), map(str, names), tables.names.table)
    frames = {}
    # Python fetches the rows and makes the frame while DuckDB settles and judges them.
    with _entity_book(ledger) as (session, book, runs), ThreadPoolExecutor(1) as helper:
        for run in runs:
            if (key := str(run.job_run_id)) not in wanted:
                _settle(ledger, session, book, run, needed=False)
                continue
            settling = helper.submit(_settle, ledger, session, book, run, needed=True)
            rows = Columns()
            spooled = spool(session, _without_data(_batches(tables, wanted[key]), rows))
            settling.result()
            judging = helper.submit(_judge, session, tables.names, spooled)
            frames[key] = _waiting(tables, wanted[key], rows).assign(**judging.result())
    for key in wanted.keys() - frames.keys():
        frames[key] = _waiting(tables, wanted[key], Columns(_batches(tables, wanted[key])))
    ordered = [frames[key] for key in wanted] or [_waiting(tables, None, Columns())]
    return restore_types(tables, pd.concat(ordered, ignore_index=True))


def entity_table(ledger: Ledger, name: str) -> pd.DataFrame:
    with suppress(WorkbenchError):
        write_back(ledger)
    with _entity_book(ledger) as (session, book, runs):
        for run in runs:
            _settle(ledger, session, book, run, needed=False)
        if name == "xref":
            return session.frame(
                "select source as source_system, id as source_record_id, entity_id from xref order by 3, 1, 2"
            )
        return session.frame("from events")


@contextmanager
def _entity_book(ledger: Ledger) -> Iterator[tuple[Session, EntityBook, list[Run]]]:
    with ledger.session("releasing") as session, ledger.alone_at("entities"):
        with ledger.read() as work:
            runs = work.runs
        yield session, EntityBook(ledger, session), runs


def _settle(ledger: Ledger, session: Session, book: EntityBook, run: Run, *, needed: bool) -> None:
    """Give entity ids to all that the run has newly released. If `needed`, leaves `final` and `assigned`."""
    name = f"settled run {run.id}"
    with ledger.read() as work:
        marked = work.execute(sa.select(job_runs.c.marked).where(job_runs.c.id == run.id)).scalar_one()
        progress = sa.select(sa.func.sum(groups.c.version), sa.func.count(groups.c.unwritten_since))
        stamp = str((marked, *work.execute(progress.where(groups.c.run_id == run.id)).one())).encode()
        is_settled = stamp == rosters.kept(work, name)
        if is_settled and not needed:
            return
        _final_records(work, session, run, marked)
    book.open(run)
    if not is_settled:
        book.settle(run)
        with ledger.write() as work:
            rosters.keep(work, name, stamp)


def _final_records(work: Work, session: Session, run: Run, marked: bool) -> None:
    """Makes `final`: the run's released records, each with its outcome and the cluster that it is in."""
    rosters.unpack(work, session, f"run {run.id}", "roster", _ROSTER)
    done = sa.select(groups.c.id, groups.c.version, groups.c.decision, groups.c.unwritten_since)
    rows = work.execute(done.where(groups.c.run_id == run.id, groups.c.state == "done")).all()
    decided = ([*_decided(*row)] for row in rows)
    others = sa.select(groups.c.records).where(
        groups.c.run_id == run.id, groups.c.state != "done", groups.c.reopened == 1
    )
    withdrawn = ([*map(key_of, msgspec.json.decode(records))] for records in work.execute(others).scalars())
    session.execute(f"""
        create or replace table decided as
        select cells[1] as source, cells[2] as id, cells[3] as outcome, cells[4] as cluster,
               cells[5]::boolean as written from {spool(session, decided)};
        create or replace table final as
        select source, id, outcome, cluster, true as by_decision,
               null::bigint as number, null::text as rank, null::double as score from decided where written
        union all
        select source, id, fate, if(fate = 'alone', 'r' || roster.rowid, 'g' || number), false,
               number, rank, score
        from roster anti join decided using (source, id)
        anti join {spool(session, withdrawn)} on source = cells[1] and id = cells[2]
        where fate in ('master', 'merged', 'alone') and {marked or work.setup.pending is None}""")


def _decided(group_id: int, version: int, decision: str, unwritten_since: object) -> Iterator[Row]:
    for side, part in enumerate(read_decision(decision).parts):
        for place, key in enumerate(part):
            outcome = "alone" if len(part) == 1 else "merged" if place else "master"
            yield *key, outcome, f"d{group_id}.{version}.{side}", unwritten_since is None


def _batches(tables: StagingTables, name: int | str | None) -> Iterator[list[Row]]:
    shape = tables.shape
    query = shape.select(shape.data).where(shape.run.is_(None) if name is None else shape.in_run(name))
    with tables.read() as connection:
        yield from fetch(connection, query)


def _without_data(batches: Iterable[Sequence[Row]], whole: Columns) -> Iterator[list[Row]]:
    """Each batch is first added to `whole`."""
    for rows in batches:
        whole.add(rows)
        yield [row[:DATA] for row in rows]


def _waiting(tables: StagingTables, name: int | str | None, rows: Columns) -> pd.DataFrame:
    shape = tables.shape
    frame = rows.staging_frame([column.name for column in shape.roles], shape.data, name)
    frame = frame[list(shape.types)].rename(columns=released_name)
    return frame.assign(outcome="waiting", entity_id=pd.Series(pd.NA, frame.index, dtype="Int64"))


def _judge(session: Session, names: Staging, spooled: str) -> dict[str, pd.Series[Any]]:
    """An entity is released whole, and only while its rows in the staging table are as they were left."""
    intake.read_rows(session, spooled)
    codes = " ".join(
        f"when '{outcome}' then {literal(code)}"
        for outcome, code in zip(("master", "merged", "alone"), names.codes.values(), strict=True)
    )
    found = session.frame(f"""
        with judged as materialized (
            select f.rowid as record, s.rowid as position, outcome, entity_id,
                   s.rowid is not null and case
                       when by_decision then code = case outcome {codes} end
                       when f.number is null then s.number is null
                       else (s.number, s.score, s.rank) is not distinct from (f.number, f.score, f.rank)
                   end as intact
            from final f join assigned using (source, id, cluster) left join staged s using (source, id)),
        broken as (select entity_id from judged group by entity_id, record
                   having count(*) > 1 or not bool_and(intact))
        select coalesce(outcome, 'waiting') as outcome, entity_id
        from range({session.count("staged")}) rows(position)
        left join (from judged anti join broken using (entity_id)) using (position) order by position""")
    return {name: found[name] for name in found.columns}
