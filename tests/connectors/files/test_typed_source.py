"""Parquet, DuckDB files and frames, which bring their own types."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal as D
from fractions import Fraction

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import workbench as wb
from tests.connectors.files.helpers import audited, loaded, saved, values

DATA = {"id": [2**53 + 1, None], "code": ["007", "NA"], "amount": [D("0.10"), D("2.75")]}


def parquet(path, select):
    duckdb.connect().execute(f"copy ({select}) to '{path}'")
    return path


@pytest.mark.parametrize(
    "make", [lambda data: pd.DataFrame(data, dtype=object), pl.DataFrame, pl.LazyFrame, pa.table]
)
def test_frames_keep_their_values(make):
    assert values(make(DATA)) == DATA


def test_a_frame_is_a_snapshot_and_a_named_index_is_data(ws):
    frame = pd.DataFrame({0: [1, 2]}, index=pd.Index(["a", "b"], name="key"))
    flow = wb.Flow("f").source("SRC", frame).audit("SRC", wb.Sum("0"), wb.CountDistinct("key"))
    frame.iloc[0, 0] = 100
    assert ws.run(flow).labels["$Sum_SRC"] == 3


def test_a_frames_mixed_columns(ws):
    frame = pd.DataFrame({"numbers": [D("0.1"), 0.2, 2**70], "words": [1, "k.A.", 2]})
    assert audited(ws, frame, wb.Sum("numbers")).labels["$Sum_SRC"] == 2**70 + D("0.3")
    with pytest.raises(wb.WorkbenchError, match=r"Row 2 of the frame: 'k\.A\.' is not a number"):
        audited(ws, frame, wb.Sum("words"))
    assert wb.read(pd.DataFrame({"share": [Fraction(1, 3), 1]}))["share"].tolist() == ["1/3", "1"]
    assert values(pd.DataFrame([[1, 2]], columns=["a", "A"])) == {"a_2": [1], "A_1": [2]}


def test_parquet_files_are_joined_without_rounding(tmp_path):
    parquet(tmp_path / "a.parquet", "select 1 as id, 1.5 as amount")
    parquet(tmp_path / "b.parquet", "select 2.755 as amount, 2 as id")
    assert values(tmp_path / "*.parquet") == {"id": [1, 2], "amount": [D("1.5"), D("2.755")]}
    parquet(tmp_path / "c.parquet", "select 3 as id, 1::double as amount")
    with pytest.raises(wb.WorkbenchError, match="Column amount"):
        wb.read(tmp_path / "*.parquet")


def test_types_hold_for_parquet_too(tmp_path, ws):
    path = parquet(tmp_path / "a.parquet", "select unnest(['1.5', '2.75', '0x10']) as amount")
    run = audited(
        ws, wb.File(path, types={"amount": "decimal"}, overflow=tmp_path / "bad.csv"), wb.Sum("amount")
    )
    assert (run.labels["$Sum_SRC"], run.labels["$CountError_SRC"]) == (D("4.25"), 1)


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("decimal(20,2)", "90071992547409931.100", "90071992547409931.105"),
        ("date", "2026-09-25", "25/09/26"),
        ("timestamp", "2026-09-25T10:00:00.1234560", "2026-09-25 10:00:00.1234567"),
        ("time", "10:00", "2026-09-25 10:00"),
    ],
)
def test_text_is_never_changed_to_fit_a_type(tmp_path, kind, good, bad):
    path = parquet(tmp_path / "a.parquet", f"select unnest(['{good}', '{bad}']) as value")
    with pytest.raises(wb.WorkbenchError, match=f"row 2: '{bad}' does not fit"):
        wb.read(path, types={"value": kind})


def test_a_duckdb_file(tmp_path, ws):
    path = tmp_path / "a.duckdb"
    with duckdb.connect(path) as database:
        database.execute("create table sales as select 1.5 as amount; create view seen as from sales")
    assert audited(ws, path, wb.Sum("amount")).labels["$Sum_SRC"] == D("1.5")
    with duckdb.connect(path) as database:
        database.execute("create schema old; create table old.sales as select 2 as amount")
    assert values(path, table="old.sales") == {"amount": [2]}
    for table, words in [(None, "Add table="), ("scene", "No table scene")]:
        with pytest.raises(wb.WorkbenchError, match=words):
            wb.read(path, table=table)


def test_a_frames_first_value_does_not_recast_the_others():
    day, moment = date(2026, 9, 25), datetime(2026, 9, 25, 8)
    frame = pd.DataFrame({"when": [day, moment], "odd": [day, 5], "flag": [2.5, True]}, dtype=object)
    frame["month"] = pd.period_range("2026-09", periods=2, freq="M")
    assert values(frame) == {
        "when": [datetime(2026, 9, 25), moment],
        "odd": ["2026-09-25", "5"],
        "flag": ["2.5", "True"],
        "month": ["2026-09", "2026-10"],
    }


def test_a_view_is_read_but_reaches_no_other_file(tmp_path, ws):
    path, other = tmp_path / "shop.duckdb", saved(tmp_path, "secret\n1\n")
    with duckdb.connect(path) as database:
        database.execute(
            "create table sales as select 1.5 as amount; create schema marts;"
            "create view marts.doubled as select 2 * amount as amount from shop.main.sales;"
            f"create view outside as from '{other}'"
        )
    assert audited(ws, wb.File(path, table="marts.doubled"), wb.Sum("amount")).labels["$Sum_SRC"] == 3
    with pytest.raises(wb.WorkbenchError, match="it reads other files"):
        wb.read(path, table="outside")


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_partition_folders_are_columns(tmp_path, ending):
    for number, folders in enumerate(
        ["day=2026-03-31/shop=007", "day=__HIVE_DEFAULT_PARTITION__/shop=a%2Fb"]
    ):
        (tmp_path / "year=2026" / folders).mkdir(parents=True)
        parquet(tmp_path / "year=2026" / folders / f"part.{ending}", f"select {number} as id")
    expected = {"id": [0, 1], "day": [date(2026, 3, 31), None], "shop": ["007", "a/b"]}
    assert values(tmp_path / f"year=2026/*/*/*.{ending}") == expected
    if ending == "parquet":
        saved(tmp_path / "year=2026", "", "_SUCCESS")
        assert values(tmp_path / "year=2026") == expected
        (tmp_path / "year=2026/_delta_log").mkdir()
        saved(tmp_path / "year=2026/_delta_log", "", "0.json")
        with pytest.raises(wb.WorkbenchError, match="Delta"):
            wb.read(tmp_path / "year=2026")


def test_parquet_that_duckdb_would_round_or_refuse(tmp_path):
    amounts = [D("12345678901234.57"), D("0.000001")]
    pq.write_table(pa.table({"amount": pa.array(amounts, pa.decimal256(76, 38))}), tmp_path / "a.parquet")
    split = pa.table({"amount": pa.array([D("1.50")], pa.decimal128(9, 2))})
    pq.write_table(split, tmp_path / "b.parquet", use_dictionary=False, use_byte_stream_split=True)
    assert values(tmp_path / "*.parquet") == {"amount": [*amounts, D("1.50")]}


@pytest.mark.parametrize(
    "pair",
    [
        pd.to_timedelta([1001, 1002], unit="ns"),
        pd.Series([pd.Timestamp(1001), pd.Timestamp(1002)], dtype=object),
        pd.Series([datetime(2026, 1, 1), datetime(2026, 1, 1, tzinfo=UTC)], dtype=object),
        [time(5, tzinfo=UTC), time(5, tzinfo=timezone(timedelta(hours=1)))],
        [D(f"1.{'0' * 40}{last}") for last in "12"],
        [[D(f"1.{'0' * 40}{last}")] for last in "12"],
    ],
)
def test_two_values_of_a_frame_stay_two(pair):
    first, second = values(pd.DataFrame({"value": pair}))["value"]
    assert first != second


def test_a_parquet_duration_keeps_its_unit(tmp_path, ws):
    for unit, count in (("s", 5), ("ms", 5), ("ns", 5 * 10**9)):
        pq.write_table(pa.table({"took": pa.array([count], pa.duration(unit))}), tmp_path / f"{unit}.parquet")
    seconds = tmp_path / "s.parquet"
    assert not wb.diff(seconds, tmp_path / "ms.parquet").equal
    assert wb.diff(seconds, tmp_path / "ns.parquet").equal
    assert wb.diff(seconds, pd.DataFrame({"took": [timedelta(seconds=5)]})).equal
    with pytest.raises(wb.WorkbenchError, match="column took holds durations"):
        loaded(ws, tmp_path / "ms.parquet", wb.File(seconds, mode="append"))


def test_a_parquet_file_with_the_old_lz4_codec(tmp_path):
    pq.write_table(pa.table({"id": [1, 2]}), path := tmp_path / "a.parquet", compression="lz4")
    # pyarrow writes only LZ4_RAW, whose pages it also reads under the old codec's number.
    path.write_bytes(path.read_bytes().replace(b"\x15\x0e\x16", b"\x15\x0a\x16"))
    assert duckdb.sql(f"select compression from parquet_metadata('{path}')").fetchall() == [("LZ4",)]
    assert values(path) == {"id": [1, 2]}


def int96(path, **columns):
    pq.write_table(pa.table(columns), path, use_deprecated_int96_timestamps=True)
    return path


def test_int96_times_keep_their_nanoseconds_and_their_far_years(tmp_path):
    far = [datetime(9999, 12, 31), None]
    for last in (2000, 2002):
        int96(tmp_path / f"{last}.parquet", fine=pa.array([None, last], pa.timestamp("ns")), far=far)
    read = values(tmp_path / "*.parquet")
    assert read == {"fine": [None, pd.Timestamp(2000), None, pd.Timestamp(2002)], "far": far * 2}


@pytest.mark.parametrize("is_listed", [False, True])
def test_int96_times_that_differ_by_a_nanosecond_differ(ws, tmp_path, is_listed):
    def checksum(moment):
        at = pa.array([[moment]], pa.list_(pa.timestamp("ns")))
        path = int96(tmp_path / "a.parquet", at=at if is_listed else at.flatten())
        return audited(ws, path, wb.Checksum("at")).labels["$Checksum_SRC"]

    assert len(set(map(checksum, (1000, 1001, 1002)))) == 3
