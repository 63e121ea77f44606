"""One text for each value, whatever type holds it: 0.50 and .5 are both 0.5. Stored checksums rest on it."""

from workbench.engine.types import Column


def as_double(sql: str, column: Column) -> str:
    """A 32-bit float counts as the number that it shows, so its 0.1 is 0.1 and not 0.100000001490116."""
    return f"{sql}::varchar::double" if column.type == "FLOAT" else sql


def as_utc(sql: str, column: Column) -> str:
    """A date or a timestamp with no zone. A plain cast is slow, and is left for infinity."""
    if column.type == "TIMESTAMPTZ_NS":
        return f"{sql}::timestamp_ns"
    return f"coalesce(make_timestamp(epoch_us({sql})), {sql}::timestamp)" if column.kind == "instant" else sql


def canonical_text(sql: str, column: Column) -> str:
    match column.kind:
        case "decimal":
            return _decimal(sql, column)
        case "float":
            return _float(as_double(sql, column))
        case "timestamp" | "instant" if column.type.endswith("_NS"):
            # The last three digits count only where there are any, so a copy in microseconds agrees.
            text = f"strftime({as_utc(sql, column)}, '%Y-%m-%dT%H:%M:%S.%n')"
            return f"regexp_replace({text}, '000$', '')"
        case "timestamp" | "instant":
            return f"strftime({as_utc(sql, column)}::timestamp, '%Y-%m-%dT%H:%M:%S.%f')"
        case "time":
            text = f"strftime(date '2000-01-01' + {sql}, '%H:%M:%S.%f')"
            return f"if({sql} = '24:00:00', '24:00:00.000000', {text})"
        case "binary":
            return f"lower(hex({sql}))"
        case "other":
            return f"to_json({sql})::varchar"
    return f"{sql}::varchar"


def is_long_whole(sql: str) -> str:
    """A double holds whole numbers of 16 digits exactly, such as the ids that pandas reads beside a NaN."""
    return f"(abs({sql}) between 1e15 and {2**53} and {sql} = floor({sql}))"


def shown_text(sql: str, column: Column) -> str:
    """The canonical text, but with every digit of a float that a diff compares."""
    text = canonical_text(sql, column)
    return f"if({is_long_whole(sql)}, {sql}::bigint::varchar, {text})" if column.type == "DOUBLE" else text


def text_beside(text: str, column: Column, other: Column) -> str:
    """A canonical text, fit to meet the other column's. Values that only print alike are kept apart.

    The byte 0x12 is neither the text '12' nor the number 12, and the quotes that JSON puts around an
    interval are no part of it.
    """
    if column.has_bytes != other.has_bytes:
        return f"('{'b' if column.has_bytes else 't'}' || {text})"
    is_quoted = column.kind == "other" and not column.type.endswith(("]", ")", "VARIANT"))
    return f"trim({text}, '\"')" if is_quoted and other.kind == "text" else text


def _decimal(sql: str, column: Column) -> str:
    text, scale = f"{sql}::varchar", column.scale
    if column.type == f"DECIMAL({scale},{scale})":  # DuckDB then writes .5
        text = rf"regexp_replace({text}, '^(-?)0?\.', '\10.')"
    return rf"regexp_replace({text}, '\.?0+$', '')" if scale else text


def _float(x: str) -> str:
    """Its first 15 digits, with no exponent even where printf would write one."""
    scientific = f"printf('%.14e', abs({x}))"
    digits = f"rtrim(replace(left({scientific}, 16), '.', ''), '0')"
    exponent = f"substr({scientific}, 18)::int"
    sign = f"if({x} < 0, '-', '')"
    return f"""case
        when {x} = 0 then '0'
        when abs({x}) >= 1e-4 and abs({x}) < 1e14 then printf('%.15g', {x})
        when isnan({x}) then 'NaN'
        when isinf({x}) then {sign} || 'Infinity'
        when abs({x}) < 1 then {sign} || '0.' || repeat('0', -1 - {exponent}) || {digits}
        else {sign} || rpad({digits}, {exponent} + 1, '0') end"""
