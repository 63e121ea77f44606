import pandas as pd
import pytest

import widgets
import workbench as wb
from tests.reports.pages import cells, texts
from tests.reports.runs import MARKUP, differing, downloads


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    return differing(tmp_path_factory.mktemp("diff"))


def listed(viewer):
    return [(row[0], int(row[1])) for row in cells(viewer.html, ".wb-data")]


def test_the_pages_hold_every_differing_row_once(diff):
    viewer, rows = widgets.DiffViewer(diff), []
    for page in range(3):
        viewer.act("page", str(page))
        rows += listed(viewer)
    expected = [*(("changed", n) for n in range(30)), ("missing", 98), ("missing", 99), ("extra", 500)]
    assert sorted(rows) == sorted(expected)


def test_filters_by_kind_and_column_start_at_the_first_page_and_can_be_read_back(diff):
    viewer = widgets.DiffViewer(diff)
    viewer.act("page", "2")
    viewer.act("column", "amount")
    assert listed(viewer) == [("changed", n) for n in range(25, 30)]
    assert (viewer.kind, viewer.column, len(viewer.rows())) == ("changed", "amount", 5)
    viewer.act("kind", "missing")
    assert listed(viewer) == [("missing", 98), ("missing", 99)]
    files = downloads(viewer)
    viewer.act("download", "csv")
    assert len(files["missing-rows.csv"].splitlines()) == 3


def test_a_row_opens_with_all_its_columns(diff):
    viewer = widgets.DiffViewer(diff)
    viewer.act("column", "street")
    viewer.act("row", "3")
    assert cells(viewer.html, ".wb-record") == [
        ["id", "3", "3"],
        ["street", "Mill Lane 3", "Mill Lame 3"],
        ["amount", "3.50", "3.50"],
        [MARKUP, MARKUP, MARKUP],
    ]
    assert texts(viewer.html, ".wb-record mark") == ["n", "m"]


def test_equal_inputs_have_an_empty_state_and_anything_else_is_refused():
    frame = pd.DataFrame({"id": [1]})
    assert texts(widgets.DiffViewer(wb.diff(frame, frame)).html, ".wb-empty strong") == ["No row differs"]
    with pytest.raises(wb.WorkbenchError, match=r"wb\.diff"):
        widgets.DiffViewer(frame)


def test_a_download_past_the_limit_is_refused():
    frame = pd.DataFrame({"id": range(100_002)})
    viewer = widgets.DiffViewer(wb.diff(frame, frame.head(1), key="id"))
    files = downloads(viewer)
    viewer.act("download", "csv")
    assert "at most 100,000 rows" in viewer.error
    assert not files


def test_it_starts_empty_takes_an_upload_and_a_picked_file_and_finds_their_key(ws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.csv").write_text("order_id,amount\n1,5\n2,7\n")
    viewer, content = widgets.DiffViewer(workspace=ws), b"OrderId,Amount\n1,5\n2,6\n3,1\n"
    assert texts(viewer.html, "h2") == ["Pick the source"]
    viewer.act("upload", {"name": "old.csv", "size": len(content), "start": 0}, [memoryview(content)])
    viewer.act("open_entry", "absent.csv")
    assert "absent.csv" in viewer.error and texts(viewer.html, "h2") == ["Pick the target"]
    viewer.act("open_entry", "new.csv")
    assert (viewer.diff.key, listed(viewer)) == (("OrderId",), [("changed", 2), ("missing", 3)])
    viewer.act("remove_key", "OrderId")
    assert viewer.diff.counts["missing"] == 2
    viewer.act("forget", "target")
    with pytest.raises(wb.WorkbenchError, match="Nothing has been compared"):
        viewer.rows()


def test_each_workbook_shows_its_sheet_and_takes_another(ws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    viewer = widgets.DiffViewer(workspace=ws)
    for name, last in (("old.xlsx", 1), ("new.xlsx", 2)):
        with pd.ExcelWriter(name) as writer:
            for sheet, amount in (("North", 1), ("South", last)):
                pd.DataFrame({"id": [1], "amount": [amount]}).to_excel(writer, sheet_name=sheet, index=False)
        viewer.act("open_entry", name)
    assert viewer.diff.equal and texts(viewer.html, "option[selected]")[:2] == ["North", "North"]
    viewer.act("target_sheet", "South")
    assert not viewer.diff.equal and texts(viewer.html, "option[selected]")[:2] == ["North", "South"]
