"""Where rows seem to be both lost and added, looks for the columns by which they are the same rows."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.engine.quoting import identifier
from workbench.explain.diff.column_pairs import ColumnPair, hash_of
from workbench.explain.diff.row_pairs import KIND, RowPairs
from workbench.explain.diff.sides import POSITION, Side

_ROWS_TRIED = 2_000
_MOST_TRIED = 20
_NEARLY_ALL = 0.9


def paired_by_better_key(pairing: RowPairs) -> RowPairs:
    """The same pairing, unless another key leaves fewer rows without a counterpart."""
    if not pairing.has_lost_and_added or len(pairing.sides.shared) < 2:
        return pairing
    shared = pairing.sides.shared
    key = _best(pairing, [[pair] for pair in shared], alone=True)
    key = key or _best(pairing, _keys_of_several(pairing), alone=False)
    if not key:
        return pairing
    again = pairing.by_key(key)
    return again if again.counts["lost"] < pairing.counts["lost"] else pairing


def paired_without_key(pairing: RowPairs) -> RowPairs:
    """The same pairing, unless the key was given out anew and so pairs rows that have nothing in common."""
    sides = pairing.sides
    rest = [pair for pair in sides.shared if pair not in sides.key]
    unwatched = [pair for pair in rest if pair not in sides.watched][:_MOST_TRIED]
    if not unwatched or pairing.counts["changed"] < 2:
        return pairing
    differing = " + ".join(f"({pair.differs()})::int" for pair in unwatched)
    changed = f"(from {pairing.table} where {KIND} = 'changed' limit {_ROWS_TRIED})"
    if 2 * pairing.session.value(f"select avg({differing}) from {changed}") <= len(unwatched):
        return pairing
    again = RowPairs(replace(sides, shared=rest, key=rest, watched=[x for x in sides.watched if x in rest]))
    return again if 2 * again.counts["added"] < pairing.counts["changed"] else pairing


def paired_by_position(pairing: RowPairs) -> RowPairs:
    """The last resort, for sides of equal length: the same pairing, unless the rows are in the same order."""
    sides, lost = pairing.sides, pairing.counts["lost"]
    if not pairing.has_lost_and_added or sides.old.count != sides.new.count:
        return pairing
    old, new = (
        Side(
            f"(select row_number() over () as {POSITION.name}, * from {side.relation})",
            [POSITION, *side.columns],
            side.count,
        )
        for side in (sides.old, sides.new)
    )
    key = [ColumnPair(POSITION, POSITION)]
    numbered = replace(sides, old=old, new=new, key=key, shared=[*key, *sides.shared])
    trial = RowPairs(replace(numbered, watched=sides.shared))
    in_step = len(trial.changes_by_column()) < max(len(sides.shared), 2)
    return RowPairs(numbered) if in_step and _NEARLY_ALL * trial.counts["changed"] <= lost else pairing


def _lost_and_added(pairing: RowPairs) -> tuple[str, str]:
    added = pairing.rows("new", f"{KIND} = 'added'")
    return pairing.rows("old", f"{KIND} = 'lost'"), f"(from {added} limit {_ROWS_TRIED})"


def _keys_of_several(pairing: RowPairs) -> list[list[ColumnPair]]:
    """The columns in which most added values are among the lost ones, and then all columns but one."""
    shared, (lost, added) = pairing.sides.shared, _lost_and_added(pairing)
    found = ", ".join(
        f"count_if(hash({pair.hashed('new')}) in (select hash({pair.hashed('old')}) from {lost}))"
        for pair in shared
    )
    (counts,) = pairing.session.rows(f"select {found} from {added}")
    survivors = dict(zip(shared, counts, strict=True))
    enough = _NEARLY_ALL * min(pairing.counts["lost"], pairing.counts["added"], _ROWS_TRIED)
    likely_changed = sorted(shared, key=survivors.__getitem__)[:_MOST_TRIED]
    return [
        [pair for pair in shared if survivors[pair] >= enough],
        *([pair for pair in shared if pair != left_out] for left_out in likely_changed),
    ]


def _best(pairing: RowPairs, keys: list[list[ColumnPair]], alone: bool) -> Sequence[ColumnPair]:
    """A column alone must be unique; several need only tell rows apart about as well as whole rows do."""
    sides = pairing.sides
    keys = [key for key in keys if key and key != list(sides.key)]
    hashes = ", ".join(hash_of(pair.hashed("old") for pair in key) for key in [sides.shared, *keys])
    tried = f"(select [{hashes}] as hashes from {sides.old.relation} limit {10 * _ROWS_TRIED})"
    stacked = f"(select unnest(hashes) as hash, generate_subscripts(hashes, 1) as place from {tried})"
    # One count(distinct) for each key would take far longer on a wide table.
    found = sides.session.rows(f"select count(distinct hash) from {stacked} group by place order by place")
    whole, *counts = (count for (count,) in found)
    telling = [
        key for key, count in zip(keys, counts, strict=True) if count >= whole * (1 if alone else _NEARLY_ALL)
    ]
    scores = [(_agreement(pairing, key), key) for key in telling[:_MOST_TRIED]]
    (paired, _), key = max(scores, key=lambda scored: scored[0], default=((0, 0.0), []))
    return key if paired else []


def _agreement(pairing: RowPairs, key: Sequence[ColumnPair]) -> tuple[int, float]:
    """How many of its values pair rows, and the share of their cells that agree. None, if most do not."""

    def equal(pair: ColumnPair) -> str:
        old, new = (f"lost.{identifier(pair.old.name)}", f"added.{identifier(pair.new.name)}")
        return f"({pair.comparable('old', old)} is not distinct from {pair.comparable('new', new)})"

    lost, added = _lost_and_added(pairing)
    shared = pairing.sides.shared
    values = hash_of(pair.hashed("old", f"lost.{identifier(pair.old.name)}") for pair in key)
    ((pairs, cells),) = pairing.session.rows(
        f"select count(distinct {values}), avg({' + '.join(f'{equal(pair)}::int' for pair in shared)}) "
        f"from {lost} as lost join {added} as added on {' and '.join(map(equal, key))}"
    )
    return (pairs, cells / len(shared)) if pairs and 2 * cells >= len(shared) else (0, 0.0)
