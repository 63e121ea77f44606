"""Carries out the actions of a failed run: emails first, then scripts. None can stop the next."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from workbench.errors import WorkbenchError
from workbench.flows.actions import Action, Email, Script
from workbench.flows.flow import Flow
from workbench.history.plain import plain_run
from workbench.history.run import ActionReport, Run
from workbench.runner.variables import Variables
from workbench.settings import Settings

_OUTPUT_KEPT = 500


def take_actions(flow: Flow, run: Run, settings: Settings, variables: Variables) -> Iterator[ActionReport]:
    flat = flow.flattened
    failed = [rule for rule, verdict in zip(flat.rules, run.verdicts, strict=True) if verdict.fails]
    due = dict.fromkeys([*flat.actions, *(action for rule in failed for action in rule.actions)])
    for action in sorted(due, key=lambda action: isinstance(action, Script)):
        try:
            _take(action, run, settings, variables, flow.folder)
        except (TimeoutError, subprocess.TimeoutExpired):
            yield ActionReport(
                str(action), "timed out", f"No end after {settings.action_timeout_seconds:g} s."
            )
        except Exception as error:
            named = "" if isinstance(error, WorkbenchError) else f"{type(error).__name__}: "
            yield ActionReport(str(action), "failed", f"{named}{error}")
        else:
            yield ActionReport(str(action), "done")


def _take(action: Action, run: Run, settings: Settings, variables: Variables, folder: Path) -> None:
    seconds = settings.action_timeout_seconds
    if isinstance(action, Email):
        from workbench.connectors.mail import send_mail
        from workbench.reports.email import as_email

        to = Email(*(variables[each] if each.startswith("$") else each for each in action.to)).to  # type: ignore[arg-type]
        subject, text, html, images = as_email(run)
        _within(seconds, lambda: send_mail(settings.smtp, to, subject, text, html, seconds, images))
    elif code := action.code:
        _within(seconds, lambda: code.resolve(folder)(run))
    else:
        _run_command(action.command, run, folder, seconds)


def _within(seconds: float, work: Callable[[], object]) -> None:
    """Python cannot stop a function that hangs, so it is left behind in its thread."""
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        raise TimeoutError
    if errors:
        raise errors[0] if isinstance(errors[0], Exception) else WorkbenchError(repr(errors[0]))


def _run_command(command: tuple[str, ...], run: Run, folder: Path, seconds: float) -> None:
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
        )
        try:
            process.communicate(msgspec.json.encode(plain_run(run)), timeout=seconds)
        except BaseException:
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
            process.wait()
            raise
        if process.returncode:
            output.seek(max(0, output.tell() - _OUTPUT_KEPT))
            said = output.read().decode(errors="replace").strip()
            raise WorkbenchError(f"It ended with exit code {process.returncode}. {said}".strip())
