"""Exact sums and averages."""

import decimal
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from workbench.audit.dialects import Dialect
from workbench.audit.measure import Measure, NoValue
from workbench.audit.statistics.base import ColumnStatistic
from workbench.engine.types import NUMERIC, Column

_QUOTIENT = decimal.Context(prec=60)


@dataclass(frozen=True)
class Sum(ColumnStatistic):
    """The sum of no values is 0."""

    kinds = NUMERIC
    wants = "numbers"

    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure:
        return dialect.exact_sum(columns[0])


@dataclass(frozen=True)
class Avg(ColumnStatistic):
    """The sum divided by the count of values that are not NULL."""

    kinds = NUMERIC
    wants = "numbers"

    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure:
        column = columns[0]
        total = dialect.exact_sum(column)

        def finish(count: int | None, *parts: object) -> decimal.Decimal:
            if not count:
                raise NoValue(f"{column.name} has no values")
            return _QUOTIENT.divide(cast("int | decimal.Decimal", total.finish(*parts)), count)

        return Measure((f"count({dialect.name(column)})", *total.aggregates), finish)
