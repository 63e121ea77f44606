"""Database rows as a DataFrame that loses no digit."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from workbench.review.record import Row


def rows_frame(rows: Sequence[Row], names: Sequence[str]) -> pd.DataFrame:
    loose = pd.DataFrame(list(rows), columns=list(names), dtype=object)
    return pd.DataFrame({name: _typed(loose[name]) for name in names})


def _typed(column: "pd.Series[Any]") -> "pd.Series[Any]":
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in ("integer", "boolean"):
        return column.convert_dtypes()
    return column.astype(float) if kind == "mixed-integer-float" else column.infer_objects()


def staging_frame(
    rows: Sequence[Row], role_names: Sequence[str], data_names: Sequence[str], job_run_id: int | str
) -> pd.DataFrame:
    """`role_names` includes the job run's column, which the rows leave out."""
    frame = rows_frame(rows, [*role_names[:2], *role_names[3:], *data_names])
    frame.insert(2, role_names[2], job_run_id)
    return frame
