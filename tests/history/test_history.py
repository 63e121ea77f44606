from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pytest

import workbench as wb
from tests.auditing import SALES, failed, split

MONDAY = datetime(2026, 3, 2, 12, tzinfo=UTC)


def day_of(ws, rows, rule, day=0):
    flow = wb.Flow("daily").source("X", pd.DataFrame({"id": range(rows)})).audit("X")
    return ws.run(flow.rule(rule, raise_exception=False), at=MONDAY + timedelta(day), explain=False)


def test_a_run_reads_back_whole_and_exact(any_ws):
    large = SALES.assign(amount=Decimal("12345678901234567890.10"))
    run = failed(any_ws, split(large).on_failure(wb.Script(lambda run: None)), variables={"day": "1"})
    history = wb.Workspace(any_ws.path).history
    assert history.run(run.id) == run
    assert run.definition["steps"]["NORTH"]["sql"].endswith("'North'")
    assert history.labels("sales", "$Sum_NORTH")["value"].tolist() == [Decimal("37037036703703703670.30")]
    assert history.verdicts("sales")[["result", "detail"]].values.tolist() == [
        ["Failed", "6 against 5, a gap of 1"]
    ]


def test_listings_keep_the_newest_runs(ws):
    for rows in (1, 2, 3):
        day_of(ws, rows, "$Count_X > 1")
    assert ws.history("daily", last=2)["run"].tolist() == [2, 3]
    assert ws.history.labels("daily", "$Count_X", last=1, until=2)["value"].tolist() == [2]
    assert ws.history("other").empty


def test_a_failed_run_joins_the_baseline_only_when_accepted(any_ws):
    rule = "within($Count_X, previous($Count_X), '10%')"
    first, second, third, fourth = (day_of(any_ws, rows, rule) for rows in (100, 105, 200, 201))
    assert (first.status, first.verdicts[0].result, second.status) == (
        "Information Collected",
        "Waiting",
        "Passed",
    )
    assert (fourth.verdicts[0].right, fourth.verdicts[0].failing_since) == (105, third.id)
    with pytest.raises(wb.WorkbenchError, match="reason"):
        any_ws.history.accept(fourth.id, " ")
    assert any_ws.history.accept(fourth.id, "A new shop opened").status == "Failed"
    assert day_of(any_ws, 202, rule).status == "Passed"


def test_a_trailing_average(ws):
    runs = [day_of(ws, rows, "$Count_X >= trailing_avg($Count_X, 2)") for rows in (10, 13, 11)]
    assert [run.verdicts[0].result for run in runs] == ["Waiting", "Waiting", "Failed"]
    assert runs[-1].verdicts[0].right == Decimal("11.5")


def test_what_is_unusual_depends_on_the_weekday(ws):
    rule = "not unusual($Count_X)"
    statuses = {day_of(ws, (200 if day % 7 < 5 else 40) + day % 3, rule, day).status for day in range(26)}
    assert statuses == {"Information Collected", "Passed"}
    saturday, monday = 26, 28
    assert day_of(ws, 200, rule, saturday).status == "Failed"
    assert day_of(ws, 40, rule, saturday).status == "Passed"
    assert day_of(ws, 40, rule, monday).status == "Failed"


def test_purged_groups_are_not_taken_for_empty_ones(ws):
    def regions(sales):
        flow = wb.Flow("regions").source("X", sales).audit("X", by="region")
        return flow.rule("$Count_X >= previous($Count_X)")

    ws.run(regions(SALES), at=MONDAY)
    assert ws.history.purge(1) == 1
    assert ws.run(regions(SALES[:1])).verdicts[0].result == "Waiting"


def test_an_acceptance_made_while_the_actions_run_is_kept(ws):
    accept = wb.Script(lambda run: ws.history.accept(run.id, "A known gap"))
    recorded = ws.history.run(failed(ws, split().on_failure(accept), explain=False).id)
    assert (recorded.accepted.reason, recorded.actions[0].result) == ("A known gap", "done")
