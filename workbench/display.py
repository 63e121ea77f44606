"""The one call by which a result reaches up into reports."""

from __future__ import annotations

import os
from pathlib import Path

from workbench.calls import public
from workbench.errors import WorkbenchError


class Displayed:
    """A result that shows itself as its report in a notebook."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from workbench.reports.display import as_html

        return as_html(self)

    @public
    def save_html(self, path: str | os.PathLike[str]) -> None:
        """The report as one file that needs no network."""
        from workbench.reports.display import as_page

        page = as_page(self)
        try:
            Path(path).write_text(page, encoding="utf-8")
        except OSError as error:
            raise WorkbenchError(f"Cannot write {path}: {error.strerror}.") from error
