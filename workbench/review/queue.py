"""Lists and counts of groups."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from workbench.errors import WorkbenchError, unknown
from workbench.review.group import STATES
from workbench.review.ledger import Run, Work
from workbench.review.record import comparable, read_members, to_json
from workbench.review.setup import checked_scores
from workbench.store.tables.review import groups

Condition = sa.ColumnElement[bool]
_ORDERS: dict[str, Sequence[Any]] = {
    "queue": [],
    "score": [groups.c.score.nulls_first()],
    "-score": [groups.c.score.desc().nulls_last()],
    "size": [groups.c.size],
    "-size": [groups.c.size.desc()],
}
_FILTERS = ("search", "state", "scores", "team", "job_run_id", "reopened")
_LARGEST_NUMBER = 2**63 - 1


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


def in_runs(work: Work, job_run_id: object = None) -> Condition:
    return groups.c.run_id.in_([run.id for run in work.runs_named(job_run_id)])


def filtered(work: Work, **filters: Any) -> Condition:
    for name in filters.keys() - set(_FILTERS):
        raise unknown("filter", name, _FILTERS)
    search, state, scores, team, job_run_id, reopened = map(filters.get, _FILTERS)
    conditions = [in_runs(work, job_run_id), *map(_holding, str(search or "").split())]
    if state:
        states = [state] if isinstance(state, str) else list(state)
        for name in set(states).difference(STATES):
            raise unknown("state", name, STATES)
        conditions.append(groups.c.state.in_(states))
    if scores is not None:
        conditions.append(groups.c.score.between(*checked_scores(scores)))
    if team is not None:
        conditions.append(groups.c.team == team)
    if reopened is not None:
        conditions.append(groups.c.reopened == int(reopened))
    return sa.and_(*conditions)


def _holding(word: str) -> Condition:
    written = to_json(word)[1:-1]
    if written.isascii():
        return groups.c.records.icontains(written, autoescape=True)
    # The databases fold only the case of ASCII letters for certain.
    return groups.c.records.regexp_match(
        "".join(f"(?:{re.escape(letter.lower())}|{re.escape(letter.upper())})" for letter in written)
    )


def page(work: Work, where: Condition, order: str = "queue", offset: int = 0, limit: int = 50) -> Page:
    if order not in _ORDERS:
        raise unknown("order", order, _ORDERS)
    if not all(isinstance(count, int) and count >= 0 for count in (offset, limit)):
        raise WorkbenchError("offset and limit must be whole numbers, and cannot be negative.")
    sorting = [*_ORDERS[order], groups.c.id]
    ids = sa.select(groups.c.id).where(where).order_by(*sorting).offset(offset).limit(limit)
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
    )


def find_number(work: Work, number: object, job_run_id: object, where: Condition) -> int:
    """The id of the group with this number, in the newest job run that has one."""
    written, found = str(number).strip(), None
    if written.removeprefix("-").isdecimal() and abs(int(written)) <= _LARGEST_NUMBER:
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
    overdue = run.due_at is not None and run.due_at < work.now and states["done"] < total
    waiting, returned, proposed, done = (states[state] for state in STATES)
    place = work.ledger.name, run.job_run_id, team, stage
    return Task(*place, total, waiting, returned, proposed, done, todo, run.due_at, overdue)


def in_teams(teams: Collection[str]) -> Condition:
    return groups.c.team.in_(list(teams))
