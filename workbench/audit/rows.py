"""An object's rows in the engine that holds them, with what a statistic may ask about the run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from workbench.audit.conditions import Condition
from workbench.audit.dialects import Dialect
from workbench.engine.types import Column, find_column
from workbench.errors import WorkbenchError


def _no_other(name: str) -> Rows:
    raise WorkbenchError(f"The rows of {name} are not at hand.")


@dataclass(frozen=True)
class Rows:
    name: str
    relation: str
    columns: Sequence[Column]
    dialect: Dialect
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    bound: Callable[[str], str] = str
    """Writes the run's variables into a SELECT."""
    other: Callable[[str], Rows] = _no_other
    """Another object, in the same engine."""
    types_declared: bool = True
    types_inferred: bool = False
    """From text."""

    def sql(self, condition: Condition) -> str:
        others = {table: self.other(table).columns for table in condition.select.tables}
        for table, column in condition.looked_up:
            find_column(others[table], column, table)
        return condition.sql(self.name, self.dialect, self.columns, others, self.bound)

    def nan_tests(self, columns: Sequence[Column]) -> list[str]:
        return [test for column in columns if (test := self.dialect.is_nan(column))]
