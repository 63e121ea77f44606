"""Give a large staging table the index that spares each decision a scan."""

import zlib
from contextlib import suppress

import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.review.staging.schema import declared_table
from workbench.review.staging.tables import StagingTables

LARGE = 20_000
"""Fewer rows are scanned as quickly."""


def index_groups(tables: StagingTables) -> None:
    """Nothing but speed depends on it, so an account that may not make it goes on without."""
    shape, table = tables.shape, tables.shape.table
    if shape.is_text(shape.number):
        return
    with suppress(WorkbenchError), tables.write() as connection:
        indexes = [
            index["column_names"] for index in sa.inspect(connection).get_indexes(table.name, table.schema)
        ]
        if shape.number.name in {next((n for n in names if n != shape.run.name), None) for names in indexes}:
            return
        if shape.dialect == "postgresql":
            connection.exec_driver_sql("set local lock_timeout = '2s'")
        index = sa.Index(f"match_group_{zlib.crc32(table.name.encode()):08x}", shape.number.name)
        declared_table(shape.names.table, sa.Column(shape.number.name, sa.BigInteger), index)
        index.create(connection)
