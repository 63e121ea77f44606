import pandas as pd
import pytest

import workbench as wb
from tests.auditing import SALES, failed


@pytest.mark.parametrize("kind", ["date", "timestamp_s", "timestamp_ns", "timestamptz", "timestamptz_ns"])
def test_days_and_months_have_the_same_names_in_every_type(ws, kind):
    moments = "'1969-12-31 23:59:59', '2026-03-01 00:00:00', '2026-03-01 23:00:00', '2026-03-31', null"
    flow = wb.Flow("periods").sql("X", f"select unnest([{moments}])::{kind} as x")
    (count, _) = ws.run(flow.audit("X", by=["month(x)", "day(x)"])).measurements
    assert {name: figure.exact.value for name, figure in count.groups} == {
        ("1969-12", "1969-12-31"): 1,
        ("2026-03", "2026-03-01"): 2,
        ("2026-03", "2026-03-31"): 1,
        (None, None): 1,
    }


def test_a_number_names_one_group_in_any_type(ws):
    flow = wb.Flow("numbers").source("A", pd.DataFrame({"x": [1, 20, 20]}))
    flow = flow.sql("B", "select x::decimal(9, 2) as x from A").sql("C", "select x::double as x from A")
    run = ws.run(flow.audit(["A", "B", "C"], by="x").rule("$Count_A = $Count_B and $Count_B = $Count_C"))
    assert run.verdicts[0].groups_checked == 2


def test_an_average_over_more_runs_than_are_kept_does_not_wait_for_ever(ws):
    flow = wb.Flow("long").source("X", SALES).audit("X", by="region")
    assert ws.run(flow.rule("$Count_X >= trailing_avg($Count_X, 100)")).verdicts[0].result == "Waiting"
    (verdict,) = failed(ws, flow.rule("$Count_X >= trailing_avg($Count_X, 101)"), explain=False).verdicts
    assert "from 1 to 100" in verdict.detail
