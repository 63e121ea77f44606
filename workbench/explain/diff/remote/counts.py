"""Counts the differences inside a cluster, when too many rows differ to be fetched."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import timedelta
from decimal import Decimal

from workbench.audit.dialects import dialect_named
from workbench.connectors.contract import Scan
from workbench.connectors.databases.read.remote import RemoteReading
from workbench.errors import WorkbenchError
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, Which
from workbench.explain.diff.remote.cells import cell_of
from workbench.explain.diff.remote.checksums import Checksums
from workbench.explain.diff.sides import Totals

_KINDS = {"lost": "o > n", "doubled": "n > o and o > 0", "added": "n > o and o = 0", "changed": "o = n"}
"""Tests of a key's counts of old and new rows."""


def counted_in_cluster(
    cluster: RemoteReading,
    sides: Mapping[Which, RemoteReading | Scan],
    key: Sequence[ColumnPair],
    compared: Sequence[ColumnPair],
    size: int,
    summed: Sequence[ColumnPair],
) -> tuple[Totals, list[int]]:
    """The totals, and for each kind of difference a range that has it. With no `key`, rows count whole."""
    pairs = [*(key or compared), *(pair for pair in compared if key and pair not in key)]
    with ExitStack() as held:
        old, new = (_cells(cluster, sides[x], x, key or compared, pairs, summed, size, held) for x in BOTH)
        query, names = _query(old, new, len(key or compared), pairs, bool(key), len(summed))
        (answer,) = cluster.ask(query)
    found, sums = answer[: 2 * len(names)], iter(answer[2 * len(names) :])
    amounts = {kind: {pair.name: next(sums) or Decimal(0) for pair in summed} for kind in _KINDS}
    counts = dict(zip(names, (int(count or 0) for count in found[::2]), strict=True))
    by_column = {pair: count for at, pair in enumerate(pairs) if (count := counts.pop(f"c{at}", 0))}
    ranges = [int(at) for at in dict.fromkeys(found[1::2]) if at is not None]
    return Totals(**counts, by_column=by_column, amounts=amounts, is_keyed=bool(key)), ranges


def _cells(
    cluster: RemoteReading,
    rows: RemoteReading | Scan,
    which: Which,
    key: Sequence[ColumnPair],
    pairs: Sequence[ColumnPair],
    summed: Sequence[ColumnPair],
    size: int,
    held: ExitStack,
) -> str:
    """A relation in the cluster, of each row's range and its values. Rows from elsewhere are sent there."""
    is_there = isinstance(rows, RemoteReading) and rows.engine is cluster.engine
    if isinstance(rows, RemoteReading):
        if not is_there and rows.is_too_large():
            raise WorkbenchError(
                f"Too many rows differ to fetch them from two {rows.title} sessions. Read both in one."
            )
        rows = rows.scan if is_there else Scan(rows.load(), rows.columns())
    dialect = dialect_named(rows.dialect)
    values = (
        dialect.canonical(dialect.name(pair[which]), pair[which])
        if pair.tolerance and not isinstance(pair.tolerance, timedelta)
        else cell_of(pair, which, dialect, in_microseconds=bool(pair.tolerance)).sql
        for pair in pairs
    )
    cells = ", ".join(f"{value} as c{at}" for at, value in enumerate(values))
    for at, column in enumerate(pair[which] for pair in summed):
        cells += f", try_cast({dialect.canonical(dialect.name(column), column)} as decimal(36, 12)) as s{at}"
    place = Checksums(rows, which, key, key, size).range
    query = f"select {place} as place, {cells} from {rows.relation} as side"
    if is_there:
        return f"({query})"
    return held.enter_context(closing(cluster.beside(cluster.context.session.arrow(query)))).scan.relation


def _query(
    old: str, new: str, keys: int, pairs: Sequence[ColumnPair], is_keyed: bool, sums: int
) -> tuple[str, list[str]]:
    """It gives, for each of the names, a count and a range; and then each kind's effect on each sum."""
    rest = range(keys, len(pairs))
    differs = {f"c{at}": f"o = 1 and n = 1 and {_differs(pairs[at], f'o{at}', f'n{at}')}" for at in rest}
    repeats = "o > 0 and n > 0 and o + n > 2" if is_keyed else "false"
    amounts = {
        "missing": "if(n = 0, o, 0)" if is_keyed else "greatest(o - n, 0)",
        "extra": "if(o = 0, n, 0)" if is_keyed else "greatest(n - o, 0)",
        "changed": f"if({' or '.join(f'({test})' for test in differs.values()) or 'false'}, 1, 0)",
        "duplicated": f"if({repeats}, 1, 0)",
        "repeating": f"if({repeats}, o, 0)",
        "doubled": f"if({repeats}, greatest(n - o, 0), 0)",
        "merged": f"if({repeats}, greatest(o - n, 0), 0)",
        **{name: f"if({test}, 1, 0)" for name, test in differs.items()},
    }
    values = "".join(
        f", max(if(is_new, null, c{at})) as o{at}, max(if(is_new, c{at}, null)) as n{at}" for at in rest
    )
    values += "".join(f", try_sum(if(is_new, s{at}, -s{at})) as s{at}" for at in range(sums))
    by_key = (
        f"select min(place) as place, count_if(not is_new) as o, count_if(is_new) as n{values} from "
        f"(select false as is_new, * from {old} union all select true, * from {new}) "
        f"group by {', '.join(f'c{at}' for at in range(keys))}"
    )
    totals = ", ".join(f"sum({each}), min(if({each} > 0, place, null))" for each in amounts.values())
    totals += "".join(f", try_sum(if({x}, s{at}, null))" for x in _KINDS.values() for at in range(sums))
    return f"select {totals} from ({by_key})", list(amounts)


def _differs(pair: ColumnPair, old: str, new: str) -> str:
    test = f"{old} is distinct from {new}"
    if not pair.tolerance:
        return test
    allowed = pair.tolerance
    limit = f"{allowed // timedelta(microseconds=1)}" if isinstance(allowed, timedelta) else f"{allowed:f}"
    one, other = (f"try_cast({each} as decimal(37, 15))" for each in (old, new))
    return f"{test} and not coalesce(abs(try_subtract({one}, {other})) <= {limit}, false)"
