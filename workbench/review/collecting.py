"""Take each job run that is ready, once, and turn its groups into work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sa

from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError, counted
from workbench.review import intake, notices, rosters
from workbench.review.bulk import as_stored, insert_rows
from workbench.review.evidence import attach_evidence
from workbench.review.ledger import Ledger, Work
from workbench.review.recalling import Recall
from workbench.review.record import DATA, to_json
from workbench.review.run_reader import RunReader
from workbench.review.setup import Setup
from workbench.review.shape import find_name
from workbench.review.spooling import CELLS, cell
from workbench.review.tables import StagingTables
from workbench.review.writeback import write_back
from workbench.store.tables.review import groups, job_runs, problems, twins

if TYPE_CHECKING:
    from workbench.engine.session import Session

_STORED = (
    *("run_id", "number", "score", "size", "team", "state", "version", "reopened", "decision"),
    *("part_numbers", "decided_at", "unwritten_since", "evidence", "records"),
)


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
            lines.append(f"{len(self.problems) - 10:,} more are withheld; problems() lists them.")
        return "\n".join(lines + self.notices)


def collect(ledger: Ledger, user: str | None) -> Collected:
    result = Collected()
    with ledger.alone_at("collecting"):
        with ledger.read() as work:
            setup, taken = work.setup, {str(run.job_run_id) for run in work.runs}
            ids = work.execute(sa.select(job_runs.c.id).filter_by(review_id=ledger.id, finished=True)).all()
            closed = {str(work.run(row.id).job_run_id) for row in ids if setup.update_job_status}
        tables = ledger.tables(setup)
        shape = tables.fresh_shape()
        with tables.read() as connection:
            ready = shape.ready_runs(connection)
        result.notices += [
            f"Job run {name} is ready again, but was reviewed before. Give the new rows a new job run id."
            for name in ready
            if str(name) in closed
        ]
        for job_run_id in (name for name in ready if str(name) not in taken):
            with ledger.session("collecting") as session:
                try:
                    _collect_run(ledger, setup, session, job_run_id, user, result)
                except intake.UnfitRun as error:
                    result.notices.append(f"Job run {job_run_id} cannot be collected yet. {error}")
    try:
        write_back(ledger)
    except WorkbenchError as error:
        result.notices.append(f"The staging table could not be written, and will be tried again: {error}")
    with ledger.read() as work:
        runs = [run for run in work.runs if run.job_run_id in result.runs]
    result.notices += notices.tell_new(ledger, runs) + notices.tell_overdue(ledger)
    return result


def _collect_run(
    ledger: Ledger, setup: Setup, session: Session, job_run_id: int | str, user: str | None, result: Collected
) -> None:
    tables = ledger.tables(setup)
    columns = tables.shape.data
    team = _team(setup, columns, tables.names.table)
    reader = RunReader(session, tables, job_run_id, columns)
    reader.read()
    intake.classify(session, tables.names, *setup.scores)
    _check_fit(session, tables, job_run_id, setup.scores[0])
    recall = Recall(reader, setup)
    with ledger.read() as work:
        recall.apply(work)
    attach_evidence(reader)
    session.execute(f"""
        create table kept as
        select asked.*, size, team, evidence, records from asked left join explained using (number)
        join (select unit as number, count(*) as size, '[' || string_agg(line, ',') || ']' as records,
                     arg_min_null({team}, if(is_master, position, position + 2 ** 40)) as team
              from (select placed.*, line, {CELLS} from placed join staged on staged.rowid = position
                    where unit in (select number from asked))
              group by unit) using (number)""")
    roster = rosters.pack(
        session,
        """select source, id, placed.number, rank, placed.score, unit,
                  if(asked.number is null, fate, 'review') as fate
           from placed left join asked on asked.number = unit""",
    )
    malformed = intake.find_problems(session)
    counts = _count(session)
    with ledger.write() as work:
        run_id = _store_run(work, setup, job_run_id, columns, recall.last_number)
        rosters.keep(work, f"run {run_id}", roster)
        insert_rows(work.connection, groups, _STORED, _group_rows(session, work, run_id))
        insert_rows(work.connection, twins, twins.c.keys(), session.rows(f"select {run_id}, * from twins"))
        names = ("run_id", "number", "record_id", "source", "text")
        insert_rows(work.connection, problems, names, [(run_id, *problem) for problem in malformed])
        summary = Collected([job_run_id], **counts)
        work.log(
            work.entry(
                user,
                "collect",
                run_id,
                after=f"{summary}",
                why=f"Scores {setup.scores[0]:g} to {setup.scores[1]:g}.",
            )
        )
        if not ledger.home.store.is_sqlite:
            work.execute(sa.text(f"analyze {groups.name} (run_id, state, team, assignee, unwritten_since)"))
    result.runs.append(job_run_id)
    result.problems += [Problem(job_run_id, number, text) for number, _, _, text in malformed]
    for name, count in counts.items():
        setattr(result, name, getattr(result, name) + count)


def _check_fit(session: Session, tables: StagingTables, job_run_id: int | str, low: float) -> None:
    """A run is collected once, so a slip that would empty its review must stop it first."""
    intake.check_scale(
        session.value("select max(score) from placed where not is_master and number is not null"), low
    )
    if session.count("staged"):
        return

    def loosely(name: object) -> str:
        return str(name).strip().casefold().lstrip("0").removesuffix(".0")

    with tables.read() as connection:
        for name in tables.shape.staged_runs(connection):
            if name is not None and loosely(name) == loosely(job_run_id):
                raise intake.UnfitRun(
                    f"{tables.names.table} calls it {name!r}. Write it the same way in both tables."
                )


def _team(setup: Setup, columns: Sequence[str], table: str) -> str:
    """SQL for the first team that fits a row."""
    choices = []
    for team in setup.all_teams:
        tests = ["true"]
        if team.sources:
            tests.append(_is_one_of("source", team.sources))
        if team.column:
            place = DATA + columns.index(find_name(team.column, columns, table))
            tests.append(_is_one_of(cell(place), team.values))
        choices.append(f"when {' and '.join(tests)} then {literal(team.name)}")
    return f"case {' '.join(choices)} end"


def _is_one_of(cell: str, values: Sequence[str | int]) -> str:
    return f"trim({cell}) in ({', '.join(map(literal, values))})"


def _count(session: Session) -> dict[str, Any]:
    counts = Counter[str]()
    for state, reopened, has_team, count in session.rows(
        "select state, reopened, team is not null, count(*) from kept group by all"
    ):
        counts["decided_earlier" if state == "done" else "reopened" if reopened else "new"] += count
        counts["without_team"] += count * (state != "done" and not has_team)
    counts["merged"] = session.value(
        "select count(*) from placed anti join asked on asked.number = unit where fate = 'master'"
    )
    return counts


def _store_run(
    work: Work, setup: Setup, job_run_id: int | str, columns: Sequence[str], last_number: int
) -> int:
    insert = job_runs.insert().values(
        review_id=work.ledger.id,
        job_run_id=to_json(job_run_id),
        low=setup.scores[0],
        high=setup.scores[1],
        data_columns=to_json(columns),
        last_number=last_number,
        collected_at=work.now,
        due_at=work.now + timedelta(hours=setup.due_hours) if setup.due_hours else None,
        marked=False,
        finished=False,
    )
    return int(work.execute(insert.returning(job_runs.c.id)).scalar_one())


def _group_rows(session: Session, work: Work, run_id: int) -> Iterator[tuple[Any, ...]]:
    now = literal(as_stored(work.now))
    found = session.connection.execute(f"""
        select {run_id}, number, score, size, team, state, 1, reopened, decision, part_numbers,
               if(state = 'done', {now}, null),
               if(state = 'done' or (irregular and {work.setup.pending is not None}), {now}, null),
               evidence, records
        from kept order by number""")
    while rows := found.fetchmany(2048):
        yield from rows
