"""Two sets of rows, with only the key ranges that differ fetched."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from workbench.connectors.contract import Scan
from workbench.connectors.databases.remote import RemoteReading
from workbench.engine.session import Session
from workbench.explain.buckets import buckets_with_repeats, key_hashes
from workbench.explain.remote.checksums import Checksums, can_checksum, range_count
from workbench.explain.remote.rebuilding import can_rebuild, rebuilt
from workbench.explain.twins import BOTH, Twin, Which, hash_of

Place = RemoteReading | Scan
"""Rows in another engine, or rows that are here."""
Totals = dict[int, tuple[int, ...]]
"""For each range, its count of rows and then its checksums."""


@dataclass(frozen=True)
class Narrowed:
    old: Scan
    new: Scan
    unseen: int = 0
    """The equal rows that each side leaves out."""
    notes: Sequence[str] = ()
    suspects: Mapping[Which, str] = field(default_factory=dict)
    """Where no row is left out: tables of those that may differ."""
    counts: Mapping[Which, int] = field(default_factory=dict)


class Ranges:
    def __init__(
        self, session: Session, old: Place, new: Place, key: Sequence[Twin], compared: Sequence[Twin]
    ):
        self._session, self._keyed, self._key, self._compared = session, bool(key), key or compared, compared
        places: dict[Which, Place] = {"old": old, "new": new}
        self._there = {which: place for which, place in places.items() if isinstance(place, RemoteReading)}
        self._here = {which: place for which, place in places.items() if isinstance(place, Scan)}
        self._scans = {**self._here, **{which: reading.scan for which, reading in self._there.items()}}
        self._nearest = next(iter(self._scans))

    def narrowed(self, fewest: int) -> Narrowed | None:
        """None where it is better to fetch everything: under `fewest` rows, or if most ranges differ."""
        if not self._there or not self._compared or not can_checksum(self._key, self._compared):
            return None
        ((rows,),) = self._ask(
            self._nearest, f"select count(*) from {self._scans[self._nearest].relation} as side"
        )
        if rows < fewest:
            return None
        native = all(scan.dialect != "spark" for scan in self._scans.values())
        if native and self._here:
            from workbench.explain.remote.text_hash import add_text_hash

            add_text_hash(self._session)
        sums = {w: Checksums(self._scans[w], w, self._key, range_count(rows), native) for w in BOTH}
        totals, unequal = self._compare(sums)
        every = totals["old"].keys() | totals["new"].keys()
        unequal |= {at for at in every if totals["old"].get(at) != totals["new"].get(at)}
        if len(unequal) > max(len(every) // 2, 100):
            return None
        parts = {which: self._fetch(which, sums[which].within(sorted(unequal))) for which in BOTH}
        held = {which: sum(each[0] for each in totals[which].values()) for which in BOTH}
        equal = sum(totals["old"][at][0] for at in every - unequal)
        # Spark has no snapshot, and a query may give other rows each time.
        if any(self._session.count(parts[which].relation) != held[which] - equal for which in BOTH):
            return None
        return self._result(parts, held, equal)

    def _ask(self, which: Which, sql: str) -> list[tuple[Any, ...]]:
        if which in self._there:
            return self._there[which].ask(sql, few_groups=True)
        return self._session.rows(sql)

    def _compare(self, sums: Mapping[Which, Checksums]) -> tuple[dict[Which, Totals], set[int]]:
        """Both sides' totals, and the ranges where a key repeats, which is a finding even if both agree."""
        repeating: set[int] = set()

        def totals(which: Which) -> Totals:
            if self._keyed and which == self._nearest:
                repeating.update(self._with_repeats(which, sums[which]))
            return {row[0]: row[1:] for row in self._ask(which, sums[which].of_ranges(self._compared))}

        # DuckDB works while the other engine does.
        with ThreadPoolExecutor(1) as beside:
            local = {which: beside.submit(totals, which) for which in self._here}
            try:
                found = {which: totals(which) for which in self._there}
                return found | {which: each.result() for which, each in local.items()}, repeating
            except BaseException:
                self._session.connection.interrupt()
                raise

    def _with_repeats(self, which: Which, sums: Checksums) -> set[int]:
        if which in self._there:
            return {at for (at,) in self._ask(which, sums.ranges_with_repeats())}
        key = hash_of(twin.hashed(which) for twin in self._key)
        return buckets_with_repeats(key_hashes(self._session, self._here[which].relation, key, sums.range))

    def _fetch(self, which: Which, condition: str) -> Scan:
        if which in self._there:
            return self._there[which].fetch(condition)
        scan = self._here[which]
        return Scan(self._session.keep(f"select * from {scan.relation} where {condition}"), scan.columns)

    def _result(self, parts: Mapping[Which, Scan], held: Mapping[Which, int], equal: int) -> Narrowed:
        engines = " and ".join(dict.fromkeys(reading.title for reading in self._there.values()))
        rows = sum(held[which] for which in self._there)
        fetched = rows - equal * len(self._there)
        notes = [
            f"Checksums of key ranges were compared in {engines}; {fetched:,} of {rows:,} rows were fetched."
        ]
        local, remote = self._nearest, next(iter(self._there))
        if not self._here or not can_rebuild(self._scans[remote], remote, self._compared):
            return Narrowed(parts["old"], parts["new"], equal, notes)
        whole = {local: self._here[local]}
        whole[remote], part = rebuilt(
            self._session, whole[local], parts[local], parts[remote], remote, self._key, self._compared
        )
        self._there[remote].loaded = whole[remote]
        return Narrowed(
            whole["old"], whole["new"], 0, notes, {local: parts[local].relation, remote: part}, held
        )
