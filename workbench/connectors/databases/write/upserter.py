"""Updates the rows whose key a table has, and inserts the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from workbench.connectors.contract import Reading
from workbench.connectors.databases.write.inserter import Batch, Inserter
from workbench.engine.types import Column


@dataclass(kw_only=True)
class Upserter(Inserter):
    """Each batch goes through a temporary table, so the key needs no unique index.

    Not ON CONFLICT, which needs one, and which in MariaDB would also act on any other unique column.
    """

    key: Sequence[str]
    """As the table spells it."""
    kind: type[Inserter]

    def __post_init__(self) -> None:
        database, fresh_name = self.database, self.context.session.fresh_name
        self._names = [each.name for each in self.into]
        database.lock(self.place)
        self._batch = database.temporary(fresh_name("workbench_batch"), self.place, self._names, self.key)
        self.keys = database.temporary(fresh_name("workbench_keys"), self.place, self.key, self.key)
        """The keys so far, in the table's types, and out of its triggers' reach."""
        self._filler = self.kind(self.context, database, self._batch, self.into, False, False)
        key = database.quoted(*self.key)
        self.where = f"({key}) in (select {key} from {database.relation(self.keys)})"

    def values(self, given: Sequence[Column]) -> str:
        return self._filler.values(given)

    def insert(self, rows: Batch) -> None:
        database, quoted = self.database, self.database.quoted
        table, batch, keys = map(database.relation, (self.place, self._batch, self.keys))
        self._filler.clear()
        self._filler.insert(rows)
        same = " and ".join(f"stored.{quoted(name)} = given.{quoted(name)}" for name in self.key)
        # With nothing else to set, an update would still run triggers.
        if others := [quoted(name) for name in self._names if name not in self.key]:
            database.execute(database.joined_update(table, batch, same, others))
        names = quoted(*self._names)
        database.execute(
            f"insert into {table} ({names}) {database.with_own_ids} select {names} from {batch} as given "
            f"where not exists (select 1 from {table} as stored where {same})"
        )
        database.execute(f"insert into {keys} select {quoted(*self.key)} from {batch}")

    def counts(self) -> tuple[int, int]:
        """The table's rows that have one of the given keys, and how many keys the table takes them for."""
        key = [sa.column(name, sa.Text) for name in self.key]
        sizes = sa.select(sa.func.count().label("size")).select_from(self.place.table()).group_by(*key)
        found = self.database.latest(sizes.where(sa.literal_column(self.where))).subquery()
        rows, keys = self.database.connection.execute(
            sa.select(sa.func.sum(found.c.size), sa.func.count())
        ).one()
        return int(rows or 0), keys

    def written(self) -> Reading:
        return self.kind(
            self.context, self.database, self.place, self.into, False, True, self.where
        ).written()
