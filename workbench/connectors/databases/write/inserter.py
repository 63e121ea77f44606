"""The base class of the ways to insert batches into a table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa
import sqlalchemy as sa

from workbench.connectors.contract import Context, Reading
from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.column_types import Declared
from workbench.connectors.databases.database import Database
from workbench.engine.types import Column

Batch: TypeAlias = pa.Table
"""Its columns are the `values` of its inserter."""


@dataclass
class Inserter(ABC):
    """Each time that a load is written, it gets a new one."""

    context: Context
    database: Database
    place: Place
    into: Sequence[Declared]
    captures: bool
    """The new rows must be told from the table's others."""
    triggered: bool
    """A row may change or go after INSERT has returned it."""
    where: str = ""
    """A condition, in brackets, for the part of the table that the load takes the place of."""

    def __post_init__(self) -> None:  # noqa: B027
        """Prepare for the first batch."""

    def clear(self) -> None:
        """Not TRUNCATE, which some databases cannot undo, and which keeps readers out until the commit."""
        self.database.lock(self.place)
        delete = self.place.table().delete()
        self.database.connection.execute(
            delete.where(sa.literal_column(self.where)) if self.where else delete
        )

    @abstractmethod
    def values(self, given: Sequence[Column]) -> str:
        """What to select from DuckDB for `insert`."""

    @abstractmethod
    def insert(self, rows: Batch) -> None: ...

    @abstractmethod
    def written(self) -> Reading:
        """The rows as the table holds them when they are first read."""
