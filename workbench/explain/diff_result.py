"""The result of wb.diff. The rows that differ stay in DuckDB until they are asked for."""

from __future__ import annotations

import threading
import warnings
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, Self

from workbench.audit.findings import MASK, Cause
from workbench.calls import public
from workbench.display import Displayed
from workbench.engine.quoting import identifier
from workbench.engine.types import NUMERIC
from workbench.errors import WorkbenchError, counted, unknown
from workbench.explain.causes.search import cancelling
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, Which, folded
from workbench.explain.diff.options import ComparedColumns
from workbench.explain.diff.pages import Pager
from workbench.explain.diff.remote.ranges import Narrowed
from workbench.explain.diff.row_pairs import HAS, KEY, KIND, REPEATED, RowPairs
from workbench.explain.diff.words import listed

if TYPE_CHECKING:
    import pandas as pd


_SIDES = {"old": "source", "new": "target"}
_KEYED = {
    "changed": f"{KIND} = 'changed' and not {REPEATED}",
    "missing": f"{KIND} = 'lost' and not {REPEATED}",
    "extra": f"{KIND} = 'added'",
    "duplicated": REPEATED,
}
_WHOLE = {
    "changed": "false",
    "missing": f"{KIND} = 'lost'",
    "extra": f"not {HAS['old']}",
    "duplicated": "false",
}


class Row(NamedTuple):
    kind: str
    old: tuple[str | None, ...] | None
    new: tuple[str | None, ...] | None
    changed: frozenset[str]


class Page(NamedTuple):
    total: int
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


@public
class Diff(Displayed):
    """`counts` are of rows, but "duplicated" counts keys: those that both sides have and one repeats."""

    def __init__(
        self,
        pairing: RowPairs,
        choice: ComparedColumns,
        names: tuple[str, str],
        fetched: Narrowed,
        causes: tuple[Cause, ...],
        notes: tuple[str, ...],
        set_aside: int,
        on_close: Callable[[], None],
    ) -> None:
        self._pairing, self._choice, self._lock = pairing, choice, threading.Lock()
        self._set_aside = set_aside
        self._tests = _KEYED if choice.key else _WHOLE
        self._pager = Pager(pairing.session, pairing.table)
        self.close = weakref.finalize(self, on_close)
        self.table = pairing.table
        """Where its session holds the rows."""
        (self.source, self.target), self.causes = names, causes
        self.source_rows, self.target_rows = (
            fetched.counts.get(which) or pairing.sides[which].count + fetched.unseen for which in BOTH
        )
        self.key = tuple(pair.name for pair in choice.key)
        self.columns = tuple(pair.name for pair in choice.compared)
        self.only_in_source, self.only_in_target = choice.only_in_source, choice.only_in_target
        self._totals = fetched.totals
        changed = self._totals.by_column if self._totals else pairing.changes_by_column(f"not {REPEATED}")
        self.by_column = {pair.name: n for pair, n in Counter(changed).most_common()}
        self.counts, repeating_rows = self._counted()
        repeats = f"Rows of the source share their {listed(self.key)}. Add to the key, or compare with none."
        self.source_repeats = repeating_rows > self.counts["duplicated"]
        self.notes = (*notes, repeats) if self.source_repeats else notes

    def _counted(self) -> tuple[dict[str, int], int]:
        """The counts, and how many of the source's rows have a duplicated key."""
        if not self._pairing.counts and not self._totals:
            return {"same": self.source_rows, **dict.fromkeys(self._tests, 0)}, 0
        table, tests = self._pairing.table, self._tests
        repeated = tests["duplicated"]
        rows = (tests["changed"], tests["missing"], tests["extra"], f"{repeated} and {HAS['old']}")
        ((changed, missing, extra, repeating_rows, keys),) = self._pairing.session.rows(
            f"select {', '.join(f'count(*) filter ({test})' for test in rows)}, "
            f"(select count(distinct {KEY}) from {table} where {repeated}) from {table}"
        )
        if whole := self._totals:
            changed, missing, extra = whole.changed, whole.missing, whole.extra
            repeating_rows, keys = whole.repeating, whole.duplicated
        same = self.source_rows - changed - missing - repeating_rows
        counts = {"same": same, "changed": changed, "missing": missing, "extra": extra, "duplicated": keys}
        return counts, repeating_rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def equal(self) -> bool:
        """No row differs, shares its key or was set aside, and no side has a column that the other lacks."""
        return not (self._differences or self._set_aside or self.only_in_source or self.only_in_target)

    @property
    def _differences(self) -> list[str]:
        found = {kind: count for kind, count in self.counts.items() if count and kind != "same"}
        return [
            counted(n, "duplicated key") if kind == "duplicated" else f"{n:,} {kind}"
            for kind, n in found.items()
        ]

    @property
    def summary(self) -> str:
        same = self.counts["same"]
        if not self._differences:
            where = ", in the columns that both have" if self.only_in_source or self.only_in_target else ""
            if self._set_aside:
                where += f", apart from {counted(self._set_aside, 'error row')}"
            return f"The source and the target hold the same {counted(same, 'row')}{where}."
        return f"{counted(same, 'row')} the same, {listed(self._differences)}."

    def __repr__(self) -> str:
        return f"<Diff of {self.source} and {self.target}: {self.summary}>"

    def __str__(self) -> str:
        hidden = cancelling(self.source_rows, self.causes) if self.source_rows == self.target_rows else []
        return "\n".join([self.summary, *hidden, *(cause.text for cause in self.causes), *self.notes])

    @property
    def missing(self) -> pd.DataFrame:
        """The source's rows that the target lacks."""
        return self._frame(self._cells("old"), self._condition("missing"))

    @property
    def extra(self) -> pd.DataFrame:
        return self._frame(self._cells("new"), self._condition("extra"))

    @property
    def changed(self) -> pd.DataFrame:
        """The key, and then x_source beside x_target for each other column."""
        return self._frame(self._side_by_side(), self._condition("changed"))

    @property
    def duplicated(self) -> pd.DataFrame:
        """Every row of each duplicated key, on both sides."""
        return self._frame(self._side_by_side(), self._condition("duplicated"))

    def rows(self, kind: str | None = None, column: str | None = None) -> pd.DataFrame:
        """All the rows that differ, or those of one kind, or those in which one column changed."""
        return self._frame(
            [f"{self._kind} as difference", *self._side_by_side()], self._condition(kind, column)
        )

    def page(
        self, kind: str | None = None, column: str | None = None, offset: int = 0, limit: int = 50
    ) -> Page:
        """Some of `rows`, as text."""
        condition, pairing = self._condition(kind, column), self._pairing
        flags = (pairing.changed(x) for x in self._choice.compared)
        cells = f"{self._kind}, {self._texts('old')}, {self._texts('new')}, [{', '.join(flags)}]"
        with self._open():
            total, found = self._pager.page(cells, condition, max(offset, 0), limit)
        rows = (
            Row(kind, old and tuple(old), new and tuple(new), frozenset(compress(self.columns, changed)))
            for kind, old, new, changed in found
        )
        return Page(total, self.columns, tuple(rows))

    def _texts(self, which: Which) -> str:
        cells = (self._choice.secrets.cell(x.stored(which), x[which]) for x in self._choice.compared)
        return f"if({HAS[which]}, [{', '.join(cells)}], null)"

    @property
    def _kind(self) -> str:
        return f"case {' '.join(f'when {test} then {kind!r}' for kind, test in self._tests.items())} end"

    def _condition(self, kind: str | None, column: str | None = None) -> str:
        if kind is not None and kind not in self._tests:
            raise unknown("kind of difference", kind, self._tests)
        condition = self._tests[kind] if kind else f"({KIND} <> 'same' or {self._tests['duplicated']})"
        if column is None:
            return condition
        pair = next((each for each in self._choice.compared if folded(each.name) == folded(column)), None)
        if pair is None:
            raise unknown("column", column, self.columns, "this diff")
        return f"{condition} and {self._pairing.changed(pair)} and not {REPEATED}"

    def _value(self, pair: ColumnPair, which: Which) -> str:
        return f"'{MASK}'" if self._choice.secrets.hides(pair.name) else pair.stored(which)

    def _cells(self, which: Which) -> list[str]:
        return [
            f"{self._value(pair, which)} as {identifier(pair[which].name)}" for pair in self._choice.compared
        ]

    def _side_by_side(self) -> list[str]:
        key, cells = self._pairing.sides.key, []
        for pair in self._choice.compared:
            if pair in key:
                cast = "" if len(pair.kinds) == 1 or pair.kinds <= NUMERIC else "::varchar"
                old, new = (self._value(pair, which) + cast for which in BOTH)
                cells.append(f"coalesce({old}, {new}) as {identifier(pair.name)}")
            else:
                cells += [
                    f"{self._value(pair, which)} as {identifier(f'{pair.name}_{_SIDES[which]}')}"
                    for which in BOTH
                ]
        return cells

    def _frame(self, cells: list[str], condition: str) -> pd.DataFrame:
        if self._totals:
            warnings.warn("Too many rows differ to fetch them all. These are only a part.", stacklevel=3)
        # The outer SELECT numbers a heading of ours that a column of the data has too.
        query = f"select * from (select {', '.join(cells)} from {self._pairing.table} where {condition})"
        with self._open():
            return self._pairing.session.frame(query)

    @contextmanager
    def _open(self) -> Iterator[None]:
        """A DuckDB connection serves one thread at a time."""
        if not self.close.alive:
            raise WorkbenchError("This diff was closed, so its rows are gone. Run wb.diff again.")
        with self._lock:
            yield
