"""The statistics' primitives in DuckDB."""

from decimal import Decimal
from functools import reduce

from workbench.audit.dialects import Dialect
from workbench.audit.measure import EXACT, Measure, not_finite, trimmed
from workbench.engine.canonical import as_double, canonical_text
from workbench.engine.types import Column

# sum() of these overflows, or is a DOUBLE.
_WIDEST_INTEGERS = ("HUGEINT", "UHUGEINT")


class DuckDB(Dialect):
    def canonical(self, sql: str, column: Column) -> str:
        return canonical_text(sql, column)

    def digest(self, sql: str) -> str:
        return f"('0x' || left(sha256({sql}), 15))::bigint"

    def byte_length(self, sql: str) -> str:
        return f"strlen({sql})::varchar"

    def exact_sum(self, column: Column) -> Measure:
        name = self.name(column)
        if column.kind == "float":
            return _float_sum(as_double(name, column), column.name)
        if column.kind == "decimal":
            return Measure((f"sum({name})::varchar",), lambda total: Decimal(total or 0))
        widened = f"{name}::bignum" if column.type in _WIDEST_INTEGERS else name
        return Measure((f"sum({widened})",), lambda total: int(total or 0))


def _float_sum(x: str, name: str) -> Measure:
    """Amounts with up to four decimals are added as integers; only the others need printing first."""
    short = f"(abs({x}) < 1e11 and round({x} * 1e4) / 1e4 = {x})"
    printed = f"printf('%.14e', {x})"

    def band(low: str, high: str, scale: int) -> str:
        inside = f"not {short} and abs({x}) >= {low} and abs({x}) < {high}"
        return f"sum(case when {inside} then {printed}::decimal(38, {scale}) end)::varchar"

    extreme = f"isfinite({x}) and {x} <> 0 and (abs({x}) < 1e-9 or abs({x}) >= 1e17)"

    def finish(broken: bool | None, units: int | None, *texts: str | None) -> Decimal:
        if broken:
            raise not_finite(name)
        parts = (Decimal(part) for text in texts for part in (text or "").split())
        return trimmed(reduce(EXACT.add, parts, EXACT.scaleb(units or 0, -4)))

    return Measure(
        (
            f"bool_or(not isfinite({x}))",
            f"sum(case when {short} then round({x} * 1e4)::bigint end)",
            band("1e-9", "1e4", 23),
            band("1e4", "1e17", 10),
            f"string_agg(case when {extreme} then {printed} end, ' ')",
        ),
        finish,
    )


DIALECT = DuckDB()
