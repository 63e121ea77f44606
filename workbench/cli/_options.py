"""Options and output that the commands share. Commands import heavy modules inside their function."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd

    from workbench.workspace import Workspace

workspace_option = click.option(
    "--workspace",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="workspace",
    envvar="WORKBENCH_WORKSPACE",
    show_default=True,
    help="The workspace's folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def open_workspace(folder: Path) -> Workspace:
    from workbench.workspace import Workspace

    return Workspace(folder)


def existing_workspace(folder: Path) -> Workspace:
    """For commands that would seem to succeed on a mistyped folder."""
    if not folder.is_dir():
        raise click.BadParameter(f"There is no workspace at {folder}.", param_hint="--workspace")
    return open_workspace(folder)


def print_json(value: object) -> None:
    """Decimals are printed as text, so that no reader rounds them."""
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)))


def print_frame(frame: pd.DataFrame, as_json: bool, empty: str = "Nothing yet.") -> None:
    plain = frame.astype(object).where(frame.notna(), None)
    if as_json:
        print_json(plain.to_dict("records"))
    else:
        click.echo(plain.fillna("").to_string(index=False) if len(frame) else empty)
