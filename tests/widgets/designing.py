"""Driving the designer and the tuner as their browser side does."""

import html
import re
from dataclasses import dataclass

MARKUP = "<img src=x onerror=window.hit=1>"


@dataclass
class Driver:
    widget: object

    def do(self, action, value=None, buffers=()):
        assert not self.refusal(action, value, buffers)
        return self

    def refusal(self, action, value=None, buffers=()):
        self.widget.act(action, value, buffers)
        getattr(self.widget, "wait", lambda: None)()
        return self.widget.error

    def tick(self, function, name, column="", on=True):
        return self.do("tick", [f"{function}\n{name}\n{column}", on])

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.widget.html)).split())

    def value_of(self, action, place=0):
        """What a control with this action would send."""
        return html.unescape(
            re.findall(rf'data-action="{action}" data-value="([^"]*)"', self.widget.html)[place]
        )


def be_served(monkeypatch, ws, user):
    from workbench.server.visit import visit_environment

    for name, value in visit_environment(ws, user, "").items():
        monkeypatch.setenv(name, value)
