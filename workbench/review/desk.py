"""A review as one reviewer or approver works on it."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa

from workbench.calls import public
from workbench.errors import WorkbenchError, unknown
from workbench.review import claiming, notices, queue, transitions
from workbench.review.access import Access, Seen, Sighting, each_seen, id_of
from workbench.review.bulk import batches
from workbench.review.decision import Decision
from workbench.review.group import Group, Standing
from workbench.review.ledger import Ledger, Work
from workbench.review.loading import load_groups
from workbench.review.queue import Line, Page, Task
from workbench.review.saving import Step, save
from workbench.review.teams import Stage
from workbench.review.writeback import write_soon
from workbench.store.tables.review import groups

_Transition = Callable[[Group, Work], Standing]
_CHANGES = ("master", "unmatch", "split", "pull_in", "picks")


class Bulk(NamedTuple):
    done: int
    refused: list[str]


@public
class Desk:
    """A stale or refused action raises a WorkbenchError and changes nothing."""

    def __init__(self, ledger: Ledger, user: str) -> None:
        self._ledger, self.user, self.review = ledger, user, ledger.name

    def __repr__(self) -> str:
        return f"<Desk of {self.user} in {self.review}>"

    @contextmanager
    def _access(self, *, write: bool = False) -> Iterator[Access]:
        with self._ledger.write() if write else self._ledger.read() as work:
            yield Access(work, self.user).require_any()

    def tasks(self) -> builtins.list[Task]:
        with self._access() as access:
            work, visible = access.work, queue.in_teams(access.visible)
            everything = queue.counts(work, visible)
            others = (groups.c.assignee != self.user) & groups.c.assignee.is_not(None)
            assigned_away = queue.counts(work, visible & others)
            own = (groups.c.decided_by == self.user) & (groups.c.state == "proposed")
            own_work = (
                queue.counts(work, own & groups.c.assignee.is_(None)) if access.teams["approve"] else {}
            )
            tasks = []
            for place, states in everything.items():
                mine = (
                    states - assigned_away.get(place, states - states) - own_work.get(place, states - states)
                )
                for stage in (stage for stage, teams in access.teams.items() if place[1] in teams):
                    if stage == "review" or work.setup.needs_approval or states["proposed"]:
                        todo = sum(mine[state] for state in claiming.STATES_FOR[stage])
                        tasks.append(queue.task(work, *place, states, stage, todo))
            return tasks

    def returned(self) -> builtins.list[Line]:
        with self._access() as access:
            mine = sa.func.coalesce(groups.c.assignee, groups.c.decided_by) == self.user
            where = queue.filtered(access.work, state="returned") & queue.in_teams(access.teams["review"])
            return queue.page(access.work, where & mine, limit=1000).lines

    def list(self, *, order: str = "queue", offset: int = 0, limit: int = 50, **filters: Any) -> Page:
        """The filters are search, state, scores, team, job_run_id and reopened."""
        with self._access() as access:
            where = queue.filtered(access.work, **filters) & queue.in_teams(access.visible)
            return queue.page(access.work, where, order, offset, limit)

    def next(
        self, stage: Stage | None = None, job_run_id: object = None, team: str | None = None
    ) -> Group | None:
        """Claim the next group for this user. It is the same one until it is decided or skipped."""
        with self._access(write=True) as access:
            found = claiming.next_id(access.work, self.user, access.stages(stage, team), job_run_id)
            if found is None:
                return None
            claiming.claim(access.work, self.user, found)
            return access.load(found)

    def open(self, number: int | str, job_run_id: object = None) -> Group:
        with self._access() as access:
            return access.load(
                queue.find_number(access.work, number, job_run_id, queue.in_teams(access.visible))
            )

    def get(self, group_id: int) -> Group:
        with self._access() as access:
            return access.load(group_id)

    def actions(self, group: Group) -> set[str]:
        with self._access() as access:
            free = group.assignee in (None, self.user)
            reviews, approves = (group.team in teams for teams in access.teams.values())
            proposed, own = group.state == "proposed", group.decided_by == self.user
            judges = free and approves and proposed and not own
            allowed = {
                "decide": free and reviews and group.state in ("waiting", "returned"),
                "undo": free and reviews and proposed and own,
                "approve": judges,
                "reject": judges,
                "override": judges and access.work.setup.allow_override,
            }
            return {action for action, may in allowed.items() if may}

    def decide(
        self, group: Group, decision: Decision | None = None, *, comment: str | None = None, **changes: Any
    ) -> Group:
        """With no changes, confirm the proposal. They are master, unmatch, split, pull_in and picks."""
        chosen = _chosen(group, decision, changes)
        return self._act(
            group,
            "review",
            "decide",
            lambda g, work: transitions.decide(g, self.user, work.now, chosen),
            comment,
        )

    def undo(self, group: Seen | None = None) -> Group:
        """Take back my decision on this group, or else my latest that is not yet approved."""
        with self._access(write=True) as access:
            work, mine = access.work, (groups.c.decided_by == self.user) & (groups.c.state == "proposed")
            latest = (
                sa.select(groups.c.id).where(queue.in_runs(work), mine).order_by(groups.c.decided_at.desc())
            )
            found = work.execute(latest.limit(1)).scalar() if group is None else id_of(group)
            if found is None:
                raise WorkbenchError(
                    "Nothing to take back. A final decision needs an administrator to reopen it."
                )
            current = access.load(found)
            access.check(current, "review", current.version)
            save(work, [(current, transitions.undo(current, self.user))], self.user, "undo")
            claiming.claim(work, self.user, found)
            return access.load(found)

    def approve(self, group: Seen) -> Group:
        return self._act(group, "approve", "approve", self._approval)

    def reject(self, group: Seen, reason: str = "") -> Group:
        returned = self._act(
            group, "approve", "reject", lambda g, work: transitions.reject(g, self.user, work.now, reason)
        )
        notices.tell_returned(self._ledger, returned)
        return returned

    def override(
        self, group: Group, decision: Decision | None = None, *, reason: str = "", **changes: Any
    ) -> Group:
        """Replace the reviewer's decision. The changes are to the matcher's proposal, as in `decide`."""
        chosen = _chosen(group, decision, changes)
        return self._act(
            group,
            "approve",
            "override",
            lambda g, work: transitions.override(g, self.user, work.now, chosen, reason),
        )

    def skip(self, group: Seen) -> None:
        with self._access(write=True) as access:
            current = access.load(id_of(group), with_story=False)
            claiming.skip(access.work, self.user, current.id)
            access.work.log(access.work.entry(self.user, "skip", current.run.id, current.id))

    def release(self, group: Seen) -> None:
        with self._access(write=True) as access:
            claiming.release(access.work, self.user, id_of(group))

    def comment(self, group: Seen, text: str) -> Group:
        with self._access(write=True) as access:
            self._comment(access.work, access.load(id_of(group), with_story=False), text)
            return access.load(group.id)

    def confirm_all(self, lines: Iterable[Seen] | None = None, **filters: Any) -> Bulk:
        """Confirm these groups, or all waiting ones that fit the filters, as proposed."""
        return self._act_on_many(
            lines, {"state": "waiting", **filters}, "review", "decide", self._confirmation
        )

    def approve_all(self, lines: Iterable[Seen] | None = None, **filters: Any) -> Bulk:
        return self._act_on_many(
            lines, {"state": "proposed", **filters}, "approve", "approve", self._approval
        )

    def _approval(self, group: Group, work: Work) -> Standing:
        return transitions.approve(group, self.user, work.now)

    def _confirmation(self, group: Group, work: Work) -> Standing:
        after = transitions.decide(group, self.user, work.now, group.proposal)
        if group.reopened or group.resolution.changed or group.state == "returned":
            what = "returned" if group.state == "returned" else "reopened"
            raise WorkbenchError(f"Group {group.number} was {what}, so it needs a look of its own.")
        return after

    def _comment(self, work: Work, group: Group, text: str) -> None:
        why = transitions.written(text, "The comment is empty.")
        work.log(work.entry(self.user, "comment", group.run.id, group.id, why=why))

    def _act(
        self, seen: Seen, stage: Stage, action: str, step: _Transition, comment: str | None = None
    ) -> Group:
        with self._access(write=True) as access:
            group = access.load(id_of(seen))
            access.check(group, stage, seen.version)
            save(access.work, [(group, step(group, access.work))], self.user, action)
            if comment:
                self._comment(access.work, group, comment)
            group = access.load(group.id)
        if group.state == "done":
            write_soon(self._ledger)
        return group

    def _act_on_many(
        self,
        lines: Iterable[Seen] | None,
        filters: dict[str, Any],
        stage: Stage,
        action: str,
        step: _Transition,
    ) -> Bulk:
        with self._access() as access:
            if lines is None:
                where = queue.filtered(access.work, **filters) & queue.in_teams(access.teams[stage])
                found = access.work.execute(sa.select(groups.c.id, groups.c.version).where(where))
                lines = [Sighting(*row) for row in found]
        versions = {id_of(line): line.version for line in each_seen(lines)}
        done, refused = 0, builtins.list[str]()
        # Short transactions let the others work meanwhile.
        for ids in batches(sorted(versions), 200):
            with self._access(write=True) as access:
                done += self._act_on_batch(
                    access, {i: versions[i] for i in ids}, stage, action, step, refused
                )
        write_soon(self._ledger)
        return Bulk(done, refused)

    def _act_on_batch(
        self,
        access: Access,
        versions: dict[int, int],
        stage: Stage,
        action: str,
        step: _Transition,
        refused: builtins.list[str],
    ) -> int:
        work, done = access.work, 0
        held = claiming.holders(work, self.user, builtins.list(versions))
        by_run = sa.select(groups.c.run_id, groups.c.id).where(groups.c.id.in_(versions), queue.in_runs(work))
        places = work.execute(by_run.where(queue.in_teams(access.visible))).all()
        refused += [f"A group is not with a team of {self.user}."] * (len(versions) - len(places))
        # One run's groups share no record; a later run's must see what was just decided.
        for run_id in sorted({place.run_id for place in places}):
            steps: builtins.list[Step] = []
            for group in load_groups(work, [p.id for p in places if p.run_id == run_id], with_story=False):
                try:
                    access.check(group, stage, versions[group.id])
                    if group.id in held:
                        raise WorkbenchError(f"{held[group.id]} has group {group.number} open.")
                    steps.append((group, step(group, work)))
                except WorkbenchError as error:
                    refused.append(str(error))
            save(work, steps, self.user, action, "In bulk.")
            done += len(steps)
        return done


def _chosen(group: Group, decision: Decision | None, changes: dict[str, Any]) -> Decision:
    id_of(group)
    for name in changes.keys() - set(_CHANGES):
        raise unknown("option", name, _CHANGES)
    if decision is None:
        return group.decision_from(**changes)
    if changes or not isinstance(decision, Decision):
        raise WorkbenchError("Give either a Decision, or changes by name such as master= and unmatch=.")
    return decision
