"""The filters of a list or a bulk action, as a condition on the stored groups."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from workbench.calls import require_type, spread
from workbench.errors import WorkbenchError, unknown
from workbench.review.model.group import JOINED, STATES
from workbench.review.model.settings import checked_scores
from workbench.review.store.search import matching_ids
from workbench.review.store.transactions import Work
from workbench.store.plain_sql import storable
from workbench.store.tables.review import groups

Condition = sa.ColumnElement[bool]
_NOT_JOINED = groups.c.state != JOINED
_LONGEST_SEARCH = 500
_TYPES = {
    "search": str | int,
    "state": str | list | tuple,
    "scores": Any,
    "team": str,
    "job_run_id": Any,
    "reopened": bool,
    "person": str,
}


def in_runs(work: Work, job_run_id: object = None) -> Condition:
    return groups.c.run_id.in_([run.id for run in work.runs_named(job_run_id)]) & _NOT_JOINED


def in_teams(teams: Collection[str]) -> Condition:
    return groups.c.team.in_(list(teams))


def with_ids(ids: Iterable[int]) -> Condition:
    """Written out, as there may be more than a database lets us bind."""
    return groups.c.id.in_(
        sa.bindparam(None, list(ids), expanding=True, literal_execute=True, type_=sa.Integer)
    )


def filtered(work: Work, **filters: Any) -> Condition:
    """A filter that is None is no filter."""
    for name, value in filters.items():
        if name not in _TYPES:
            raise unknown("filter", name, _TYPES)
        if value is not None:
            require_type(f"The filter {name}=", value, _TYPES[name])
    search, state, scores, team, job_run_id, reopened, person = map(filters.get, _TYPES)
    where = in_runs(work, job_run_id)
    if state:
        where &= groups.c.state.in_([_one_of("state", name, STATES) for name in spread([state])])
    if scores is not None:
        where &= groups.c.score.between(*checked_scores(scores))
    if team is not None:
        where &= groups.c.team == _one_of("team", team, [each.name for each in work.setup.all_teams])
    if reopened is not None:
        where &= groups.c.reopened == int(reopened)
    if person is not None:
        people = groups.c.assignee, groups.c.decided_by, groups.c.approved_by
        where &= sa.or_(*(column == storable(person) for column in people))
    if search is None or not str(search).strip():
        return where
    if len(str(search)) > _LONGEST_SEARCH:
        raise WorkbenchError(f"A search can have {_LONGEST_SEARCH} characters. Give fewer words.")
    return with_ids(matching_ids(work, where, storable(str(search))))


def _one_of(kind: str, name: object, choices: Sequence[str]) -> object:
    if name not in choices:
        raise unknown(kind, str(name), choices)
    return name
