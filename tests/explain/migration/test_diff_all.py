import gc
import json
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest
import sqlalchemy
from click.testing import CliRunner
from python_calamine import CalamineWorkbook

import workbench as wb
from tests.reports.pages import texts
from workbench.cli.main import main
from workbench.explain.migration.names import paired
from workbench.explain.migration.narrower_types import what_is_lost


@pytest.fixture
def folders(tmp_path):
    files = {
        "old/InvoiceLine.csv": "InvoiceId,LineNo,Unit Price\n1,1,2.50\n1,2,3.10\n2,1,9.99\n2,2,9.99\n",
        "new/invoice_line.csv": "invoice_id,line_no,unit_price\n1,1,2.5\n1,2,3.1\n2,1,10\n",
        "old/Genre.csv": "id,name\n1,=Rock\n",
        "new/genre.csv": "id,name,loaded_at\n1,=Rock,2026-01-01\n",
        "old/log.csv": "a,b\nx,1\nx,1\n",
        "new/log.csv": "a,b\nx,1\nx,1\n",
        "old/broken.csv": "id\n1\n",
        "new/broken.parquet": "cut short",
        "old/gone.csv": "id\n1\n",
        "new/README.md": "No table",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    return tmp_path / "old", tmp_path / "new"


def test_the_worst_table_comes_first_and_an_error_stops_nothing(folders):
    said = []
    found = wb.diff_all(*folders, progress=said.append)
    tables = found.tables
    assert tables["table"].tolist() == ["broken", "gone", "InvoiceLine", "Genre", "log"]
    assert (found.equal, tables["equal"].tolist()) == (False, [False] * 4 + [True])
    assert tables.loc[2, ["same", "changed", "missing", "key"]].tolist() == [2, 1, 1, "InvoiceId, LineNo"]
    assert found["invoice_line"].changed["Unit Price_target"].tolist() == [10]
    assert found["genre"].only_in_target == ("loaded_at",)
    assert said[-1] == "Comparing log (4 of 4)"
    with pytest.raises(wb.WorkbenchError, match="not a Parquet file"):
        found["broken"]


def test_a_table_s_diff_outlives_the_result(folders):
    lines = wb.diff_all(*folders)["InvoiceLine"]
    gc.collect()
    assert len(lines.missing) == 1


def test_overrides(folders):
    old, new = folders
    (new / "invoice_line.csv").unlink()
    (new / "items.csv").write_text("invoice_id,pos,unit_price\n1,1,2.5\n1,2,3.1\n2,1,10\n2,2,10\n")
    own = {
        "target": "items",
        "key": ["invoice_id", "line_no"],
        "columns": {"LineNo": "pos"},
        "tolerance": 0.01,
    }
    given = {"skip": ["gone", "broken"], "ignore": "LoadedAt", "tables": {"invoice_line": own}}
    assert wb.diff_all(old, new, given).equal
    for wrong, message in (
        ({"skip": "gon"}, "mean gone"),
        ({"sensitive": "nam"}, "No column nam"),
        ({"a": 1}, "unknown"),
    ):
        with pytest.raises(wb.WorkbenchError, match=message):
            wb.diff_all(old, new, given | wrong)


def test_nothing_to_compare_and_files_that_cannot_be_read_are_not_equal(tmp_path):
    with pytest.raises(wb.WorkbenchError, match="no table to compare"):
        wb.diff_all(tmp_path, tmp_path)
    (tmp_path / "orders.avro").write_text("x")
    assert not wb.diff_all(tmp_path, tmp_path).equal


def test_a_folder_of_parts_against_a_duckdb_file(tmp_path):
    (tmp_path / "lake").mkdir()
    with duckdb.connect(tmp_path / "dw.duckdb") as database:
        database.execute("create table sales (n int, day int, id int primary key)")
        database.execute("insert into sales select i, i % 2, 9 - i from range(6) as t(i)")
        database.execute(f"copy sales to '{tmp_path}/lake/Sales' (format parquet, partition_by day)")
    (tmp_path / "lake/Sales/_SUCCESS").touch()
    found = wb.diff_all(tmp_path / "lake", tmp_path / "dw.duckdb")
    assert (found.equal, found["sales"].key, found["sales"].counts["same"]) == (True, ("id",), 6)


def test_sqlite_against_a_schema_of_postgresql(ws, tmp_path, postgres_url):
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        database.executescript(
            "create table Track (Name nvarchar(200), TrackId integer primary key, Price numeric(10, 2));"
            "insert into Track values ('A', 1, 0.99), ('B', 2, 1.99)"
        )
    engine = sqlalchemy.create_engine(postgres_url)
    with engine.begin() as connection:
        connection.exec_driver_sql(
            "create schema shop; create table track (x int); "
            "create table shop.track (track_id int, name varchar(50), price float8);"
            "insert into shop.track values (1, 'A', 0.99), (2, 'B', 1.99)"
        )
    engine.dispose()
    ws.configure(datastores={"dw": postgres_url})
    found = wb.diff_all(tmp_path / "old.db", "dw", target_schema="shop", workspace=ws)
    assert (found.equal, found["track"].key) == (True, ("TrackId",))
    assert found.results[0].losses == (
        "Name was NVARCHAR(200) and is VARCHAR(50), which loses text past 50 characters.",
        "Price was NUMERIC(10, 2) and is DOUBLE PRECISION, which loses exact values.",
    )
    assert not wb.diff_all("dw", "dw", source_schema="public", target_schema="shop", workspace=ws).equal


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("BIGINT", "INTEGER", "large values"),
        ("INTEGER", "DECIMAL(12,2)", ""),
        ("NUMERIC", "NUMERIC(10, 2)", "large values and decimals"),
        ("BIGINT", "DOUBLE", "exact values"),
        ("TEXT", "VARCHAR", ""),
        ("TIMESTAMP WITH TIME ZONE", "TIMESTAMP(0) WITHOUT TIME ZONE", "parts of a second and the time zone"),
        ("DATETIME", "DATE", "the time of day"),
        ("BIGINT[]", "INTEGER[]", ""),
    ],
)
def test_what_a_type_loses(old, new, lost):
    assert what_is_lost(old, new) == lost


def test_names_that_could_mean_two_are_not_paired():
    assert paired(["a_b", "AB", "Net %"], ["ab", "A-B", "net"]) == {"AB": "ab", "a_b": "A-B"}
    assert paired(["a_b", "a b"], ["AB"]) == {}


def test_the_command_and_its_files(folders, tmp_path):
    def invoke(*options):
        return CliRunner().invoke(main, ["diff", *map(str, (*folders, "--all", *options))])

    done = invoke(
        "--json", "--sensitive", "unit_price", "--html", tmp_path / "r.html", "--rows", tmp_path / "r.xlsx"
    )
    assert (done.exit_code, len(json.loads(done.stdout)["tables"])) == (1, 5)
    html = (tmp_path / "r.html").read_text()
    assert texts(html, "summary") == ["The diff of InvoiceLine", "The diff of Genre"]
    book = CalamineWorkbook.from_path(tmp_path / "r.xlsx")
    assert book.sheet_names == ["Tables", "Findings", "Sign-off", "3 InvoiceLine"]
    cells = str(
        [pd.DataFrame(book.get_sheet_by_name(x).to_python()).values.tolist() for x in book.sheet_names]
    )
    assert "9.99" not in html + done.output + cells and "•••" in cells
    assert invoke("--key", "id").exit_code == 2


def test_two_schemas_of_one_duckdb_file_which_is_free_afterwards(tmp_path):
    path = tmp_path / "shop.duckdb"
    with duckdb.connect(path) as database:
        for schema, rows in (("old", 3), ("new", 2)):
            database.execute(f"create schema {schema}; create table {schema}.a as from range({rows})")
            database.execute(f"create table {schema}.b as from range(4)")
    found = wb.diff_all(path, path, source_schema="old", target_schema="new")
    assert sorted(found.tables.same) == [2, 4]
    with duckdb.connect(path) as database:
        database.execute("drop table old.a")


@pytest.mark.parametrize("name", ["book.xlsx", "book/part.xlsx"])
def test_every_sheet_of_a_workbook_is_compared(tmp_path, name):
    for side, last in (("old", 1), ("new", 2)):
        (tmp_path / side / name).parent.mkdir(parents=True)
        with pd.ExcelWriter(tmp_path / side / name) as writer:
            for sheet, rows in {"one": {"id": [1]}, "two": {"id": [last]}, "unused": {}}.items():
                pd.DataFrame(rows).to_excel(writer, sheet_name=sheet, index=False)
    found = wb.diff_all(tmp_path / "old", tmp_path / "new")
    assert found.tables[["table", "equal"]].to_numpy().tolist() == [["book.two", False], ["book.one", True]]


def test_every_sheet_of_an_xml_workbook_is_compared(tmp_path):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    row = '<Row><Cell><Data ss:Type="{}">{}</Data></Cell></Row>'.format
    for side, last in (("old", 1), ("new", 2)):
        sheets = "".join(
            f'<Worksheet ss:Name="{name}"><Table>{row("String", "id")}{row("Number", n)}</Table></Worksheet>'
            for name, n in (("one", 1), ("two", last))
        )
        (tmp_path / side).mkdir()
        (tmp_path / side / "b.xls").write_text(
            f'<Workbook xmlns="{space}" xmlns:ss="{space}">{sheets}</Workbook>'
        )
    found = wb.diff_all(tmp_path / "old", tmp_path / "new")
    assert found.tables[["table", "equal"]].to_numpy().tolist() == [["b.two", False], ["b.one", True]]


def test_the_views_of_a_duckdb_file_are_compared(tmp_path):
    for side, value in (("old", 1), ("new", 2)):
        with duckdb.connect(tmp_path / f"{side}.duckdb") as database:
            database.execute(
                f"create table t as select 1 as n; create view v as select n * {value} as n from t"
            )
    found = wb.diff_all(tmp_path / "old.duckdb", tmp_path / "new.duckdb")
    assert found.tables[["table", "equal"]].to_numpy().tolist() == [["v", False], ["t", True]]


def test_nothing_in_a_folder_is_passed_over_or_run_together(tmp_path):
    for side, n in (("old", 1), ("new", 2)):
        files = {
            "dbo/open.csv": n,
            "dbo/closed.csv": 3 - n,
            "_raw/p.csv": n,
            "t/a0.csv": n,
            "t/a1.csv": 3 - n,
        }
        for name, value in files.items():
            (tmp_path / side / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / side / name).write_text(f"id\n{value}\n")
        with duckdb.connect(tmp_path / side / "db.duckdb") as database:
            database.execute(f"create table a as select 1 as n; create view b as select {n} as n")
    found = wb.diff_all(tmp_path / "old", tmp_path / "new").tables.set_index("table")["equal"]
    assert sorted(found.index[found]) == ["db.a", "t"]
    assert sorted(found.index[~found]) == ["_raw", "db.b", "dbo.closed", "dbo.open"]


def test_a_skipped_table_takes_no_namesake_with_it(tmp_path):
    for side, n in (("old", 1), ("new", 2)):
        (tmp_path / side).mkdir()
        for name in ("a_b", "ab"):
            (tmp_path / side / f"{name}.csv").write_text(f"id\n{n}\n")
    assert wb.diff_all(tmp_path / "old", tmp_path / "new", {"skip": ["a_b"]}).tables["table"].tolist() == [
        "ab"
    ]


def test_partitions_are_no_tables_of_their_own(postgres_url):
    engine = sqlalchemy.create_engine(postgres_url)
    with engine.begin() as connection:
        connection.exec_driver_sql(
            "create schema plain; create table plain.t as select 1 as id; create schema parted;"
            "create table parted.t (id int) partition by range (id);"
            "create table parted.rest partition of parted.t default; insert into parted.t values (1)"
        )
    engine.dispose()
    found = wb.diff_all(postgres_url, postgres_url, source_schema="plain", target_schema="parted")
    assert found.equal and list(found.tables["same"]) == [1]
