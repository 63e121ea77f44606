"""Sets each row that differs beside its counterpart, in one table."""

from collections import Counter

from workbench.engine.quoting import identifier
from workbench.explain.narrowing import KEY_HASH, narrowed
from workbench.explain.sides import Sides
from workbench.explain.twins import BOTH, Twin, Which, hash_of, stored

KIND = "_workbench_kind"
"""same, changed, lost, added, or doubled: an added row whose key the old side has."""
REPEATED = "_workbench_repeated"
"""Both sides have the key, and one of them more than once."""
COPY = "_workbench_copy"
"""The key repeats, and the other side has a row that is the same in every shared column."""
KEY = "_workbench_key"
"""The key's hash."""


class Pairing:
    """`table` is in the order of the key. It has all the rows of each key that it has."""

    def __init__(self, sides: Sides, with_repeats: bool = False) -> None:
        self.sides, self.session = sides, sides.session
        tables = narrowed(sides, with_repeats)
        slots = self.session.keep(self._slots(tables))
        self.table = self.session.keep(self._pairs(tables, slots))
        self.session.drop(slots, *tables.values())
        self.counts = Counter(
            dict(self.session.rows(f"select {KIND}, count(*) from {self.table} group by 1"))
        )

    def changed(self, twin: Twin) -> str:
        """The column of `table` that says whether this one changed."""
        return f"_changed_{self.sides.values[twin]}"

    def rows(self, which: Which, condition: str = "true") -> str:
        """One side of the pairs, under its own names."""
        cells = ", ".join(
            f"{stored(which, column.name)} as {identifier(column.name)}"
            for column in self.sides.side(which).columns
        )
        return f"(select {cells}, {KIND}, {REPEATED}, {COPY}, {KEY} from {self.table} where {condition})"

    def others(self, which: Which, condition: str) -> str:
        """All the rows of a side, apart from the pairs for which the condition holds."""
        absent = "'added', 'doubled'" if which == "old" else "'lost'"
        paired = self.rows(which, f"{KIND} not in ({absent}) and not ({condition})")
        return (
            f"(select * from {self.sides.side(which).relation} as side anti join {self.table} as pairs "
            f"on {self._key_hash_of_side(which)} = pairs.{KEY} union all by name from {paired})"
        )

    def _key_hash_of_side(self, which: Which) -> str:
        return hash_of(
            twin.hashed(which, f"side.{identifier(twin.column(which).name)}") for twin in self.sides.key
        )

    def _key(self, which: Which) -> list[str]:
        return [twin.comparable(which, twin.stored(which)) for twin in self.sides.key] or ["1"]

    def _slots(self, tables: dict[Which, str]) -> str:
        """Numbers the rows of each key that repeats, so that rows which are alike get the same number."""
        sides = self.sides
        unwatched = [twin for twin in sides.shared if twin not in sides.watched]
        repeating = " union all ".join(
            f"select {KEY_HASH} from {table} group by 1 having count(*) > 1" for table in tables.values()
        )

        def described(which: Which) -> str:
            watched, rest = (
                hash_of(twin.hashed(which, twin.stored(which)) for twin in twins)
                for twins in (sides.values, unwatched)
            )
            return (
                f"select {which == 'new'} as is_new, rowid as place, {watched} as watched, {rest} as rest, "
                f"row({', '.join(self._key(which))}) as key "
                f"from {tables[which]} where {KEY_HASH} in ({repeating})"
            )

        return f"""
            with counted as (
                select *,
                    count_if(is_new) over of_key > 0 and count_if(not is_new) over of_key > 0 as on_both,
                    least(count_if(is_new) over alike, count_if(not is_new) over alike) as matches,
                    min(is_new) over identical <> max(is_new) over identical as is_copy
                from ({" union all ".join(map(described, BOTH))})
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

    def _pairs(self, tables: dict[Which, str], slots: str) -> str:
        old, new = (
            f"(select side.*, coalesce(slot, 1) as slot, on_both, is_copy from {tables[which]} as side "
            f"left join {slots} on place = side.rowid and is_new = {which == 'new'}) as {which}"
            for which in BOTH
        )
        keys = list(zip(self._key("old"), self._key("new"), strict=True))
        paired = "old.slot is not null and new.slot is not null"
        flags = {self.changed(twin): f"{paired} and {twin.differs()}" for twin in self.sides.values}
        cells = [stored(which, column.name) for which in BOTH for column in self.sides.side(which).columns]
        ordering = [
            f"coalesce({twin.stored('old')}, {twin.stored('new')})"
            if twin.old.type == twin.new.type
            else f"coalesce({left}, {right})"
            for twin, (left, right) in zip(self.sides.key, keys, strict=False)
        ]
        return f"""
            select {"".join(f"{test} as {name}, " for name, test in flags.items())}
                coalesce(old.on_both, new.on_both, false) as {REPEATED},
                coalesce(old.is_copy, new.is_copy, false) as {COPY},
                coalesce(old.{KEY_HASH}, new.{KEY_HASH}) as {KEY},
                case when new.slot is null then 'lost'
                    when old.slot is null then if({REPEATED}, 'doubled', 'added')
                    when {" or ".join(flags) or "false"} then 'changed' else 'same' end as {KIND},
                {", ".join(cells)}
            from {old} full join {new} on old.{KEY_HASH} = new.{KEY_HASH} and old.slot = new.slot
                and {" and ".join(f"{left} is not distinct from {right}" for left, right in keys)}
            order by {", ".join([*ordering, "coalesce(old.slot, new.slot)"])}"""
