"""A compared value in a form that every engine gives alike: a BIGINT where one can hold it, else a text."""

from dataclasses import dataclass

from workbench.audit.dialects import Dialect
from workbench.engine.canonical import is_long_whole
from workbench.engine.types import MOMENTS, Column
from workbench.explain.diff.column_pairs import ColumnPair, Which

_WITHIN_BIGINT = {"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER"}
_DIGITS_OF_BIGINT = 18
_DAYS = 10**8
"""More would overflow as microseconds."""
_LONG_TEXT = 1_000
"""A text of more bytes than this is replaced by its digest."""
LENGTHS = _LONG_TEXT + 3
_PLAIN_PLACES = 6
"""With more, Spark may print a small decimal with an exponent."""


@dataclass(frozen=True)
class Cell:
    sql: str
    is_number: bool
    printed: str
    """What a row's checksum takes of it."""
    column: str
    length: str = ""
    """For free text, a whole number below LENGTHS: 0 for NULL, and else one more than its bytes."""


def cell_of(pair: ColumnPair, which: Which, dialect: Dialect, in_microseconds: bool = False) -> Cell:
    column = pair[which]
    name = dialect.name(column)
    if (scale := _common_scale(pair)) is not None:
        # DuckDB's product stays within 18 digits, unless a factor is wider.
        is_wide = column.precision + scale >= _DIGITS_OF_BIGINT
        factor = f"cast({10**scale} as decimal({19 if is_wide else scale + 1}, 0))"
        units = f"cast({name} * {factor} as bigint)"
        # Scaling costs PostgreSQL three times as much as printing.
        prints_alike = all(x.precision > x.scale == scale <= _PLAIN_PLACES for x in (pair.old, pair.new))
        return Cell(units, True, name if prints_alike else units, name)
    if number := _whole_number(pair, column, dialect, in_microseconds):
        whole = f"cast({number} as bigint)"
        return Cell(whole, True, number if number == name else whole, name)
    text = dialect.canonical(name, column)
    if column.type == "DOUBLE":
        # Spark may work out a repeated part before the test around it, and 1e300 would overflow there.
        held = f"greatest(least({name}, 1e18), -1e18)"
        whole = dialect.canonical(f"cast({held} as bigint)", Column("", "BIGINT"))
        text = f"case when {is_long_whole(held)} then {whole} else {text} end"
    text = pair.text_beside(which, text)
    if not pair.kinds & {"text", "other", "binary"}:
        return Cell(text, False, text, name)
    length = dialect.byte_length(text)
    text = f"case when {length} > {_LONG_TEXT} then '#' || {dialect.digest(text)} else {text} end"
    return Cell(text, False, text, name, f"least(coalesce({length} + 1, 0), {LENGTHS - 1})")


def _common_scale(pair: ColumnPair) -> int | None:
    """None unless both sides are decimals that scale to a BIGINT."""
    if pair.kinds != {"decimal"}:
        return None
    scale = max(pair.old.scale, pair.new.scale)
    whole = max(each.precision - each.scale for each in (pair.old, pair.new))
    return scale if whole + scale <= _DIGITS_OF_BIGINT else None


def _whole_number(pair: ColumnPair, column: Column, dialect: Dialect, in_microseconds: bool) -> str | None:
    name = dialect.name(column)
    if {pair.old.type, pair.new.type} <= _WITHIN_BIGINT:
        return name
    if pair.kinds == {"boolean"}:
        return f"cast({name} as integer)"
    if pair.kinds == {"date"} and not in_microseconds:
        return dialect.days(name)
    if pair.kinds <= MOMENTS and (in_microseconds or "_NS" not in pair.old.type + pair.new.type):
        if column.kind == "date":
            days = f"least(greatest(cast({dialect.days(name)} as bigint), -{_DAYS}), {_DAYS})"
            return f"case when {name} is not null then {days} * 86400000000 end"
        return dialect.microseconds(name, column)
    return None
