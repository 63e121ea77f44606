"""Two sets of rows, and what is to be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.explain.diff.column_pairs import ColumnPair, OldAndNew, Which, hash_of

BRANCH = "_workbench_branch"
"""Where several objects make up a side, this column names the one that a row is from."""
POSITION = Column("_workbench_row", "BIGINT")
HEADINGS = {BRANCH: "from", POSITION.name: "row"}


@dataclass(frozen=True)
class Totals:
    """The differences between two whole sides, as a cluster counted them."""

    missing: int
    extra: int
    changed: int
    duplicated: int
    """Keys. `repeating` counts their old rows, `doubled` those that they gain, `merged` those lost."""
    repeating: int
    doubled: int
    merged: int
    by_column: Mapping[ColumnPair, int]
    amounts: Mapping[str, Mapping[str, Decimal]]
    """By kind of cause and by column, the effect on its sum."""
    is_keyed: bool


@dataclass(frozen=True)
class Side:
    relation: str
    columns: Sequence[Column]
    count: int
    suspects: str = ""
    """If checksums have shown the other rows to be equal: a table of those that may differ or repeat."""
    totals: Totals | None = None
    """Set if `relation` holds only a part of the rows that differ."""
    noun: str = "row"

    @classmethod
    def of(cls, session: Session, relation: str) -> "Side":
        return cls(relation, session.columns(relation), session.count(relation))


@dataclass(frozen=True)
class Sides(OldAndNew[Side]):
    session: Session
    shared: Sequence[ColumnPair]
    """Every column that both have."""
    key: Sequence[ColumnPair]
    """All that are shared, where whole rows are compared."""
    watched: Sequence[ColumnPair]
    """Those whose changes matter."""

    @cached_property
    def values(self) -> list[ColumnPair]:
        """The watched columns outside the key."""
        key = set(self.key)
        return list(dict.fromkeys(pair for pair in self.watched if pair not in key))

    def stored_key(self, which: Which) -> list[str]:
        """The key's values, fit to compare, in a table that holds both sides."""
        return [pair.comparable(which, pair.stored(which)) for pair in self.key] or ["1"]

    def key_hash(self, which: Which) -> str:
        return hash_of(pair.hashed(which) for pair in self.key)

    def row_hash(self, which: Which) -> str:
        return hash_of([self.key_hash(which), *(pair.quickly_hashed(which) for pair in self.values)])
