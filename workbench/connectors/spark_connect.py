"""A Spark Connect address, such as sc://spark.example.org:15002, as a datastore to read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from urllib.parse import quote
from weakref import WeakValueDictionary

from workbench.connectors.contract import Context, Reading
from workbench.connectors.databases.options import QueryOptions, TableOptions
from workbench.connectors.databases.parameters import bound
from workbench.connectors.spark import SparkReading, spark_errors
from workbench.engine.quoting import backquoted
from workbench.engine.session import Session
from workbench.errors import WorkbenchError, unknown
from workbench.settings import Datastore
from workbench.store.datastores import CONNECT_SECONDS, secret, without_password

_RETRIES = 4
"""The client's own number would keep a run waiting for ten minutes on a server that has gone."""


class _Connection:
    """A session of its own on the server, so that the user's is left as it is."""

    def __init__(self, datastore: Datastore) -> None:
        try:
            import grpc  # type: ignore[import-untyped]
            from pyspark.sql.connect.client import DefaultChannelBuilder
            from pyspark.sql.connect.client.retries import DefaultPolicy
            from pyspark.sql.connect.session import SparkSession
        except ImportError:
            raise WorkbenchError(
                "Spark's client is missing. Run: pip install \".[spark]\" in the project's folder"
            ) from None
        self.where, self.users, url = without_password(datastore.url), 0, datastore.url
        if datastore.password_env:
            url += (
                f"{'' if url.count('/') > 2 else '/'};token={quote(secret(datastore.password_env), safe='')}"
            )
        try:
            address = DefaultChannelBuilder(url)
        except Exception:  # Its message would show the token.
            raise WorkbenchError("Write a Spark Connect address as sc://host:port/;option=value.") from None
        with spark_errors():
            with address.toChannel() as channel:
                try:
                    grpc.channel_ready_future(channel).result(datastore.timeout_seconds or CONNECT_SECONDS)
                except grpc.FutureTimeoutError:
                    raise WorkbenchError(f"{self.where}: no Spark Connect server answers there.") from None
            self.spark: Any = SparkSession(address)
            self.spark.client.set_retry_policies([DefaultPolicy(max_retries=_RETRIES)])

    def release(self) -> None:
        self.users -= 1
        if self.users <= 0:
            with suppress(WorkbenchError), spark_errors():
                # The client is still letting go of its queries, which the server would log as errors.
                wait(list(getattr(self.spark.client, "_release_futures", ())), CONNECT_SECONDS)
                self.spark.client.release_session()
            self.spark.client.close()

    def table_names(self) -> list[str]:
        """Of the current catalog. Those outside its current schema start with their own."""
        home, names = self.spark.catalog.currentDatabase(), []
        schemas = [row[0].strip("`") for row in self.spark.sql("show schemas").collect()]
        for schema in sorted(schemas, key=lambda each: (each != home, each)):
            tables = self.spark.sql(f"show tables in {backquoted(schema)}").collect()
            prefix = "" if schema == home else f"{schema}."
            names += sorted(prefix + row.tableName for row in tables if not row.isTemporary)
        return names

    def table(self, table: TableOptions) -> Any:
        written = f"{table.schema}.{table.name}" if table.schema else table.name
        name = ".".join(map(backquoted, written.split(".")))
        if not self.spark.catalog.tableExists(name):
            raise unknown("table", written, self.table_names(), self.where)
        return self.spark.table(name)

    def query(self, sql: str, variables: Mapping[str, object]) -> Any:
        values: dict[str, object] = {}
        text = bound(sql, variables, "spark", _marker(values))
        # In brackets it can only be a query. Spark would run a DROP or an INSERT at once.
        return self.spark.sql(f"select * from ({text}\n) as origin", values or None)


def _marker(values: dict[str, object]) -> Callable[[object], str]:
    def mark(value: object) -> str:
        values[name := f"value_{len(values)}"] = value
        return f":{name}"

    return mark


_CONNECTIONS: WeakValueDictionary[tuple[Session, Datastore], _Connection] = WeakValueDictionary()


def open_source(context: Context, source: TableOptions | QueryOptions, datastore: Datastore) -> Reading:
    """A run's sources at one address share a session, and so can be joined there."""
    connection = _CONNECTIONS.get((context.session, datastore))
    if connection is None or not connection.users:
        connection = _CONNECTIONS[context.session, datastore] = _Connection(datastore)
    connection.users += 1
    with ExitStack() as loan, spark_errors():
        loan.callback(connection.release)
        if isinstance(source, QueryOptions):
            frame = connection.query(source.statement, context.variables)
        else:
            frame = connection.table(source)
        reading = SparkReading(context, frame)
        reading.is_capped = context.preview
        reading.held.enter_context(loan.pop_all())
        return reading


@contextmanager
def _own(datastore: Datastore) -> Iterator[_Connection]:
    connection = _Connection(datastore)
    try:
        with spark_errors():
            yield connection
    finally:
        connection.release()


def table_names(datastore: Datastore) -> list[str]:
    with _own(datastore) as connection:
        return connection.table_names()


def first_value(datastore: Datastore, statement: Sequence[object]) -> object:
    """For a rule's sql(). The parts that are no text have a `value` to bind."""
    values: dict[str, object] = {}
    mark = _marker(values)
    sql = "".join(part if isinstance(part, str) else f" {mark(vars(part)['value'])} " for part in statement)
    with _own(datastore) as connection:
        row = connection.spark.sql(sql, values or None).first()
    return row[0] if row else None
