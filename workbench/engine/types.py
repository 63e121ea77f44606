"""Columns, and the kinds of value that they hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from workbench.errors import unknown

Kind = Literal[
    "integer",
    "decimal",
    "float",
    "text",
    "boolean",
    "date",
    "time",
    "timestamp",
    "instant",
    "binary",
    "other",
]
NUMERIC: frozenset[Kind] = frozenset({"integer", "decimal", "float"})
MOMENTS: frozenset[Kind] = frozenset({"date", "timestamp", "instant"})

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
_KINDS: dict[str, Kind] = {
    **{sign + name: "integer" for name in _INTEGERS for sign in ("", "U")},
    **{f"TIMESTAMP{unit}": "timestamp" for unit in ("", "_S", "_MS", "_NS")},
    "BIGNUM": "integer",
    "DECIMAL": "decimal",
    "FLOAT": "float",
    "DOUBLE": "float",
    "VARCHAR": "text",
    "ENUM": "text",
    "UUID": "text",
    "JSON": "text",
    "BOOLEAN": "boolean",
    "DATE": "date",
    "TIME": "time",
    "TIMESTAMP WITH TIME ZONE": "instant",
    "TIMESTAMPTZ_NS": "instant",
    "BLOB": "binary",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """DuckDB's name for the type, whichever engine holds the data."""
    doubt: str = ""
    """Why a column that looks like numbers or dates was kept as text, and the option that settles it."""
    currency: str = field(default="", compare=False)
    """The code or sign that a file wrote with these amounts."""

    @property
    def kind(self) -> Kind:
        return "other" if self.type.endswith("]") else _KINDS.get(self.type.partition("(")[0], "other")

    @property
    def has_bytes(self) -> bool:
        """Also within a list, a struct or a map."""
        return "BLOB" in self.type and bool(re.search(r"\bBLOB([\[,)]|$)", self.type))

    @property
    def precision(self) -> int:
        """All the digits of a decimal."""
        return int(self.type.removeprefix("DECIMAL(").partition(",")[0])

    @property
    def scale(self) -> int:
        """The places after the point of a decimal."""
        return int(self.type.removesuffix(")").partition(",")[2])


def find_column(columns: Sequence[Column], name: str, where: str) -> Column:
    """The column of that name, in any letter case, as in SQL."""
    for column in columns:
        if column.name == name:
            return column
    folded = name.strip().casefold()
    for column in columns:
        if column.name.strip().casefold() == folded:
            return column
    raise unknown("column", name, [column.name for column in columns], where)
