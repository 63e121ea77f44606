"""What to do when a rule fails. The runner carries it out."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.calls import public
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
        texts = (text for part in to for text in (part if isinstance(part, list | tuple) else [part]))
        found = tuple(filter(None, (each.strip() for text in texts for each in re.split("[,;]", str(text)))))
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

    def __init__(self, what: Callable[..., Any] | Code | str | Sequence[object]) -> None:
        if callable(what) or isinstance(what, Code):
            vars(self).update(code=Code.of(what))
            return
        try:
            words = what if isinstance(what, list | tuple) else shlex.split(str(what))
        except ValueError as error:
            raise WorkbenchError(f"Cannot read the command {what}: {error}.") from None
        if not words:
            raise WorkbenchError("Script needs a function or a command.")
        vars(self).update(command=tuple(map(str, words)))

    def __str__(self) -> str:
        return f"Script {self.code.name if self.code else self.command[0]}"


Action = Email | Script


def checked_actions(given: Action | Iterable[Action]) -> tuple[Action, ...]:
    actions = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    for action in actions:
        if not isinstance(action, Action):
            raise WorkbenchError(f"{action!r} is not an action. Use wb.Email(…) or wb.Script(…).")
    return tuple(action for action in actions if isinstance(action, Action))
