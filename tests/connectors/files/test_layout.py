"""Text files as people save them, and those that cannot be read."""

import csv
import gzip
import io
import os
import random
import subprocess
import sys
from datetime import date
from decimal import Decimal as D

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.connectors.files.helpers import audited, saved, values
from workbench.connectors.files.csv.grid import CsvGrid
from workbench.connectors.files.limits import LONGEST_LINE, MOST_COLUMNS

HEADER, ROWS = "id;name;amount\n", "1;Müller;1200,50\n2;Zoë;3,25\n"
LAYOUTS = {
    "commas": lambda text: text.replace(",", ".").replace(";", ",").encode(),
    "tabs": lambda text: text.replace(";", "\t").encode(),
    "bars": lambda text: text.replace(";", "|").encode(),
    "sep line": lambda text: f"sep=;\n{text}".encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "mixed ends": lambda text: (text[:-1] + "\r\n").encode(),
    "no last end": lambda text: text[:-1].encode(),
    "title": lambda text: f"Sales, by customer\nPrinted 25.09.2026;;\n\n{text}".encode(),
    "empty rows": lambda text: (text.replace("\n2", "\n\n2", 1) + ";;\n\n").encode(),
    "empty columns": lambda text: "".join(f";{line};\n" for line in text.splitlines()).encode(),
    "padded header": lambda text: text.replace("id;name", " id ; name", 1).encode(),
}


@pytest.mark.parametrize("copies", [1, 1100])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_clean_values(tmp_path, layout, copies):
    assert values(saved(tmp_path, LAYOUTS[layout](HEADER + ROWS * copies))) == {
        "id": [1, 2] * copies,
        "name": ["Müller", "Zoë"] * copies,
        "amount": [D("1200.50"), D("3.25")] * copies,
    }


@pytest.mark.parametrize("cells", [["Smith, John", "Doe, Jane"], ["1,5", "2,75"]])
def test_commas_in_a_single_column_part_nothing(tmp_path, cells):
    assert wb.read(saved(tmp_path, "\n".join(["value", *cells]))).shape == (2, 1)


def test_a_first_row_with_gaps_is_not_taken_for_units(tmp_path):
    assert values(saved(tmp_path, "id,amount\n,(12.00)\nb,2\n"))["amount"] == [-12, 2]


def test_gzip_and_a_named_encoding(tmp_path):
    path = saved(tmp_path, gzip.compress("name\nИва\n".encode("cp1251")), "data.csv.gz")
    assert values(path, encoding="cp1251") == {"name": ["Ива"]}


def test_a_european_export_with_broken_lines(tmp_path, ws):
    rows = [f"{n};25.09.2026;1.234,56" for n in range(1, 21)]
    rows[3], rows[7], rows[11] = "4;25.09.2026", "8;25.09.2026;1,00;x", '12;"25.09.2026;1,00'
    path = saved(tmp_path, "\n".join(["Export", "id;day;amount", *rows]))
    file = wb.File(path, overflow=tmp_path / "rejects.csv")
    assert values(file)["day"] == [date(2026, 9, 25)] * 17
    run = audited(ws, file, wb.Sum("amount"))
    assert (run.labels["$Sum_SRC"], run.labels["$CountError_SRC"]) == (17 * D("1234.56"), 3)
    assert run.objects[0].summary.startswith(
        "17 rows read, 3 rejected; semicolons, header on line 2, day first, decimal comma. Line 6"
    )


@pytest.mark.parametrize("copies", [2, 1100])
def test_a_totals_line_is_left_out_and_reported(tmp_path, ws, copies):
    total = copies * D("1203.75")
    run = audited(
        ws, saved(tmp_path, f"{HEADER}{ROWS * copies}Total;;{total}\n".replace(".", ",")), wb.Sum("amount")
    )
    assert (run.labels["$Count_SRC"], run.labels["$Sum_SRC"]) == (2 * copies, total)
    assert f"totals on line {2 * copies + 2} left out" in run.objects[0].summary


@pytest.mark.parametrize(
    "foot", [";;1203,75", "Total;;5,00", "Total;;1203,75\nAverage;;601,88", "2;Total;1203,75"]
)
def test_what_may_be_a_totals_line_is_asked_about(tmp_path, foot):
    path = saved(tmp_path, HEADER + ROWS + foot)
    with pytest.raises(wb.WorkbenchError, match=r"line [45] can be a totals line.*totals="):
        wb.read(path)
    assert [len(wb.read(path, totals=totals)) for totals in (True, False)] == [2, 3 + foot.count("\n")]


def test_a_glob_joins_columns_by_name_and_types_hold_across_files(tmp_path):
    saved(tmp_path, "id,amount\n1,2\n", "a.csv")
    saved(tmp_path, "Amount,ID\n2.75,2\n", "b.csv")
    assert values(tmp_path / "*.csv") == {"id": [1, 2], "amount": [D(2), D("2.75")]}
    saved(tmp_path, "id,price\n1,2\n", "c.csv")
    with pytest.raises(wb.WorkbenchError, match="only one has amount, price"):
        wb.read(tmp_path / "*.csv")


def test_a_name_with_brackets_is_no_glob(tmp_path):
    saved(tmp_path, "id\n" + "7\n" * 2500, "a1.csv")
    assert set(values(saved(tmp_path, "id\n" + "1\n" * 2500, "a[1].csv"))["id"]) == {1}


def test_json_lines(tmp_path):
    lines = '{"id": "007", "amount": 0.10}\n\n{"id": "8", "amount": 90071992547409931.10, "tags": ["a"]}\n'
    assert values(saved(tmp_path, lines, "data.jsonl")) == {
        "id": ["007", "8"],
        "amount": [D("0.10"), D("90071992547409931.10")],
        "tags": [None, '["a"]'],
    }


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_json_lines_keep_their_values_far_down_a_file(tmp_path, end):
    rows = ['{"a": "x", "n": 0.10}'] * 9000
    rows += [
        r'{"n": 1E2, "a": "\u00e9\"\n", "late": {"k": [1.10, "b"]}}',
        '{"a": "", "n": null}',
        "{",
        '{"a": "null"}',
    ]
    path = saved(tmp_path, end.join(rows), "data.jsonl")
    read = values(path, overflow=tmp_path / "bad.csv")
    assert {name: cells[-4:] for name, cells in read.items()} == {
        "a": ["x", 'é"\n', "", "null"],
        "n": [D("0.10"), 100, None, None],
        "late": [None, '{"k": [1.10, "b"]}', None, None],
    }
    assert "Line 9003" in (tmp_path / "bad.csv").read_text()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,name\n1,a\nid,name\n2,b\n", "line 3: It repeats the header"),
        ("a.csv", "id,name\n" + "1,a\n" * 2500 + "id,name\n2,b\n", "line 2502: It repeats the header"),
        ("a.csv", "id,name\n" + "1,a\n" * 2500 + "2", "line 2502: It has 1 field"),
        ("a.csv", 'id,name\n1,"cut sho', "line 2: A quote is not closed"),
        ("a.csv", "id,weight,price\n,kg,€\n1,2,3\n", "line 2: It holds units"),
        ("a.csv", "1,2.5\n2,3.5\n", "header=False"),
        ("a.csv", b"PAR1\x00\x01\x02\x00\x00", "not a text file"),
        ("a.csv", "<!DOCTYPE html><p>Sign in", "not a CSV file"),
        ("a.csv", "a\n" + "x" * (LONGEST_LINE + 1), "longer than the limit"),
        ("a.csv", ",".join(f"c{n}" for n in range(MOST_COLUMNS + 1)), "the limit is"),
        ("a.csv.gz", gzip.compress(b"id\n" + b"1\n" * 999)[:-12], "cut short"),
        ("a.csv.gz", "id\n1\n", "Not a gzipped file"),
        ("a.jsonl", '[\n{"a": 1},\n{"a": 2}\n]', "JSON"),
        ("a.parquet", "id\n1\n", "not a Parquet file"),
        ("a.xlsx", "id\n1\n", "not an Excel workbook"),
        ("a.duckdb", "id\n1\n", "not a DuckDB file"),
        ("a.pdf", "id\n1\n", "Cannot tell the format"),
    ],
    ids=lambda value: repr(value[:20]) if isinstance(value, str) else "bytes",
)
def test_a_bad_file_gets_one_clear_line(tmp_path, name, content, words):
    with pytest.raises(wb.WorkbenchError, match=words) as refusal:
        wb.read(saved(tmp_path, content, name))
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"types": {"idd": "text"}}, "Did you mean id"),
        ({"types": {"id": "money"}}, "No type money"),
        ({"encoding": "klingon"}, "encoding= must be"),
        ({"dates": "%d.%d"}, "dates= must be"),
        ({"dates": "%d.%m"}, "a format with a year"),
        ({"delimiter": ";;"}, "one character"),
        ({"sheet": "Orders"}, "sheet= does not apply"),
        ({"delimeter": ";"}, "Did you mean delimiter"),
    ],
)
def test_a_bad_option_is_refused(tmp_path, options, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        wb.read(saved(tmp_path, "id\n1\n"), **options)


def test_a_line_break_in_a_name_does_not_make_the_header_a_title(tmp_path):
    path = saved(tmp_path, ',"first\nname",town\na,Ann,Leeds\nb,Bo,York\n')
    assert values(path)["first name"] == ["Ann", "Bo"]


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("tags", ["a;b", "a|b|c", "a\tb", '"a;b;c"', '" \t,;"'])
def test_a_list_in_every_row_does_not_make_the_header_a_title(tmp_path, tags, rows):
    path = saved(tmp_path, "name,tags\n" + f"Ann,{tags}\n" * rows)
    assert values(path) == {"name": ["Ann"] * rows, "tags": [tags.strip('"')] * rows}


def test_a_forms_questions_are_a_header(tmp_path):
    assert values(saved(tmp_path, "Name:,Town:\nAnn,Leeds\n")) == {"Name:": ["Ann"], "Town:": ["Leeds"]}


@pytest.mark.parametrize("text", ["Name:,town\nAnn,Leeds\nBo,York\n", "tags\nred;new\nnew;big\nbig;red\n"])
def test_a_first_line_that_may_be_the_header_is_not_passed_over(tmp_path, text):
    with pytest.raises(wb.WorkbenchError, match="Cannot tell which line"):
        values(saved(tmp_path, text))
    assert len(wb.read(saved(tmp_path, text), header=1)) == text.count("\n") - 1


def test_a_title_that_may_be_a_header_asks_for_the_delimiter(tmp_path):
    path = saved(tmp_path, "Sales, North\nname, first;town\nLee, Ann;Leeds\n")
    with pytest.raises(wb.WorkbenchError, match="by commas, or by semicolons under a title"):
        values(path)
    assert values(path, delimiter=";")["town"] == ["Leeds"]


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    saved(tmp_path, "id\n1\n", "orders.csv")
    with pytest.raises(wb.WorkbenchError, match=r"no file .*Did you mean orders.csv"):
        wb.read(tmp_path / "order.csv")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf8_is_refused(tmp_path, ws):
    odd = saved(tmp_path, "id\n1\n", os.fsdecode(b"M\xfcller.csv"))
    for use in (
        lambda: audited(ws, odd),
        lambda: audited(ws, tmp_path / "*.csv"),
        lambda: wb.File("a.csv", overflow=odd),
    ):
        with pytest.raises(wb.WorkbenchError, match=r"M\?ller\.csv is not UTF-8\. Rename"):
            use()
    with pytest.raises(wb.WorkbenchError, match=r"Did you mean M\?ller"):
        audited(ws, tmp_path / "Müller.csv")


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "id\n1\n", "~orders.csv")
    assert values("~orders.csv") == values("~orders*.csv") == {"id": [1]}


def test_an_audited_file_is_scanned_once(tmp_path, ws, queries):
    path = saved(tmp_path, HEADER + ROWS * 2000)
    audited(ws, path, wb.Sum("amount"), wb.Avg("amount"), wb.Checksum("name"))
    assert sum("read_csv" in sql or "read_json" in sql for sql in queries) == 1


FAULTS = ["7;short", "7;a;1,5;more", "7;a;k.A.", ";;", '"";;', "7;a;0,125", "7;a;1;;"]
RARE_FAULTS = ['7;"open;1', '7;"two\nlines";1', "", HEADER.strip(), "Total;;5"]


@pytest.mark.parametrize("seed", range(10))
def test_duckdb_and_python_find_the_same_rows_and_error_rows(tmp_path, ws, monkeypatch, queries, seed):
    chance, lines = random.Random(seed), ROWS.splitlines() * 1100
    for fault in [*chance.sample(FAULTS, 4), *RARE_FAULTS[seed : seed + 1]]:
        lines.insert(chance.choice([chance.randrange(100, 2000), 2100]), fault)
    path = saved(tmp_path, "Title\n" * (seed % 2) + HEADER + "\n".join(lines))

    def outcome(overflow):
        file = wb.File(path, types={"amount": "decimal"}, overflow=tmp_path / overflow, totals=False)
        run = audited(ws, file, wb.Sum("amount"), wb.Checksum("name"))
        return dict(run.labels), run.objects[0].method, (tmp_path / overflow).read_text()

    by_duckdb = outcome("a.csv")
    assert seed < len(RARE_FAULTS) or "read_csv" in [sql for sql in queries if "sha256" in sql][-1]
    monkeypatch.setattr(CsvGrid, "is_regular", False)
    assert outcome("b.csv") == by_duckdb


@pytest.mark.parametrize("above", [1, 2100])
def test_spaces_beside_quotes_mean_the_same_anywhere_in_a_file(tmp_path, above):
    meanings = {
        ' "b"': "b",
        ' "b,c"  ': "b,c",
        ' "b\n, ""c"" " ': 'b\n, "c" ',
        '"b" "c"': "b c",
        '"b, "': "b, ",
        '  "b"': '  "b"',
        'a "b" ': 'a "b" ',
    }
    rows = "x,y,z\n" * above + "".join(f"x,{field},z\n" for field in meanings)
    assert values(saved(tmp_path, f"first,text,last\n{rows}"))["text"][above:] == list(meanings.values())


def test_small_files_and_parquet_need_no_frame_library(tmp_path):
    saved(tmp_path, HEADER + ROWS)
    program = (
        "import sys, workbench as wb; ws = wb.Workspace('ws');"
        "ws.run(wb.Flow('a').source('A', 'data.csv').target('B', 'b.parquet', input='A'));"
        "ws.run(wb.Flow('b').source('B', 'b.parquet').audit('B', wb.Sum('amount')));"
        "print(sorted({'pandas', 'pyarrow', 'numpy'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "[]"


WORDS = st.text(" ab\"',;|\t\n\r\\#é", max_size=6)


@settings(max_examples=25)
@given(
    rows=st.lists(st.tuples(WORDS, st.decimals(-(10**20), 10**20, places=2), WORDS), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t|"),
    above=st.sampled_from([1, 2100]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, delimiter, above):
    rows = [("x", D("0.50"), "y")] * above + rows
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("first", "amount", "last"), *rows])
    read = values(saved(tmp_path_factory.mktemp("csv"), text.getvalue()), totals=False)
    assert list(zip(*read.values(), strict=True)) == [(a or None, amount, b or None) for a, amount, b in rows]


def test_a_large_copy_with_commas_in_quotes_is_read_whatever_its_longest_line(ws, tmp_path):
    rows = '1,abc,"hello, you"\n' * 1_000_000
    for extra in ("x", "xx"):
        path = saved(tmp_path, f"id,code,note\n,,\n1,a,{extra * 3}{'y' * 1_100_000}\n{rows}")
        assert audited(ws, path).labels["$Count_SRC"] == 1_000_001
