"""All of a point's statistics, in one query."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, cast

import msgspec

from workbench.audit.dialects import Dialect, dialect_named
from workbench.audit.exact import Exact
from workbench.audit.labels import COUNT_ERROR, AuditPoint, Label
from workbench.audit.measure import Measure, NoValue
from workbench.audit.statistics import Statistic
from workbench.audit.statistics.base import WrongType
from workbench.audit.statistics.checksum import POSITION
from workbench.engine.quoting import identifiers
from workbench.engine.types import Column, find_column
from workbench.errors import WorkbenchError
from workbench.rules.values import Value, format_value

MOST_GROUPS = 100_000
Group = tuple[str | None, ...]


class Figure(msgspec.Struct, frozen=True, array_like=True):
    exact: Exact = Exact()
    unknown: str = ""
    """Why there is no value."""


class Measurement(msgspec.Struct, frozen=True, omit_defaults=True):
    """A label and its value in one run."""

    names: tuple[str, ...]
    object: str
    function: str
    columns: tuple[str, ...]
    total: Figure
    by: tuple[str, ...] = ()
    groups: tuple[tuple[Group, Figure], ...] = ()
    absent: Figure = Figure()
    """The value in a group that has no rows here."""
    invalid: bool = False
    """Its object or its column has gone."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def value(self) -> Value:
        return self.total.exact.value

    @property
    def unknown(self) -> str:
        return self.total.unknown

    def __str__(self) -> str:
        if self.unknown:
            return f"{self.name} is {'invalid' if self.invalid else 'unknown'}: {self.unknown}"
        return f"{self.name} = {format_value(self.value)}"

    @classmethod
    def of(cls, label: Label, total: Figure, **details: Any) -> "Measurement":
        return cls(label.names, label.object, label.function, label.statistic.column_names, total, **details)


def invalid_label(label: Label, reason: str) -> Measurement:
    return Measurement.of(label, Figure(unknown=reason), invalid=True)


def grouping(written: str, columns: Sequence[Column], where: str) -> tuple[Column, Callable[[Dialect], str]]:
    """The column that an entry of `by=` reads, and the SQL of its groups' names."""
    period = re.fullmatch(r"(day|month)\((.+)\)", written, re.IGNORECASE)
    if not period or any(column.name == written for column in columns):
        column = find_column(columns, written, where)
        return column, lambda dialect: dialect.canonical(dialect.name(column), column)
    column = find_column(columns, period[2], where)
    if column.kind not in ("date", "timestamp", "instant"):
        raise WrongType(f"by={written} at {where}: {column.doubt or f'{column.name} holds no dates.'}")
    return column, lambda dialect: dialect.period(column, cast("Literal['day', 'month']", period[1].lower()))


def columns_used(point: AuditPoint, columns: Sequence[Column]) -> list[str]:
    """Raises for a column that is missing. Types are not checked, since they may still be a guess."""
    used = [
        find_column(columns, name, point.object) for each in point.statistics for name in each.column_names
    ]
    for name in point.key:
        find_column(columns, name, point.object)
    dated = [Column(column.name, "DATE") for column in columns]
    used += [grouping(written, dated, point.object)[0] for written in point.by]
    whole_rows = any(statistic.function == "Rows" for statistic in point.statistics)
    return list(dict.fromkeys(column.name for column in (columns if whole_rows else used)))


class PointQuery:
    """Building it checks the point against the columns.

    DuckDB skips a view's columns that a query has no use for. Those named in `forced` are computed anyway.
    """

    def __init__(
        self,
        point: AuditPoint,
        relation: str,
        columns: Sequence[Column],
        dialect: str,
        forced: Sequence[str] = (),
    ) -> None:
        self._point = point
        engine = dialect_named(dialect)
        self._measures: Mapping[Statistic, Measure] = {
            statistic: statistic.measure(engine, statistic.resolve(columns, point.object))
            for statistic in point.statistics
        }
        aggregates = ["count(*)", *(sql for each in self._measures.values() for sql in each.aggregates)]
        if forced:
            aggregates.append(f"max(hash({identifiers(forced)}))")
        self._places = {sql: place for place, sql in enumerate(dict.fromkeys(aggregates))}
        selected = ", ".join(self._places)
        if any(statistic.needs_order for statistic in point.statistics):
            relation = f"(select row_number() over () as {POSITION.name}, * from {relation})"
        self.sql = f"select {selected} from {relation} as audited"
        if point.by:
            keys = [grouping(written, columns, point.object)[1](engine) for written in point.by]
            names = [f"_workbench_group_{number}" for number in range(len(keys))]
            keyed = ", ".join(f"{key} as {name}" for key, name in zip(keys, names, strict=True))
            self.sql = (
                f"select {selected}, grouping({names[0]}), {', '.join(names)} "
                f"from (select {keyed}, inner_rows.* from {relation} as inner_rows) as audited "
                f"group by grouping sets (({', '.join(names)}), ()) limit {MOST_GROUPS + 2}"
            )

    def read(self, answer: Sequence[Sequence[Any]], rejected: int) -> tuple[int, list[Measurement]]:
        """The number of rows, and the labels."""
        point, width = self._point, len(self._places)
        if len(answer) > MOST_GROUPS + 1:
            raise WorkbenchError(f"by= at {point.object} gives over {MOST_GROUPS:,} groups. Group by less.")
        nothing = [None] * width
        total = next((row for row in answer if not point.by or row[width]), nothing)
        groups = [(tuple(row[width + 1 :]), row) for row in answer if point.by and not row[width]]
        groups.sort(key=lambda group: [(name is None, name) for name in group[0]])
        measurements = [
            Measurement.of(label, Figure(Exact.of(rejected)))
            if label.function == COUNT_ERROR
            else Measurement.of(
                label,
                self._figure(label, total),
                by=point.by,
                groups=tuple((name, self._figure(label, row)) for name, row in groups),
                absent=self._figure(label, nothing) if point.by else Figure(),
            )
            for label in point.labels()
        ]
        return int(total[0] or 0), measurements

    def _figure(self, label: Label, row: Sequence[Any]) -> Figure:
        measure = self._measures[label.statistic]
        try:
            return Figure(Exact.of(measure.finish(*(row[self._places[sql]] for sql in measure.aggregates))))
        except NoValue as reason:
            return Figure(unknown=str(reason))
