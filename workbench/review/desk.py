"""A review as one reviewer or approver works on it."""

from __future__ import annotations

import builtins
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from workbench.calls import public
from workbench.errors import WorkbenchError, unknown
from workbench.review import notices, staffing
from workbench.review.access import Access, Seen, each_seen, id_of
from workbench.review.bulk import Bulk, BulkAction, Transition
from workbench.review.model import transitions
from workbench.review.model.decision import Decision
from workbench.review.model.group import Group, Standing, State
from workbench.review.model.settings import Stage
from workbench.review.store import claims, queue
from workbench.review.store.filters import filtered, in_runs, in_teams
from workbench.review.store.queue import Line, Page, Task
from workbench.review.store.save import save
from workbench.review.store.transactions import Ledger, Work
from workbench.review.unreviewed import open_group
from workbench.review.writeback.backlog import write_soon
from workbench.store.tables.review import groups, log

if TYPE_CHECKING:
    from workbench.review.entities.desk import EntityDesk

_CHANGES = ("master", "unmatch", "split", "pull_in", "picks")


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

    @property
    def entities(self) -> EntityDesk:
        """Search, open, join and correct entities, and send them to review."""
        from workbench.review.entities.desk import EntityDesk

        return EntityDesk(self._ledger, self.user, lambda work: Access(work, self.user).require_any())

    def tasks(self) -> builtins.list[Task]:
        with self._access() as access:
            work, visible = access.work, in_teams(access.visible)
            everything = queue.counts(work, visible)
            # What is not mine to do: groups assigned to another, and my own decisions.
            assigned_away = queue.counts(work, visible & (groups.c.assignee != self.user))
            own = self._my_proposals() & groups.c.assignee.is_(None)
            own_work = queue.counts(work, visible & own) if access.teams["approve"] else {}
            tasks = []
            for place, states in everything.items():
                mine = states - assigned_away.get(place, Counter()) - own_work.get(place, Counter())
                for stage, teams in access.teams.items():
                    if place[1] in teams and (stage == "review" or work.setup.needs_approval):
                        todo = sum(mine[state] for state in claims.STATES_FOR[stage])
                        tasks.append(queue.task(work, *place, states, stage, todo))
            return tasks

    def teams(self, stage: Stage) -> builtins.list[str]:
        with self._access() as access:
            return access.teams[stage]

    def _my_proposals(self) -> sa.ColumnElement[bool]:
        return (groups.c.decided_by == self.user) & (groups.c.state == "proposed")

    def returned(self) -> builtins.list[Line]:
        with self._access() as access:
            mine = sa.func.coalesce(groups.c.assignee, groups.c.decided_by) == self.user
            where = filtered(access.work, state="returned") & in_teams(access.teams["review"])
            return queue.page(access.work, where & mine, limit=1000).lines

    def list(self, *, order: str = "queue", offset: int = 0, limit: int = 50, **filters: Any) -> Page:
        """The filters are search, state, scores, team, job_run_id, reopened and person."""
        with self._access() as access:
            where = filtered(access.work, **filters) & in_teams(access.visible)
            return queue.page(access.work, where, order, offset, limit)

    def next(
        self, stage: Stage | None = None, job_run_id: object = None, team: str | None = None
    ) -> Group | None:
        """Claim the next group for this user. It is the same one until it is decided or skipped."""
        with self._access(write=True) as access:
            found = claims.next_id(access.work, self.user, access.stages(stage, team), job_run_id)
            if found is None:
                return None
            claims.claim(access.work, self.user, found)
            return access.load(found)

    def open(self, number: int | str, job_run_id: object = None) -> Group:
        """Any group of my teams, one that merged without review too."""
        with self._access() as access:
            teams = access.visible
        group = open_group(self._ledger, number, job_run_id, in_teams(teams))
        if group.team not in teams:
            raise WorkbenchError(f"No group {number} for you in {self.review}. Pick one from the list.")
        return group

    def get(self, group_id: int) -> Group:
        with self._access() as access:
            return access.load(group_id)

    def actions(self, group: Group) -> set[str]:
        """What a screen should offer. Each action checks again for itself."""
        with self._access() as access:
            free = group.is_open_to(self.user)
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

        def step(current: Group, work: Work) -> Standing:
            return transitions.decide(current, self.user, work.now, chosen)

        return self._act(group, "review", "decide", step, comment)

    def undo(self, group: Seen | None = None) -> Group:
        """Take back my decision on this group, or else my latest that is not yet approved."""
        with self._access(write=True) as access:
            work = access.work
            found = self._latest_id(work) if group is None else id_of(group)
            if found is None:
                raise WorkbenchError(
                    "Nothing to take back. A final decision needs an administrator to reopen it."
                )
            current = access.load(found)
            access.check(current, "review", current.version)
            self._save(work, current, transitions.undo(current, self.user), "undo")
            claims.claim(work, self.user, found)
            return access.load(found)

    def latest_decision(self) -> Line | None:
        """The one that `undo()` would take back."""
        with self._access() as access:
            found = self._latest_id(access.work)
            return queue.page(access.work, groups.c.id == found).lines[0] if found else None

    def _latest_id(self, work: Work) -> int | None:
        mine = sa.select(groups.c.id).where(in_runs(work), self._my_proposals())
        return work.execute(mine.order_by(groups.c.decided_at.desc()).limit(1)).scalar()

    def approve(self, group: Seen) -> Group:
        return self._act(group, "approve", "approve", self._approval)

    def reject(self, group: Seen, reason: str = "") -> Group:
        def step(current: Group, work: Work) -> Standing:
            return transitions.reject(current, self.user, work.now, reason)

        returned = self._act(group, "approve", "reject", step)
        notices.email_returned(self._ledger, returned)
        return returned

    def override(
        self, group: Group, decision: Decision | None = None, *, reason: str = "", **changes: Any
    ) -> Group:
        """Replace the reviewer's decision. The changes are to the matcher's proposal, as in `decide`."""
        chosen = _chosen(group, decision, changes)

        def step(current: Group, work: Work) -> Standing:
            return transitions.override(current, self.user, work.now, chosen, reason)

        return self._act(group, "approve", "override", step)

    def skip(self, group: Seen) -> None:
        with self._access(write=True) as access:
            current = access.load(id_of(group), with_story=False)
            claims.skip(access.work, self.user, current.id)
            access.work.log(access.work.entry(self.user, "skip", current.run.id, current.id))

    def claim(self, group: Seen) -> str | None:
        """Keep a group that I have opened out of the others' queues. Gives the name of one who was first."""
        with self._access(write=True) as access:
            found = access.load(id_of(group), with_story=False).id
            if holder := claims.holders(access.work, self.user, [found]).get(found):
                return holder
            claims.claim(access.work, self.user, found)
            return None

    def release(self, group: Seen) -> None:
        """Give up my claim on the group."""
        with self._access(write=True) as access:
            claims.release(access.work, self.user, id_of(group))

    def comment(self, group: Seen, text: str) -> Group:
        with self._access(write=True) as access:
            self._comment(access.work, access.load(id_of(group), with_story=False), text)
            return access.load(group.id)

    def commented_since(self, time: datetime) -> set[int]:
        """The ids of the groups on which someone has commented since."""
        with self._access() as access:
            comments = log.c.review_id == self._ledger.id, log.c.action == "comment", log.c.made_at > time
            return set(access.work.execute(sa.select(log.c.group_id).where(*comments)).scalars())

    def confirm_all(self, lines: Iterable[Seen] | None = None, **filters: Any) -> Bulk:
        """Confirm as proposed the waiting groups that fit the filters: all of them, or only these."""
        versions = self._versions(lines, filters, "review", "waiting")
        return self._run(BulkAction(self.user, "review", "decide", self._confirmation, versions))

    def approve_all(self, lines: Iterable[Seen] | None = None, **filters: Any) -> Bulk:
        versions = self._versions(lines, filters, "approve", "proposed")
        return self._run(BulkAction(self.user, "approve", "approve", self._approval, versions))

    def _approval(self, group: Group, work: Work) -> Standing:
        return transitions.approve(group, self.user, work.now)

    def _confirmation(self, group: Group, work: Work) -> Standing:
        after = transitions.decide(group, self.user, work.now, group.proposal)
        if group.reopened or group.sampled or group.resolution.changed or group.state == "returned":
            what = "returned" if group.state == "returned" else "sampled" if group.sampled else "reopened"
            raise WorkbenchError(f"Group {group.number} was {what}, so it needs a look of its own.")
        return after

    def _comment(self, work: Work, group: Group, text: str) -> None:
        why = transitions.required_text(text, "The comment is empty.")
        work.log(work.entry(self.user, "comment", group.run.id, group.id, why=why))

    def _act(
        self, seen: Seen, stage: Stage, action: str, step: Transition, comment: str | None = None
    ) -> Group:
        with self._access(write=True) as access:
            group = access.load(id_of(seen))
            access.check(group, stage, seen.version)
            self._save(access.work, group, step(group, access.work), action)
            if comment:
                self._comment(access.work, group, comment)
            group = access.load(group.id)
        if group.state == "done":
            write_soon(self._ledger)
        return group

    def _save(self, work: Work, group: Group, after: Standing, action: str) -> None:
        save(work, [(group, after)], self.user, action)
        if after.state == "returned":
            staffing.return_to_reviewer(work, group)

    def _versions(
        self, lines: Iterable[Seen] | None, filters: dict[str, Any], stage: Stage, state: State
    ) -> dict[int, int]:
        """The groups that a bulk action is to take, each with the version that was seen."""
        seen = None if lines is None else {id_of(line): line.version for line in each_seen(lines)}
        if seen is not None and not filters:
            return seen
        with self._access() as access:
            where = filtered(access.work, **{"state": state, **filters}) & in_teams(access.teams[stage])
            found = access.work.execute(sa.select(groups.c.id, groups.c.version).where(where))
            versions = {row.id: row.version for row in found}
        return versions if seen is None else {id: seen[id] for id in seen.keys() & versions.keys()}

    def _run(self, action: BulkAction) -> Bulk:
        outcome = action.run(self._ledger)
        write_soon(self._ledger)
        return outcome


def _chosen(group: Group, decision: Decision | None, changes: dict[str, Any]) -> Decision:
    id_of(group)
    if not isinstance(group, Group):
        raise WorkbenchError("A line of a list holds no records to decide on. Open it with open(number).")
    if wrong := [name for name in changes if name not in _CHANGES]:
        raise unknown("option", wrong[0], _CHANGES)
    if decision is None:
        return group.decision_from(**changes)
    if changes or not isinstance(decision, Decision):
        raise WorkbenchError("Give either a Decision, or changes by name such as master= and unmatch=.")
    return decision
