"""Arrow batches of a database's values become one DuckDB table with exact types."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from workbench.connectors.contract import Scan
from workbench.connectors.databases.column_types import Declared
from workbench.connectors.databases.decimals import ANY_DECIMAL
from workbench.connectors.databases.read.infer_types import from_text, inferred_column
from workbench.engine.quoting import identifier
from workbench.engine.session import Session

_PLAIN_BELOW = 1e9
"""A whole float below this is written as an integer would be."""


class Batches:
    """Values travel as text, which loses nothing. `trusted` says that they are sure to fit their types."""

    def __init__(self, session: Session, declared: Sequence[Declared], trusted: bool = False) -> None:
        self._session, self._declared = session, declared
        self._table = session.fresh_name("fetched")
        self._seen: list[set[type]] = [set() for _ in declared]
        self._sure = [trusted and each.type != ANY_DECIMAL for each in declared]
        self._places = [f"c{place}" for place in range(len(declared))]
        held = (
            f"{identifier(each.name)} {each.type if sure else 'VARCHAR'}"
            for each, sure in zip(declared, self._sure, strict=True)
        )
        session.execute(f"create table {self._table} ({', '.join(held)})")

    def add_texts(self, texts: Sequence[pa.Array | pa.ChunkedArray]) -> int:
        """Gives the number of rows."""
        batch = pa.table(texts, names=self._places)
        values = map(_held, self._places, self._declared, self._sure)
        self._session.connection.register(f"{self._table}_batch", batch)
        self._session.execute(
            f"insert into {self._table} select {', '.join(values)} from {self._table}_batch"
        )
        self._session.connection.unregister(f"{self._table}_batch")
        return int(batch.num_rows)

    def add_rows(self, rows: Sequence[Sequence[Any]]) -> int:
        """Rows as a driver gives them. Gives their size in bytes."""
        if not rows:
            return 0
        # Not zip(*rows), whose many iterators keep the garbage collector busy.
        columns = (list(map(itemgetter(place), rows)) for place in range(len(self._seen)))
        texts = [_texts(values, seen) for values, seen in zip(columns, self._seen, strict=True)]
        self.add_texts(texts)
        return sum(each.nbytes for each in texts)

    def finish(self) -> Scan:
        columns = []
        for each, sure, seen in zip(self._declared, self._sure, self._seen, strict=True):
            column, value = (
                (each.column, "") if sure else inferred_column(self._session, self._table, each, seen)
            )
            if value:
                self._session.execute(
                    f"alter table {self._table} alter {identifier(each.name)} "
                    f"type {column.type} using {value}"
                )
            columns.append(column)
        return Scan(self._table, columns)


def _held(text: str, declared: Declared, sure: bool) -> str:
    if sure:
        return from_text(text, declared.column)
    return f"rtrim({text}, ' ')" if declared.padded else text


def _clock(span: timedelta) -> str:
    """MySQL's TIME may be negative or longer than a day."""
    hours, rest = divmod(abs(span), timedelta(hours=1))
    sign = "-" if span < timedelta() else ""
    return f"{sign}{hours:02}{str(rest).removeprefix('0')}"


def _hex(value: bytes | memoryview) -> str:
    """Marked, since a SQLite column may hold the byte 0x31 beside the text '31'."""
    return rf"\x{value.hex()}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


_WRITERS: dict[type, Callable[[Any], str | None]] = {
    type(None): lambda _: None,
    Decimal: lambda number: f"{number:f}",
    bytes: _hex,
    memoryview: _hex,
    timedelta: _clock,
    dict: _json,
    list: _json,
}


def _texts(values: Sequence[Any], seen: set[type]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    seen |= kinds
    if kinds <= {str}:
        return pa.array(values, pa.large_string())
    if kinds in ({float}, {int}):
        with suppress(OverflowError):
            return pa.array(values, pa.int64() if int in kinds else pa.float64()).cast(pa.large_string())
    if kinds == {int, float}:
        # SQLite keeps a whole amount as an integer. Arrow refuses one that no float can hold.
        with suppress(pa.ArrowInvalid, OverflowError):
            floats = pa.array(values, pa.float64())
            if pc.max(pc.abs(floats)).as_py() < _PLAIN_BELOW:
                return floats.cast(pa.large_string())
    if kinds.isdisjoint(_WRITERS):
        return pa.array([None if value is None else str(value) for value in values], pa.large_string())
    return pa.array([_WRITERS.get(type(value), str)(value) for value in values], pa.large_string())
