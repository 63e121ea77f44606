"""The causes of a diff by key, in which the rows of a duplicated key are counted apart from the others."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec.structs import replace as changed

from workbench.audit.findings import Cause
from workbench.audit.samples import Cell, take_sample
from workbench.engine.types import NUMERIC
from workbench.errors import counted
from workbench.explain.causes.changed_values import changed_values
from workbench.explain.causes.finding import Finding
from workbench.explain.causes.moved_rows import MovedRows
from workbench.explain.causes.step_facts import StepFacts
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, as_decimal
from workbench.explain.diff.row_pairs import KEY, REPEATED, RowPairs

_MOST_COLUMNS = 5


class _OfRepeats(StepFacts):
    def opening(self, kind: str, count: int, more: bool = False) -> str:
        rows = counted(count, "more row" if more else "row")
        return (
            f"Under duplicated keys, {rows} of {self.before} {'has' if count == 1 else 'have'} no counterpart"
        )


def keyed_findings(pairing: RowPairs, facts: StepFacts) -> Iterator[Finding]:
    """Which row of a duplicated key goes with which is unknown, so none of them is said to have changed."""
    if pairing.counts["lost"]:
        yield from MovedRows(pairing, facts, "lost", pairs=f"not {REPEATED}").findings()
        for each in MovedRows(pairing, _OfRepeats(**vars(facts)), "lost", pairs=REPEATED).findings():
            yield replace(each, cause=changed(each.cause, kind="duplicated"))
    for kind in ("doubled", "added"):
        if pairing.counts[kind]:
            yield from MovedRows(pairing, facts, kind).findings()
    for pair in list(pairing.changes_by_column(REPEATED))[:_MOST_COLUMNS]:
        yield Finding(_differing(pairing, facts, pair))
    yield from changed_values(pairing, facts, f"not {REPEATED}")


def _differing(pairing: RowPairs, facts: StepFacts, pair: ColumnPair) -> Cause:
    keys = f"(select distinct {KEY} from {pairing.table} where {REPEATED} and {pairing.changed(pair)})"
    rows, session = f"(from {pairing.table} where {KEY} in {keys})", pairing.session
    text = f"{pair.name} differs under {counted(session.count(keys), 'duplicated key')}"
    if pair.kinds <= NUMERIC:
        old, new = (f"sum({as_decimal(pair.stored(which), pair[which])})" for which in BOTH)
        if not session.count(f"(select 1 from {rows} group by {KEY} having ({old} = {new}) is not true)"):
            text += ", though for each key it adds up to the same"
    cells = [
        Cell(f"{each.name} {when}", each.stored(which), each[which], facts.secrets.hides(each.name))
        for each in (*pairing.sides.key, pair)
        for which, when in zip(BOTH, ("before", "after"), strict=True)
    ]
    some = take_sample(session, rows, cells, facts.keeps_rows)
    return Cause(facts.step, "duplicated", session.count(rows), f"{text}.", f"{text}.", "", pair.name, some)
