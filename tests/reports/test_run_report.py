import re
from decimal import Decimal

import pandas as pd
import pytest

import workbench as wb
from tests.reports.pages import cells, parsed, texts, words
from tests.reports.runs import MARKUP, SECRET, faulty_flow, recorded
from workbench.audit.findings import Bridge, BridgeStep, Cause, Explanation, Sample
from workbench.reports.charts.waterfall import waterfall


@pytest.fixture(scope="module")
def report(failed):
    return failed._repr_html_()


def small_flow(**frames):
    flow = wb.Flow("small")
    for name, columns in (frames or {"A": {"n": [1, 2]}}).items():
        flow = flow.source(name, pd.DataFrame(columns))
    return flow


def test_the_verdict_comes_first_and_says_what_became_of_the_target(report):
    (banner,) = texts(report, ".wb-stack > .wb-banner:first-child")
    assert banner.startswith("✕ Failed sales, run 1")
    assert banner.endswith("2 of 3 rules failed. 1 row rejected. Not published: DW.")


def test_the_picture_has_every_count_and_marks_only_the_faulty_steps(report):
    assert texts(report, ".wb-flow-count") == ["60", "3", "48", "50", "50"]
    marked = {
        each["data-object"]: words(each.select_one(".wb-flow-note"))
        for each in parsed(report).select("g.wb-bad")
    }
    assert marked == {"FILTER": "✕ 12 lost", "JOINED": "✕ 2 doubled"}


def test_failed_rules_come_first_with_both_sides_the_gap_and_their_labels(report):
    rows = cells(report, ".wb-rules")
    assert [[row[0], *row[2:]] for row in rows] == [
        ["✕ Failed", "60", "50", "10"],
        ["✕ Failed", "1,845.00", "1,455.50", "389.50"],
        ["✓ Passed", "60", "0", "60"],
    ]
    assert MARKUP in rows[0][1]
    assert "$Sum_ORDERS = 1,845.00 · $Sum_DW = 1,455.50" in rows[1][1]


def test_the_causes_the_bridge_and_the_reading_are_all_there(failed, report):
    text = words(parsed(report))
    assert len(failed.explain().causes) >= 2
    assert all(cause.text in text for cause in failed.explain().causes)
    assert [row[1] for row in cells(report, ".wb-bridge")] == ["1,845.00", "−393.00", "+3.50", "1,455.50"]
    assert {"−393.00", "+3.50"} <= set(texts(report, ".wb-chart svg text"))
    assert "commas" in text
    assert "'k.A.' is not a number" in text


def test_the_saved_page_refers_to_nothing_outside_itself(failed, tmp_path):
    failed.save_html(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not parsed(html).select("[src], [href]")
    assert not re.search(r"@import|url\((?!#)", html)


def test_a_stripped_or_a_sensitive_run_shows_no_row_value(failed, report, ws, tmp_path):
    assert SECRET in report
    assert SECRET not in failed.without_rows()._repr_html_()
    assert SECRET not in recorded(ws, faulty_flow(tmp_path).sensitive(MARKUP))._repr_html_()


@pytest.mark.parametrize(
    ("rules", "options", "expected"),
    [
        (["$Count_A = 2"], {}, ["✓ Passed", "The rule passed."]),
        (["$Count_A = 2", "$Count_A > 1"], {}, ["✓ Passed", "All 2 rules passed."]),
        ([], {}, ["i Information Collected", "Labels were taken; there is no rule to check."]),
        (["$Count_A = 2"], {"audit": False}, ["– Not Audited", "Nothing was audited."]),
        (["$Count_A / 0 = 1"], {}, ["✕ Failed", "1 of 1 rule could not be checked."]),
        (
            ["$Count_A = 2", "$Count_A = previous($Count_A)"],
            {},
            ["i Information Collected", "1 of 2 rules waiting for history."],
        ),
    ],
)
def test_each_status_is_a_word_an_icon_and_a_sentence(ws, rules, options, expected):
    flow = small_flow().audit("A")
    for rule in rules:
        flow = flow.rule(rule)
    assert texts(recorded(ws, flow, **options)._repr_html_(), ".wb-banner :is(h2.wb-ink, p)") == expected


def test_a_run_that_broke_shows_its_error(ws):
    run = recorded(ws, small_flow().sql("B", "select nothing from A").audit("B"))
    (banner,) = texts(run._repr_html_(), ".wb-banner")
    assert banner.startswith("! Error")
    assert " ".join(run.error.split()) in banner


def test_a_rule_by_group_lists_its_groups_and_when_it_began_to_fail(ws):
    flow = small_flow(A={"region": list("abcdefgh")}, B={"region": ["a"]})
    flow = flow.audit(["A", "B"], by="region").rule("$Count_A = $Count_B")
    recorded(ws, flow, explain=False)
    run = recorded(ws, flow, explain=False)
    rule, *groups = cells(run._repr_html_(), ".wb-rules")
    assert "Fails in 7 of 8 groups." in rule[1]
    assert rule[0] == "✕ Failed since run 1"
    assert groups[0] == ["", "region b", "1", "0", "1"]
    assert groups[-1] == ["", "and 2 more groups"]
    assert "region b" not in run.without_rows()._repr_html_()


def test_a_sample_is_called_one():
    cause = Cause(
        "A", "lost", 7000, "Gone.", "Gone.", sample=Sample(("id", "note"), (("1", None), ("2", "")))
    )
    html = Explanation(causes=(cause,))._repr_html_()
    assert texts(html, "summary") == ["A sample: 2 of 7,000 rows"]
    assert cells(html, ".wb-data") == [["1", "NULL"], ["2", "empty"]]


def test_a_waterfall_shows_cents_beside_sums_that_a_float_cannot_hold():
    start = Decimal("90071992547409931.10")
    steps = (BridgeStep(MARKUP, Decimal("-0.20"), 0), BridgeStep(MARKUP, Decimal("0.05"), 1))
    bridge = Bridge("A", start, steps, "B", start - Decimal("0.15"))
    first, lost, added, last = waterfall(bridge)["datasets"]["rows"]
    assert lost["right"] == first["right"]
    assert (added["left"], added["right"]) == (lost["left"], last["right"])
    assert lost["right"] - lost["left"] == pytest.approx(4 * (added["right"] - added["left"]))
    shown = texts(Explanation(bridges=(bridge,))._repr_html_(), "svg text")
    assert {"90,071,992,547,409,931.10", "−0.20"} <= set(shown)
    assert sum(text.startswith("<img") for text in shown) == 2


def test_a_flow_shows_its_plan(tmp_path):
    html = faulty_flow(tmp_path)._repr_html_()
    assert texts(html, ".wb-flow-name") == ["ORDERS", "PRODUCTS", "FILTER", "JOINED", "DW"]
    assert len(parsed(html).select(".wb-flow-point")) == 2
    assert f"No order is lost {MARKUP} $Count_ORDERS = $Count_DW" in texts(html, "td")
    assert texts(wb.Flow("new")._repr_html_(), ".wb-empty strong") == ["This flow is empty"]
