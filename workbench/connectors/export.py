"""A frame as a file for people to open. No text in it becomes a formula."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.connectors.files.paths import file_errors
from workbench.connectors.overflow import escaped
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    import pandas as pd

# Where Excel parts fields at semicolons, a cell starts after each one, and after each line end.
_AFTER_A_BREAK = re.compile(r'(?<=[;\t\r\n])(?=[ "]*(?:[=@]|[-+][^;\r\n]*[(|!]))')


def export(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """The ending of the name, .csv or .xlsx, gives the format."""
    content = export_bytes(frame, Path(path).suffix[1:].lower())
    with file_errors(path, "write"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)


def export_bytes(frame: pd.DataFrame, kind: str) -> bytes:
    names = list(map(str, frame.columns))
    if kind == "csv":
        text = io.StringIO()
        csv.writer(text).writerows(map(_as_text, row) for row in _rows(names, frame))
        return text.getvalue().encode("utf-8-sig")
    if kind != "xlsx":
        raise WorkbenchError(f"Cannot export as {kind or 'a file with no ending'}. Choose csv or xlsx.")
    from workbench.connectors.files.targets.xlsx_package import Package, blank_workbook

    content = io.BytesIO()
    Package(blank_workbook("Sheet1", names)).write(content, "Sheet1", _rows(names, frame), range(len(names)))
    return content.getvalue()


def _rows(names: Sequence[str], frame: pd.DataFrame) -> Iterator[Sequence[object]]:
    yield names
    yield from frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)


def _as_text(value: object) -> str:
    if value is None:
        return ""
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    return text if isinstance(value, int | float | Decimal) else _AFTER_A_BREAK.sub("'", escaped(text))
