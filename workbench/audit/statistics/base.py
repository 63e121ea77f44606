"""What every statistic has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import ClassVar, Self

from workbench.audit.dialects import Dialect
from workbench.audit.measure import Measure
from workbench.engine.types import Column, Kind, find_column
from workbench.errors import WorkbenchError, listing


class WrongType(WorkbenchError):
    """A column whose type does not suit the statistic."""


@dataclass(frozen=True)
class Statistic(ABC):
    label: str | None = field(default=None, kw_only=True)
    """Replaces the generated name."""

    @property
    def function(self) -> str:
        """The first word of the label."""
        return type(self).__name__

    @property
    def column_names(self) -> tuple[str, ...]:
        return ()

    @property
    def label_parts(self) -> tuple[str, ...]:
        """What tells it from the point's other statistics of the same function."""
        return self.column_names

    @property
    def needs_order(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"{self.function}({', '.join(self.label_parts)})" if self.label_parts else self.function

    def labelled(self, label: str | None) -> Self:
        twin = copy(self)
        vars(twin).update(label=label)
        return twin

    def resolve(self, columns: Sequence[Column], where: str) -> list[Column]:
        """The columns that it reads. Raises if one is missing or unsuitable."""
        return [find_column(columns, name, where) for name in self.column_names]

    @abstractmethod
    def measure(self, dialect: Dialect, columns: Sequence[Column]) -> Measure: ...


@dataclass(frozen=True)
class ColumnStatistic(Statistic):
    column: str

    kinds: ClassVar[frozenset[Kind] | None] = None
    """The kinds of column that it takes; None for any."""
    wants: ClassVar[str] = ""

    def __post_init__(self) -> None:
        if not isinstance(self.column, str):
            raise WorkbenchError(
                f'{self.function} takes the name of one column, as in {self.function}("amount").'
            )

    @property
    def column_names(self) -> tuple[str, ...]:
        return (self.column,)

    @classmethod
    def suits(cls, column: Column) -> bool:
        return cls.kinds is None or (column.kind in cls.kinds and not column.doubt)

    def resolve(self, columns: Sequence[Column], where: str) -> list[Column]:
        column = find_column(columns, self.column, where)
        if self.suits(column):
            return [column]
        if column.doubt:
            raise WrongType(f"{self} at {where}: {column.doubt}")
        suitable = listing(each.name for each in columns if self.suits(each))
        holds = f"{column.name} in {where} holds {column.kind}"
        raise WrongType(f"{self.function} needs {self.wants}, and {holds}. {suitable}")
