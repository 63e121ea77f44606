"""Checks that look at one row at a time."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cached_property
from typing import Any, Self

from workbench.audit.checks.base import Check, Unsuitable, checked_names
from workbench.audit.checks.constants import as_constant, is_missing, is_number_or_date, plain, shown
from workbench.audit.conditions import Condition
from workbench.audit.dialects import Constant
from workbench.audit.measure import EXACT, Measure, Tally
from workbench.audit.rows import Rows
from workbench.calls import public, require_type, spread
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

_VALUES_NAMED = 6


@public
@dataclass(frozen=True, init=False)
class NotNull(Check):
    """A row fails if any of these columns is NULL, or NaN."""

    columns: tuple[str, ...]

    default_dimension = "completeness"

    def __init__(self, *columns: str | Sequence[str], **options: Any) -> None:
        vars(self).update(columns=checked_names("NotNull", spread(columns)))
        self._take_options(options)

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.columns

    @property
    def demand(self) -> str:
        return f"{', '.join(self.columns)} {'is' if len(self.columns) == 1 else 'are'} not NULL"

    def fails(self, rows: Rows) -> str:
        columns = self.resolve(rows.columns, rows.name)
        tests = [f"{rows.dialect.name(column)} is null" for column in columns]
        return " or ".join([*tests, *rows.nan_tests(columns)])

    def measured(self, rows: Rows) -> Measure:
        column, *others = self.resolve(rows.columns, rows.name)
        if others or self.where or rows.dialect.is_nan(column):
            return super().measured(rows)
        # DuckDB answers this from a Parquet file's statistics, without reading the column.
        counts = "count(*)", f"count({rows.dialect.name(column)})"
        return Measure(counts, lambda total, filled: Tally((total or 0) - (filled or 0), total or 0))


@dataclass(frozen=True)
class ValueCheck(Check):
    """Of one column. A NULL passes."""

    column: str

    def __post_init__(self) -> None:
        if not isinstance(self.column, str):
            raise WorkbenchError(f"{self.function} takes the name of one column first.")
        super().__post_init__()

    @property
    def column_names(self) -> tuple[str, ...]:
        return (self.column,)


@public
@dataclass(frozen=True)
class OneOf(ValueCheck):
    values: Iterable[Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.values, str | bytes | Mapping) or not isinstance(self.values, Iterable):
            raise WorkbenchError('OneOf takes a list of values, as in OneOf("region", ["North", "South"]).')
        values = [plain(value, "OneOf") for value in self.values if not is_missing(value)]
        if not values:
            raise WorkbenchError(f"OneOf needs at least one value for {self.column}.")
        vars(self).update(values=tuple(sorted(values, key=str) if isinstance(self.values, set) else values))

    @property
    def demand(self) -> str:
        values = list(self.values)
        more = f" and {len(values) - _VALUES_NAMED:,} more" if len(values) > _VALUES_NAMED else ""
        return f"{self.column} is one of {', '.join(map(shown, values[:_VALUES_NAMED]))}{more}"

    def fails(self, rows: Rows) -> str:
        (column,) = self.resolve(rows.columns, rows.name)
        if column.kind == "text" and any(isinstance(value, bool) for value in self.values):
            raise Unsuitable(column, "its values as text. Put true and false in quotes")
        if column.kind in ("binary", "other"):
            raise Unsuitable(column, "numbers, text or dates")
        constants = (_exactly(as_constant(value, column), column, rows) for value in self.values)
        listed = ", ".join(rows.dialect.constant(each, column) for each in constants if each is not None)
        value = rows.dialect.comparable(column)
        return f"{value} not in ({listed})" if listed else f"{value} is not null"


def _nearest_held(number: Decimal, column: Column, rows: Rows, rounding: str) -> Decimal | None:
    """None if it lies beyond every value of the column's type. Engines refuse to compare such numbers."""
    if column.type.startswith("DECIMAL("):
        digits, scale = column.precision, column.scale
    else:
        digits, scale = 400 if column.type == "BIGNUM" else 39 if "HUGE" in column.type else 20, 0
    if column.kind == "decimal" and rows.dialect.has_endless_decimals:
        return number if number.is_finite() else None
    if number.copy_abs() >= 10 ** (digits - scale):
        return None
    held = number.quantize(Decimal(1).scaleb(-scale), rounding, EXACT)
    return held if held.copy_abs() < 10 ** (digits - scale) else None


def _exactly(constant: Constant | None, column: Column, rows: Rows) -> Constant | None:
    """None if the column cannot hold it."""
    if isinstance(constant, Decimal) and column.kind != "float":
        held = _nearest_held(constant, column, rows, ROUND_FLOOR)
        return held if held == constant else None
    if isinstance(constant, datetime) and column.kind == "date":
        return constant.date() if constant.time() == time() else None
    return constant


@public
@dataclass(frozen=True)
class Between(ValueCheck):
    """Both ends are included, and None leaves one open. A day as the upper end includes all of that day."""

    low: Any = None
    high: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        low, high = (None if end is None else plain(end, "Between") for end in (self.low, self.high))
        if low is None and high is None:
            raise WorkbenchError(f'Between needs an end, as in Between("{self.column}", 0, None).')
        if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
            raise WorkbenchError(f"Between takes the lower end first, and {low} is above {high}.")
        vars(self).update(low=low, high=high)

    @property
    def demand(self) -> str:
        if self.low is None or self.high is None:
            end = f"most {shown(self.high)}" if self.low is None else f"least {shown(self.low)}"
            return f"{self.column} is at {end}"
        return f"{self.column} is from {shown(self.low)} to {shown(self.high)}"

    def fails(self, rows: Rows) -> str:
        (column,) = self.resolve(rows.columns, rows.name)
        ends = [(sign, end) for sign, end in (("<", self.low), (">", self.high)) if end is not None]
        return " or ".join([*(self._beyond(rows, column, *end) for end in ends), *rows.nan_tests([column])])

    def _beyond(self, rows: Rows, column: Column, sign: str, end: Any) -> str:
        constant, value = as_constant(end, column), rows.dialect.comparable(column)
        # As text, 9 is above 10.
        if constant is None or (column.kind == "text" and (column.doubt or is_number_or_date(end))):
            raise Unsuitable(column, f"values that can be compared with {shown(end)}")
        if isinstance(constant, Decimal) and column.kind != "float":
            held = _nearest_held(constant, column, rows, ROUND_CEILING if sign == "<" else ROUND_FLOOR)
            if held is None:
                return "false" if (constant > 0) == (sign == ">") else f"{value} is not null"
            constant = held
        elif isinstance(constant, datetime) and column.kind == "date":
            sign = "<=" if sign == "<" and constant.time() != time() else sign
            constant = constant.date()
        elif type(constant) is date and column.kind != "date" and sign == ">":
            sign, constant = (">=", constant + timedelta(1)) if constant < date.max else (sign, datetime.max)
        return f"{value} {sign} {rows.dialect.constant(constant, column)}"


@public
@dataclass(frozen=True)
class Matches(ValueCheck):
    """The whole value fits a regular expression, in RE2's syntax. Numbers and dates count as their text."""

    pattern: str

    def __post_init__(self) -> None:
        from workbench.engine.queries import check_pattern

        super().__post_init__()
        if isinstance(given := vars(self)["pattern"], re.Pattern):
            raise WorkbenchError(f"Matches takes the pattern as text: {given.pattern!r}. (?i) ignores case.")
        require_type("The pattern of Matches", self.pattern, str)
        try:
            check_pattern(self.pattern)
        except WorkbenchError as error:
            raise WorkbenchError(
                f"Matches cannot read the pattern: {str(error).partition(': ')[2]}. It takes RE2's syntax, "
                "which has no look-around and no back-references."
            ) from None

    @property
    def demand(self) -> str:
        return f"{self.column} matches {shown(self.pattern)}"

    def fails(self, rows: Rows) -> str:
        (column,) = self.resolve(rows.columns, rows.name)
        text = rows.dialect.canonical(rows.dialect.name(column), column)
        return f"not {rows.dialect.matches(text, self.pattern)}"


@public
@dataclass(frozen=True)
class Holds(Check):
    """Any SQL condition on a row. A row fails if it is false or NULL, or if it reads a NaN."""

    sql: str

    default_dimension = "consistency"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self._test.select.columns or self._test.reads_all) and "'" in self.sql:
            raise WorkbenchError(f"Holds({self.sql!r}) reads no column. Put names in double quotes.")

    @cached_property
    def _test(self) -> Condition:
        return Condition(self.sql, "Holds")

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (self._test, *super().conditions)

    @property
    def demand(self) -> str:
        return " ".join(self.sql.split())

    def renamed(self, objects: Mapping[str, str]) -> Self:
        return replace(super().renamed(objects), sql=self._test.with_tables(objects))

    def judged_columns(self, columns: Sequence[Column]) -> list[Column]:
        return self._test.columns_among(columns)

    def fails(self, rows: Rows) -> str:
        # SQL puts NaN above every number, so that NaN >= 0.
        minds_nan = re.search(r"(?i)\b(isnan|isfinite)\b|'nan'", self.sql)
        nan_tests = [] if minds_nan else rows.nan_tests(self.judged_columns(rows.columns))
        return " or ".join([f"not coalesce({rows.sql(self._test)}, false)", *nan_tests])
