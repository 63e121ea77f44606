"""The rows on one side of a stage, and how their columns correspond to those on the other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from workbench.engine.quoting import identifier, literal
from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.explain.diff.column_pairs import ColumnPair, count_distinct, folded, namesakes
from workbench.explain.diff.sides import BRANCH, Side, Sides

_ROWS_TRIED = 20_000


@dataclass(frozen=True)
class StageRows:
    name: str
    side: Side
    tracked: Sequence[str | None]
    """The folded name of each track's column."""

    @cached_property
    def columns(self) -> Mapping[str, Column]:
        return {folded(column.name): column for column in self.side.columns}


def stacked(session: Session, parts: Sequence[StageRows]) -> StageRows:
    """The columns that all have. A tracked column takes the name that it has in the first."""
    first = parts[0]
    if len(parts) == 1:
        return first
    named = [
        {
            **part.columns,
            **{
                to: part.columns[own]
                for to, own in zip(first.tracked, part.tracked, strict=True)
                if to and own
            },
        }
        for part in parts
    ]
    common = [name for name in first.columns if all(name in columns for columns in named)]
    selects = (
        "select "
        + "".join(
            f"{identifier(columns[each].name)} as {identifier(first.columns[each].name)}, " for each in common
        )
        + f"{literal(part.name)} as {BRANCH} from {part.side.relation}"
        for part, columns in zip(parts, named, strict=True)
    )
    relation = f"({' union all '.join(selects)})"
    side = Side(relation, session.columns(relation), sum(part.side.count for part in parts))
    side = replace(side, totals=first.side.totals)
    return StageRows(first.name, side, [name if name in common else None for name in first.tracked])


def track_column_pairs(old: StageRows, new: StageRows) -> list[ColumnPair | None]:
    return [
        ColumnPair(old.columns[earlier], new.columns[later]) if earlier and later else None
        for earlier, later in zip(old.tracked, new.tracked, strict=True)
    ]


def stage_sides(
    session: Session,
    old: StageRows,
    new: StageRows,
    renames: Mapping[str, str | None],
    keys: Sequence[Sequence[str]],
) -> Sides:
    """The key is the first of `keys` that both have, or else whole rows.

    `renames` gives old names by new ones, and None for a column that only shares its name with an old one.
    """
    watched = list(dict.fromkeys(filter(None, track_column_pairs(old, new))))
    renamed = [
        ColumnPair(old.columns[earlier], new.columns[later])
        for later, earlier in renames.items()
        if earlier and later in new.columns and earlier in old.columns
    ]
    by_old, taken = {pair.old: pair for pair in watched}, {pair.new for pair in watched}
    alike = namesakes(
        old.side.columns, [column for name, column in new.columns.items() if renames.get(name, name)]
    )
    for pair in (*renamed, *alike):
        if pair.name != BRANCH and pair.old not in by_old and pair.new not in taken:
            by_old[pair.old] = pair
            taken.add(pair.new)
    shared = list(dict.fromkeys([*(by_old[each] for each in old.side.columns if each in by_old), *watched]))
    named = {folded(pair[which].name): pair for which in ("new", "old") for pair in shared}
    usable = ([named[name] for name in key] for key in keys if key and named.keys() >= set(key))
    key = next((key for key in usable if _identifies(session, old.side, key, shared)), shared)
    return Sides(old.side, new.side, session, shared, key, watched)


def _identifies(
    session: Session, side: Side, key: Sequence[ColumnPair], shared: Sequence[ColumnPair]
) -> bool:
    """A key declared for totals by region does not identify the orders that went into them."""
    tried = f"(from {side.relation} limit {_ROWS_TRIED})"
    return any(
        session.value(f"select 3 * {count_distinct(key, 'old')} >= {rows} from {tried}")
        for rows in ("count(*)", count_distinct(shared, "old"))
    )
