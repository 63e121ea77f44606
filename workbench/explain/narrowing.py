"""Finds, by hashes, every row of every key that may differ, so that only those are compared in full."""

from workbench.engine.quoting import identifier
from workbench.explain.buckets import suspect_rows
from workbench.explain.sides import Sides
from workbench.explain.twins import BOTH, Which, stored

KEY_HASH = "_key_hash"

MANY_ROWS = 200_000


def narrowed(sides: Sides, with_repeats: bool) -> dict[Which, str]:
    """A table for each side. `with_repeats` adds the keys that repeat, even if they do so alike on both."""
    session = sides.session
    is_large = min(sides.old.count, sides.new.count) > MANY_ROWS
    known = {which: sides.side(which).suspects for which in BOTH} if sides.old.suspects else {}
    working = suspect_rows(sides, with_repeats) if is_large and not known else {}
    relations = known or working or {which: sides.side(which).relation for which in BOTH}
    hashes = " union all ".join(
        f"select {sides.key_hash(which)} as key, {sides.row_hash(which)}::hugeint as hash, {sign} as sign "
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
    session.drop(keys, *working.values())
    return tables
