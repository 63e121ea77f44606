"""Which columns of a flow may hold the values of its sensitive ones.

Explanations, previews and the check of labels all ask `Lineage.secrets`, which asks here. Names are folded.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import TYPE_CHECKING

from workbench.audit.checks import Holds, References
from workbench.audit.labels import AuditPoint
from workbench.engine.quoting import identifier
from workbench.engine.types import MOMENTS, NUMERIC
from workbench.errors import WorkbenchError
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, folded
from workbench.explain.lineage.step_sql import parse_step
from workbench.flows.validate import shown_columns

if TYPE_CHECKING:
    from workbench.explain.lineage.graph import Lineage


def check_shown(lineage: Lineage, point: AuditPoint) -> None:
    for column in shown_columns(point):
        if lineage.secrets.hides(column):
            raise WorkbenchError(
                f"{column} at {point.object} may hold sensitive values, and Min, Max or by= would store "
                "them. Use another column, or make this one in SQL from columns that are not sensitive."
            )


def with_related_columns(lineage: Lineage, sensitive: set[str]) -> set[str]:
    """The sensitive columns, what they are made from or matched with, and what is made from any of these."""
    if not sensitive:
        return set()
    columns = _working_objects(lineage)
    steps = [
        _Step(lineage, name, columns)
        for name, each in lineage.objects.items()
        if each.kind in ("sql", "python") or (each.kind == "source" and each.inputs)
    ]
    known = set().union(*columns.values(), *(step.defined for step in steps))
    names = set(sensitive)
    for step in reversed(steps):
        # A name that is found nowhere may be one that a broken step would have made.
        names |= step.origins_of(names, columns.get(step.name, names - known))
        names |= step.matched_with(names)
    if any(map(lineage.is_point, lineage.objects)):
        # A point's inputs may be a guess, and its code could read any earlier one.
        order = list(lineage.objects)
        steps = [_Step(lineage, name, columns, order[:at]) for at, name in enumerate(order)]
    for step in steps:
        if step.name in columns and names & step.given:
            names |= step.matched_with(names)
            names |= step.made_from(names, columns[step.name])
    matched = set().union(*(columns for columns in _equated_by_checks(lineage) if columns & names))
    return names if matched <= names else with_related_columns(lineage, names | matched)


def _equated_by_checks(lineage: Lineage) -> Iterator[set[str]]:
    """A check that looks a value up is a join too."""
    for check in (check for point in lineage.evidence.flow.flattened.points for check in point.checks):
        if isinstance(check, References):
            yield from (set(map(folded, pair)) for pair in zip(check.columns, check.keys or (), strict=True))
        elif (
            isinstance(check, Holds)
            and check.other_objects
            and (step_sql := parse_step(f"select {check.sql}"))
        ):
            yield from step_sql.equated


def _working_objects(lineage: Lineage) -> dict[str, set[str]]:
    """The columns of each. In a preview some objects may be broken, and the others are still shown."""
    columns: dict[str, set[str]] = {}
    for name, each in lineage.objects.items():
        if not columns.keys() >= set(each.inputs):
            continue
        with suppress(WorkbenchError):
            columns[name] = columns[each.inputs[0]] if each.kind == "target" else set(lineage.columns(name))
    return columns


class _Step:
    def __init__(
        self, lineage: Lineage, name: str, columns: dict[str, set[str]], feeds: Sequence[str] = ()
    ) -> None:
        self.name, self._lineage, self._feeds = name, lineage, feeds or lineage.objects[name].inputs
        self.given: set[str] = set().union(*(columns.get(feed, ()) for feed in self._feeds))
        self._works, self._step_sql = name in columns, None
        with suppress(WorkbenchError):  # A variable may have no value yet.
            self._step_sql = lineage.step_sql(name)
        self.defined = {alias for alias, _ in self._step_sql.definitions} if self._step_sql else set()
        """The columns for which its SQL has a formula."""

    def origins_of(self, names: set[str], made: set[str]) -> set[str]:
        """Where the step does not say how it made a column, any that it left out may be that one renamed."""
        origins = self._used_by(names & self.defined)
        is_unexplained = names & (made - self.given - self.defined)
        return origins | (self.given - made) if is_unexplained else origins

    def matched_with(self, names: set[str]) -> set[str]:
        """A lookup's column holds the same values as the one that it is joined on."""
        if self._step_sql:
            return set().union(*(columns for columns in self._step_sql.equated if columns & names))
        return set(self._copies(names)) if self._works and len(self._feeds) > 1 else set()

    def made_from(self, names: set[str], made: set[str]) -> set[str]:
        found = made - self.given - self.defined
        if step_sql := self._step_sql:
            # A name that is no column stands for a whole row, or for a column renamed by its position.
            unaccounted = self._used_by(self.defined) - self.given - self.defined
            tainted = names | step_sql.of_whole_rows | unaccounted
            found |= {alias for alias in self.defined if tainted & {alias, *step_sql.origins(alias)}}
        if not step_sql or step_sql.names_by_position:
            found.update(self._overwritten(names))
        return found

    def _used_by(self, aliases: Collection[str]) -> set[str]:
        return (
            {origin for alias in aliases for origin in self._step_sql.origins(alias)}
            if self._step_sql
            else set()
        )

    def _copies(self, names: set[str]) -> Iterator[str]:
        """Columns that equal a sensitive one in most of the rows that have both."""
        evidence, columns = self._lineage.evidence, self._lineage.columns(self.name)
        column_pairs = [
            ColumnPair(columns[secret], other)
            for secret in names & columns.keys()
            for name, other in columns.items()
            if name not in names and other.kind == columns[secret].kind != "boolean"
        ]
        if column_pairs:
            tests = (
                f"avg(({pair.comparable('old')} = {pair.comparable('new')})::int) > 0.5"
                for pair in column_pairs
            )
            (equal,) = evidence.session.rows(f"select {', '.join(tests)} from {evidence.relation(self.name)}")
            yield from (folded(pair.new.name) for pair in compress(column_pairs, equal))

    def _overwritten(self, names: set[str]) -> Iterator[str]:
        """Columns with values that they did not have before, of a kind that could hold a sensitive one."""
        lineage, evidence = self._lineage, self._lineage.evidence
        given = [(feed, column) for feed in self._feeds for column in lineage.columns(feed).values()]
        kinds = {column.kind for _, column in given if folded(column.name) in names}
        harmless = {"boolean"}.union(*(family for family in (NUMERIC, MOMENTS) if not family & kinds))
        for name, column in lineage.columns(self.name).items():
            origins = {name, *self._used_by([name])}
            if name in names or column.kind in harmless or not origins & self.given:
                continue
            cell = identifier(column.name)
            unaccounted = f"(select {cell} from {evidence.relation(self.name)} where {cell} notnull)"
            for feed, earlier in given:
                if folded(earlier.name) in origins:
                    old, new = map(ColumnPair(earlier, column).comparable, BOTH)
                    before = f"(select distinct {old} as _earlier from {evidence.relation(feed)})"
                    unaccounted = f"(from {unaccounted} anti join {before} on {new} = _earlier)"
            if evidence.session.has_rows(unaccounted):
                yield name
