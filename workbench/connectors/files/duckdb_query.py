"""A query over the tables of a DuckDB file, run like one of its views: it can reach no other file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from workbench.connectors.contract import Context, Reading
from workbench.connectors.files.duckdb_file import copy_of_view, view_columns
from workbench.connectors.files.paths import locate
from workbench.engine.queries import parse_select
from workbench.engine.types import Column


@dataclass(frozen=True)
class DuckDBQuery:
    path: str
    sql: str
    name: str

    def open(self, context: Context) -> Reading:
        return _QueryReading(context, self)

    def describe(self) -> str:
        return f"the query of {self.name}"


class _QueryReading(Reading):
    def __init__(self, context: Context, query: DuckDBQuery) -> None:
        super().__init__(context)
        self._path, self._name = locate(context.folder, query.path), query.name
        # Parsing it shows that it is one SELECT.
        self._rows = f"({parse_select(query.sql).with_variables({})})"

    @property
    def types_declared(self) -> bool:
        return True

    def columns(self) -> Sequence[Column]:
        return self._columns

    @cached_property
    def _columns(self) -> Sequence[Column]:
        return view_columns(self.context.session, self._path, self._name, self._rows)

    def load(self) -> str:
        return self._table

    @cached_property
    def _table(self) -> str:
        return copy_of_view(self.context.session, self._path, self._name, self._rows)
