"""workbench purge"""

from pathlib import Path

import click

from workbench.cli._options import existing_workspace, workspace_option
from workbench.errors import counted


@click.command("purge")
@click.option("--older-than", "days", metavar="DAYS", type=click.IntRange(0, 36_500), required=True)
@workspace_option
def command(days: int, folder: Path) -> None:
    """Erase the sample rows and row values of old runs. Figures and verdicts stay."""
    purged = existing_workspace(folder).history.purge(days)
    click.echo(f"Erased the row values of {counted(purged, 'run')}.")
