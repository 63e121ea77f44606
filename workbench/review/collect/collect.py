"""Take each job run that is ready, once, and turn its groups into work."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sa

from workbench.errors import WorkbenchError, counted
from workbench.review import notices
from workbench.review.collect import classify
from workbench.review.collect.apply_memory import Recall
from workbench.review.collect.evidence import attach_evidence
from workbench.review.collect.run_reader import RunReader
from workbench.review.collect.save_run import count_groups, gather_groups, keep_run
from workbench.review.common.batches import insert_rows
from workbench.review.common.spool import spool_keys
from workbench.review.model.record import comparable
from workbench.review.model.settings import Setup, check_scale
from workbench.review.release.entity_ids import identify_earlier_runs
from workbench.review.staging.indexes import LARGE, index_groups
from workbench.review.staging.side_tables import deleted_table, select_run
from workbench.review.staging.tables import StagingTables
from workbench.review.store import snapshots
from workbench.review.store.publish_log import log_if_committed
from workbench.review.store.save import follow_decisions_since, last_entry
from workbench.review.store.transactions import Ledger
from workbench.review.writeback.backlog import write_back
from workbench.store.tables.review import job_runs, problems

if TYPE_CHECKING:
    from workbench.engine.session import Session


class Problem(NamedTuple):
    job_run_id: int | str
    number: str | None
    text: str


@dataclass
class Collected:
    runs: list[int | str] = field(default_factory=list)
    decided_earlier: int = 0
    new: int = 0
    reopened: int = 0
    merged: int = 0
    """Groups above the range, which need no review."""
    without_team: int = 0
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """Writes and emails that failed, and job runs that could not be taken."""

    def __repr__(self) -> str:
        counts = f"{self.decided_earlier:,} decided earlier, {self.new:,} new, {self.reopened:,} reopened."
        lines = [counts if self.runs else "No new job run is ready."]
        if self.without_team:
            lines.append(
                f"No team fits {counted(self.without_team, 'group')}; an administrator can reassign them."
            )
        lines += [
            f"Withheld from job run {problem.job_run_id}: {problem.text}" for problem in self.problems[:10]
        ]
        if len(self.problems) > 10:
            lines.append(
                f"{len(self.problems) - 10:,} more are withheld, and listed with the review's problems."
            )
        return "\n".join(lines + self.notices)


def collect(ledger: Ledger, user: str | None) -> Collected:
    result = Collected()
    ledger.home.clear_killed_jobs()
    with ledger.lock("collecting"):
        with ledger.read() as work:
            setup, taken = work.setup, {str(run.job_run_id) for run in work.runs}
            ids = work.execute(sa.select(job_runs.c.id).filter_by(review_id=ledger.id, finished=True)).all()
            closed = {str(work.run(row.id).job_run_id) for row in ids if setup.update_job_status}
        tables = ledger.tables(setup)
        tables.refuse_from_backup()
        shape = tables.fresh_shape()
        with tables.read() as connection:
            ready = shape.ready_runs(connection)
        log_if_committed(ledger)
        result.notices += [
            f"Job run {name} is ready again, but was reviewed before. Give the new rows a new job run id."
            for name in ready
            if str(name) in closed
        ]
        for job_run_id in (name for name in ready if str(name) not in taken):
            with ledger.session("collecting") as session:
                try:
                    _collect_run(ledger, setup, session, job_run_id, user, result)
                except WorkbenchError as error:
                    # It stays ready, and must not hold up the later runs or the writes.
                    result.notices.append(f"Job run {job_run_id} cannot be collected yet. {error}")
    try:
        write_back(ledger)
        identify_earlier_runs(ledger)
    except WorkbenchError as error:
        result.notices.append(f"The staging table could not be written, and will be tried again: {error}")
    with ledger.read() as work:
        runs = [run for run in work.runs if run.job_run_id in result.runs]
    result.notices += notices.email_new(ledger, runs) + notices.email_overdue(ledger)
    return result


def _collect_run(
    ledger: Ledger, setup: Setup, session: Session, job_run_id: int | str, user: str | None, result: Collected
) -> None:
    tables = ledger.tables(setup)
    reader = RunReader(
        session, tables, job_run_id, tables.shape.data, setup.identifying_among(tables.shape.data)
    )
    reader.read()
    classify.classify(session, tables.names, *setup.scores)
    _check_fit(session, tables, job_run_id, setup.scores)
    recall = Recall(reader, setup)
    with ledger.read() as work:
        entry = last_entry(work)
        recall.apply(work)
    if setup.sample:
        classify.draw_sample(session, setup.sample)
    attach_evidence(reader)
    gather_groups(reader, setup)
    deleted = _deleted_records(reader)
    malformed, counts = classify.find_problems(session), count_groups(session)
    with ledger.write() as work:
        run_id = keep_run(work, reader, setup, recall.last_number)
        if deleted:
            snapshots.keep(work, snapshots.name_of_deleted(run_id), deleted)
        names = ("run_id", "number", "record_id", "source", "text")
        insert_rows(work.connection, problems, names, [(run_id, *problem) for problem in malformed])
        summary, why = str(Collected([job_run_id], **counts)), "Scores {:g} to {:g}.".format(*setup.scores)
        work.log(work.entry(user, "collect", run_id, after=summary, why=why))
        follow_decisions_since(work, entry)
    if session.count("kept") and session.count("staged") > LARGE:
        index_groups(tables)
    with suppress(WorkbenchError):  # The last write of the collect tries again, and reports a failure.
        write_back(ledger, collected=(run_id, session))
    result.runs.append(job_run_id)
    result.problems += [Problem(job_run_id, number, text) for number, _, _, text in malformed]
    for name, count in counts.items():
        setattr(result, name, getattr(result, name) + count)


def _deleted_records(reader: RunReader) -> bytes | None:
    with reader.tables.read() as connection:
        query = select_run(connection, deleted_table(reader.tables), reader.job_run_id)
        if query is None or not (rows := connection.execute(query).all()):
            return None
    keys = [(comparable(source), comparable(record_id)) for source, record_id in rows]
    return snapshots.pack(reader.session, f"from {spool_keys(reader.session, keys)}")


def _check_fit(
    session: Session, tables: StagingTables, job_run_id: int | str, scores: tuple[float, float]
) -> None:
    """A run is collected once, so a slip that would empty its review must stop it first."""
    highest = session.value("select max(score) from placed where not is_master and number is not null")
    check_scale(highest, scores)
    if session.count("staged"):
        return

    def loosely(name: object) -> str:
        return str(name).strip().casefold().lstrip("0").removesuffix(".0")

    with tables.read() as connection:
        for name in tables.shape.staged_runs(connection):
            if name is not None and loosely(name) == loosely(job_run_id):
                raise WorkbenchError(
                    f"{tables.names.table} calls it {name!r}. Write it the same way in both tables."
                )
