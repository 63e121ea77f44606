"""What every action has, and what it is told when it is taken."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import ClassVar, Protocol, Self

from workbench.errors import WorkbenchError
from workbench.flows.code import Code
from workbench.settings import Settings


class Event(Protocol):
    """A run that failed or broke, or one that is overdue."""

    settings: Settings
    folder: Path

    @property
    def run(self) -> object: ...

    def as_json(self) -> bytes:
        """The whole run, with its row values."""

    def as_text(self) -> tuple[str, str, str]:
        """A title, a few lines without row values, and the address of its page if that is known."""

    def as_email(self) -> tuple[str, str, str | None, Mapping[str, bytes]]:
        """The subject, the text, the HTML and its images."""


class Action(ABC):
    is_alert: ClassVar[bool] = False
    """An alert tells people. It is kept until it is sent, and held back once they have acknowledged."""

    @property
    @abstractmethod
    def entry(self) -> tuple[str, str | tuple[str, ...] | Code]:
        """Its key in `ACTIONS`, and the argument that makes it again."""

    @abstractmethod
    def take(self, event: Event) -> None:
        """Raises TimeoutError after the workspace's `action_timeout_seconds`."""

    def check(self, settings: Settings) -> None:  # noqa: B027
        """Raises if it names what the workspace lacks, which must not wait for the night of a failure."""

    def require_ready(self, settings: Settings, folder: Path) -> None:  # noqa: B027
        """Raises what `take` would, as far as that can be told without calling anyone. It stops no run."""

    @property
    def variables(self) -> tuple[str, ...]:
        return ()

    def with_values(self, value_of: Callable[[str], object]) -> Self:
        """With its variables filled in."""
        return self

    def beside(self, folder: Path) -> Self:
        """As it must be to mean the same in a flow that lies in another folder."""
        return self


class PartlySent(WorkbenchError):
    """`worth_retrying` is the `rest` without those who were refused for good."""

    def __init__(self, message: str, rest: Action, worth_retrying: Action | None) -> None:
        super().__init__(message)
        self.rest, self.worth_retrying = rest, worth_retrying


def within(seconds: float, work: Callable[[], object]) -> None:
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
