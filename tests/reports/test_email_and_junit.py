from xml.etree import ElementTree

import pandas as pd
from bs4 import BeautifulSoup
from msgspec.structs import replace

import workbench as wb
from tests.reports.pages import cells, parsed, words
from tests.reports.runs import MARKUP, SECRET, faulty_flow, recorded
from workbench.reports.email import as_email
from workbench.reports.junit import as_junit


def test_the_email_gives_the_causes_without_row_values(ws, tmp_path, mailbox):
    ws.configure(smtp=mailbox.settings)
    run = recorded(ws, faulty_flow(tmp_path).on_failure(wb.Email("dq@example.org")))
    (message,) = mailbox.messages
    assert message["Subject"] == "Failed: sales, run 1. 2 of 3 rules failed."
    text, html = (message.get_body([kind]).get_content() for kind in ("plain", "html"))
    page = BeautifulSoup(html, "html.parser")
    flow, chart = [image.extract() for image in page.select("img")]
    html = str(page)
    for body in (text, words(parsed(html))):
        assert all(cause.plain_text in body for cause in run.explain().causes)
        assert "393.00" in body
        assert SECRET not in body
        assert "k.A." not in body
    assert "FILTER, 48 rows, 12 lost; " in flow["alt"] and "JOINED, 50 rows, 2 doubled" in flow["alt"]
    attached = {part["Content-ID"]: part.get_content() for part in message.walk() if part["Content-ID"]}
    assert all(attached[f"<{image['src'][4:]}>"].startswith(b"\x89PNG") for image in (flow, chart))
    assert not list(message.iter_attachments())
    assert cells(html, ".wb-rules")[0][2:] == ["60", "50", "10"]
    assert not parsed(html).select("svg, details")


def test_an_email_strips_a_whole_run_itself(failed):
    assert not any(value in part for part in as_email(failed) for value in (SECRET, "k.A."))


def test_a_name_that_xml_cannot_hold_is_still_drawn(failed):
    odd = replace(failed.objects[0], name="ORDERS \a <&>")
    assert len(as_email(replace(failed, objects=(odd,))).images) == 2


def suite_of(run):
    return ElementTree.fromstring(as_junit(run).encode())[0]


def outcomes(suite):
    return {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")}


def test_junit_has_a_case_a_rule_with_the_causes_and_no_row_value(failed):
    suite = suite_of(failed)
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["3", "2", "0", "0"]
    assert outcomes(suite)[f"No order is lost {MARKUP}"] == ["failure"]
    failure = suite.find("testcase/failure")
    assert failure.get("message") == "60 against 50, a gap of 10"
    assert failed.explain().causes[0].plain_text in failure.text
    assert "k.A." not in as_junit(failed)


def test_junit_never_passes_what_was_not_checked(ws):
    flow = wb.Flow("small").source("A", pd.DataFrame({"n": [1]})).audit("A")
    ruled = flow.rule("$Count_A / 0 = 1", name="bell \a").rule("$Count_A = previous($Count_A)", name="later")
    assert outcomes(suite_of(recorded(ws, ruled))) == {"bell �": ["error"], "later": ["skipped"]}
    assert outcomes(suite_of(recorded(ws, flow))) == {"The flow is audited": ["skipped"]}
    broken = recorded(ws, flow.sql("B", "select nothing from A"))
    assert outcomes(suite_of(broken)) == {"The flow runs to its end": ["error"]}
