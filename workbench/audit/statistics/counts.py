"""Counts of rows and of values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from workbench.audit.dialects import Dialect
from workbench.audit.measure import Measure
from workbench.audit.statistics.base import ColumnStatistic, Statistic
from workbench.calls import public
from workbench.engine.types import Column


def _counting(sql: str) -> Measure:
    return Measure((sql,), lambda count: int(count or 0))


@public
@dataclass(frozen=True)
class Count(Statistic):
    """The good rows as $Count_x, and the error rows as $CountError_x."""

    error_label: str | None = field(default=None, kw_only=True)

    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure:
        return _counting("count(*)")


@public
@dataclass(frozen=True)
class CountNull(ColumnStatistic):
    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure:
        return _counting(f"count(*) - count({dialect.name(columns[0])})")


@public
@dataclass(frozen=True)
class CountDistinct(ColumnStatistic):
    """NULL is not counted."""

    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure:
        column = columns[0]
        # These have an equality of their own: 0.1 + 0.2 is not 0.3, and a month is 30 days.
        if column.kind in ("float", "other"):
            return _counting(f"count(distinct {dialect.canonical(dialect.name(column), column)})")
        return _counting(f"count(distinct {dialect.sortable(column)})")
