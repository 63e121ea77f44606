"""Work out which of a matcher's groups differ from those that the review last published.

The store keeps a digest of each published record: its values, and its place in its group. A deleted one
has none. The comparison is with those, and not with the matcher's last result, so a day that was
never published is made up for.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError
from workbench.review.common.spool import spool, spool_keys
from workbench.review.model.record import Key, comparable, label
from workbench.review.publish.matcher_output import Output, as_text
from workbench.review.store import snapshots
from workbench.review.store.memory import Memory
from workbench.review.store.transactions import Ledger

if TYPE_CHECKING:
    import pyarrow as pa

    from workbench.engine.session import Session

_KEYS = "source text, id text"


class Feed:
    def __init__(self, ledger: Ledger, session: Session, output: Output, deleted: Iterable[object]) -> None:
        self._ledger, self._session, self._has_chosen = ledger, session, False
        with ledger.read() as work:
            self._setup = work.setup
            snapshots.unpack(work, session, "published", "published", f"{_KEYS}, digest ubigint")
            snapshots.unpack(work, session, "unconfirmed", "unconfirmed", _KEYS)
        session.connection.register("roles", output.roles)
        self._output = replace(
            output, deleted=self._keys([*output.deleted, *deleted], output.deleted_earlier)
        )

    def _digest(self) -> None:
        """Makes `offered`. Group numbers do not count, and scores only as below, in or above the range."""
        import numpy as np
        import pyarrow as pa

        session, (low, high), output = self._session, self._setup.scores, self._output
        places = [f"c{place}" for place in range(output.data.num_columns)]
        whole = [np.arange(output.roles.num_rows), *output.roles.columns, *output.data.columns]
        session.connection.register(
            "given", pa.table(whole, ["position", *output.roles.column_names, *places])
        )
        columns = dict(zip(output.data.column_names, session.columns("given")[-len(places) :], strict=True))
        values = ", ".join(
            f"if({column.name} is null, null, {literal(name + '=')} || {as_text(column)})"
            for name, column in sorted(columns.items())
        )
        session.execute(f"""
            create table offered as
            select position, source, id, number, xor(digest, coalesce(place, 0)) as digest, doubtful
            from (select *, md5_number_lower(concat_ws(chr(31), {values})) as digest from given)
            left join (
                select number, bool_or(score between {low} and {high}) as doubtful,
                       bit_xor(md5_number_lower(concat_ws(
                           chr(31), source, id, rank, score >= {low}, score > {high}))) as place
                from roles where number is not null group by number) using (number)""")

    def _keys(self, names: list[object], earlier: Sequence[Key]) -> list[Key]:
        """A record is named by (source, id), or by its id where that is enough."""
        session = self._session
        keys = {
            (comparable(n[0]), comparable(n[1])) for n in names if isinstance(n, tuple | list) and len(n) == 2
        }
        ids = [(comparable(name),) for name in names if not isinstance(name, tuple | list)]
        ids += [(record_id,) for source, record_id in keys if not source]
        keys = {key for key in keys if key[0]}
        usual = [source for (source,) in session.rows("select distinct source from roles")] if ids else []
        for record_id, known in session.rows(f"""
                select id, list(distinct source) filter (source is not null)
                from (select cells[1] as id from {spool(session, [ids])}) left join published using (id)
                group by id"""):
            if len(sources := known or usual or [""]) > 1:
                raise WorkbenchError(
                    f"Say which source the deleted record {record_id} is of, as (source, id)."
                )
            keys.add((sources[0], record_id))
        named = spool_keys(session, keys)
        # A matcher may name a deleted record day after day, and it is published once.
        session.execute(f"""
            create table deleted as
            from (from {named} union from {spool_keys(session, earlier)}
                  semi join (from published union all by name from unconfirmed) using (source, id)
                  anti join roles using (source, id))
            anti join (from (from published where digest is null) anti join unconfirmed using (source, id))
                using (source, id)""")
        if both := session.rows(f"from {named} semi join roles using (source, id) limit 1"):
            raise WorkbenchError(
                f"{label(both[0])} is deleted, but is still in the groups. Take it out of them."
            )
        return session.rows("from deleted order by all")

    def whole(self) -> Output:
        """The old digests are dropped, in case the process dies before the new ones are kept."""
        self._keep(published=snapshots.pack(self._session, "from published limit 0"))
        return self._output

    def changes(self) -> Output:
        """The groups that differ, with those that a reviewer needs beside them."""
        import pyarrow as pa

        session, output = self._session, self._output
        self._digest()
        self._has_chosen = True
        session.execute("""
            create table chosen as
            from offered anti join (from published anti join unconfirmed using (source, id))
                using (source, id, digest)""")
        if output.evidence is not None:
            output = replace(output, evidence=list(output.evidence))
        self._take_whole_groups()
        if output.evidence:
            session.connection.register("pairs", pa.Table.from_batches(output.evidence))
            self._take("""
                select o.source, o.id
                from (select left_source, left_id, right_source, right_id from pairs union all
                      select right_source, right_id, left_source, left_id from pairs) p(s, i, os, oi)
                join (from chosen where doubtful) c on c.id = i and coalesce(s, '') in ('', c.source)
                join offered o on o.id = oi and coalesce(os, '') in ('', o.source)""")
        self._take_decided_mates(output.deleted)
        self._mark_unconfirmed()
        rows = session.arrow("select position from chosen order by position")["position"]
        roles = output.roles.take(rows)
        evidence = None if output.evidence is None else _among(output.evidence, roles["id"])
        return replace(output, roles=roles, data=output.data.take(rows), evidence=evidence)

    def _take_decided_mates(self, deleted: Iterable[Key]) -> None:
        """A person may have joined or parted records that the matcher does not relate."""
        session, asked = self._session, set[Key]()
        while session.count("chosen") < session.count("offered"):
            keys = {*session.rows("select source, id from chosen"), *deleted} - asked
            if not keys:
                return
            asked |= keys
            with self._ledger.read() as work:
                decided = Memory.around(work.connection, self._ledger.id, keys).by_key
            self._take(f"from {spool_keys(session, decided)}")

    def _take(self, keys: str) -> None:
        self._session.execute(f"""
            insert into chosen from offered semi join ({keys}) using (source, id) anti join chosen
                using (position)""")
        self._take_whole_groups()

    def _take_whole_groups(self) -> None:
        self._session.execute("""
            insert into chosen from offered semi join chosen using (number)
            anti join chosen c using (position)""")

    def _mark_unconfirmed(self) -> None:
        """If the process dies once the staging table has these records, their old digests are wrong."""
        if self._session.count("published"):
            keys = "from unconfirmed union all select source, id from chosen union all from deleted"
            self._keep(unconfirmed=snapshots.pack(self._session, keys))

    def digests(self) -> dict[str, bytes]:
        """What the store is to keep once the job run is in the staging table."""
        if not self._has_chosen:
            self._digest()
            self._session.execute("create view chosen as from offered")
        others = "anti join (select source, id from chosen union all from deleted) using (source, id)"
        published = f"""from published {others} union all select source, id, digest from chosen
                        union all select source, id, null from deleted"""
        return {
            "published": snapshots.pack(self._session, published),
            "unconfirmed": snapshots.pack(self._session, f"from unconfirmed {others}"),
        }

    def _keep(self, **packed: bytes) -> None:
        with self._ledger.write() as work:
            snapshots.keep_all(work, packed)


def _among(batches: Iterable[pa.RecordBatch], ids: pa.ChunkedArray) -> list[pa.RecordBatch]:
    import pyarrow.compute as pc

    wanted = ids.combine_chunks()
    return [batch.filter(pc.is_in(batch["left_id"], wanted.cast(batch["left_id"].type))) for batch in batches]
