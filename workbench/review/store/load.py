"""Read groups from the store, with the remembered decisions on their records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from workbench.calls import require_type
from workbench.review.common.batches import among, batches
from workbench.review.model.decision import read_decision
from workbench.review.model.group import JOINED, OPEN, Earlier, Entry, Evidence, Group, NearMiss
from workbench.review.model.record import Key, Record, Row, key_of, read_members, read_record
from workbench.review.model.resolve import Change, Past, changes_since, resolve
from workbench.review.store.memory import Memory
from workbench.review.store.transactions import Work
from workbench.store.tables.review import corrections, groups, log, pulls, twins

WITH_TWINS = (twins.c.run_id == groups.c.run_id) & (twins.c.number == groups.c.number)
_twin = groups.alias()
_OPEN_TWIN = sa.exists().where(
    _twin.c.id == twins.c.twin_id, sa.or_(*(_twin.c.state == state for state in OPEN))
)
_REOPENED_TWIN = _OPEN_TWIN.where(_twin.c.reopened_at.is_not(None))
_AWAITS_TWIN = sa.exists().where(WITH_TWINS, _OPEN_TWIN).label("awaits_twin")
_AWAITS_REOPENED = sa.exists().where(WITH_TWINS, _REOPENED_TWIN).label("awaits_reopened")
_GROUPS = (
    sa.select(groups, _AWAITS_TWIN, _AWAITS_REOPENED)
    .where(among(groups.c.id, "ids"), groups.c.state != JOINED)
    .order_by(groups.c.id)
)
_HISTORY = log.select().where(among(log.c.group_id, "ids")).order_by(log.c.id)
_CORRECTIONS = (
    corrections.select()
    .where(corrections.c.review_id == sa.bindparam("review"), among(corrections.c.record_id, "ids"))
    .order_by(corrections.c.id)
)
_PLACES = sa.select(groups.c.id, groups.c.run_id, groups.c.number).where(among(groups.c.id, "ids"))
_PULLED = pulls.select().where(pulls.c.run_id == sa.bindparam("run"), among(pulls.c.record_id, "ids"))


class StoredMiss(msgspec.Struct, array_like=True):
    row: Row
    score: float | None
    reason: str
    alone: bool


class StoredEvidence(msgspec.Struct):
    pairs: list[tuple[str, str, str, str, float | None, str, str | None]] = []
    near_misses: list[StoredMiss] = []


_read_evidence = msgspec.json.Decoder(StoredEvidence).decode


class _Stored(NamedTuple):
    row: sa.Row[Any]
    members: tuple[Record, ...]
    evidence: StoredEvidence

    def keys(self) -> list[Key]:
        return [record.key for record in self.members] + [key_of(m.row) for m in self.evidence.near_misses]


def load_groups(work: Work, ids: Sequence[int], *, with_story: bool = True) -> list[Group]:
    """Only this review's. `with_story` adds what a person needs: the history and the earlier decisions."""
    return as_groups(work, work.execute(_GROUPS, {"ids": list(ids)}).all(), with_story=with_story)


def as_groups(work: Work, rows: Sequence[Any], *, with_story: bool = True) -> list[Group]:
    found = [
        _Stored(
            row,
            read_members(row.records, work.run(row.run_id).columns, work.setup.names.master_rank),
            _read_evidence(row.evidence or "{}"),
        )
        for row in rows
        if work.has_run(row.run_id)
    ]
    keys = [stored.keys() for stored in found]
    memory = Memory.around(work.connection, work.ledger.id, chain.from_iterable(keys))
    histories = _histories(work, [row.id for row in rows]) if with_story else {}
    places = (row for ids in batches(list(memory.pasts)) for row in work.execute(_PLACES, {"ids": ids}))
    runs, loaded = {row.id: row.run_id for row in places}, []
    for stored, its_keys in zip(found, keys, strict=True):
        # A decision of a later job run was made on newer values, so nothing has changed since.
        pasts = [
            past._replace(identities={key: {} for key in past.identities})
            if runs[past.group_id] > stored.row.run_id
            else past
            for past in memory.bearing_on(its_keys)
        ]
        loaded.append(_group(work, stored, pasts, histories.get(stored.row.id, ()), with_story))
    return loaded


def load_group(work: Work, group_id: int, *, with_story: bool = True) -> Group | None:
    require_type("A group's id", group_id, int)
    found = load_groups(work, [int(group_id)], with_story=with_story) if 0 < group_id < 2**31 else []
    return found[0] if found else None


def _histories(work: Work, ids: Sequence[int]) -> dict[int, list[Entry]]:
    histories = defaultdict(list)
    for row in work.execute(_HISTORY, {"ids": list(ids)}):
        entry = Entry(row.made_at, row.user_name, row.action, row.before, row.after, row.why)
        histories[row.group_id].append(entry)
    return histories


def _group(
    work: Work, stored: _Stored, pasts: list[Past], history: Sequence[Entry], with_story: bool
) -> Group:
    row, members, evidence = stored
    run = work.run(row.run_id)
    identifying = work.setup.identifying_among(run.columns)
    if row.state == "done" and row.decided_by:
        # It is shown as its reviewer saw it, before its own decision and any later one.
        pasts = [past for past in pasts if past.at < (row.approved_at or row.decided_at)]
    # An administrator reopens a group to have it decided afresh.
    binding = [past for past in pasts if not row.reopened_at or past.at > row.reopened_at]
    resolution = resolve(members, binding, identifying, run.low, run.high)
    if row.proposal:
        resolution = resolution._replace(proposal=read_decision(row.proposal), doubtful=True)
    shown = _worth_showing(pasts, members, resolution.remembered or resolution.changed) if with_story else []
    return Group(
        state=row.state,
        version=row.version,
        decision=read_decision(row.decision) if row.decision else None,
        decided_by=row.decided_by,
        decided_at=row.decided_at,
        approved_by=row.approved_by,
        approved_at=row.approved_at,
        reason=row.reason,
        reopened_at=row.reopened_at,
        id=row.id,
        review=work.ledger.name,
        run=run,
        setup=work.setup,
        number=row.number,
        score=row.score,
        team=row.team,
        assignee=row.assignee,
        awaits_twin=row.awaits_twin,
        awaits_reopened=row.awaits_reopened,
        sampled=bool(row.sampled),
        joined=bool(row.proposal),
        reopened=bool(row.reopened),
        members=members,
        near_misses=_near_misses(work, row, evidence.near_misses, {record.key for record in members}),
        evidence=tuple(
            Evidence((ls, li), (rs, ri), score, reason, _parsed(fields))
            for ls, li, rs, ri, score, reason, fields in evidence.pairs
        ),
        binding=binding,
        resolution=resolution,
        earlier=_earlier(work, shown),
        changes=_changes(shown, members, identifying, work.setup.shown_among(run.columns)),
        history=tuple(history),
        corrections=_corrections(work, stored.keys()) if with_story else (),
    )


def _corrections(work: Work, keys: Sequence[Key]) -> tuple[tuple[Key, str, str | None], ...]:
    rows = work.execute(_CORRECTIONS, {"review": work.ledger.id, "ids": [key[1] for key in keys]})
    return tuple(((row.source, row.record_id), row.field, row.value) for row in rows)


def _changes(
    newest_first: Sequence[Past], members: Sequence[Record], identifying: Sequence[str], shown: Sequence[str]
) -> tuple[Change, ...]:
    """Of a column that reviewers are not to see, they learn only that it has changed."""
    changes = {}
    for past in reversed(newest_first):
        for change in changes_since(past, members, identifying):
            hidden = change._replace(before="(hidden)", after="(another hidden value)")
            changes[change.key, change.column] = change if change.column in shown else hidden
    return tuple(changes.values())


def _parsed(fields: str | None) -> Any:
    try:
        return msgspec.json.decode(fields) if fields else None
    except msgspec.DecodeError:
        return None


def _worth_showing(pasts: Sequence[Past], members: Sequence[Record], they_matter: bool) -> list[Past]:
    """Newest first: decisions on two of the members or, where a third record carries them, on one."""
    held = {past.turn: sum(record.key in past.identities for record in members) for past in pasts}
    newest_first = sorted(pasts, key=lambda past: -past.turn)
    direct = [past for past in newest_first if held[past.turn] > 1]
    return direct or [past for past in newest_first if they_matter and held[past.turn]]


def _earlier(work: Work, pasts: Sequence[Past]) -> tuple[Earlier, ...]:
    if not pasts:
        return ()
    found = work.execute(_PLACES, {"ids": [past.group_id for past in pasts]})
    places = {row.id: (work.run(row.run_id).job_run_id, row.number) for row in found}
    return tuple(
        Earlier(*places[past.group_id], past.by, past.at, past.decision.parts, str(past.decision))
        for past in pasts
    )


def _near_misses(
    work: Work, row: sa.Row[Any], stored: Sequence[StoredMiss], members: set[Key]
) -> tuple[NearMiss, ...]:
    misses = {key_of(miss.row): miss for miss in sorted(stored, key=lambda miss: miss.score or 0)}
    if not misses:
        return ()
    pulled = work.execute(_PULLED, {"run": row.run_id, "ids": [key[1] for key in misses]})
    taken = {(pull.source, pull.record_id) for pull in pulled if pull.group_id != row.id}
    return tuple(
        NearMiss(
            read_record(miss.row, work.run(row.run_id).columns, work.setup.names.master_rank),
            miss.score,
            miss.reason,
            miss.alone and key not in taken,
        )
        for key, miss in sorted(misses.items(), key=lambda item: (-(item[1].score or 0), item[0]))
        if key not in members
    )
