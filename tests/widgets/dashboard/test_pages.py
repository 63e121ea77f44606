"""Home, Audits, and where a link leads."""

import subprocess
import sys

import pandas as pd

import workbench as wb
from tests.review.staged import run
from tests.widgets.review.steward import text_of

PEOPLE = {"reviewers": ["ana"], "approvers": ["ben"]}


def audit(ws, name, kept, *viewers):
    source = pd.DataFrame({"id": [1, 2], "who": ["Kept", "Lostname"]})
    flow = wb.Flow(name).source("A", source).source("B", source.head(kept))
    flow = flow.audit(["A", "B"], wb.Count(), key="id").rule("$Count_A = $Count_B")
    return ws.run(flow.on_failure(raise_exception=False).visible_to(*viewers), progress=False)


def test_home_shows_tasks_returns_and_failing_audits_to_those_who_may_see_them(ws, visit):
    assert "No open task" in visit("ana", "home").html
    review = ws.add_review("customers", **PEOPLE, due_hours=1e-9)
    run(review, "a b:90 | c d:90")
    ana = review.as_user("ana")
    review.as_user("ben").reject(ana.decide(ana.next()), "Twins")
    audit(ws, "sound", 2)
    audit(ws, "leaky", 1)
    mine, his, hers = (text_of(visit(user, "home").html) for user in ("ana", "ben", "ada"))
    assert all(words in mine for words in ("2 to review", "0 of 2 done", "Overdue", "Twins"))
    assert "leaky" not in mine and "Twins" not in his
    assert "leaky ✕ Failed" in his and "sound" not in his
    assert "2 overdue" in hers and "My tasks" not in hers


def test_audits_lead_to_a_run_whose_rows_only_its_viewers_see(ws, visit):
    assert "No flow has run yet" in visit("ben", "audits").html
    audit(ws, "a_sound", 2)
    failed = audit(ws, "leaky", 1, "ada")
    listed = visit("ben", "audits").html
    assert listed.index("leaky") < listed.index("a_sound") and f"./audits?run={failed.id}" in listed
    assert "Lostname" in visit("ada", f"audits?run={failed.id}").children[1].html
    assert "Lostname" not in visit("ben", f"audits?run={failed.id}").children[1].html
    trail, history = visit("ben", "audits?flow=leaky").children
    history.act("open", str(failed.id))
    assert history.run.id == failed.id and "Lostname" not in history.html
    assert f'data-address="./audits?run={failed.id}"' in trail.html
    history.act("flow", "a_sound")
    assert 'data-address="./audits?flow=a_sound"' in trail.html and "leaky" not in trail.html
    for query in ("run=99", "run=x", "flow=none"):
        assert "This cannot be shown" in visit("ben", f"audits?{query}").html


def test_review_opens_where_there_is_work_or_where_the_link_says(ws, visit):
    assert "You are in no team" in visit("ana", "review").html
    ws.add_review("empty", **PEOPLE)
    ws.add_review("others", reviewers=["cy"])
    run(ws.add_review("suppliers", **PEOPLE), "a b:90 | c d:90", d="Dora")
    assert visit("ana", "review").group.review == "suppliers"
    linked = visit("ana", "review?review=suppliers&job_run=1&group=2")
    assert linked.group.number == 2
    assert 'data-address="./review?review=suppliers&amp;job_run=1&amp;group=2"' in linked.view["html"]
    assert "Confirm all 1" in visit("ana", "review?view=list&search=dora").view["html"]
    assert "No review others" in visit("ana", "review?review=others").html
    assert "No collected job run 7" in visit("ana", "review?job_run=7").notice.text


def test_home_and_review_do_without_the_heavy_libraries(ws, visit):
    run(ws.add_review("customers", **PEOPLE), "a b:90")
    visit("ben", "home")
    program = (
        "import os, sys; from widgets.dashboard import pages\n"
        "os.environ['WORKBENCH_USER'] = 'ana'; pages.review().act('confirm', {'turn': 1})\n"
        "os.environ['WORKBENCH_USER'] = 'ben'; pages.approve().act('approve', {'turn': 1})\n"
        "print({'pandas', 'altair', 'duckdb', 'numpy', 'pyarrow'} & set(sys.modules))\n"
        "print(repr(pages.home().error), {'pandas', 'altair', 'duckdb'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n'' set()\n"
    assert ws.review("customers").open(1).state == "done"
