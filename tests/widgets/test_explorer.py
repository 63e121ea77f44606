import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import widgets
import workbench as wb
from tests.reports.pages import cells, texts
from tests.reports.runs import MARKUP, SECRET, downloads, faulty_flow, recorded
from tests.widgets.designing import be_served
from workbench.server.visit import visit_environment


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explored")
    return recorded(wb.Workspace(folder / "workspace"), faulty_flow(folder).visible_to("ana"))


def everything_shown(explorer):
    shown = ""
    for tab in ("causes", "rules", "labels", "objects", "errors", "trace"):
        explorer.act("tab", tab)
        assert not explorer.error
        assert texts(explorer.html, "[role=tabpanel]") != [""]
        shown += explorer.html + str(explorer.charts)
    return shown


def test_it_opens_on_the_first_cause_and_pages_its_rows(run):
    explorer = widgets.RunExplorer(run)
    assert explorer.cause.step == "FILTER"
    assert MARKUP in texts(explorer.html, ".wb-data th")
    first = cells(explorer.html, ".wb-data")
    explorer.act("page", "1")
    second = cells(explorer.html, ".wb-data")
    assert (len(first), len(second)) == (10, 2)
    assert sorted(int(row[0]) for row in first + second) == list(range(5, 61, 5))
    explorer.act("page", "99")
    assert cells(explorer.html, ".wb-data") == second


def test_a_bar_and_a_faulty_step_lead_to_their_cause(run):
    explorer = widgets.RunExplorer(run)
    total, _, doubled, _ = explorer.charts["bridge-0"]["datasets"]["rows"]
    explorer.act("bar", doubled)
    assert explorer.cause.kind == "doubled"
    explorer.act("bar", total)
    assert explorer.cause.kind == "doubled"
    explorer.act("object", "FILTER")
    assert explorer.cause.kind == "lost"
    explorer.act("object", "PRODUCTS")
    assert texts(explorer.html, "tr[aria-current=true] th") == ["PRODUCTS"]


def test_the_rows_in_view_can_be_downloaded(run):
    explorer = widgets.RunExplorer(run)
    files = downloads(explorer)
    explorer.act("download", "csv")
    explorer.act("tab", "errors")
    explorer.act("download", "csv")
    explorer.act("report")
    assert texts(files["sales-run-1-report.html"].decode(), "h2") == ["✕ Failed", "sales, run 1"]
    assert len(files["sales-run-1-FILTER-lost.csv"].splitlines()) == 13
    assert b"k.A." in files["sales-run-1-ORDERS-rejected.csv"]


def test_only_the_people_named_see_or_download_row_values(run):
    assert SECRET in everything_shown(widgets.RunExplorer(run, user="ana"))
    explorer = widgets.RunExplorer(run, user="ben")
    assert "only to the people whom this flow names" in explorer.html
    files = downloads(explorer)
    for tab in ("causes", "errors"):
        explorer.act("tab", tab)
        explorer.act("download", "csv")
    explorer.act("report")
    shown = everything_shown(explorer) + str(files)
    assert SECRET not in shown
    assert "k.A." not in shown


def test_on_a_dashboard_the_visitor_is_the_user_without_being_named(run, ws, monkeypatch):
    for name, value in visit_environment(ws, "ben", "").items():
        monkeypatch.setenv(name, value)
    assert SECRET not in everything_shown(widgets.RunExplorer(run))
    assert SECRET not in run._repr_html_() + run.explain()._repr_html_()
    monkeypatch.setenv("WORKBENCH_USER", "ana")
    assert SECRET in run._repr_html_()


def test_rejected_rows_show_under_their_cause(ws, tmp_path):
    (tmp_path / "in.csv").write_text("id,amount\n1,2\n2,k.A.\n")
    source = wb.File(tmp_path / "in.csv", types={"amount": "decimal"}, overflow=tmp_path / "bad.csv")
    run = recorded(ws, wb.Flow("rejects").source("A", source).audit("A").rule("$CountError_A = 0"))
    assert "k.A." in str(cells(widgets.RunExplorer(run).html, ".wb-data"))
    assert "k.A." not in widgets.RunExplorer(run, user="ben").html


def test_without_a_run_it_says_what_to_do(run):
    explorer = widgets.RunExplorer()
    assert texts(explorer.html, ".wb-empty strong") == ["No run to show"]
    explorer.show(run)
    assert texts(explorer.html, "h2") == ["✕ Failed", "sales, run 1"]
    with pytest.raises(wb.WorkbenchError, match="Give a run"):
        widgets.RunExplorer(12)


def test_what_a_failed_script_said_counts_as_row_values(ws, tmp_path):
    def quote(run):
        raise ValueError(run.explain().causes[0].sample.rows)

    run = recorded(ws, faulty_flow(tmp_path).on_failure(wb.Script(quote)))
    assert SECRET in run.actions[0].detail
    explorer = widgets.RunExplorer(run, user="ben")
    assert texts(explorer.html, ".wb-banner")[0].endswith("quote failed.")
    assert SECRET not in everything_shown(explorer)


def test_wide_rows_show_the_column_to_blame_and_the_rest_on_request(ws):
    frame = pd.DataFrame({"id": range(30), **{f"c{n}": 1 for n in range(45)}, "last": [None, "a", "b"] * 10})
    flow = wb.Flow("wide").source("A", frame).sql("B", "select * from A where last <> 'x'")
    explorer = widgets.RunExplorer(recorded(ws, flow.audit(["A", "B"], key="id").rule("$Count_A = $Count_B")))
    headers = texts(explorer.html, ".wb-data th")
    assert "last" in headers
    assert len(headers) < 47
    explorer.act("all_columns")
    assert len(texts(explorer.html, ".wb-data th")) == 47


def test_no_form_of_a_cells_result_carries_rows_to_a_visitor_who_may_not_see_them(ws, run, monkeypatch):
    be_served(monkeypatch, ws, "ben")
    assert SECRET in repr(run.explain())
    for result in (run, run.explain(), [run.explain()]):
        forms, _ = DisplayFormatter().format(result)
        assert "text/plain" in forms and SECRET not in str(forms)
