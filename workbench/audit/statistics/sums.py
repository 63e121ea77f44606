"""Exact sums and averages."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import cast

from workbench.audit.dialects import Dialect
from workbench.audit.measure import Measure, NoValue
from workbench.audit.statistics.base import ColumnStatistic
from workbench.calls import public
from workbench.engine.types import NUMERIC, Column


@public
@dataclass(frozen=True)
class Sum(ColumnStatistic):
    """The sum of no values is 0."""

    kinds = NUMERIC
    wants = "numbers"

    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure:
        return dialect.exact_sum(columns[0])


@public
@dataclass(frozen=True)
class Avg(ColumnStatistic):
    """The sum divided by the count of values that are not NULL."""

    kinds = NUMERIC
    wants = "numbers"

    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure:
        column = columns[0]
        total = dialect.exact_sum(column)

        def finish(count: int | None, *parts: object) -> Fraction:
            if not count:
                raise NoValue(f"{column.name} has no values")
            return Fraction(cast("int | Decimal", total.finish(*parts))) / count

        return Measure((f"count({dialect.name(column)})", *total.aggregates), finish)
