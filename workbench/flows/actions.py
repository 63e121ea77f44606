"""What to do when a rule fails. The runner carries it out."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.calls import public, spread
from workbench.errors import WorkbenchError
from workbench.flows.code import Code
from workbench.settings import EMAIL_ADDRESS

_VARIABLE = re.compile(r"\$G_\w+", re.IGNORECASE)


@public
@dataclass(frozen=True, init=False)
class Email:
    """Addresses, apart or separated by commas, or a $G_ variable that holds them."""

    to: tuple[str, ...]

    def __init__(self, *to: str | Sequence[str]) -> None:
        text = ",".join(map(str, spread(to)))
        found = tuple(each.strip() for each in re.split("[,;]", text) if each.strip())
        for address in found or ("",):
            if not EMAIL_ADDRESS.fullmatch(address) and not _VARIABLE.fullmatch(address):
                raise WorkbenchError(f"{address!r} is not an email address or a $G_ variable.")
        vars(self).update(to=found)

    def __str__(self) -> str:
        return f"Email to {', '.join(self.to)}"


@public
@dataclass(frozen=True, init=False)
class Script:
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


Action = Email | Script


def checked_actions(given: Action | Sequence[Action]) -> tuple[Action, ...]:
    actions = tuple(spread([given]))
    for action in actions:
        if not isinstance(action, Action):
            raise WorkbenchError(f"{action!r} is not an action. Use wb.Email(…) or wb.Script(…).")
    return actions
