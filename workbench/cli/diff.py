"""workbench diff"""

import re
from datetime import timedelta
from pathlib import Path

import click

from workbench.cli._options import json_option, open_workspace, print_json, workspace_option

_file = click.Path(dir_okay=False, path_type=Path)


@click.command("diff")
@click.argument("source")
@click.argument("target")
@click.option("--key", metavar="COLUMN", multiple=True, help="What identifies a row. Repeat it for several.")
@click.option("--map", "columns", metavar="SOURCE=TARGET", multiple=True, help="Pair two unlike names.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out.")
@click.option("--tolerance", metavar="[COLUMN=]AMOUNT", multiple=True, help="Such as 0.01, or 2s for times.")
@click.option("--sensitive", metavar="COLUMN", multiple=True, help="Mask a column's values.")
@click.option("--source-table", metavar="NAME", help="SOURCE is then a datastore's name or URL.")
@click.option("--target-table", metavar="NAME", help="TARGET is then a datastore's name or URL.")
@click.option("--rows", type=_file, help="Also write all the rows that differ, as .csv or .xlsx.")
@click.option("--html", type=_file, help="Also write the report as one HTML file.")
@json_option
@workspace_option
def command(
    source: str,
    target: str,
    columns: tuple[str, ...],
    tolerance: tuple[str, ...],
    source_table: str | None,
    target_table: str | None,
    rows: Path | None,
    html: Path | None,
    as_json: bool,
    folder: Path,
    **names: tuple[str, ...],
) -> None:
    """Compare two files or tables. Exit 0: the same. 1: they differ. 2: it could not run."""
    from workbench.explain.diffing import diff

    if wrong := [given for given in columns if "=" not in given]:
        raise click.BadParameter(f"Write {wrong[0]} as SOURCE=TARGET.", param_hint="--map")
    for written in filter(None, (rows, html)):
        if written.resolve() in (Path(source).resolve(), Path(target).resolve()):
            raise click.UsageError(f"{written} is being compared. Write to another file.")
    found = diff(
        _input(source, source_table),
        _input(target, target_table),
        names["key"],
        columns=dict(given.split("=", 1) for given in columns),
        ignore=names["ignore"],
        tolerance=_tolerance(tolerance),
        sensitive=names["sensitive"],
        workspace=open_workspace(folder) if folder.is_dir() else None,
    )
    with found:
        if as_json:
            shown = (
                "equal",
                "counts",
                "by_column",
                "key",
                "only_in_source",
                "only_in_target",
                "causes",
                "notes",
            )
            print_json({name: getattr(found, name) for name in shown})
        else:
            click.echo(found)
        if rows:
            from workbench.connectors.export import export

            export(found.rows(), rows)
        if html:
            found.save_html(html)
    raise SystemExit(0 if found.equal else 1)


def _input(place: str, table: str | None) -> object:
    if table is None:
        return place
    from workbench.connectors.table import Table

    return Table(place, table)


def _tolerance(given: tuple[str, ...]) -> dict[str, str | timedelta] | str | timedelta | None:
    named: dict[str, str | timedelta] = {}
    for column, _, amount in (each.rpartition("=") for each in given):
        seconds = re.fullmatch(r"(\d{1,9}(\.\d+)?)s", amount)
        named[column] = timedelta(seconds=float(seconds[1])) if seconds else amount
    if "" in named and len(given) > 1:
        raise click.BadParameter("Give one for all columns, or name each column.", param_hint="--tolerance")
    return named.get("", named or None)
