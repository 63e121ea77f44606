"""One entity as a steward sees it: its records, its best record, and how it came to be."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.review import unreviewed
from workbench.review.model.best_record import Chosen, best_record
from workbench.review.model.column_sets import column_sets
from workbench.review.model.group import UNREVIEWED, Group
from workbench.review.model.record import Key, Record, in_order, label, read_record
from workbench.review.release.entity_ids import EntityBook
from workbench.review.store.clusters import Cluster, Roster
from workbench.review.store.corrections import ByRecord, in_force, read_corrections
from workbench.review.store.load import load_groups
from workbench.review.store.memory import Memory
from workbench.review.store.transactions import Work
from workbench.review.writeback.live_rows import rows_of

_VERBS = {
    "decide": "decided",
    "approve": "approved",
    "reject": "returned",
    "override": "overrode",
    "reopen": "reopened",
    "join": "joined records in",
    "comment": "commented on",
}


class Event(NamedTuple):
    at: datetime
    text: str


@dataclass(frozen=True, repr=False)
class Entity:
    id: int
    columns: list[str]
    records: list[Record]
    """The surviving record first, with only the columns that reviewers see."""
    former: list[Key]
    """Records that are retired, or that were left out of its later job runs."""
    best: dict[str, Chosen]
    group: Group | None
    """Its group in the newest job run that has one."""
    history: list[Event]

    def __repr__(self) -> str:
        return f"<Entity {self.id}: {', '.join(label(record.key) for record in self.records) or 'retired'}>"

    @property
    def under_review(self) -> bool:
        return self.group is not None and self.group.state != "done"


def load_entity(book: EntityBook, entity_id: int) -> Entity:
    session, ledger = book.unpack(), book.ledger
    members = session.rows(
        f"select source, id, run_id, current, survivor from records where entity_id = {entity_id}"
    )
    events = session.rows(f"""
        select epoch("at"), event, entity_id, from_entity_id from events
        where {entity_id} in (entity_id, from_entity_id)""")
    if not members:
        into = [to for _, event, to, origin in events if event == "merge" and origin == entity_id]
        where = f"has merged into entity {into[-1]}" if into else f"is not in {ledger.name}"
        raise WorkbenchError(f"Entity {entity_id} {where}.")
    keys = [(source, record_id) for source, record_id, *_ in members]
    with ledger.read() as work:
        setup, corrections = work.setup, read_corrections(work)
        runs = [run for run in work.runs if any(current and id == run.id for _, _, id, current, _ in members)]
        cluster = _newest_group(work, keys)
        pasts = Memory.around(work.connection, ledger.id, keys).by_key
        decided = load_groups(work, sorted({past.group_id for key in keys for past in pasts.get(key, ())}))
    tables, records = ledger.tables(setup), []
    everything, survivor = tables.shape.data, next((member[:2] for member in members if member[4]), None)
    for run in runs:
        for row in rows_of(tables, run, {m[:2] for m in members if m[3] and m[2] == run.id}).values():
            record = read_record(row, run.columns, setup.names.master_rank)
            values = dict.fromkeys(everything) | record.values
            records.append(replace(record, is_master=record.key == survivor, values=values))
    records, columns = in_order(records), setup.shown_among(everything)
    group = unreviewed.as_group(ledger, cluster) if cluster and records else None
    picks = group.current.picks if group else ()
    best = best_record(records, column_sets(everything, setup.together), setup.best, picks) if records else {}
    for field, row in in_force(corrections, keys if records else (), survivor).items():
        best[field] = Chosen(row.value, None, "corrected")
    history = [
        *(Event(datetime.fromtimestamp(at, UTC), _event_text(entity_id, *event)) for at, *event in events),
        *(
            event
            for each in {g.id: g for g in (*decided, *filter(None, [group]))}.values()
            for event in _steps(each)
        ),
        *set(_corrections(corrections, keys, columns)),
    ]
    return Entity(
        entity_id,
        columns,
        [
            replace(record, values={name: record.values[name] for name in columns}, row=())
            for record in records
        ],
        sorted(set(keys).difference(record.key for record in records)),
        {name: best[name] for name in columns if name in best},
        group,
        sorted(history),
    )


def _newest_group(work: Work, keys: list[Key]) -> Cluster | None:
    """One that merges two of the records or, for a lone record, any that holds it in its newest run."""
    for run in reversed(work.runs):
        clusters = Roster(work, run).holding(keys)
        for cluster in clusters:
            if cluster.merges_two_of(keys) or (
                cluster.group_id and (len(keys) == 1 or cluster.state != "done")
            ):
                return cluster
        if clusters and len(keys) == 1:
            break
    return None


def _event_text(entity_id: int, event: str, to: int, origin: int) -> str:
    if event == "merge":
        return f"Entity {origin} merged into {'it' if to == entity_id else f'entity {to}'}."
    return f"It split from entity {origin}." if to == entity_id else f"Entity {to} split from it."


def _steps(group: Group) -> Iterator[Event]:
    place = f"group {group.number} of job run {group.job_run_id}"
    if group.id == UNREVIEWED or not group.history:
        how = (
            "Merged without review"
            if group.id == UNREVIEWED
            else "Sent to review"
            if group.state != "done"
            else "Settled by earlier decisions"
        )
        score = "" if group.score is None else f", at a score of {group.score:g}"
        yield Event(group.run.collected_at, f"{how} in {place}{score}.")
    for entry in group.history:
        if entry.action in _VERBS:
            codes = (
                f" ({entry.after.partition(': ')[2]})"
                if entry.after and entry.action in ("decide", "override")
                else ""
            )
            what = f"{entry.user or 'The administrator'} {_VERBS[entry.action]} {place}{codes}"
            yield Event(entry.at, f"{what}: {entry.why}" if entry.why else f"{what}.")


def _corrections(corrections: ByRecord, keys: list[Key], columns: list[str]) -> Iterator[Event]:
    for row in (row for key in keys for row in corrections.get(key, ()) if row.field in columns):
        what = (
            f"withdrew the correction of {row.field}"
            if row.value is None
            else f"corrected {row.field} to {row.value!r}"
        )
        what += f" on {label((row.source, row.record_id))}" if len(keys) > 1 else ""
        yield Event(row.made_at, f"{row.made_by or 'The administrator'} {what}: {row.why}")
