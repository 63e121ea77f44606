"""`workbench serve`: the dashboards."""

from pathlib import Path
from typing import Any

import click

from workbench.cli._options import open_workspace, workspace_option
from workbench.server.options import Options

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.option("--port", type=click.IntRange(0, 65535), default=Options.port, help="0 takes a free one.")
@click.option("--host", default=Options.host, help="The address to listen on.")
@click.option("--certificate", type=_FILE, help="Serve HTTPS with this PEM file.")
@click.option("--key", type=_FILE, help="The certificate's key, if it is in a file of its own.")
@click.option("--prefix", default=Options.prefix, help="The path under which a proxy publishes the pages.")
@click.option("--proxy", "proxies", multiple=True, metavar="ADDRESS", help="Believe this proxy's headers.")
@click.option("--sign-on-header", metavar="NAME", help="The header in which the proxy names the user.")
@click.option("--proxy-secret-env", metavar="VARIABLE", help="Holds a secret that the proxy must send.")
@click.option("--max-pages", type=click.IntRange(1), default=Options.max_pages, help="Open at once, in all.")
@click.option("--max-pages-per-user", type=click.IntRange(1), default=Options.max_pages_per_user)
@click.option(
    "--idle-minutes",
    type=click.FloatRange(0, min_open=True),
    default=Options.idle_minutes,
    help="Close a page that is unused for this long.",
)
@workspace_option
def command(folder: Path, **chosen: Any) -> None:
    """Serve the dashboards, behind a sign-in."""
    options = Options(**chosen)
    from workbench.server.app import serve

    workspace = open_workspace(folder)
    if not workspace.accounts.list():
        click.echo("Nobody can sign in yet. Run: workbench user add NAME --role administrator", err=True)
    serve(workspace, options)
