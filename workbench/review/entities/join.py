"""Put the groups of several records into one, which proposes to merge them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.review import unreviewed
from workbench.review.administration import load_one
from workbench.review.collect.classify import LARGEST_GROUP
from workbench.review.collect.collect import collect
from workbench.review.model.decision import Decision
from workbench.review.model.group import JOINED, Group, Standing
from workbench.review.model.record import Key, key_of, label, to_json
from workbench.review.model.transitions import Conflict
from workbench.review.publish.publish import copy_to_new_run
from workbench.review.release.entity_ids import entity_book
from workbench.review.reopen import WAIT_SECONDS
from workbench.review.store import snapshots
from workbench.review.store.clusters import Cluster, Roster
from workbench.review.store.save import move_records, save
from workbench.review.store.transactions import Ledger, Work
from workbench.review.writeback.backlog import write_soon
from workbench.store.tables.review import claims, groups, job_runs, twins


def join(ledger: Ledger, anchors: Sequence[Key], user: str | None, why: str) -> Group:
    """The entities of these records become one, under the master of the first. The rest stay as they are."""
    clusters, proposal = _newest(ledger, anchors), None
    if len({cluster.run.id for cluster in clusters}) > 1:
        proposal = _bring_together(ledger, anchors)
    with ledger.lock("collecting", WAIT_SECONDS):
        clusters = _newest(ledger, anchors)
        proposal = proposal or _proposal(ledger, clusters, anchors)
        drafts = {each: unreviewed.draft(ledger, each) for each in clusters if not each.group_id}
        with ledger.write() as work:
            now = Roster(work, clusters[0].run).holding(anchors)
            if set(now) != set(clusters) or None in drafts.values():
                raise Conflict("One of these groups has just changed. Open them again.")
            # A lone record needs no group of its own, unless it is the one that takes the others.
            stored = [
                each for each in clusters if each.group_id or each.number is not None or each is clusters[0]
            ]
            ids = [each.group_id or unreviewed.store(work, drafts[each] or {}) for each in stored]
            lone = [drafts[each] or {} for each in clusters if each not in stored]
            _unite(work, [load_one(work, id) for id in ids], lone, proposal, user, why)
    write_soon(ledger)
    with ledger.read() as work:
        return load_one(work, ids[0])


def _newest(ledger: Ledger, anchors: Sequence[Key]) -> list[Cluster]:
    found: dict[Key, Cluster] = {}
    with ledger.read() as work:
        for run in reversed(work.runs):
            if missing := set(anchors) - found.keys():
                for cluster in Roster(work, run).holding(missing):
                    found |= dict.fromkeys(missing.intersection(cluster.decision.keys), cluster)
    if missing := set(anchors) - found.keys():
        raise WorkbenchError(f"No collected job run of {ledger.name} has the record {label(min(missing))}.")
    return list(dict.fromkeys(found[key] for key in anchors))


def _proposal(ledger: Ledger, clusters: Sequence[Cluster], anchors: Sequence[Key]) -> Decision:
    parts, picks = list[Sequence[Key]](), list[tuple[str, Key]]()
    for cluster in clusters:
        decision = unreviewed.as_group(ledger, cluster).current if cluster.group_id else cluster.decision
        if cluster.state == "proposed":
            raise WorkbenchError(f"Group {cluster.number} is waiting for approval. Have that settled first.")
        held = set(cluster.decision.keys)
        parts += ([key for key in part if key in held] for part in decision.parts)
        picks += decision.picks
    united = list(
        dict.fromkeys(key for anchor in anchors for part in parts if anchor in part for key in part)
    )
    if any(set(anchors) <= set(part) for part in parts):
        raise WorkbenchError("These records are together already.")
    if sum(map(len, parts)) > LARGEST_GROUP:
        raise WorkbenchError(f"Together they would have more than the limit of {LARGEST_GROUP:,} records.")
    return Decision.of([united, *(part for part in parts if not set(part) & set(anchors))], picks)


def _bring_together(ledger: Ledger, anchors: Sequence[Key]) -> Decision:
    """A group's rows are of one job run, so those of several are copied to a new one. Gives the proposal."""
    with ledger.read() as work:
        if not (ledger.tables(work.setup).is_own or snapshots.kept(work, "published")):
            raise WorkbenchError(
                "These records were last in different job runs, and your own job fills the staging table. "
                "Have it send them in one run, and join them then."
            )
    with ledger.lock("publishing", WAIT_SECONDS):
        collect(ledger, None)  # A run that is ready may have newer values, which the copy must not overtake.
        clusters = _newest(ledger, anchors)
        with entity_book(ledger) as book:
            retired = book.unpack().rows("select source, id from records where retired")
        proposal = _proposal(ledger, clusters, anchors).without(retired)
        runs = {key: cluster.run for cluster in clusters for key in cluster.decision.keys}
        copy_to_new_run(ledger, {key: runs[key] for key in proposal.keys})
    collect(ledger, None)
    if len({cluster.run.id for cluster in _newest(ledger, anchors)}) > 1:
        raise WorkbenchError(
            "The job run with these records could not be collected. Run collect() to see why."
        )
    return proposal


def _unite(
    work: Work,
    stored: Sequence[Group],
    lone: Sequence[unreviewed.Draft],
    proposal: Decision,
    user: str | None,
    why: str,
) -> None:
    target, *others = stored
    for group in stored:
        if user and group.assignee not in (None, user):
            raise WorkbenchError(f"Group {group.number} is assigned to {group.assignee}.")
    rows = [record.row for group in stored for record in group.members]
    rows += [row for values in lone for row in msgspec.json.decode(values["records"])]
    keys = [key_of(row) for row in rows]
    kept = proposal.without(set(proposal.keys).difference(keys))
    proposal = Decision.of([*kept.parts, *([key] for key in set(keys).difference(kept.keys))], kept.picks)
    after = Standing("waiting", target.version + 1, proposal, reason=why, reopened_at=work.now)
    save(work, [(target, after)], user, "join")
    owed = {"unwritten_since": work.now, "write_error": None, "confirmed": None}
    whole = {"records": to_json(rows), "size": len(rows), "evidence": _evidence(work, stored), "score": None}
    this = groups.update().filter_by(id=target.id)
    work.execute(this.values(**owed, **whole, proposal=to_json(proposal), reopened=1, sampled=None))
    move_records(work, target.run, keys, target.id)
    for other in others:
        work.execute(
            groups.update().filter_by(id=other.id).values(**owed, state=JOINED, version=other.version + 1)
        )
        work.execute(claims.delete().filter_by(group_id=other.id))
        _inherit_twins(work, other, target)
        work.log(
            work.entry(user, "join", other.run.id, other.id, after=f"Part of group {target.number}.", why=why)
        )
    work.execute(job_runs.update().filter_by(id=target.run.id).values(finished=False))


def _evidence(work: Work, stored: Sequence[Group]) -> str:
    found = work.execute(sa.select(groups.c.evidence).where(groups.c.id.in_([group.id for group in stored])))
    each: list[dict[str, Any]] = [msgspec.json.decode(text or "{}") for text in found.scalars()]
    return to_json(
        {name: [item for one in each for item in one.get(name, ())] for name in ("pairs", "near_misses")}
    )


def _inherit_twins(work: Work, other: Group, target: Group) -> None:
    """What waited for the other group, or settled it, now does so with the target."""
    its, mine = (
        (twins.c.run_id == group.run.id) & (twins.c.number == group.number) for group in (other, target)
    )
    present = set(map(tuple, work.execute(twins.select().where(mine | (twins.c.twin_id == target.id)))))
    wanted = {
        (run_id, number, target.id) if twin_id == other.id else (run_id, target.number, twin_id)
        for run_id, number, twin_id in work.execute(twins.select().where(its | (twins.c.twin_id == other.id)))
    }
    for row in wanted - present:
        work.execute(twins.insert().values(row))
