"""workbench diff"""

from pathlib import Path
from typing import Any, NoReturn

import click

from workbench.cli._options import (
    FILE,
    OUTPUT,
    as_pairs,
    file_or_table,
    json_option,
    open_workspace,
    print_json,
    print_result,
    protect_inputs,
    workspace_option,
)

_IN_JSON = ("equal", "counts", "by_column", "key", "only_in_source", "only_in_target", "causes", "notes")


@click.command("diff")
@click.argument("source")
@click.argument("target")
@click.option("--all", "every_table", is_flag=True, help="Compare two folders or databases, table by table.")
@click.option("--overrides", type=FILE, help="With --all: a YAML file of names, keys and tolerances.")
@click.option("--source-schema", metavar="NAME", help="With --all: only this schema of SOURCE.")
@click.option("--target-schema", metavar="NAME", help="With --all: only this schema of TARGET.")
@click.option("--key", metavar="COLUMN", multiple=True, help="What identifies a row. Repeat it for several.")
@click.option(
    "--map",
    "columns",
    metavar="SOURCE=TARGET",
    multiple=True,
    callback=as_pairs,
    help="Pair two unlike names.",
)
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out.")
@click.option("--tolerance", metavar="[COLUMN=]AMOUNT", multiple=True, help="Such as 0.01, or 2s for times.")
@click.option("--sensitive", metavar="COLUMN", multiple=True, help="Mask a column's values.")
@click.option("--source-table", metavar="NAME", help="A table of the datastore SOURCE, or a sheet.")
@click.option("--target-table", metavar="NAME", help="A table of the datastore TARGET, or a sheet.")
@click.option("--rows", type=FILE, help="Also write all the rows that differ, as .csv or .xlsx.")
@click.option("--html", type=OUTPUT, help="Also write the report as one HTML file.")
@json_option
@workspace_option
def command(
    source: str,
    target: str,
    every_table: bool,
    key: tuple[str, ...],
    columns: dict[str, str],
    ignore: tuple[str, ...],
    sensitive: tuple[str, ...],
    tolerance: tuple[str, ...],
    source_table: str | None,
    target_table: str | None,
    rows: Path | None,
    html: Path | None,
    as_json: bool,
    folder: Path,
    **of_all: Any,
) -> None:
    """Compare two files or tables. Exit 0: the same. 1: they differ. 2: it could not run."""
    from workbench.explain.compare import diff
    from workbench.explain.diff.options import written_tolerance

    protect_inputs([source, target], [rows, html])
    workspace = open_workspace(folder) if folder.is_dir() else None
    if every_table:
        if key or columns or source_table or target_table or isinstance(_tolerance(tolerance), dict):
            raise click.UsageError("With --all, give a table's key, names and tolerances in --overrides.")
        common = {"ignore": ignore, "sensitive": sensitive, "tolerance": _tolerance(tolerance)}
        common = {name: value for name, value in common.items() if value}
        if common and of_all["overrides"]:
            raise click.UsageError(f"Put --{next(iter(common))} into the file of overrides.")
        options = of_all | {"overrides": of_all["overrides"] or common, "workspace": workspace}
        _diff_all((source, target), options, rows, html, as_json)
    if any(of_all.values()):
        raise click.UsageError("--overrides and the schemas need --all.")
    found = diff(
        file_or_table(source, source_table),
        file_or_table(target, target_table),
        key,
        columns=columns,
        ignore=ignore,
        tolerance=written_tolerance(_tolerance(tolerance)),
        sensitive=sensitive,
        workspace=workspace,
    )
    with found:
        if as_json:
            print_json({name: getattr(found, name) for name in _IN_JSON})
        else:
            click.echo(found)
        if rows:
            from workbench.connectors.export import export

            export(found.rows(), rows)
        if html:
            found.save_html(html)
    raise SystemExit(0 if found.equal else 1)


def _tolerance(given: tuple[str, ...]) -> dict[str, str] | str | None:
    named = {column: amount for column, _, amount in (each.rpartition("=") for each in given)}
    if "" in named and len(given) > 1:
        raise click.BadParameter("Give one for all columns, or name each column.", param_hint="--tolerance")
    return named.get("", named or None)


def _diff_all(
    places: tuple[str, str], options: dict[str, Any], rows: Path | None, html: Path | None, as_json: bool
) -> NoReturn:
    from workbench.explain.migration.diff_all import diff_all

    if rows and rows.suffix.lower() != ".xlsx":
        raise click.BadParameter("With --all it is a workbook. Name it .xlsx.", param_hint="--rows")
    with diff_all(*places, **options) as found:
        tables = [each.plain() | {"findings": each.findings} for each in found.results]
        print_result(found, {"equal": found.equal, "tables": tables}, as_json)
        if rows:
            found.save_excel(rows)
        if html:
            found.save_html(html)
    raise SystemExit(0 if found.equal else 1)
