"""Entity ids that last from one job run to the next, and the cross-reference of records to entities.

A cluster takes the oldest id that it has most of the earlier holders of, or else a new one. Of equal
parts, the one with the former master has it. A group that waits has its say as if it were confirmed, so an
id does not go to whichever part is released first.
An id is never given to a cluster if someone un-matched from it still holds that id.

Its tables in DuckDB:

- `xref`: each record's entity, the newest run that released it, and the `turn` in which it was last placed.
- `retired`: each deleted record, with the newest run that said so.
- `records`: `xref`, with whether each is `retired`, `current` (its values count) and the `survivor`.
- `assigned`: the entity id of each cluster of one run.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import sqlalchemy as sa

from workbench.engine.quoting import literal
from workbench.review.common.spool import spool_keys
from workbench.review.model.job_run import Run
from workbench.review.model.record import Key
from workbench.review.release.reused_ids import forget_reused, identities_in_both
from workbench.review.store import decided_pairs, snapshots
from workbench.review.store.outcomes import load_outcomes, load_roster
from workbench.review.store.transactions import Ledger
from workbench.store.tables.review import job_runs

if TYPE_CHECKING:
    from workbench.engine.session import Session

_TABLES = {
    "xref": "source text, id text, entity_id bigint, run_id int, turn int, leads bool",
    "events": '"at" timestamptz, job_run_id text, event text, entity_id bigint, from_entity_id bigint',
    "counter": "last_id bigint",
    "retired": "source text, id text, run_id int",
}
_OLD_TURN = -(2**30)
_ASSIGNED = "source text, id text, cluster text, entity_id bigint"
# A record that was left out of the runs in which its entity was last placed no longer speaks for it.
_RECORDS = """
    create view records as
    with marked as (select xref.*, coalesce(retired.run_id > xref.run_id, false) as retired
                    from xref left join retired using (source, id)),
    placed as (select entity_id, arg_min(run_id, (-turn, run_id)) as since,
                      arg_min((source, id), (-turn, not leads, length(id), id, source)) as first
               from marked where not retired group by entity_id)
    select marked.*, not retired and run_id >= since as current, first[1] as survivor_source,
           first[2] as survivor_id, coalesce((source, id) = first, false) as survivor
    from marked left join placed using (entity_id)"""


@contextmanager
def entity_book(ledger: Ledger, *, but_newest: bool = False) -> Iterator[EntityBook]:
    """With ids given to all that is released. One process at a time has it."""
    with ledger.session("releasing") as session, ledger.lock("entities"):
        book = EntityBook(ledger, session)
        book.catch_up(_behind(ledger, but_newest))
        yield book


def identify_earlier_runs(ledger: Ledger) -> None:
    """So that a load never has more than one whole run to catch up on, however long since the last."""
    if _behind(ledger, but_newest=True):
        with entity_book(ledger, but_newest=True):
            pass


def _behind(ledger: Ledger, but_newest: bool) -> list[Run]:
    behind = job_runs.c.marked & (job_runs.c.revision != job_runs.c.identified_revision)
    if but_newest:
        behind &= job_runs.c.identified_revision == 0
    with ledger.read() as work:
        ids = set(
            work.execute(sa.select(job_runs.c.id).filter_by(review_id=ledger.id).where(behind)).scalars()
        )
        return [run for run in work.runs[: -1 if but_newest else None] if run.id in ids]


def _is(key: Key) -> str:
    return f"source = {literal(key[0])} and id = {literal(key[1])}"


class EntityBook:
    def __init__(self, ledger: Ledger, session: Session) -> None:
        self.ledger, self.session = ledger, session
        self._unpacked = False

    def unpack(self) -> Session:
        """Makes the tables that are not of one run."""
        if not self._unpacked:
            with self.ledger.read() as work:
                for name, columns in _TABLES.items():
                    snapshots.unpack(work, self.session, name, name, columns)
            self.session.execute(_RECORDS)
            self._unpacked = True
        return self.session

    def open(self, run: Run) -> int:
        """Makes the run's `outcomes` and `assigned`. Gives the revision that they are of, or a lower one."""
        with self.ledger.read() as work:
            stored = work.execute(job_runs.select().filter_by(id=run.id)).one()
            load_roster(work, self.session, run)
            load_outcomes(work, self.session, run)
            snapshots.unpack(work, self.session, f"entities of run {run.id}", "assigned", _ASSIGNED)
        if not stored.marked and (work.setup.pending is not None or not stored.sealed_columns):
            self.session.execute("delete from outcomes")
        return int(stored.revision)

    def entity_of(self, key: Key) -> int | None:
        entity_id: int | None = self.unpack().value(f"select max(entity_id) from xref where {_is(key)}")
        return entity_id

    def is_retired(self, key: Key) -> bool:
        released_in = f"(select coalesce(max(run_id), 0) from xref where {_is(key)})"
        return bool(self.unpack().count(f"retired where {_is(key)} and run_id > {released_in}"))

    def catch_up(self, runs: list[Run]) -> None:
        # A cluster whose records all stand in newer runs takes the id that they have there, so it comes last.
        for run in [run for run in runs if not self._identify(run, last=False)]:
            self._identify(run, last=True)

    def _identify(self, run: Run, *, last: bool) -> bool:
        """Give an id to each cluster that has none. False if some are left for the last round."""
        session, revision = self.unpack(), self.open(run)
        session.execute(f"""
            delete from assigned where cluster not in (select cluster from outcomes);
            create or replace table fresh as
            select source, id, cluster, outcome, by_person, xref.entity_id as held, leads as led,
                   if(xref.run_id > {run.id}, xref.run_id, null) as newer_run
            from (from outcomes anti join assigned using (source, id, cluster)) left join xref
                using (source, id)""")
        forget_reused(self.ledger, session, run)
        self._set_aside_outdated(run)
        self._count_votes(run)
        self._choose()
        self._record(run)
        left = session.value("select count(*) from outdated anti join assigned using (cluster)")
        if left and last:
            self._follow_newer_runs()
        session.execute("""
            insert into assigned select source, id, cluster, entity_id from outdated
            join (select distinct cluster, entity_id from assigned) using (cluster)
            anti join assigned a using (source, id)""")
        self._keep(run, None if left and not last else revision)
        return not left

    def _set_aside_outdated(self, run: Run) -> None:
        """A newer run has the last word on a record, unless a person decided on the values it still has."""
        session, unchanged = self.session, list[Key]()
        asked = (
            "select newer_run, list((source, id)) from fresh where by_person and newer_run > 0 group by all"
        )
        for newer_id, keys in session.rows(asked):
            both = identities_in_both(self.ledger, run, newer_id, keys)
            unchanged += [key for key, (then, now) in both.items() if then == now]
        session.execute(f"""
            create or replace table outdated as
            from fresh anti join {spool_keys(session, unchanged)} using (source, id)
            where newer_run is not null;
            delete from fresh using outdated o where fresh.source = o.source and fresh.id = o.id""")

    @cached_property
    def _apart(self) -> str:
        """A table of the pairs that were un-matched, both ways round."""
        with self.ledger.read() as work:
            decided_pairs.read_memory(work, self.session, only_divided=True)
        decided_pairs.find_apart(self.session)
        return "apart"

    def _count_votes(self, run: Run) -> None:
        """Makes `votes`. One is `absent` if all its holders wait, or stand in a newer run.

        Those have no say against a record that a newer run put with them.
        """
        master = literal(self.ledger.setup.names.master_rank)
        self.session.execute(f"""
            create or replace table votes as
            with voters as (
                select source, id, cluster, held, led, outcome = 'master' as is_master, false as absent
                from fresh where held is not null
                union all
                select distinct source, id, coalesce(cluster, 'w' || unit, json_array(source, id)::varchar),
                       entity_id, leads, upper(rank) = upper({master}), true
                from (from xref semi join fresh on held = entity_id) anti join fresh using (source, id)
                join roster using (source, id) left join outcomes using (source, id)
                where if(run_id > {run.id}, entity_id not in (select held from fresh where newer_run > 0),
                         cluster is null))
            select cluster, held, bool_and(absent) as absent, count(*) as holders, min((source, id)) as first,
                   bool_or(led is true) as has_led, bool_or(is_master) as has_master
            from voters group by all""")

    def _choose(self) -> None:
        self.session.execute(f"""
            create or replace table barred as
            select distinct f.cluster, x.entity_id as held
            from fresh f join {self._apart} a using (source, id)
            join (from xref anti join fresh using (source, id)) x
                on x.source = other_source and x.id = other_id;

            create or replace table won as
            select cluster, held from votes anti join barred using (cluster, held)
            where held not in (select entity_id from assigned)
            qualify not absent and row_number() over (
                partition by held order by holders desc, has_led desc, has_master desc, first) = 1;

            create or replace table chosen as select cluster, min(held) as entity_id from won
                group by cluster""")
        self._give_new_ids("fresh")

    def _give_new_ids(self, records: str) -> None:
        """To the clusters of these records that have none in `chosen`."""
        self.session.execute(f"""
            insert into chosen
            select cluster, (select coalesce(max(last_id), 0) from counter)
                + row_number() over (order by first)
            from (select cluster, min((source, id)) as first from {records}
                  anti join chosen using (cluster) group by cluster);
            create or replace table counter as
            select max(last_id) as last_id from (from counter union all select max(entity_id) from chosen);
            insert into assigned select source, id, cluster, entity_id from {records} join chosen
                using (cluster)""")

    def _follow_newer_runs(self) -> None:
        self.session.execute("""
            create or replace table following as from outdated anti join assigned using (cluster);
            create or replace table chosen as
            select cluster, held as entity_id
            from (select cluster, arg_min(held, (outcome = 'merged', held)) as held from following
                group by cluster)
            where held not in (select entity_id from assigned)
            qualify row_number() over (partition by held order by cluster) = 1""")
        self._give_new_ids("following")

    def _record(self, run: Run) -> None:
        self.session.execute(f"""
            insert into events
            select now(), {literal(run.job_run_id)}, if(won.held is null, 'split', 'merge'), entity_id, held
            from votes join chosen using (cluster) left join won using (cluster, held)
            where held <> entity_id and not absent order by entity_id, held;

            -- Absent holders of a merged id follow it, unless that would reunite un-matched records.
            create or replace table moved as
            select source, id, coalesce(chosen.entity_id, x.entity_id) as entity_id, x.entity_id as before,
                   run_id, turn, leads
            from (from xref anti join fresh using (source, id)) x
            left join won on held = x.entity_id left join chosen using (cluster)
            union all
            select source, id, entity_id, entity_id, coalesce(newer_run, {run.id}),
                   (select greatest(max(turn), 0) + 1 from xref), outcome <> 'merged'
            from fresh join chosen using (cluster);
            create or replace table xref as
            select source, id, if(clash, before, entity_id) as entity_id, run_id, turn, leads
                from moved left join (
                select distinct m.source, m.id, true as clash
                from moved m join {self._apart} using (source, id)
                join moved o on o.source = other_source and o.id = other_id and o.entity_id = m.entity_id
            ) using (source, id)""")
        if self.session.value("select count(*) from xref where turn is null or turn < 0"):
            # Format 0003 kept only the entity. Its runs come here oldest first, so the newest is left.
            self.session.execute(f"""
                update xref set run_id = {run.id}, turn = greatest(turn, {_OLD_TURN + run.id}),
                                leads = outcome <> 'merged'
                from outcomes o
                where (xref.source, xref.id) = (o.source, o.id) and coalesce(run_id, 0) < {run.id};
                update xref set run_id = 0, turn = {_OLD_TURN}, leads = false where turn is null""")

    def _keep(self, run: Run, revision: int | None) -> None:
        session = self.session
        with self.ledger.read() as work:
            snapshots.unpack(
                work, session, snapshots.name_of_deleted(run.id), "deleted", "source text, id text"
            )
        session.execute(f"""
            create or replace table retired as
            select source, id, max(run_id) as run_id
            from (from retired union all select source, id, {run.id} from deleted) group by all""")
        packed = {table: snapshots.pack(session, f"from {table}") for table in _TABLES}
        packed[f"entities of run {run.id}"] = snapshots.pack(session, "from assigned")
        with self.ledger.write() as work:
            snapshots.keep_all(work, packed)
            if revision is not None:
                work.execute(job_runs.update().filter_by(id=run.id).values(identified_revision=revision))
