"""Reopen a final decision or an automatic merge. Its records then wait in every job run that merges them."""

from __future__ import annotations

from collections.abc import Sequence

from workbench.errors import WorkbenchError
from workbench.review import unreviewed
from workbench.review.access import Seen, id_of
from workbench.review.administration import load_one
from workbench.review.model import transitions
from workbench.review.model.group import UNREVIEWED, Group
from workbench.review.model.record import DATA, Row, key_of, to_json
from workbench.review.store.clusters import Roster
from workbench.review.store.load import load_groups
from workbench.review.store.save import followers, move_records, save
from workbench.review.store.transactions import Ledger, Work
from workbench.review.writeback.backlog import write_soon
from workbench.review.writeback.live_rows import LiveRows
from workbench.store.tables.review import groups, twins

WAIT_SECONDS = 120


def reopen(ledger: Ledger, seen: Seen, user: str | None, reason: str) -> Group:
    # No job run is collected meanwhile, which would still merge the records.
    with ledger.lock("collecting", WAIT_SECONDS):
        group = _as_it_is(ledger, seen)
        transitions.reopen(group, group.run.collected_at, reason)
        keys, rows = {record.key for record in group.members}, _current_rows(ledger, group)
        with ledger.read() as work:
            clusters = [each for run in work.runs for each in Roster(work, run).holding(keys)]
        drafts = [
            values
            for each in clusters
            if not each.group_id and each.merges_two_of(keys) and (values := unreviewed.draft(ledger, each))
        ]
        with ledger.write() as work:
            stored = {values["run_id"]: values for values in drafts if values["run_id"] == group.run.id}
            ids = [unreviewed.store(work, values) for values in drafts]
            if group.id == UNREVIEWED and not stored:
                raise WorkbenchError(
                    f"Group {group.number} merges no records, so there is nothing to reopen."
                )
            current = load_one(work, group.id or ids[drafts.index(stored[group.run.id])])
            if current.version != group.version:
                raise transitions.conflict(current)
            if _reopen(work, current, user, reason, rows):
                _hold_other_runs(work, current, [*ids, *(each.group_id or 0 for each in clusters)], user)
    write_soon(ledger)
    with ledger.read() as work:
        return load_one(work, current.id)


def _as_it_is(ledger: Ledger, seen: Seen) -> Group:
    with ledger.read() as work:
        if id_of(seen) != UNREVIEWED or not isinstance(seen, Group) or not work.has_run(seen.run.id):
            return load_one(work, seen.id)
        cluster = Roster(work, seen.run).numbered(seen.number)
    return unreviewed.as_group(ledger, cluster) if cluster else seen


def _current_rows(ledger: Ledger, group: Group) -> list[Row] | None:
    """The group's rows with today's data, if they have been edited, deleted or added to."""
    tables, members = ledger.tables(group.setup), {record.key: record.row for record in group.members}
    try:
        with tables.read() as connection:
            live = LiveRows(tables, connection, group.run, list(members.values()))
    except WorkbenchError:
        return None  # The write-back checks them when the database is back.
    if group.id == UNREVIEWED or not live.difference(members, group.identifying):
        return None
    kept = [
        [*record.row[:DATA], *live.by_key[record.key][0][DATA:]]
        for record in group.members
        if live.by_key.get(record.key)
    ]
    return [*kept, *live.newcomers(members)]


def _reopen(work: Work, group: Group, user: str | None, reason: str, rows: Sequence[Row] | None) -> bool:
    """False if none of its records is left, so that there is nothing to decide or to write."""
    after, this = transitions.reopen(group, work.now, reason), groups.update().filter_by(id=group.id)
    if rows == []:
        work.execute(this.values(unwritten_since=None, write_error=None))
        work.log(work.entry(user, "give up writing", group.run.id, group.id, why=after.reason))
        return False
    save(work, [(group, after)], user, "reopen")
    if rows is not None:
        work.execute(this.values(records=to_json(rows), size=len(rows), decision=None, proposal=None))
        move_records(work, group.run, [key_of(row) for row in rows], group.id)
    return True


def _hold_other_runs(work: Work, group: Group, ids: Sequence[int], user: str | None) -> None:
    """Groups that merge two of its records, or that were settled by its decision, wait for the new one."""
    keys, known = {record.key for record in group.members}, set(followers(work, group.id))
    why = (
        f"Group {group.number} of job run {group.job_run_id} was reopened: {load_one(work, group.id).reason}"
    )
    steps = []
    for other in load_groups(work, sorted({*ids, *known} - {group.id}), with_story=False):
        is_done = other.state == "done"
        parts = other.current.merged if is_done else [(*other.current.keys, *(r.key for r in other.members))]
        merges = any(len(keys.intersection(part)) > 1 for part in parts)
        follows = other.id in known and not (other.decided_by or other.reopened_at) and other.current.merged
        if other.run == group.run or not (merges or follows):
            continue
        if other.id not in known:
            work.execute(twins.insert().values(run_id=other.run.id, number=other.number, twin_id=group.id))
        if is_done or not other.reopened_at or other.state == "proposed":
            steps.append((other, transitions.hold(other, why)))
            work.execute(groups.update().filter_by(id=other.id).values(reopened=1))
    save(work, steps, user, "hold")
