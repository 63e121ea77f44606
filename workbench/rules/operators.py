"""Exact arithmetic and comparison."""

import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workbench.rules.values import (
    EXACT,
    Known,
    Number,
    Unusable,
    VariableText,
    as_datetime,
    as_moment,
    as_number,
    as_text,
    describe,
    is_moment,
    is_number,
)

_MAX_PATTERN = 500

_COMPARATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, tuple[Callable[[Any, Any], Number], Callable[[Any, Any], Number]]] = {
    "+": (operator.add, EXACT.add),
    "-": (operator.sub, EXACT.subtract),
    "*": (operator.mul, EXACT.multiply),
}
_MICROSECONDS_A_DAY = 86_400_000_000
# 007 and 7 may be two codes.
_SURELY_A_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_LIKE_PIECE = re.compile(r"\[(\^?)([^]]+)\]|.", re.DOTALL)


def calculate(left: Known, sign: str, right: Known) -> Known:
    if sign == "||":
        return as_text(as_text(left) + as_text(right))
    if sign in "+-" and is_moment(left):
        return _shift(as_moment(left), sign, right)
    if sign == "+" and is_moment(right):
        return _shift(as_moment(right), sign, left)
    return arithmetic(as_number(left), sign, as_number(right))


def arithmetic(left: Number, sign: str, right: Number) -> Number:
    """Decimals stay decimals, so money keeps its cents; only division makes a fraction."""
    if sign in "/%":
        if right == 0:
            raise Unusable("Division by zero")
        quotient = Fraction(left) / Fraction(right)
        if sign == "/":
            return quotient
        return arithmetic(left, "-", arithmetic(right, "*", math.trunc(quotient)))
    plain, decimal = _ARITHMETIC[sign]
    if isinstance(left, Fraction) or isinstance(right, Fraction):
        return plain(Fraction(left), Fraction(right))
    return (decimal if isinstance(left, Decimal) or isinstance(right, Decimal) else plain)(left, right)


def magnitude(number: Number) -> Number:
    return number.copy_abs() if isinstance(number, Decimal) else max(number, -number)


def _shift(moment: date, sign: str, other: Known) -> Known:
    """Dates count in days."""
    if sign == "-" and is_moment(other):
        return _days_between(moment, other)
    days = Fraction(as_number(other)) * (-1 if sign == "-" else 1)
    if days.denominator != 1:
        moment = as_datetime(moment)
    try:
        return moment + timedelta(microseconds=round(days * _MICROSECONDS_A_DAY))
    except (OverflowError, ValueError):
        raise Unusable("A date is outside the years 1 to 9999") from None


def _days_between(left: Known, right: Known) -> Fraction:
    """A moment with no zone is taken to be in the other's, so that sysdate() is the midnight before now()."""
    (later, later_rest), (earlier, earlier_rest) = _split(left), _split(right)
    if later.tzinfo and earlier.tzinfo:
        apart = later.astimezone(UTC) - earlier.astimezone(UTC)
    else:
        apart = later.replace(tzinfo=None) - earlier.replace(tzinfo=None)
    return (apart // timedelta(microseconds=1) + later_rest - earlier_rest) / _MICROSECONDS_A_DAY


def _split(value: Known) -> tuple[datetime, Fraction]:
    """The moment to the microsecond, and the part of a microsecond that a pandas Timestamp may add."""
    moment = as_datetime(value)
    return datetime.combine(moment.date(), moment.timetz()), Fraction(getattr(moment, "nanosecond", 0), 1000)


def alike(left: Known, right: Known) -> tuple[Known, Known]:
    """The two values as one type."""
    if is_number(left) and is_number(right):
        return left, right
    try:
        if isinstance(left, date) or isinstance(right, date):
            return as_moment(left), as_moment(right)
        if is_number(left) or is_number(right):
            return as_number(left), as_number(right)
    except Unusable:
        pass
    if isinstance(left, VariableText) and isinstance(right, VariableText):
        if _SURELY_A_NUMBER.fullmatch(left) and _SURELY_A_NUMBER.fullmatch(right):
            return as_number(left), as_number(right)
        if is_moment(left) and is_moment(right):
            return as_moment(left), as_moment(right)
    if any(isinstance(left, kind) and isinstance(right, kind) for kind in (str, bool)):
        return left, right
    raise Unusable(f"Cannot compare {describe(left)} with {describe(right)}")


def difference(left: Known, right: Known) -> Number | None:
    """Of two values of one type; None for text and truth values."""
    if is_number(left) and is_number(right):
        return arithmetic(left, "-", right)
    return _days_between(left, right) if isinstance(left, date) else None


def holds(left: Known, comparator: str, right: Known) -> bool:
    """Of two values of one type."""
    if isinstance(left, date):
        return _COMPARATORS[comparator](_days_between(left, right), 0)
    if isinstance(left, VariableText) and isinstance(right, VariableText) and comparator not in ("=", "!="):
        # As text, 9 would be more than 1,000, and 31.01.2026 later than 01.02.2026.
        raise Unusable(
            f"Cannot order {describe(left)} and {describe(right)}; give numbers like 12000.50 "
            "or dates like 2026-03-28"
        )
    return _COMPARATORS[comparator](left, right)


def like(text: Known, pattern: Known) -> bool:
    """Each stretch between two % is matched once, as early as it can be, so nothing backtracks."""
    if not isinstance(text, str) or not isinstance(pattern, str):
        raise Unusable(f"LIKE needs text but got {describe(pattern if isinstance(text, str) else text)}")
    if len(pattern) > _MAX_PATTERN:
        raise Unusable(f"A LIKE pattern may have {_MAX_PATTERN} characters")
    stretches = [""]
    for piece in _LIKE_PIECE.finditer(pattern):
        if piece[0] == "%":
            stretches.append("")
        elif piece[2]:
            members = re.sub(r"(.)-(.)|.", _set_member, piece[2], flags=re.DOTALL)
            stretches[-1] += f"[{piece[1]}{members}]"
        else:
            stretches[-1] += "." if piece[0] == "_" else re.escape(piece[0])
    first, *later = stretches
    expression = (
        first + "".join(f"(?>.*?{each})" for each in later[:-1]) + (f".*{later[-1]}" if later else "")
    )
    return bool(re.fullmatch(expression, as_text(text), re.DOTALL))


def _set_member(found: re.Match[str]) -> str:
    if not found[1]:
        return re.escape(found[0])
    if found[1] > found[2]:
        raise Unusable(f"The range {found[0]} of a LIKE pattern runs backwards")
    return f"{re.escape(found[1])}-{re.escape(found[2])}"
