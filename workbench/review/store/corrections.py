"""Values that stewards typed for best records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from workbench.review.model.best_record import prevailing
from workbench.review.model.record import Key
from workbench.review.store.transactions import Work
from workbench.store.tables.review import corrections

ByRecord = Mapping[Key, list[sa.Row[Any]]]
_READERS: dict[type, Callable[[str], object]] = {
    bool: lambda text: {"true": True, "false": False}[text.lower()],
    int: int,
    float: float,
    Decimal: Decimal,
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
}


def read_corrections(work: Work) -> ByRecord:
    found = defaultdict(list)
    for row in work.execute(corrections.select().filter_by(review_id=work.ledger.id)):
        found[row.source, row.record_id].append(row)
    return dict(found)


def in_force(found: ByRecord, keys: Iterable[Key], survivor: Key | None = None) -> dict[str, sa.Row[Any]]:
    """For each field, the correction on these records that the best record shows."""
    rows = sorted((row for key in keys for row in found.get(key, ())), key=lambda row: row.id)
    typed = [((row.source, row.record_id), row.field, row.value) for row in rows]
    return {field: rows[place] for field, place in prevailing(typed, survivor).items()}


def add_correction(work: Work, key: Key, field: str, value: str | None, user: str | None, why: str) -> None:
    place = {"review_id": work.ledger.id, "source": key[0], "record_id": key[1], "field": field}
    work.execute(corrections.insert().values(**place, value=value, made_by=user, made_at=work.now, why=why))


def typed_like(example: object, text: str) -> object:
    """The text as a value of the same type as another of its column. Raises ValueError if it is none."""
    read = next((read for kind, read in _READERS.items() if isinstance(example, kind)), str)
    try:
        return read(text) if text else None
    except (KeyError, ArithmeticError):
        raise ValueError(text) from None
