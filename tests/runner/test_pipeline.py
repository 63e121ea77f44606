import sqlite3
from contextlib import closing

import polars as pl
import pytest

import workbench as wb
from tests.auditing import SALES


def test_a_point_measures_the_frame_as_it_was(ws):
    sales, failures = SALES.copy(), []
    with pytest.raises(wb.AuditFailed, match="6 against 5"), ws.audit("own") as audit:
        audit.point("RAW", sales, wb.Count(), key="id")
        sales.loc[4, "id"] = 0
        audit.point("CLEAN", pl.from_pandas(sales.dropna()), wb.Count(), key="id")
        audit.rule("$Count_RAW = $Count_CLEAN")
        audit.on_failure(wb.Script(failures.append))
    assert [run.id for run in failures] == ws.history("own")["run"].tolist()
    assert audit.run.explain().causes[0].sample.rows[0][0] == "5"


def test_a_table_before_and_after_ones_own_sql(ws, tmp_path):
    table = wb.Table(f"sqlite:///{tmp_path}/dw.db", "sales")
    with closing(sqlite3.connect(tmp_path / "dw.db")) as database, ws.audit("own") as audit:
        SALES.to_sql("sales", database)
        audit.point("BEFORE", table)
        database.executescript("delete from sales where region is null")
        audit.point("AFTER", table)
        audit.rule("$Count_BEFORE = $Count_AFTER + 1")
    assert audit.run.status == "Passed"


def test_a_pipeline_that_breaks_is_an_error_and_never_a_pass(ws):
    with pytest.raises(ZeroDivisionError), ws.audit("own") as audit:
        audit.point("RAW", SALES)
        audit.rule("$Count_RAW = 6")
        raise ZeroDivisionError
    assert ws.history("own")["status"].tolist() == ["Error"]


def test_a_rule_outside_the_block_is_refused_and_not_ignored(ws):
    with pytest.raises(wb.WorkbenchError, match="Nothing would check this"):
        ws.audit("own").rule("1 = 2")
