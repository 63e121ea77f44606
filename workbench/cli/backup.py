"""workbench backup"""

from pathlib import Path

import click

from workbench.cli._options import existing_workspace, workspace_option


@click.command("backup")
@click.argument("destination", type=click.Path(path_type=Path))
@workspace_option
def command(destination: Path, folder: Path) -> None:
    """Copy the workspace into a new folder, while people go on working."""
    click.echo(f"Backed up to {existing_workspace(folder).backup(destination)}")
