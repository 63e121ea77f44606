"""What a row's new values mean for the decisions that were made on its old ones."""

from dataclasses import replace

import pyarrow as pa

from workbench.matching.arrays import Ints
from workbench.matching.decisions import Decisions, read_decisions
from workbench.matching.fields.comparator import Comparator
from workbench.matching.fields.kinds import FIELD_KINDS, NAME_KINDS
from workbench.matching.fields.records import Records
from workbench.matching.job import Job
from workbench.matching.model import MatchModel


def decisions_after(table: pa.Table | None, job: Job, old: Records) -> Decisions:
    """`old` has the rows that were replaced. An id may even have gone to a stranger."""
    records = job.records
    if table is None or not old.size:
        return read_decisions(table, records)
    model = job.settings()[1]
    now = records.find(old.sources, old.ids, exactly=True)
    pairs = list(zip(_marks(records, now, model), _marks(old, None, model), strict=True))
    strangers = [bool(one and other) and one.isdisjoint(other) for one, other in pairs]
    changed = [not (one <= other or other <= one) for one, other in pairs]
    return replace(read_decisions(table, records, void=now[strangers]), changed=now[changed])


def _marks(records: Records, chosen: Ints | None, model: MatchModel) -> list[set[str]]:
    """For each record the words of its name, and its identifiers and dates."""
    found: list[set[str]] = [set() for _ in range(records.size if chosen is None else len(chosen))]
    for column, kind in model.kinds.items():
        whole, name = kind in ("identifier", "date"), kind in NAME_KINDS or column in (model.names or ())
        if (whole or name) and column in records.table.column_names:
            comparator = FIELD_KINDS[kind].comparator if whole else Comparator
            values = comparator.clean(records.compared(column, chosen)).to_pylist()
            for marks, value in zip(found, values, strict=True):
                marks.update(value.split())
    return found
