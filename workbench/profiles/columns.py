"""Describes one column, from a table of its values and how often each occurs.

In a long table, that table is complete only for a column with few values. For the others it is a sample, and
the same scan counts NULLs, blanks and the range exactly.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from workbench.audit.dialects.duckdb import DIALECT
from workbench.audit.findings import MASK
from workbench.audit.measure import NoValue
from workbench.audit.statistics import Max, Min
from workbench.engine.canonical import as_utc
from workbench.engine.session import Session
from workbench.engine.types import MOMENTS, NUMERIC, Column
from workbench.errors import without_quoted

BINS, MOST_VALUES, MOST_PATTERNS = 20, 30, 8
LONGEST_PATTERN, LONGEST_VALUE = 40, 200
_SAMPLE = 20_000
_HASHES = 50_000
_BLANK = r"(v < '!' or v >= chr(133)) and regexp_full_match(v, '[\s\pZ]*')"
_PATTERN = (
    r"regexp_replace(regexp_replace(regexp_replace(v, '[\p{Ll}\p{Lo}\pM]', 'a', 'g'), "
    r"'\p{Lu}', 'A', 'g'), '[0-9]', '9', 'g')"
)


class Counted(NamedTuple):
    text: str
    rows: int


@dataclass(frozen=True)
class ColumnProfile:
    column: Column
    nulls: int
    blanks: int
    """Text that is empty, or only spaces."""
    not_finite: int
    """NaN and infinity, which the range and the histogram leave out."""
    distinct: int
    min: object = None
    max: object = None
    commonest: tuple[Counted, ...] = ()
    patterns: tuple[Counted, ...] = ()
    """As in AA-9999, the commonest first."""
    histogram: tuple[int, ...] = ()
    """Rows in equal steps from `min` to `max`; for a few whole numbers, one step each."""
    estimated: bool = False
    """Then `distinct`, `commonest`, `patterns` and `histogram` are, and nothing else."""
    masked: bool = False

    def hidden(self) -> "ColumnProfile":
        column = replace(self.column, doubt=without_quoted(self.column.doubt))
        return replace(
            self, column=column, min=MASK, max=MASK, commonest=(), patterns=(), histogram=(), masked=True
        )


def describe(session: Session, relation: str, rows: int, column: Column, estimate: bool) -> ColumnProfile:
    # Every value is v, and has the type by which checks compare it.
    value = Column("v", "VARCHAR" if column.kind in ("text", "other") else column.type)
    values = f"(select {DIALECT.comparable(column)} as v from {relation})"
    finite = "isfinite(v)" if column.kind in ("float", *MOMENTS) else "v is not null"
    finite = "isfinite(v::timestamp_ns)" if column.type.endswith("_NS") else finite
    blank = _BLANK if column.kind == "text" else "false"
    counted = (_sampled if estimate else _complete)(values, rows, finite, blank)
    ends = [kind("v").measure(DIALECT, [value]) for kind in (Min, Max) if kind.suits(value)]
    extremes = ", ".join(["count(*)", *(sql for end in ends for sql in end.aggregates)])
    ((totals, extreme, commonest, patterns, bins),) = session.rows(
        f"with {counted} select (select row(filled, blanks, finite, kinds) from totals), "
        f"(select row({extremes}) from counts where {finite}), {_commonest(value, estimate)}, "
        f"{_patterns() if column.kind == 'text' else 'null'}, {_bins(value, finite)}"
    )
    filled, blanks, finite_count, distinct = (int(each or 0) for each in totals)
    width = len(ends[0].aggregates) if ends else 0
    low, high = (
        [_finished(end, extreme[1 + at * width :][:width]) for at, end in enumerate(ends)]
        if ends and column.kind != "other"
        else (None, None)
    )
    heights = dict(bins or ())
    return ColumnProfile(
        column,
        rows - filled,
        blanks,
        filled - finite_count,
        min(distinct, filled),
        low,
        high,
        tuple(Counted(text, round(count)) for text, count in commonest or ()),
        tuple(Counted(text, round(count)) for text, count in patterns or ()),
        tuple(round(heights.get(place, 0)) for place in range(max(heights, default=-1) + 1)),
        estimate,
    )


def _finished(end: Any, texts: tuple[str | None, ...]) -> object:
    try:
        return end.finish(*texts)
    except NoValue:
        return texts[0]  # None, or a date that Python cannot hold.


def _complete(values: str, rows: int, finite: str, blank: str) -> str:
    return f"""
        counts as materialized (
            select v, count(*) as n, n as seen from {values} where v is not null group by v),
        totals as (
            select sum(n) as filled, sum(case when {blank} then n end) as blanks,
                sum(case when {finite} then n end) as finite, count(*) as kinds
            from counts)"""


def _sampled(values: str, rows: int, finite: str, blank: str) -> str:
    """The values whose hashes fall in one part of 2^k stand for the distinct values, to within about 2%."""
    step, parts = max(1, rows // _SAMPLE), 1 << max(0, (rows // _HASHES).bit_length() - 1)
    return f"""
        totals as materialized (
            select count(v) as filled, count(case when {blank} then 1 end) as blanks,
                count(case when {finite} then 1 end) as finite,
                [min(case when {finite} then v end), max(case when {finite} then v end)] as ends,
                list(v) filter (where random() < {1 / step!r}::double) as sample,
                len(list_distinct(list(h) filter (where h & {parts - 1} = 0 and v is not null)))
                    * {parts} as kinds
            from (select v, hash(v) as h from {values})),
        counts as materialized (
            select v, sum(seen) * {step} as n, sum(seen) as seen
            from (select unnest(sample) as v, 1 as seen from totals
                union all select unnest(ends), 0 from totals)
            where v is not null group by v)"""


def _commonest(value: Column, estimate: bool) -> str:
    """A value that a sample shows only a few times may be no commoner than any other."""
    text = f"left({DIALECT.canonical('v', value)}, {LONGEST_VALUE})"
    first = f"from counts where seen >= {10 if estimate else 1} order by n desc, v limit {MOST_VALUES}"
    return f"(select list(row({text}, n) order by n desc, v) from ({first}))"


def _patterns() -> str:
    short = f"length(v) between 1 and {LONGEST_PATTERN}"
    shapes = f"select {_PATTERN} as pattern, sum(n) as n from counts where {short}"
    first = f"{shapes} and n > 0 group by 1 order by 2 desc, 1 limit {MOST_PATTERNS}"
    return f"(select list(row(pattern, n) order by n desc, pattern) from ({first}))"


def _bins(value: Column, finite: str) -> str:
    if value.kind not in (*NUMERIC, *MOMENTS):
        return "null"
    # Halved, so that the span of the largest doubles is finite.
    x = f"epoch({as_utc('v', value)}) / 2" if value.kind in MOMENTS else "v::double / 2"
    place = f"least({BINS - 1}, floor(coalesce((x - low) / nullif(high - low, 0), 0) * {BINS}))"
    if value.kind == "integer":
        place = f"if(high - low < {BINS / 2}, (x - low) * 2, {place})"
    points = f"select {x} as x, n, min(x) over () as low, max(x) over () as high from counts where {finite}"
    bins = f"select {place}::int as place, sum(n) as n from ({points}) group by 1"
    return f"(select list(row(place, n)) from ({bins}))"
