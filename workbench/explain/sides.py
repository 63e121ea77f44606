"""Two sets of rows, and what is to be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.explain.twins import OldAndNew, Twin, Which, hash_of

BRANCH = "_workbench_branch"
"""Where several objects make up a side, this column names the one that a row is from."""
POSITION = Column("_workbench_row", "BIGINT")
HEADINGS = {BRANCH: "from", POSITION.name: "row"}


@dataclass(frozen=True)
class Side:
    relation: str
    columns: Sequence[Column]
    count: int
    suspects: str = ""
    """If checksums have shown the other rows to be equal: a table of those that may differ or repeat."""


@dataclass(frozen=True)
class Sides(OldAndNew[Side]):
    session: Session
    shared: Sequence[Twin]
    """Every column that both have."""
    key: Sequence[Twin]
    """All that are shared, where whole rows are compared."""
    watched: Sequence[Twin]
    """Those whose changes matter."""

    @cached_property
    def values(self) -> dict[Twin, int]:
        """The watched columns outside the key, numbered."""
        key = set(self.key)
        return {twin: at for at, twin in enumerate(twin for twin in self.watched if twin not in key)}

    def stored_key(self, which: Which) -> list[str]:
        """The key's values, fit to compare, in a table that holds both sides."""
        return [twin.comparable(which, twin.stored(which)) for twin in self.key] or ["1"]

    def key_hash(self, which: Which) -> str:
        return hash_of(twin.hashed(which) for twin in self.key)

    def row_hash(self, which: Which) -> str:
        return hash_of([self.key_hash(which), *(twin.quickly_hashed(which) for twin in self.values)])
