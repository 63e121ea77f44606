"""Files that state their own types: Parquet and DuckDB."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.files.duckdb_file import (
    contents,
    copy_of_view,
    find_table,
    own_catalog,
    qualified,
    view_columns,
)
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.paths import Watch
from workbench.connectors.files.types.casts import declared_types, fit
from workbench.engine.types import Column
from workbench.errors import WorkbenchError, listing, unknown


class _TypedReading(Reading):
    def __init__(self, context: Context, file: FileOptions, watch: Watch) -> None:
        super().__init__(context)
        self._file, self._watch = file, watch
        self._account = Account()
        self._loaded: str | None = None
        self._method = ""
        self._columns: Sequence[Column] = ()

    @property
    def types_declared(self) -> bool:
        return True

    @property
    def types_known(self) -> bool:
        return not self._file.types or bool(self._loaded)

    def columns(self) -> Sequence[Column]:
        return self._columns

    def account(self) -> Account:
        return replace(self._account, method=self._method)

    def verify(self) -> None:
        self._watch.verify()

    def _declared(self, relation: str) -> str:
        file = self._file
        if file.types:
            types = declared_types(self.context.session, relation, file.types, file.describe())
            relation, self._account = fit(self.context, relation, types, file.overflow, file.describe())
        return relation


class ParquetReading(_TypedReading):
    def __init__(self, context: Context, file: FileOptions, relation: str, files: int, watch: Watch) -> None:
        super().__init__(context, file, watch)
        self._relation, self._method = relation, f"{files} files, Parquet" if files > 1 else "Parquet"
        self._columns = context.session.columns(relation)

    def load(self) -> str:
        if self._loaded is None:
            self._loaded = self._declared(self._relation)
            if self._file.types:
                self._columns = self.context.session.columns(self._loaded)
        return self._loaded


class DuckDBReading(_TypedReading):
    def __init__(self, context: Context, file: FileOptions, paths: Sequence[Path], watch: Watch) -> None:
        super().__init__(context, file, watch)
        if len(paths) > 1:
            raise WorkbenchError(f"{file.describe()} matches {len(paths)} DuckDB files. Name one.")
        session, self._path = context.session, paths[0]
        with contents(session, self._path) as (catalog, tables, views):
            if file.table is None and len(tables or views) != 1:
                raise WorkbenchError(
                    f"Add table= to say which table of {self._path.name} to read. {listing(tables | views)}"
                )
            wanted = file.table or next(iter(tables or views))
            if (place := find_table(tables | views, wanted)) is None:
                raise unknown("table", wanted, tables | views, self._path.name)
            self._place, self._is_view = place, place in views.values()
            self._method = f"DuckDB {'view' if self._is_view else 'table'} {wanted}"
            if not self._is_view:
                self._columns = session.columns(qualified(catalog, place))
        if self._is_view:
            self._view = self._path, place[1], qualified(own_catalog(self._path), place)
            self._columns = view_columns(session, *self._view)

    def load(self) -> str:
        session = self.context.session
        if self._loaded is None:
            if self._is_view:
                self._loaded = self._declared(copy_of_view(session, *self._view))
            else:
                with contents(session, self._path) as file:
                    self._loaded = session.keep(
                        f"from {self._declared(qualified(file.catalog, self._place))}"
                    )
            if self._file.types or self._is_view:
                self._columns = session.columns(self._loaded)
        return self._loaded

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        if self._loaded or self._file.types or self._is_view:
            return super().aggregate(query, used)
        with contents(self.context.session, self._path) as file:
            return self.context.session.rows(query(Scan(qualified(file.catalog, self._place), self._columns)))
