"""Matches a day's records, together with just those of the master that they might touch."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.matching.arrays import Ints, joined
from workbench.matching.decisions import ids_in, read_decisions
from workbench.matching.existing_groups import ExistingGroups
from workbench.matching.feed.changed_rows import decisions_after
from workbench.matching.feed.index import Index, Terms
from workbench.matching.feed.master import Master, Part
from workbench.matching.fields import strings
from workbench.matching.fields.prepare import fields_of
from workbench.matching.fields.records import Records, stacked
from workbench.matching.fields.strings import Texts
from workbench.matching.job import Job, Result
from workbench.matching.model import MatchModel
from workbench.progress import Listener

_WORTH_AN_INDEX = 20_000
_NEAREST = 5


def as_master(result: Result) -> Master:
    numbers, scores = result.by_row()
    return Master([_part(result, result.job.records.table, 0)], numbers, scores, np.ones(len(numbers), bool))


def _part(result: Result, table: pa.Table, skipped: int) -> Part:
    """Of the result's rows after the first so many."""
    records, fields, decisive = result.job.records, result.scored.scorer.fields, result.model.decisive

    def indexed() -> Index:
        return Index(Terms(fields, records, decisive), records.rows.astype(np.int64) - skipped)

    return Part(table, records.id, fields, indexed)


def terms_of(records: Records, model: MatchModel, master: Master) -> Terms:
    fields = fields_of(records, model.kinds, model.names or [], master.parts[0].fields)
    return Terms(fields, records, model.decisive)


def feed(
    job: Job, master: Master, deleted: Iterable[object], decisions: pa.Table | None, step: Listener
) -> tuple[Result, Master | None, list[tuple[str, str]]]:
    """`job` has the new records. Also gives the master, if the result is only a part, and deleted keys."""
    new = job.records
    step("Finding the records that they might match")
    dropped, names, absent = _deleted(master, new, deleted)
    if absent:
        job = replace(
            job, notes=[*job.notes, f"{absent:,} of the ids in deleted= name no record of existing=."]
        )
    same_ids = master.with_ids(new.ids)
    earlier = new.like(master.take(same_ids))
    replaced = earlier.find(new.sources, new.ids, exactly=True)
    renewed = same_ids[earlier.rows[replaced[replaced >= 0]]]
    gone = joined([dropped, renewed])
    fields = master.parts[0].fields
    if indexed := bool(
        fields and job.model.weights and not job.kinds and len(master.alive) > _WORTH_AN_INDEX
    ):
        near = master.nearest(terms_of(new, job.model, master), _NEAREST * (2 if job.model.names else 1))
        rows = master.with_their_groups(joined([near, gone, master.with_ids(ids_in(decisions))]))
    else:
        rows = np.flatnonzero(master.alive)
    rows = np.setdiff1d(rows, gone)
    records = new.like(stacked([master.take(rows), new.table]))
    job = replace(job, records=records)
    decided = decisions_after(decisions, job, new.like(master.take(np.sort(renewed))))
    existing = _existing_groups(master, rows, records).without(master.numbers[gone], decided)
    result = replace(job, decisions=decided, existing=existing, master=fields if indexed else ()).run(step)
    if not indexed:
        return result, None, names
    return result, master.fed(_part(result, new.table, len(rows)), gone, rows, *result.by_row()), names


def untouched(result: Result, master: Master, ids: Texts) -> Result:
    """The groups of these ids as they stand, for the evidence on records that the feed did not touch."""
    rows = master.with_their_groups(master.with_ids(ids))
    records = result.job.records.like(master.take(rows))
    decided, existing = read_decisions(None, records), _existing_groups(master, rows, records)
    return replace(result.job, records=records, decisions=decided, existing=existing).run(lambda _: None)


def _existing_groups(master: Master, rows: Ints, records: Records) -> ExistingGroups:
    """The first rows of the records' table are these of the master."""
    added = records.size - len(rows)
    numbers = np.append(master.numbers[rows], np.zeros(added, np.int64))[records.rows]
    scores = np.append(master.scores[rows], np.full(added, np.nan))[records.rows]
    masters = (numbers > 0) & np.isnan(scores)
    return ExistingGroups(
        records.rows < len(rows), numbers, masters, scores, int(master.numbers.max(initial=0))
    )


def _deleted(
    master: Master, new: Records, deleted: Iterable[object]
) -> tuple[Ints, list[tuple[str, str]], int]:
    """Rows, keys, and how many are not there. Those were deleted before, if a feed is run twice."""
    if isinstance(deleted, str) or not isinstance(deleted, Iterable) or hasattr(deleted, "columns"):
        raise WorkbenchError('deleted= takes a list of ids, or of (source, id), as in deleted=["17"].')
    names = [name if isinstance(name, tuple | list) and len(name) == 2 else ("", name) for name in deleted]
    # pandas makes floats of the ids in a column with a gap.
    names = [
        [int(part) if isinstance(part, float) and part.is_integer() else part for part in name]
        for name in names
    ]
    sources, ids = (strings.texts([str(name[at]) for name in names]) for at in range(2))
    rows = master.with_ids(ids)
    there = new.like(master.take(rows))
    found = there.named_by(sources, ids, "deleted=", "Name it as (source, id).")
    if (
        both := new.find(
            there.sources.take(found[found >= 0]), there.ids.take(found[found >= 0]), exactly=True
        )
        >= 0
    ).any():
        raise WorkbenchError(
            f"The record {ids.filter(found >= 0).filter(both)[0]} is both deleted and in the new rows."
        )
    found = found[found >= 0]
    keys = zip(there.sources.take(found).to_pylist(), there.ids.take(found).to_pylist(), strict=True)
    return rows[there.rows[found]], list(dict.fromkeys(keys)), len(ids) - len(found)
