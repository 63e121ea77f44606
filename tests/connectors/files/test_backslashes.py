"""A file whose quotes have a backslash before them reads as the clean file does."""

import csv
import random

import pandas as pd
import pytest

import workbench as wb
from workbench.connectors.contract import outside_a_run

PIECES = ['"', '"', ",", "a", "b c", "\\", "'", " ", "N"]


def as_mysql(rows):
    def cell(value):
        if not isinstance(value, str):
            return "\\N" if value is None else str(value)
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\\n") + '"'

    return "".join(",".join(map(cell, row)) + "\n" for row in rows)


def clean(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return wb.read(path)


@pytest.mark.parametrize("seed", range(20))
def test_both_ways_to_write_quotes_give_the_same_rows(tmp_path, seed):
    chance = random.Random(seed)
    notes = ["x" + "".join(chance.choices(PIECES, k=chance.randrange(6))) for _ in range(9)] + ['5" x\ny']
    rows = [("id", "note", "amount"), *((n, x, chance.choice([None, 2.5, 3])) for n, x in enumerate(notes))]
    (path := tmp_path / "mysql.csv").write_text(as_mysql(rows))
    expected = clean(tmp_path / "clean.csv", rows)
    assert list(expected.note) == notes
    pd.testing.assert_frame_equal(wb.read(path), expected)
    pd.DataFrame(rows[1:], columns=rows[0]).assign(more='a, "b"').to_csv(
        path, index=False, doublequote=False, escapechar="\\"
    )
    assert list(wb.read(path).note) == notes


@pytest.mark.parametrize("early", [("plain", 1), ("C:\\data", None)])
def test_the_first_such_quote_may_come_late(ws, tmp_path, early):
    rows = [("id", "note", "amount"), (0, *early), *((n, "plain text", 1) for n in range(1, 70_000))]
    rows[65_000] = (7, '{"a":1,"b":2}', 1)
    (path := tmp_path / "mysql.csv").write_text(as_mysql(rows))
    pd.testing.assert_frame_equal(wb.read(path), clean(tmp_path / "clean.csv", rows))
    source = wb.File(path, overflow=tmp_path / "rejects.csv")
    run = ws.run(wb.Flow("f").source("IN", source).audit("IN", wb.Count(), wb.Sum("amount")))
    assert (run.labels["$Count_IN"], run.labels["$Sum_IN"]) == (70_000, 69_999 + (early[1] or 0))
    assert "backslash escapes" in run.objects[0].method


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ('"C:\\dir,a\\"', "C:\\dir,a\\"),
        ('"{""a"":""x\\""y""}"', '{"a":"x\\"y"}'),
        ('x \\"y\\" \\\\', 'x \\"y\\" \\\\'),
    ],
)
def test_backslashes_in_a_valid_file_stay(tmp_path, line, note):
    (path := tmp_path / "in.csv").write_text(f'id,note\n1,{line}\n2,{line}\n3,"b"\n')
    assert list(wb.read(path).note) == [note, note, "b"]


def test_a_writer_that_escapes_only_quotes(tmp_path):
    (path := tmp_path / "in.csv").write_text('id;note\n1;"a \\"b\\""\n2;C:\\data\n')
    assert list(wb.read(path).note) == ['a "b"', "C:\\data"]
    path.write_text(path.read_text() + '3;"\\\\server"\n')
    with pytest.raises(wb.WorkbenchError, match="one backslash or two"):
        wb.read(path, overflow=tmp_path / "rejects.csv")


def test_rows_are_not_appended_in_another_way_than_the_file_has(ws, tmp_path):
    (path := tmp_path / "in.csv").write_text('id,note\n1,"a \\"b\\""\n')
    flow = wb.Flow("f").source("IN", pd.DataFrame({"id": [2], "note": ["\\\\"]}))
    with pytest.raises(wb.WorkbenchError, match="backslash"):
        ws.run(flow.target("OUT", wb.File(path, mode="append")))


@pytest.mark.parametrize("before", [1, 70_000])
def test_a_night_with_no_quote_is_not_read_in_another_way(tmp_path, before):
    rows = [("id", "note"), *((n, "plain text") for n in range(before)), (7, "C:\\data"), (8, "b")]
    (path := tmp_path / "mysql.csv").write_text(as_mysql(rows))
    with pytest.raises(wb.WorkbenchError, match="escapes=True"):
        wb.read(path)
    pd.testing.assert_frame_equal(wb.read(path, escapes=True), clean(tmp_path / "clean.csv", rows))
    assert "\\" in wb.read(path, escapes=False).note[before]


@pytest.mark.parametrize(
    "note", ["\\\\server\\share", '{"path": "C:\\\\data"}', "C:\\New", "a \\N", "a,\\N,b", "a;\\N"]
)
def test_a_file_that_no_such_writer_made_is_not_asked_about(tmp_path, note):
    assert list(clean(tmp_path / "in.csv", [("id", "note"), (1, note), (2, "b")]).note) == [note, "b"]


def test_a_log_that_was_given_backslashes_takes_more_rows(ws, tmp_path):
    flow = wb.Flow("f").source("IN", pd.DataFrame({"id": [2], "note": ["\\N"]}))
    for _ in range(2):
        ws.run(flow.target("OUT", wb.File(tmp_path / "log.csv", mode="append")))
    assert list(wb.read(tmp_path / "log.csv").note) == ["\\N", "\\N"]


@pytest.mark.parametrize("before", [1, 70_000])
def test_a_bare_null_proves_escapes(ws, tmp_path, before):
    rows = [("id", "note", "amount"), *[(1, "plain text", 2)] * before, (7, "C:\\data", None), (8, "b", 2)]
    (path := tmp_path / "mysql.csv").write_text(as_mysql(rows))
    pd.testing.assert_frame_equal(wb.read(path), clean(tmp_path / "clean.csv", rows))
    run = ws.run(wb.Flow("f").source("IN", path).audit("IN", wb.Sum("amount")))
    assert run.labels["$Sum_IN"] == 2 * before + 2
    assert "\\N is NULL" in run.objects[0].method


def test_a_writer_that_doubles_its_quotes_escapes_only_null(tmp_path):
    (path := tmp_path / "in.csv").write_text('id,note\n1,\\N\n2,"\\N"\n3,"a ""b"" \\\\c,\\N,"\n')
    assert list(wb.read(path).note.fillna("-")) == ["-", "\\N", 'a "b" \\\\c,\\N,']


def test_opening_a_large_file_reads_only_its_start(tmp_path):
    (path := tmp_path / "in.csv").write_text("id,note\n" + "1,plain text\n" * 200_000 + "2,a\\\\b\n")
    context = outside_a_run(None)
    with context.session:
        reading = wb.File(path).open(context)
        assert [column.name for column in reading.columns()] == ["id", "note"]
        with pytest.raises(wb.WorkbenchError, match="line 200002"):
            reading.load()
