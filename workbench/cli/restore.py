"""workbench restore"""

from pathlib import Path

import click

from workbench.cli._options import existing_workspace, workspace_option


@click.command("restore")
@workspace_option
def command(folder: Path) -> None:
    """Declare that this backup is now the workspace in use, and bring outside staging tables into line."""
    for line in existing_workspace(folder).restore():
        click.echo(line)
    click.echo(f"{folder} is restored.")
