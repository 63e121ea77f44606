"""What every widget has: the stylesheet, an error area, progress, downloads and offline charts."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from workbench.errors import WorkbenchError
from workbench.reports.markup import STYLESHEET

_log = logging.getLogger("workbench")
_HERE = Path(__file__).parent


def script(*paths: Path) -> str:
    """An `_esm` in which these files can call the functions of base.js, morph.js and vega.js."""
    shared = [_HERE / name for name in ("morph.js", "vega.js", "base.js")]
    return "\n".join(path.read_text(encoding="utf-8") for path in [*shared, *paths])


def stylesheet(*paths: Path) -> str:
    """A `_css` of the shared stylesheet and these files."""
    return "\n".join([STYLESHEET, "/* own */", *(path.read_text(encoding="utf-8") for path in paths)])


def explained(error: BaseException, what: str) -> str:
    """What to tell the user. An error that is not ours may quote values, so only the log gets its message."""
    if isinstance(error, WorkbenchError):
        return str(error)
    _log.error("%s failed", what, exc_info=error)
    return f"That did not work ({type(error).__name__}). The log has the details."


class Widget(anywidget.AnyWidget):
    """The browser's `send("open", 7)` calls `do_open(7)`; an error in it shows in the error area."""

    _css = stylesheet()
    error = traitlets.Unicode().tag(sync=True)
    busy = traitlets.Unicode().tag(sync=True)
    """What to say if the present action takes long."""

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.on_msg(self._received)

    def act(self, action: str, value: Any = None, buffers: Sequence[memoryview] = ()) -> None:
        """Do what the browser's message would."""
        with self.showing_errors():
            arguments = (value, buffers) if buffers else (value,)
            self.handler(action)(*arguments)

    def handler(self, action: str) -> Callable[..., None]:
        found: Callable[..., None] = getattr(self, f"do_{action}")
        return found

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        try:
            self.error = ""
            yield
        except Exception as error:
            self.error = explained(error, type(self).__name__)
        finally:
            self.busy = ""

    def download(self, name: str, content: bytes) -> None:
        """Have the browser save a file."""
        self.send({"download": name}, [content])

    def _received(self, _: object, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        if "library" in message:
            from workbench.reports.charts.cache import vega_library

            self.send({"library": True}, [vega_library()])
        else:
            self.act(message["action"], message.get("value"), buffers)
            self.send({"done": message.get("ticket")})


class View(Widget):
    """A widget drawn in Python. `draw` is called after each action, and only what changed is redrawn."""

    _esm = script(_HERE / "view.js")
    html = traitlets.Unicode().tag(sync=True)
    charts: dict[str, Any] = traitlets.Dict().tag(sync=True)  # type: ignore[assignment]
    """Vega-Lite specifications, for the elements with `data-chart="NAME"`."""

    def draw(self) -> str:
        """The HTML, with every value escaped."""
        raise NotImplementedError

    def refresh(self) -> None:
        with self.hold_sync():
            self.html = str(self.draw())

    def act(self, action: str, value: Any = None, buffers: Sequence[memoryview] = ()) -> None:
        super().act(action, value, buffers)
        refusal = self.error
        with self.showing_errors():
            self.error = refusal
            self.refresh()
