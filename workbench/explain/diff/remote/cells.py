"""A compared value in a form that every engine gives alike: a BIGINT where one can hold it, else a text.

Printing numbers and dates would cost a database more than sending them.
"""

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


@dataclass(frozen=True)
class Cell:
    sql: str
    is_number: bool


def cell_of(pair: ColumnPair, which: Which, dialect: Dialect, in_microseconds: bool = False) -> Cell:
    column = pair[which]
    name = dialect.name(column)
    if (scale := _common_scale(pair)) is not None:
        # DuckDB's product stays within 18 digits, unless a factor is wider.
        is_wide = column.precision + scale >= _DIGITS_OF_BIGINT
        factor = f"cast({10**scale} as decimal({19 if is_wide else scale + 1}, 0))"
        return Cell(f"cast({name} * {factor} as bigint)", is_number=True)
    if number := _whole_number(pair, column, dialect, in_microseconds):
        return Cell(f"cast({number} as bigint)", is_number=True)
    text = dialect.canonical(name, column)
    if column.type == "DOUBLE":
        whole = dialect.canonical(f"cast({name} as bigint)", Column("", "BIGINT"))
        text = f"case when {is_long_whole(name)} then {whole} else {text} end"
    text = pair.text_beside(which, text)
    if pair.kinds & {"text", "other", "binary"}:
        digest = f"'#' || {dialect.digest(text)}"
        text = f"case when {dialect.byte_length(text)} > {_LONG_TEXT} then {digest} else {text} end"
    return Cell(text, is_number=False)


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
