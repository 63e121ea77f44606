"""SQL that gives each row a key range and a checksum, alike in every engine.

A range is a slice of the keys' hashes, so ranges are even however the keys are spread. Equal checksums must
mean equal rows; equal rows with unequal checksums only cost a fetch.
"""

from collections.abc import Sequence

from workbench.connectors.contract import Scan
from workbench.explain.remote.row_numbers import RowNumbers
from workbench.explain.twins import Twin, Which

_RANGES = (1_009, 3_001, 10_007, 30_011, 50_021, 100_003, 300_007, 1_000_003)
_LANES = (2_147_483_579, 2_147_483_549)
"""Primes whose squares fit a BIGINT, and under which no two numbers have the same cube."""


def range_count(rows: int) -> int:
    """More ranges mean more checksums to send and fewer rows to fetch. This suits some 250 differences."""
    return next((prime for prime in _RANGES if prime**2 >= 250 * rows), _RANGES[-1])


def can_checksum(key: Sequence[Twin], compared: Sequence[Twin]) -> bool:
    """A key must have one text on both sides, and no value's text may drop its nanoseconds."""
    return all(map(is_alike, key)) and not any("_NS" in twin.old.type + twin.new.type for twin in compared)


def is_alike(twin: Twin) -> bool:
    return len(twin.kinds) == 1 or twin.kinds in ({"integer", "decimal"}, {"timestamp", "instant"})


class Checksums:
    """Of one side. `native`: both sides have PostgreSQL's hash of a text."""

    def __init__(self, scan: Scan, which: Which, key: Sequence[Twin], ranges: int, native: bool) -> None:
        self._relation, self._key = scan.relation, [twin.column(which) for twin in key]
        self._numbers = RowNumbers(scan.dialect, which, native)
        self.range = f"abs({self._numbers.of(key)} % {ranges})"

    def of_ranges(self, compared: Sequence[Twin]) -> str:
        """A query for each range's number, count of rows and checksums.

        Unless the rows' numbers were cubed, two rows could swap their amounts unseen. OFFSET keeps PostgreSQL
        from working each number out again at every use.
        """
        rows = (
            f"select {self.range} as place, {self._numbers.of(compared)} as n from {self._relation} as side"
        )
        # PostgreSQL adds up INTEGERs in place, but BIGINTs as NUMERICs.
        sums = (f"sum(cast((n % {p}) * (n % {p}) % {p} * (n % {p}) % {p} as integer))" for p in _LANES)
        barrier = " offset 0" * self._numbers.in_postgresql
        return f"select place, count(*), {', '.join(sums)} from ({rows}{barrier}) as numbered group by place"

    def ranges_with_repeats(self) -> str:
        """A query for the ranges in which a key occurs twice."""
        dialect = self._numbers.dialect
        key = ", ".join(
            dialect.canonical(dialect.name(column), column)
            if column.kind in ("text", "float", "other")
            else dialect.name(column)
            for column in self._key
        )
        repeats = f"select min({self.range}) as place from {self._relation} as side group by {key}"
        return f"select distinct place from ({repeats} having count(*) > 1) as repeats"

    def within(self, ranges: Sequence[int]) -> str:
        return f"{self.range} in ({', '.join(map(str, ranges))})" if ranges else "false"
