"""What a database says of its columns, in DuckDB's terms, and the types of a table that is made anew."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.decimals import MOST_DIGITS, decimal_type, digits_of
from workbench.engine.types import Column, Kind
from workbench.errors import WorkbenchError

INSTANT = "TIMESTAMP WITH TIME ZONE"

_READ_AS: Sequence[tuple[type | tuple[type, ...], str]] = (
    (sa.Boolean, "BOOLEAN"),
    (sa.Integer, "BIGINT"),
    (sa.Float, "DOUBLE"),
    (sa.DateTime, "TIMESTAMP"),
    (sa.Date, "DATE"),
    (sa.Time, "TIME"),
    ((sa.LargeBinary, sa.BINARY, sa.VARBINARY), "BLOB"),
    ((sa.String, sa.Uuid, sa.JSON), "VARCHAR"),
)
_MADE_AS: dict[Kind, sa.types.TypeEngine[Any]] = {
    "integer": sa.BigInteger(),
    "float": sa.Double(),
    "boolean": sa.Boolean(),
    "date": sa.Date(),
    "time": sa.Time(),
    "timestamp": sa.DateTime(),
    "instant": sa.DateTime(timezone=True),
    "binary": sa.LargeBinary(),
}
_BEYOND_BIGINT = ("UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM")


@dataclass(frozen=True)
class Declared:
    name: str
    type: str = ""
    """Empty where only the values can tell."""
    padded: bool = False
    """A CHAR, whose trailing spaces are no part of its value."""
    makes_numbers: bool = False
    """In SQLite: it stores whatever looks like a number as a 64-bit integer, or else as a float."""

    @property
    def column(self) -> Column:
        return Column(self.name, self.type or "VARCHAR")


def declared_as(name: str, kind: sa.types.TypeEngine[Any]) -> Declared:
    if isinstance(kind, sa.DateTime) and kind.timezone:
        return Declared(name, INSTANT)
    if isinstance(kind, sa.Numeric) and not isinstance(kind, sa.Float):
        return Declared(name, decimal_type(kind.precision, kind.scale))
    found = next((ours for theirs, ours in _READ_AS if isinstance(kind, theirs)), "")
    return Declared(name, found, isinstance(kind, sa.CHAR | sa.NCHAR))


def made_as(column: Column) -> sa.types.TypeEngine[Any]:
    if column.kind == "decimal":
        return sa.Numeric(*digits_of(column.type))
    if column.type in _BEYOND_BIGINT:
        return sa.Numeric(MOST_DIGITS, 0)
    return _MADE_AS.get(column.kind, sa.Text())


def untyped(place: Place, declared: Sequence[Declared]) -> sa.Table:
    """With no types, SQLAlchemy hands values through untouched, where it would round or refuse some."""
    return place.table([sa.Column(each.name, key=f"c{number}") for number, each in enumerate(declared)])


def require_distinct(names: Sequence[str], where: str) -> None:
    for name, times in Counter(name.lower() for name in names).items():
        if times > 1:
            raise WorkbenchError(f"{where} has two columns named {name}. Rename one in a query, with AS.")
