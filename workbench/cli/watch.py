"""workbench watch"""

from pathlib import Path

import click

from workbench.cli._options import FILE, existing_workspace, json_option, print_json, workspace_option


@click.command("watch")
@click.argument("flow_files", metavar="[FLOW.yaml]...", type=FILE, nargs=-1)
@workspace_option
@click.option("--forget", metavar="FLOW", multiple=True, help="Stop expecting a flow that is retired.")
@json_option
def command(flow_files: tuple[Path, ...], folder: Path, forget: tuple[str, ...], as_json: bool) -> None:
    """Alert on overdue flows, and send pending alerts. Exit 1: a flow is overdue or an alert cannot go.

    Flows that have run here are known. Name a file to watch one from before its first run.
    """
    from workbench.flows.flow import Flow

    found = existing_workspace(folder).watch(*map(Flow.load, flow_files), forget=forget)
    if as_json:
        print_json(found)
    elif str(found):
        click.echo(found)
    raise SystemExit(int(bool(found.overdue or found.unsent or found.unready)))
