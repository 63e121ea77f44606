"""The demo's own workspace, as its three users see it."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser.served import press, serving, sign_in
from tests.review.staged import Foreign
from workbench.demo import workspace as demo


@pytest.fixture(scope="module")
def ws(tmp_path_factory):
    ws = wb.Workspace(tmp_path_factory.mktemp("demo"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo, "DAYS", 2)
        list(demo.load_month(ws, date.today()))
    demo.start_review(ws)
    ws.configure(datastores={"stage": "sqlite:///stage.db"})
    return ws


@pytest.fixture(scope="module")
def server(ws):
    with serving(ws) as server:
        yield server
        assert "ERROR" not in server.log.read_text()


@pytest.fixture(scope="module")
def passwords(ws):
    return demo.new_passwords(ws)


def test_home_leads_to_a_failed_audits_causes_and_to_the_review(ws, server, passwords, new_page):
    page = sign_in(new_page(), server, "reviewer", password=passwords["reviewer"])
    page.get_by_role("link", name="Failed").first.click()
    expect(page.get_by_text("Step REGIONAL lost").first).to_be_visible()
    expect(page.locator(".wb-chart svg").first).to_be_visible()
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.locator(".rv-table mark").first).to_be_visible()
    expect(page.locator(".rv-weakest")).to_contain_text("Same: ")
    press(page, "Enter")
    assert ws.review("customers").list(state="proposed").total == 1
    assert page.console_errors == []


def test_an_administrator_sees_figures_exports_the_log_and_sets_up_a_review(ws, server, passwords, new_page):
    Foreign(f"sqlite:///{ws.path / 'stage.db'}").write("a b:90 | c d:85")
    page = sign_in(new_page(), server, "admin", "administration", passwords["admin"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Log as CSV").click()
    assert "collect" in download.value.path().read_text()
    page.get_by_role("tab", name="Figures").click()
    expect(page.locator("[data-chart=backlog] svg")).to_contain_text("waiting")
    expect(page).to_have_url(re.compile("review=customers&tab=figures"))

    page.get_by_role("tab", name="Users").click()
    page.get_by_label("Name", exact=True).fill("dee")
    page.get_by_label("Password").fill("a long password")
    page.keyboard.press("Enter")
    expect(page.get_by_text("dee is added")).to_be_visible()
    expect(page.get_by_label("Password")).to_be_empty()

    page.get_by_role("tab", name="New review").click()
    page.get_by_label("Name of the review").fill("suppliers")
    page.get_by_role("group", name="Reviewers").get_by_label("dee").click()
    page.get_by_label("Datastore").select_option("stage")
    expect(page.get_by_label("Score", exact=True)).to_have_value("match_score")
    page.get_by_role("button", name="Set up the review").click()
    expect(page.get_by_text("has no approvers")).to_be_in_viewport()
    page.get_by_role("group", name="Approvers").get_by_label("approver").click()
    page.get_by_role("button", name="Set up the review").click()
    page.get_by_role("button", name="Collect now").click()
    expect(page.get_by_text("2 new")).to_be_visible()

    page.get_by_role("tab", name="Groups").click()
    page.get_by_label("Tick group 2").check()
    page.get_by_label("Reassign to").select_option("user:dee")
    page.get_by_role("button", name="Reassign ticked").click()
    expect(page.get_by_text("1 open group reassigned to dee")).to_be_visible()
    assert [line.assignee for line in ws.review("suppliers").list().lines] == [None, "dee"]
    assert page.console_errors == []
