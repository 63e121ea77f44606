"""Signing in and out in a real browser, under a path prefix."""

import os

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser.served import add_user, eventually, publish, serving, sign_in

COUNTER = """
import ipywidgets
from workbench.server.visit import current_visit
visit = current_visit()
button = ipywidgets.Button(description="Count")
button.on_click(lambda _: setattr(button, "description", f"Counted for {visit.user}"))
ipywidgets.VBox([button, ipywidgets.HTML(visit.parameters.get("markup", ""))])
"""


@pytest.fixture(scope="module")
def ws(tmp_path_factory):
    ws = wb.Workspace(tmp_path_factory.mktemp("workspace"))
    publish(ws, "counter", "# A title and $x^2$", COUNTER)
    return ws


@pytest.fixture(scope="module")
def server(ws):
    with serving(ws, "--prefix", "/stewards/") as server:
        yield server


def count(page, name):
    page.get_by_role("button", name="Count").click()
    expect(page.get_by_role("button", name=f"Counted for {name}")).to_be_visible()


def test_a_link_leads_through_the_sign_in_and_signing_out_closes_every_tab(ws, server, new_page):
    add_user(ws, "ana")
    page = sign_in(new_page(), server, "ana", "counter", password="mistyped")
    expect(page.get_by_role("alert")).to_contain_text("Wrong name or password")
    sign_in(page, server, "ana", "counter")
    count(page, "ana")
    expect(page.get_by_role("heading", name="A title")).to_be_visible()
    other_tab = page.context.new_page()
    other_tab.goto(server.url + "counter")
    count(other_tab, "ana")
    other_tab.get_by_role("button", name="Sign out").click()
    for tab in (page, other_tab):
        expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
    eventually(lambda: not server.kernel_pids())
    assert page.console_errors == []
    assert "ERROR" not in server.log.read_text()


def test_a_dead_kernel_is_announced_and_a_removed_user_is_shown_out(ws, server, new_page):
    add_user(ws, "ben")
    page = sign_in(new_page(), server, "ben", "counter")
    count(page, "ben")
    (kernel,) = server.kernel_pids()
    os.kill(kernel, 9)
    expect(page.get_by_role("alert")).to_contain_text("nothing more can be saved")
    page.get_by_role("button", name="Counted").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Reload").click()
    count(page, "ben")
    ws.accounts.remove("ben")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.console_errors == []


def test_markup_that_a_careless_notebook_shows_runs_no_script(ws, server, new_page):
    add_user(ws, "cleo")
    markup = "<img src='data:,' onerror='window.ran=true'>"
    page = sign_in(new_page(), server, "cleo", f"counter?markup={markup}")
    count(page, "cleo")
    expect(page.locator("img[onerror]")).to_be_attached()
    assert page.evaluate("window.ran") is None
