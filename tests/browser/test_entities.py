"""A steward finds a wrong merge on the Entities page, and undoes it on the Review page."""

from playwright.sync_api import expect

import workbench as wb
from tests.browser.served import add_user, serving, sign_in
from workbench.bundle import bundled


def test_a_steward_corrects_an_entity_and_sends_it_to_review(ws, new_page):
    add_user(ws, "ana", "reviewer")
    review = ws.add_review("customers", reviewers=["ana"])
    review.publish(wb.match(bundled("sample_data") / "customers.csv", id="record_id", progress=False))
    review.collect()
    merged = review.best_records().query("records_merged > 2").iloc[0]
    with serving(ws) as server:
        ana = sign_in(new_page(), server, "ana", "entities")
        ana.get_by_label("Words to search for").fill(merged.last_name)
        ana.keyboard.press("Enter")
        row = ana.locator(f"tr[data-value='{merged.entity_id}']").first
        row.click()
        expect(ana.get_by_text("Merged without review")).to_be_visible()
        ana.get_by_label("Field").select_option("city")
        ana.get_by_label("Right value").fill("Leeds")
        ana.get_by_label("How you know").fill("She rang us")
        ana.reload()
        ana.get_by_label("Words to search for").fill(merged.last_name + "x")
        ana.keyboard.press("Enter")
        expect(row).to_contain_text("Similar")
        row.click()
        expect(ana.get_by_label("How you know")).to_have_value("She rang us")
        ana.get_by_role("button", name="Correct", exact=True).click()
        expect(ana.get_by_text("ana corrected city to 'Leeds' on B1342: She rang us")).to_be_visible()
        ana.get_by_role("button", name="Join with another").click()
        ana.get_by_label("Why they are one").wait_for()
        ana.get_by_role("button", name="Cancel").click()
        ana.get_by_label("Why it needs a review").fill("These are two sisters")
        ana.get_by_role("button", name="Send to review").click()
        ana.get_by_role("status").get_by_role("link").click()
        expect(ana.get_by_text("These are two sisters").first).to_be_visible()
        assert ana.console_errors == []
    assert merged.entity_id not in review.released().entity_id.tolist()
