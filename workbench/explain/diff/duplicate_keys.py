"""Numbers the rows of each key that repeats, so that a row and its best counterpart get the same number."""

from collections.abc import Callable, Iterable

from workbench.explain.diff.column_pairs import BOTH, ColumnPair, Which, hash_of
from workbench.explain.diff.hash_filter import KEY_HASH, SuspectKeys
from workbench.explain.diff.sides import Sides

_NO_REPEATS = "select false as is_new, 0 as place, false as on_both, false as is_copy, 1 as slot where false"

# Most often a key's rows are mere copies. Numbering those takes a tenth of the time.
_SLOTS_OF_COPIES = """
    select is_new, place, on_both, on_both as is_copy,
        row_number() over (partition by key_hash, is_new order by place) as slot
    from repeated join contents using (key_hash) where are_copies"""

# Rows that agree in the watched columns come first, and of those the ones that agree in all.
_SLOTS_OF_OTHERS = """
    with counted as (
        select *,
            count_if(is_new) over of_key > 0 and count_if(not is_new) over of_key > 0 as on_both,
            least(count_if(is_new) over alike, count_if(not is_new) over alike) as matches,
            min(is_new) over identical <> max(is_new) over identical as is_copy
        from ({described})
        window of_key as (partition by key), alike as (partition by key, watched),
            identical as (partition by key, watched, rest)
    ), matched as (
        select *, row_number() over (
            partition by key, watched, is_new order by is_copy desc, place
        ) <= matches as is_matched from counted
    )
    select is_new, place, on_both, is_copy, row_number() over (
        partition by key, is_new order by is_matched desc, if(is_matched, watched, rest), place
    ) as slot from matched"""


def slots(sides: Sides, found: SuspectKeys) -> str:
    """A query. A row is known by `is_new` and its `place` in its table.

    `on_both` says that both sides have its key, and `is_copy` that the other side has the very same row.
    """
    repeated_keys = f"select key from {found.keys} where greatest(old, new) > 1"
    # The whole query takes seconds to plan for a wide table.
    if not sides.session.has_rows(f"({repeated_keys})"):
        return _NO_REPEATS
    watched = set(sides.watched)
    unwatched = [pair for pair in sides.shared if pair not in watched]

    def hashed(which: Which, column_pairs: Iterable[ColumnPair]) -> str:
        return hash_of(pair.hashed(which, pair.stored(which)) for pair in column_pairs)

    def of_both(cells: Callable[[Which], str], keys: str) -> str:
        return " union all ".join(
            f"select {which == 'new'} as is_new, rowid as place, {cells(which)} "
            f"from {found.rows[which]} where {KEY_HASH} in ({keys})"
            for which in BOTH
        )

    # In reverse, so that two keys which happen to share a hash do not share this one too.
    repeated = of_both(
        lambda which: f"{KEY_HASH} as key_hash, {hashed(which, reversed(sides.shared))} as content",
        repeated_keys,
    )
    described = of_both(
        lambda which: (
            f"row({', '.join(sides.stored_key(which))}) as key, "
            f"{hashed(which, sides.values)} as watched, {hashed(which, unwatched)} as rest"
        ),
        "select key_hash from contents where not are_copies",
    )
    return f"""
        with repeated as materialized ({repeated}), contents as materialized (
            select key_hash, min(is_new) <> max(is_new) as on_both, min(content) = max(content) as are_copies
            from repeated group by key_hash
        )
        ({_SLOTS_OF_COPIES}) union all ({_SLOTS_OF_OTHERS.format(described=described)})"""
