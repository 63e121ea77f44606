"""The statistics' primitives in DuckDB."""

from decimal import Decimal

from workbench.audit.dialects import Dialect
from workbench.audit.dialects.floats import float_sum
from workbench.audit.measure import EXACT, Measure
from workbench.engine.canonical import as_double, canonical_text
from workbench.engine.types import Column

# sum() of these overflows, or is a DOUBLE.
_WIDEST_INTEGERS = ("HUGEINT", "UHUGEINT")
_MOST_PLACES_SUMMED = 18


class DuckDB(Dialect):
    def canonical(self, sql: str, column: Column) -> str:
        return canonical_text(sql, column)

    def digest(self, sql: str) -> str:
        return f"('0x' || left(sha256({sql}), 15))::bigint"

    def byte_length(self, sql: str) -> str:
        return f"strlen({sql})"

    def exact_sum(self, column: Column) -> Measure:
        name = self.name(column)
        if column.kind == "float":
            x = as_double(name, column)
            return float_sum(
                x,
                column.name,
                finite=f"isfinite({x})",
                printed=f"printf('%.14e', {x})",
                joined=lambda text: f"string_agg({text}, ' ')",
            )
        if column.kind == "decimal" and int(column.type[:-1].partition(",")[2]) > _MOST_PLACES_SUMMED:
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
