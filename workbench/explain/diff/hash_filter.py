"""Finds, by hashes, every row of every key that may differ, so that only those are compared in full."""

from collections.abc import Mapping
from typing import NamedTuple

from workbench.engine.quoting import identifier
from workbench.explain.diff.column_pairs import BOTH, Which, stored
from workbench.explain.diff.sides import Sides

KEY_HASH = "_key_hash"


class SuspectKeys(NamedTuple):
    rows: dict[Which, str]
    """A table for each side, with KEY_HASH and the side's columns under their `stored` names."""
    keys: str
    """A table of the keys' hashes. `old` and `new` count their rows."""


def suspect_keys(sides: Sides, relations: Mapping[Which, str], with_repeats: bool) -> SuspectKeys | None:
    """None if no key differs. `with_repeats` adds the keys that repeat alike on both sides."""
    session = sides.session
    hashes = " union all ".join(
        f"select {sides.key_hash(which)} as key, {sides.row_hash(which)}::hugeint as hash, {sign} as sign "
        f"from {relations[which]}"
        for which, sign in zip(BOTH, (1, -1), strict=True)
    )
    repeats = "count(*) > 2" if with_repeats else "false"
    keys = session.keep(
        "select key, (count(*) + sum(sign)::bigint) // 2 as old, count(*) - old as new "
        f"from ({hashes}) group by key having sum(sign) <> 0 or sum(sign * hash) <> 0 or {repeats}"
    )
    ((old, new),) = session.rows(f"select sum(old), sum(new) from {keys}")
    if old is None:
        return None
    wanted = dict(zip(BOTH, (old, new), strict=True))
    return SuspectKeys({x: _rows_of(keys, sides, x, relations[x], wanted[x]) for x in BOTH}, keys)


def _rows_of(keys: str, sides: Sides, which: Which, relation: str, wanted: int) -> str:
    side, key = sides[which], sides.key_hash(which)
    cells = ", ".join(f"{identifier(each.name)} as {stored(which, each.name)}" for each in side.columns)
    query = f"select {key} as {KEY_HASH}, {cells} from {relation}"
    if not wanted:
        query += " limit 0"
    elif wanted < side.count:
        query += f" where {key} in (select key from {keys} where {which} > 0)"
    return sides.session.keep(query)
