"""The outcomes of a job run's records: the one source for `released()`, the view and the entity ids.

A record has the outcome that its score gave it when it was collected, unless it is in a stored group. Then it
has that of the group's final decision once the codes are written, and until then none. Where a group repeats
an earlier decision, the roster has that outcome from the start, with a seal that fits once the code is there.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import sqlalchemy as sa

from workbench.review.common.batches import fetch
from workbench.review.common.spool import spool
from workbench.review.model.decision import read_decision
from workbench.review.model.job_run import Run
from workbench.review.model.record import stored_keys
from workbench.review.store import snapshots
from workbench.review.store.transactions import Work
from workbench.store.tables.review import groups, job_runs

if TYPE_CHECKING:
    from workbench.engine.session import Session

ROSTER = """source text, id text, number bigint, rank text, score double, unit bigint, fate text, seal text,
            repeated text"""
"""`repeated` is the record's outcome by a remembered decision that its group repeats."""
AS_COLLECTED = sa.and_(
    groups.c.state == "done",
    groups.c.version == 1,
    groups.c.outcomes.is_(None),
    groups.c.unwritten_since.is_(None),
)
"""A group that repeats a decision and has not changed since. The roster has its outcomes."""
SAME_VERSION = groups.update().filter_by(id=sa.bindparam("group"), version=sa.bindparam("seen"))
"""An update that misses a group which has changed since it was read, so that it stays in the backlog."""
BROKEN = "-"
"""A seal that no row has."""
_each = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Outcome(NamedTuple):
    source: str
    id: str
    group_number: int
    cluster: str
    """Shared by the records of one entity, and new with each decision."""
    size: int
    outcome: str
    seal: str | None
    by_person: bool


def decided_outcomes(group: sa.Row[*tuple[Any, ...]], seals: Sequence[str | None]) -> list[Outcome]:
    """`seals` are in the order of the decision's records."""
    found, each, number, by_person = [], iter(seals), group.number, bool(group.decided_by)
    stem = f"d{group.id}.{group.version}"
    for side, part in enumerate(read_decision(group.decision).parts):
        cluster, size = f"{stem}.{side}", len(part)
        for place, key in enumerate(part):
            outcome = "alone" if size == 1 else "merged" if place else "master"
            found.append(Outcome(*key, number, cluster, size, outcome, next(each, BROKEN), by_person))
    return found


def load_roster(work: Work, session: Session, run: Run) -> None:
    snapshots.unpack(work, session, snapshots.name_of_run(run.id), "roster", ROSTER)


def load_outcomes(work: Work, session: Session, run: Run) -> None:
    """Makes `outcomes` from `roster`, with the fields of `Outcome`. A plain row has no seal."""
    is_written = groups.c.outcomes.is_not(None) & groups.c.unwritten_since.is_(None)
    query = sa.select(sa.case((is_written, groups.c.outcomes)), sa.case((~is_written, groups.c.records)))
    # The roster knows the records of a group that has been open ever since it was collected.
    has_changed = (groups.c.state == "done") & ~AS_COLLECTED | (groups.c.reopened == 1)
    query = query.where(groups.c.run_id == run.id, has_changed)
    batches = (
        [row for written, records in some for row in (_each(written) if written else stored_keys(records))]
        for some in fetch(work.connection, query)
    )
    session.execute(f"""
        create or replace table reviewed as
        select cells[1] as source, cells[2] as id, cells[3]::bigint as group_number, cells[4] as cluster,
               cells[5]::int as size, cells[6] as outcome, cells[7] as seal, cells[8]::bool as by_person
        from {spool(session, batches)};
        create or replace table outcomes as
        with listed as not materialized (select rowid, *, coalesce(repeated, fate) as outcome from roster)
        from reviewed where outcome is not null
        union all
        select source, id, if(fate = 'alone', null, number),
               if(outcome = 'alone', 'r' || rowid, 'g' || number),
               if(outcome = 'alone', 1, size), outcome, seal, false
        from listed anti join reviewed using (source, id)
        left join (select number, count(*) as size from listed
                   where outcome in ('master', 'merged') group by all) using (number)
        where outcome in ('master', 'merged', 'alone')""")


def sealed_columns(work: Work) -> dict[int | str, list[str]]:
    """By job run, oldest first."""
    query = sa.select(job_runs.c.id, job_runs.c.sealed_columns).filter_by(review_id=work.ledger.id)
    found = work.execute(query.order_by(job_runs.c.id)).all()
    return {work.run(run_id).job_run_id: msgspec.json.decode(names) for run_id, names in found if names}
