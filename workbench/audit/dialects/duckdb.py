"""The statistics' primitives in DuckDB."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from workbench.audit.dialects import PERIOD_WIDTHS, Dialect, Period
from workbench.audit.dialects.floats import amounts_sum, float_sum
from workbench.audit.measure import EXACT, Measure
from workbench.engine.canonical import as_double, as_utc, canonical_text
from workbench.engine.types import Column

# sum() of these overflows, or is a DOUBLE.
_WIDEST_INTEGERS = ("HUGEINT", "UHUGEINT")
_MOST_PLACES_SUMMED = 18


class DuckDB(Dialect):
    runs_any_sql = True

    def condition(self, sql: str, columns: Sequence[Column]) -> str:
        return sql

    def count_where(self, test: str) -> str:
        return f"count_if({test})"

    def matches(self, sql: str, pattern: str) -> str:
        """Unlike regexp_full_match, regexp_replace runs once for each value of a Parquet dictionary."""
        whole = self.text(rf"\A(?:{pattern})\z")
        return rf"(regexp_replace({sql}, {whole}, '\0!') <> {sql})"

    def canonical(self, sql: str, column: Column) -> str:
        text = canonical_text(sql, column)
        return f'({text} collate "C")' if column.kind == "text" else text

    def grouping(self, column: Column, period: Period | None, key: str) -> tuple[str, str]:
        """Where equal values have equal texts, only each group's value is turned into text."""
        value = self.name(column)
        if period:
            day = f"{as_utc(value, column)}::date"
            first_day = day if period == "day" else f"date_trunc('month', {day})"
            return first_day, f"left({key}::varchar, {PERIOD_WIDTHS[period]})"
        if column.kind in ("text", "float", "other"):
            return super().grouping(column, period, key)
        return value, self.canonical(key, column)

    def digest(self, sql: str) -> str:
        return f"('0x' || substr(sha256({sql}), 1, 15))::bigint"

    def byte_length(self, sql: str) -> str:
        return f"strlen({sql})"

    def exact_sum(self, column: Column) -> Measure:
        name = self.name(column)
        if column.kind == "float":
            x = as_double(name, column)
            exact = float_sum(x, column.name, f"printf('%.14e', {x})", "string_agg({}, ' ')".format)
            return replace(exact, shortcut=amounts_sum(x))
        if column.kind == "decimal" and column.scale > _MOST_PLACES_SUMMED:
            # Quotients of Python's decimals have 28 places, which leaves their sum little room.
            return Measure(
                (f"sum(trunc({name}))::varchar", f"sum({name} - trunc({name}))::varchar"),
                lambda units, rest: EXACT.add(Decimal(units or 0), Decimal(rest or 0)),
            )
        if column.kind == "decimal":
            return Measure((f"sum({name})::varchar",), lambda total: Decimal(total or 0))
        widened = f"{name}::bignum" if column.type in _WIDEST_INTEGERS else name
        return Measure((f"sum({widened})",), lambda total: int(total or 0))


DIALECT = DuckDB()
