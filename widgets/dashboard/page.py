"""What the dashboards' views share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from widgets.base import View, stylesheet
from widgets.links import link
from workbench.reports.markup import render
from workbench.server.visit import Visit

_HERE = Path(__file__).parent


class PageView(View):
    """A template, drawn for the person who is signed in."""

    _css = stylesheet(_HERE / "page.css")
    template: ClassVar[str]

    def __init__(self, visit: Visit) -> None:
        super().__init__()
        self.visit, self.workspace, self.user = visit, visit.workspace, visit.user
        self.notice = ""
        """What the last action achieved."""
        self.warning = ""
        """What it left undone."""
        with self.showing_errors():
            self.refresh()

    def values(self) -> dict[str, Any]:
        return {}

    def draw(self) -> str:
        shared = {"link": link, "user": self.user, "notice": self.notice, "warning": self.warning}
        return render(_HERE / "templates" / self.template, **shared, **self.values())

    def act(self, action: str, value: Any = None, buffers: Sequence[memoryview] = ()) -> None:
        self.notice = self.warning = ""
        super().act(action, value, buffers)


class Message(PageView):
    """In place of a page that has nothing to show."""

    template = "message.html"

    def __init__(self, visit: Visit, title: str, hint: str) -> None:
        self._words = {"title": title, "hint": hint}
        super().__init__(visit)

    def values(self) -> dict[str, Any]:
        return self._words
