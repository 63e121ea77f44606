"""Sets each row that differs beside its counterpart, in one table."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from workbench.engine.quoting import identifier
from workbench.explain.diff.buckets import Suspects, suspect_rows
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, Which, hash_of, stored
from workbench.explain.diff.duplicate_keys import slots
from workbench.explain.diff.hash_filter import KEY_HASH, suspect_keys
from workbench.explain.diff.sides import Sides

KIND = "_workbench_kind"
"""same, changed, lost, added, or doubled: an added row whose key the old side has."""
REPEATED = "_workbench_repeated"
"""Both sides have the key, and one of them more than once."""
COPY = "_workbench_copy"
"""The key repeats, and the other side has a row that is the same in every shared column."""
KEY = "_workbench_key"
"""The key's hash."""
_CHANGED = "_workbench_changed"
"""A list with a flag for each of the sides' `values`."""
_MANY_ALIKE = 16
HAS: dict[Which, str] = {"old": f"{KIND} not in ('added', 'doubled')", "new": f"{KIND} <> 'lost'"}
"""Whether a pair has a row on this side."""


class RowPairs:
    """`table` is in the order of the key. It has all the rows of each key that it has."""

    def __init__(self, sides: Sides, with_repeats: bool = False, suspects: Suspects | None = None) -> None:
        self.sides, self.session = sides, sides.session
        self._suspects = suspects or suspect_rows(sides, with_repeats)
        relations = {which: sides[which].suspects or sides[which].relation for which in BOTH}
        found = suspect_keys(sides, self._suspects.tables if self._suspects else relations, with_repeats)
        self.counts = Counter[str]()
        self._alike = _by_types(sides.values)
        self._places = {pair: at for at, pair in enumerate(chain.from_iterable(self._alike), 1)}
        if found:
            numbers = self.session.keep(slots(sides, found))
            self.table = self.session.keep(self._pairs(found.rows, numbers))
            self.session.drop(numbers, found.keys, *found.rows.values())
            self.counts.update(
                dict(self.session.rows(f"select {KIND}, count(*) from {self.table} group by 1"))
            )
        else:
            self.table = self.session.keep(self._no_pairs())
        if self._suspects and not self.has_lost_and_added:
            self.session.drop(*self._suspects.tables.values())
            self._suspects = None

    @property
    def has_lost_and_added(self) -> bool:
        """If so, another key may show that the lost and the added rows are the same ones."""
        return bool(self.counts["lost"] and self.counts["added"])

    def by_key(self, key: Sequence[ColumnPair]) -> "RowPairs":
        """The same sides by another key. They are not scanned again if it falls in the same buckets."""
        suspects, self._suspects = self._suspects, None
        reusable = suspects and set(suspects.bucketed_by) <= set(key)
        return RowPairs(replace(self.sides, key=key), suspects=suspects if reusable else None)

    def changed(self, pair: ColumnPair) -> str:
        """A test of `table` for whether this column changed."""
        return f"({_CHANGED}[{self._places[pair]}] is true)" if pair in self._places else "false"

    def changed_beside(self, pairs: Iterable[ColumnPair]) -> str:
        """A test of `table` for whether a column other than these changed."""
        own = " + ".join(f"{self.changed(pair)}::int" for pair in pairs)
        return f"len(list_where({_CHANGED}, {_CHANGED})) > {own}"

    def changes_by_column(self, condition: str = "true") -> dict[ColumnPair, int]:
        """The columns that changed and in how many rows, the most changed first."""
        if not self.counts["changed"]:
            return {}
        places = f"select unnest(list_where(range(1, {len(self._places) + 1}), {_CHANGED})) as place"
        changed = f"{self.table} where {KIND} = 'changed' and {condition}"
        found = dict(self.session.rows(f"select place, count(*) from ({places} from {changed}) group by 1"))
        counts = Counter({pair: found.get(self._places[pair], 0) for pair in self.sides.values})
        return dict((+counts).most_common())

    def rows(self, which: Which, condition: str = "true") -> str:
        """One side of the pairs, under its own names."""
        cells = ", ".join(
            f"{stored(which, column.name)} as {identifier(column.name)}"
            for column in self.sides[which].columns
        )
        return f"(select {cells}, {KIND}, {REPEATED}, {COPY}, {KEY} from {self.table} where {condition})"

    def others(self, which: Which, condition: str) -> str:
        """All the rows of a side, apart from the pairs for which the condition holds."""
        paired = self.rows(which, f"{HAS[which]} and not ({condition})")
        return (
            f"(select * from {self.sides[which].relation} as side anti join {self.table} as pairs "
            f"on {self._key_hash_of_side(which)} = pairs.{KEY} union all by name from {paired})"
        )

    def _key_hash_of_side(self, which: Which) -> str:
        return hash_of(pair.hashed(which, f"side.{identifier(pair[which].name)}") for pair in self.sides.key)

    def _no_pairs(self) -> str:
        own = {_CHANGED: "boolean[]", REPEATED: "boolean", COPY: "boolean", KEY: "ubigint", KIND: "varchar"}
        own |= {stored(which, x.name): x.type for which in BOTH for x in self.sides[which].columns}
        return f"select {', '.join(f'null::{kind} as {name}' for name, kind in own.items())} limit 0"

    def _pairs(self, tables: dict[Which, str], numbers: str) -> str:
        old, new = (
            f"(select side.*, coalesce(slot, 1) as slot, on_both, is_copy from {tables[which]} as side "
            f"left join {numbers} on place = side.rowid and is_new = {which == 'new'}) as {which}"
            for which in BOTH
        )
        keys = list(zip(*map(self.sides.stored_key, BOTH), strict=True))
        joined = f"""{old} full join {new} on old.{KEY_HASH} = new.{KEY_HASH} and old.slot = new.slot
            and {" and ".join(f"{left} is not distinct from {right}" for left, right in keys)}"""
        lists = [_flags(each) for each in self._alike] or ["[]::boolean[]"]
        flags = lists[0] if len(lists) == 1 else f"list_concat({', '.join(lists)})"
        cells = [stored(which, column.name) for which in BOTH for column in self.sides[which].columns]
        ordering = [
            f"coalesce({pair.stored('old')}, {pair.stored('new')})"
            if pair.old.type == pair.new.type
            else f"coalesce({left}, {right})"
            for pair, (left, right) in zip(self.sides.key, keys, strict=False)
        ]
        return f"""
            select if(old.slot is null or new.slot is null, null, {flags}) as {_CHANGED},
                coalesce(old.on_both, new.on_both, false) as {REPEATED},
                coalesce(old.is_copy, new.is_copy, false) as {COPY},
                coalesce(old.{KEY_HASH}, new.{KEY_HASH}) as {KEY},
                case when new.slot is null then 'lost'
                    when old.slot is null then if({REPEATED}, 'doubled', 'added')
                    when list_contains({_CHANGED}, true) then 'changed' else 'same' end as {KIND},
                {", ".join(cells)}
            from {joined}
            order by {", ".join([*ordering, "coalesce(old.slot, new.slot)"])}"""


def _signature(pair: ColumnPair) -> tuple[object, ...]:
    return pair.old.type, pair.new.type, pair.tolerance


def _by_types(pairs: Collection[ColumnPair]) -> list[list[ColumnPair]]:
    """A group for each large set of columns that are compared in the same way, and one for all others."""
    sizes = Counter(map(_signature, pairs))
    groups: dict[object, list[ColumnPair]] = {}
    for pair in pairs:
        groups.setdefault(sizes[_signature(pair)] >= _MANY_ALIKE and _signature(pair), []).append(pair)
    return list(groups.values())


def _flags(pairs: Sequence[ColumnPair]) -> str:
    """A list of which differ. A thousand tests take seconds to plan, so alike columns share one."""
    if len(pairs) < _MANY_ALIKE or len(set(map(_signature, pairs))) > 1:
        return f"[{', '.join(pair.differs() for pair in pairs)}]"
    old, new = (", ".join(pair.stored(which) for pair in pairs) for which in BOTH)
    return f"list_transform(list_zip([{old}], [{new}]), lambda two: {pairs[0].differs('two[1]', 'two[2]')})"
