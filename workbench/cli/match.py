"""workbench match"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.cli._options import (
    FILE,
    as_pairs,
    file_or_table,
    json_option,
    open_workspace,
    print_frame,
    print_json,
    print_result,
    protect_inputs,
    workspace_option,
)

if TYPE_CHECKING:
    from workbench.matching.matches import Matches


@click.command("match")
@click.argument("records")
@click.option("--id", required=True, metavar="COLUMN", help="What names a record.")
@click.option("--source", metavar="COLUMN", help="What names a record's system.")
@click.option("--unique-in-source", is_flag=True, help="No source holds duplicates: link one to one.")
@click.option("--table", metavar="NAME", help="RECORDS is then a datastore's name or URL.")
@click.option(
    "--kind",
    "kinds",
    metavar="COLUMN=KIND",
    multiple=True,
    callback=as_pairs,
    help="Overrule what a column is.",
)
@click.option("--break-group", "break_groups", metavar="COLUMN", multiple=True, help="Must be equal.")
@click.option("--decisive", metavar="COLUMN", multiple=True, help="Its agreement alone makes a match.")
@click.option("--veto", metavar="COLUMN", multiple=True, help="Its disagreement rules one out.")
@click.option("--decisions", type=FILE, help="A file of decisions on pairs.")
@click.option("--model", type=FILE, help="Saved settings and weights.")
@click.option("--existing", type=FILE, help="An earlier --output, whose groups the records join.")
@click.option(
    "--column",
    "columns",
    metavar="NEW=OLD",
    multiple=True,
    callback=as_pairs,
    help="Pair with one of --existing.",
)
@click.option("--truth", metavar="COLUMN", help="Measure against these true entities.")
@click.option("--review", metavar="NAME", help="Obey this review's decisions, and publish the groups to it.")
@click.option("--output", type=FILE, help="Write the records with their groups, as .csv or .parquet.")
@click.option("--save-model", type=FILE, help="Write the settings and weights, as .yaml or .json.")
@click.option("--html", type=FILE, help="Write the report as one HTML file.")
@click.option(
    "--explain", nargs=2, metavar="ID ID", help="Print the evidence on a pair; with --source, SOURCE/ID."
)
@json_option
@workspace_option
def command(
    records: str,
    table: str | None,
    review: str | None,
    output: Path | None,
    save_model: Path | None,
    html: Path | None,
    explain: tuple[str, str] | None,
    as_json: bool,
    folder: Path,
    **options: Any,
) -> None:
    """Find the duplicates in a file or a table."""
    from workbench.cli._writing import write_rows
    from workbench.connectors.inputs import as_target
    from workbench.matching.match import match
    from workbench.matching.model import checked_suffix

    if review and options["decisions"]:
        raise click.UsageError("--review brings its own decisions. Leave out --decisions.")
    protect_inputs([records, options["decisions"]], [output, save_model, html])
    # A wrong name must not show only after a long match.
    if output:
        as_target(output)
    if save_model:
        checked_suffix(save_model)
    workspace = open_workspace(folder) if review or folder.is_dir() else None
    desk = workspace.review(review) if workspace and review else None
    if desk:
        options["decisions"] = desk.decisions()
    matches = match(file_or_table(records, table), workspace=workspace, **options)
    evidence = explain and matches.explain(*(_name(given, matches) for given in explain))
    if output:
        write_rows(matches.to_arrow(), output)
    if save_model:
        matches.model.save(save_model)
    if html:
        (evidence or matches).save_html(html)
    job_run = desk.publish(matches) if desk else None
    if evidence:
        print_result(evidence, evidence, as_json)
    else:
        _print(matches, job_run, as_json)


def _name(given: str, matches: Matches) -> object:
    return tuple(given.split("/", 1)) if matches.source and "/" in given else given


def _print(matches: Matches, job_run: object, as_json: bool) -> None:
    if as_json:
        found = matches.outcomes()
        print_json(
            {
                "records": matches.size,
                "sure": found.accepted,
                "to_review": found.reviewed,
                "pairs_compared": matches.pairs_compared,
                "kinds": matches.model.kinds,
                "notes": matches.notes,
                "quality": matches.quality().to_dict("records") if matches.truth else None,
                "job_run_id": job_run,
            }
        )
        return
    click.echo(matches)
    width = max(map(len, matches.model.kinds), default=0)
    for column, kind in matches.model.kinds.items():
        click.echo(f"  {column:<{width}}  {kind}")
    for note in matches.notes:
        click.echo(note)
    if matches.truth:
        print_frame(matches.quality().round(3), as_json=False)
    if job_run is not None:
        click.echo(f"Published as job run {job_run}.")
