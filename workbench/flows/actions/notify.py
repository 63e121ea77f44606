"""The action that tells a chat channel or a webhook."""

import re
from dataclasses import dataclass
from pathlib import Path

from workbench.calls import public
from workbench.errors import WorkbenchError, unknown
from workbench.flows.actions.base import Action, Event, within
from workbench.settings import Settings

_NAME = re.compile(r"[\w#][\w .-]{0,99}")


@public
@dataclass(frozen=True)
class Notify(Action):
    """`channel` is a name under `channels:` in workspace.yaml."""

    channel: str
    is_alert = True

    def __post_init__(self) -> None:
        # What was given may be the address, which is a secret and must not be quoted.
        if not (isinstance(self.channel, str) and _NAME.fullmatch(self.channel)):
            raise WorkbenchError(
                'Notify takes the name of a channel, as in wb.Notify("data-team"). '
                "Its address goes under channels: in workspace.yaml."
            )

    def __str__(self) -> str:
        return f"Notify {self.channel}"

    @property
    def entry(self) -> tuple[str, str]:
        return "notify", self.channel

    def check(self, settings: Settings) -> None:
        if self.channel not in settings.channels:
            raise unknown("channel", self.channel, settings.channels, "workspace.yaml")

    def require_ready(self, settings: Settings, folder: Path) -> None:
        from workbench.connectors.chat import address_of

        self.check(settings)
        address_of(settings.channels[self.channel])

    def take(self, event: Event) -> None:
        from workbench.connectors.chat import post

        self.check(event.settings)
        channel, message = event.settings.channels[self.channel], event.as_text()
        within(event.settings.action_timeout_seconds, lambda: post(channel, *message))
