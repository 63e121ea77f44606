"""After a restore, make an outside staging table say what the store says, be it older or newer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from workbench.errors import counted
from workbench.review import administration, unreviewed
from workbench.review.common.batches import among, batches, fetch
from workbench.review.model import transitions
from workbench.review.model.decision import Decision, read_decision
from workbench.review.model.job_run import Run
from workbench.review.model.record import (
    CODE,
    ID,
    NUMBER,
    SOURCE,
    Key,
    Row,
    as_number,
    comparable,
    key_of,
    label,
    stored_keys,
)
from workbench.review.model.settings import Setup
from workbench.review.staging.seals import fetched_seal
from workbench.review.staging.tables import StagingTables
from workbench.review.store import snapshots
from workbench.review.store.clusters import Roster
from workbench.review.store.filters import in_runs
from workbench.review.store.outcomes import sealed_columns
from workbench.review.store.save import save
from workbench.review.store.transactions import Ledger, Work
from workbench.review.writeback.backlog import write_back
from workbench.review.writeback.upgrade import seal_old_run
from workbench.review.writeback.view_outcomes import close_run, runs_in_view
from workbench.store.tables.review import groups, job_runs

_DISAGREEMENT = "After a restore, the staging table held another decision on this group."


def realign(ledger: Ledger) -> list[str]:
    """Says what it changed, and what is left for a person. It is harmless to repeat."""
    setup = ledger.setup
    tables = ledger.tables(setup)
    if tables.is_own:
        return []
    with ledger.lock("collecting"), ledger.lock("write-back"):
        with ledger.read() as work:
            runs, sealed = work.runs, sealed_columns(work)
        tables.forget_shape()
        sealed |= {run.job_run_id: seal_old_run(ledger, run) for run in runs if run.job_run_id not in sealed}
        in_view = runs_in_view(tables)
        told = list(_withhold_unknown_runs(tables, setup, runs, in_view))
        for run in runs:
            rows = _read(tables, run, sealed[run.job_run_id])
            if not rows:
                told.append(
                    f"Job run {run.job_run_id} has no rows in {tables.names.table}. "
                    "Give no new rows its id: they would not be collected."
                )
                continue
            with ledger.write() as work:
                told += _Realignment(work, tables, run, rows).carry_out()
    write_back(ledger)
    return told


def _read(tables: StagingTables, run: Run, sealed: Sequence[str]) -> dict[Key, Row]:
    """Each row ends with its seal."""
    query = (
        tables.shape.select(())
        .add_columns(fetched_seal(tables.shape, sealed))
        .where(tables.shape.in_run(run.job_run_id))
    )
    with tables.read() as connection:
        return {key_of(row): row for rows in fetch(connection, query) for row in rows}


def _withhold_unknown_runs(
    tables: StagingTables, setup: Setup, known: list[Run], in_view: Mapping[str, int | str]
) -> Iterator[str]:
    """Their final codes stay, since nothing else is left of those decisions."""
    shape, names = tables.shape, tables.names
    taken = {str(run.job_run_id) for run in known}
    with tables.read() as connection:
        coded = sa.select(shape.run).distinct().where(shape.run.is_not(None), ~shape.is_blank(shape.code))
        found = {str(name): name for name in map(shape.run_name, connection.execute(coded).scalars())}
    found |= in_view
    for name in (found[text] for text in sorted(found.keys() - taken)):
        if setup.pending is not None:
            close_run(tables, name, setup.pending)
        yield (
            f"Job run {name} is unknown to the store, and waits until it is {names.ready} and collected. "
            "Its groups that have final codes then count as decided; empty the codes to have them reviewed."
        )


@dataclass(frozen=True)
class _Realignment:
    work: Work
    tables: StagingTables
    run: Run
    rows: Mapping[Key, Row]

    def carry_out(self) -> list[str]:
        owed, disputed, members = [], [], set[Key]()
        columns = groups.c["id", "state", "decision", "records"]
        for group in self.work.execute(
            sa.select(*columns).where(in_runs(self.work, self.run.job_run_id))
        ).all():
            keys = stored_keys(group.records)
            members.update(keys)
            if self._is_out_of_line(group, present := [key for key in keys if key in self.rows]):
                owed.append(group.id)
                self._log(group.id, present)
                if group.state == "done" and self._disputes(read_decision(group.decision), present):
                    disputed.append(group.id)
        pulled = self._put_back_records(members)
        doubted = self._store_merges_of(pulled)
        owed, disputed = owed + doubted, disputed + doubted
        self._owe(owed)
        for group_id in disputed:
            done = administration.load_one(self.work, group_id)
            save(self.work, [(done, transitions.reopen(done, self.work.now, _DISAGREEMENT))], None, "reopen")
        changes = (
            (len(owed) - len(disputed), "group", "given the store's codes"),
            (len(disputed), "group", "reopened, as the table held another decision"),
            (len(pulled), "pulled-in record", "put back"),
        )
        name = self.run.job_run_id
        return [f"Job run {name}: {counted(count, noun)} {what}." for count, noun, what in changes if count]

    def _code(self, key: Key) -> str:
        return comparable(self.rows[key][CODE]).strip()

    def _is_out_of_line(self, group: sa.Row[Any], keys: list[Key]) -> bool:
        if group.state != "done":
            return any(self._code(key) != comparable(self.work.setup.pending) for key in keys)
        return self._disputes(read_decision(group.decision), keys) or not all(map(self._is_final, keys))

    def _is_final(self, key: Key) -> bool:
        return self._code(key) in map(comparable, self.tables.names.codes.values())

    def _disputes(self, decision: Decision, keys: list[Key]) -> bool:
        """Whether the final codes among these rows tell of another decision, which may be the newer one."""
        codes, letters = self.tables.names.codes, decision.codes
        final = {key for key in keys if key in letters and self._is_final(key)}
        numbers = ({self.rows[key][NUMBER] for key in part if key in final} for part in decision.merged)
        is_split = any(len(of_part) > 1 for of_part in numbers)
        return is_split or any(self._code(key) != comparable(codes[letters[key]]) for key in final)

    def _put_back_records(self, members: set[Key]) -> list[Key]:
        """Those that the store released with no review, and that a later decision took into a group."""
        shape = self.tables.shape
        roster = snapshots.of_run(self.work, self.run).read(["source", "id", "number", "fate", "seal"])
        pulled = {
            key: number
            for source, record_id, number, fate, seal in zip(*roster.to_pydict().values(), strict=True)
            if fate in ("alone", "master", "merged") and (key := (source, record_id)) in self.rows
            if key not in members and self._code(key) and self.rows[key][-1] != seal
        }
        with self.tables.write() as connection:
            for key, number in pulled.items():
                row = self.rows[key]
                this = shape.in_run(self.run.job_run_id), shape.is_record(row[SOURCE], [row[ID]])
                as_collected = {shape.code: None, shape.number: shape.bound(shape.number, number)}
                connection.execute(shape.table.update().where(*this).values(as_collected))
                self._log(None, [key])
        return list(pulled)

    def _store_merges_of(self, keys: list[Key]) -> list[int]:
        """Someone doubted these automatic merges, so they are reopened and not released again."""
        clusters = [each for each in Roster(self.work, self.run).holding(keys) if each.decision.merged]
        drafts = [unreviewed.draft(self.work.ledger, each) for each in clusters if not each.group_id]
        return [unreviewed.store(self.work, values) for values in drafts if values]

    def _owe(self, ids: list[int]) -> None:
        work = self.work
        owe = groups.update().where(among(groups.c.id, "ids"))
        for batch in batches(ids):
            work.execute(owe.values(unwritten_since=work.now, write_error=None), {"ids": batch})
        this = job_runs.update().where(job_runs.c.id == self.run.id)
        # The view's outcomes may be of any age, so they are copied again.
        work.execute(this.values(marked=False, finished=job_runs.c.finished & (not ids)))
        # Later splits have used group numbers that the store would give out again.
        highest = max(as_number(row[NUMBER]) or 0 for row in self.rows.values())
        work.execute(this.where(job_runs.c.last_number < highest).values(last_number=highest))

    def _log(self, group_id: int | None, keys: list[Key]) -> None:
        """The codes that are withdrawn are all that is left of a later decision."""
        coded = [key for key in keys if self._is_final(key)]
        held = ", ".join(f"{self._code(key)} {label(key)} in {self.rows[key][NUMBER]}" for key in coded)
        why = f"The staging table held {held or 'no final codes'}."
        self.work.log(self.work.entry(None, "restore", self.run.id, group_id, why=why))
