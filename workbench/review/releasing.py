"""Which staging rows the load may take now, and as what."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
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
from workbench.review.frames import staging_frame
from workbench.review.ledger import Ledger, Run, Work
from workbench.review.own_tables import restore_types
from workbench.review.record import Row
from workbench.review.tables import StagingTables, fetch, run_name
from workbench.review.writeback import write_back
from workbench.store.tables.review import groups, job_runs

_ROSTER = "source text, id text, number bigint, rank text, score double, unit bigint, fate text"


def outcomes(ledger: Ledger, job_run_id: object) -> pd.DataFrame:
    with suppress(WorkbenchError):
        write_back(ledger)
    setup = ledger.setup
    tables = ledger.tables(setup)
    shape = tables.fresh_shape()
    with tables.read() as connection:
        found = connection.execute(sa.select(shape.run).distinct().order_by(shape.run)).scalars()
        names = [None if name is None else run_name(name) for name in found]
    wanted = [name for name in names if job_run_id is None or str(name) == str(job_run_id)]
    if job_run_id is not None and not wanted:
        raise unknown("job run", str(job_run_id), map(str, names), tables.names.table)
    frames = {}
    with ledger.session("releasing") as session:
        for run in _settle(ledger, session):
            for name in (name for name in wanted if str(name) == str(run.job_run_id)):
                frames[name] = _with_outcomes(session, tables, name)
    ordered = [
        frames[name] if name in frames else _waiting(tables, name, _rows(tables, name)) for name in wanted
    ]
    return restore_types(tables, pd.concat(ordered or [_waiting(tables, None, [])], ignore_index=True))


def entity_table(ledger: Ledger, name: str) -> pd.DataFrame:
    with suppress(WorkbenchError):
        write_back(ledger)
    with ledger.session("releasing") as session:
        for _ in _settle(ledger, session):
            pass
        if name == "xref":
            return session.frame(
                "select source as source_system, id as source_record_id, entity_id from xref order by 3, 1, 2"
            )
        return session.frame("from events")


def _settle(ledger: Ledger, session: Session) -> Iterator[Run]:
    """Give entity ids to all that is newly released. Yields each run while `final` holds its records."""
    with ledger.alone_at("entities"):
        book = EntityBook(ledger, session)
        with ledger.read() as work:
            runs = work.runs
        for run in runs:
            with ledger.read() as work:
                _final_records(work, session, run)
            book.settle(run)
            yield run


def _final_records(work: Work, session: Session, run: Run) -> None:
    """Makes `final`: the run's released records, each with its outcome and the cluster that it is in."""
    rosters.unpack(work, session, f"run {run.id}", "roster", _ROSTER)
    done = sa.select(groups.c.id, groups.c.version, groups.c.decision, groups.c.unwritten_since)
    rows = work.execute(done.where(groups.c.run_id == run.id, groups.c.state == "done")).all()
    decided = ([*_decided(*row)] for row in rows)
    others = sa.select(groups.c.records).where(
        groups.c.run_id == run.id, groups.c.state != "done", groups.c.reopened == 1
    )
    withdrawn = (msgspec.json.decode(records) for records in work.execute(others).scalars())
    marked = work.execute(sa.select(job_runs.c.marked).where(job_runs.c.id == run.id)).scalar_one()
    session.execute(f"""
        create or replace table decided as
        select cells[1] as source, cells[2] as id, cells[3] as outcome, cells[4] as cluster,
               cells[5]::boolean as written from {intake.spool(session, decided)};
        create or replace table final as
        select source, id, outcome, cluster, true as by_decision from decided where written
        union all
        select source, id, fate, if(fate = 'alone', 'r' || roster.rowid, 'g' || number), false
        from roster anti join decided using (source, id)
        anti join {intake.spool(session, withdrawn)} on source = coalesce(cells[2], '') and id = cells[1]
        where fate in ('master', 'merged', 'alone') and {marked or work.setup.pending is None}""")


def _decided(group_id: int, version: int, decision: str, unwritten_since: object) -> Iterator[Row]:
    for side, part in enumerate(read_decision(decision).parts):
        for place, key in enumerate(part):
            outcome = "alone" if len(part) == 1 else "merged" if place else "master"
            yield *key, outcome, f"d{group_id}.{version}.{side}", unwritten_since is None


def _rows(tables: StagingTables, name: int | str | None) -> list[Row]:
    shape = tables.shape
    query = shape.select(shape.data).where(shape.run.is_(None) if name is None else shape.in_run(name))
    with tables.read() as connection:
        return [row for rows in fetch(connection, query) for row in rows]


def _waiting(tables: StagingTables, name: Any, rows: Sequence[Row]) -> pd.DataFrame:
    shape = tables.shape
    frame = staging_frame(rows, [column.name for column in shape.roles], shape.data, name)[list(shape.types)]
    return frame.assign(outcome="waiting", entity_id=pd.array([None] * len(frame), dtype="Int64"))


def _with_outcomes(session: Session, tables: StagingTables, name: Any) -> pd.DataFrame:
    """A cluster is released whole, and only while its rows in the staging table are as they were left."""
    rows = _rows(tables, name)
    intake.read_rows(session, [[row[:6] for row in rows]], "")
    codes = " ".join(
        f"when '{outcome}' then {literal(code)}"
        for outcome, code in zip(("master", "merged", "alone"), tables.names.codes.values(), strict=True)
    )
    found = session.frame(f"""
        with live as (
            select source, id, min(rowid) as position, count(*) as copies,
                   min(number) as number, min(rank) as rank,
                   min(score) as score, min(code) as code from staged group by all),
        judged as (
            select position, outcome, entity_id, cluster, coalesce(copies = 1 and if(by_decision,
                       code = case outcome {codes} end,
                       (live.number, live.rank, live.score) is not distinct from (r.number, r.rank, r.score)),
                   false) as intact
            from final join assigned using (source, id, cluster) left join live using (source, id)
            left join (from roster where fate <> 'malformed') r using (source, id)),
        whole as (from judged anti join (from judged where not intact) using (cluster))
        select coalesce(outcome, 'waiting') as outcome, entity_id
        from staged left join whole on position = staged.rowid order by staged.rowid""")
    return _waiting(tables, name, rows).assign(outcome=found["outcome"], entity_id=found["entity_id"])
