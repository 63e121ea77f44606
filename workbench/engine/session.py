"""An in-memory DuckDB that spills to a scratch folder and leaves nothing behind."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from workbench.engine.scratch import scratch_folder
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    import duckdb
    import pandas as pd
    import pyarrow as pa

T = TypeVar("T")
PARALLEL_IF_ABLE = "parallel=(getvariable('_serial_csv') is null)"
"""An option of `read_csv`. DuckDB's threads may fail to agree where a valid file's rows start; the session
then repeats the query, and one thread reads the file."""


class QueryError(WorkbenchError):
    """DuckDB refused a query or could not finish it."""


class Session:
    def __init__(self, spill_to: Path | None = None, memory_limit: str | None = None) -> None:
        import duckdb

        self.memory_limit, self._held = memory_limit, ExitStack()
        self.scratch = self._held.enter_context(scratch_folder(spill_to))
        self._worker = self._held.enter_context(ThreadPoolExecutor(1))
        self._numbers = itertools.count(1)
        self._kept_open: tuple[ExitStack, dict[Hashable, Any]] | None = None
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(self.scratch / "spill"),
        }
        if memory_limit:
            config["memory_limit"] = memory_limit

        def start() -> duckdb.DuckDBPyConnection:
            connection = duckdb.connect(config=config)
            connection.execute("set global TimeZone = 'UTC'; set enable_progress_bar = false")
            return connection

        # DuckDB takes half of a small audit's time to start, which the caller can spend on sampling a file.
        self._starting = self._worker.submit(start)
        if memory_limit and (error := self._starting.exception()):
            self._held.close()
            raise WorkbenchError(f"Cannot start with memory_limit {memory_limit}: {error}") from None

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        return self._starting.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._held:
            self.connection.close()

    @contextmanager
    def keeping_files_open(self) -> Iterator[None]:
        """For work that reads many tables and writes no file: what is `opened` stays so until it ends."""
        outer = self._kept_open
        try:
            with ExitStack() as held:
                self._kept_open = outer or (held, {})
                yield
        finally:
            self._kept_open = outer

    @contextmanager
    def opened(self, key: Hashable, opening: Callable[[], AbstractContextManager[T]]) -> Iterator[T]:
        """What `opening` gives. It is closed after use, unless the session is `keeping_files_open`."""
        with ExitStack() as own:
            held, by_key = self._kept_open or (own, {})
            if key not in by_key:
                by_key[key] = held.enter_context(opening())
            yield by_key[key]

    def fresh_name(self, purpose: str) -> str:
        """A name, safe unquoted, for a working table. A flow's objects cannot start with an underscore."""
        return f"_{purpose}_{next(self._numbers)}"

    def execute(self, sql: str) -> None:
        self._interruptibly(lambda: self.connection.execute(sql))

    def keep(self, sql: str) -> str:
        """Store a query's rows in a working table, and give its name."""
        name = self.fresh_name("kept")
        self.execute(f"create table {name} as {sql}")
        return name

    def drop(self, *tables: str) -> None:
        self.execute("; ".join(f"drop table {table}" for table in tables))

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._interruptibly(lambda: self.connection.execute(sql).fetchall())

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def count(self, relation: str) -> int:
        return int(self.value(f"select count(*) from {relation}"))

    def has_rows(self, relation: str) -> bool:
        return bool(self.rows(f"select 1 from {relation} limit 1"))

    def columns(self, relation: str) -> list[Column]:
        """`relation` is SQL: a quoted name, a table function, or a query in brackets."""

        def bind() -> list[Column]:
            bound = self.connection.sql(f"select * from {relation}")
            return [Column(name, str(kind)) for name, kind in zip(bound.columns, bound.types, strict=True)]

        return self._interruptibly(bind)

    def arrow(self, sql: str) -> pa.Table:
        return self._interruptibly(lambda: self.connection.sql(sql).to_arrow_table())

    def frame(self, sql: str) -> pd.DataFrame:
        """The rows with exact values: DuckDB's own `.df()` makes floats of decimals and large integers."""
        from workbench.engine.frames import exact_frame

        return exact_frame(self.arrow(sql))

    def _serially_if_needed(self, work: Callable[[], T]) -> T:
        import duckdb

        try:
            return work()
        except duckdb.NotImplementedException as error:
            if "Parallel CSV Reader" not in str(error):
                raise
        self.connection.execute("set variable _serial_csv = true")
        return work()

    def _interruptibly(self, work: Callable[[], T]) -> T:
        """DuckDB may not notice Ctrl-C until a query ends, so another thread runs it while this one waits."""
        try:
            with translated_errors():
                return self._worker.submit(self._serially_if_needed, work).result()
        except QueryError:
            raise
        except BaseException:
            idle = self._worker.submit(lambda: None)
            while not idle.done():
                self.connection.interrupt()
                wait([idle], 0.05)
            raise


@contextmanager
def translated_errors() -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        raise QueryError(str(error).partition("\n\n")[0].strip()) from error
