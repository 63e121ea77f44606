"""What differs between engines. Each statistic is written once, over these primitives."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from importlib import import_module
from typing import Literal

from workbench.audit.measure import Measure
from workbench.engine.quoting import identifier, literal
from workbench.engine.types import Column

Period = Literal["day", "month"]
PERIOD_WIDTHS = {"day": len("YYYY-MM-DD"), "month": len("YYYY-MM")}
Constant = bool | Decimal | str | date | datetime | time
"""A datetime has no zone, and is in UTC beside a column that has one."""
_MOST_PARTS = 99
"""A PostgreSQL function takes 100 arguments."""


class NotPortable(Exception):
    """This engine might not give DuckDB's result, so the rows must be fetched."""


class Dialect(ABC):
    """Arguments named `sql` are expressions; `column` gives their type."""

    runs_any_sql = False
    """Users write DuckDB's SQL, of which other engines are given only a part."""
    has_endless_decimals = False

    def name(self, column: Column) -> str:
        return identifier(column.name)

    @abstractmethod
    def canonical(self, sql: str, column: Column) -> str:
        """The value as the text that is hashed (see docs/auditing.md); NULL stays NULL."""

    @abstractmethod
    def digest(self, sql: str) -> str:
        """The first 15 hex digits of the text's SHA-256, as a number that `sum` cannot overflow."""

    @abstractmethod
    def byte_length(self, sql: str) -> str:
        """The text's length in UTF-8."""

    @abstractmethod
    def exact_sum(self, column: Column) -> Measure:
        """An int for integers, else a Decimal. A float counts as its first 15 significant digits."""

    def count_where(self, test: str) -> str:
        """An aggregate for how many rows meet the test. It may give NULL for 0."""
        return f"count(case when {test} then 1 end)"

    def days(self, sql: str) -> str:
        """A date as the days since 1970; infinity is 2^31 - 1."""
        return f"{sql} - date '1970-01-01'"

    def microseconds(self, sql: str, column: Column) -> str:
        """A timestamp as the microseconds since 1970; infinity is 2^63 - 1."""
        endless = f"when 'infinity' then {2**63 - 1} when '-infinity' then {1 - 2**63}"
        return f"case {sql} {endless} else {self._finite_microseconds(sql)} end"

    def _finite_microseconds(self, sql: str) -> str:
        return f"epoch_us({sql})"

    def framed(self, sql: str) -> str:
        """Text that no neighbour can run into: its length, a colon and itself, or - for NULL."""
        return f"coalesce({self.byte_length(sql)} || ':' || {sql}, '-')"

    def concat(self, parts: Sequence[str]) -> str:
        return f"concat({', '.join(parts)})"

    def joined(self, parts: Sequence[str]) -> str:
        """Numbers and texts, with semicolons between them. A NULL is left out."""
        if len(parts) > _MOST_PARTS:
            return self.joined(
                [self.joined(parts[at : at + _MOST_PARTS]) for at in range(0, len(parts), _MOST_PARTS)]
            )
        return f"concat_ws(';', {', '.join(parts)})"

    def sortable(self, column: Column) -> str:
        """The column, with text compared byte by byte whatever its collation."""
        return self.canonical(self.name(column), column) if column.kind == "text" else self.name(column)

    def grouping(self, column: Column, period: Period | None, key: str) -> tuple[str, str]:
        """What to group the rows by, and the group's name in terms of `key`, which will stand for that."""
        text = self.canonical(self.name(column), column)
        return (f"left({text}, {PERIOD_WIDTHS[period]})" if period else text), key

    def comparable(self, column: Column) -> str:
        """The column, fit for = and <. Lists and intervals, which have an equality of their own, are text."""
        return self.canonical(self.name(column), column) if column.kind == "other" else self.sortable(column)

    def text(self, value: str) -> str:
        if "\0" in value and not self.runs_any_sql:
            raise NotPortable
        return literal(value)

    def constant(self, value: Constant, column: Column) -> str:
        """A value to compare the column with."""
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Decimal) and column.kind == "float":
            return f"cast('{value}' as {'real' if column.type == 'FLOAT' else self._double})"
        if isinstance(value, Decimal):
            return f"({value:f})"
        if getattr(value, "nanosecond", 0):
            if not self.runs_any_sql:
                raise NotPortable
            return f"'{value}+00'::timestamptz_ns" if column.kind == "instant" else f"'{value}'::timestamp_ns"
        if column.type.endswith("_NS") and isinstance(value, date) and not 1677 < value.year < 2262:
            return "'infinity'" if value.year > 1970 else "'-infinity'"
        if column.kind == "instant":
            return f"{self._instant} '{datetime.fromisoformat(value.isoformat())}+00:00'"
        return f"{self._timestamp if column.kind == 'timestamp' else column.kind} '{value}'"

    _double, _timestamp, _instant = "double precision", "timestamp", "timestamptz"

    def is_nan(self, column: Column) -> str | None:
        """None for a column that cannot be."""
        if column.doubt:  # Among exact numbers, a NaN leaves the column as text.
            return f"{self.name(column)} = 'NaN'"
        return f"isnan({self.name(column)})" if column.kind == "float" else None

    @abstractmethod
    def matches(self, sql: str, pattern: str) -> str:
        """Whether the whole text fits a regular expression of RE2."""

    def condition(self, sql: str, columns: Sequence[Column]) -> str:
        """A user's condition, in brackets."""
        from workbench.audit.dialects.portable import portable_condition

        return portable_condition(sql, columns, self)


def dialect_named(name: str) -> Dialect:
    """A `Scan` names the module, beside this one, that holds its `DIALECT`."""
    dialect: Dialect = import_module(f"{__name__}.{name}").DIALECT
    return dialect
