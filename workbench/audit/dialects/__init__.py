"""What differs between engines. Each statistic is written once, over these primitives."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Literal

from workbench.audit.measure import Measure
from workbench.engine.quoting import identifier
from workbench.engine.types import Column

Period = Literal["day", "month"]
PERIOD_WIDTHS = {"day": len("YYYY-MM-DD"), "month": len("YYYY-MM")}


class Dialect(ABC):
    """Arguments named `sql` are expressions; `column` gives their type."""

    def name(self, column: Column) -> str:
        return identifier(column.name)

    @abstractmethod
    def canonical(self, sql: str, column: Column) -> str:
        """The value as the text that is hashed (see docs/auditing.md); NULL stays NULL."""

    @abstractmethod
    def digest(self, sql: str) -> str:
        """The first 15 hex digits of the text's SHA-256, as a number that `sum` cannot overflow."""

    @abstractmethod
    def byte_length(self, sql: str) -> str:
        """The text's length in UTF-8."""

    @abstractmethod
    def exact_sum(self, column: Column) -> Measure:
        """An int for integers, else a Decimal. A float counts as its first 15 significant digits."""

    def days(self, sql: str) -> str:
        """A date as the days since 1970; infinity is 2^31 - 1."""
        return f"{sql} - date '1970-01-01'"

    def microseconds(self, sql: str, column: Column) -> str:
        """A timestamp as the microseconds since 1970; infinity is 2^63 - 1."""
        endless = f"when 'infinity' then {2**63 - 1} when '-infinity' then {1 - 2**63}"
        return f"case {sql} {endless} else {self._finite_microseconds(sql)} end"

    def _finite_microseconds(self, sql: str) -> str:
        return f"epoch_us({sql})"

    def framed(self, sql: str) -> str:
        """Text that no neighbour can run into: its length, a colon and itself, or - for NULL."""
        return f"coalesce({self.byte_length(sql)} || ':' || {sql}, '-')"

    def concat(self, parts: Sequence[str]) -> str:
        return f"concat({', '.join(parts)})"

    def sortable(self, column: Column) -> str:
        """The column, with text compared byte by byte whatever its collation."""
        return self.canonical(self.name(column), column) if column.kind == "text" else self.name(column)

    def grouping(self, column: Column, period: Period | None, key: str) -> tuple[str, str]:
        """What to group the rows by, and the group's name in terms of `key`, which will stand for that."""
        text = self.canonical(self.name(column), column)
        return (f"left({text}, {PERIOD_WIDTHS[period]})" if period else text), key


def dialect_named(name: str) -> Dialect:
    """A `Scan` names the module, beside this one, that holds its `DIALECT`."""
    dialect: Dialect = import_module(f"{__name__}.{name}").DIALECT
    return dialect
