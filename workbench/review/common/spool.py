"""Rows from Python into DuckDB, through a file of JSON lines.

JSON takes whatever a driver gives, even SQLite's columns of mixed type, and Python writes it fast.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from workbench.engine.quoting import literal
from workbench.review.model.record import Key, Row, encoder

if TYPE_CHECKING:
    from workbench.engine.session import Session

CELLS = """from_json(line, '["varchar"]') as cells"""
"""SQL for the values of `line`, a row as JSON, each as text."""
_LEAST_BUFFER = 2**24


def spool(session: Session, batches: Iterable[Sequence[Row | msgspec.Raw]]) -> str:
    """A relation of `line` and `cells`."""
    path = session.scratch / f"{session.fresh_name('rows')}.jsonl"
    # DuckDB takes a buffer of this size for each thread, so it is no larger than a line may need.
    longest = _LEAST_BUFFER
    with path.open("wb") as file:
        for rows in batches:
            lines = encoder.encode_lines(rows)
            if file.write(lines) > longest:
                longest = max(longest, 1 + max(map(len, lines.splitlines())))
    return f"""(select json::varchar as line, {CELLS}
                from read_ndjson_objects({literal(path)}, maximum_object_size = {longest}))"""


def spool_keys(session: Session, keys: Iterable[Key]) -> str:
    """A relation of `source` and `id`."""
    return f"(select cells[1] as source, cells[2] as id from {spool(session, [list(keys)])})"


def cell(place: int) -> str:
    """SQL for a spooled row's value as `comparable` gives it: pandas makes floats of whole numbers."""
    value = f"cells[{place + 1}]"
    shortened = f"if(json_type(line, '$[{place}]') = 'DOUBLE', {value}[:-3], {value})"
    return f"coalesce(if(suffix({value}, '.0'), {shortened}, {value}), '')"


def streamed(session: Session, query: str) -> Iterator[tuple[Any, ...]]:
    """The other way: a query's rows, a few at a time."""
    from workbench.engine.session import translated_errors

    with translated_errors(), session.connection.cursor() as cursor:
        cursor.execute(query)
        while rows := cursor.fetchmany(512):
            yield from rows
