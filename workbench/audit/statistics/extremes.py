"""The least and the greatest value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date
from decimal import Decimal

from workbench.audit.dialects import Dialect
from workbench.audit.measure import Measure, NoValue, not_finite
from workbench.audit.statistics.base import ColumnStatistic
from workbench.calls import public
from workbench.engine.types import Column, Kind
from workbench.rules.values import Value, read_datetime

_FROM_CANONICAL: dict[Kind, Callable[[str], Value]] = {
    "integer": int,
    "decimal": Decimal,
    "float": Decimal,
    "text": str,
    "date": date.fromisoformat,
    "timestamp": read_datetime,
    "instant": lambda text: read_datetime(text).replace(tzinfo=UTC),
}


@dataclass(frozen=True)
class Extreme(ColumnStatistic):
    kinds = frozenset(_FROM_CANONICAL)
    wants = "numbers, dates or text"

    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure:
        column = columns[0]

        def parse(text: str | None) -> Value:
            if text is None:
                raise NoValue(f"{column.name} has no values")
            try:
                value = _FROM_CANONICAL[column.kind](text)
            except ValueError:
                raise NoValue(f"{column.name} holds a date outside the years 1 to 9999") from None
            if isinstance(value, Decimal) and not value.is_finite():
                raise not_finite(column.name)
            return value

        def finish(*texts: str | None) -> Value:
            wanted, *_ = map(parse, texts)
            return wanted

        # NaN and infinity make either label unknown, at whichever end they sort.
        ends = [self.function.lower(), "min", "max"] if column.kind == "float" else [self.function.lower()]
        extremes = (f"{end}({dialect.sortable(column)})" for end in ends)
        return Measure(tuple(dialect.canonical(sql, column) for sql in extremes), finish)


@public
@dataclass(frozen=True)
class Min(Extreme):
    pass


@public
@dataclass(frozen=True)
class Max(Extreme):
    pass
