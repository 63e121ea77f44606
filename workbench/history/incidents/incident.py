"""An incident as stewards see it and act on it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from getpass import getuser
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec

from workbench.calls import public, require_type
from workbench.errors import WorkbenchError, unknown
from workbench.history.incidents import outbox, tracker
from workbench.history.records import LARGEST_ID, Records, accept_run
from workbench.history.run import Alert
from workbench.store.plain_sql import PlainSql, read_time, storable

if TYPE_CHECKING:
    from workbench.history.run import Run

_LONGEST_NOTE = 10_000
_LAST_NOTE = "and user_name is not null and note <> '' order by id desc limit 1"
_COLUMNS = "id, flow, kind, state, owner, first_run, last_run, times, summary, opened_at, failures"


class Entry(NamedTuple):
    """A line of an incident's trail. `by` is None for what a run or the watch did."""

    at: datetime
    by: str | None
    action: str
    run: int | None
    note: str

    def __str__(self) -> str:
        what = " ".join(filter(None, [self.by, self.action, f"(run {self.run})" if self.run else ""]))
        return f"{self.at:%Y-%m-%d %H:%M} UTC  {what}{': ' if self.note else ''}{self.note}"


def may_work(roles: frozenset[str]) -> bool:
    """A steward who can see the audits."""
    return "administrator" in roles or ("viewer" in roles and not roles.isdisjoint({"reviewer", "approver"}))


def may_accept(roles: frozenset[str]) -> bool:
    return "administrator" in roles or roles >= {"viewer", "approver"}


@public
@dataclass(frozen=True, repr=False)
class Incident:
    """As it was when it was read. Each action gives it anew.

    `by` is a user's name, whose roles are checked. None stands for whoever has the shell.
    """

    id: int
    flow: str
    kind: tracker.Kind
    state: Literal["open", "acknowledged", "resolved"]
    owner: str | None
    first_run: int | None
    last_run: int | None
    times: int
    summary: str
    """Of the latest time that it happened, without row values."""
    opened_at: datetime
    failures: tuple[tracker.Failure, ...]
    trail: tuple[Entry, ...]
    unsent: tuple[str, ...]
    """The alerts that are waiting to be sent, each with the reason."""
    _records: Records = field(compare=False)

    def __repr__(self) -> str:
        return f"<Incident {self.id} of {self.flow}: {self.kind}, {self.state}>"

    def __str__(self) -> str:
        title = f"Incident {self.id} of {self.flow}: {self.kind}, {self.state}"
        lines = [*map(str, self.trail), *(f"Not sent: {each}" for each in self.unsent)]
        return "\n  ".join(
            filter(None, [f"{title}, with {self.owner or 'nobody'}", *lines, self.still_to_pass])
        )

    @property
    def still_to_pass(self) -> str:
        """A sentence on the loads that must be run again for it to close, if there are any."""
        waits = self.state != "resolved" and self.kind != "overdue"
        return tracker.still_to_pass(self.failures, self.kind) if waits else ""

    def plain(self) -> dict[str, Any]:
        shown = {name: value for name, value in vars(self).items() if name != "_records"}
        return shown | {"trail": [entry._asdict() for entry in self.trail]}

    def acknowledge(self, by: str | None, note: str = "") -> Incident:
        """Stops its alerts until something new fails. If nobody has it, `by` takes it."""
        with self._changing(by, covers_all=True) as (sql, now, name):
            now._set(sql, "acknowledged", now.owner or name)
            tracker.log(sql, self.id, "acknowledged", _note(note), name)
        return self._again()

    def assign(self, by: str | None, to: str | None = None) -> Incident:
        """With no `to`, `by` takes it."""
        with self._changing(by) as (sql, now, name):
            if to is not None and not may_work(_roles(sql, to)):
                raise WorkbenchError(f"{to} cannot work on incidents. {_WHO_MAY}")
            now._set(sql, now.state, to or name)
            tracker.log(sql, self.id, "took it" if to in (None, name) else f"assigned it to {to}", "", name)
        return self._again()

    def comment(self, by: str | None, text: str) -> Incident:
        with self._changing(by, also_resolved=True) as (sql, _, name):
            tracker.log(sql, self.id, "commented", _note(text, "The comment is empty."), name)
        return self._again()

    def resolve(self, by: str | None, reason: str) -> Incident:
        """Closes it. The runs stay failed and out of the baseline, and the next failure opens another."""
        with self._changing(by, covers_all=True) as (sql, now, name):
            now._set(sql, "resolved", now.owner)
            tracker.log(sql, self.id, "resolved", _note(reason, "Give the reason why it is resolved."), name)
        return self._again()

    def accept(self, by: str | None, reason: str, run: int | None = None) -> Run:
        """Put one of its failed runs, by default the last, in the baseline. The incident stays as it is."""
        with self._changing(by, also_resolved=True) as (sql, now, name):
            if by is not None and not may_accept(_roles(sql, by)):
                raise WorkbenchError("Only an approver or an administrator can accept a run.")
            number = run or self.last_run
            if number is None or number not in {entry.run for entry in now.trail}:
                raise WorkbenchError(f"Incident {self.id} has no {f'run {number}' if number else 'run'}.")
            accept_run(sql, number, name, _note(reason))
        return self._records.get(number)

    @contextmanager
    def _changing(
        self, by: str | None, *, covers_all: bool = False, also_resolved: bool = False
    ) -> Iterator[tuple[PlainSql, Incident, str]]:
        """`covers_all`: the action speaks for all that has failed, which its author must have seen."""
        with self._records.store.plain_sql(write=True) as sql:
            if by is not None and not may_work(_roles(sql, by)):
                raise WorkbenchError(f"{by} cannot work on incidents. {_WHO_MAY}")
            [now] = _read(sql, self._records, f"id = :id {sql.for_update}", id=self.id)
            if now.state == "resolved" and not also_resolved:
                raise WorkbenchError(f"Incident {self.id} is resolved already.")
            unseen = (entry.action for entry in now.trail if (entry.run or 0) > (self.last_run or 0))
            if covers_all and tracker.ANEW in unseen:
                raise WorkbenchError(f"More has failed in incident {self.id} since you looked. Look again.")
            yield sql, now, by or getuser()

    def _set(self, sql: PlainSql, state: str, owner: str | None) -> None:
        change = "update incidents set state = :state, owner = :owner where id = :id"
        sql.rows(change, id=self.id, state=state, owner=owner)

    def _again(self) -> Incident:
        return get(self._records, self.id)


_WHO_MAY = "That takes an administrator, or a viewer who is also a reviewer or an approver."


def get(records: Records, number: int) -> Incident:
    with records.store.plain_sql() as sql:
        found = _read(sql, records, "id = :id", id=max(0, min(int(number), LARGEST_ID)))
    if not found:
        raise WorkbenchError(f"No incident {number} in this workspace.")
    return found[0]


def listed(records: Records, resolved: bool = False) -> list[Incident]:
    """Oldest first, and of each trail only the last note that a person wrote."""
    with records.store.plain_sql() as sql:
        return _read(sql, records, f"{'true' if resolved else tracker.UNRESOLVED} order by id", trails=False)


def _read(
    sql: PlainSql, records: Records, where: str, trails: bool = True, **values: object
) -> list[Incident]:
    rows = sql.rows(f"select {_COLUMNS} from incidents where {where}", **values)
    unsent: dict[int, dict[str, None]] = {}
    for number, alert, error in sql.rows("select incident_id, alert, error from outbox order by id"):
        title = msgspec.json.decode(alert, type=Alert).title
        unsent.setdefault(number, {})[f"{title}. {error or outbox.WAITING}"] = None
    return [
        Incident(
            **dict(zip(_COLUMNS.split(", "), row[:-2], strict=False)),
            opened_at=read_time(row[-2]),
            failures=msgspec.json.decode(row[-1], type=tuple[tracker.Failure, ...]),
            trail=_trail(sql, row[0], "order by id" if trails else _LAST_NOTE),
            unsent=tuple(unsent.get(row[0], ())),
            _records=records,
        )
        for row in rows
    ]


def _trail(sql: PlainSql, number: int, which: str) -> tuple[Entry, ...]:
    query = "select made_at, user_name, action, run_id, note from incident_log"
    found = sql.rows(f"{query} where incident_id = :id {which}", id=number)
    return tuple(Entry(read_time(at), *rest) for at, *rest in found)


def _roles(sql: PlainSql, name: str) -> frozenset[str]:
    """In a workspace that has no accounts, any name will do."""
    require_type("A user's name", name, str)
    users = dict(sql.rows("select name, roles from users"))
    if not users and name.strip():
        return frozenset({"administrator"})
    if not users.get(name):
        raise unknown("user", name, [each for each, roles in users.items() if roles])
    return frozenset(users[name].split())


def _note(text: str, if_empty: str = "") -> str:
    if if_empty and not text.strip():
        raise WorkbenchError(if_empty)
    if len(text) > _LONGEST_NOTE:
        raise WorkbenchError(f"A note can have up to {_LONGEST_NOTE:,} characters.")
    return storable(text.strip())
