"""Apply remembered decisions, and those still being made, to a job run that is being collected.

Its tables in DuckDB, beside those of `classify`:

- `asked`: the groups that the store will keep. `placed.unit` is pointed at them. One is `irregular` if memory
  shaped it, `automatic` if a record joins it on a score above the range, and `repeated` if it needs only
  the codes of a decision that it repeats.
- `recalled`: each record of each remembered decision, with its place in this run if it has one.
- `matched`: the records that remembered decisions have merged, each with a number for its entity.
- `twins`: for each group of `asked`, the earlier groups whose decisions bear on it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from workbench.review.collect.overlapping_groups import read_open_groups, wait_for_twins
from workbench.review.collect.repeats import find_repeats, settle_repeats
from workbench.review.collect.run_reader import RunReader
from workbench.review.common.batches import fetch
from workbench.review.common.spool import spool
from workbench.review.model.record import Record, in_order, read_record, to_json
from workbench.review.model.resolve import Entities, changes_since, resolve
from workbench.review.model.settings import Setup
from workbench.review.store.memory import Memory
from workbench.review.store.transactions import Work
from workbench.store.tables.review import memory as memory_table

# A name for each group, and for each record that is in none.
_NODE = "if(unit is null, 'r' || position, 'g' || unit)"


class _Placed(NamedTuple):
    position: int
    unit: int | None
    node: str
    record: Record


class Recall:
    def __init__(self, reader: RunReader, setup: Setup) -> None:
        self._reader, self._session, self._scores = reader, reader.session, setup.scores
        self._identifying = setup.identifying_among(reader.columns)
        self.last_number: int = self._session.value("select coalesce(max(number), 0) from grouped")

    def apply(self, work: Work) -> None:
        session = self._session
        session.execute("""
            create table asked (
                number bigint, score double, state text default 'waiting', reopened int default 0,
                decision text, part_numbers text, irregular bool default false, automatic bool default false,
                pasts int[], sampled bool, repeated bool);
            insert into asked by name select number, score from grouped where fate = 'review';
            create table matched (source text, id text, entity bigint)""")
        # In this order, a decision made meanwhile is seen as open, as remembered, or as both.
        read_open_groups(work, session)
        self._read_memory(work)
        self._reader.add_data("select position from recalled")
        find_repeats(session, self._reader.columns, self._identifying)
        settle_repeats(session)
        self._resolve_the_rest(work)
        wait_for_twins(session)

    def _read_memory(self, work: Work) -> None:
        names = ("source", "record_id", "group_id", "part", "place", "picks", "identity")
        query = sa.select(*memory_table.c[names]).filter_by(review_id=work.ledger.id)
        self._session.execute(f"""
            create table recalled as
            select r.*, position, is_master, p.score, g.number, size
            from (select cells[1] as source, cells[2] as id, cells[3]::int as group_id, cells[4]::int as part,
                         cells[5]::int as place, cells[6] as picks, cells[7] as identity
                  from {spool(self._session, fetch(work.connection, query))}) r
            left join (from placed where fate <> 'malformed') p using (source, id)
            left join (from grouped where size > 1) g on g.number = unit""")

    def _resolve_the_rest(self, work: Work) -> None:
        known = self._placed("position in (select position from recalled anti join repeats using (group_id))")
        if not known:
            return
        memory = Memory.around(work.connection, work.ledger.id, (row.record.key for row in known))
        entities = memory.entities()
        asked, moves = [], []
        for rows in self._units(known, memory, entities):
            numbers = [row.unit for row in rows if row.unit is not None]
            records = in_order([row.record for row in rows])
            if group := self._resolve(records, min(numbers, default=None), memory):
                asked.append(group)
                moves += [(row.position, group[0]) for row in rows]
        matched = [(*key, entity) for entity, keys in enumerate(entities.merged()) for key in keys]
        session = self._session
        session.execute(f"""
            insert into matched select cells[1], cells[2], cells[3] from {spool(session, [matched])};
            create table moves as
            select cells[1]::bigint as position, cells[2]::bigint as unit from {spool(session, [moves])};
            delete from asked where number in (select unit from placed semi join moves using (position));
            update placed set unit = moves.unit from moves where moves.position = placed.position;
            insert into asked
                (number, score, state, reopened, decision, part_numbers, automatic, pasts, irregular)
            select cells[1], cells[2], cells[3], cells[4], cells[5], cells[6], cells[7], cells[8], true
            from {spool(session, [asked])}""")

    def _placed(self, condition: str) -> list[_Placed]:
        found = self._session.rows(f"""
            select position, unit, node, line
            from (select position, unit, {_NODE} as node from placed where fate <> 'malformed')
            join (select rowid as position, line from staged) using (position)
            where {condition} order by position""")
        columns, rank = self._reader.columns, self._reader.tables.names.master_rank
        return [
            _Placed(position, unit, node, read_record(msgspec.json.decode(line), columns, rank))
            for position, unit, node, line in found
        ]

    def _units(self, known: Sequence[_Placed], memory: Memory, entities: Entities) -> Iterable[list[_Placed]]:
        """The rows of the groups and lone records that memory ties together, or knows two records of."""
        doubted = self._doubted_un_matches(known, memory)
        ties: dict[str, list[Hashable]] = defaultdict(list)
        for row in known:
            ties[row.node].append(entities.root(row.record.key))
            ties[row.node] += [past.turn for past in memory.by_key[row.record.key] if past.turn in doubted]
        unit_of, units = _connected(ties), defaultdict(list)
        nodes = spool(self._session, [[(node,) for node in unit_of]])
        for row in self._placed(f"node in (select cells[1] from {nodes})"):
            units[unit_of[row.node]].append(row)
        return units.values()

    def _doubted_un_matches(self, known: Iterable[_Placed], memory: Memory) -> set[int]:
        """The turns of the decisions that set apart a record which has changed since.

        A matcher that is told the decisions never pairs such records again, so the review must.
        """
        doubted = set()
        for row in known:
            past = max(memory.by_key[row.record.key], key=lambda past: past.turn)
            if len(past.decision.parts) > 1 and changes_since(past, [row.record], self._identifying):
                doubted.add(past.turn)
        return doubted

    def _resolve(
        self, records: Sequence[Record], number: int | None, memory: Memory
    ) -> tuple[Any, ...] | None:
        """A row of `asked`, unless memory has nothing to say of these records."""
        pasts = memory.bearing_on(record.key for record in records)
        found = resolve(records, pasts, self._identifying, *self._scores)
        if not (found.remembered or found.changed):
            return None
        number = self._new_number() if number is None else number
        score = min((record.score for record in records if record.score is not None), default=None)
        basis = found.automatic, [past.group_id for past in pasts]
        if not found.settled:
            return number, score, "waiting", int(found.changed), None, None, *basis
        numbers = [number, *(self._new_number() for _ in found.proposal.merged[1:])]
        return number, score, "done", 0, to_json(found.proposal), to_json(numbers), *basis

    def _new_number(self) -> int:
        self.last_number += 1
        return self.last_number


def _connected(ties: Mapping[str, Sequence[Hashable]]) -> dict[str, str]:
    """For each node, the first that its ties lead to. A node whose one tie leads nowhere is left out."""
    holders = defaultdict(list)
    for node, its_ties in ties.items():
        for tie in its_ties:
            holders[tie].append(node)
    first_of: dict[str, str] = {}
    for first, its_ties in ties.items():
        if first in first_of or len(its_ties) == len(holders[its_ties[0]]) == 1:
            continue
        waiting = [first]
        while waiting:
            if (node := waiting.pop()) not in first_of:
                first_of[node] = first
                waiting += [other for tie in ties[node] for other in holders.pop(tie, ())]
    return first_of
