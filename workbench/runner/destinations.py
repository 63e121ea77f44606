"""Refuses two targets that are one, and a target that the flow also reads, however each is spelt."""

from contextlib import suppress
from functools import cache
from itertools import combinations, product
from pathlib import Path

from workbench.connectors.contract import Context
from workbench.connectors.databases.options import QueryOptions, TableOptions
from workbench.connectors.files.duckdb_file import attached, split_name
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.paths import SUFFIXES, find_files, glob_matches, locate, suffix_of
from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError
from workbench.flows.parts import TargetObject
from workbench.runner.execution import Execution


def check_destinations(execution: Execution) -> None:
    context, connectors = execution.context, execution.connectors
    targets = {name: each for name, each in execution.objects.items() if isinstance(each, TargetObject)}
    in_databases = {name: x for name, x in connectors.items() if isinstance(x, TableOptions | QueryOptions)}

    @cache
    def tables(name: str) -> set[tuple[object, ...]]:
        from workbench.connectors.databases.connect import tables_of

        return tables_of(context, in_databases[name])

    def overlap(other: str, target: str) -> bool:
        if other in in_databases and target in in_databases:
            return not tables(other).isdisjoint(tables(target))
        return _files_overlap(connectors[other], connectors[target], context)

    for first, second in combinations(targets, 2):
        # Only a database knows whether two URLs lead to it, and it is asked only about namesakes.
        names = {getattr(connectors[each], "bare_name", None) for each in (first, second)}
        if len(names) == 1 and overlap(first, second):
            raise WorkbenchError(
                f"{first} and {second} both write {connectors[second].describe()}. Join their rows in a step."
            )
    _check_overflow_files(execution)
    for name, target in targets.items():
        for source in connectors.keys() - targets.keys() if not target.in_place else ():
            if overlap(source, name):
                raise WorkbenchError(
                    f"{name} writes {connectors[name].describe()}, which {source} reads, so each run would "
                    f"take in the last one's rows. Write elsewhere, or give the target in_place=True."
                )


def _check_overflow_files(execution: Execution) -> None:
    """No target may overwrite one, and no glob may read the rows that a check has set aside again."""
    folder, connectors = execution.context.folder, execution.connectors
    files = {name: each for name, each in connectors.items() if isinstance(each, FileOptions)}
    for owner, each in execution.objects.items():
        own = getattr(connectors.get(owner) or execution.variables.filled(each), "overflow", None)
        of_checks = [check.overflow for _, check in execution.overflow_checks(owner)]
        for overflow, (name, file) in product(filter(None, [own, *of_checks]), files.items()):
            path = locate(folder, overflow)
            if _same_file(path, locate(folder, file.path)):
                if isinstance(execution.objects[name], TargetObject):
                    raise WorkbenchError(
                        f"{name} would overwrite the overflow file of {owner}. Rename one of them."
                    )
            elif overflow != own and _takes_in(folder, str(file.path), path):
                raise WorkbenchError(
                    f"{name} reads {file.describe()}, so each run would take in the rows that the last one "
                    f"set aside in {overflow}. Give that file another folder."
                )


def _files_overlap(other: object, target: object, context: Context) -> bool:
    if isinstance(other, FileOptions) and isinstance(target, FileOptions):
        path = locate(context.folder, target.path)
        if _takes_in(context.folder, str(other.path), path):
            parts = {part_of(other, path), part_of(target, path)}
            return (
                len(parts) == 1 or "" in parts or part_of(target, path) in _behind_view(other, path, context)
            )
    return False


def _behind_view(file: FileOptions, path: Path, context: Context) -> list[str]:
    """The tables and views that a view of a DuckDB file reads."""
    if not (file.table and path.exists() and path.stat().st_size):
        return []
    from workbench.connectors.databases.tables_read import table_names_in

    with attached(context.session, path) as catalog:
        views = dict(
            context.session.rows(
                "select lower(schema_name || '.' || view_name), sql from duckdb_views() "
                f"where database_name = {literal(catalog)}"
            )
        )
    names = [".".join(split_name(file.table.casefold()))]
    for name in names:
        for schema, table in table_names_in(views[name], "duckdb") if name in views else ():
            # A bare name may be in the view's own schema.
            places = {
                f"{each}.{table}".casefold()
                for each in ([schema] if schema else ["main", split_name(name)[0]])
            }
            names += places.difference(names)
    return [name.removeprefix("main.") for name in names]


def part_of(file: FileOptions, path: Path) -> str:
    """The sheet or the table. Empty for the whole file, and for a part that could be any."""
    if file.table:
        return file.table.casefold().removeprefix("main.")
    if SUFFIXES.get(suffix_of(path)) != "excel":
        return ""
    if isinstance(file.sheet, str):
        return file.sheet.strip().casefold()
    from workbench.connectors.files.excel.workbook import find_sheet, open_workbook

    with suppress(WorkbenchError, OSError), open_workbook(path, path.name) as workbook:
        return (find_sheet(workbook.sheet_names, file.sheet or 1) or "").strip().casefold()
    return ""


def _takes_in(folder: Path, pattern: str, path: Path) -> bool:
    """Whether the path or glob means that file, or will once the file is there."""
    wanted = locate(folder, pattern)
    is_in_dataset = wanted.resolve() in path.resolve().parents and SUFFIXES.get(suffix_of(path)) == "parquet"
    if _same_file(wanted, path) or is_in_dataset:
        return True
    if path.exists():
        with suppress(WorkbenchError):
            return any(_same_file(found, path) for found in find_files(folder, pattern))
    return not wanted.is_file() and glob_matches(wanted.resolve().parts, path.resolve().parts)


def _same_file(first: Path, second: Path) -> bool:
    return first.resolve() == second.resolve() or (
        first.exists() and second.exists() and first.samefile(second)
    )
