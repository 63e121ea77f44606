"""Checks of a table as a whole: its columns, and its age."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from workbench.audit.checks.base import Check, Unsuitable
from workbench.audit.checks.values import ValueCheck
from workbench.audit.measure import Measure, NoValue, Tally
from workbench.audit.rows import Rows
from workbench.calls import public, require_type
from workbench.engine.types import MOMENTS, NUMERIC, Column, Kind
from workbench.errors import WorkbenchError, counted, unknown

_KINDS = get_args(Kind)
_TYPES: dict[str, frozenset[str]] = {
    **{kind: frozenset({kind}) for kind in _KINDS},
    "timestamp": frozenset({"timestamp", "instant"}),
    "number": frozenset(NUMERIC),
    "any": frozenset(_KINDS),
}
# A text file states no types, and one day's amounts may all be whole.
_MAY_LOOK_LIKE = {"decimal": {"integer"}, "float": {"integer", "decimal"}, "timestamp": {"date"}}
_MOST_DAYS = 36_500
_AHEAD = timedelta(days=1)
"""A clock or a time zone can put a new row this far in the future. Beyond that it is a fault, or 9999."""


@public
@dataclass(frozen=True)
class Columns(Check):
    """No column is missing, added or of another type. It counts columns, where other checks count rows."""

    types: Mapping[str, str] | Sequence[str] = field(hash=False)
    """A list names the columns alone."""
    extra: bool = field(default=False, kw_only=True)
    """Allow other columns."""

    default_dimension = "consistency"
    judges_rows = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_type("extra=", self.extra, bool)
        given = dict.fromkeys(self.types, "any") if isinstance(self.types, list | tuple) else self.types
        if not (isinstance(given, Mapping) and given and all(isinstance(name, str) for name in given)):
            raise WorkbenchError('Columns takes names with their types, as in Columns({"id": "integer"}).')
        if self.where:
            raise WorkbenchError("Columns looks at no rows, so it takes no where=.")
        types = {name: str(kind or "any").lower() for name, kind in given.items()}
        for kind in set(types.values()) - _TYPES.keys():
            raise unknown("type", kind, _TYPES)
        vars(self).update(types=types)

    @property
    def _types(self) -> dict[str, str]:
        return vars(self)["types"]  # type: ignore[no-any-return]

    @property
    def demand(self) -> str:
        return f"has the {counted(len(self.types), 'expected column')}"

    def columns_read(self, columns: Sequence[Column], where: str) -> list[Column]:
        """A text file's types are sure only once the values have been read."""
        typed = {_folded(name) for name, kind in self._types.items() if kind != "any"}
        return [column for column in columns if _folded(column.name) in typed]

    def measured(self, rows: Rows) -> Measure:
        present = {_folded(column.name): column for column in rows.columns}
        expected = set(map(_folded, self._types))
        faults = [f"{name} is missing" for name in self._types if _folded(name) not in present]
        added = [column.name for name, column in present.items() if name not in expected and not self.extra]
        faults += [f"{name} was added" for name in added]
        unlike = list(self._unlike(present, rows))
        # Where no type is stated, a column with no values shows none.
        doubtful = [column for column, _ in unlike if column.kind == "text" and not rows.types_declared]

        def finish(*filled: int | None) -> Tally:
            empty = {column for column, count in zip(doubtful, filled, strict=True) if not count}
            retyped = [
                f"{each.name} is {each.kind}, not {kind}" for each, kind in unlike if each not in empty
            ]
            return Tally(len(faults + retyped), len(expected) + len(added), "; ".join(faults + retyped))

        return Measure(tuple(f"count({rows.dialect.name(column)})" for column in doubtful), finish)

    def _unlike(self, present: Mapping[str, Column], rows: Rows) -> Iterator[tuple[Column, str]]:
        for name, kind in self._types.items():
            fitting = _TYPES[kind].union(_MAY_LOOK_LIKE.get(kind, ()) if rows.types_inferred else ())
            if (column := present.get(_folded(name))) and column.kind not in fitting:
                yield column, kind


def _folded(name: str) -> str:
    return name.strip().casefold()


@public
@dataclass(frozen=True)
class Fresh(ValueCheck):
    """Some row is no older than this, at the run's start. A time with no zone is this machine's."""

    days: float = field(default=0, kw_only=True)
    hours: float = field(default=0, kw_only=True)
    minutes: float = field(default=0, kw_only=True)

    default_dimension = "timeliness"
    judges_rows = False

    def __post_init__(self) -> None:
        super().__post_init__()
        parts: list[Any] = [self.days, self.hours, self.minutes]
        numbers = all(type(part) in (int, float) and math.isfinite(part) and part >= 0 for part in parts)
        if not (numbers and 0 < self.days + self.hours / 24 + self.minutes / 1440 <= _MOST_DAYS):
            raise WorkbenchError(f'Fresh needs an age, as in Fresh("{self.column}", days=1), or hours=.')
        if self.allowed(1):
            raise WorkbenchError("Fresh has one answer for all the rows, so with allow= it could never fail.")

    @property
    def age(self) -> str:
        parts = {"day": self.days, "hour": self.hours, "minute": self.minutes}
        return " ".join(f"{size:g} {unit}{'s' * (size != 1)}" for unit, size in parts.items() if size)

    @property
    def demand(self) -> str:
        return f"the newest {self.column} is at most {self.age} old"

    def _not_ahead(self, rows: Rows) -> str:
        return self._against(rows, "<=", rows.now + _AHEAD)

    def failing_test(self, rows: Rows) -> str:
        """The newest rows stand for the table."""
        (column,) = self.resolve(rows.columns, rows.name)
        value, selected = rows.dialect.name(column), rows.sql(self.condition) if self.condition else "true"
        past = f"{selected} and {self._not_ahead(rows)}"
        return f"{selected} and {value} = (select max({value}) from {rows.relation} as dated where {past})"

    def measured(self, rows: Rows) -> Measure:
        (column,) = self.resolve(rows.columns, rows.name)
        oldest = rows.now - timedelta(days=self.days, hours=self.hours, minutes=self.minutes)
        dated = column.kind in MOMENTS
        filled = f"{rows.dialect.name(column)} is not null"
        fresh = f"{self._against(rows, '>=', oldest)} and {self._not_ahead(rows)}" if dated else filled

        def finish(count: int | None) -> Tally:
            if count and not dated:
                raise NoValue(str(Unsuitable(column, "dates or times")))
            return Tally(0, 1) if count else Tally(1, 1, f"no row has {column.name} in the last {self.age}")

        return Measure((self._count(rows, fresh),), finish)

    def _against(self, rows: Rows, sign: str, moment: datetime) -> str:
        (column,) = self.resolve(rows.columns, rows.name)
        clock = moment.astimezone(UTC if column.kind == "instant" else None).replace(tzinfo=None)
        constant = rows.dialect.constant(clock.date() if column.kind == "date" else clock, column)
        return f"{rows.dialect.name(column)} {sign} {constant}"
