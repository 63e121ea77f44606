import pandas as pd

import workbench as wb
from tests.reports.pages import cells, parsed, texts
from tests.reports.runs import MARKUP, SECRET, differing


def test_a_diff_is_one_bar_and_then_old_beside_new(tmp_path):
    html = differing(tmp_path)._repr_html_()
    bar = [part["title"] for part in parsed(html).select(".wb-bar > span")]
    assert bar == ["68 same", "30 changed", "2 missing", "1 extra"]
    rows = cells(html, ".wb-diff")
    assert rows[0] == ["changed", "0", "Mill Lane 0", "Mill Lame 0", "0.50", MARKUP]
    assert rows[-1] == ["extra", "500", "", "New Road", "1.00", MARKUP]
    assert (texts(html, ".wb-old mark")[0], texts(html, ".wb-new mark")[0]) == ("n", "m")
    assert any(text.startswith("A sample: 8 of 33 rows") for text in texts(html, "p"))


def test_equal_inputs_say_so_and_list_no_rows():
    frame = pd.DataFrame({"id": [1, 2]})
    html = wb.diff(frame, frame)._repr_html_()
    assert texts(html, "h2") == ["✓ The same"]
    assert not cells(html, "table")


def test_a_change_far_to_the_right_is_in_view_and_sensitive_values_are_not():
    source = pd.DataFrame({"id": [1], **{f"c{n}": ["same"] for n in range(40)}, "name": [SECRET]})
    html = wb.diff(
        source, source.assign(c39="sane", name="Other"), key="id", sensitive=["name"]
    )._repr_html_()
    assert texts(html, "th.wb-pair") == ["c39", "name"]
    assert "+ 34 columns" in texts(html, "th")
    assert SECRET not in html
