import pandas as pd
import pytest

import widgets
import workbench as wb
from tests.reports.pages import cells, parsed, texts
from tests.reports.runs import MARKUP, SECRET, daily_runs, faulty_flow, recorded

AMOUNTS = [5000 if day == 33 else 100 + day % 7 * 50 + day % 3 for day in range(36)]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """Runs 1 to 36 are daily's, of which 34 failed. Run 37 is that of sales."""
    folder = tmp_path_factory.mktemp("history")
    ws = wb.Workspace(folder / "workspace")
    daily_runs(ws, AMOUNTS)
    recorded(ws, faulty_flow(folder).visible_to("ana"))
    return ws


def listed(history):
    return [int(each["data-value"]) for each in parsed(history.html).select(".wb-runs button")]


def test_the_grid_holds_rules_by_runs_a_page_at_a_time(filled):
    history = widgets.History(filled, "daily")
    assert listed(history) == list(range(7, 37))
    _, limit, _ = cells(history.html, ".wb-grid")
    assert limit == [f"Not too much {MARKUP}", *"✓" * 27, *"✕✓✓"]
    history.act("skip", "30")
    assert listed(history) == list(range(1, 31))
    history.act("flow", "sales")
    assert listed(history) == [37]


def test_the_trend_shows_the_very_range_that_the_rule_used(filled):
    history = widgets.History(filled, "daily")
    history.act("label", "$Sum_DAY_amount")
    points = history.charts["trend"]["datasets"]["rows"]
    assert [point["number"] for point in points] == AMOUNTS[6:]
    assert sum(point["low"] is not None for point in points) >= 10
    for point in points:
        reason = filled.history.run(point["run"]).verdicts[1].deciding.reason
        assert ("Waiting for history" if point["low"] is None else point["usual"]) in reason


def test_a_point_opens_its_run_which_can_be_compared_with_the_last_good_one(filled):
    history = widgets.History(filled, "daily")
    history.act("open", history.charts["trend"]["datasets"]["rows"][-3])
    assert texts(history.html, "h2") == ["✕ Failed", "daily, run 34"]
    offered = parsed(history.html).select_one("[data-action=compare] input")["value"]
    history.act("compare", {"run": offered})
    rows = cells(history.html, ".wb-comparison")
    assert [f"Not too much {MARKUP}", "✓ Passed", "✕ Failed", "differs"] in rows
    assert ["$Sum_DAY", "302", "5,000", "+4,698 (1,555.6%)"] in rows


def test_any_run_opens_by_its_number_and_a_wrong_one_is_named(filled):
    history = widgets.History(filled)
    assert history.flow == "sales"
    history.act("open", {"run": " 2 "})
    assert (history.flow, history.run.id, listed(history)[0]) == ("daily", 2, 1)
    for written, error in [("99", "No run 99"), ("two", "Give the number"), ("9" * 30, "Give the number")]:
        history.act("open", {"run": written})
        assert history.error.startswith(error)
        assert history.run.id == 2
    with pytest.raises(wb.WorkbenchError, match="Did you mean daily"):
        widgets.History(filled, "dayly")


def test_a_visitor_who_is_not_named_sees_no_rows_and_no_visitor_can_accept(filled):
    assert SECRET in widgets.History(filled, run=37, user="ana").html
    history = widgets.History(filled, run=37, user="ben")
    assert history.run.id == 37
    assert SECRET not in history.html
    history.act("accept", {"reason": "Looks fine"})
    assert "cannot be accepted on a dashboard" in history.error
    assert filled.history.run(37).accepted is None


def test_it_starts_empty_finds_new_runs_and_accepts_one_with_a_reason(any_ws):
    history = widgets.History(any_ws)
    assert texts(history.html, ".wb-empty strong") == ["No runs yet"]
    daily_runs(any_ws, [2000])
    history.act("reload")
    history.act("open", "1")
    history.act("accept", {"reason": " "})
    assert history.error.startswith("Give the reason")
    history.act("accept", {"reason": "Year end"})
    assert any_ws.history.run(1).accepted.reason == "Year end"
    assert "Year end" in texts(history.html, ".wb-banner")[0]


def test_rules_of_one_name_keep_a_row_each_and_a_changed_flow_is_pointed_out(ws):
    flow = wb.Flow("twins").source("A", pd.DataFrame({"n": [1]})).audit("A").rule("$Count_A = 1", name="Size")
    recorded(ws, flow)
    recorded(ws, flow.rule("$Count_A = 2", name="Size"), explain=False)
    assert cells(widgets.History(ws).html, ".wb-grid")[1:] == [["Size (2)", "", "✕"], ["Size", "✓", "✓"]]
    html = ws.history.compare(1, 2)._repr_html_()
    assert ["Size (2)", "none", "✕ Failed", "differs"] in cells(html, ".wb-comparison")
    assert any("$Count_A = 2" in line for line in texts(html, "pre .wb-good"))
