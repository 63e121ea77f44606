"""Builds the one query for a point's statistics, and reads its result as measurements."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from workbench.audit.checks import Check
from workbench.audit.dialects import Dialect, Period
from workbench.audit.exact import Exact
from workbench.audit.labels import COUNT_ERROR, AuditPoint, Label, split_period
from workbench.audit.measure import Measure, NoValue, Tally, Unsure
from workbench.audit.rows import Rows
from workbench.audit.statistics import Statistic
from workbench.audit.statistics.base import WrongType
from workbench.audit.statistics.checksum import POSITION
from workbench.engine.quoting import identifiers
from workbench.engine.types import MOMENTS, Column, find_column
from workbench.errors import WorkbenchError, without_quoted
from workbench.rules.values import Value, format_value

MOST_GROUPS = 100_000
_SHORTCUTS_WORTH_A_SECOND_SCAN = 16
MIDNIGHT = "T00:00:00.000000"
Group = tuple[str | None, ...]


class Figure(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    exact: Exact = Exact()
    unknown: str = ""
    """Why there is no value."""
    rows: int | None = None
    """For a check, whose value is the failing rows: how many it looked at."""
    note: str = ""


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
    currencies: dict[str, str] = msgspec.field(default_factory=dict)
    """By column, where a file wrote one with the amounts."""
    where: str = ""
    covers: tuple[str, ...] = ()
    """For a checksum of whole rows, which holds no names: those of the columns, in lower case.

    One that holds bytes is marked, since their hex text has the same checksum."""

    def __post_init__(self) -> None:
        """A midnight is named as its date, so the two are one group, also in runs that were stored."""
        if any(name and name.endswith(MIDNIGHT) for group, _ in self.groups for name in group):
            groups = {
                tuple(name and name.removesuffix(MIDNIGHT) for name in group): figure
                for group, figure in self.groups
            }
            if len(groups) == len(self.groups):  # Text may have both spellings.
                msgspec.structs.force_setattr(self, "groups", tuple(groups.items()))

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
        columns, where = label.statistic.column_names, label.statistic.where or ""
        return cls(label.names, label.object, label.function, columns, total, where=where, **details)


def invalid_label(label: Label, reason: str) -> Measurement:
    return Measurement.of(label, Figure(unknown=reason), invalid=True)


def _grouped_by(written: str, columns: Sequence[Column], where: str) -> tuple[Column, Period | None]:
    """What an entry of `by=` means. A column may itself be named day(x)."""
    name, period = (written, None) if any(x.name == written for x in columns) else split_period(written)
    return find_column(columns, name, where), period


def columns_used(point: AuditPoint, columns: Sequence[Column]) -> list[str]:
    """Raises for a column that is missing. Types are not checked, since they may still be a guess."""
    used = [column for each in point.statistics for column in each.columns_read(columns, point.object)]
    for name in point.key:
        find_column(columns, name, point.object)
    used += [_grouped_by(written, columns, point.object)[0] for written in point.by]
    whole_rows = any(statistic.function == "Rows" for statistic in point.statistics)
    return list(dict.fromkeys(column.name for column in (columns if whole_rows else used)))


def _measure(statistic: Statistic, rows: Rows) -> Measure:
    try:
        return statistic.measured(rows)
    except WorkbenchError as error:
        if not isinstance(statistic, Check):
            raise
        reason = str(error)

    def finish() -> Value:
        raise NoValue(reason)

    return Measure((), finish)


class PointQuery:
    """Building it checks the point against the columns. A check that does not fit them has no value.

    DuckDB skips a view's columns that a query has no use for. Those named in `forced` are computed anyway.
    """

    def __init__(
        self, point: AuditPoint, rows: Rows, forced: Sequence[str] = (), shortcuts: bool = False
    ) -> None:
        self._point = point
        relation, columns, engine = rows.relation, rows.columns, rows.dialect
        self._columns = columns
        self._measures = {statistic: _measure(statistic, rows) for statistic in point.statistics}
        quick = {statistic: each.shortcut for statistic, each in self._measures.items() if each.shortcut}
        if shortcuts and len(quick) >= _SHORTCUTS_WORTH_A_SECOND_SCAN:
            self._measures |= quick
        self.unsure: dict[Statistic, None] = {}
        """After `read`, those that must be taken again with no shortcut."""
        aggregates = ["count(*)", *(sql for each in self._measures.values() for sql in each.aggregates)]
        whole_rows = any(statistic.function == "Rows" for statistic in point.statistics)
        self._bytes = {x: f"count({engine.name(x)})" for x in columns if whole_rows and x.has_bytes}
        aggregates += self._bytes.values()
        if forced:
            aggregates.append(f"max(hash({identifiers(forced)}))")
        self._places = {sql: place for place, sql in enumerate(dict.fromkeys(aggregates))}
        selected = ", ".join(self._places)
        if any(statistic.needs_order for statistic in point.statistics):
            relation = f"(select row_number() over () as {POSITION.name}, * from {relation})"
        if point.by:
            self.sql = self._by_groups(selected, relation, columns, engine)
        else:
            self.sql = f"select {selected} from {relation} as audited"

    def _by_groups(self, selected: str, relation: str, columns: Sequence[Column], engine: Dialect) -> str:
        """After the aggregates come a 1 for the totals or a 0 for a group, and then the group's names."""
        keys, values, names = [], [], []
        for place, written in enumerate(self._point.by):
            column, period = _grouped_by(written, columns, self._point.object)
            if period and column.kind not in MOMENTS:
                problem = column.doubt or f"{column.name} holds no dates."
                raise WrongType(f"by={written} at {self._point.object}: {problem}")
            key = f"_workbench_group_{place}"
            value, name = engine.grouping(column, period, key)
            keys.append(key)
            values.append(f"{value} as {key}")
            names.append(name)
        return (
            f"select {selected}, grouping({keys[0]}), {', '.join(names)} "
            f"from (select {', '.join(values)}, inner_rows.* from {relation} as inner_rows) as audited "
            f"group by grouping sets (({', '.join(keys)}), ()) limit {MOST_GROUPS + 2}"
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
        measurements = []
        for label in point.labels():
            if label.function == COUNT_ERROR:
                measurements.append(Measurement.of(label, Figure(Exact.of(rejected))))
                continue
            figure = self._reader(label.statistic)
            in_groups = tuple((name, figure(row)) for name, row in groups)
            absent = figure(nothing) if point.by else Figure()
            covers = self._headings(total) if label.function == "Rows" else ()
            measurements.append(
                Measurement.of(
                    label, figure(total), by=point.by, groups=in_groups, absent=absent, covers=covers
                )
            )
        return int(total[0] or 0), measurements

    def _headings(self, total: Sequence[Any]) -> tuple[str, ...]:
        filled = {column for column, count in self._bytes.items() if total[self._places[count]]}
        return tuple(sorted(x.name.strip().casefold() + " (bytes)" * (x in filled) for x in self._columns))

    def _reader(self, statistic: Statistic) -> Callable[[Sequence[Any]], Figure]:
        measure = self._measures[statistic]
        places = [self._places[sql] for sql in measure.aggregates]

        def figure(row: Sequence[Any]) -> Figure:
            try:
                value = measure.finish(*[row[place] for place in places])
            except Unsure:
                self.unsure[statistic] = None
                return Figure(unknown="it was not computed")
            except NoValue as reason:
                # A check's reason may quote the value that kept its column from being read as numbers.
                return Figure(unknown=without_quoted(str(reason)))
            if not isinstance(value, Tally):
                return Figure(Exact.of(value))
            uncounted = "its failing rows were not counted" if value.failing is None else ""
            return Figure(Exact.of(value.failing), uncounted, value.rows, value.note)

        return figure
