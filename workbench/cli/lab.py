"""workbench lab"""

import os
import sys
from pathlib import Path

import click

from workbench.bundle import bundled, copy_missing
from workbench.cli._options import open_workspace, workspace_option


@click.command("lab", context_settings={"ignore_unknown_options": True})
@workspace_option
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def command(folder: Path, jupyter_options: tuple[str, ...]) -> None:
    """Open JupyterLab on a copy of the guides. Other options go to JupyterLab."""
    home = open_workspace(folder).path
    copy_missing(bundled("notebooks") / "guides", home / "notebooks" / "guides")
    copy_missing(bundled("sample_data"), home / "sample_data")
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    place = [f"--ServerApp.root_dir={home}", "--LabApp.default_url=/lab/tree/notebooks/guides"]
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *place, *offline, *jupyter_options])
