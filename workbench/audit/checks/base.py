"""What every check has."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, fields
from fractions import Fraction
from numbers import Integral
from typing import Any, ClassVar

from workbench.audit.measure import Measure, NoValue, Tally
from workbench.audit.rows import Rows
from workbench.audit.statistics.base import Statistic
from workbench.calls import require_type
from workbench.engine.types import Column
from workbench.errors import WorkbenchError, unknown

DIMENSIONS = ("completeness", "uniqueness", "validity", "consistency", "integrity", "timeliness")
_SHARE = re.compile(r"([0-9]{1,3}(?:\.[0-9]{1,12})?) ?%")


class Unsuitable(WorkbenchError):
    """The check cannot judge this column's values. It is harmless where the column has none."""

    def __init__(self, column: Column, wanted: str) -> None:
        super().__init__(column.doubt or f"{column.name} holds {column.kind}, and the check needs {wanted}")
        self.column = column


@dataclass(frozen=True)
class Check(Statistic):
    _: KW_ONLY
    name: str = ""
    allow: int | str | None = None
    """How many rows may fail, or which share, as in "1%"."""
    warn: bool = False
    """Report a failure, and let the run pass."""
    dimension: str | None = None
    overflow: str | os.PathLike[str] | None = None
    """A file to which the failing rows go, as error rows, while the others go on."""

    default_dimension: ClassVar[str] = "validity"
    judges_rows: ClassVar[bool] = True
    """Or else the table as a whole."""

    def __post_init__(self) -> None:
        require_type("A check's name=", self.name, str)
        require_type("warn=", self.warn, bool)
        require_type("overflow=", self.overflow, str | os.PathLike | None)
        if not self.name.isprintable():
            raise WorkbenchError("A check's name= is one line of text.")
        if self.dimension is not None and str(self.dimension).lower() not in DIMENSIONS:
            raise unknown("dimension", str(self.dimension), DIMENSIONS)
        if self.overflow and not self.judges_rows:
            raise WorkbenchError(f"{self.function} judges a whole table, so it has no rows for overflow=.")
        vars(self).update(
            allow=_checked_allowance(self.allow),
            dimension=self.dimension and self.dimension.lower(),
            overflow=os.fspath(self.overflow) if self.overflow else None,
        )
        self.condition  # noqa: B018 - raises if where= is no condition

    def _take_options(self, options: dict[str, Any]) -> None:
        """For a check whose own __init__ takes any number of columns."""
        known = [each.name for each in fields(Check)]
        for option in options.keys() - known:
            raise unknown("option", option, known, f"{self.function}()")
        Check.__init__(self, **options)

    @property
    def demand(self) -> str:
        """In words, as in "customer is not NULL"."""
        raise NotImplementedError

    def fails(self, rows: Rows) -> str:
        """SQL that is true for a row that fails. May raise `Unsuitable`."""
        raise NotImplementedError

    def __str__(self) -> str:
        return self.name or self.demand + (f", where {' '.join(self.where.split())}" if self.where else "")

    def columns_read(self, columns: Sequence[Column], where: str) -> list[Column]:
        """A missing column leaves this check "Not checked", and the others are still judged."""
        with suppress(WorkbenchError):
            return super().columns_read(columns, where)
        return []

    def judged_columns(self, columns: Sequence[Column]) -> list[Column]:
        """Those whose values decide whether a row fails."""
        return self.resolve(columns, "")

    def allowed(self, rows: int) -> int:
        """How many of so many rows may fail. Rows that are set aside have no limit unless given one."""
        if isinstance(self.allow, str):
            return int(rows * Fraction(self.allow.removesuffix("%")) / 100)
        return (rows if self.overflow else 0) if self.allow is None else self.allow

    def failing_test(self, rows: Rows) -> str:
        """For a WHERE. It is a CASE, because a cast in the test may suit only the selected rows."""
        test = self.fails(rows)
        return f"case when {rows.sql(self.condition)} then {test} end" if self.condition else f"({test})"

    def failing_rows(self, rows: Rows) -> str:
        """A relation with the same columns as `rows`."""
        return f"(select * from {rows.relation} as audited where {self.failing_test(rows)})"

    def measured(self, rows: Rows) -> Measure:
        try:
            test, problem = self.fails(rows), ""
        except Unsuitable as error:
            test, problem = f"{rows.dialect.name(error.column)} is not null", str(error)

        def finish(checked: int | None, failing: int | None) -> Tally:
            if failing and problem:
                raise NoValue(problem)
            return Tally(failing or 0, checked or 0)

        return Measure((self._count(rows), self._count(rows, test)), finish)

    def _count(self, rows: Rows, test: str = "") -> str:
        """Of the rows that where= selects and that meet the test."""
        if self.condition:
            selected = rows.sql(self.condition)
            test = f"case when {selected} then {test} end" if test else selected
        return rows.dialect.count_where(test) if test else "count(*)"


def _checked_allowance(allow: object) -> int | str | None:
    if allow is None:
        return None
    if isinstance(allow, Integral) and not isinstance(allow, bool) and int(allow) >= 0:
        return int(allow)
    if isinstance(allow, str) and (share := _SHARE.fullmatch(allow.strip())) and Fraction(share[1]) <= 100:
        return f"{share[1]}%"
    raise WorkbenchError(f'allow= takes a number of rows, or a share such as "1%", not {allow!r}.')


def checked_names(check: str, given: object) -> tuple[str, ...]:
    """One column's name, or a list of them."""
    names = given if isinstance(given, list | tuple) else [given]
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise WorkbenchError(f'{check} takes the names of columns, as in {check}("id").')
    return tuple(map(str, names))


def together(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"({', '.join(names)})"
