"""wb.diff_all: every table of one database, schema or folder against those of another."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from workbench.calls import public
from workbench.connectors.contract import Context, Workspace, outside_a_run
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.errors import WorkbenchError, unknown, was_interrupted, without_quoted
from workbench.explain.migration.catalogues import Catalogue, catalogue_of
from workbench.explain.migration.names import paired, plain
from workbench.explain.migration.overrides import Overrides, TableOverrides, read_overrides
from workbench.explain.migration.result import DiffAll, SharedSession, TableResult
from workbench.explain.migration.table_diff import table_diff
from workbench.flows.validate import as_names
from workbench.progress import Listener, Progress

log = logging.getLogger("workbench")


@public
def diff_all(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    overrides: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    *,
    source_schema: str | None = None,
    target_schema: str | None = None,
    workspace: Workspace | None = None,
    progress: bool | Listener = True,
) -> DiffAll:
    """Each side is a folder, a workbook, a DuckDB or SQLite file, a URL, or a datastore of `workspace`."""
    given, context = read_overrides(overrides), outside_a_run(workspace)
    shared = SharedSession(context.session)
    with Progress(progress) as told, ExitStack() as on_error:
        on_error.callback(shared.close)
        told.say("Listing the tables")
        with context.session.keeping_files_open():
            old, new = (
                catalogue_of(source, source_schema, context),
                catalogue_of(target, target_schema, context),
            )
            results = list(_compared(context, shared, old, new, given, told))
        if not results:
            raise WorkbenchError(f"There is no table to compare in {old.title} or {new.title}.")
        on_error.pop_all()
    return DiffAll(old.title, new.title, results, as_names(given.skip), shared)


def _compared(
    context: Context,
    shared: SharedSession,
    old: Catalogue,
    new: Catalogue,
    given: Overrides,
    progress: Progress,
) -> Iterator[TableResult]:
    own = {_spelt(name, old): each for name, each in given.tables.items()}
    renamed = {name: _spelt(each.target, new) for name, each in own.items() if each.target}
    pairs = renamed | _paired_tables(
        [name for name in old.tables if name not in renamed],
        [x for x in new.tables if x not in renamed.values()],
    )
    unwanted = [_spelt(name, old, new) for name in as_names(given.skip)]
    skipped = {x for side in (old, new) for name in unwanted for x in paired([name], side.tables).values()}
    for side, catalogue, taken in (("source", old, pairs), ("target", new, pairs.values())):
        for name in catalogue.tables:
            if name not in taken and name not in skipped:
                yield TableResult(name, name, only_in=side)
    pairs = {x: y for x, y in sorted(pairs.items()) if skipped.isdisjoint([x, y])}
    seen, kept, errors = set[str](), set[str](), 0
    for number, (name, other) in enumerate(pairs.items(), 1):
        progress.say(f"Comparing {name} ({number:,} of {len(pairs):,})")
        wanted = own.get(name, TableOverrides())
        try:
            found, losses = table_diff(
                context, shared, (old.tables[name], new.tables[other]), wanted, given, seen
            )
        except Exception as error:
            if was_interrupted(error):
                raise
            log.debug("Could not compare %s", name, exc_info=True)
            said = str(error) if isinstance(error, WorkbenchError | OSError) else type(error).__name__
            errors += 1
            yield TableResult(
                name, other, error=without_quoted(said) if given.sensitive or wanted.sensitive else said
            )
        else:
            kept.add(found.table)
            yield TableResult(name, other, found, losses=tuple(losses))
        _drop_all_but(context.session, kept)
    for name in as_names(given.sensitive) if pairs and not errors else ():
        if plain(name) not in seen:
            raise unknown("column", name, sorted(seen), "any table, to be masked as sensitive")


def _paired_tables(old: list[str], new: list[str]) -> dict[str, str]:
    """As a last resort, names are paired without their schemas. A dot before a digit is no schema's."""
    return paired(old, new, lambda name: plain(re.sub(r"^.*\.(?=\D)", "", name)))


def _spelt(name: str, *catalogues: Catalogue) -> str:
    for each in catalogues:
        if found := _paired_tables([name], list(each.tables)):
            return found[name]
    names = [table for each in catalogues for table in each.tables]
    raise unknown(
        "table", name, names, f"{' or '.join(each.title for each in catalogues)}, as the overrides say"
    )


def _drop_all_but(session: Session, kept: set[str]) -> None:
    """All the tables share one session, since starting one costs as much as comparing a small table."""
    found = session.rows("select table_name from duckdb_tables() where database_name in ('memory', 'temp')")
    if names := [identifier(name) for (name,) in found if name not in kept]:
        session.drop(*names)
