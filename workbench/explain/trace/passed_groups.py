"""Keeps the differences that are no fault out of a comparison: those in groups and keys that balance.

The rows that a where= leaves out count as a group that passed.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from workbench.audit.dialects.duckdb import DIALECT
from workbench.audit.labels import split_period
from workbench.audit.points import MIDNIGHT
from workbench.engine.quoting import literal
from workbench.engine.session import Session
from workbench.engine.types import MOMENTS, Column
from workbench.explain.diff.column_pairs import BOTH
from workbench.explain.diff.row_pairs import HAS, KEY, RowPairs
from workbench.explain.diff.sides import Side
from workbench.explain.trace.routes import Route
from workbench.explain.trace.stage_rows import StageRows


class PassedGroups:
    def __init__(self, session: Session, route: Route) -> None:
        self._session, self._route = session, route
        self._leaves_out = bool(route.passed or route.selection)
        self.left_out = False
        """Whether any row that differs has been left out."""

    @cached_property
    def _table(self) -> str:
        groups = ", ".join(f"[{', '.join(map(literal, group))}]" for group in self._route.passed or ())
        return self._session.keep(f"select unnest([{groups}]::varchar[][]) as passed")

    def test(self, rows: StageRows) -> str:
        """Holds for those of the rows that are in a group that passed."""
        names = [rows.tracked[at] for at in self._route.groups]
        if not self._leaves_out or not all(names):
            return "false"
        columns = [rows.columns[name] for name in names if name]
        if self._route.selection:
            return self._route.selection.left_out(columns)
        texts = ", ".join(map(_group_text, self._route.by, columns))
        return f"([{texts}]::varchar[] in (from {self._table})) is true"

    def failing(self, rows: StageRows) -> StageRows:
        if not self._leaves_out:
            return rows
        relation = f"(from {rows.side.relation} where not ({self.test(rows)}))"
        side = Side(relation, rows.side.columns, self._session.count(relation))
        self.left_out |= side.count < rows.side.count
        return replace(rows, side=side)

    def left_out_of(self, pairing: RowPairs, old: StageRows, new: StageRows | None) -> RowPairs:
        if not self._leaves_out:
            return pairing
        found = without_keys(pairing, [self.test(old), self.test(new) if new else "true"])
        self.left_out |= found is not pairing
        return found


def _group_text(written: str, column: Column) -> str:
    """As an audit point names the group."""
    period = split_period(written)[1] if column.kind in MOMENTS else None
    value, _ = DIALECT.grouping(column, period, "")
    name = DIALECT.grouping(column, period, f"({value})")[1]
    return f"regexp_replace({name}, '{MIDNIGHT}$', '')"


def without_keys(pairing: RowPairs, tests: Sequence[str]) -> RowPairs:
    """Without each key that differs and whose rows all meet the test for their side."""
    session, sides = pairing.session, pairing.sides
    met = " union all ".join(
        f"select {KEY}, {test} as met from {pairing.rows(which, HAS[which])}"
        for which, test in zip(BOTH, tests, strict=True)
    )
    keys = session.keep(f"select {KEY} from ({met}) group by 1 having bool_and(met)")
    if not session.count(keys):
        return pairing
    rest = {}
    for which in BOTH:
        side, kept = sides[which], f"where {sides.key_hash(which)} not in (from {keys})"
        relation = f"(from {side.relation} {kept})"
        suspects = side.suspects and session.keep(f"from {side.suspects} {kept}")
        rest[which] = Side(relation, side.columns, session.count(relation), suspects)
    return RowPairs(replace(sides, old=rest["old"], new=rest["new"]))
