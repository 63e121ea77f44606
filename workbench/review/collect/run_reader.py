"""Fetch one job run from the staging table into DuckDB.

Most records are in no group, and nobody will ever see them. Fetching is the larger part of a collect, so
they come with only their id and source, until a step asks for the rest.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from workbench.errors import WorkbenchError
from workbench.review.collect import classify
from workbench.review.common.batches import fetch
from workbench.review.common.spool import cell, spool
from workbench.review.model.record import DATA, ID, SOURCE, Row
from workbench.review.staging.seals import seal_halves
from workbench.review.staging.tables import StagingTables

if TYPE_CHECKING:
    from workbench.engine.session import Session


@dataclass(frozen=True)
class RunReader:
    session: Session
    tables: StagingTables
    job_run_id: int | str
    columns: Sequence[str]
    """The data columns to fetch."""
    sealed: Sequence[str] = ()
    """Those that the seals cover."""

    def read(self) -> None:
        """Makes `staged`, and `sealed`: the `seal_halves` of the rows that are not plain."""
        import pyarrow as pa

        shape, halves = self.tables.shape, list[pa.Table]()
        alone, schema = shape.is_plain(), pa.schema({"head": pa.large_string(), "tail": pa.large_string()})
        query = shape.select(self.columns).add_columns(*seal_halves(shape, self.sealed))

        def without_seals(fetched: Iterable[list[Row]]) -> Iterator[list[Row]]:
            for rows in fetched:
                halves.append(pa.table([[row[n] for row in rows] for n in (-2, -1)], schema=schema))
                yield [row[:-2] for row in rows]

        with self.tables.read() as connection:
            query = query.where(~alone, shape.in_run(self.job_run_id))
            whole = spool(self.session, without_seals(fetch(connection, query)))
        # DuckDB parses the first part on another core while Python fetches the second.
        with ThreadPoolExecutor(1) as helper:
            parsed = helper.submit(classify.read_rows, self.session, whole)
            names = self._spool([sa.select(shape.id, shape.source).where(alone)])
            parsed.result()
        self.session.connection.register("halves", pa.concat_tables([schema.empty_table(), *halves]))
        self.session.execute(f"""
            insert into staged by name
            select {cell(ID)} as id, {cell(SOURCE)} as source, '' as rank, '' as code, line from {names};
            create or replace table sealed as select row_number() over () - 1 as position, * from halves""")

    def add_data(self, positions: str) -> None:
        """Complete the `line` of each row of `staged` that this query names."""
        if not (ids := self._ids_without_data(positions)):
            return
        shape = self.tables.shape
        alone = shape.select(self.columns).where(shape.is_blank(shape.number))
        self._complete([alone.where(shape.is_among(shape.id, batch)) for batch in self.tables.batches(ids)])
        if self._ids_without_data(positions):
            # A database does not find every kind of id by its text.
            self._complete([alone])
        if self._ids_without_data(positions):
            raise WorkbenchError("Its rows are still changing. Mark it ready only when all are written.")

    def _ids_without_data(self, positions: str) -> list[str]:
        found = self.session.rows(f"""
            select id from (select id, line from staged where number is null and rowid in ({positions}))
            where json_array_length(line) < {DATA}""")
        return [record_id for (record_id,) in found]

    def _complete(self, queries: Sequence[sa.Select[Any]]) -> None:
        self.session.execute(f"""
            update staged set line = whole.line
            from (select {cell(ID)} as id, {cell(SOURCE)} as source, line from {self._spool(queries)}) whole
            where staged.id = whole.id and staged.source = whole.source""")

    def _spool(self, queries: Sequence[sa.Select[Any]]) -> str:
        in_run = self.tables.shape.in_run(self.job_run_id)
        with self.tables.read() as connection:
            fetched = (fetch(connection, query.where(in_run)) for query in queries)
            return spool(self.session, chain.from_iterable(fetched))
