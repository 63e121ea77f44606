"""The one call by which a result reaches up into reports."""

from __future__ import annotations

import os
from pathlib import Path


class Displayed:
    """A result that shows itself as its report in a notebook."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from workbench.reports.display import as_html

        return as_html(self)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """The report as one file that needs no network."""
        from workbench.reports.display import as_page

        Path(path).write_text(as_page(self), encoding="utf-8")
