"""DuckDB's decimal types, as a database's are mapped to them."""

MOST_DIGITS, FLOAT_DIGITS = 38, 15
ANY_DECIMAL = f"DECIMAL({MOST_DIGITS},0)"
"""Stands for a decimal that DuckDB has no type for, until its values arrive and settle the scale."""


def decimal_type(precision: int | None, scale: int | None) -> str:
    if precision and 0 <= (scale or 0) <= precision <= MOST_DIGITS:
        return f"DECIMAL({precision},{scale or 0})"
    return ANY_DECIMAL


def digits_of(decimal: str) -> tuple[int, int]:
    precision, scale = decimal.removeprefix("DECIMAL(").removesuffix(")").split(",")
    return int(precision), int(scale)
