"""The action that mails a run's report."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from workbench.calls import public, spread
from workbench.errors import WorkbenchError
from workbench.flows.actions.base import Action, Event, PartlySent, within
from workbench.settings import EMAIL_ADDRESS, Settings

_VARIABLE = re.compile(r"\$G_\w+", re.IGNORECASE)


@public
@dataclass(frozen=True, init=False)
class Email(Action):
    """Addresses, apart or separated by commas, or a $G_ variable that holds them."""

    to: tuple[str, ...]
    is_alert = True

    def __init__(self, *to: str | Sequence[str]) -> None:
        text = ",".join(map(str, spread(to)))
        found = tuple(each.strip() for each in re.split("[,;]", text) if each.strip())
        for address in found or ("",):
            if not EMAIL_ADDRESS.fullmatch(address) and not _VARIABLE.fullmatch(address):
                raise WorkbenchError(f"{address!r} is not an email address or a $G_ variable.")
        vars(self).update(to=found)

    def __str__(self) -> str:
        return f"Email to {', '.join(self.to)}"

    @property
    def entry(self) -> tuple[str, str | tuple[str, ...]]:
        return "email", self.to[0] if len(self.to) == 1 else self.to

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(each for each in self.to if "@" not in each)

    def with_values(self, value_of: Callable[[str], Any]) -> Self:
        return type(self)(*(value_of(each) if each in self.variables else each for each in self.to))

    def require_ready(self, settings: Settings, folder: Path) -> None:
        from workbench.connectors.mail import usable

        if self.variables:
            raise WorkbenchError(f"The run gave {self.variables[0]} no email addresses.")
        usable(settings.smtp)

    def take(self, event: Event) -> None:
        from workbench.connectors.mail import Refused, send_mail

        self.require_ready(event.settings, event.folder)
        smtp, seconds = event.settings.smtp, event.settings.action_timeout_seconds
        subject, text, html, images = event.as_email()
        try:
            within(seconds, lambda: send_mail(smtp, self.to, subject, text, html, seconds, images))
        except Refused as error:
            again = Email(error.worth_retrying) if error.worth_retrying else None
            raise PartlySent(str(error), Email(error.addresses), again) from None
