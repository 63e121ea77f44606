"""Two readings, with only the key ranges that differ fetched."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from workbench.connectors.contract import Scan
from workbench.connectors.databases.remote import RemoteReading
from workbench.engine.session import Session
from workbench.explain.remote.checksums import Checksums, can_checksum, range_count
from workbench.explain.remote.rebuilding import can_rebuild, rebuilt
from workbench.explain.twins import BOTH, Twin, Which

Place = RemoteReading | Scan
"""Rows in another engine, or rows that are here."""


@dataclass(frozen=True)
class Narrowed:
    old: Scan
    new: Scan
    unseen: int = 0
    """The equal rows that each side leaves out."""
    notes: Sequence[str] = ()


def narrow(
    session: Session, old: Place, new: Place, key: Sequence[Twin], compared: Sequence[Twin], fewest: int
) -> Narrowed | None:
    """None where it is better to fetch everything: under `fewest` rows, or if most ranges differ."""
    places: dict[Which, Place] = {"old": old, "new": new}
    there = {which: place for which, place in places.items() if isinstance(place, RemoteReading)}
    here = {which: place for which, place in places.items() if isinstance(place, Scan)}
    if not there or not compared or not can_checksum(key or compared, compared):
        return None
    scans = {**here, **{which: reading.scan for which, reading in there.items()}}

    def ask(which: Which, sql: str) -> list[tuple[Any, ...]]:
        return there[which].ask(sql, few_groups=True) if which in there else session.rows(sql)

    nearest = next(iter(scans))
    ((rows,),) = ask(nearest, f"select count(*) from {scans[nearest].relation} as side")
    if rows < fewest:
        return None
    sums = {which: Checksums(scans[which], which, key or compared, range_count(rows)) for which in BOTH}
    remote = next(iter(there))
    whole = bool(here) and can_rebuild(scans[remote], remote, compared)

    def totals(which: Which) -> dict[int, tuple[int, int]]:
        return {
            int(at): (count, int(total)) for at, count, total in ask(which, sums[which].of_ranges(compared))
        }

    found = _side_by_side(session, totals, here, there)
    every = found["old"].keys() | found["new"].keys()
    unequal = {at for at in every if found["old"].get(at) != found["new"].get(at)}
    if key and not whole:
        # A key that repeats alike on both sides is still a finding.
        unequal |= {int(at) for (at,) in ask(nearest, sums[nearest].ranges_with_repeats())}
    if len(unequal) > max(len(every) // 2, 100):
        return None

    parts: dict[Which, Scan] = {}
    for which in BOTH:
        within = sums[which].within(sorted(unequal))
        parts[which] = (
            there[which].fetch(within)
            if which in there
            else Scan(
                session.keep(f"select * from {here[which].relation} where {within}"), here[which].columns
            )
        )
        # Spark has no snapshot, and a query may give other rows each time.
        if session.count(parts[which].relation) != sum(found[which].get(at, (0, 0))[0] for at in unequal):
            return None
    note = _note(
        there, [session.count(parts[which].relation) for which in there], [found[which] for which in there]
    )
    if whole:
        copy = rebuilt(
            session, here[nearest], parts[nearest], parts[remote], remote, key or compared, compared
        )
        there[remote].loaded = scans[remote] = copy
        return Narrowed(scans["old"], scans["new"], 0, [note])
    return Narrowed(parts["old"], parts["new"], sum(found["old"][at][0] for at in every - unequal), [note])


Totals = dict[int, tuple[int, int]]


def _side_by_side(
    session: Session,
    totals: Callable[[Which], Totals],
    here: dict[Which, Scan],
    there: dict[Which, RemoteReading],
) -> dict[Which, Totals]:
    """DuckDB works while the other engine does."""
    with ThreadPoolExecutor(1) as beside:
        local = {which: beside.submit(totals, which) for which in here}
        try:
            return {which: totals(which) for which in there} | {w: each.result() for w, each in local.items()}
        except BaseException:
            session.connection.interrupt()
            raise


def _note(there: dict[Which, RemoteReading], fetched: Sequence[int], found: Sequence[Totals]) -> str:
    engines = " and ".join(dict.fromkeys(reading.title for reading in there.values()))
    held = sum(count for totals in found for count, _ in totals.values())
    return (
        f"Checksums of key ranges were compared in {engines}; {sum(fetched):,} of {held:,} rows were fetched."
    )
