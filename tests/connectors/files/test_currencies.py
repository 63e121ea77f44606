"""Amounts in two currencies are not the same amounts."""

import pytest
import xlsxwriter

import workbench as wb
from tests.connectors.files.helpers import audited, saved, values


def amounts(folder, name, spelling):
    return saved(folder, f"id,amount\n1,{spelling.format('5.00')}\n2,{spelling.format('6.00')}\n", name)


def sheet(path, *formats):
    with xlsxwriter.Workbook(path) as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["id", "amount"])
        for row, each in enumerate(formats, 1):
            page.write(row, 0, row)
            page.write(row, 1, row + 4, book.add_format({"num_format": each}))
    return path


@pytest.mark.parametrize(("one", "other"), [("{} USD", "{} EUR"), ("${}", "{} €"), ("HK${}", "USD {}")])
def test_a_diff_in_two_currencies_is_refused(tmp_path, one, other):
    files = amounts(tmp_path, "a.csv", one), amounts(tmp_path, "b.csv", other)
    with pytest.raises(wb.WorkbenchError, match=r"amount is in .* in the source and in .* in the target"):
        wb.diff(*files, key="id")
    assert wb.diff(*files, key="id", ignore="amount").equal


@pytest.mark.parametrize(
    ("one", "other"), [("${}", "{} USD"), ("${}", "CAD {}"), ("{} €", "EUR {}"), ("{} €", "{}")]
)
def test_a_sign_may_stand_for_its_code(tmp_path, one, other):
    assert wb.diff(amounts(tmp_path, "a.csv", one), amounts(tmp_path, "b.csv", other), key="id").equal


def test_a_sheets_number_formats_give_the_currency(tmp_path, ws):
    euros, dollars = "#,##0.00\\ [$€-407]", '_("$"* #,##0.00_)'
    with pytest.raises(wb.WorkbenchError, match=r"in € in the source and in \$"):
        wb.diff(sheet(tmp_path / "a.xlsx", euros, euros), sheet(tmp_path / "b.xlsx", dollars, dollars))
    with pytest.raises(wb.WorkbenchError, match=r"row 3: '6' is in \$ and others are in €"):
        audited(ws, sheet(tmp_path / "c.xlsx", euros, dollars), wb.Sum("amount"))
    assert values(sheet(tmp_path / "d.xlsx", euros, "#,##0.00_€;[$-409]0"))["amount"] == [5, 6]


def test_a_rule_between_two_currencies_is_not_checked_unless_one_is_converted(tmp_path, ws):
    flow = (
        wb.Flow("money")
        .source("US", amounts(tmp_path, "a.csv", "{} USD"))
        .source("EU", amounts(tmp_path, "b.csv", "{} EUR"))
        .sql("SUMMED", "with t as (select sum(amount) as total from US) select total as amount from t")
        .sql("CONVERTED", "select amount * 1.0 as amount from US")
        .target("OUT", tmp_path / "out.parquet", input="SUMMED")
        .audit(["US", "EU", "OUT", "CONVERTED"], wb.Sum("amount"))
        .rule("$Sum_US = $Sum_EU")
        .rule("abs($Sum_OUT - $Sum_EU) < 1")
        .same_rows("US", "EU", key="id")
        .rule("$Sum_US * 1.0 = $Sum_EU")
        .rule("$Sum_CONVERTED = $Sum_EU")
        .rule("$Sum_US > 0 and $Sum_EU > 0 and $Sum_US = $Sum_OUT")
        .on_failure(raise_exception=False)
    )
    verdicts = ws.run(flow, progress=False).verdicts
    assert [verdict.result for verdict in verdicts] == ["Not checked"] * 3 + ["Passed"] * 3
    assert "$Sum_US is in USD and $Sum_EU is in EUR" in verdicts[0].detail


def test_the_currency_that_was_read_is_named(tmp_path, ws):
    pounds = amounts(tmp_path, "a.csv", "GBP {}")
    assert "amount is in GBP in the source" in str(wb.diff(pounds, amounts(tmp_path, "b.csv", "{}")))
    assert "amount in GBP" in ws.run(wb.Flow("f").source("IN", pounds).audit("IN")).objects[0].summary
