"""The action that calls a function or runs a command."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from workbench.calls import public
from workbench.errors import WorkbenchError
from workbench.flows.actions.base import Action, Event, within
from workbench.flows.code import Code
from workbench.settings import Settings

_OUTPUT_KEPT = 500


@public
@dataclass(frozen=True, init=False)
class Script(Action):
    """A function that is given the run, or a command that is given it as JSON and runs without a shell."""

    command: tuple[str, ...] = ()
    code: Code | None = None

    def __init__(self, what: Callable[..., Any] | Code | str | os.PathLike[str] | Sequence[object]) -> None:
        if callable(what) or isinstance(what, Code):
            vars(self).update(code=Code.of(what))
            return
        try:
            words = shlex.split(what) if isinstance(what, str) else what
        except ValueError as error:
            raise WorkbenchError(f"Cannot read the command {what}: {error}.") from None
        if isinstance(words, os.PathLike):
            words = [words]
        if not (isinstance(words, list | tuple) and words):
            raise WorkbenchError("Script needs a function or a command.")
        vars(self).update(command=tuple(map(str, words)))

    def __str__(self) -> str:
        return f"Script {self.code.name if self.code else self.command[0]}"

    @property
    def entry(self) -> tuple[str, tuple[str, ...] | Code]:
        return ("python", self.code) if self.code else ("command", self.command)

    def beside(self, folder: Path) -> Self:
        return type(self)(self.code.beside(folder)) if self.code else self

    def require_ready(self, settings: Settings, folder: Path) -> None:
        """A function is not looked for, since importing it would run its module."""
        program = self.command[0] if self.command else ""
        is_bare = Path(program).name == program
        if program and not shutil.which(program if is_bare else folder.absolute() / program):
            raise WorkbenchError("Its program is not found, or may not be run.")

    def take(self, event: Event) -> None:
        seconds = event.settings.action_timeout_seconds
        if code := self.code:
            within(seconds, lambda: code.resolve(event.folder)(event.run))
        else:
            _run_command(self.command, event.as_json(), event.folder, seconds)


def _run_command(command: tuple[str, ...], given: bytes, folder: Path, seconds: float) -> None:
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
        )
        try:
            process.communicate(given, timeout=seconds)
        except BaseException as error:
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
            process.wait()
            if isinstance(error, subprocess.TimeoutExpired):
                raise TimeoutError from None
            raise
        if process.returncode:
            output.seek(max(0, output.tell() - _OUTPUT_KEPT))
            said = output.read().decode(errors="replace").strip()
            raise WorkbenchError(f"It ended with exit code {process.returncode}. {said}".strip())
