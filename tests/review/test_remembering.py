from pathlib import Path

import pytest

import workbench as wb
from tests.review.staged import (
    PEOPLE,
    codes,
    column,
    entities,
    finish,
    groups,
    outcomes,
    refused,
    run,
    status,
)


def test_decided_groups_are_not_asked_again_and_their_codes_are_written_at_once(review):
    run(review, "a b:90 c:90 | d e:90")
    finish(review, master="b", unmatch=["c"])
    finish(review)
    found = run(review, "c a:85 b:85 | d e:90 | f g:90", e="Edited")
    assert str(found) == "1 decided earlier, 1 new, 1 reopened."
    assert codes(review, 2) == "SMU" + "PP" + "PP"
    assert column(review, "outcome", 2, view=True) == outcomes(review, 2)


@pytest.mark.parametrize("again", ["b a:90", "a b:99", "c a:99 b:99", "a c:99 | b"])
def test_un_matched_records_never_merge_again(local, again):
    run(local, "a b:90")
    finish(local, unmatch=["b"])
    assert run(local, again).new == 0
    ids = entities(local, 2)
    assert (ids["a"] != ids["b"], status(local, 2)) == (True, "REVIEWED")


def test_an_un_match_holds_through_a_third_record_that_is_absent_or_reviewed(local):
    run(local, "a b:90 c:90")
    finish(local, unmatch=["c"])
    run(local, "d b:90")
    finish(local)
    run(local, "d c:99")
    assert outcomes(local, 3) == {"c": "alone", "d": "alone"}
    run(local, "e a:90 c:85")
    with refused("ana un-matched crm/c.*in group 1 of job run 1"):
        finish(local, pull_in=["c"])


def test_a_newer_match_of_one_record_leaves_the_un_matches_of_its_mates(local):
    run(local, "a b:90 c:90")
    finish(local, unmatch=["c"])
    run(local, "a c:90")
    local.reopen(local.open(1), "These two are one")
    finish(local, split=[["a", "c"]])
    run(local, "a b:99 c:99")
    ids = entities(local, 3)
    assert ids["a"] == ids["c"] != ids["b"]


@pytest.mark.parametrize("again", ["a b:90", "a b:99", "a | b"])
def test_an_edit_reopens_the_group_and_shows_the_old_decision(local, again):
    run(local, "a b:90")
    finish(local, unmatch=["b"])
    assert run(local, again, b="Name a").reopened == 1
    ana = local.as_user("ana")
    group = ana.next()
    assert [(past.by, past.text) for past in group.earlier] == [("ana", "U crm/a; U crm/b")]
    assert group.changes == ((("crm", "b"), "name", "Name b", "Name a"),)
    assert (outcomes(local, 2), local.decisions().decision.tolist()) == ({}, ["unmatch"])
    assert "needs a look" in ana.confirm_all().refused[0]
    finish(local, split=[["a", "b"]])
    assert run(local, again, b="Name a").decided_earlier == 1
    assert outcomes(local, 3) == {"a": "master", "b": "merged"}
    assert local.decisions().to_numpy().tolist() == [["crm", "a", "crm", "b", "match"]]


def test_a_load_date_reopens_nothing_and_named_columns_alone_do(ws):
    for options, changing in (({}, "load_date"), ({"identifying": ["name"]}, "balance")):
        review = ws.add_review(changing, **PEOPLE, **options)
        for value in ("1", "2"):
            review.publish(groups("a b:90").assign(**{changing: value}))
            found = review.collect()
            if found.new:
                finish(review)
        assert found.decided_earlier == 1


def test_a_group_that_waits_in_two_runs_is_decided_once(review):
    run(review, "a b:90")
    run(review, "b a:99")
    assert outcomes(review) == {}
    finish(review, unmatch=["b"])
    assert (codes(review, 1), codes(review, 2), status(review, 2)) == ("UU", "UU", "REVIEWED")


def test_a_sure_group_waits_for_every_open_group_that_it_holds_and_follows_each(local):
    run(local, "a b:90 | c d:90")
    run(local, "a b:99 c:99 d:99")
    run(local, "a b:99 c:99 d:99")
    first = finish(local)
    assert outcomes(local, 2) == {}
    finish(local, unmatch=["d"])
    assert codes(local, 2) == codes(local, 3) == "MSSU"
    run(local, "a b:99 c:99 d:99")
    local.reopen(first, "b is another")
    finish(local, unmatch=["b"])
    assert codes(local, 2) == codes(local, 4) == "MUSU"


@pytest.mark.parametrize("again", ["a c:99 | b", "a c:99"])
def test_a_third_record_does_not_merge_a_pair_that_is_under_review(local, again):
    run(local, "b c:90")
    finish(local)
    run(local, "a b:90")
    run(local, again)
    assert outcomes(local, 3) == {}
    finish(local, unmatch=["b"])
    assert outcomes(local, 3)["a"] == "alone"


def test_entity_ids_last_through_merges_and_splits(review):
    run(review, "a b:99 | c | d")
    first = entities(review, 1)
    run(review, "x | c a:90 b:90 | d")
    merged = finish(review)
    second = entities(review, 2)
    assert second == {**dict.fromkeys("abc", first["a"]), "d": first["d"], "x": 4}
    review.reopen(merged, "c is another")
    finish(review, unmatch=["c"])
    now = review.cross_reference().set_index("source_record_id").entity_id
    assert now["a"] == now["b"] == first["a"] != now["c"]
    assert review.entity_events()[["event", "entity_id", "from_entity_id"]].to_numpy().tolist() == [
        ["merge", first["a"], first["c"]],
        ["split", now["c"], first["a"]],
    ]


def test_the_matcher_s_result_is_published_and_takes_the_decisions(ws):
    customers = Path(__file__).parents[2] / "sample_data/customers.csv"
    review = ws.add_review("customers", reviewers=["ana"])
    matches = wb.match(customers, id="record_id", progress=False)
    review.publish(matches)
    assert review.collect().new == matches.outcomes().reviewed > 1
    ana = review.as_user("ana")
    group = ana.next()
    assert group.weakest_link.fields
    ana.decide(group, group.proposal.all_different())
    ana.confirm_all()
    again = wb.match(customers, id="record_id", decisions=review.decisions(), progress=False)
    numbers = again.records.set_index("record_id").match_group_number[[r.id for r in group.members]]
    assert numbers.dropna().is_unique
    review.publish(again)
    assert review.collect().reopened == 0
    ids = entities(review, 2)
    assert len({ids[record.id] for record in group.members}) == len(group.members)
