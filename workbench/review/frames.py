"""Database rows as a DataFrame that loses no digit."""

from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.engine.frames import exact_frame
from workbench.review.record import Row


def rows_frame(rows: Sequence[Row], names: Sequence[str]) -> pd.DataFrame:
    columns = (np.fromiter(map(itemgetter(place), rows), object, len(rows)) for place in range(len(names)))
    typed = (_typed(pd.Series(column, dtype=object, copy=False)) for column in columns)
    return pd.DataFrame(dict(zip(names, typed, strict=True)), copy=False)


def _typed(column: "pd.Series[Any]") -> "pd.Series[Any]":
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in ("string", "integer", "boolean"):
        # Arrow is several times faster than pandas at this, but holds no integer past 64 bits.
        with suppress(OverflowError):
            return exact_frame(pa.table({"values": pa.array(column.to_numpy(), from_pandas=True)}))["values"]
    if kind in ("floating", "mixed-integer-float"):
        return column.astype(float)
    return column if kind == "empty" else column.infer_objects()


def staging_frame(
    rows: Sequence[Row], role_names: Sequence[str], data_names: Sequence[str], job_run_id: int | str
) -> pd.DataFrame:
    """`role_names` includes the job run's column, which the rows leave out."""
    frame = rows_frame(rows, [*role_names[:2], *role_names[3:], *data_names])
    frame.insert(2, role_names[2], job_run_id)
    return frame
