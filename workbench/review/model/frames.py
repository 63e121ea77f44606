"""Database rows as a DataFrame that loses no digit."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import pandas as pd
import pyarrow as pa

from workbench.engine.frames import exact_frame
from workbench.review.model.record import Row, comparable

_ARROW_TYPES = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_EXACT_IN_A_FLOAT = 2**53


class Columns:
    """Takes rows a batch at a time, and keeps them in Arrow, which needs a fraction of the memory."""

    def __init__(self, batches: Iterable[Sequence[Row]] = ()) -> None:
        self._batches = [[*map(_packed, zip(*rows, strict=True))] for rows in batches if rows]

    def texts(self, place: int) -> pa.ChunkedArray:
        """A column's values as `comparable` gives them, except that NULL may stay."""
        return pa.chunked_array([_texts(batch[place]) for batch in self._batches], pa.large_string())

    def frame(self, names: Sequence[str]) -> pd.DataFrame:
        """Of the first columns."""
        columns = {name: _series([batch[n] for batch in self._batches]) for n, name in enumerate(names)}
        return pd.DataFrame(columns, copy=False)

    def staging_frame(
        self, role_names: Sequence[str], data_names: Sequence[str], job_run_id: int | str | None
    ) -> pd.DataFrame:
        """`role_names` includes the job run's column, which the rows leave out."""
        frame = self.frame([*role_names[:2], *role_names[3:], *data_names])
        frame.insert(2, role_names[2], job_run_id)
        return frame


def _packed(values: Sequence[Any]) -> Any:
    """An Arrow array if the values are of one plain type, and else the values."""
    kinds = set(map(type, values)) - {NoneType}
    if not kinds:
        return pa.nulls(len(values))
    if len(kinds) == 1 and (kind := _ARROW_TYPES.get(kinds.pop())):
        with suppress(OverflowError):
            return pa.array(values, kind)
    return values


def _texts(chunk: Any) -> pa.Array:
    if isinstance(chunk, pa.Array):
        if chunk.type in (pa.large_string(), pa.int64(), pa.null()):
            return chunk.cast(pa.large_string())
        chunk = chunk.to_pylist()
    return pa.array(map(comparable, chunk), pa.large_string())


def _series(chunks: Sequence[Any]) -> "pd.Series[Any]":
    kinds = {chunk.type if isinstance(chunk, pa.Array) else object for chunk in chunks} - {pa.null()}
    if len(kinds) == 1 and (kind := kinds.pop()) is not object:
        whole = pa.concat_arrays([chunk if chunk.type == kind else chunk.cast(kind) for chunk in chunks])
        return exact_frame(pa.table({"values": whole}))["values"]
    lists = (chunk.to_pylist() if isinstance(chunk, pa.Array) else chunk for chunk in chunks)
    column = pd.Series([value for values in lists for value in values], dtype=object)
    inferred = pd.api.types.infer_dtype(column, skipna=True)
    if inferred == "mixed-integer-float" and column.dropna().abs().max() <= _EXACT_IN_A_FLOAT:
        return column.astype(float)
    return column.infer_objects() if inferred in ("datetime", "timedelta") else column
