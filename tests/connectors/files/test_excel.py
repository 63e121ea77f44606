"""Excel workbooks as sources and targets."""

import zipfile
from datetime import date, datetime
from decimal import Decimal as D

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from msoffcrypto.format.ooxml import OOXMLFile

import workbench as wb
from tests.connectors.files.helpers import audited, loaded, saved, values, workbook
from workbench.connectors.export import export

SALES = [["id", "amount"], [1, 10.5], [2, 0.1 + 0.2]]


@pytest.mark.parametrize("in_1904", [False, True])
def test_dates_are_those_that_excel_shows(tmp_path, ws, in_1904):
    path = tmp_path / "days.xlsx"
    with xlsxwriter.Workbook(path, {"date_1904": in_1904, "default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet().write_column(0, 0, ["day", date(2026, 4, 3)])
    loaded(ws, pd.DataFrame({"day": [date(2026, 9, 25)]}), wb.File(path, mode="append"))
    assert values(path) == {"day": [date(2026, 4, 3), date(2026, 9, 25)]}


def test_any_sheet_by_name_or_number(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Sales=[["Sales 2026"], [], *SALES], Codes=[["code"], ["007"]])
    assert values(path) == {"id": [1, 2], "amount": [D("10.5"), D("0.3")]}
    assert wb.read(path).attrs["left_out"] == ["1 other sheet", "1 row above the header"]
    assert values(path, sheet="codes") == values(path, sheet=2) == {"code": ["007"]}
    with pytest.raises(wb.WorkbenchError, match=r"No sheet Code in a\.xlsx\. Did you mean Codes"):
        wb.read(path, sheet="Code")


def test_a_totals_row_does_not_double_the_sum(tmp_path, ws):
    run = audited(ws, workbook(tmp_path / "a.xlsx", Sales=[*SALES, ["Total", 10.8]]), wb.Sum("amount"))
    assert run.labels["$Sum_SRC"] == D("10.8")
    assert "totals on row 4 left out" in run.objects[0].summary


def test_a_sum_formula_marks_a_totals_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["amount", 5, 6])
        sheet.write_formula("A4", "=SUM(A2:A3)", None, 11)
    assert values(tmp_path / "a.xlsx") == {"amount": [5, 6]}


def test_an_error_cell_never_sums(tmp_path, ws):
    with pytest.raises(wb.WorkbenchError, match="row 4: '#DIV/0!' is not a number"):
        audited(ws, workbook(tmp_path / "a.xlsx", Sales=[*SALES, [3, "#DIV/0!"]]), wb.Sum("amount"))


def test_a_formula_with_no_result_is_neither_empty_nor_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "zero.xlsx") as book:
        book.add_worksheet().write_column(0, 1, ["amount", 5, "=B2*2"])
    workbook(tmp_path / "empty.xlsx", Sales=[["id", "amount"], [1, 5], [2, "=B2*2"]])
    for name in ("zero.xlsx", "empty.xlsx"):
        with pytest.raises(wb.WorkbenchError, match="cell B3 holds a formula with no saved result"):
            wb.read(tmp_path / name)


def test_workbooks_past_the_limits_are_refused(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "x")
    with pytest.raises(wb.WorkbenchError, match="spans more than the limit"):
        wb.read(tmp_path / "far.xlsx")
    monkeypatch.setattr("workbench.connectors.files.excel.workbook.LARGEST_WORKBOOK", 1000)
    with pytest.raises(wb.WorkbenchError, match="unpacks to more than the limit"):
        wb.read(workbook(tmp_path / "a.xlsx", Sales=SALES))


def test_written_values_stay_what_they_were(tmp_path, ws):
    texts = [
        "=1+1",
        "{=SUM(A1)}",
        "@a",
        "007",
        " a\r\nb\x01 ",
        "_x0041_x0042\x02",
        "<&>",
        "http://example.org",
    ]
    frame = pd.DataFrame(
        {"=text": texts, "id": 2**53 + 1, "amount": D("0.10"), "at": datetime(2026, 9, 25, 8, 30, 1)}
    )
    run = loaded(ws, frame, wb.File(tmp_path / "a.xlsx", mode="replace"), wb.Checksum(*frame))
    assert run.labels["$Checksum_SRC"] == run.labels["$Checksum_OUT"]
    assert values(tmp_path / "a.xlsx") == values(frame)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.value for cell in sheet[2]] == [
        "=1+1",
        "9007199254740993",
        0.1,
        datetime(2026, 9, 25, 8, 30, 1),
    ]


def test_an_export_keeps_repeated_names_and_runs_no_text(tmp_path):
    export(pd.DataFrame([["=1+1", D("2.50")]], columns=["side", "Side"]), tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert list(sheet.values) == [("side", "Side"), ("=1+1", 2.5)]
    assert sheet["A2"].data_type == "s"


def test_replacing_a_sheet_keeps_the_others_to_the_byte(tmp_path, ws):
    path = tmp_path / "report.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Data").add_table(
            "A1:B4", {"data": [[7, 7]] * 3, "columns": [{"header": n} for n in SALES[0]]}
        )
        summary = book.add_worksheet("Summary")
        summary.write("A1", "total")
        summary.write_formula("A2", "=SUM(Data!B:B)", None, 21)
        summary.insert_textbox("C3", "A note")
    before = zipfile.ZipFile(path)
    kept = {name: before.read(name) for name in ("xl/worksheets/sheet2.xml", "xl/drawings/drawing1.xml")}
    loaded(ws, saved(tmp_path, "id,amount\n1,2.5\n"), wb.File(path, sheet="data", mode="replace"))
    assert {name: zipfile.ZipFile(path).read(name) for name in kept} == kept
    assert values(path) == {"id": [1], "amount": [D("2.5")]}
    assert openpyxl.load_workbook(path)["Data"].tables["Table1"].ref == "A1:B2"
    with pytest.raises(wb.WorkbenchError, match="do not fit the Excel table"):
        loaded(ws, saved(tmp_path, "other\n1\n"), wb.File(path, sheet="Data", mode="replace"))
    with pytest.raises(wb.WorkbenchError, match="Add sheet="):
        loaded(ws, saved(tmp_path, "other\n1\n"), wb.File(path, mode="replace"))


def test_one_flow_writes_two_sheets(tmp_path, ws):
    path = tmp_path / "out.xlsx"
    flow = wb.Flow("two").source("SRC", saved(tmp_path, "id\n1\n"))
    for name in ("North", "South"):
        flow = flow.target(name, wb.File(path, sheet=name, mode="replace"), input="SRC")
    ws.run(flow)
    assert [list(sheet.values) for sheet in openpyxl.load_workbook(path)] == [[("id",), (1,)]] * 2


def test_appending_follows_the_sheet(tmp_path, ws):
    path = workbook(tmp_path / "a.xlsx", Sales=[["Title"], [], [None, "amount", "id"], [None, 1.5, 1]])
    run = loaded(ws, saved(tmp_path, "id,amount\n2,2.5\n"), wb.File(path, mode="append"), wb.Sum("amount"))
    assert run.labels["$Sum_OUT"] == D("2.5")
    assert values(path) == {"amount": [D("1.5"), D("2.5")], "id": [1, 2]}


def test_nothing_is_appended_below_a_totals_row(tmp_path, ws):
    path = workbook(tmp_path / "a.xlsx", Sales=[*SALES, ["Total", 10.8]])
    with pytest.raises(wb.WorkbenchError, match="row 4 is a totals line"):
        loaded(ws, saved(tmp_path, "id,amount\n2,2.5\n"), wb.File(path, mode="append"))


@pytest.mark.parametrize("in_1904", [False, True])
def test_an_xls_workbook_reads_like_any_other(tmp_path, in_1904):
    book, as_day = xlwt.Workbook(), xlwt.easyxf(num_format_str="DD.MM.YYYY")
    book.dates_1904 = in_1904
    book.add_sheet("Notes").write(0, 0, "Draft")
    sheet = book.add_sheet("Sales")
    rows = [["Sales"], [], ["code", "amount", "day"], ["00420", 10.5], ["Ива", 0.1 + 0.2], ["Total", 10.8]]
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell)
    sheet.write(3, 2, date(2026, 9, 25), as_day)
    book.save(path := str(tmp_path / "old.xls"))
    assert values(path, sheet="Sales") == {
        "code": ["00420", "Ива"],
        "amount": [D("10.5"), D("0.3")],
        "day": [date(2026, 9, 25), None],
    }


PAGE = """<html><body><table><tr><td>Sales list</td></tr></table>
<table><tr><th>Region<th>Name<th>Amount
<tr><td rowspan=2>North<td>M&uuml;ller&nbsp;<td x:num="10.505">10.51<tr><td><b>Bo</b> Li<td>2.00</table>
<table><tr><th>Region<th>Name<th>Amount<tr><td>South<td>Cy<td>3.00
<tr><td colspan=2>Total<td>15.505</table></body></html>"""
XML = """<?xml version="1.0"?><Workbook xmlns="{0}" xmlns:ss="{0}"><Worksheet ss:Name="Sales"><Table>
<Row ss:Index="2">{1}Region{2}{1}Name{2}{1}Amount{2}</Row><Row>{1}North{2}{1}Müller{2}{3}10.505{2}</Row>
<Row><Cell ss:Index="2"><Data ss:Type="String">Bo Li{2}{3}2{2}</Row>
<Row>{1}South{2}{1}Cy{2}{3}3.0000000000000004{2}</Row>
</Table></Worksheet></Workbook>""".format(
    "urn:schemas-microsoft-com:office:spreadsheet",
    '<Cell><Data ss:Type="String">',
    "</Data></Cell>",
    '<Cell><Data ss:Type="Number">',
)
MAIL = f"""MIME-Version: 1.0
Content-Type: multipart/related; boundary="B"

--B
Content-Type: text/html; charset="utf-8"
Content-Transfer-Encoding: quoted-printable

{PAGE.replace("=", "=3D")}
--B--
"""
TEXT = "Region\tName\tAmount\r\nNorth\tMüller\t10,505\r\n\tBo Li\t2,00\r\nSouth\tCy\t3,00\r\n".encode(
    "utf-16"
)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("content", [PAGE, PAGE.encode("utf-16"), XML, MAIL, TEXT], ids=len)
def test_what_is_saved_under_the_name_xls(tmp_path, content):
    assert values(saved(tmp_path, content, "export.XLS")) == {
        "Region": ["North", None, "South"],
        "Name": ["Müller", "Bo Li", "Cy"],
        "Amount": [D("10.505"), 2, 3],
    }


@pytest.mark.parametrize("content", [PAGE[:-40], XML[:-40], "<html><p>Sign in"], ids=len)
def test_a_page_without_a_whole_table_is_refused(tmp_path, content):
    with pytest.raises(wb.WorkbenchError, match="Export it again"):
        wb.read(saved(tmp_path, content, "export.xls"))


def test_a_workbook_with_a_password_says_so(tmp_path):
    with (
        workbook(tmp_path / "a.xlsx", Sales=SALES).open("rb") as plain,
        (tmp_path / "b.xlsx").open("wb") as locked,
    ):
        OOXMLFile(plain).encrypt("secret", locked)
    with pytest.raises(wb.WorkbenchError, match="protected by a password"):
        wb.read(tmp_path / "b.xlsx")


@pytest.mark.parametrize(
    ("rows", "sheet"),
    [
        ({"a": ["😀" * 20_000]}, "A"),
        ({"a" * 40_000: [1]}, "A"),
        ({"a": [1]}, "history"),
        ({"a": [1]}, "😀" * 16),
    ],
    ids=["cell", "header", "reserved", "name"],
)
def test_what_excel_cannot_open_is_not_written(tmp_path, ws, rows, sheet):
    with pytest.raises(wb.WorkbenchError, match=r"cell|sheet"):
        loaded(ws, pd.DataFrame(rows), wb.File(tmp_path / "a.xlsx", sheet=sheet, mode="replace"))
    assert not (tmp_path / "a.xlsx").exists()


@pytest.mark.parametrize("rows", [[["1.234", 2.5], ["5", 1]], [["1.234", 2], [2.5, 1]]])
def test_a_sheets_own_fractions_do_not_tell_the_decimal_mark_of_its_texts(ws, tmp_path, rows):
    path = workbook(tmp_path / "a.xlsx", Sheet=[["amount", "share"], *rows])
    with pytest.raises(wb.WorkbenchError, match=r"row 2: '1\.234'.*decimal="):
        audited(ws, path, wb.Sum("amount"))
    assert values(path, decimal=",")["amount"][0] == 1234
