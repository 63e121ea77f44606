"""The built-in functions. A new one that needs only its arguments is a function and an entry here."""

import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from functools import partial

from workbench.rules.operators import alike, arithmetic, calculate, holds, magnitude
from workbench.rules.values import (
    EXACT,
    MAX_DIGITS,
    ROUNDED,
    Known,
    Number,
    Unusable,
    as_datetime,
    as_number,
    as_text,
    as_whole,
    describe,
    is_moment,
)

_MONTHS = "January February March April May June July August September October November December"
_DATE_FIELDS: dict[str, Callable[[datetime], str]] = {
    "YYYY": lambda moment: f"{moment.year:04}",
    "YY": lambda moment: f"{moment.year % 100:02}",
    "MONTH": lambda moment: _MONTHS.split()[moment.month - 1].upper(),
    "MON": lambda moment: _MONTHS.split()[moment.month - 1][:3].upper(),
    "MM": lambda moment: f"{moment.month:02}",
    "DD": lambda moment: f"{moment.day:02}",
    "HH24": lambda moment: f"{moment.hour:02}",
    "MI": lambda moment: f"{moment.minute:02}",
    "SS": lambda moment: f"{moment.second:02}",
    "FF": lambda moment: f"{moment.microsecond:06}",
    "T": lambda moment: "T",
}
_DATE_FIELD = re.compile("|".join([*_DATE_FIELDS, "[A-Z]+"]), re.IGNORECASE | re.ASCII)
_NUMBER_FORMAT = re.compile(r"([09,]+)(?:\.([09]+))?")
_PERCENTAGE = re.compile(r"\s*([0-9]{1,20}(?:\.[0-9]{1,20})?|\.[0-9]{1,20})\s*%\s*")


def _half_away(number: Fraction) -> int:
    return math.trunc(number + Fraction(1 if number > 0 else -1, 2))


def _to_places(whole: Callable[[Fraction], int], value: Known, places: Known = 0) -> int | Decimal:
    digits = as_whole(places, -MAX_DIGITS, MAX_DIGITS)
    units = whole(Fraction(as_number(value)) * Fraction(10) ** digits)
    return EXACT.scaleb(units, -digits) if digits > 0 else units * int(10**-digits)


def _power(base: Known, exponent: Known) -> Number:
    number, times = Fraction(as_number(base)), Fraction(as_number(exponent))
    if number == 0 and times < 0:
        raise Unusable("Division by zero")
    size = math.log10(max(abs(number.numerator), number.denominator))
    if size and abs(times) > MAX_DIGITS / size:
        raise Unusable(f"The power has more than {MAX_DIGITS:,} digits")
    if times.denominator == 1:
        return number**times.numerator
    if number < 0:
        raise Unusable("A negative number has no root")
    if times.denominator == 2:
        root = Fraction(math.isqrt(number.numerator), math.isqrt(number.denominator))
        if root * root == number:
            return root**times.numerator
    # Spare digits make a root that is exact, such as that of 27 to the 1/3, come out so.
    wide = ROUNDED.copy()
    wide.prec += 12
    result = wide.power(wide.divide(*number.as_integer_ratio()), wide.divide(*times.as_integer_ratio()))
    return ROUNDED.normalize(result)


def _extreme(comparator: str, best: Known, *others: Known) -> Known:
    for other in others:
        best, other = alike(best, other)
        best = other if holds(other, comparator, best) else best
    return best


def _to_char(value: Known, layout: Known | None = None) -> str:
    if layout is None:
        return as_text(value)
    if is_moment(value):
        moment = as_datetime(value)
        return _DATE_FIELD.sub(partial(_date_field, moment), as_text(layout))
    found = _NUMBER_FORMAT.fullmatch(as_text(layout))
    if not found:
        raise Unusable(f"Expected a number format such as '9,999.99' but got {describe(layout)}")
    whole, places = found[1], found[2] or ""
    number = Decimal(_to_places(_half_away, value, len(places)))
    # From the layout's first 0 on, missing digits are written as zeros.
    padded = whole.lstrip("9,")
    width = len(padded) + (len(places) + 1 if places else 0)
    padding = f"0{width}" if padded else ""
    separator = "," if "," in whole else ""
    return ("-" if number < 0 else "") + format(number.copy_abs(), f"{padding}{separator}f")


def _date_field(moment: datetime, found: re.Match[str]) -> str:
    field = _DATE_FIELDS.get(found[0].upper())
    if not field:
        raise Unusable(f"A date format has no {found[0][:20]}; it has {', '.join(_DATE_FIELDS)}")
    return field(moment).title() if found[0].istitle() else field(moment)


def allowance(reference: Known, tolerance: Known) -> Number:
    """The gap that within() allows: an amount, or a percentage of the reference."""
    if isinstance(tolerance, str) and (found := _PERCENTAGE.fullmatch(tolerance)):
        return arithmetic(magnitude(as_number(reference)), "*", Fraction(found[1]) / 100)
    amount = as_number(tolerance)
    if amount < 0:
        raise Unusable("A tolerance cannot be negative")
    return amount


@dataclass(frozen=True)
class Function:
    """`apply` is None for those that the evaluator handles, because they need more than known values."""

    signature: str
    help: str
    arguments: range
    apply: Callable[..., Known] | None = None


def _takes(fewest: int, most: int | None = None) -> range:
    return range(fewest, (most or fewest) + 1)


_ROUND, _TRUNCATE = partial(_to_places, _half_away), partial(_to_places, math.trunc)
_MANY = sys.maxsize - 1

FUNCTIONS = {
    function.signature.partition("(")[0]: function
    for function in (
        Function("round(number, places)", "Rounds halves away from zero.", _takes(1, 2), _ROUND),
        Function("trunc(number, places)", "Cuts digits off, towards zero.", _takes(1, 2), _TRUNCATE),
        Function("abs(number)", "The number without its sign.", _takes(1), lambda x: magnitude(as_number(x))),
        Function("floor(number)", "Rounds down.", _takes(1), partial(_to_places, math.floor)),
        Function("ceil(number)", "Rounds up.", _takes(1), partial(_to_places, math.ceil)),
        Function("mod(a, b)", "The remainder, with a's sign.", _takes(2), lambda a, b: calculate(a, "%", b)),
        Function("power(base, exponent)", "Exact for a whole exponent.", _takes(2), _power),
        Function("sqrt(number)", "The square root.", _takes(1), lambda x: _power(x, Fraction(1, 2))),
        Function("greatest(a, b, ...)", "The largest value.", _takes(1, _MANY), partial(_extreme, ">")),
        Function("least(a, b, ...)", "The smallest value.", _takes(1, _MANY), partial(_extreme, "<")),
        Function("to_char(value, format)", "Text, as in 'YYYY-MM-DD' or '9,999.99'.", _takes(1, 2), _to_char),
        Function("nvl(value, replacement)", "The replacement where the value is NULL.", _takes(2)),
        Function("ifthenelse(condition, a, b)", "a if the condition holds, otherwise b.", _takes(3)),
        Function(
            "decode(condition, value, ..., default)",
            "The value after the first condition that holds.",
            range(3, _MANY, 2),
        ),
        Function("sysdate()", "The date of the run.", _takes(0)),
        Function("now()", "The date and time of the run.", _takes(0)),
        Function("within(a, b, tolerance)", "a is no further from b than 0.01, or '0.5%' of b.", _takes(3)),
        Function("sql('datastore', 'statement')", "The first value of the result, or NULL.", _takes(2)),
        Function("previous($label)", "The label's value in the last good run.", _takes(1)),
        Function("trailing_avg($label, runs)", "The label's average over the last good runs.", _takes(2)),
        Function("unusual($label)", "The label is outside its usual range for the weekday.", _takes(1)),
    )
}
