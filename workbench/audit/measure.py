"""A part of a query, and how its answer becomes a label's value."""

import decimal
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from workbench.rules.values import Value

EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
"""For adding and scaling: Python's default context rounds at 28 digits."""


class NoValue(Exception):
    """Why a label is unknown."""


@dataclass(frozen=True)
class Measure:
    aggregates: tuple[str, ...]
    finish: Callable[..., Value | Fraction]
    """Takes the aggregates' values, which are all None for a group with no rows. May raise `NoValue`."""


def not_finite(column: str) -> NoValue:
    return NoValue(f"{column} holds NaN or infinity")


def trimmed(number: decimal.Decimal) -> decimal.Decimal:
    """With no trailing zeros and no exponent."""
    return decimal.Decimal(f"{EXACT.normalize(number):f}")
