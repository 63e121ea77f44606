"""A DuckDB file, held only while it is used, since it locks other processes out."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from workbench.connectors.files.paths import file_errors
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import QueryError, Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

OWN_SCHEMA = "_workbench"
_MAGIC = b"DUCK"


@contextmanager
def attached(session: Session, path: Path, writing: bool = False, name: str = "") -> Iterator[str]:
    """Yields the name of its catalog."""
    with file_errors(path.name), path.open("rb") as file:
        if file.read(12)[8:] != _MAGIC:
            raise WorkbenchError(f"{path.name} is not a DuckDB file. For another database, use wb.Table.")
    catalog = identifier(name) if name else session.fresh_name("database")
    try:
        session.execute(f"attach {literal(path)} as {catalog} (type duckdb, read_only {not writing})")
    except QueryError as error:
        if "lock" in str(error).lower() or "conflict" in str(error).lower():
            raise WorkbenchError(f"{path.name} is open in another program. Close it there.") from error
        raise WorkbenchError(f"{path.name} is cut short or damaged. Fetch or export it again.") from error
    try:
        yield catalog
    finally:
        session.execute(f"detach {catalog}")


class Contents(NamedTuple):
    catalog: str
    tables: dict[str, tuple[str, str]]
    views: dict[str, tuple[str, str]]


def contents(session: Session, path: Path) -> AbstractContextManager[Contents]:
    """The file, attached for reading."""

    @contextmanager
    def opening() -> Iterator[Contents]:
        with attached(session, path) as catalog:
            yield Contents(catalog, tables_in(session, catalog), tables_in(session, catalog, "view"))

    return session.opened(("contents", path.resolve()), opening)


def own_catalog(path: Path) -> str:
    """A view may name its own database, as those of dbt do, and DuckDB calls that after the file."""
    name = path.name.partition(".")[0]
    return f"{name}_db" if name.lower() in ("", "main", "memory", "system", "temp") else name


def view_columns(session: Session, path: Path, name: str, relation: str) -> list[Column]:
    """`relation` is a view of the file, or a query of it, in `own_catalog`. `name` is for messages."""
    with _confined(session, path) as own, _view_errors(path, name):
        return own.columns(relation)


def copy_of_view(session: Session, path: Path, name: str, relation: str) -> str:
    """Its rows, as a table of the session. They travel in a DuckDB file, which keeps every type."""
    with _confined(session, path) as own:
        copy = own.scratch / f"{(catalog := own.fresh_name('copy'))}.duckdb"
        own.execute(f"attach {literal(copy)} as {catalog}")
        with _view_errors(path, name):
            own.execute(f"create table {catalog}.main.rows as from {relation}")
        own.execute(f"detach {catalog}")
        with attached(session, copy) as catalog:
            table = session.keep(f"from {catalog}.main.rows")
        copy.unlink()
        return table


def _confined(session: Session, path: Path) -> AbstractContextManager[Session]:
    """A session that can reach only this file and its own scratch folder: a view's SQL could read any."""

    @contextmanager
    def opening() -> Iterator[Session]:
        limit = session.value("select current_setting('memory_limit')")
        with Session(session.scratch, limit) as own, attached(own, path, name=own_catalog(path)):
            own.execute(
                f"set allowed_directories = [{literal(own.scratch)}]; "
                "set enable_external_access = false; set lock_configuration = true"
            )
            yield own

    return session.opened(("confined", path), opening)


@contextmanager
def _view_errors(path: Path, name: str) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        reads_files = "Permission" in str(error)
        why = "it reads other files. Make it a table, or read those files" if reads_files else error
        raise WorkbenchError(f"Cannot read the view {name} of {path.name}: {why}.") from error


def split_name(table: str) -> tuple[str, str]:
    schema, dot, name = table.partition(".")
    return (schema, name) if dot else ("main", table)


def tables_in(session: Session, catalog: str, kind: str = "table") -> dict[str, tuple[str, str]]:
    """Schema and name, by what `table=` calls them. The other `kind` is "view"."""
    found = session.rows(
        f"select schema_name, {kind}_name from duckdb_{kind}s() where database_name = {literal(catalog)} "
        f"and schema_name <> {literal(OWN_SCHEMA)} order by all"
    )
    return {name if schema == "main" else f"{schema}.{name}": (schema, name) for schema, name in found}


def find_table(tables: dict[str, tuple[str, str]], wanted: str) -> tuple[str, str] | None:
    folded = wanted.casefold()
    return next(
        (at for name, at in tables.items() if folded in (name.casefold(), ".".join(at).casefold())), None
    )


def qualified(catalog: str, table: tuple[str, str]) -> str:
    return ".".join(map(identifier, (catalog, *table)))
