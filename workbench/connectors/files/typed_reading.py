"""Files that state their own types: Parquet and DuckDB."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.connectors.contract import Account, Context, Reading, Scan
from workbench.connectors.files.database import attached, find_table, qualified, tables_in
from workbench.connectors.files.fitting import declared_types, fit
from workbench.connectors.files.paths import Watch, exactly, file_errors, positions
from workbench.engine.session import QueryError, Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError, listing, unknown

if TYPE_CHECKING:
    from workbench.connectors.file import File


def parquet_relation(session: Session, path: Path) -> str:
    relation = f"read_parquet({exactly(path)}, hive_partitioning=false)"
    try:
        session.columns(relation)
    except QueryError as error:
        with file_errors(path.name):
            path.open("rb").close()
        raise WorkbenchError(
            f"{path.name} is not a Parquet file, or is cut short. Export it again, or mend its ending."
        ) from error
    return relation


def union_of(session: Session, relations: Sequence[str], names: Sequence[str]) -> str:
    """By the columns' names, in types wide enough for every part."""
    if len(relations) == 1:
        return relations[0]
    shapes = [session.columns(relation) for relation in relations]
    union = f"({' union all by name '.join(f'select * from {relation}' for relation in relations)})"
    joined = session.columns(union)
    wanted = [column.name for column in shapes[0]]
    for name, shape in zip(names, shapes, strict=True):
        order = positions(wanted, [column.name for column in shape], names[0], name)
        for column, position in zip(joined, order, strict=True):
            if not holds(column, shape[position]):
                raise WorkbenchError(
                    f"Column {column.name} is {shape[position].type.lower()} in {name}, and another file "
                    "gives it another type. Read them as two sources."
                )
    return union


def holds(wide: Column, narrow: Column) -> bool:
    """Every value of `narrow` keeps its meaning in `wide`."""
    if wide.kind == narrow.kind == "decimal":
        return int(wide.type[:-1].partition(",")[2]) >= int(narrow.type[:-1].partition(",")[2])
    same = wide.kind == narrow.kind and (wide.kind != "float" or wide.type == narrow.type)
    return same or (narrow.kind, wide.kind) == ("integer", "decimal") or narrow.type == '"NULL"'


class _TypedReading(Reading):
    def __init__(self, context: Context, file: File, paths: Sequence[Path], watch: Watch) -> None:
        super().__init__(context)
        self._file, self._paths, self._watch = file, paths, watch
        self._account = Account()
        self._loaded: str | None = None
        self._method = ""

    @property
    def types_declared(self) -> bool:
        return True

    @property
    def types_known(self) -> bool:
        return not self._file.types or bool(self._loaded)

    def account(self) -> Account:
        count = f"{len(self._paths)} files, " * (len(self._paths) > 1)
        return replace(self._account, method=count + self._method)

    def _declared(self, relation: str) -> str:
        file = self._file
        if file.types:
            types = declared_types(self.context.session, relation, file.types, file.describe())
            relation, self._account = fit(self.context, relation, types, file.overflow, file.describe())
        return relation


class ParquetReading(_TypedReading):
    def __init__(self, context: Context, file: File, paths: Sequence[Path], watch: Watch) -> None:
        super().__init__(context, file, paths, watch)
        session, self._method = context.session, "Parquet"
        relations = [parquet_relation(session, path) for path in paths]
        self._relation = union_of(session, relations, [path.name for path in paths])
        if len(paths) > 1:
            listed = ", ".join(map(exactly, paths))
            self._relation = f"read_parquet([{listed}], union_by_name=true, hive_partitioning=false)"
        self._columns = session.columns(self._relation)

    def columns(self) -> Sequence[Column]:
        return self._columns

    def load(self) -> str:
        if self._loaded is None:
            self._loaded = self._declared(self._relation)
            if self._file.types:
                self._columns = self.context.session.columns(self._loaded)
        return self._loaded

    def verify(self) -> None:
        self._watch.verify()


class DuckDBReading(_TypedReading):
    def __init__(self, context: Context, file: File, paths: Sequence[Path], watch: Watch) -> None:
        super().__init__(context, file, paths, watch)
        if len(paths) > 1:
            raise WorkbenchError(f"{file.describe()} matches {len(paths)} DuckDB files. Name one.")
        with self._table() as table:
            self._columns = context.session.columns(table)

    def columns(self) -> Sequence[Column]:
        return self._columns

    def load(self) -> str:
        if self._loaded is None:
            with self._table() as table:
                self._loaded = self.context.session.fresh_name("file")
                self.context.session.execute(f"create table {self._loaded} as from {self._declared(table)}")
            self._columns = self.context.session.columns(self._loaded)
        return self._loaded

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        if self._loaded or self._file.types:
            return super().aggregate(query, used)
        with self._table() as table:
            return self.context.session.rows(query(Scan(table, self._columns)))

    def verify(self) -> None:
        self._watch.verify()

    @contextmanager
    def _table(self) -> Iterator[str]:
        session, path, wanted = self.context.session, self._paths[0], self._file.table
        with attached(session, path) as catalog:
            tables = tables_in(session, catalog)
            if wanted is None and len(tables) != 1:
                raise WorkbenchError(
                    f"Add table= to say which table of {path.name} to read. {listing(tables)}"
                )
            wanted = wanted or next(iter(tables))
            if (table := find_table(tables, wanted)) is None:
                raise unknown("table", wanted, tables, path.name)
            self._method = f"DuckDB table {wanted}"
            yield qualified(catalog, table)
