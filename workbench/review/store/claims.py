"""Choose a user's next group, and claim it so that others get another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache
from typing import Any

import sqlalchemy as sa

from workbench.review.common.batches import among
from workbench.review.model.group import JOINED, OPEN
from workbench.review.model.settings import Stage
from workbench.review.store.load import WITH_TWINS, load_groups
from workbench.review.store.transactions import Work
from workbench.store.tables.review import claims, groups, job_runs, skips, twins

STATES_FOR: dict[Stage, tuple[str, ...]] = {"review": ("returned", "waiting"), "approve": ("proposed",)}

_ME, _REVIEW = sa.bindparam("me", type_=sa.Text), sa.bindparam("review", type_=sa.Integer)
_MY_CLAIM = (claims.c.review_id == _REVIEW) & (claims.c.user_name == _ME)
_OTHERS_CLAIMS = sa.select(claims.c.group_id).where(
    claims.c.review_id == _REVIEW, claims.c.user_name != _ME, claims.c.expires_at > sa.bindparam("now")
)
_MY_SKIPS = sa.select(skips.c.group_id).where(skips.c.user_name == _ME)
_OPEN_RUNS = (
    sa.select(job_runs.c.id)
    .where(job_runs.c.review_id == _REVIEW, ~job_runs.c.finished)
    .order_by(job_runs.c.id)
)
_FREE = groups.c.id.not_in(_OTHERS_CLAIMS)
_NOT_MY_PROPOSAL = (groups.c.state != "proposed") | (groups.c.decided_by != _ME)
_twin = groups.alias()
# A group that waits for a reopened one is settled by that one's decision.
_NOT_HELD = groups.c.reopened_at.is_not(None) | ~sa.exists().where(
    twins.c.run_id == groups.c.run_id,
    twins.c.number == groups.c.number,
    sa.exists().where(
        _twin.c.id == twins.c.twin_id,
        _twin.c.reopened_at.is_not(None),
        _twin.c.state != "done",
        _twin.c.state != JOINED,
    ),
)
_FOR_ME = groups.c.assignee.is_(None) | (groups.c.assignee == _ME)
_CANDIDATES = sa.select(groups.c.id, groups.c.run_id, groups.c.state, groups.c.team).where(
    _FREE, _NOT_MY_PROPOSAL, _FOR_ME
)
_CLAIMED = _CANDIDATES.where(groups.c.id.in_(sa.select(claims.c.group_id).where(_MY_CLAIM)))
_SKIPPED = (
    _CANDIDATES.join(skips, skips.c.group_id == groups.c.id)
    .where(skips.c.user_name == _ME)
    .order_by(skips.c.skipped_at)
)
_LATER = (
    sa.select(groups.c.id)
    .join(twins, WITH_TWINS)
    .where(twins.c.twin_id == sa.bindparam("group"), groups.c.id.not_in(_MY_SKIPS))
    .where(sa.or_(*(groups.c.state == state for state in OPEN)))
)
_UNCLAIM, _CLAIM = claims.delete().where(_MY_CLAIM), claims.insert()
_HOLDERS = _OTHERS_CLAIMS.add_columns(claims.c.user_name).where(among(claims.c.group_id, "ids"))


@cache
def _heads(state: str) -> sa.Select[Any]:
    """The first group that is assigned to me, and the first that is assigned to nobody."""
    return sa.select(*(_first(assigned, state).scalar_subquery() for assigned in (True, False)))


def _first(assigned: bool, state: str) -> sa.Select[Any]:
    """One step down the queue's index, however long the queue."""
    return (
        sa.select(groups.c.id)
        .where(
            groups.c.run_id == sa.bindparam("run"),
            groups.c.state == state,
            groups.c.team == sa.bindparam("team"),
        )
        .where(groups.c.assignee == _ME if assigned else groups.c.assignee.is_(None))
        .where(_FREE, groups.c.id.not_in(_MY_SKIPS), _NOT_MY_PROPOSAL if state == "proposed" else sa.true())
        .where(groups.c.id > sa.bindparam("after"))
        .where(_NOT_HELD if state == "waiting" else sa.true())
        .order_by(groups.c.assignee, groups.c.id)
        .limit(1)
    )


def next_id(work: Work, user: str, teams: Mapping[Stage, Sequence[str]], job_run_id: object) -> int | None:
    """My claim; then what came back, what waits for review, what waits for approval; then my skips."""
    me = _me(work, user)
    wanted = {(state, team) for stage in teams for state in STATES_FOR[stage] for team in teams[stage]}
    runs = list(work.execute(_OPEN_RUNS, me).scalars())
    if job_run_id is not None:
        runs = [run.id for run in work.runs_named(job_run_id)]

    def first_fitting(query: sa.Select[Any]) -> int | None:
        rows = work.execute(query, me).all()
        return next((row.id for row in rows if row.run_id in runs and (row.state, row.team) in wanted), None)

    if claimed := first_fitting(_CLAIMED):
        return claimed
    for stage in teams:
        for state in STATES_FOR[stage]:
            for run in runs:
                head: int | None = 0
                while head := _head(
                    work, state, [{**me, "run": run, "team": team, "after": head} for team in teams[stage]]
                ):
                    newer = state == "waiting" and job_run_id is None and _with_newer_values(work, me, head)
                    if found := first_fitting(_CANDIDATES.where(groups.c.id == newer)) if newer else head:
                        return found
    return first_fitting(_SKIPPED)


def _with_newer_values(work: Work, me: Mapping[str, Any], group_id: int) -> int | None:
    """An open group of a later job run that has all of this one's records, some changed. It settles both."""
    if not (later := work.execute(_LATER, {**me, "group": group_id}).scalars().all()):
        return None
    others = load_groups(work, [group_id, *later], with_story=False)
    group = next(each for each in others if each.id == group_id)
    then = {record.key: record.identity(group.identifying) for record in group.members}
    for other in sorted(others, key=lambda other: -other.run.id):
        now = {record.key: record.identity(other.identifying) for record in other.members}
        # Only the reopened group itself may overturn an un-match.
        bound = group.reopened_at and any(len(past.decision.parts) > 1 for past in other.binding)
        if other.run.id > group.run.id and then.keys() <= now.keys() and not bound:
            return other.id if any(now[key] != then[key] for key in then) else None
    return None


def _head(work: Work, state: str, queues: Sequence[Mapping[str, Any]]) -> int | None:
    """The first group of these teams' queues. One that is assigned to me goes before any other."""
    heads = [work.execute(_heads(state), each).one() for each in queues]
    assigned, free = ([head[place] for head in heads if head[place]] for place in (0, 1))
    return min(assigned or free, default=None)


def _me(work: Work, user: str) -> dict[str, Any]:
    return {"me": user, "review": work.ledger.id, "now": work.now}


def claim(work: Work, user: str, group_id: int) -> None:
    release_all(work, user)
    until = work.now + timedelta(minutes=work.setup.claim_minutes)
    work.execute(
        _CLAIM, {"review_id": work.ledger.id, "user_name": user, "group_id": group_id, "expires_at": until}
    )


def release(work: Work, user: str, group_id: int) -> None:
    work.execute(_UNCLAIM.where(claims.c.group_id == group_id), _me(work, user))


def release_all(work: Work, user: str) -> None:
    work.execute(_UNCLAIM, _me(work, user))


def skip(work: Work, user: str, group_id: int) -> None:
    release(work, user, group_id)
    work.execute(skips.delete().filter_by(group_id=group_id, user_name=user))
    work.execute(skips.insert().values(group_id=group_id, user_name=user, skipped_at=work.now))


def holders(work: Work, user: str, ids: Sequence[int]) -> dict[int, str]:
    """Who else has these groups open."""
    return {
        row.group_id: row.user_name for row in work.execute(_HOLDERS, {**_me(work, user), "ids": list(ids)})
    }
