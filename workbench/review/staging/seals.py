"""SQL for a staging row's seal: a text that changes if the row is edited in any way that bears on a merge.

The staging database works it out, so that the released view can compare it with no help from Python.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import add
from typing import Any

import sqlalchemy as sa

from workbench.review.common.batches import batches
from workbench.review.staging.schema import Shape

Text = sa.ColumnElement[str]
_MOST_ARGUMENTS = 100
_HASHING = ("postgresql", "mysql")
"""The databases that have md5(). In the others, a seal is the whole text."""


def record_name(shape: Shape) -> Text:
    """A row's job run, source and id as one text."""
    return _joined(shape, _texts(shape, shape.run, shape.source, shape.id))


def seal(shape: Shape, columns: Sequence[str]) -> Text:
    """No merge rests on a plain row, so its seal is of its name alone."""
    return _hashed(shape, sa.case((shape.is_plain(), record_name(shape)), else_=_state(shape, columns)))


def fetched_seal(shape: Shape, columns: Sequence[str]) -> Text:
    """Null for a plain row, which spares fetching it."""
    return _fetched_seal(shape, tuple(columns))


@lru_cache(maxsize=8)
def _fetched_seal(shape: Shape, columns: tuple[str, ...]) -> Text:
    return sa.case((shape.is_plain(), sa.null()), else_=_hashed(shape, _state(shape, columns)))


def seal_halves(shape: Shape, columns: Sequence[str]) -> tuple[Text, Text]:
    """The sealed text of a row that is not plain, cut after its code, so that a code can be put in."""
    return _joined(shape, _roles(shape)), _joined(shape, [_sql("''"), *_data(shape, columns)])


def hashed_in_duckdb(shape: Shape, text: str) -> str:
    """SQL for the seal of a sealed text."""
    return f"md5({text})" if shape.dialect in _HASHING else text


def values_text(shape: Shape, columns: Sequence[str]) -> Text:
    """These values as one text, which is quicker to fetch. A control character parts them."""
    return _joined(shape, _texts(shape, *_present(shape, columns)) or [_sql("''")], "\x01")


def steady_text(column: sa.ColumnElement[Any], kind: sa.types.TypeEngine[Any]) -> Text:
    """On PostgreSQL, a value as text that no session's time zone or date style changes."""
    if not isinstance(kind, sa.Date | sa.DateTime):
        return sa.cast(column, sa.Text)
    zoned = getattr(kind, "timezone", False)
    value = sa.func.timezone(_sql("'UTC'"), column) if zoned else column
    written = sa.func.btrim(sa.cast(sa.func.to_json(value), sa.Text), _sql("'\"'"), type_=sa.Text)
    return written + _sql("'+00:00'") if zoned else written


def _state(shape: Shape, columns: Sequence[str]) -> Text:
    return _joined(shape, [*_roles(shape), *_data(shape, columns)])


def _roles(shape: Shape) -> list[Text]:
    return _texts(shape, shape.run, shape.source, shape.id, shape.number, shape.rank, shape.score, shape.code)


def _data(shape: Shape, columns: Sequence[str]) -> list[Text]:
    written = _whole_sqlite_text if shape.dialect == "sqlite" else _text
    return [written(shape, column) for column in _present(shape, columns)]


def _present(shape: Shape, columns: Sequence[str]) -> list[sa.ColumnClause[Any]]:
    """A column that has been dropped is left out, which breaks the seal."""
    return [shape.table.c[name] for name in columns if name in shape.table.c]


def _whole_sqlite_text(shape: Shape, column: sa.ColumnClause[Any]) -> Text:
    """printf() stops at a NUL, and a blob must differ from the text of its hex digits."""
    is_odd = (column >= _sql("x''")) | (sa.func.instr(column, _sql("char(0)")) > _sql("0"))
    marked = sa.func.printf(_sql("'%s:%s'"), sa.func.typeof(column), sa.func.hex(column))
    return sa.case((is_odd, marked), else_=_text(shape, column))


def _texts(shape: Shape, *columns: sa.ColumnClause[Any]) -> list[Text]:
    return [_text(shape, column) for column in columns]


def _text(shape: Shape, column: sa.ColumnClause[Any]) -> Text:
    if shape.dialect == "sqlite":
        return _sqlite_text(column, isinstance(shape.types[column.name], sa.String))
    if shape.dialect == "postgresql":
        written = steady_text(column, shape.types[column.name])
    else:
        written = sa.cast(column, sa.Text if shape.dialect == "mysql" else sa.String(4000))
    return sa.func.coalesce(written, _sql("''"), type_=sa.Text)


def _sqlite_text(column: sa.ColumnClause[Any], is_text: bool) -> Text:
    """Releases of SQLite differ in the last digits that they print of a float, and a load has its own."""
    if is_text:
        # Only a blob sorts after the empty one, and the comparison is quicker than typeof().
        return sa.case((column >= _sql("x''"), sa.func.hex(column)), else_=column)
    whole = sa.cast(column, sa.Integer)
    real = sa.case((column == whole, whole), else_=sa.func.printf(_sql("'%.12g'"), column))
    kinds = {_sql("'blob'"): sa.func.hex(column), _sql("'real'"): real}
    return sa.case(kinds, value=sa.func.typeof(column), else_=column)


def _joined(shape: Shape, texts: Sequence[Text], between: str = "|") -> Text:
    if shape.dialect != "sqlite":
        return reduce(add, (piece for text in texts[1:] for piece in (_sql(f"'{between}'"), text)), texts[0])
    if len(texts) > _MOST_ARGUMENTS:
        texts = [_joined(shape, some, between) for some in batches(texts, _MOST_ARGUMENTS)]
    return sa.func.printf(_sql(f"'{between.join(['%s'] * len(texts))}'"), *texts, type_=sa.Text)


def _sql(text: str) -> Text:
    return sa.literal_column(text, sa.Text)


def _hashed(shape: Shape, text: Text) -> Text:
    """Of the text in UTF-8, whatever the database's encoding, as DuckDB hashes it."""
    if shape.dialect not in _HASHING:
        return text
    if shape.dialect == "postgresql":
        return sa.func.md5(sa.func.convert_to(text, _sql("'UTF8'")), type_=sa.Text)
    from sqlalchemy.dialects.mysql import CHAR

    return sa.func.md5(sa.cast(text, CHAR(charset="utf8mb4")), type_=sa.Text)
