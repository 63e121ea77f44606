"""The match transform: one call from a table to match groups."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from msgspec import structs

from workbench.calls import public
from workbench.connectors.contract import Workspace
from workbench.errors import WorkbenchError
from workbench.matching.decisions import after_earlier, decisions_table, read_decisions
from workbench.matching.existing_groups import ExistingGroups
from workbench.matching.feed.feed import feed
from workbench.matching.fields.records import Records, read_table
from workbench.matching.job import Job, checked_kinds
from workbench.matching.matches import Matches
from workbench.matching.model import MatchModel
from workbench.matching.pairs.blocking import MOST_RECORDS
from workbench.matching.sources import as_one_table, read_master, read_sources
from workbench.progress import Listener, Progress

Names = str | Iterable[str]


@public
def match(
    table: object,
    *,
    id: str | Mapping[str, str],
    source: str | None = None,
    unique_in_source: bool = False,
    kinds: Mapping[str, str] | None = None,
    columns: Mapping[str, Any] | None = None,
    break_groups: Names = (),
    decisive: Names = (),
    veto: Names = (),
    decisions: object = None,
    model: MatchModel | str | os.PathLike[str] | None = None,
    existing: object = None,
    deleted: Iterable[object] | None = None,
    truth: str | None = None,
    progress: Listener | bool = True,
    workspace: Workspace | None = None,
) -> Matches:
    """Finds the records of `table` (a path, frame or table) that stand for one person, firm or thing.

    table: or a dict of several, whose keys are their sources and whose columns may differ.
    id, source: the columns that name a record. For several tables, `id` may be a dict too.
    unique_in_source: no source holds duplicates, so records are linked one to one.
    kinds: overrules what a column is taken for, such as {"name2": "surname", "notes": "ignore"}.
    columns: pairs columns with those of the first table, as {"erp": {"NAME1": "name"}}, or of `existing`.
    break_groups: columns that must be equal within a group; blank equals only blank.
    decisive: columns whose agreement alone makes a match.
    veto: columns whose disagreement rules one out; a blank vetoes nothing.
    decisions: answers and reviewers' decisions on pairs, which bind and teach.
    model: saved settings and weights, used instead of fitting.
    existing: an earlier result, whose groups the rows of `table` join. A row replaces one of the same id.
    deleted: the ids, or (source, id), of the records to take out of `existing`.
    truth: a column of true entities, used only to measure the result.
    progress: True, False, or a function that is told each step.
    workspace: brings the names of datastores, and its memory_limit.
    """
    if not isinstance(model, MatchModel | str | os.PathLike | None):
        raise WorkbenchError("model= takes the path of a saved model, or the .model of an earlier match.")
    deleted = () if deleted is None else deleted
    earlier = existing if isinstance(existing, Matches) else None
    saved = MatchModel.load(model) if isinstance(model, str | os.PathLike) else model
    learns = not (saved and saved.weights)
    saved = saved or (earlier.model if earlier else MatchModel())
    with Progress(progress) as shown:
        shown.say("Reading the records")
        source = source or (earlier.source if earlier else None)
        if existing is None and list(deleted):
            raise WorkbenchError("deleted= takes records out of existing=, so give that too.")
        sources, master = read_sources(table, id, source, columns or {}, workspace), None
        if existing is not None:
            master = (
                earlier._master if earlier else read_master(read_table(existing, workspace), sources, saved)
            )
        records, saved, notes = as_one_table(sources, master, saved, truth)
        if unique_in_source and not records.source:
            raise WorkbenchError(
                "unique_in_source=True needs source=, the column that names each record's system."
            )
        if records.size + (len(master.alive) if master else 0) > MOST_RECORDS:
            raise WorkbenchError(f"Cannot match more than {MOST_RECORDS:,} records at once. Split the table.")
        saved = structs.replace(
            saved,
            break_groups=_columns(records, saved.break_groups, break_groups),
            decisive=_columns(records, saved.decisive, decisive),
            veto=_columns(records, saved.veto, veto),
        )
        given = checked_kinds(records, kinds or {})
        if learns and not given.items() <= saved.kinds.items():
            saved = structs.replace(saved, weights=None)
        answers, nothing = decisions_table(decisions), ExistingGroups.nothing(records.size)
        if earlier:
            answers = after_earlier(answers, earlier._result.job.decisions, earlier._records)
        job = Job(
            records,
            saved,
            given,
            unique_in_source,
            read_decisions(None, records),
            nothing,
            truth and records.named(truth),
            learns,
            notes,
            workspace.settings.memory_limit if workspace else None,
        )
        if master is None:
            return Matches(replace(job, decisions=read_decisions(answers, records)).run(shown.say))
        found = Matches(*feed(job, master, deleted, answers, shown.say))
        found.deleted_earlier = [*earlier.deleted_earlier, *earlier.deleted] if earlier else []
        return found


def _columns(records: Records, saved: list[str], given: Names) -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return list(dict.fromkeys(records.named(name) for name in saved + names if name is not None))
