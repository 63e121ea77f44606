"""An exact sum of floats, for engines whose decimals end at 38 digits."""

from collections.abc import Callable
from decimal import Decimal
from functools import reduce

from workbench.audit.measure import EXACT, Measure, not_finite, trimmed


def float_sum(x: str, name: str, *, finite: str, printed: str, joined: Callable[[str], str]) -> Measure:
    """Amounts with up to four decimals are added as integers; only the others need printing first.

    `printed` is `x` to 15 digits, and `joined` an aggregate that puts spaces between texts.
    """
    short = f"(case when abs({x}) < 1e11 then round({x} * 1e4) / 1e4 = {x} else false end)"

    def band(low: str, high: str, scale: int) -> str:
        inside = f"not {short} and abs({x}) >= {low} and abs({x}) < {high}"
        return f"cast(sum(case when {inside} then cast({printed} as decimal(38, {scale})) end) as string)"

    extreme = f"{finite} and {x} <> 0 and (abs({x}) < 1e-9 or abs({x}) >= 1e17)"

    def finish(broken: bool | None, units: int | Decimal | None, *texts: str | None) -> Decimal:
        if broken:
            raise not_finite(name)
        parts = (Decimal(part) for text in texts for part in (text or "").split())
        return trimmed(reduce(EXACT.add, parts, EXACT.scaleb(units or 0, -4)))

    return Measure(
        (
            f"bool_or(not {finite})",
            f"sum(case when {short} then cast(cast(round({x} * 1e4) as bigint) as decimal(18, 0)) end)",
            band("1e-9", "1e4", 23),
            band("1e4", "1e17", 10),
            joined(f"case when {extreme} then {printed} end"),
        ),
        finish,
    )
