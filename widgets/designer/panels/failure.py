"""What a failed rule sets off."""

from dataclasses import replace
from typing import Any

from widgets.designer.design import Panel, fresh_token
from workbench.flows.actions import Action, Email, Script


class FailurePanel(Panel):
    def values(self) -> dict[str, Any]:
        return {"has_smtp": self.design.ws.settings.smtp is not None}

    def do_raise(self, on: bool) -> None:
        self.design.change(self.design.flow.on_failure(raise_exception=on))

    def do_add_email(self, form: dict[str, str]) -> None:
        self._add(Email(form["to"]))

    def do_add_script(self, form: dict[str, str]) -> None:
        self._add(Script(form["command"]))

    def do_remove_action(self, place: str) -> None:
        flow = self.design.flow
        kept = (each for at, each in enumerate(flow.actions) if at != int(place))
        self.design.change(replace(flow, actions=tuple(kept)))

    def _add(self, action: Action) -> None:
        self.design.change(self.design.flow.on_failure(action))
        self.token = fresh_token()
