"""Options and output that the commands share. Commands import heavy modules inside their function."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

    from workbench.workspace import Workspace


class _Output(click.Path):
    """It is refused at once, since an error after a load would have the scheduler load it again."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(str(super().convert(value, param, ctx)))
        if not (path.exists() or (path.parent.is_dir() and os.access(path.parent, os.W_OK))):
            self.fail(f"There is no folder {path.parent} to write in.", param, ctx)
        return path


FILE = click.Path(dir_okay=False, path_type=Path)
OUTPUT = _Output(dir_okay=False, readable=False, writable=True)
FOLDER = click.Path(file_okay=False, path_type=Path)

workspace_option = click.option(
    "--workspace",
    "folder",
    type=FOLDER,
    default="workspace",
    envvar="WORKBENCH_WORKSPACE",
    show_default=True,
    help="The workspace's folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def as_pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """The callback of an option that is repeated as NAME=VALUE."""
    for each in given:
        if "=" not in each:
            raise click.BadParameter(f"Write {each} as {option.metavar}.")
    return dict(each.split("=", 1) for each in given)


def file_or_table(place: str, table: str | None) -> object:
    """With a table's name, `place` is a datastore's name or URL, a DuckDB file or a workbook."""
    if table is None:
        return place
    from workbench.connectors.file import File
    from workbench.connectors.files.paths import SUFFIXES, suffix_of
    from workbench.connectors.table import Table

    if SUFFIXES.get(suffix_of(Path(place))) == "excel":
        return File(place, sheet=table)
    if place.lower().endswith((".duckdb", ".ddb")):
        return File(place, table=table)

    return Table(place, table)


def protect_inputs(inputs: Iterable[str | Path | None], outputs: Iterable[Path | None]) -> None:
    read = {Path(each).resolve() for each in inputs if each}
    for written in outputs:
        if written and written.resolve() in read:
            raise click.UsageError(f"{written} is being read. Write to another file.")


def open_workspace(folder: Path) -> Workspace:
    from workbench.workspace import Workspace

    return Workspace(folder)


def existing_workspace(folder: Path) -> Workspace:
    """For commands that have no use for a new workspace, and would mislead on a mistyped folder."""
    if not folder.is_dir():
        raise click.BadParameter(f"There is no workspace at {folder}.", param_hint="--workspace")
    return open_workspace(folder)


def print_json(value: object) -> None:
    """Decimals are printed as text, so that no reader rounds them."""
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)))


def print_result(text: object, plain: object, as_json: bool) -> None:
    if as_json:
        print_json(plain)
    else:
        click.echo(text)


def print_frame(frame: pd.DataFrame, as_json: bool, empty: str = "Nothing yet.") -> None:
    plain = frame.astype(object).where(frame.notna(), None)
    if as_json:
        print_json(plain.to_dict("records"))
    else:
        click.echo(plain.fillna("").to_string(index=False) if len(frame) else empty)


_PYTHON_OPTION = re.compile(r"""\b([a-z_]+)=(?:\{"(\w+)": "(\w+)"\})?(?=[\s.,]|$)""")
_SPELT = {"columns": "map", "table": "source-table or --target-table"}


def in_its_words(message: str, command: click.Command) -> str:
    """Where a message advises an option of the Python API that this command has too."""
    own = {name for each in command.params for name in each.opts}

    def spelt(found: re.Match[str]) -> str:
        name = found[1].replace("_", "-")
        choices = (f"--{each}" for each in (name, _SPELT.get(name, name)))
        option = next((each for each in choices if each.split()[0] in own), None)
        return found[0] if not option else f"{option} {found[2]}={found[3]}" if found[2] else option

    return _PYTHON_OPTION.sub(spelt, message)
