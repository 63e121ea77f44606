"""Two sets of rows, and what is to be compared."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.explain.twins import Twin, Which, hash_of

BRANCH = "_workbench_branch"
"""Where several objects make up a side, this column names the one that a row is from."""


POSITION = Column("_workbench_row", "BIGINT")
HEADINGS = {BRANCH: "from", POSITION.name: "row"}


@dataclass(frozen=True)
class Side:
    relation: str
    columns: Sequence[Column]
    count: int


@dataclass(frozen=True)
class Sides:
    session: Session
    old: Side
    new: Side
    shared: Sequence[Twin]
    """Every column that both have."""
    key: Sequence[Twin]
    """All that are shared, where whole rows are compared."""
    watched: Sequence[Twin]
    """Those whose changes matter."""

    def side(self, which: Which) -> Side:
        return self.old if which == "old" else self.new

    @property
    def values(self) -> list[Twin]:
        return [twin for twin in self.watched if twin not in self.key]

    def key_hash(self, which: Which) -> str:
        return hash_of(twin.hashed(which) for twin in self.key)

    def row_hash(self, which: Which) -> str:
        return hash_of([self.key_hash(which), *(twin.quickly_hashed(which) for twin in self.values)])
