"""Statistics are computed in PostgreSQL, and rows come by COPY from the same snapshot."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from workbench.connectors.contract import Context, Scan
from workbench.connectors.databases.column_types import Declared
from workbench.connectors.databases.engines.postgresql import Postgres
from workbench.connectors.databases.prefetch import prefetched
from workbench.connectors.databases.read.remote import RemoteReading
from workbench.engine.quoting import identifier

# The planner expects as many groups as keys, and would sort every row in one process.
_GROUPING = (
    "set local enable_sort = off; set local parallel_tuple_cost = 0; set local work_mem = '64MB'; "
    "set local jit_above_cost = 0; set local jit_inline_above_cost = 0; set local jit_optimize_above_cost = 0"
)
_ROWS_WORTH_COMPILING = 4_000_000
_BATCH_BYTES = 16_000_000


class PostgresReading(RemoteReading):
    title = "PostgreSQL"

    def __init__(
        self,
        context: Context,
        database: Postgres,
        origin: str,
        declared: Sequence[Declared],
        loan: ExitStack,
    ) -> None:
        """`origin` may follow FROM. Closing `loan` gives the database back."""
        # Types that DuckDB lacks are read as text, which also unpads a CHAR.
        casts = {"text": "::text", "decimal": "::numeric"}
        columns = [each.column for each in declared]
        values = (f"{identifier(c.name)}{casts.get(c.kind, '')} as {identifier(c.name)}" for c in columns)
        scan = Scan(f"(select {', '.join(values)} from {origin} as origin)", columns, "postgresql")
        super().__init__(context, scan, database.computes)
        self.engine = database
        self._database, self._declared, self._loan = database, declared, loan

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        with self._database.attempt():
            return self._database.driver.execute(sql.encode()).fetchall()

    def summarize(self, sql: str, rows: int) -> list[tuple[Any, ...]]:
        with self._database.attempt() as savepoint:
            self._database.execute(_GROUPING)
            if rows < _ROWS_WORTH_COMPILING:
                self._database.execute("set local jit = off")
            answer = self.ask(sql)
            savepoint.rollback()  # The settings would harm later queries.
        return answer

    def fetch(self, condition: str = "true", limit: int | None = None) -> Scan:
        from workbench.connectors.databases.read.batches import Batches

        batches = Batches(self.context.session, self._declared, trusted=True)
        values = (
            f"encode({identifier(each.name)}, 'hex')" if each.kind == "binary" else identifier(each.name)
            for each in self.scan.columns
        )
        select = f"select {', '.join(values)} from {self.scan.relation} as rows where {condition}"
        select += "" if limit is None else f" limit {limit}"
        statement = f"copy ({select}) to stdout (format csv, encoding 'UTF8')".encode()
        with self._database.attempt(), self._database.driver.cursor().copy(statement) as copy:
            landed = prefetched(
                lambda batch: batches.add_texts(_parsed(batch, len(self._declared))), _batches(copy)
            )
            self.rows_fetched += sum(landed)
        return batches.finish()

    def load(self) -> str:
        """The snapshot is given up as soon as the rows are here, since it holds up vacuuming and DDL."""
        relation = super().load()
        self.close()
        return relation

    def close(self) -> None:
        self._loan.close()


def _batches(rows: Iterable[bytes | memoryview | bytearray]) -> Iterator[bytearray]:
    """COPY sends one whole row at a time. Each batch starts with a line to skip, or the CSV reader would
    drop a byte order mark that begins the first value."""
    batch = bytearray(b"-\n")
    for row in rows:
        batch += row
        if len(batch) > _BATCH_BYTES:
            yield batch
            batch = bytearray(b"-\n")
    yield batch


def _parsed(rows: bytearray, width: int) -> list[Any]:
    import pyarrow as pa
    from pyarrow import csv

    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.py_buffer(rows),
        csv.ReadOptions(column_names=names, skip_rows=1, block_size=len(rows) + 1, use_threads=False),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return list(table.columns)
