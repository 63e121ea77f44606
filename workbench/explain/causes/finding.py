"""A cause, with the rows behind it while they are still at hand."""

from dataclasses import dataclass
from decimal import Decimal

from workbench.audit.dialects.duckdb import DIALECT
from workbench.audit.findings import Cause
from workbench.audit.measure import EXACT
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import NUMERIC, Column
from workbench.explain.diff.column_pairs import ColumnPair, Which


@dataclass(frozen=True)
class Finding:
    cause: Cause
    rows: str = ""
    """A relation: one side's rows under their own names or, for a change, pairs."""
    which: Which | None = None
    changed: ColumnPair | None = None

    def amount(self, session: Session, pair: ColumnPair) -> Decimal:
        """What it did to the sum of a column."""
        if not pair.kinds <= NUMERIC or not (self.which or self.changed == pair):
            return Decimal(0)
        if self.which:
            total = _exact_sum(session, self.rows, pair[self.which])
            return total.copy_negate() if self.which == "old" else total
        old = _exact_sum(session, self.rows, Column(f"old:{pair.old.name}", pair.old.type))
        return EXACT.subtract(
            _exact_sum(session, self.rows, Column(f"new:{pair.new.name}", pair.new.type)), old
        )


def _exact_sum(session: Session, rows: str, column: Column) -> Decimal:
    """Of the finite values, since only a sum that the others never reach has a bridge."""
    measure = DIALECT.exact_sum(column)
    if column.kind == "float":
        rows = f"(from {rows} where isfinite({identifier(column.name)}))"
    (answer,) = session.rows(f"select {', '.join(measure.aggregates)} from {rows}")
    return Decimal(str(measure.finish(*answer)))
