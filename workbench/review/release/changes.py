"""The entities that were made, changed, merged, split or retired since a mark, for a load that keeps a copy.

The store keeps `delivered`: for each entity, a digest of its best record and its records, and the marks at
which it was made and last changed. `basis` is what that digest was worked out from, so most are not read.
"""

from __future__ import annotations

import zlib
from numbers import Integral
from typing import NamedTuple

import pandas as pd

from workbench.errors import WorkbenchError
from workbench.review.common.spool import spool
from workbench.review.model.record import to_json
from workbench.review.release.best_records import as_texts, current_best_records
from workbench.review.release.entity_ids import EntityBook
from workbench.review.release.outcomes import cross_reference_of, current_book
from workbench.review.store import snapshots
from workbench.review.store.corrections import read_corrections
from workbench.review.store.transactions import Ledger

_DELIVERED = "entity_id bigint, basis ubigint, digest ubigint, first int, made int, changed int, gone bool"


class Changes(NamedTuple):
    entities: pd.DataFrame
    """`change`, `entity_id`, `other_entity_id` (what it merged into, or split from) and the best record."""
    records: pd.DataFrame
    """The rows of the cross-reference for these entities."""
    mark: int

    def __repr__(self) -> str:
        counts = ", ".join(
            f"{count:,} {change}" for change, count in self.entities["change"].value_counts().items()
        )
        return f"{counts or 'No changes'}. The next mark is {self.mark}."


def changes(ledger: Ledger, since: int | None) -> Changes:
    if since is not None and (not isinstance(since, Integral) or since < 0):
        raise WorkbenchError(
            f"since={since!r} is not a mark. Give the `mark` of the last changes that you applied."
        )
    with current_book(ledger) as book:
        session, since = book.unpack(), int(since or 0)
        last = _find_touched(book, since)
        best = current_best_records(book, "entity_id in (select entity_id from touched)")
        _update_delivered(book, best, since, last + 1)
        mark = session.value("select coalesce(max(changed), 0) from delivered")
        _list_changes(book, since)
        _follow_merges(book)
        # In this order, an entity exists before another merges into it.
        listed = session.frame("from listed order by change in ('merged', 'retired'), entity_id")
        records = cross_reference_of(book, "entity_id in (select entity_id from listed)")
        packed = snapshots.pack(session, "from delivered")
        with ledger.write() as work:
            snapshots.keep(work, "delivered", packed)
    best = best.rename(columns={"change": "staging_change", "other_entity_id": "staging_other_entity_id"})
    # Nullable types, or the rows of entities that are gone would make floats of whole numbers.
    best = best.astype({name: "Int64" for name, kind in best.dtypes.items() if kind == "int64"})
    return Changes(listed.merge(best, on="entity_id", how="left"), records, mark)


def _find_touched(book: EntityBook, since: int) -> int:
    """Makes `living`, and `touched`: the entities whose best records are needed. Gives the last mark."""
    session = book.session
    with book.ledger.read() as work:
        snapshots.unpack(work, session, "delivered", "delivered", _DELIVERED)
        rules = zlib.crc32(to_json([work.setup.best, work.setup.together]).encode())
        corrected = [(*key, max(row.id for row in rows)) for key, rows in read_corrections(work).items()]
    last: int = session.value("select coalesce(max(changed), 0) from delivered")
    if since > last:
        raise WorkbenchError(
            f"The last mark of {book.ledger.name} is {last}, not {since}. If the workspace was restored, "
            "load everything again, with no since=."
        )
    session.execute(f"""
        create table living as
        select entity_id, bit_xor(md5_number_lower(concat_ws('|', source, id, retired, survivor))) as members,
               md5_number_lower(concat_ws('|', members, max(turn), max(correction), {rules})) as basis
        from records left join (select cells[1] as source, cells[2] as id, cells[3]::int as correction
                                from {spool(session, [corrected])}) using (source, id)
        group by entity_id having bool_or(not retired);
        create table touched as
        from living anti join (from delivered where changed <= {since} and not gone)
            using (entity_id, basis)""")
    return last


def _update_delivered(book: EntityBook, best: pd.DataFrame, since: int, mark: int) -> None:
    """An entity that is due but under review loses its digest, so that it is given when it is released."""
    session = book.session
    session.connection.register(
        "best", pd.DataFrame({"entity_id": best["entity_id"], "text": _as_text(best)})
    )
    session.execute(f"""
        create or replace table delivered as
        with seen as (select entity_id, basis, xor(members, md5_number_lower(text)) as digest
                      from best join living using (entity_id))
        select entity_id, seen.basis, seen.digest, coalesce(first, {mark}) as first,
               if(coalesce(gone, true) or made is null, {mark}, made) as made,
               if(seen.digest = d.digest and not gone, changed, {mark}) as changed, false as gone
        from seen left join delivered d using (entity_id)
        union all by name
        select entity_id, if(due, null, d.basis) as basis, if(due, null, digest) as digest, first,
               if(due and made > {since}, null, made) as made,
               if(living.entity_id is null and not gone, {mark}, changed) as changed,
               gone or living.entity_id is null as gone
        from (select *, changed > {since} and not gone and entity_id in (select entity_id from living) as due
              from delivered anti join seen using (entity_id)) d left join living using (entity_id)""")


def _list_changes(book: EntityBook, since: int) -> None:
    """Makes `listed`. An entity that came and went since the mark is left out."""
    book.session.execute(f"""
        create table listed as
        with splits as (select entity_id, arg_max(from_entity_id, rowid) as origin
                        from events where event = 'split' group by all),
        merges as (select from_entity_id as entity_id, arg_max(entity_id, rowid) as target
                   from events where event = 'merge' group by all),
        known as (select entity_id from delivered where first <= {since}),
        changed as (
            select *, case when gone and (target is null or entity_id in (select entity_id from xref))
                               then 'retired'
                           when gone then 'merged'
                           when made <= {since} then 'changed'
                           when origin in (from known) then 'split' else 'made' end as change
            from delivered left join splits using (entity_id) left join merges using (entity_id)
            where changed > {since} and if(gone, first <= {since}, digest is not null))
        select change, entity_id,
               case change when 'merged' then target when 'split' then origin end as other_entity_id
        from changed""")


def _as_text(best: pd.DataFrame) -> pd.Series[str]:
    """The same for the same values, whichever types the other rows give their columns."""
    text = pd.Series("", best.index, dtype="str")
    for name in sorted(best.columns[2 : 1 + len(best.columns) // 2]):
        values = best[name]
        written = as_texts(values)
        if not isinstance(values.dtype, pd.StringDtype):
            written = written.str.removesuffix(".0")
        text += (f"\x1f{name}=" + written).where(values.notna(), "")
    return text


def _follow_merges(book: EntityBook) -> None:
    """An entity may have merged into one that has itself merged since."""
    onward = """
        update listed set other_entity_id = target
        from (select from_entity_id, arg_max(entity_id, rowid) as target
              from events where event = 'merge' group by all)
        where change = 'merged' and other_entity_id = from_entity_id and target < from_entity_id
          and other_entity_id not in (select entity_id from xref)"""
    while book.session.value(onward):
        pass
