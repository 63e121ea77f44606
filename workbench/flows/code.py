"""A user's Python function, given as itself or by name."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from workbench.errors import WorkbenchError


@dataclass(frozen=True)
class Code:
    name: str
    """As module:function. It is imported only when a flow runs."""
    function: Callable[..., Any] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, given: "Callable[..., Any] | str | Code") -> "Code":
        if isinstance(given, Code):
            return given
        if callable(given):
            module = getattr(given, "__module__", None) or type(given).__module__
            return cls(f"{module}:{getattr(given, '__qualname__', f'<{type(given).__name__}>')}", given)
        if not isinstance(given, str) or ":" not in given:
            raise WorkbenchError(f"{given!r} is not a function. Give one, or its name as module:function.")
        return cls(given)

    def require_importable(self) -> None:
        if self.function is None:
            return
        if "<" in self.name or self.name.startswith("__main__:") or resolve_name(self.name) != self.function:
            raise WorkbenchError(
                f"YAML cannot hold the function {self.name.partition(':')[2]}. "
                "Move it to a .py file beside the flow and import it from there."
            )

    def resolve(self, folder: Path) -> Callable[..., Any]:
        if self.function is not None:
            return self.function
        sys.path.insert(0, str(folder))
        try:
            function: Callable[..., Any] = resolve_name(self.name)
        except Exception as error:
            raise WorkbenchError(
                f"Cannot import {self.name}: {error}. Put its module beside the flow."
            ) from error
        finally:
            sys.path.remove(str(folder))
        return function
