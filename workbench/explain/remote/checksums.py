"""SQL that gives each row a key range and a checksum, alike in every engine.

A range is a slice of the keys' hashes, so ranges are even however the keys are spread. Equal checksums must
mean equal rows; equal rows with unequal checksums only cost a fetch.
"""

from collections.abc import Sequence

from workbench.audit.dialects import dialect_named
from workbench.audit.statistics.checksum import row_digest
from workbench.connectors.contract import Scan
from workbench.connectors.databases.decimals import ANY_DECIMAL, digits_of
from workbench.explain.twins import Twin, Which

_PRIMES = (1_009, 3_001, 10_007, 30_011, 100_003, 300_007, 1_000_003)
_ROWS_IN_A_RANGE = 250
_MOST_ARGUMENTS = 90
"""PostgreSQL's functions take 100."""


def range_count(rows: int) -> int:
    return next((prime for prime in _PRIMES if prime * _ROWS_IN_A_RANGE >= rows), _PRIMES[-1])


def can_checksum(key: Sequence[Twin], compared: Sequence[Twin]) -> bool:
    """A key must have one text on both sides, and no value's text may drop its nanoseconds."""
    return all(map(is_alike, key)) and not any("_NS" in twin.old.type + twin.new.type for twin in compared)


def is_alike(twin: Twin) -> bool:
    return len(twin.kinds) == 1 or twin.kinds in ({"integer", "decimal"}, {"timestamp", "instant"})


class Checksums:
    """Of one side."""

    def __init__(self, scan: Scan, which: Which, key: Sequence[Twin], ranges: int) -> None:
        self._scan, self._which, self._dialect = scan, which, dialect_named(scan.dialect)
        self._key = [twin.column(which) for twin in key]
        if all(twin.kinds == {"integer"} for twin in key):
            self._range = "0"
            for column in self._key:
                self._range = (
                    f"({self._range} * 31 + coalesce({self._dialect.name(column)} % {ranges}, 0)) % {ranges}"
                )
            self._range = f"abs({self._range})"
        else:
            self._range = f"{row_digest(self._dialect, self._key)} % {ranges}"

    def of_ranges(self, compared: Sequence[Twin]) -> str:
        """A query for each range's number, count of rows and checksum."""
        checksum = f"sum({self._dialect.digest(self._row_text(compared))})"
        return f"select {self._range}, count(*), {checksum} from {self._scan.relation} as side group by 1"

    def ranges_with_repeats(self) -> str:
        """A query for the ranges in which a key occurs twice."""
        key = ", ".join(
            self._dialect.canonical(self._dialect.name(column), column)
            if column.kind in ("text", "float", "other")
            else self._dialect.name(column)
            for column in self._key
        )
        repeats = f"select min({self._range}) as place from {self._scan.relation} as side group by {key}"
        return f"select distinct place from ({repeats} having count(*) > 1) as repeats"

    def within(self, ranges: Sequence[int]) -> str:
        return f"{self._range} in ({', '.join(map(str, ranges))})" if ranges else "false"

    def _row_text(self, compared: Sequence[Twin]) -> str:
        """Which values are NULL, the texts' lengths, and the values: cheaper than an audit's framing."""
        dialect = self._dialect
        names = [dialect.name(twin.column(self._which)) for twin in compared]
        marks = _joined(["'#'", *(f"case when {name} is null then 1 else 0 end" for name in names)])
        nulls = f"case when {' or '.join(f'{name} is null' for name in names)} then {marks} end"
        texts = [
            name if _prints_alike(twin) else dialect.canonical(name, twin.column(self._which))
            for name, twin in zip(names, compared, strict=True)
        ]
        lengths = [
            dialect.byte_length(text)
            for text, twin in zip(texts, compared, strict=True)
            if twin.kinds & {"text", "other"}
        ]
        return _joined([nulls, *lengths, *texts])


def _prints_alike(twin: Twin) -> bool:
    if twin.kinds == {"decimal"}:
        # With more decimals, Spark may write an exponent.
        return twin.old.type == twin.new.type != ANY_DECIMAL and digits_of(twin.old.type)[1] <= 6
    return twin.kinds in ({"integer"}, {"date"})


def _joined(parts: Sequence[str]) -> str:
    if len(parts) > _MOST_ARGUMENTS:
        parts = [_joined(parts[at : at + _MOST_ARGUMENTS]) for at in range(0, len(parts), _MOST_ARGUMENTS)]
    return f"concat_ws('|', {', '.join(parts)})"
