"""Save a change to a group, with its log entry, memory and pending write-back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from workbench.review.common.batches import among, batches
from workbench.review.model.decision import Decision
from workbench.review.model.group import Group, Standing
from workbench.review.model.job_run import Run
from workbench.review.model.record import Key, to_json
from workbench.review.model.resolve import Past
from workbench.review.model.transitions import follow_memory, hold
from workbench.review.store.load import WITH_TWINS, load_groups
from workbench.review.store.memory import remember
from workbench.review.store.transactions import Work
from workbench.store.backup_mark import is_backup
from workbench.store.tables.review import claims, groups, job_runs, log, pulls, skips, twins

Step = tuple[Group, Standing]

_UPDATE = groups.update().where(groups.c.id == sa.bindparam("group"))
_UNCLAIM = claims.delete().where(among(claims.c.group_id, "ids"))
_UNSKIP = skips.delete().where(among(skips.c.group_id, "ids"))
_TWINS = sa.select(twins.c.twin_id).join(groups, WITH_TWINS).where(among(groups.c.id, "ids"))
_FOLLOWERS = sa.select(groups.c.id).join(twins, WITH_TWINS).where(among(twins.c.twin_id, "ids"))
_UNDECIDED = sa.select(groups.c.id).where(among(groups.c.id, "ids"), groups.c.decided_by.is_(None))


def save(work: Work, steps: Sequence[Step], user: str | None, action: str, why: str | None = None) -> None:
    """The groups must have been loaded in this transaction."""
    if not steps:
        return
    if is_backup(work.ledger.home.folder):
        work.ledger.tables(work.setup).refuse_from_backup()
    for group, after in steps:
        _keep_pulls(work, group, after)
    # The two kinds set different columns, and one statement takes one kind.
    for reaches in (True, False):
        if rows := [_columns(work, *step) for step in steps if _reaches_staging(*step) == reaches]:
            work.execute(_UPDATE, rows)
    ids = {"ids": [group.id for group, _ in steps]}
    work.execute(_UNCLAIM, ids)
    work.execute(_UNSKIP, ids)
    entries = []
    for group, after in steps:
        told = _described(group, group), _described(group, after)
        entries.append(work.entry(user, action, group.run.id, group.id, *told, after.reason or why))
    work.log(*entries)
    if undone := {group.run.id for group, _ in steps if group.state == "done"}:
        work.execute(job_runs.update().where(job_runs.c.id.in_(undone)).values(finished=False))
    if decided := [(group, after) for group, after in steps if after.state == "done" and after.decided_by]:
        remember(work.connection, work.ledger.id, [_as_past(work, *step) for step in decided])
        _hold_contradicted(work, decided)
    if done := [group.id for group, after in steps if after.state == "done"]:
        _settle_twins(work, done)


def followers(work: Work, group_id: int) -> list[int]:
    """The groups of other job runs that this one's decision bears on."""
    return list(work.execute(_FOLLOWERS, {"ids": [group_id]}).scalars())


def move_records(work: Work, run: Run, keys: Sequence[Key], group_id: int) -> None:
    """Note that this group now holds these records, wherever the run had them."""
    rows = [{"run": run.id, "its_source": source, "its_id": record_id} for source, record_id in keys]
    place: dict[str, Any] = {
        "run_id": sa.bindparam("run"),
        "source": sa.bindparam("its_source"),
        "record_id": sa.bindparam("its_id"),
    }
    work.execute(pulls.delete().filter_by(**place), rows)
    work.execute(pulls.insert().values(**place, group_id=group_id), rows)


def new_number(work: Work, run: Run, count: int = 1) -> int:
    """The last of so many group numbers that are new to the run."""
    take = job_runs.update().filter_by(id=run.id).values(last_number=job_runs.c.last_number + count)
    return int(work.execute(take.returning(job_runs.c.last_number)).scalar_one())


def _reaches_staging(group: Group, after: Standing) -> bool:
    return "done" in (group.state, after.state)


def _described(group: Group, standing: Standing) -> str:
    return f"{standing.state}: {standing.decision or group.proposal}"


def _columns(work: Work, group: Group, after: Standing) -> dict[str, Any]:
    values = {field.name: getattr(after, field.name) for field in fields(Standing)}
    values |= {"group": group.id, "decision": after.decision and to_json(after.decision)}
    # An assignment is for one step: the next one is somebody else's.
    values["assignee"] = None
    if not _reaches_staging(group, after):
        return values
    decision = after.decision or group.proposal
    values |= {"unwritten_since": work.now, "write_error": None, "part_numbers": None, "confirmed": None}
    values["outcomes"] = None
    values["reopened"] = int(group.reopened or after.state != "done")
    if after.state == "done":
        values["part_numbers"] = to_json(_numbers(work, group, decision))
        members = {record.key for record in group.members}
        if after.decided_by:
            values["confirmed"] = any(members <= set(part) for part in decision.merged)
        if pulled := [group.record(key) for key in decision.keys if key not in members]:
            rows = [record.row for record in (*group.members, *pulled)]
            work.execute(_UPDATE, {"group": group.id, "records": to_json(rows), "size": len(rows)})
    return values


def _numbers(work: Work, group: Group, decision: Decision) -> list[int]:
    """The first part keeps the group's number, and each further one gets a number new to the run."""
    more = len(decision.merged) - 1
    if more < 1:
        return [group.number]
    last = new_number(work, group.run, more)
    return [group.number, *range(last - more + 1, last + 1)]


def _keep_pulls(work: Work, group: Group, after: Standing) -> None:
    """A near miss is reserved while a decision holds it, and for good once it is a member."""
    if not group.near_misses:
        return
    held = after.decision.keys if after.decision and after.state in ("proposed", "done") else []
    for miss in group.near_misses:
        pull = {"run_id": group.run.id, "source": miss.record.source, "record_id": miss.record.id}
        if group.state == "proposed":
            work.execute(pulls.delete().filter_by(**pull, group_id=group.id))
        if miss.record.key in held:
            work.execute(pulls.insert().values(**pull, group_id=group.id))


def _as_past(work: Work, group: Group, after: Standing) -> Past:
    decision, identifying = after.decision or group.proposal, group.identifying
    records = (*group.members, *(miss.record for miss in group.near_misses))
    identities = {record.key: record.identity(identifying) for record in records}
    # A final decision has a reason only if the approver overrode it.
    by = after.approved_by if after.reason else after.decided_by
    return Past(0, group.id, by or "", work.now, decision, identities)


def last_entry(work: Work) -> int:
    """How far the review's log has come."""
    newest = sa.select(log.c.id).where(log.c.review_id == work.ledger.id).order_by(log.c.id.desc()).limit(1)
    return int(work.execute(newest).scalar() or 0)


def follow_decisions_since(work: Work, entry: int) -> None:
    """For a job run that was worked out while people went on deciding."""
    acted_on = sa.select(log.c.group_id).where(log.c.id > entry, log.c.review_id == work.ledger.id)
    decided = sa.select(groups.c.id).where(groups.c.id.in_(acted_on), groups.c.state == "done")
    if done := work.execute(decided).scalars().all():
        _settle_twins(work, done)


def _hold_contradicted(work: Work, decided: Sequence[Step]) -> None:
    """Entities follow the newest job run, so a decision there cannot stand against a later one."""
    newest = work.runs[-1].id
    for group, after in decided:
        if group.run.id == newest:
            continue
        decision, ids = after.decision or group.proposal, {"ids": [group.id]}
        related = {*work.execute(_TWINS, ids).scalars(), *followers(work, group.id)}
        why = f"Group {group.number} of job run {group.job_run_id} was decided otherwise since."
        steps = [
            (other, hold(other, why))
            for other in (load_groups(work, sorted(related), with_story=False) if related else ())
            if other.state == "done" and other.decided_by and other.run.id > group.run.id
            if decision.contradicts(other.current)
        ]
        save(work, steps, None, "hold")


def _settle_twins(work: Work, done: Sequence[int]) -> None:
    """Groups of other job runs that hold the same records follow these, and are not asked again."""

    def find(query: sa.Select[Any], ids: Sequence[int]) -> set[int]:
        return {found for some in batches(ids) for found in work.execute(query, {"ids": some}).scalars()}

    earlier, first = find(_TWINS, done), min(done)
    later = {found for found in find(_FOLLOWERS, [*earlier]) if found > first} | find(_FOLLOWERS, done)
    for ids in batches(sorted(find(_UNDECIDED, [*(earlier | later).difference(done)]))):
        others = load_groups(work, ids, with_story=False)
        steps = [(other, after) for other in others if (after := follow_memory(other, work.now))]
        save(work, steps, None, "remember", "The same records were decided in another job run.")
