"""Open a group that merged without review, and store it so that it can be reopened or joined."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.review.model.group import UNREVIEWED, Group
from workbench.review.model.record import Record, as_number, comparable, in_order, read_record, to_json
from workbench.review.model.settings import Setup
from workbench.review.staging.side_tables import evidence_table, select_run
from workbench.review.store import queue
from workbench.review.store.clusters import Cluster, Roster
from workbench.review.store.filters import Condition
from workbench.review.store.load import as_groups, load_groups
from workbench.review.store.save import new_number
from workbench.review.store.transactions import Ledger, Work
from workbench.review.writeback.live_rows import rows_of
from workbench.store.tables.review import groups

Draft = dict[str, Any]
"""The values of a stored group."""


def open_group(ledger: Ledger, number: object, job_run_id: object, where: Condition) -> Group:
    """The group with this number: a stored one that meets the condition, or else one that had no review."""
    with ledger.read() as work:
        try:
            return load_groups(work, [queue.find_number(work, number, job_run_id, where)])[0]
        except WorkbenchError:
            wanted, runs = as_number(number), reversed(work.runs_named(job_run_id))
            if wanted is None or abs(wanted) > queue.LARGEST_NUMBER:
                raise
            cluster = next(filter(None, (Roster(work, run).numbered(wanted) for run in runs)), None)
            if cluster is None or (cluster.number == wanted and cluster.group_id):
                raise
    return as_group(ledger, cluster)


def as_group(ledger: Ledger, cluster: Cluster) -> Group:
    if cluster.group_id:
        with ledger.read() as work:
            return load_groups(work, [cluster.group_id])[0]
    if (values := draft(ledger, cluster)) is None:
        raise WorkbenchError(f"The rows of job run {cluster.run.job_run_id} are gone from the staging table.")
    blank = dict.fromkeys([*groups.c.keys(), "awaits_twin", "awaits_reopened"])
    with ledger.read() as work:
        return as_groups(work, [SimpleNamespace(**blank | values | {"id": UNREVIEWED})])[0]


def draft(ledger: Ledger, cluster: Cluster) -> Draft | None:
    """As the staging table has its rows now. None if they are all gone."""
    setup, run, keys = ledger.setup, cluster.run, set(cluster.decision.keys)
    tables = ledger.tables(setup)
    rows = rows_of(tables, run, keys, [] if cluster.number is None else [cluster.number])
    if not rows:
        return None
    records = in_order(read_record(row, run.columns, setup.names.master_rank) for row in rows.values())
    with tables.read() as connection:
        found: Sequence[Any] = ()
        if (query := select_run(connection, evidence_table(tables), run.job_run_id)) is not None:
            ids, (_, left_id, _, right_id, *_) = [key[1] for key in keys], query.selected_columns
            found = connection.execute(query.where(left_id.in_(ids), right_id.in_(ids))).all()
    pairs = [
        (*left, *right, score, reason or "", fields)
        for ls, li, rs, ri, score, _, reason, fields in found
        for left in keys if left[1] == li and ls in (left[0], "", None)
        for right in keys if right[1] == ri and rs in (right[0], "", None)
    ]  # fmt: skip
    return {
        "run_id": run.id,
        "number": cluster.number,
        "score": min((record.score for record in records if record.score is not None), default=None),
        "size": len(records),
        "team": _team_of(records[0], setup),
        "state": "done",
        "version": 0,
        "reopened": 0,
        "decision": to_json(cluster.decision.without(keys - rows.keys())),
        "evidence": to_json({"pairs": pairs}),
        "records": to_json([record.row for record in records]),
    }


def store(work: Work, values: Draft) -> int:
    """Gives the group's id. The caller reopens it in the same transaction."""
    number = new_number(work, work.run(values["run_id"])) if values["number"] is None else values["number"]
    insert: sa.Insert = groups.insert().values(values | {"number": number})
    return int(work.execute(insert.returning(groups.c.id)).scalar_one())


def _team_of(master: Record, setup: Setup) -> str | None:
    values = {name.casefold(): comparable(value).strip() for name, value in master.values.items()}
    for team in setup.all_teams:
        if (not team.sources or master.source.strip() in map(str, team.sources)) and (
            not team.column or values.get(team.column.casefold(), "") in map(str, team.values)
        ):
            return team.name
    return None
