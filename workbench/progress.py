"""One line that says what is going on, shown only once work has taken a second."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Self

Listener = Callable[[str], None]


class Progress:
    """`show` is True for the notebook or the terminal, False for silence, or a function to tell at once."""

    def __init__(self, show: bool | Listener = True) -> None:
        self._listener = show if callable(show) else None
        in_notebook = "ipykernel" in sys.modules
        self._stream = sys.stdout if in_notebook else sys.stderr
        self._shown = show is True and (in_notebook or self._stream.isatty())
        self._message = ""
        self._done = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        if self._shown:
            self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._shown:
            self._ticker.join()

    def say(self, message: str) -> None:
        self._message = message
        if self._listener:
            self._listener(message)

    def _tick(self) -> None:
        start, width = time.monotonic(), 0
        while not self._done.wait(1):
            line = f"{self._message}… {time.monotonic() - start:.0f} s"
            print(f"\r{line:<{width}}", end="", file=self._stream, flush=True)
            width = max(width, len(line))
        if width:
            print(f"\r{'':<{width}}\r", end="", file=self._stream, flush=True)
