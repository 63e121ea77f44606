"""An exact sum of floats, for engines whose decimals end at 38 digits."""

from collections.abc import Callable
from decimal import Decimal
from functools import reduce

from workbench.audit.measure import EXACT, Measure, Unsure, not_finite, trimmed

# Each band's numbers keep all 15 digits in a decimal of that scale, with room for the sum.
_BANDS = (("1e-9", "1e4", 23), ("1e4", "1e17", 10))


def float_sum(x: str, name: str, printed: str, joined: Callable[[str], str]) -> Measure:
    """`printed` is the double `x` to 15 digits, and `joined` an aggregate that puts spaces between texts.

    Printing is slow, so amounts with up to four decimals go without. The rare numbers that lie in no band
    come back as a list. Each function called here costs a wide table's query much time in planning.
    """
    amount = f"try_cast({x} as decimal(15, 4))"
    is_amount = f"cast({amount} as double) = {x}"
    sums = [f"sum(case when {is_amount} then {amount} end)"]
    for low, high, scale in _BANDS:
        inside = f"abs({x}) >= {low} and abs({x}) < {high}"
        decimal = f"cast({printed} as decimal(38, {scale}))"
        sums.append(f"cast(sum(case when {is_amount} then null when {inside} then {decimal} end) as string)")
    # NaN counts as larger than any number.
    outside = f"{x} <> 0 and (abs({x}) < {_BANDS[0][0]} or abs({x}) >= {_BANDS[-1][1]})"
    listed = joined(f"case when {outside} then cast({x} as string) end")

    def finish(others: str | None, *totals: Decimal | str | None) -> Decimal:
        if "n" in (others or "").lower():  # as in NaN and inf
            raise not_finite(name)
        parts = [*filter(None, totals), *(f"{float(text):.14e}" for text in (others or "").split())]
        return trimmed(reduce(EXACT.add, map(Decimal, parts), Decimal(0)))

    return Measure((listed, *sums), finish)


def amounts_sum(x: str) -> Measure:
    """In DuckDB, for doubles with up to 11 digits before the point and 4 after. It is far quicker."""
    units = f"try_cast({x} * 1e4 as bigint)"

    def finish(total: int | None, all_fit: bool | None) -> Decimal:
        if all_fit is False:
            raise Unsure
        return trimmed(EXACT.scaleb(Decimal(total or 0), -4))

    return Measure((f"sum({units})", f"bool_and({x} = {units}::double / 1e4 and abs({x}) < 1e11)"), finish)
