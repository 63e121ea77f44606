"""A frame as a file for people to open."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def export(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    Path(path).write_bytes(export_bytes(frame, Path(path).suffix[1:].lower()))


def export_bytes(frame: pd.DataFrame, kind: str) -> bytes:
    if kind == "csv":
        safe = frame.map(
            lambda cell: f"'{cell}" if isinstance(cell, str) and cell[:1] in tuple("=+-@") else cell
        )
        return safe.to_csv(index=False).encode("utf-8-sig")
    buffer = io.BytesIO()
    options = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    frame.to_excel(buffer, index=False, engine="xlsxwriter", engine_kwargs=options)
    return buffer.getvalue()
