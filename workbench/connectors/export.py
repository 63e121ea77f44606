"""A frame as a file for people to open. No text in it becomes a formula."""

from __future__ import annotations

import csv
import io
import os
import re
from decimal import Decimal
from itertools import chain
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
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    if kind == "csv":
        text = io.StringIO()
        csv.writer(text).writerows(map(_as_text, row) for row in chain([names], rows))
        return text.getvalue().encode("utf-8-sig")
    if kind != "xlsx":
        raise WorkbenchError(f"Cannot export as {kind or 'a file with no ending'}. Choose csv or xlsx.")
    from workbench.connectors.files.targets.xlsx_package import blank_workbook, write_sheet

    content = io.BytesIO()
    write_sheet(blank_workbook("Sheet1", names), content, "Sheet1", dict(enumerate(names)), rows)
    return content.getvalue()


def _as_text(value: object) -> str:
    if value is None:
        return ""
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    return text if isinstance(value, int | float | Decimal) else _AFTER_A_BREAK.sub("'", escaped(text))
