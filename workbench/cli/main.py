"""The `workbench` command. Each public module beside this one holds one `command`."""

import gc
import pkgutil
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from workbench.cli._options import in_its_words
from workbench.errors import WorkbenchError


class _CouldNotRun(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules([str(Path(__file__).parent)])
        return [m.name for m in modules if m.name != "main" and not m.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"workbench.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        garbled = [word for word in ctx.args if re.search(r"[\udc80-\udcff]", word)]
        try:
            return super().invoke(ctx)
        except UnicodeEncodeError:
            if not garbled:
                raise
            shown = click.format_filename(garbled[0])
            raise _CouldNotRun(f"{shown} has bytes that are not UTF-8. Type it again in UTF-8.") from None
        except BrokenPipeError:
            raise
        except (WorkbenchError, OSError) as error:
            command = self.get_command(ctx, ctx.invoked_subcommand or "") or self
            raise _CouldNotRun(in_its_words(str(error), command)) from error
        except KeyboardInterrupt:
            raise _CouldNotRun("Interrupted.") from None


@click.group(cls=_Commands)
@click.version_option(package_name="steward-workbench")
def main() -> None:
    """Audit data flows and review duplicate records."""


def start() -> None:
    """The program's entry point."""
    # Imports and the exit would spend a fifth of a short command in looking for garbage that is not there.
    gc.set_threshold(100_000)
    try:
        main(prog_name="workbench")
    except Exception:
        # Python would exit with 1, which tells a scheduler that the audit ran and failed.
        sys.excepthook(*sys.exc_info())
        raise SystemExit(_CouldNotRun.exit_code) from None
    finally:
        gc.freeze()
