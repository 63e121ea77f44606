"""Apply remembered decisions, and those still being made, to a job run that is being collected.

Fills `asked`, the groups that the store will keep, and points `placed.unit` at them. `twins` has, for each
of those, the earlier groups whose decisions bear on it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from workbench.review.intake import spool
from workbench.review.loading import in_order
from workbench.review.memory import Memory
from workbench.review.record import Record, key_of, read_record, to_json
from workbench.review.resolving import Entities, changes_since, resolve

if TYPE_CHECKING:
    from workbench.engine.session import Session


@dataclass
class Recall:
    session: Session
    memory: Memory
    columns: Sequence[str]
    identifying: Sequence[str]
    master_rank: str | int
    low: float
    high: float
    last_number: int

    def apply(self, open_groups: Iterable[tuple[int, str]]) -> None:
        """`open_groups` are the ids and records of earlier runs' groups that have no final decision."""
        self.session.execute("""
            create table asked as
            select number, score, 'waiting' as state, 0 as reopened, null::varchar as decision,
                   null::varchar as part_numbers, false as irregular, false as automatic, []::int[] as pasts
            from grouped where fate = 'review'""")
        entities = self.memory.entities()
        if self.memory.pasts:
            self._resolve_units(entities)
        self._wait_for_twins(open_groups, entities)

    def _wait_for_twins(self, open_groups: Iterable[tuple[int, str]], entities: Entities) -> None:
        """No score merges two records while they, or records matched with them, are under review together."""
        members = (
            [
                (group_id, place, *key)
                for place, row in enumerate(msgspec.json.decode(records))
                for key in entities.members(key_of(row))
            ]
            for group_id, records in open_groups
        )
        self.session.execute(f"""
            create table twins as
            select unit as number, cells[1]::int as twin_id from {spool(self.session, members)}
            join placed on source = cells[3] and id = cells[4] and unit is not null
            group by all having min(position) < max(position) and min(cells[2]) < max(cells[2]);

            update asked set state = 'waiting', decision = null, part_numbers = null
            where automatic and number in (select number from twins);
            insert into asked by name
            select number, score, 'waiting' as state, 0 as reopened, false as irregular
            from grouped semi join twins using (number)
            where fate = 'merged' and number not in (select number from asked);

            create or replace table twins as
            from twins semi join asked using (number) union select number, unnest(pasts) from asked""")

    def _units(self, entities: Entities) -> list[list[tuple[Any, ...]]]:
        """The rows of groups and lone records that memory ties together or knows two records of."""
        node = "if(unit is null, 'r' || position, 'g' || unit)"
        known = self.session.rows(f"""
            select {node}, source, id, line from (
                select position, unit, source, id from placed
                semi join {spool(self.session, [list(self.memory.by_key)])}
                    on source = cells[1] and id = cells[2]
                where fate <> 'malformed')
            join (select rowid as position, line from staged) using (position) order by position""")
        doubted = self._doubted_un_matches(known)
        by_entity, by_node = defaultdict[object, list[str]](list), defaultdict[str, list[object]](list)
        for name, source, record_id, _ in known:
            key = source, record_id
            for root in (entities.root(key), *(p.turn for p in self.memory.by_key[key] if p.turn in doubted)):
                by_entity[root].append(name)
                by_node[name].append(root)
        unit_of: dict[str, str] = {}
        for first, roots in by_node.items():
            if first not in unit_of and (len(roots) > 1 or len(by_entity[roots[0]]) > 1):
                waiting = [first]
                while waiting:
                    if (name := waiting.pop()) not in unit_of:
                        unit_of[name] = first
                        waiting += [other for root in by_node[name] for other in by_entity.pop(root, ())]
        units = defaultdict(list)
        for name, *row in self.session.rows(f"""
            select cells[2], position, unit, line from (
                select position, unit, {node} as node, staged.line from placed
                join staged on staged.rowid = position where fate <> 'malformed')
            join (select cells from {spool(self.session, [list(unit_of.items())])}) on node = cells[1]
            order by position"""):
            units[name].append(tuple(row))
        return list(units.values())

    def _doubted_un_matches(self, known: Iterable[tuple[Any, ...]]) -> set[int]:
        """The turns of the decisions that set apart a record which has changed since.

        A matcher that is told the decisions never pairs such records again, so the review must.
        """
        doubted = set()
        for _, source, record_id, line in known:
            past = max(self.memory.by_key[source, record_id], key=lambda past: past.turn)
            if len(past.decision.parts) > 1 and changes_since(past, [self._record(line)], self.identifying):
                doubted.add(past.turn)
        return doubted

    def _record(self, line: str) -> Record:
        return read_record(msgspec.json.decode(line), self.columns, self.master_rank)

    def _resolve_units(self, entities: Entities) -> None:
        asked, moves = [], []
        for rows in self._units(entities):
            records = in_order([self._record(row[2]) for row in rows])
            numbers = [row[1] for row in rows if row[1] is not None]
            if group := self._resolve(records, min(numbers, default=None)):
                asked.append(group)
                moves += [(row[0], group[0]) for row in rows]
        self.session.execute(f"""
            create table moves as
            select cells[1]::bigint as position, cells[2]::bigint as unit
            from {spool(self.session, [moves])};
            delete from asked where number in (select unit from placed semi join moves using (position));
            update placed set unit = moves.unit from moves where moves.position = placed.position;
            insert into asked
            select cells[1], cells[2], cells[3], cells[4], cells[5], cells[6], true, cells[7], cells[8]
            from {spool(self.session, [asked])}""")

    def _resolve(self, records: Sequence[Record], number: int | None) -> tuple[Any, ...] | None:
        pasts = self.memory.bearing_on(record.key for record in records)
        found = resolve(records, pasts, self.identifying, self.low, self.high)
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
