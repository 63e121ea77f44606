"""What is usual for a label, judged from its earlier runs."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, localcontext
from fractions import Fraction
from itertools import pairwise
from statistics import median

from workbench.rules.values import ROUNDED, publish

FEWEST_RUNS = 7
FEWEST_ON_WEEKDAY = 3
_RUNS_A_WEEKDAY = 8
# Six median deviations are about four standard deviations.
_DEVIATIONS = 6
_NARROWEST = Decimal("0.02")


def usual_range(
    history: Sequence[tuple[datetime, object]], when: datetime
) -> tuple[int | Decimal, int | Decimal] | None:
    """The lowest and highest usual value at `when`, or None with too little history (newest first)."""
    weekdays: dict[int, list[Decimal]] = {}
    times, whole = [], True
    for time, earlier in history:
        value = publish(earlier) if isinstance(earlier, Fraction) else earlier
        if isinstance(value, int | float | Decimal) and (number := Decimal(str(+value))).is_finite():
            local = time.astimezone(when.tzinfo) if time.tzinfo and when.tzinfo else time
            weekday = weekdays.setdefault(local.weekday(), [])
            if len(weekday) < _RUNS_A_WEEKDAY:
                weekday.append(number)
                times.append(time)
                whole = whole and isinstance(value, int)
    if len(times) < FEWEST_RUNS:
        return None
    with localcontext(ROUNDED):
        own = weekdays.get(when.weekday(), [])
        if len(own) >= FEWEST_ON_WEEKDAY:
            low, high = _band(own, list(weekdays.values()))
        else:
            every = [number for numbers in weekdays.values() for number in numbers]
            low, high = _band(every, [])
            # Weekdays can be ignored if runs are rare, or if this one has been seen and none stands out.
            rare = median(abs(a - b) / timedelta(weeks=1) for a, b in pairwise(times)) > 1
            if not rare and not (own and all(low <= number <= high for number in every)):
                return None
        if min(min(numbers) for numbers in weekdays.values()) >= 0:
            low = max(low, Decimal(0))
        return (math.floor(low), math.ceil(high)) if whole else _rounded_outwards(low, high)


def _rounded_outwards(low: Decimal, high: Decimal) -> tuple[Decimal, Decimal]:
    """To cents, or finer if the range is narrow, but to no more than about 30 digits."""
    exponent = min((high - low).adjusted() - 2, -2)
    step = Decimal(1).scaleb(max(exponent, high.adjusted() - 30, low.adjusted() - 30))
    return low.quantize(step, ROUND_FLOOR), high.quantize(step, ROUND_CEILING)


def _band(numbers: list[Decimal], weekdays: list[list[Decimal]]) -> tuple[Decimal, Decimal]:
    """A few runs say little about the spread, so every weekday's counts, in proportion to its level."""
    centre = median(numbers)
    shares = [
        miss / abs(level)
        for day in weekdays
        if len(day) > 1 and (level := median(day))
        for miss in _misses(day)
    ]
    spread = max(median(_misses(numbers)), median(shares or [Decimal(0)]) * abs(centre))
    reach = max(_DEVIATIONS * spread, _NARROWEST * abs(centre))
    return centre - reach, centre + reach


def _misses(numbers: list[Decimal]) -> list[Decimal]:
    """How far each number is from what the others would have predicted."""
    return [abs(number - median(numbers[:at] + numbers[at + 1 :])) for at, number in enumerate(numbers)]
