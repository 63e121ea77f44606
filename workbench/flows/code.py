"""A user's Python function, given as itself or by name."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from workbench.errors import WorkbenchError


@dataclass(frozen=True, eq=False)
class Code:
    name: str
    """As module:function. It is imported only when a flow runs."""
    function: Callable[..., Any] | None = None
    folder: Path | None = None
    """Where its module lies, if that is beside an embedded flow and not beside the one that runs."""

    @classmethod
    def of(cls, given: Callable[..., Any] | str | Code) -> Code:
        if isinstance(given, Code):
            return given
        if callable(given):
            module = getattr(given, "__module__", None) or type(given).__module__
            return cls(f"{module}:{getattr(given, '__qualname__', f'<{type(given).__name__}>')}", given)
        if not isinstance(given, str) or ":" not in given:
            raise WorkbenchError(f"{given!r} is not a function. Give one, or its name as module:function.")
        return cls(given)

    def __eq__(self, other: object) -> bool:
        """Two lambdas, or a function before and after its cell was edited, share a name and differ."""
        if not isinstance(other, Code):
            return NotImplemented
        if self.function and other.function:
            return self.function == other.function
        return (self.name, self.folder) == (other.name, other.folder)

    def __hash__(self) -> int:
        return hash(self.name)

    def beside(self, folder: Path) -> Code:
        return replace(self, folder=self.folder or folder)

    @property
    def is_importable(self) -> bool:
        """Whether another process would find this very function by its name."""
        if self.function is None:
            return True
        with suppress(ValueError, ImportError, AttributeError):
            return not self.name.startswith("__main__:") and resolve_name(self.name) == self.function
        return False

    def resolve(self, folder: Path) -> Callable[..., Any]:
        function = self.function or self._imported(self.folder or folder)
        if inspect.iscoroutinefunction(function):
            raise WorkbenchError(f"{self.name} is async, and nothing would await it. Give a plain function.")
        return function

    def _imported(self, folder: Path) -> Callable[..., Any]:
        _refuse_namesake(self.name.partition(":")[0].partition(".")[0], folder)
        sys.path.insert(0, str(folder))
        try:
            function: Callable[..., Any] = resolve_name(self.name)
        except (Exception, SystemExit) as error:
            raise WorkbenchError(
                f"Cannot import {self.name}: {error}. Put its module beside the flow."
            ) from error
        finally:
            sys.path.remove(str(folder))
        return function


def _refuse_namesake(module: str, folder: Path) -> None:
    """Python imports one module of a name, so a second flow's steps.py would run the first one's code."""
    loaded = getattr(sys.modules.get(module), "__file__", None)
    beside = PathFinder.find_spec(module, [str(folder)])
    if loaded and beside and beside.origin and Path(loaded).resolve() != Path(beside.origin).resolve():
        raise WorkbenchError(
            f"Cannot import {beside.origin}, because {loaded} is imported under the same name. "
            "Rename one of them."
        )
