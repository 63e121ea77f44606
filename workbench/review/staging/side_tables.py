"""The optional tables beside the staging table: the matcher's evidence, and the records deleted at source."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from workbench.review.staging.schema import column_types, declared_table, find_name, table_named
from workbench.review.staging.tables import StagingTables

EVIDENCE = ("left_source", "left_id", "right_source", "right_id", "score", "near_miss", "reason", "fields")
_TYPES = {"score": sa.Double, "near_miss": sa.Integer}


def evidence_table(tables: StagingTables) -> sa.Table:
    return _side_table(f"{tables.names.table}_evidence", EVIDENCE)


def deleted_table(tables: StagingTables) -> sa.Table:
    return _side_table(f"{tables.names.table}_deleted", ("source_system", "source_record_id"))


def _side_table(name: str, columns: Sequence[str]) -> sa.Table:
    run = sa.Column("job_run_id", sa.String(200), index=True)
    return declared_table(name, run, *(sa.Column(column, _TYPES.get(column, sa.Text)) for column in columns))


def select_run(
    connection: sa.Connection, declared: sa.Table, job_run_id: int | str
) -> sa.Select[*tuple[Any, ...]] | None:
    """A job run's rows, without its id. None if there is no such table."""
    if not sa.inspect(connection).has_table(declared.name, declared.schema):
        return None
    names = list(column_types(connection, declared.fullname))
    table = table_named(declared.fullname, names)
    run, *others = (table.c[find_name(column.name, names, declared.name)] for column in declared.c)
    return sa.select(*others).where(run == str(job_run_id))
