"""Two sets of rows, with only the key ranges that differ fetched."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from workbench.connectors.contract import Scan
from workbench.connectors.databases.read.remote import RemoteReading
from workbench.engine.session import Session
from workbench.errors import WorkbenchError
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, Which
from workbench.explain.diff.remote.checksums import Checksums
from workbench.explain.diff.remote.counts import counted_in_cluster
from workbench.explain.diff.remote.local_copy import can_rebuild, rebuilt
from workbench.explain.diff.sides import Totals
from workbench.explain.diff.words import listed

Rows = RemoteReading | Scan
"""Rows in another engine, or rows that are here."""
Sums = dict[int, tuple[int, int]]
"""For each range, its count of rows and its checksum."""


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
    totals: Totals | None = None
    """Set if only a part of the rows that differ was fetched. `counts` are then of the whole sides."""


class Ranges:
    def __init__(
        self,
        session: Session,
        old: Rows,
        new: Rows,
        key: Sequence[ColumnPair],
        compared: Sequence[ColumnPair],
        summed: Sequence[ColumnPair] = (),
    ):
        """`compared` includes the key, and the columns that a rule has `summed`."""
        self._summed = summed
        self._session, self._keyed, self._key, self._compared = session, bool(key), key or compared, compared
        sides: dict[Which, Rows] = {"old": old, "new": new}
        self._there = {which: rows for which, rows in sides.items() if isinstance(rows, RemoteReading)}
        self._here = {which: rows for which, rows in sides.items() if isinstance(rows, Scan)}
        self._scans = {**self._here, **{which: reading.scan for which, reading in self._there.items()}}
        self._nearest = next(iter(self._scans))

    def narrowed(self, fewest: int, may_rebuild: bool = True) -> Narrowed | None:
        """None where it is better to fetch everything: under `fewest` rows, or if most ranges differ."""
        if not self._there or not self._compared or (self._size < fewest and not self._cluster):
            return None
        checksums = {x: Checksums(self._scans[x], x, self._key, self._compared, self._size) for x in BOTH}
        sums, unequal = self._compare(checksums)
        every = sums["old"].keys() | sums["new"].keys()
        unequal |= {at for at in every if sums["old"].get(at) != sums["new"].get(at)}
        held = {which: sum(count for count, _ in sums[which].values()) for which in BOTH}
        equal = sum(sums["old"][at][0] for at in every - unequal)
        if self._cluster and max(held.values()) - equal > (self._cluster.most_rows or 0):
            return self._part(self._cluster, checksums, sums, unequal, held)
        if len(unequal) > max(len(every) // 2, 100) and not self._cluster:
            return None
        parts = {which: self._fetch(which, checksums[which].within(sorted(unequal))) for which in BOTH}
        # Spark has no snapshot, and a query may give other rows each time.
        if any(self._session.count(parts[which].relation) != held[which] - equal for which in BOTH):
            if self._cluster:
                raise WorkbenchError(
                    f"{self._cluster.title} gave other rows the second time. Call cache() on the frame."
                )
            return None
        return self._result(parts, held, equal, may_rebuild)

    @cached_property
    def _cluster(self) -> RemoteReading | None:
        """A side that must not be fetched whole."""
        return next((reading for reading in self._there.values() if reading.is_too_large()), None)

    @cached_property
    def _size(self) -> int:
        """The rows of the side that is quicker to count, or of one in a cluster."""
        if self._cluster or not self._here:
            return (self._cluster or self._there[self._nearest]).size
        return self._session.count(self._scans[self._nearest].relation)

    def _part(
        self,
        cluster: RemoteReading,
        checksums: Mapping[Which, Checksums],
        sums: Mapping[Which, Sums],
        unequal: set[int],
        held: Mapping[Which, int],
    ) -> Narrowed:
        """The cluster counts the differences, and as many ranges are fetched as may be."""
        sides: dict[Which, Rows] = {**self._here, **self._there}
        key = self._key if self._keyed else ()
        totals, telling = counted_in_cluster(cluster, sides, key, self._compared, self._size, self._summed)
        chosen, room = [], cluster.most_rows or 0
        for at in dict.fromkeys([*telling, *sorted(unequal)]):
            if (rows := max(sums[which].get(at, (0, 0))[0] for which in BOTH)) <= room:
                chosen.append(at)
                room -= rows
        parts = {}
        for which in BOTH:
            if (reading := self._there.get(which)) and reading.loaded:  # It had to be sent to the cluster.
                self._here[which] = self._there.pop(which).loaded or reading.scan
                own = Checksums(self._here[which], which, self._key, self._compared, self._size)
                checksums = {**checksums, which: own}
            parts[which] = self._fetch(which, checksums[which].within(chosen))
        fetched = sum(self._session.count(parts[which].relation) for which in self._there)
        notes = [
            f"Too many rows differ to fetch them all. The counts are whole, from {cluster.title}; the rows "
            f"shown are among the {fetched:,} of {sum(held[x] for x in self._there):,} that were fetched."
        ]
        if unlike := [x.name for x in totals.by_column if "text" in x.kinds and len(x.kinds) > 1]:
            notes.append(
                f"{listed(unlike)}: text on one side only, and so counted as changed unless written alike."
            )
        return Narrowed(parts["old"], parts["new"], 0, notes, counts=held, totals=totals)

    def _compare(self, checksums: Mapping[Which, Checksums]) -> tuple[dict[Which, Sums], set[int]]:
        """Both sides' totals, and the ranges where a key repeats, which is a finding even if both agree."""
        # DuckDB works while the other engine does.
        with ThreadPoolExecutor(1) as beside:
            local = {which: beside.submit(self._totals, which, checksums[which]) for which in self._here}
            try:
                found = {which: self._totals(which, checksums[which]) for which in self._there}
                found |= {which: each.result() for which, each in local.items()}
            except BaseException:
                self._session.connection.interrupt()
                raise
        return {which: found[which][0] for which in BOTH}, found[self._nearest][1]

    def _totals(self, which: Which, checksums: Checksums) -> tuple[Sums, set[int]]:
        """One side is searched for repeated keys. Any that only the other has make their range unequal."""
        seeks_repeats = self._keyed and which == self._nearest
        rows = self._ask(which, checksums.of_ranges())
        repeats = self._ask(which, checksums.ranges_with_repeats()) if seeks_repeats else []
        return {at: (count, int(checksum)) for at, count, checksum in rows}, {at for (at,) in repeats}

    def _ask(self, which: Which, sql: str) -> list[tuple[Any, ...]]:
        if which in self._there:
            return self._there[which].summarize(sql, self._size)
        return self._session.rows(sql)

    def _fetch(self, which: Which, condition: str) -> Scan:
        if which in self._there:
            return self._there[which].fetch(condition)
        scan = self._here[which]
        return Scan(self._session.keep(f"select * from {scan.relation} where {condition}"), scan.columns)

    def _result(
        self, parts: Mapping[Which, Scan], held: Mapping[Which, int], equal: int, may_rebuild: bool
    ) -> Narrowed:
        engines = " and ".join(dict.fromkeys(reading.title for reading in self._there.values()))
        rows = sum(held[which] for which in self._there)
        fetched = rows - equal * len(self._there)
        notes = [
            f"Checksums of key ranges were compared in {engines}; {fetched:,} of {rows:,} rows were fetched."
        ]
        local, remote = self._nearest, next(iter(self._there))
        if not (self._here and may_rebuild) or not can_rebuild(self._scans[remote], remote, self._compared):
            return Narrowed(parts["old"], parts["new"], equal, notes)
        whole = {local: self._here[local]}
        whole[remote], part = rebuilt(
            self._session, whole[local], parts[local], parts[remote], remote, self._key, self._compared
        )
        self._there[remote].loaded = whole[remote]
        return Narrowed(
            whole["old"], whole["new"], 0, notes, {local: parts[local].relation, remote: part}, held
        )
