"""Put a job run that has been worked out in DuckDB into the store, in one transaction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from workbench.engine.quoting import literal
from workbench.engine.session import Session
from workbench.review.collect.run_reader import RunReader
from workbench.review.common.batches import insert_rows
from workbench.review.common.spool import CELLS, cell, streamed
from workbench.review.model.record import DATA, to_json
from workbench.review.model.settings import Setup
from workbench.review.staging.schema import find_name
from workbench.review.staging.seals import hashed_in_duckdb
from workbench.review.store import snapshots
from workbench.review.store.transactions import Work
from workbench.store.plain_sql import stored_time
from workbench.store.tables.review import groups, job_runs, twins

_IS_REPEATED = "state = 'done' and repeated is true"


def gather_groups(reader: RunReader, setup: Setup) -> None:
    """Makes `kept`: each group of `asked` with its records, its evidence and the team of its master."""
    reader.session.execute(f"""
        create table kept as
        select asked.*, size, team, evidence, records from asked left join explained using (number)
        join (select unit as number, count(*) as size, '[' || string_agg(line, ',') || ']' as records,
                     arg_min_null({_team(reader, setup)}, if(is_master, position, position + 2 ** 40)) as team
              from (select placed.*, line, {CELLS} from placed join staged on staged.rowid = position
                    where unit in (select number from asked))
              group by unit) using (number)""")


def _make_roster(reader: RunReader) -> bytes:
    """Makes and packs `roster`. A record of a repeated decision is sealed as it will be with its code."""
    shape = reader.tables.shape
    codes = (
        f"when {literal(name)} then {literal(str(code))}" for name, code in shape.names.outcome_codes.items()
    )
    seal = hashed_in_duckdb(shape, f"head || case r.outcome {' '.join(codes)} else '' end || tail")
    reader.session.execute(f"""
        create table roster as
        select source, id, placed.number, rank, placed.score, unit,
               if(asked.number is null, fate, 'review') as fate, r.outcome as repeated,
               if(asked.number is null or r.outcome is not null, {seal}, null) as seal
        from placed left join asked on asked.number = unit left join sealed using (position)
        left join (select position, outcome from repeated_records
                   semi join (from asked where {_IS_REPEATED}) using (number)) r using (position)""")
    return snapshots.pack(reader.session, "from roster")


def _team(reader: RunReader, setup: Setup) -> str:
    """SQL for the first team that fits a row."""
    choices = []
    for team in setup.all_teams:
        tests = ["true"]
        if team.sources:
            tests.append(_is_one_of("source", team.sources))
        if team.column:
            column = find_name(team.column, reader.columns, reader.tables.names.table)
            tests.append(_is_one_of(cell(DATA + reader.columns.index(column)), team.values))
        choices.append(f"when {' and '.join(tests)} then {literal(team.name)}")
    return f"case {' '.join(choices)} end"


def _is_one_of(value: str, choices: Sequence[str | int]) -> str:
    return f"trim({value}) in ({', '.join(map(literal, choices))})"


def count_groups(session: Session) -> dict[str, Any]:
    """By the names that `Collected` has for them."""
    counts = Counter[str]()
    for state, reopened, has_team, count in session.rows(
        "select state, reopened, team is not null, count(*) from kept group by all"
    ):
        counts["decided_earlier" if state == "done" else "reopened" if reopened else "new"] += count
        if state != "done" and not has_team:
            counts["without_team"] += count
    counts["merged"] = session.value(
        "select count(*) from placed anti join asked on asked.number = unit where fate = 'master'"
    )
    return counts


def keep_run(work: Work, reader: RunReader, setup: Setup, last_number: int) -> int:
    """Gives the run's id in the store. `setup` is the one that it was worked out with."""
    insert = job_runs.insert().values(
        review_id=work.ledger.id,
        job_run_id=to_json(reader.job_run_id),
        low=setup.scores[0],
        high=setup.scores[1],
        data_columns=to_json(reader.columns),
        last_number=last_number,
        collected_at=work.now,
        due_at=work.now + timedelta(hours=setup.due_hours) if setup.due_hours else None,
        sealed_columns=to_json(reader.sealed),
        marked=False,
        finished=False,
    )
    run_id: int = work.execute(insert.returning(job_runs.c.id)).scalar_one()
    # DuckDB packs the roster on another core while Python inserts.
    with ThreadPoolExecutor(1) as helper:
        roster = helper.submit(_make_roster, reader)
        _keep_groups(work, reader.session, run_id)
        snapshots.keep(work, snapshots.name_of_run(run_id), roster.result())
    if not work.ledger.home.store.is_sqlite:
        work.execute(sa.text(f"analyze {groups.name} (run_id, state, team, assignee, unwritten_since)"))
    return run_id


def _keep_groups(work: Work, session: Session, run_id: int) -> None:
    now = literal(stored_time(work.now))
    # The codes of regular and of repeated groups are written for the whole run at once, so those owe nothing.
    is_owed = "state = 'done'" if work.setup.pending is None else "state = 'done' or irregular"
    as_they_are = ("number", "score", "size", "team", "state", "reopened", "decision", "part_numbers")
    columns = {name: name for name in (*as_they_are, "sampled", "evidence", "records")} | {
        "run_id": str(run_id),
        "version": "1",
        "decided_at": f"if(state = 'done', {now}, null)",
        "unwritten_since": f"if(({is_owed}) and not ({_IS_REPEATED}), {now}, null)",
    }
    query = f"select {', '.join(columns.values())} from kept order by number"
    insert_rows(work.connection, groups, list(columns), streamed(session, query))
    query = f"select {run_id}, number, twin_id from twins order by all"
    insert_rows(work.connection, twins, ("run_id", "number", "twin_id"), streamed(session, query))
