"""The statistics' primitives in Spark SQL. They give the same with ANSI mode on or off, in any time zone."""

from collections.abc import Sequence
from decimal import Decimal

from workbench.audit.dialects import Dialect
from workbench.audit.dialects.floats import float_sum
from workbench.audit.dialects.patterns import portable_pattern
from workbench.audit.measure import Measure, NoValue
from workbench.engine.quoting import backquoted
from workbench.engine.types import Column


class Spark(Dialect):
    _double, _timestamp, _instant = "double", "timestamp_ntz", "timestamp"

    def text(self, value: str) -> str:
        """In hex, since a setting decides what a backslash means, and ${…} is replaced even in quotes."""
        return f"cast(x'{value.encode().hex()}' as string)"

    def matches(self, sql: str, pattern: str) -> str:
        whole = rf"\A(?:{portable_pattern(pattern)})\z"
        return f"({sql} rlike {self.text(whole)})"

    def name(self, column: Column) -> str:
        return backquoted(column.name)

    def canonical(self, sql: str, column: Column) -> str:
        match column.kind:
            case "decimal":
                return f"format_number({sql}, '0.{'#' * 38}')"
            case "float":
                return _float(_double(sql, column))
            case "time":
                return _with_microseconds(sql, 8)
            case "timestamp":
                return _moment(sql)
            case "instant":
                return _moment(
                    f"timestamp_ntz '1970-01-01' + unix_micros({sql}) * interval '0.000001' second"
                )
            case "binary":
                return f"lower(hex({sql}))"
        return f"cast({sql} as string)"

    def digest(self, sql: str) -> str:
        return f"cast(conv(left(sha2({sql}, 256), 15), 16, 10) as decimal(28, 0))"

    def byte_length(self, sql: str) -> str:
        return f"octet_length({sql})"

    def joined(self, parts: Sequence[str]) -> str:
        return super().joined([f"cast({part} as string)" for part in parts])

    def days(self, sql: str) -> str:
        return f"unix_date({sql})"

    def microseconds(self, sql: str, column: Column) -> str:
        if column.kind == "instant":
            return f"unix_micros({sql})"
        # Not timestampdiff, which follows the clock changes of the session's zone.
        seconds = f"cast({sql} - timestamp_ntz '1970-01-01' as interval second)"
        return f"cast({seconds} as decimal(20, 6)) * 1000000"

    def exact_sum(self, column: Column) -> Measure:
        name = self.name(column)
        if column.kind == "float":
            x = _double(name, column)
            return float_sum(x, column.name, _scientific(x), "concat_ws(' ', collect_list({}))".format)
        if column.kind == "integer":
            return Measure((f"sum(cast({name} as decimal(28, 0)))",), lambda total: int(total or 0))

        def finish(count: int | None, total: str | None) -> Decimal:
            if count and total is None:
                raise NoValue(f"the sum of {column.name} has more than Spark's 38 digits")
            return Decimal(total or 0)

        return Measure((f"count({name})", f"cast(try_sum({name}) as string)"), finish)


def _double(sql: str, column: Column) -> str:
    return f"cast(cast({sql} as string) as double)" if column.type == "FLOAT" else sql


def _scientific(x: str) -> str:
    """Not format_string: it rounds the shortest digits again, where this rounds the binary value."""
    # Java misjudges ties among the doubles that fit a long, so those go by their exact decimal.
    whole, pattern = f"cast({x} as bigint)", "'0.00000000000000E0'"
    exact = f"cast({whole} as decimal(19, 0)) + cast({x} - {whole} as decimal(7, 6))"
    return (
        f"if(abs({x}) >= 1e14 and abs({x}) < power(2, 63), format_number({exact}, {pattern}), "
        f"format_number({x}, {pattern}))"
    )


def _float(x: str) -> str:
    digits = "trim(trailing '0' from replace(left(printed, 16), '.', ''))"
    whole = "(cast(substr(printed, 18) as int) + 1)"
    plain = f"""case
        when {whole} <= 0 then '0.' || repeat('0', -{whole}) || {digits}
        when {whole} >= length({digits}) then rpad({digits}, {whole}, '0')
        else left({digits}, {whole}) || '.' || substr({digits}, {whole} + 1) end"""
    # The lambda is the one way to name a value, which Spark would otherwise print at each use.
    return f"""case
        when {x} = 0 then '0'
        when abs({x}) < double('inf')
        then if({x} < 0, '-', '') || transform(array({_scientific(f"abs({x})")}), printed -> {plain})[0]
        else cast({x} as string) end"""


def _moment(sql: str) -> str:
    """Not date_format, which moves a time that the session's zone skips in spring."""
    return f"replace({_with_microseconds(sql, 19)}, ' ', 'T')"


def _with_microseconds(sql: str, width: int) -> str:
    text = f"cast({sql} as string)"
    return f"rpad(rpad({text}, greatest(length({text}), {width + 1}), '.'), {width + 7}, '0')"


DIALECT = Spark()
