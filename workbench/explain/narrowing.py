"""Finds, by hashes, every row of every key that may differ, so that only those are compared in full."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from workbench.engine.quoting import identifier
from workbench.engine.session import translated_errors
from workbench.explain.sides import Sides
from workbench.explain.twins import BOTH, Which, stored

KEY_HASH = "_key_hash"
_BUCKETS = 2**16
MANY_ROWS = 200_000


def narrowed(sides: Sides, with_repeats: bool) -> dict[Which, str]:
    """A table for each side. `with_repeats` adds the keys that repeat, even if they do so alike on both."""
    session = sides.session
    relations = {which: sides.side(which).relation for which in BOTH}
    working = []
    if min(sides.old.count, sides.new.count) > MANY_ROWS:
        buckets = _unequal_buckets(sides, with_repeats)
        if len(buckets) < _BUCKETS // 2:
            listed = f"(select unnest(string_split('{','.join(map(str, buckets))}', ','))::usmallint)"
            for which in BOTH:
                test = f"{_bucket(sides, which)} in {listed}" if buckets else "false"
                relations[which] = session.keep(f"select * from {relations[which]} where {test}")
            working = list(relations.values())
    hashes = " union all ".join(
        f"select {sides.key_hash(which)} as key, {_summable(sides, which)} as hash, {sign} as sign "
        f"from {relations[which]}"
        for which, sign in zip(BOTH, (1, -1), strict=True)
    )
    keys = session.keep(
        f"select key from ({hashes}) group by key "
        f"having sum(sign) <> 0 or sum(sign * hash) <> 0{' or count(*) > 2' * with_repeats}"
    )
    tables = {}
    for which in BOTH:
        names = [column.name for column in sides.side(which).columns]
        cells = ", ".join(f"{identifier(name)} as {stored(which, name)}" for name in names)
        tables[which] = session.keep(
            f"select {sides.key_hash(which)} as {KEY_HASH}, {cells} from {relations[which]} "
            f"where {sides.key_hash(which)} in (from {keys})"
        )
    session.drop(keys, *working)
    return tables


def _bucket(sides: Sides, which: Which) -> str:
    return f"({sides.key_hash(which)} & {_BUCKETS - 1})::usmallint"


def _summable(sides: Sides, which: Which) -> str:
    return f"({sides.row_hash(which)} >> 1)::bigint"


def _unequal_buckets(sides: Sides, with_repeats: bool) -> set[int]:
    """Summing into a fixed array takes one scan of each side and almost no memory, unlike a join."""
    session = sides.session
    session.execute(f"set perfect_ht_threshold = {_BUCKETS.bit_length()}")
    totals = [
        f"select {_bucket(sides, which)} as bucket, count(*) as n, sum({_summable(sides, which)}) as hash "
        f"from {sides.side(which).relation} group by all"
        for which in BOTH
    ]
    with ThreadPoolExecutor(1) as beside:
        # A key that repeats only on the new side makes its bucket unequal anyway.
        repeats = beside.submit(_repeating_buckets, _key_hashes(sides)) if with_repeats else None
        unequal = session.rows(
            f"select bucket from ({' union all '.join(totals)}) group by bucket, n, hash having count(*) = 1"
        )
        return {bucket for (bucket,) in unequal} | (repeats.result() if repeats else set())


def _key_hashes(sides: Sides) -> Any:
    query = f"select {sides.key_hash('old')} as key from {sides.old.relation}"
    with translated_errors():
        return sides.session.connection.execute(query).fetchnumpy()["key"]


def _repeating_buckets(hashes: Any) -> set[int]:
    """Sorting is five times as fast as DuckDB's count(distinct)."""
    hashes.sort()
    return set((hashes[1:][hashes[1:] == hashes[:-1]] % _BUCKETS).tolist())
