"""The tables of a folder, a DuckDB file or a database, with the keys and types that it declares."""

import glob
import os
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from workbench.connectors.contract import Context, Source
from workbench.connectors.file import File
from workbench.connectors.files.duckdb_file import contents
from workbench.connectors.files.excel.sheets import sheets_of
from workbench.connectors.files.paths import SUFFIXES, is_gzip, suffix_of
from workbench.connectors.table import Table, list_tables
from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError, advice, unknown
from workbench.store import datastores

_NO_TABLES = (".md", ".yaml", ".yml", ".log", ".sql", ".crc", ".html", ".pdf", ".wal")
"""Any other file in a folder counts as a table, so that one which cannot be read is not passed over."""
_NUMBERING = re.compile(r"[^/]*=[^/]*/|[0-9a-f-]{16,}|\d+")
"""What tells apart the parts of one table: folders such as day=…, ids and numbers."""
_PARTITIONS = """
    select concat_ws('.', nullif(nspname, current_schema()), part.relname)
    from pg_class as part join pg_namespace on pg_namespace.oid = part.relnamespace
    join pg_class as whole on whole.oid = pg_partition_root(part.oid)
    where part.relispartition and part.relnamespace = whole.relnamespace
"""
"""Their rows are compared with their table's. One in another schema may be all that is compared of it."""


@dataclass(frozen=True)
class Entry:
    source: Source
    key: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    """As the database writes them, by column."""
    enforces_types: bool = True


@dataclass(frozen=True)
class Catalogue:
    title: str
    tables: Mapping[str, Entry]


def catalogue_of(given: str | os.PathLike[str], schema: str | None, context: Context) -> Catalogue:
    place = os.fspath(given)
    title, path = datastores.without_password(place), Path(place).expanduser()
    if place in context.datastores or datastores.is_url(place):
        tables = _of_database(place, context)
    elif path.is_dir():
        tables = _of_folder(path, context)
    elif not path.is_file():
        hint = f" {advice(place, context.datastores)}" if context.datastores else ""
        raise WorkbenchError(f"{title} is no folder, no file, and no datastore of the workspace.{hint}")
    elif (inner := _of_database_file(path, context)) is not None:
        tables = inner
    elif sheets := sheets_of(path):
        tables = {sheet: Entry(File(path, sheet=sheet)) for sheet in sheets}
    else:
        raise WorkbenchError(f"{title} is one table. Give a folder or a database, or compare it alone.")
    if schema is None:
        return Catalogue(title, tables)
    schemas = {
        name: getattr(each.source, "schema", None) or name.rpartition(".")[0] or "main"
        for name, each in tables.items()
    }
    inside = [name for name in tables if schemas[name].casefold() == schema.casefold()]
    if not inside:
        raise unknown("schema with tables", schema, sorted(set(schemas.values())), title)
    return Catalogue(f"{schema} in {title}", {x.removeprefix(f"{schemas[x]}."): tables[x] for x in inside})


def _is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


def _of_folder(folder: Path, context: Context) -> dict[str, Entry]:
    """A file is a table, and so is a folder of parts. Where either holds several, each has its own name."""
    found: dict[str, list[tuple[str, Entry]]] = {}
    for path in sorted(filter(_is_data, folder.iterdir())):
        name = path.name if path.is_dir() else (path.with_suffix("") if is_gzip(path) else path).stem
        for inner, entry in _tables_in(path, context).items():
            tail = f".{inner}" if inner else ""
            found.setdefault(name + tail, []).append((path.name + tail, entry))
    return {name if len(own) == 1 else whole: entry for name, own in found.items() for whole, entry in own}


def _tables_in(path: Path, context: Context) -> dict[str, Entry]:
    """An only table has no name."""
    source: str | Path = path
    parts = (
        [each for each in path.rglob("*") if each.is_file() and _is_data(each)] if path.is_dir() else [path]
    )
    if path.is_dir():
        if len({_NUMBERING.sub("", part.relative_to(path).as_posix()) for part in parts}) != 1:
            return _of_folder(path, context)
        ending = "".join(parts[0].suffixes[-2 if is_gzip(parts[0]) else -1 :])
        source = f"{glob.escape(str(path))}/**/*{ending}"
    else:
        with suppress(WorkbenchError, OSError):  # Reading it says what is wrong.
            if tables := _of_database_file(path, context):
                return tables if len(tables) > 1 else dict.fromkeys([""], *tables.values())
    several = [sheet for sheets in map(sheets_of, parts) if len(sheets) > 1 for sheet in sheets]
    return {sheet: Entry(File(source, sheet=sheet or None)) for sheet in several or [""]}


def _of_database_file(path: Path, context: Context) -> dict[str, Entry] | None:
    if _is_sqlite(path):
        return _of_database(f"sqlite:///{path.resolve()}", context)
    return _of_duckdb(path, context) if SUFFIXES.get(suffix_of(path)) == "duckdb" else None


def _is_data(path: Path) -> bool:
    is_marker = path.name.startswith((".", "~$")) or (
        path.name.startswith("_") and path.is_file() and suffix_of(path) not in SUFFIXES
    )
    return not is_marker and path.suffix.lower() not in _NO_TABLES


def _of_duckdb(path: Path, context: Context) -> dict[str, Entry]:
    session = context.session
    with contents(session, path) as (catalog, tables, views):
        declared = session.rows(
            "select schema_name, table_name, constraint_column_names from duckdb_constraints() where "
            f"database_name = {literal(catalog)} and constraint_type = 'PRIMARY KEY'"
        )
    keys = {(schema, name): tuple(key) for schema, name, key in declared}
    every = tables | views
    return {name: Entry(File(path, table=".".join(at)), keys.get(at, ())) for name, at in every.items()}


def _of_database(datastore: str, context: Context) -> dict[str, Entry]:
    import sqlalchemy as sa

    folder = context.folder if datastores.is_url(datastore) else context.workspace or context.folder
    found = datastores.find_datastore(datastore, context.datastores)
    names = list_tables(datastore, context.datastores, folder)
    if datastores.is_spark(found.url):
        return {name: Entry(Table(datastore, name)) for name in names}
    engine, entries = datastores.open_engine(found, folder), {}
    try:
        with datastores.database_errors(engine), warnings.catch_warnings(action="ignore"):
            inspector = sa.inspect(engine)
            home = inspector.default_schema_name
            if engine.dialect.name == "postgresql":
                with engine.connect() as connection:
                    parts = set(connection.exec_driver_sql(_PARTITIONS).scalars())
                names = [name for name in names if name not in parts]
            wanted = set(names)
            for schema in {None} | {
                x for x in inspector.get_schema_names() if any(n.startswith(f"{x}.") for n in names)
            }:
                keys = inspector.get_multi_pk_constraint(schema)
                for at, columns in inspector.get_multi_columns(schema).items():
                    if (name := ".".join(filter(None, at))) in wanted:
                        entries[name] = Entry(
                            Table(datastore, at[1], schema=schema or home),
                            tuple(keys[at]["constrained_columns"]),
                            {
                                each["name"]: each["type"].compile(engine.dialect)
                                for each in columns
                                if not isinstance(each["type"], sa.types.NullType)
                            },
                            engine.dialect.name != "sqlite",
                        )
    finally:
        engine.dispose()
    views = {name: Entry(Table(datastore, name, schema=None if "." in name else home)) for name in names}
    return views | entries
