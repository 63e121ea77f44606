"""Final decisions, kept by record so that they hold in any later run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec
import sqlalchemy as sa

from workbench.review.common.batches import among, batches, insert_rows
from workbench.review.model.decision import Decision
from workbench.review.model.record import Key, to_json
from workbench.review.model.resolve import Entities, Past
from workbench.store.plain_sql import stored_time
from workbench.store.tables.review import memory

_ORDER = (memory.c.group_id, memory.c.part, memory.c.place)


class Memory:
    def __init__(self) -> None:
        self.pasts: dict[int, Past] = {}
        self.by_key: dict[Key, list[Past]] = defaultdict(list)
        self._mates: dict[tuple[int, Key], Sequence[Key]] = {}

    @classmethod
    def around(cls, connection: sa.Connection, review_id: int, keys: Iterable[Key]) -> Memory:
        """The decisions on these records, and on all that were matched with them."""
        found, asked, wanted = cls(), set[Key](), set(keys)
        while wanted:
            for ids in batches(sorted({key[1] for key in wanted})):
                rows = connection.execute(_ON_RECORDS, {"review": review_id, "ids": ids})
                found._add([row for row in rows if row[0] not in found.pasts])
            asked |= wanted
            wanted = found._matched_with(wanted) - asked
        return found

    def _add(self, rows: Iterable[Sequence[Any]]) -> None:
        for group_id, of_group in groupby(rows, itemgetter(0)):
            parts: dict[int, list[Key]] = defaultdict(list)
            picks, identities = [], {}
            for row in of_group:
                _, source, record_id, side, picked, identity, turn, by, at = row
                key = source, record_id
                parts[side].append(key)
                picks += [(field, key) for field in msgspec.json.decode(picked)]
                identities[key] = msgspec.json.decode(identity)
            decision = Decision(tuple(map(tuple, parts.values())), tuple(picks))
            past = self.pasts[group_id] = Past(turn, group_id, by, at, decision, identities)
            for part in decision.parts:
                for key in part:
                    self.by_key[key].append(past)
                    self._mates[group_id, key] = part

    def _matched_with(self, keys: Iterable[Key]) -> set[Key]:
        """Each part is read once, however many of its records are asked for."""
        places = ((past.group_id, key) for key in keys for past in self.by_key.get(key, ()))
        firsts = {(place[0], self._mates[place][0]) for place in places}
        return {mate for first in firsts for mate in self._mates[first]}

    def bearing_on(self, keys: Iterable[Key]) -> list[Past]:
        seen, found, walked = set(keys), {}, set()
        waiting = list(seen)
        while waiting:
            key = waiting.pop()
            for past in self.by_key.get(key, ()):
                found[past.group_id] = past
                part = self._mates[past.group_id, key]
                if (past.group_id, part[0]) not in walked:
                    walked.add((past.group_id, part[0]))
                    waiting += [mate for mate in part if mate not in seen]
                    seen.update(part)
        return list(found.values())

    def entities(self) -> Entities:
        return Entities([], self.pasts.values(), [])


_READ = ("group_id", "source", "record_id", "part", "picks", "identity", "turn", "made_by", "made_at")
_mine = memory.alias()
_ON_RECORDS = (
    sa.select(*memory.c[_READ])
    .where(
        memory.c.group_id.in_(
            sa.select(_mine.c.group_id).where(
                _mine.c.review_id == sa.bindparam("review"), among(_mine.c.record_id, "ids")
            )
        )
    )
    .order_by(*_ORDER)
)
_FORGET = memory.delete().where(among(memory.c.group_id, "ids"))
_WRITTEN = (
    *("review_id", "group_id", "turn", "made_by", "made_at"),
    *("source", "record_id", "part", "place", "picks", "identity"),
)
_LAST_TURN = sa.select(sa.func.coalesce(sa.func.max(memory.c.turn), 0))


def remember(connection: sa.Connection, review_id: int, pasts: Sequence[Past]) -> None:
    """Each takes the next turn, and the place of its group's earlier decision."""
    last = connection.execute(_LAST_TURN).scalar_one()
    connection.execute(_FORGET, {"ids": [past.group_id for past in pasts]})
    rows = []
    for turn, past in enumerate(pasts, last + 1):
        decision = review_id, past.group_id, turn, past.by, stored_time(past.at)
        for side, part in enumerate(past.decision.parts):
            for place, key in enumerate(part):
                picks = [field for field, origin in past.decision.picks if origin == key]
                rows.append((*decision, *key, side, place, to_json(picks), to_json(past.identities[key])))
    insert_rows(connection, memory, _WRITTEN, rows)
