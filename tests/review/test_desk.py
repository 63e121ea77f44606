import time

import pandas as pd
import pytest

from tests.review.staged import codes, column, finish, groups, outcomes, refused, run, status
from workbench.review.model.transitions import Conflict


def test_one_action_un_matches_a_stranger_and_codes_wait_for_approval(review):
    run(review, "a b:90 c:85")
    ana, ben = review.as_user("ana"), review.as_user("ben")
    group = ana.next()
    assert (group.number, group.job_run_id, group.score) == (1, 1, 85)
    assert list(group.records.source_record_id) == ["a", "b", "c"]
    assert (group.differences, group.weakest_link.right) == (["name"], ("crm", "c"))
    assert ben.next() is None
    ana.decide(group, unmatch=["c"])
    assert (codes(review), outcomes(review), status(review), ana.next()) == ("PPP", {}, "READY", None)
    assert ben.next().changed() == ["Un-matched crm/c"]
    ben.approve(ben.next())
    assert (codes(review), status(review)) == ("MSU", "REVIEWED")
    assert outcomes(review) == {"a": "master", "b": "merged", "c": "alone"}


def test_masters_splits_and_masters_left_alone(local):
    run(local, "a b:90 c:85 | d e:90 | f g:90 h:90 i:90 | j k:85 l:90")
    finish(local, master="c")
    finish(local, unmatch=["e"])
    finish(local, split=[["i", "h"]])
    finish(local, unmatch="j")
    assert codes(local) == "SSM" + "UU" + "MSSM" + "USM"
    assert [column(local, "match_group_number")[name] for name in "fghi"] == [3, 3, 5, 5]
    assert column(local, "outcome", view=True) == outcomes(local)


def test_a_master_that_a_split_leaves_alone_stays_alone(local):
    run(local, "a b:90 c:90")
    finish(local, master="a", split=[["b", "c"]])
    assert outcomes(local) == {"a": "alone", "b": "master", "c": "merged"}


def test_records_are_named_by_any_sequence_and_a_flat_split_is_refused(local):
    run(local, "1 2:90 3:90 4:90")
    group = local.open(1)
    ids = group.records.source_record_id
    assert group.decision_from(unmatch=ids[3:]) == group.decision_from(unmatch=ids.astype(int)[3])
    with refused("a list for each new group"):
        group.decision_from(split=["3", "4"])


def test_an_id_in_two_sources_is_two_records(local):
    run(local, "crm/1 erp/1:90")
    ana = local.as_user("ana")
    with refused("Add the source"):
        ana.decide(ana.next(), master="1")
    with refused("No record 7.*crm/1, erp/1"):
        ana.decide(ana.next(), unmatch=["7"])
    finish(local, master=("erp", 1))
    assert local.released().set_index("source_system").outcome.to_dict() == {
        "crm": "merged",
        "erp": "master",
    }
    with refused("crm/1 is in the groups 2 times"):
        local.publish(groups("crm/1 erp/1:90 | crm/1"))


def test_the_second_of_two_decisions_is_refused(review):
    run(review, "a b:90")
    ana, cy = review.as_user("ana"), review.as_user("cy")
    stale = cy.open(1)
    ana.decide(ana.next())
    with pytest.raises(Conflict, match=r"Decided by ana \d+ seconds? ago"):
        cy.decide(stale, unmatch=["b"])
    assert review.open(1).decision == stale.proposal


def test_an_approver_cannot_approve_a_decision_that_changed_after_they_saw_it(local):
    run(local, "a b:90")
    ana, ben = local.as_user("ana"), local.as_user("ben")
    ana.decide(ana.next(), unmatch=["b"])
    seen = ben.next()
    ana.decide(ana.undo())
    with pytest.raises(Conflict):
        ben.approve(seen)


def test_reject_override_lock_and_reopen(review):
    run(review, "a b:90 c:90")
    ana, ben, cy = map(review.as_user, ("ana", "ben", "cy"))
    own = cy.decide(cy.next())
    assert (cy.next(), cy.actions(own), ben.actions(own)) == (
        None,
        {"undo"},
        {"approve", "reject", "override"},
    )
    for attempt in (lambda: cy.approve(own), lambda: cy.override(own, reason="Mine")):
        with refused("Nobody approves their own"):
            attempt()
    with refused("not an approver"):
        ana.approve(own)
    with refused("Give a reason"):
        ben.reject(own, " ")
    ben.reject(own, "c is a twin")
    assert [line.reason for line in cy.returned()] == ["c is a twin"]
    done = ben.override(cy.decide(cy.next()), unmatch=["c"], reason="Still a twin")
    assert codes(review) == "MSU"
    for attempt in (lambda: cy.undo(done), lambda: ana.decide(done), lambda: ben.reject(done, "No")):
        with refused("locked"):
            attempt()
    review.reopen(done, "Asked the customer")
    assert (codes(review), status(review), outcomes(review)) == ("PPP", "READY", {})
    review.configure(allow_override=False)
    proposed = ana.decide(ana.next())
    with refused("does not allow overriding"):
        ben.override(proposed, reason="No")
    ben.approve(proposed)
    assert (codes(review), status(review)) == ("MSS", "REVIEWED")
    steps = review.log().query("group == 1")
    assert list(steps.action) == ["decide", "reject", "decide", "override", "reopen", "decide", "approve"]
    assert steps.iloc[3][["user", "before", "after", "why"]].tolist() == [
        "ben",
        "proposed: M crm/a, S crm/b, S crm/c",
        "done: M crm/a, S crm/b; U crm/c",
        "Still a twin",
    ]


def test_claims_skips_and_comments(review):
    run(review, "a b:90 | c d:90 | e f:90")
    ana, cy = review.as_user("ana"), review.as_user("cy")
    assert [desk.next().number for desk in (ana, cy, ana)] == [1, 2, 1]
    ana.skip(ana.comment(ana.next(), "Ask sales"))
    ana.decide(ana.next())
    assert [(entry.user, entry.why) for entry in ana.next().comments] == [("ana", "Ask sales")]
    review.configure(claim_minutes=0.0001)
    assert cy.next("review").number == 2
    time.sleep(0.02)
    ana.decide(ana.next())
    assert ana.next().number == 2


def test_a_near_miss_is_pulled_in_by_one_group_only(review):
    evidence = pd.DataFrame(
        [("a", "b", 90, "Same phone"), ("a", "x", 70, "Same street"), ("c", "x", 60, ""), ("a", "c", 50, "")],
        columns=["left_id", "right_id", "score", "reason"],
    ).assign(left_source="crm", right_source="crm")
    review.publish(groups("a b:90 | c d:90 y:60 | x"), evidence=evidence)
    review.collect()
    ana = review.as_user("ana")
    first, second = ana.open(1), ana.open(2)
    assert first.weakest_link.reason == "Same phone"
    assert [(miss.record.id, miss.available) for miss in first.near_misses] == [("x", True), ("c", False)]
    with refused("crm/c belongs to another group"):
        ana.decide(first, pull_in=["c"])
    first = ana.decide(first, pull_in=["x"])
    with refused("crm/x belongs to another group"):
        ana.decide(second, pull_in=["x"])
    review.as_user("ben").approve(first)
    finish(review, pull_in=["y"])
    assert (codes(review), column(review, "match_group_number")["x"]) == ("MSMSSS", 1)
    review.reopen(first, "x is another")
    assert "x" not in outcomes(review)
    finish(review, unmatch=["x"])
    assert (codes(review), column(review, "match_group_number")["x"]) == ("MSMSUS", None)


def test_lists_and_bulk_actions(review):
    run(review, "a b:94 | c d:93 | e f:92 | g h:81", a="Émile 100%", c="Zoe")
    ana, ben = review.as_user("ana"), review.as_user("ben")
    assert [[line.number for line in ana.list(search=word).lines] for word in ("éMILE", "zoe", "%")] == [
        [1],
        [2],
        [1],
    ]
    page = ana.list(order="score", offset=1, limit=2)
    assert (page.total, [line.score for line in page.lines]) == (4, [92, 93])
    review.as_user("cy").next()
    assert ana.confirm_all(scores=(90, 95)) == (2, ["cy has group 1 open."])
    assert ana.confirm_all(page.lines).done == 0
    assert [(task.stage, task.todo, task.total) for task in review.as_user("cy").tasks()] == [
        ("review", 2, 4),
        ("approve", 2, 4),
    ]
    assert ben.approve_all() == (2, [])
    assert codes(review) == "PPMSMSPP"


def test_without_evidence_the_weakest_link_names_the_fields_of_that_pair(local):
    local.publish(groups("a b:90 c:85", c="Name a").assign(city=["Oslo", "Oslo", "Rome"]))
    local.collect()
    assert local.open(1).weakest_link.reason == "Differs in city."


def test_a_screen_edits_a_draft(local):
    run(local, "a b:90 c:85 d:70")
    group = local.as_user("ana").next()
    a, b, c, d = (("crm", name) for name in "abcd")
    draft = group.toggle(group.toggle(group.current, a), d)
    assert draft.parts == ((b, c, d), (a,))
    assert d not in group.toggle(draft, d).codes
    assert group.toggle(group.current.all_different(), c).merged == [(a, c)]
    assert group.best(draft.with_master(c).pick("name", b))[0]["name"] == ("Name b", b, "picked")


def test_filters_narrow_the_lines_of_a_bulk_action(local):
    run(local, "a b:94 | c d:81 | e f:94")
    ana = local.as_user("ana")
    lines = ana.list(limit=2).lines
    with refused("No filter score. Did you mean scores"):
        ana.confirm_all(lines, score=(90, 95))
    assert ana.confirm_all(lines, scores=(90, 95)) == (1, [])
    assert [line.number for line in ana.list(state="proposed").lines] == [1]


def test_values_of_the_wrong_kind_get_our_own_error(local):
    run(local, "a b:90")
    ana, group = local.as_user("ana"), local.open(1)
    wrong = {
        "state= takes text or a list": lambda: ana.list(state=3),
        "reopened= takes True or False": lambda: ana.list(reopened="no"),
        "No team defualt. Did you mean default": lambda: ana.confirm_all(team="defualt"),
        "A search can have 500": lambda: ana.list(search="a " * 2000),
        "No job run a": lambda: local.outcomes("a"),
        "id takes a whole number": lambda: local.get(group),
        "not one of customers": lambda: local.get(10**30),
        "Open it with open": lambda: ana.decide(ana.list().lines[0]),
        "comment or a reason takes text": lambda: ana.comment(group, 3),
        "No option unmach": lambda: group.decision_from(unmach="b"),
    }
    for words, call in wrong.items():
        with refused(words):
            call()
