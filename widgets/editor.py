"""The base of the widgets that change things, and that may therefore only be looked at on a dashboard."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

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

    def act(self, action: str, value: Any = None, buffers: Sequence[memoryview] = ()) -> None:
        super().act("guarded", (action, [value, buffers] if buffers else [value]))

    def do_guarded(self, request: tuple[str, list[Any]]) -> None:
        action, arguments = request
        if not self.editable and action not in self.viewing:
            raise WorkbenchError("This is read-only on a dashboard. Open it in JupyterLab to change it.")
        handlers: Iterable[Callable[..., None] | None] = (
            getattr(part, f"do_{action}", None) for part in self.parts()
        )
        # There is none for a late click on a form that has closed.
        if handler := next(filter(None, handlers), None):
            handler(*arguments)
