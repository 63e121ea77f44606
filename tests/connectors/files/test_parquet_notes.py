import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.connectors.files.helpers import values
from workbench.connectors.files.parquet_notes import Notes

TYPES = [
    pa.int64(),
    pa.duration("ms"),
    pa.duration("ns"),
    pa.string(),
    pa.list_(pa.duration("ms")),
    pa.list_(pa.int8()),
    pa.timestamp("us"),
]
WRITERS = {
    "pyarrow": pq.write_table,
    "pandas": lambda table, path: table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet(path),
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_the_durations_are_those_that_were_written(tmp_path, write):
    chance, path = random.Random(1), tmp_path / "a.parquet"
    for width in range(1, 20):
        kinds = {f"größe {'x' * n}": chance.choice(TYPES) for n in range(width)}
        write(pa.table({name: pa.nulls(1, kind) for name, kind in kinds.items()}), path)
        found = Notes(pq.read_metadata(path).metadata).durations
        assert found == [name for name, kind in kinds.items() if "duration" in str(kind)]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"amount": [5, 6]}, index=pd.RangeIndex(10, 14, 2, name="id")),
        pd.DataFrame({"month": pd.PeriodIndex(["2026-01", None], freq="M")}),
        pd.DataFrame(
            {"amount": [5, 6]}, index=pd.period_range("2026Q1", periods=2, freq="Q", name="quarter")
        ),
    ],
)
def test_a_frames_parquet_file_reads_as_the_frame_does(tmp_path, frame):
    frame.to_parquet(tmp_path / "a.parquet")
    assert values(tmp_path / "a.parquet") == values(frame)


def test_a_column_named_file_index_does_not_choose_the_folder(tmp_path):
    for day, index in ((1, 1), (2, 0)):
        (folder := tmp_path / f"day={day}").mkdir()
        pq.write_table(pa.table({"file_index": [index]}), folder / "a.parquet")
    assert values(tmp_path) == {"file_index": [1, 0], "day": [1, 2]}
