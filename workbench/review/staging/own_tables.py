"""The staging tables that a workspace keeps itself, whose columns follow what is published."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from workbench.review.staging.released_view import Sealed, view_dropped
from workbench.review.staging.schema import released_name
from workbench.review.staging.seals import steady_text
from workbench.review.staging.tables import StagingTables

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_NUMBERS = ("bigint", "double precision", "numeric")
# A SQLite column of no type keeps each value as it is given, where a number's would make 7 of "007".
_IN_SQLITE = {"bigint": "", "double precision": "", "numeric": "decimal_text"}
_FROM_SQLITE: dict[str, Callable[[Any], object]] = {
    "decimal_text": Decimal,
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "timestamptz": datetime.fromisoformat,
    "boolean": {0: False, 1: True}.__getitem__,
}


def create_own_tables(tables: StagingTables) -> None:
    names, metadata = tables.names, sa.MetaData()
    sa.Table(
        names.table,
        metadata,
        sa.Column(names.source_record_id, sa.Text, nullable=False),
        sa.Column(names.source_system, sa.Text, nullable=False),
        sa.Column(names.job_run_id, sa.Integer, nullable=False),
        sa.Column(names.match_group_number, sa.BigInteger),
        sa.Column(names.match_group_rank, sa.Text),
        sa.Column(names.match_score, sa.Double),
        sa.Column(names.match_review_result, sa.Text),
        sa.Index(f"{names.table}_group", names.job_run_id, names.match_group_number),
        sa.Index(
            f"{names.table}_id", names.job_run_id, names.source_record_id, names.source_system, unique=True
        ),
        # With room on its page, a row takes a code without a new entry in each index.
        postgresql_with={"fillfactor": 50},
    )
    sa.Table(
        names.job_table,
        metadata,
        sa.Column(names.job_run_id, sa.Integer, primary_key=True, autoincrement=False),
        sa.Column(names.status, sa.Text, nullable=False),
    )
    if tables.engine.dialect.name == "sqlite":
        with tables.read() as connection:
            connection.exec_driver_sql("pragma journal_mode = wal")
    with tables.write() as connection:
        metadata.create_all(connection)


def fit_columns(tables: StagingTables, data: pa.Table, sealed: Sealed | None) -> pa.Table:
    """Add the columns that are new, and widen those whose type has changed. Gives the data to insert.

    `sealed` is None if the review has no view.
    """
    import pyarrow as pa

    shape, widened = tables.fresh_shape(), {}
    is_sqlite = shape.dialect == "sqlite"
    with tables.write() as connection:
        quote, present = connection.dialect.identifier_preparer.quote, _declared(tables, connection)
        alter = f"alter table {quote(tables.names.table)}"
        for place, name in enumerate(data.column_names):
            column, kind = data[name], _sql_type(data[name].type)
            stored, has = present.get(name.casefold(), (name, None))
            if has is None:
                kind = _IN_SQLITE.get(kind, kind) if is_sqlite else kind
                connection.exec_driver_sql(f"{alter} add column {quote(name)} {kind}")
                continue
            if is_sqlite or has in (kind, "text") or column.null_count == len(column):
                continue
            if has == "bigint" and kind in _NUMBERS:
                # One empty cell is enough for pandas to make floats of whole numbers.
                with suppress(pa.ArrowInvalid):
                    data = data.set_column(place, name, column.cast(pa.int64()))
                    continue
            wider = max(has, kind, key=_NUMBERS.index) if {has, kind} <= {*_NUMBERS} else "text"
            if wider != has:
                widened[stored] = wider
        if widened:
            why = f"The column {next(iter(widened))} must change its type"
            with nullcontext() if sealed is None else view_dropped(connection, shape, sealed, why):
                for name, kind in widened.items():
                    # By way of the text that the seals hold, so that they stay whole.
                    text = steady_text(sa.column(name), shape.types[name]).compile(connection)
                    connection.exec_driver_sql(
                        f"{alter} alter {quote(name)} type {kind} using ({text})::{kind}"
                    )
    return data


def restore_types(tables: StagingTables, frame: pd.DataFrame) -> pd.DataFrame:
    """SQLite has no decimals, dates or truth values. A column that also holds other things stays as it is."""
    if tables.is_own and tables.engine.dialect.name == "sqlite":
        with tables.read() as connection:
            declared = _declared(tables, connection).values()
        for name, kind in ((released_name(name), kind) for name, kind in declared):
            if kind in _FROM_SQLITE and name in frame:
                with suppress(ValueError, TypeError, KeyError, ArithmeticError):
                    frame[name] = frame[name].astype(object).map(_FROM_SQLITE[kind], na_action="ignore")
    return frame


def _declared(tables: StagingTables, connection: sa.Connection) -> dict[str, tuple[str, str]]:
    """Each column's name and type, by its name in lower case."""
    query = "select name, lower(type) from pragma_table_info(:table)"
    if connection.dialect.name != "sqlite":
        query = """select column_name, case when udt_name like 'timestamp%' then udt_name else data_type end
                   from information_schema.columns
                   where table_name = :table and table_schema = current_schema"""
    rows = connection.execute(sa.text(query), {"table": tables.names.table})
    return {name.casefold(): (name, kind) for name, kind in rows}


def _sql_type(kind: pa.DataType) -> str:
    from pyarrow import types

    if types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    known = {
        "bigint": types.is_integer,
        "double precision": types.is_floating,
        "numeric": types.is_decimal,
        "boolean": types.is_boolean,
        "date": types.is_date,
    }
    return next((name for name, fits in known.items() if fits(kind)), "text")
