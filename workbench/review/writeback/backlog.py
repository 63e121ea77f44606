"""Write the store's backlog of codes, outcomes and statuses to the staging database.

A decision joins the backlog in the transaction that stores it, and leaves it once the write has committed.
Each write states a group's whole standing, so repeating one is harmless.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.review.common.batches import fetch
from workbench.review.model.group import JOINED, OPEN
from workbench.review.model.job_run import Run
from workbench.review.model.record import to_json
from workbench.review.model.settings import Setup
from workbench.review.store.filters import in_runs
from workbench.review.store.outcomes import AS_COLLECTED, SAME_VERSION, decided_outcomes
from workbench.review.store.transactions import Ledger, Work
from workbench.review.writeback.pending_codes import mark_pending
from workbench.review.writeback.repeated_codes import owe_repeated, write_repeated
from workbench.review.writeback.result_codes import CodeWriter
from workbench.review.writeback.upgrade import seal_old_run
from workbench.review.writeback.view_outcomes import copy_groups, copy_run
from workbench.store.tables.review import groups, job_runs, problems

if TYPE_CHECKING:
    from workbench.engine.session import Session

_BATCH = 2000
_SLOW_SECONDS, _REST_SECONDS, _WAIT_SECONDS = 2, 30, 10

_OWED = groups.c.unwritten_since.is_not(None)
_RUN = groups.c.run_id == sa.bindparam("run")
# Adding zero keeps SQLite on the index of the few groups that are owed.
_OWED_BY_RUN = _OWED & (groups.c.run_id + 0 == sa.bindparam("run"))
_OWED_BATCH = (
    sa.select(
        *groups.c["id", "version", "number", "state", "decided_by", "decision", "part_numbers", "records"]
    )
    .where(_OWED_BY_RUN, groups.c.id + 0 > sa.bindparam("after"))
    .order_by(groups.c.id + 0)
    .limit(sa.bindparam("most"))
)
_UNREFUSED_BATCH = _OWED_BATCH.where(groups.c.write_error.is_(None))
_ANY_OPEN = sa.exists().where(_RUN, groups.c.state.in_(OPEN))
_UNDECIDED, _UNDONE = sa.select(_ANY_OPEN), sa.select(_ANY_OPEN | sa.exists().where(_OWED_BY_RUN))
_ANY_REPEATED = sa.select(sa.exists().where(_RUN, AS_COLLECTED))
_UNFINISHED = (
    job_runs.select()
    .where(job_runs.c.review_id == sa.bindparam("review"), ~(job_runs.c.finished & job_runs.c.marked))
    .order_by(job_runs.c.id)
)
_WRITTEN = SAME_VERSION.values(unwritten_since=sa.null(), write_error=sa.null())
_REVISE = job_runs.update().filter_by(id=sa.bindparam("run")).values(revision=job_runs.c.revision + 1)


class Unwritten(NamedTuple):
    job_run_id: int | str
    number: int | None
    """None for the run's status, or the codes that it gets when it is collected."""
    since: datetime
    error: str | None


def write_soon(ledger: Ledger) -> None:
    """Try now, and leave a failure in the backlog. A database that hangs is left alone for a while."""
    start = time.monotonic()
    if start < ledger.staging_paused_until:
        return
    try:
        write_back(ledger, _WAIT_SECONDS, retry_refused=False)
    except WorkbenchError:
        if time.monotonic() - start > _SLOW_SECONDS:
            ledger.staging_paused_until = time.monotonic() + _REST_SECONDS


def write_back(
    ledger: Ledger,
    wait_seconds: float = 3600,
    *,
    retry_refused: bool = True,
    collected: tuple[int, Session] | None = None,
) -> int:
    """`collected` is the id of a run that has just been collected, and the session that has its tables."""
    written, failure = 0, None
    with ledger.lock("write-back", wait_seconds):
        with ledger.read() as work:
            runs = [(work.run(row.id), row) for row in work.execute(_UNFINISHED, {"review": ledger.id}).all()]
        for run, stored in runs:
            try:
                session = collected[1] if collected and collected[0] == run.id else None
                written += _write_run(ledger, work.setup, run, stored, retry_refused, session)
            except WorkbenchError as error:
                failure = error
                with suppress(WorkbenchError):
                    _update_run(ledger, run, write_error=str(error))
    if failure:
        raise failure
    return written


def _write_run(
    ledger: Ledger, setup: Setup, run: Run, stored: sa.Row[Any], retry_refused: bool, session: Session | None
) -> int:
    sealed = (
        msgspec.json.decode(stored.sealed_columns) if stored.sealed_columns else seal_old_run(ledger, run)
    )
    if not stored.marked and setup.pending is not None:
        with ledger.read() as work:
            plain = sa.select(groups.c.number).where(groups.c.run_id == run.id, groups.c.state.in_(OPEN))
            numbers = [row[0] for rows in fetch(work.connection, plain) for row in rows]
            malformed = work.execute(problems.select().where(problems.c.run_id == run.id)).all()
        mark_pending(ledger.tables(setup), run, setup.pending, numbers, malformed)
    if not stored.marked and not (session and write_repeated(ledger, run, session, sealed)):
        owe_repeated(ledger, run)
    owed, written, after = _OWED_BATCH if retry_refused else _UNREFUSED_BATCH, 0, 0
    while True:
        with ledger.read() as work:
            rows = work.execute(owed, {"run": run.id, "after": after, "most": _BATCH}).all()
            undecided = work.execute(_UNDECIDED, {"run": run.id}).scalar()
        if rows:
            written += _write_groups(ledger, work.setup, run, rows, sealed, stored.marked)
        if len(rows) < _BATCH:
            break
        after = rows[-1].id
    if not stored.marked:
        if setup.pending is not None:
            copy_run(ledger, run, None if stored.write_error else session)
        _update_run(ledger, run, marked=True, revision=job_runs.c.revision + 1)
    if not (undecided or stored.finished):
        _finish_if_done(ledger, setup, run)
    if stored.write_error:
        _update_run(ledger, run, write_error=None)
    return written


def _write_groups(
    ledger: Ledger, setup: Setup, run: Run, rows: Sequence[sa.Row[Any]], sealed: Sequence[str], in_view: bool
) -> int:
    """The codes and the view's outcomes commit together."""
    tables = ledger.tables(setup)
    try:
        with tables.write() as connection:
            writer = CodeWriter(tables, connection, setup, run)
            writer.plan([row for row in rows if row.state != JOINED])
            writer.apply()
            seals = writer.seals(sealed)
            outcomes = {row.id: decided_outcomes(row, seals[row.id]) for row in rows if row.id in seals}
            if in_view and setup.pending is not None:
                listed = [each for of_group in outcomes.values() for each in of_group]
                precoded = [each.seal for each in listed if each.seal and each[:2] in writer.precoded]
                copy_groups(tables, connection, run, [row.number for row in rows], listed, precoded)
            if setup.update_job_status and any(row.state in OPEN for row in rows):
                tables.shape.set_status(connection, run.job_run_id, finished=False)
    except WorkbenchError:
        tables.forget_shape()
        raise
    refused, written = [], []
    for row in rows:
        this = {"group": row.id, "seen": row.version}
        if row.id in writer.refusals:
            refused.append(this | {"write_error": writer.refusals[row.id]})
        else:
            written.append(this | {"outcomes": to_json(outcomes[row.id]) if row.id in outcomes else None})
    with ledger.write() as work:
        for statement, values in ((SAME_VERSION, refused), (_WRITTEN, written)):
            if values:
                work.execute(statement, values)
        if seals:
            work.execute(_REVISE, {"run": run.id})
    return len(written)


def _is_done(work: Work, run: Run) -> bool:
    return not work.execute(_UNDONE, {"run": run.id}).scalar()


def _finish_if_done(ledger: Ledger, setup: Setup, run: Run) -> None:
    with ledger.read() as work:
        if not _is_done(work, run):
            return
    if setup.update_job_status:
        tables = ledger.tables(setup)
        with tables.write() as connection:
            tables.shape.set_status(connection, run.job_run_id, finished=True)
    with ledger.write() as work:
        if _is_done(work, run):
            work.execute(job_runs.update().where(job_runs.c.id == run.id).values(finished=True))


def _update_run(ledger: Ledger, run: Run, **values: object) -> None:
    with ledger.write() as work:
        work.execute(job_runs.update().where(job_runs.c.id == run.id).values(**values))


def backlog(work: Work) -> list[Unwritten]:
    found, errors = [], {}
    for row in work.execute(_UNFINISHED, {"review": work.ledger.id}).all():
        run, errors[row.id] = work.run(row.id), row.write_error
        lacks_codes = not row.marked and (
            work.setup.pending is not None or work.execute(_ANY_REPEATED, {"run": run.id}).scalar()
        )
        if lacks_codes or (not row.finished and _is_done(work, run)):
            found.append(Unwritten(run.job_run_id, None, run.collected_at, row.write_error))
    owed = sa.select(groups.c.run_id, groups.c.number, groups.c.unwritten_since, groups.c.write_error)
    return found + [
        Unwritten(work.run(run_id).job_run_id, number, since, error or errors.get(run_id))
        for run_id, number, since, error in work.execute(
            owed.where(_OWED, in_runs(work)).order_by(groups.c.id)
        )
    ]
