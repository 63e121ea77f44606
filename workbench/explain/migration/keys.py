"""Finds a key for a table that declares none."""

from collections.abc import Sequence
from itertools import combinations
from math import prod

from workbench.connectors.contract import Reading
from workbench.connectors.databases.read.remote import remote_of
from workbench.engine.quoting import identifier
from workbench.engine.types import Column

_ROWS_TRIED = 20_000
_FIRST_COLUMNS, _MOST_COLUMNS, _LONGEST_KEY = 5, 8, 3
_KEY_ENDINGS = ("id", "key", "code", "no", "nr", "number")


def found_key(reading: Reading, names: Sequence[str]) -> tuple[str, ...]:
    """Of these columns, the set that is unique in the first rows and has the fewest combinations."""
    session, remote = reading.context.session, remote_of(reading)
    relation = remote.fetch(limit=_ROWS_TRIED).relation if remote else reading.load()
    columns = [
        column
        for at, column in enumerate(each for each in reading.columns() if each.name in names)
        if _may_identify(column) and (at < _FIRST_COLUMNS or column.name.casefold().endswith(_KEY_ENDINGS))
    ][:_MOST_COLUMNS]
    if not columns:
        return ()
    # As numbers, sets of a few thousand are quicker to try here than by a query each.
    hashes = ", ".join(f"hash({identifier(each.name)})" for each in columns)
    rows = session.rows(f"select {hashes} from {relation} limit {_ROWS_TRIED}")
    values = list(zip(*dict.fromkeys(rows), strict=True))
    distinct = [len(set(each)) for each in values]
    choices = (x for size in range(1, _LONGEST_KEY + 1) for x in combinations(range(len(values)), size))
    # The first column is nearly always part of the key, even if a name happens to be unique too.
    for choice in sorted(choices, key=lambda x: (x[0], len(x) > 1, prod(distinct[at] for at in x))):
        has_room = prod(distinct[at] for at in choice) >= len(values[0])
        if has_room and len(set(zip(*(values[at] for at in choice), strict=True))) == len(values[0]):
            return tuple(columns[at].name for at in choice)
    return ()


def _may_identify(column: Column) -> bool:
    return column.kind not in ("float", "other", "boolean") and not (
        column.kind == "decimal" and column.scale
    )
