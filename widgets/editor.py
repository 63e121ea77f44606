"""The base of the widgets that change things, and that may therefore only be looked at on a dashboard."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import ClassVar

from widgets.base import View, script
from workbench.accounts.visitor import served_user
from workbench.errors import WorkbenchError

_HERE = Path(__file__).parent


def editor_script(*paths: Path) -> str:
    return script(_HERE / "editing.js", *paths)


class Editor(View):
    """An action is a `do_` method of one of its `parts`."""

    viewing: ClassVar[frozenset[str]]
    """The only actions that are carried out under `workbench serve`."""

    def __init__(self) -> None:
        super().__init__()
        self.editable = served_user() is None

    def parts(self) -> Iterable[object]:
        return [self]

    def handler(self, action: str) -> Callable[..., None]:
        if not self.editable and action not in self.viewing:
            raise WorkbenchError("This is read-only on a dashboard. Open it in JupyterLab to change it.")
        handlers = (getattr(part, f"do_{action}", None) for part in self.parts())
        return next(filter(None, handlers), _ignore)


def _ignore(*_: object) -> None:
    """For a late click on a form that has closed."""
