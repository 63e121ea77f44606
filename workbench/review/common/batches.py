"""Moving many rows and keys through SQLAlchemy quickly."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import nan
from typing import Any, TypeVar

import sqlalchemy as sa

T = TypeVar("T")
_SQLITE_PARAMETERS = 999


def batches(items: Sequence[T], size: int = 1000) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def fetch(
    connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], size: int = 500
) -> Iterator[list[Sequence[Any]]]:
    """The driver's own tuples, which cost half as much as SQLAlchemy's rows."""
    with connection.execute(query) as result:
        while rows := result.cursor.fetchmany(size):
            yield list(rows)


def among(column: sa.ColumnElement[Any], parameter: str) -> sa.ColumnElement[bool]:
    return column.in_(sa.bindparam(parameter, expanding=True))


def insert_rows(
    connection: sa.Connection, table: sa.TableClause, names: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """The values must be of types that the driver takes as they are."""
    quote = connection.dialect.identifier_preparer
    target = f"{quote.format_table(table)} ({', '.join(map(quote.quote_identifier, names))})"
    cursor: Any = connection.connection.cursor()
    if connection.dialect.driver == "psycopg":
        with cursor.copy(f"copy {target.replace('%%', '%')} from stdin") as copy:
            for row in rows:
                copy.write_row(row)
    elif connection.dialect.name == "sqlite":
        _insert_into_sqlite(cursor, target, len(names), rows)
    else:
        for batch in batches(list(rows), 10_000):
            connection.execute(table.insert(), [dict(zip(names, row, strict=True)) for row in batch])
    cursor.close()


def _insert_into_sqlite(cursor: Any, target: str, width: int, rows: Iterable[Sequence[Any]]) -> None:
    """Twice as fast as `executemany`: a statement takes many rows, and NaN stands for None.

    SQLite stores NaN as NULL, and the driver looks for an adapter for each None but for no float.
    """
    marks, rows = f"({', '.join('?' * width)})", iter(rows)
    while batch := list(islice(rows, max(1, _SQLITE_PARAMETERS // width))):
        values = [nan if value is None else value for row in batch for value in row]
        cursor.execute(f"insert into {target} values {', '.join([marks] * len(batch))}", values)
