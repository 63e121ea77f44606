"""Lists and counts of groups."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from numbers import Integral
from typing import Any, NamedTuple

import sqlalchemy as sa

from workbench.errors import WorkbenchError, unknown
from workbench.review.model.group import STATES
from workbench.review.model.job_run import Run
from workbench.review.model.record import comparable, read_members
from workbench.review.store.filters import Condition, in_runs
from workbench.review.store.transactions import Work
from workbench.store.tables.review import groups

_ORDERS: dict[str, Sequence[Any]] = {
    "queue": [],
    "score": [groups.c.score.nulls_first()],
    "-score": [groups.c.score.desc().nulls_last()],
    "size": [groups.c.size],
    "-size": [groups.c.size.desc()],
}
LARGEST_NUMBER = 2**63 - 1


class Line(NamedTuple):
    id: int
    version: int
    review: str
    job_run_id: int | str
    number: int
    score: float | None
    size: int
    state: str
    team: str | None
    assignee: str | None
    reopened: bool
    decided_by: str | None
    decided_at: datetime | None
    reason: str | None
    summary: str
    approved_by: str | None


class Page(NamedTuple):
    lines: list[Line]
    total: int


class Task(NamedTuple):
    """One team's groups of one job run."""

    review: str
    job_run_id: int | str
    team: str | None
    stage: str | None
    total: int
    waiting: int
    returned: int
    proposed: int
    done: int
    todo: int
    due_at: datetime | None
    overdue: bool


def page(work: Work, where: Condition, order: str = "queue", offset: int = 0, limit: int = 50) -> Page:
    if str(order) not in _ORDERS:
        raise unknown("order", str(order), _ORDERS)
    if not all(
        isinstance(count, Integral) and 0 <= int(count) <= LARGEST_NUMBER for count in (offset, limit)
    ):
        raise WorkbenchError("offset and limit must be whole numbers, and cannot be negative.")
    sorting = [*_ORDERS[order], groups.c.id]
    ids = sa.select(groups.c.id).where(where).order_by(*sorting).offset(int(offset)).limit(int(limit))
    rows = work.execute(groups.select().where(groups.c.id.in_(ids)).order_by(*sorting)).all()
    total = len(rows)
    if offset or total == limit:
        total = work.execute(sa.select(sa.func.count()).select_from(groups).where(where)).scalar_one()
    return Page([_line(work, row) for row in rows], total)


def _line(work: Work, row: sa.Row[Any]) -> Line:
    run = work.run(row.run_id)
    master = read_members(row.records, run.columns, work.setup.names.master_rank)[0]
    values = (comparable(master.values[name]).strip() for name in work.setup.shown_among(run.columns))
    return Line(
        *(row.id, row.version, work.ledger.name, run.job_run_id, row.number, row.score, row.size, row.state),
        *(row.team, row.assignee, bool(row.reopened), row.decided_by, row.decided_at, row.reason),
        summary=", ".join([value for value in values if value][:4]),
        approved_by=row.approved_by,
    )


def find_number(work: Work, number: object, job_run_id: object, where: Condition) -> int:
    """The id of the group with this number, in the newest job run that has one."""
    written, found = str(number).strip(), None
    if re.fullmatch("-?[0-9]{1,19}", written) and abs(int(written)) <= LARGEST_NUMBER:
        numbered = [in_runs(work, job_run_id), groups.c.number == int(written), where]
        found = work.execute(sa.select(sa.func.max(groups.c.id)).where(*numbered)).scalar()
    if found is None:
        raise WorkbenchError(f"No group {number} for you in {work.ledger.name}. Pick one from the list.")
    return int(found)


def counts(work: Work, where: Condition) -> dict[tuple[Run, str | None], Counter[str]]:
    by = (groups.c.run_id, groups.c.state, groups.c.team)
    found: dict[tuple[Run, str | None], Counter[str]] = defaultdict(Counter)
    for run_id, state, team, count in work.execute(
        sa.select(*by, sa.func.count()).where(in_runs(work), where).group_by(*by)
    ):
        found[work.run(run_id), team][state] = count
    return dict(sorted(found.items(), key=lambda item: (item[0][0].id, item[0][1] or "")))


def task(work: Work, run: Run, team: str | None, states: Counter[str], stage: str | None, todo: int) -> Task:
    total = states.total()
    overdue = run.is_due(work.now) and states["done"] < total
    waiting, returned, proposed, done = (states[state] for state in STATES)
    place = work.ledger.name, run.job_run_id, team, stage
    return Task(*place, total, waiting, returned, proposed, done, todo, run.due_at, overdue)
