"""An earlier result, kept in parts, so that adding a day's records does not touch the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.errors import WorkbenchError
from workbench.matching.arrays import Flags, Floats, Ints, distinct, joined, spans
from workbench.matching.feed.index import Index, Terms
from workbench.matching.fields import strings
from workbench.matching.fields.field import Field
from workbench.matching.fields.records import GROUP, RANK, RESULT_COLUMNS, SCORE, as_text, find_name, stacked
from workbench.matching.fields.strings import Texts
from workbench.matching.groups.group_pairs import result_columns


@dataclass(frozen=True)
class Part:
    """The rows of one match or one feed."""

    table: pa.Table
    id: str
    fields: Sequence[Field] = ()
    indexed: Callable[[], Index] | None = None
    """Makes the index, which many results never need."""

    @cached_property
    def whole(self) -> pa.Table:
        """In one piece, from which Arrow takes rows without copying the rest."""
        return self.table.combine_chunks()

    @cached_property
    def index(self) -> Index:
        assert self.indexed
        return self.indexed()

    @cached_property
    def _ids(self) -> tuple[Ints, Ints]:
        hashes = strings.hashes(as_text(self.table[find_name(self.table, self.id)]))
        return hashes[order := np.argsort(hashes)], order

    def with_ids(self, ids: Texts) -> Ints:
        hashes, wanted = self._ids[0], strings.hashes(ids)
        return np.asarray(
            self._ids[1][spans(np.searchsorted(hashes, wanted), np.searchsorted(hashes, wanted, "right"))[1]]
        )


@dataclass(frozen=True)
class Master:
    """Each array has an entry for each row that the parts ever had."""

    parts: Sequence[Part]
    numbers: Ints
    """0 for a record that is alone."""
    scores: Floats
    """NaN for a group's master, and for a record that is alone."""
    alive: Flags

    @staticmethod
    def read(table: pa.Table, id: str) -> "Master":
        if missing := [name for name in RESULT_COLUMNS if name not in table.column_names]:
            raise WorkbenchError(
                f"existing= has no column {missing[0]}. Give the result of an earlier match."
            )

        def numbers_in(column: str) -> Floats:
            try:
                return np.asarray(pc.cast(table[column], pa.float64(), safe=False).to_numpy())
            except pa.ArrowException:
                raise WorkbenchError(f"The column {column} of existing= must hold numbers.") from None

        scores = np.where(strings.is_in(as_text(table[RANK]), ["M"]), np.nan, numbers_in(SCORE))
        part = Part(table.drop_columns(list(RESULT_COLUMNS)), id)
        return Master(
            [part], np.nan_to_num(numbers_in(GROUP)).astype(np.int64), scores, np.ones(len(scores), bool)
        )

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(part.table.num_rows for part in self.parts)])

    def take(self, rows: Ints) -> pa.Table:
        """Of sorted rows."""
        some = np.split(rows, np.searchsorted(rows, self._starts[1:-1]))
        return stacked([
            part.table if len(own) == part.table.num_rows else part.whole.take(own - start)
            for part, own, start in zip(self.parts, some, self._starts, strict=False)
            if len(own) or part is self.parts[0]
        ])  # fmt: skip

    def to_arrow(self) -> pa.Table:
        table = stacked([part.table for part in self.parts])
        for name, column in result_columns(self.numbers, self.scores).items():
            table = table.append_column(name, column)
        return table if self.alive.all() else table.filter(self.alive)

    def _living(self, found: Sequence[Ints]) -> Ints:
        rows = distinct(joined(rows + start for rows, start in zip(found, self._starts, strict=False)))
        return np.asarray(rows[self.alive[rows]])

    def with_ids(self, ids: Texts) -> Ints:
        """In any source."""
        return self._living([part.with_ids(ids) for part in self.parts])

    def nearest(self, terms: Terms, count: int) -> Ints:
        return self._living([part.index.nearest(terms, count) for part in self.parts])

    def with_their_groups(self, rows: Ints) -> Ints:
        wanted = np.zeros(self.numbers.max(initial=0) + 1, bool)
        wanted[self.numbers[rows]], wanted[0] = True, False
        return distinct(joined([rows, np.flatnonzero(wanted[self.numbers] & self.alive)]))

    def fed(self, part: Part, gone: Ints, rows: Ints, numbers: Ints, scores: Floats) -> "Master":
        """Without the rows that are `gone`. The numbers and scores are of `rows`, then of the new part."""
        size, added = len(self.alive), part.table.num_rows
        rows = joined([rows, size + np.arange(added)])
        fed = replace(
            self,
            parts=[*self.parts, part],
            numbers=np.append(self.numbers, np.zeros(added, np.int64)),
            scores=np.append(self.scores, np.zeros(added)),
            alive=np.append(self.alive, np.ones(added, bool)),
        )
        fed.numbers[rows], fed.scores[rows], fed.alive[gone] = numbers, scores, False
        return fed
