"""The entities of a review, as one steward or the administrator works on them."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral

import sqlalchemy as sa

from workbench.calls import public
from workbench.errors import WorkbenchError, unknown
from workbench.review.entities.entity import Entity, load_entity
from workbench.review.entities.join import join
from workbench.review.entities.search import Hit, search
from workbench.review.model.frames import Columns
from workbench.review.model.group import Group
from workbench.review.model.record import Key, Record, comparable, find_key, label
from workbench.review.model.transitions import required_text
from workbench.review.release.outcomes import current_book
from workbench.review.reopen import reopen
from workbench.review.staging.own_tables import restore_types
from workbench.review.store.clusters import Roster
from workbench.review.store.corrections import add_correction, in_force, read_corrections, typed_like
from workbench.review.store.transactions import Ledger, Work
from workbench.store.plain_sql import storable

_MOST_HITS, _LONGEST_VALUE = 1000, 10_000


@public
class EntityDesk:
    """Name an entity by its number, or by one of its records: "17", "crm/17", ("crm", "17") or a hit."""

    def __init__(self, ledger: Ledger, user: str | None, check: Callable[[Work], object]) -> None:
        self._ledger, self.user, self._check = ledger, user, check
        self.review = ledger.name

    def _allowed(self) -> None:
        with self._ledger.read() as work:
            self._check(work)

    def search(self, words: str | int, limit: int = 50) -> list[Hit]:
        """The records that hold every word, and then similar ones, each with its `entity_id`."""
        self._allowed()
        if not 0 < limit <= _MOST_HITS:
            raise WorkbenchError(
                f"limit= runs from 1 to {_MOST_HITS:,}. Give more words to find fewer records."
            )
        with current_book(self._ledger) as book:
            return search(book, str(words), int(limit))

    def open(self, entity: object) -> Entity:
        self._allowed()
        entity = entity.id if isinstance(entity, Entity) else entity
        number = int(entity) if isinstance(entity, Integral) else 0
        key = None if isinstance(entity, Integral) else self._record(entity)
        with current_book(self._ledger) as book:
            if key is None:
                return load_entity(book, number)
            if (entity_id := book.entity_of(key)) is None:
                raise WorkbenchError(
                    f"{label(key)} is in no entity: it is unknown, or still waits for review."
                )
            return load_entity(book, entity_id)

    def send_to_review(self, entity: object, reason: str = "") -> Group:
        """Have its merge decided again. Its records wait until then, in every job run."""
        found = self.open(entity)
        if found.group is None:
            raise WorkbenchError(f"Entity {found.id} merges no records. To add one to it, join them.")
        if found.under_review:
            raise WorkbenchError(
                f"Entity {found.id} is under review already, in group {found.group.number} "
                f"of job run {found.group.job_run_id}."
            )
        return reopen(self._ledger, found.group, self.user, reason)

    def join(self, *entities: object, reason: str = "") -> Group:
        """Give a group that proposes to merge these entities, groups or records. Decide it as any other."""
        self._allowed()
        why = required_text(reason, "Give a reason for joining them.")
        anchors = [self._record(each) for each in entities]
        if len(anchors) < 2:
            raise WorkbenchError("Name at least two entities, groups or records to join.")
        with current_book(self._ledger) as book:
            if retired := [key for key in anchors if book.is_retired(key)]:
                raise WorkbenchError(f"{label(retired[0])} is retired, so it cannot be joined.")
        return join(self._ledger, anchors, self.user, why)

    def correct(self, entity: object, field: str, value: object, reason: str = "") -> Entity:
        """Type a value of the best record. An empty text blanks it, and None withdraws one correction.

        It stays with the record that is named, or with the survivor of an entity that is.
        """
        found, why = self.open(entity), required_text(reason, "Give a reason for the correction.")
        if field not in found.columns:
            raise unknown("column", field, found.columns)
        survivor, text = self._record(found), None if value is None else storable(comparable(value)).strip()
        named = survivor if isinstance(entity, Entity | Integral) else self._record(entity)
        if text:
            self._check_type(field, text)
        with self._ledger.write() as work:
            self._check(work)
            self._ledger.tables(work.setup).refuse_from_backup()
            stored, keys = read_corrections(work), [*(each.key for each in found.records), *found.former]
            shown = in_force(stored, keys, survivor).get(field)
            holder = shown and (shown.source, shown.record_id)
            if text is None and holder and field not in in_force(stored, [named]):
                named = holder
            elif text is not None and shown and holder == survivor != named:
                raise WorkbenchError(
                    f"{label(survivor)} survives, and its {field} was corrected to {shown.value!r}, which "
                    f"would hide this. Correct {label(survivor)}, or withdraw that correction first."
                )
            add_correction(work, named, field, text, self.user, why)
            place = f"{field} of entity {found.id} ({label(named)})"
            before = f"{place}: {comparable(found.best[field].value)}"
            after = f"{place}: {'withdrawn' if text is None else text}"
            work.log(work.entry(self.user, "correct", before=before, after=after, why=why))
        return self.open(found.id)

    def _check_type(self, field: str, text: str) -> None:
        if len(text) > _LONGEST_VALUE:
            raise WorkbenchError(f"That value is longer than the limit of {_LONGEST_VALUE:,} characters.")
        tables = self._ledger.tables(self._ledger.setup)
        column = tables.shape.table.c[field]
        with tables.read() as connection:
            rows = connection.execute(sa.select(column).where(column.is_not(None)).limit(1)).all()
        for example in restore_types(tables, Columns([rows]).frame([field]))[field].tolist():
            try:
                typed_like(example, text)
            except ValueError:
                raise WorkbenchError(f"{field} cannot hold {text!r}. Write it as in {example}.") from None

    def _record(self, name: object) -> Key:
        """A record that stands for this entity, group or record."""
        if isinstance(name, Integral):
            name = self.open(name)
        if isinstance(name, Entity):
            if not name.records:
                raise WorkbenchError(
                    f"Entity {name.id} is retired, or its rows are gone from the staging table."
                )
            return name.records[0].key
        if isinstance(name, Group):
            return name.current.keys[0]
        if isinstance(name, Hit | Record):
            return name.key
        if isinstance(name, tuple | list) and len(name) == 2:
            return comparable(name[0]), comparable(name[1])
        text = comparable(name)
        with self._ledger.read() as work:
            rosters = (Roster(work, run) for run in work.runs)
            keys = {
                key
                for roster in rosters
                for id in {text, text.partition("/")[2]}
                for key in roster.with_id(id)
            }
        if not any(text in (key[1], label(key)) for key in keys):
            raise WorkbenchError(f"No record {text} in {self._ledger.name}. Find it with search().")
        return find_key(text, keys)
