from playwright.sync_api import expect

from tests.browser.served import press, settled

CELL = """
import pandas as pd, widgets, workbench as wb
review = wb.Workspace("reviewing").add_review("people", reviewers=["ana"], approvers=["ben"])
rows = {"id": [*"abcde"], "group": [1, 1, 1, 2, 2], "score": [None, 90, 85, None, 90], "name": [*"vwxyz"]}
review.publish(pd.DataFrame(rows), group="group", score="score")
review.collect()
widgets.ReviewDesk(review.as_user("ana"))
"""


def test_the_keys_work_in_a_notebook_and_do_not_reach_jupyterlab(notebook):
    output, page = notebook.run(CELL), notebook.page
    output.get_by_role("heading", name="Group 1").click()
    cells = page.locator(".jp-CodeCell").count()
    # To JupyterLab, M and 2 make a cell Markdown, X cuts it, and A and B add one.
    press(page, "m 2 x x a b 3")
    page.keyboard.type("cask a b\n")
    expect(output.get_by_text("ask a b")).to_be_visible()
    settled(page).keyboard.press("Enter")
    expect(output.get_by_role("heading", name="Group 2")).to_be_visible()
    assert page.locator(".jp-CodeCell").count() == cells
    assert notebook.value("str(review.open(1).decision)") == "M b, S a; U c"
