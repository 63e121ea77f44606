"""A review, as its administrator and the load see it."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from msgspec.structs import asdict

from workbench.calls import public
from workbench.review import administration, staffing
from workbench.review.access import Seen, each_seen, id_of
from workbench.review.collect.classify import Preview
from workbench.review.collect.collect import Collected, Problem, collect
from workbench.review.collect.preview import preview
from workbench.review.configure import save_setup
from workbench.review.desk import Desk
from workbench.review.model.group import OPEN, Group
from workbench.review.model.settings import Setup
from workbench.review.publish.matcher_output import Naming
from workbench.review.publish.publish import publish
from workbench.review.release.results import Results
from workbench.review.reopen import reopen
from workbench.review.store import queue
from workbench.review.store.filters import filtered, with_ids
from workbench.review.store.queue import Page, Task
from workbench.review.unreviewed import open_group
from workbench.review.writeback.backlog import Unwritten, backlog, write_back
from workbench.store.tables.review import groups, problems

if TYPE_CHECKING:
    from workbench.review.entities.desk import EntityDesk


@public
class Review(Results):
    """What `ws.add_review` and `ws.review` give. Reviewers and approvers work through `as_user`."""

    def __repr__(self) -> str:
        return f"<Review {self.name}>"

    @property
    def name(self) -> str:
        return self._ledger.name

    @property
    def setup(self) -> Setup:
        return self._ledger.setup

    def as_user(self, name: str) -> Desk:
        return Desk(self._ledger, str(name))

    @property
    def entities(self) -> EntityDesk:
        """Search, open, join and correct entities, and send them to review."""
        from workbench.review.entities.desk import EntityDesk

        home, by = self._ledger.home, self._by
        return EntityDesk(
            self._ledger, by, lambda work: home.accounts.check_administrator(work.connection, by)
        )

    def as_administrator(self, name: str) -> Review:
        """The same review, where each call checks this user's role and the log has their name."""
        return Review(self._ledger, name)

    def configure(self, **options: Any) -> None:
        """Change some settings. Job runs that are already collected keep their range and due time."""
        save_setup(self._ledger.home, self.name, asdict(self.setup) | options, self._by)

    def save_settings(self, seen: Setup, renamed: Mapping[str, str], **options: Any) -> None:
        """For a form: refused unless `seen` is still stored. `renamed` gives teams' old and new names."""
        save_setup(self._ledger.home, self.name, asdict(seen) | options, self._by, seen, renamed)

    def publish(
        self,
        matches: object,
        *,
        id: str | None = None,
        source: str | None = None,
        group: str | None = None,
        rank: str | None = None,
        score: str | None = None,
        evidence: object = None,
        job_run_id: int | str | None = None,
        only_changes: bool | None = None,
        deleted: object = (),
    ) -> int | str:
        """Write the result of `wb.match`, or any table of groups, as a new job run. Gives its id.

        `only_changes`, the default for a match with `existing=`, leaves out the unchanged groups.
        """
        self._allowed()
        naming = Naming(id, source, group, rank, score)
        return publish(self._ledger, self._by, matches, naming, evidence, job_run_id, only_changes, deleted)

    def preview(self, scores: tuple[float, float] | None = None) -> Preview:
        """What a range would make of the job runs that are ready and not yet collected."""
        with self._work() as work:
            setup, collected = work.setup, [run.job_run_id for run in work.runs]
        scores = setup.scores if scores is None else scores
        return preview(self._ledger.home, self._ledger.tables(setup), scores, collected)

    def collect(self) -> Collected:
        """Take the job runs that are ready, repeat unfinished writes, and send what emails are due."""
        self._allowed()
        return collect(self._ledger, self._by)

    def job_runs(self) -> builtins.list[int | str]:
        """The ids of those that are collected, oldest first."""
        with self._work() as work:
            return [run.job_run_id for run in work.runs]

    def tasks(self) -> builtins.list[Task]:
        with self._work() as work:
            return [
                queue.task(work, run, team, states, None, states.total() - states["done"])
                for (run, team), states in queue.counts(work, sa.true()).items()
            ]

    def list(self, *, order: str = "queue", offset: int = 0, limit: int = 50, **filters: Any) -> Page:
        with self._work() as work:
            return queue.page(work, filtered(work, **filters), order, offset, limit)

    def without_team(self, *, offset: int = 0, limit: int = 50) -> Page:
        with self._work() as work:
            where = filtered(work, state=OPEN) & groups.c.team.is_(None)
            return queue.page(work, where, offset=offset, limit=limit)

    def stuck(self) -> builtins.list[staffing.Stuck]:
        """The open groups of each team that none of its people may act on."""
        with self._work() as work:
            return staffing.stuck(work)

    def open(self, number: int | str, job_run_id: object = None) -> Group:
        """Any group, one that merged without review too."""
        self._allowed()
        return open_group(self._ledger, number, job_run_id, sa.true())

    def get(self, group_id: int) -> Group:
        with self._work() as work:
            return administration.load_one(work, group_id)

    def problems(self) -> builtins.list[Problem]:
        """The malformed groups and records, which are withheld."""
        with self._work() as work:
            query = problems.select().where(problems.c.run_id.in_([run.id for run in work.runs]))
            rows = work.execute(query.order_by(problems.c.id))
            return [Problem(work.run(row.run_id).job_run_id, row.number, row.text) for row in rows]

    def reopen(self, group: Seen, reason: str = "") -> Group:
        """Have a final decision, or an automatic merge, decided again. Its records wait in every job run."""
        self._allowed()
        return reopen(self._ledger, group, self._by, reason)

    def reassign(
        self,
        lines: Iterable[Seen] | None = None,
        *,
        to_team: str | None = None,
        to_user: str | None = None,
        without_team: bool = False,
        **filters: Any,
    ) -> int:
        """Move these groups, or the open ones that fit the filters. A person keeps them for one step."""
        with self._work(write=True) as work:
            where = filtered(work, **filters)
            if without_team:
                where &= groups.c.team.is_(None)
            if lines is not None:
                where &= with_ids(id_of(line) for line in each_seen(lines))
            return administration.reassign(work, where, self._by, to_team, to_user)

    def backlog(self) -> builtins.list[Unwritten]:
        """What the staging database has yet to be told."""
        with self._work() as work:
            return backlog(work)

    def write_back(self) -> int:
        """Repeat the writes in the backlog. Gives the number of groups written."""
        self._allowed()
        return write_back(self._ledger)
