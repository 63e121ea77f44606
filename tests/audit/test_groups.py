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


def test_a_date_and_its_midnight_are_one_group(ws):
    rows = pd.DataFrame({"id": [1, 2, 3], "at": pd.to_datetime(["2026-03-01", "2026-03-02", "2026-03-02"])})
    flow = wb.Flow("days").source("A", rows).sql("B", 'select id, "at"::date as "at" from A where id < 3')
    run = failed(ws, flow.audit(["A", "B"], by="at").rule("$Count_A = $Count_B"))
    assert (run.verdicts[0].groups_checked, run.verdicts[0].failed_names) == (2, {"at 2026-03-02"})
    assert "id < 3" in str(run.explain())

    texts = pd.DataFrame({"at": ["2026-03-01", "2026-03-01T00:00:00.000000"]})
    flow = wb.Flow("texts").source("A", texts).audit("A", by="at").rule("$Count_A = 1")
    assert ws.run(flow).verdicts[0].groups_checked == 2


def test_an_average_over_more_runs_than_are_kept_does_not_wait_for_ever(ws):
    flow = wb.Flow("long").source("X", SALES).audit("X", by="region")
    assert ws.run(flow.rule("$Count_X >= trailing_avg($Count_X, 100)")).verdicts[0].result == "Waiting"
    (verdict,) = failed(ws, flow.rule("$Count_X >= trailing_avg($Count_X, 101)"), explain=False).verdicts
    assert "from 1 to 100" in verdict.detail


def shops(ws, rule, day, **amounts):
    rows = pd.DataFrame({"shop": list(amounts), "n": list(amounts.values())})
    flow = wb.Flow("shops").source("X", rows).audit("X", wb.Sum("n"), by="shop").rule(rule)
    return ws.run(flow.on_failure(raise_exception=False), variables={"day": f"2026-03-{day:02}"})


def test_a_group_is_checked_while_it_is_in_the_runs_that_the_rule_reads(ws):
    shops(ws, "$Sum_X > 0", 1, a=5, b=20)
    shops(ws, "$Sum_X > 0", 2, a=5)
    assert shops(ws, "$Sum_X >= trailing_avg($Sum_X, 2)", 3, a=5).verdicts[0].failed_names == {"shop b"}
    assert shops(ws, "$Sum_X > previous($Sum_X) + trailing_avg($Sum_X, 1)", 3, a=11).status == "Passed"


def test_a_shop_that_closes_on_sundays_is_missed_on_a_monday(ws):
    for day in range(2, 23):
        shops(ws, "$Sum_X > 0", day, a=5, **({} if day % 7 == 1 else {"b": 20}))
    assert shops(ws, "not unusual($Sum_X)", 23, a=5).verdicts[0].failed_names == {"shop b"}


def test_a_trend_is_explained_by_the_groups_that_failed(ws):
    shops(ws, "$Sum_X > 0", 1, a=1, b=2)
    assert str(shops(ws, "$Sum_X >= previous($Sum_X)", 2, a=9).explain()) == (
        "In the group that failed, $Sum_X is 2 lower than in the last good run: "
        "all of shop b is absent (2 before)."
    )
    both_ways = shops(ws, "$Sum_X = previous($Sum_X)", 2, a=4)
    assert "shop a went from 1 to 4 and all of shop b is absent" in str(both_ways.explain())
