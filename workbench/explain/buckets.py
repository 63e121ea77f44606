"""For large sides: sums of hashes in a fixed array, which need one scan and little memory, unlike a join."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from workbench.engine.quoting import identifier
from workbench.engine.session import Session, translated_errors
from workbench.explain.sides import Sides
from workbench.explain.twins import BOTH, Which

_BUCKETS = 2**16
_MOST_BUCKETS = 2**20
_ROWS_TRIED = 20_000


def suspect_rows(sides: Sides, with_repeats: bool) -> dict[Which, str]:
    """For each side, a table of the rows in unequal buckets. Nothing, if most buckets are unequal."""
    session, bucket = sides.session, _bucketing(sides)
    session.execute(f"set perfect_ht_threshold = {_BUCKETS.bit_length()}")
    totals = " union all ".join(
        f"select {bucket[which]} as bucket, count(*) as n, sum({sides.row_hash(which)}) as hash "
        f"from {sides.side(which).relation} group by all"
        for which in BOTH
    )
    with ThreadPoolExecutor(1) as beside:
        # A key that repeats only on the new side makes its bucket unequal anyway.
        old = sides.old.relation, sides.key_hash("old"), bucket["old"]
        repeats = beside.submit(buckets_with_repeats, key_hashes(session, *old)) if with_repeats else None
        found = session.rows(f"select bucket, n from ({totals}) group by bucket, n, hash having count(*) = 1")
        unequal = {number for number, _ in found} | (repeats.result() if repeats else set())
    if 2 * sum(count for _, count in found) > sides.old.count + sides.new.count:
        return {}
    # Unlike IN, this test is pushed into the scan, which then skips the rows between.
    bits = bytearray(b"0" * _BUCKETS)
    for number in unequal:
        bits[number] = ord("1")
    return {
        which: session.keep(
            f"select * from {sides.side(which).relation} "
            f"where {bool(unequal)} and get_bit('{bits.decode()}'::bit, {bucket[which]}) = 1"
        )
        for which in BOTH
    }


def _bucketing(sides: Sides) -> dict[Which, str]:
    """Tables are often stored in the order of a number in their key, so neighbours share a bucket."""
    mask = f"& {_BUCKETS - 1})::usmallint"
    tried = f"(from {sides.old.relation} limit {_ROWS_TRIED})"
    shift = min((sides.old.count // _BUCKETS).bit_length(), 7)
    for twin in sides.key:
        if {twin.old.type, twin.new.type} <= {"INTEGER", "BIGINT"}:
            runs = {
                which: f"(coalesce({identifier(twin.column(which).name)}, 0) >> {shift} {mask}"
                for which in BOTH
            }
            if sides.session.value(f"select count(distinct {runs['old']}) * 200 >= count(*) from {tried}"):
                return runs
    return {which: f"({sides.key_hash(which)} {mask}" for which in BOTH}


def key_hashes(session: Session, relation: str, key_hash: str, bucket: str) -> Any:
    """An array in which each ends in its bucket."""
    query = (
        f"select ({key_hash} & ~{_MOST_BUCKETS - 1}::ubigint) | ({bucket})::ubigint as key from {relation}"
    )
    with translated_errors():
        return session.connection.execute(query).fetchnumpy()["key"]


def buckets_with_repeats(hashes: Any) -> set[int]:
    """Sorting is five times as fast as DuckDB's count(distinct)."""
    hashes.sort()
    return set((hashes[1:][hashes[1:] == hashes[:-1]] % _MOST_BUCKETS).tolist())
