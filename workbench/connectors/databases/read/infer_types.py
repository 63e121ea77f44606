"""The type of a column that arrived as text: the declared one if every value fits it, else one that does.

SQLite keeps any value in any column, MySQL has the date 0000-00-00, and PostgreSQL's numbers have no limit.
"""

from __future__ import annotations

from datetime import date, datetime, time, timedelta
from decimal import Decimal

from workbench.connectors.databases.column_types import INSTANT, Declared
from workbench.connectors.databases.decimals import ANY_DECIMAL, FLOAT_DIGITS, MOST_DIGITS, digits_of
from workbench.engine.canonical import canonical_text
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import NUMERIC, Column

_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?"
_FINE_CLOCK = r"\d\d:\d\d(:\d\d(\.\d{1,9})?)?"
_ZONE = r" ?(Z|[-+]\d\d(:?\d\d)*)?"
_SHAPES = {
    "BOOLEAN": "0|1|True|False|true|false",
    "DATE": _DAY,
    "TIME": _CLOCK,
    "TIMESTAMP": f"{_DAY}([ T]{_CLOCK})?",
    "TIMESTAMP_NS": f"{_DAY}([ T]{_FINE_CLOCK})?",
    INSTANT: f"{_DAY}([ T]{_CLOCK}{_ZONE})?",
    "TIMESTAMPTZ_NS": f"{_DAY}([ T]{_FINE_CLOCK}{_ZONE})?",
}
"""The texts that each type holds without loss."""
_WIDER = {
    "DATE": ("TIMESTAMP", "TIMESTAMP_NS", INSTANT, "TIMESTAMPTZ_NS"),
    "TIMESTAMP": ("TIMESTAMP_NS", INSTANT, "TIMESTAMPTZ_NS"),
    INSTANT: ("TIMESTAMPTZ_NS",),
}
_BY_VALUE: dict[type, str] = {
    bool: "BOOLEAN",
    date: "DATE",
    time: "TIME",
    timedelta: "TIME",
    datetime: "TIMESTAMP",
    int: "BIGINT",
    float: "DOUBLE",
    Decimal: ANY_DECIMAL,
}
_NUMBERS = {int, float, Decimal}
_BYTES = {bytes, memoryview}


def from_text(sql: str, column: Column) -> str:
    if column.kind == "binary":
        return f"unhex({sql})"
    if column.kind in ("date", "timestamp", "instant"):
        # DuckDB would take PostgreSQL's trailing BC for a time zone, and drop it.
        sql = rf"if(suffix({sql}, 'BC'), regexp_replace({sql}, '^(\S+)(.*) BC', '\1 (BC)\2'), {sql})"
    return f"{sql}::{column.type}"


def inferred_column(session: Session, table: str, declared: Declared, seen: set[type]) -> tuple[Column, str]:
    """The column, and the SQL that makes it of its text (empty for text). `seen` are the driver's types."""
    name, text = declared.name, identifier(declared.name)
    if seen <= _BYTES and (seen or declared.type == "BLOB"):
        return Column(name, "BLOB"), f"unhex({text}[3:])"
    wanted = Column(name, declared.type if declared.type not in ("", "BLOB") else _by_value(seen))
    if wanted.kind == "text":
        return wanted, ""
    if found := _by_shape(session, table, wanted) or _as_number(session, table, wanted, seen):
        return found
    what = f"number of up to {MOST_DIGITS} digits" if wanted.kind in NUMERIC else wanted.kind
    doubt = f"{name} holds a value that is no {what}, so it is read as text. Mend it, or cast it in wb.Query."
    # As text, 1.0 and 1.00 would be two values.
    trimmed = rf"regexp_replace({text}, '^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$', '\1\2')"
    return Column(name, "VARCHAR", doubt), trimmed if wanted.kind == "decimal" else ""


def _by_shape(session: Session, table: str, wanted: Column) -> tuple[Column, str] | None:
    if wanted.type not in _SHAPES:
        return None
    text = identifier(wanted.name)
    values = f"(select distinct {text} from {table})"
    for shape in (wanted.type, *_WIDER.get(wanted.type, ())):
        fits = f"regexp_full_match({text}, '{_SHAPES[shape]}') and try_cast({text} as {shape}) is not null"
        if session.value(f"select bool_and({text} is null or {fits}) is not false from {values}"):
            return Column(wanted.name, shape), f"{text}::{shape}"
    return None


def _as_number(session: Session, table: str, wanted: Column, seen: set[type]) -> tuple[Column, str] | None:
    as_double, only_numbers = f"{identifier(wanted.name)}::DOUBLE", seen <= _NUMBERS
    # As a float, a long whole number or a decimal would lose digits that tell it from its neighbour.
    if seen <= {float} and wanted.kind == "float":
        return wanted, as_double
    if (only_numbers or wanted.kind in NUMERIC) and (found := _exact(session, table, wanted, seen)):
        return found
    long = f"regexp_full_match({identifier(wanted.name)}, '-?\\d{{16,}}')"
    if only_numbers and float in seen and not session.value(f"select bool_or({long}) from {table}"):
        return Column(wanted.name, "DOUBLE"), as_double
    return None


def _by_value(seen: set[type]) -> str:
    if len(seen) == 1:
        return _BY_VALUE.get(next(iter(seen)), "VARCHAR")
    return ANY_DECIMAL if seen and seen <= _NUMBERS else "VARCHAR"


def _exact(session: Session, table: str, wanted: Column, seen: set[type]) -> tuple[Column, str] | None:
    text = identifier(wanted.name)
    all_fit = f"select count({text}) = count(try_cast({text} as bigint)) from {table}"
    if seen == {int} and wanted.kind != "decimal" and session.value(all_fit):
        return Column(wanted.name, "BIGINT"), f"{text}::BIGINT"
    if wanted.kind == "decimal" and seen <= {int, float} and digits_of(wanted.type)[0] <= FLOAT_DIGITS:
        # Usually each value is just what its column declares, which is far quicker to see.
        same = f"try_cast({text} as {wanted.type})::double is not distinct from {text}::double"
        if session.value(f"select bool_and({same}) from {table}"):
            return wanted, f"{text}::{wanted.type}"
    values = f"(select distinct {text} from {table})"
    if float in seen:
        # A float counts as its first 15 digits. Most have fewer, and need no printing.
        short = rf"strlen({text}) <= 16 and regexp_full_match({text}, '-?(0|[1-9]\d*)(\.\d*[1-9])?')"
        plain = canonical_text(f"try_cast({text} as double)", Column(wanted.name, "DOUBLE"))
        text = f"if({short} or not regexp_matches({text}, '[.e]'), {text}, coalesce({plain}, {text}))"
    numbers, whole, shown, needed, small = session.rows(
        rf"""select bool_and(regexp_full_match(number, '-?\d+(\.\d+)?')) is not false,
            coalesce(max(strlen(ltrim(split_part(number, '.', 1), '-0'))), 0),
            coalesce(max(strlen(split_part(number, '.', 2))), 0),
            coalesce(max(strlen(rtrim(split_part(number, '.', 2), '0'))), 0),
            count(number) = count(try_cast(number as bigint))
        from (select {text} as number from {values})"""
    )[0]
    if not numbers or whole + needed > MOST_DIGITS:
        return None
    precision, scale = digits_of(wanted.type) if wanted.kind == "decimal" else (MOST_DIGITS, 0)
    if wanted.kind != "decimal" and not shown and small:
        fitting = "BIGINT"
    elif shown <= scale and whole + scale <= precision:
        fitting = f"DECIMAL({precision},{scale})"
    else:
        fitting = f"DECIMAL({MOST_DIGITS},{min(max(shown, scale), MOST_DIGITS - whole)})"
    return Column(wanted.name, fitting), f"({text})::{fitting}"
