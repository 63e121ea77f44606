"""SQL that puts each row in a key range, and gives each range a checksum, alike in every engine.

A range is a slice of the keys' hashes, so ranges are even however the keys are spread. Equal checksums must
mean equal rows; equal rows with unequal checksums only cost a fetch.
"""

import random
from collections.abc import Iterator, Sequence

from workbench.audit.dialects import dialect_named
from workbench.connectors.contract import Scan
from workbench.explain.diff.column_pairs import ColumnPair, Which
from workbench.explain.diff.remote.cells import LENGTHS, Cell, cell_of

_RANGES = (1_009, 3_001, 10_007, 30_011, 50_021, 100_003, 300_007, 1_000_003)
"""Primes, so that keys which rise in even steps reach every range."""
_MOST_KEY_CELLS = 50
"""No more of them choose the range: a PostgreSQL function takes 100 arguments."""
_BITS, _LENGTHS_IN_A_NUMBER = 30, 6
"""So many fit an INTEGER, and a BIGINT."""


def range_count(rows: int) -> int:
    """More ranges mean more checksums to send and fewer rows to fetch. This suits some 250 differences."""
    return next((prime for prime in _RANGES if prime**2 >= 250 * rows), _RANGES[-1])


def is_alike(pair: ColumnPair) -> bool:
    if pair.has_bytes_on_one_side:
        return False
    return len(pair.kinds) == 1 or pair.kinds in ({"integer", "decimal"}, {"timestamp", "instant"})


class Checksums:
    """Of one side, with SHA-256, which every engine has. `rows` is about how many there are."""

    def __init__(
        self, scan: Scan, which: Which, key: Sequence[ColumnPair], compared: Sequence[ColumnPair], rows: int
    ):
        self.relation, self._dialect = scan.relation, dialect_named(scan.dialect)
        self.key = [cell_of(pair, which, self._dialect) for pair in key]
        self.cells = [cell_of(pair, which, self._dialect) for pair in compared]
        self.range_count = range_count(rows)
        self.range = self._range(neighbours=max(rows // self.range_count // 2, 1))

    def of_ranges(self) -> str:
        """A query for each range's number, count of rows and checksum."""
        rows = f"select {self.range} as place, {self._row_hash()} as hash from {self.relation} as side"
        return f"select place, count(*), sum(hash) from ({rows}) as hashed group by place"

    def ranges_with_repeats(self) -> str:
        """A query for the ranges in which a key occurs twice."""
        key = ", ".join(cell.sql for cell in self.key)
        repeats = f"select min({self.range}) as place from {self.relation} as side group by {key}"
        return f"select distinct place from ({repeats} having count(*) > 1) as repeats"

    def within(self, ranges: Sequence[int]) -> str:
        return f"{self.range} in ({', '.join(map(str, ranges))})" if ranges else "false"

    def _range(self, neighbours: int) -> str:
        """Tables are often stored in the order of a number in their key. If `neighbours` of those numbers
        share a range, the engine adds to one checksum for a while, which is much faster."""
        key = self.key[:_MOST_KEY_CELLS]
        numbers = [cell.sql for cell in key if cell.is_number]
        if numbers:
            numbers[0] = f"{numbers[0]} - {numbers[0]} % {neighbours}"
        if texts := [cell.sql for cell in key if not cell.is_number]:
            numbers.append(self._text_hash(f"concat_ws('|', {', '.join(texts)})"))
        weights = random.Random(0)
        terms = (
            f"coalesce({number}, 0) % {self.range_count} * {weights.randrange(1, _RANGES[0])}"
            for number in numbers
        )
        return f"abs(({' + '.join(terms)}) % {self.range_count})"

    def _text_hash(self, text: str) -> str:
        return f"cast({self._dialect.digest(text)} as bigint)"

    def _row_hash(self) -> str:
        """Joining skips a NULL, and a text may hold the separator, so the NULLs and lengths go first."""
        parts = [*_nulls(self.cells), *_lengths(self.cells), *(cell.printed for cell in self.cells)]
        return self._dialect.digest(self._dialect.joined(parts))


def _nulls(cells: Sequence[Cell]) -> Iterator[str]:
    """As the bits of a few numbers, since each part of a row costs as much to join as a cell."""
    columns = [cell.column for cell in cells if not cell.length]
    for start in range(0, len(columns), _BITS):
        bits = enumerate(columns[start : start + _BITS])
        yield " + ".join(f"case when {column} is null then {2**at} else 0 end" for at, column in bits)


def _lengths(cells: Sequence[Cell]) -> Iterator[str]:
    lengths = [cell.length for cell in cells if cell.length]
    for start in range(0, len(lengths), _LENGTHS_IN_A_NUMBER):
        digits = enumerate(lengths[start : start + _LENGTHS_IN_A_NUMBER])
        yield " + ".join(f"{length} * cast({LENGTHS**at} as bigint)" for at, length in digits)
