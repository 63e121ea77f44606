import pytest

from tests.review.staged import PEOPLE, codes, column, entities, finish, outcomes, refused, run, sql, status


def both(review, job_run_id):
    found = outcomes(review, job_run_id)
    assert found == column(review, "outcome", job_run_id, view=True)
    return found


@pytest.mark.parametrize("reopened_in", [1, 2])
def test_a_reopened_merge_waits_in_every_run_and_one_decision_settles_all(review, reopened_in):
    run(review, "a b:90 | c")
    finish(review)
    run(review, "a b:90 | c")
    review.reopen(review.open(1, reopened_in), "Wrong merge")
    run(review, "b a:99 | c")
    assert [both(review, n) for n in (1, 2, 3)] == [{"c": "alone"}] * 3
    assert review.as_user("ana").confirm_all().done == 0
    assert finish(review, unmatch=["b"]).job_run_id == reopened_in
    assert [(codes(review, n), status(review, n)) for n in (1, 2, 3)] == [("UU-", "REVIEWED")] * 3
    assert both(review, 1) == dict.fromkeys("abc", "alone")


def test_an_automatic_merge_is_opened_and_undone_for_good(review):
    for _ in range(2):
        run(review, "a b:99 c:99 | d e:99")
    before, group = entities(review, 2), review.as_user("ana").open(1)
    assert (group.job_run_id, group.note, review.list().total) == (2, "Merged without review.", 0)
    with refused("Send it to review first"):
        review.as_user("ana").decide(group)
    review.reopen(group, "c is the father")
    with refused("still open"):
        review.reopen(group, "Twice")
    assert both(review, 1) == both(review, 2) == {"d": "master", "e": "merged"}
    finish(review, unmatch=["c"])
    assert run(review, "a b:99 c:99").new == 0
    assert entities(review, 1) == entities(review, 2) == before | {"c": 3}
    assert codes(review, 3) == "MSU"


def test_a_decision_that_awaits_approval_elsewhere_is_returned(local):
    run(local, "a b:99")
    run(local, "a b:90")
    local.as_user("ana").decide(local.open(1, 2))
    local.reopen(local.open(1, 1), "Twins")
    held = local.open(1, 2)
    assert (held.state, "Twins" in held.reason, local.as_user("ben").approve_all().done) == (
        "returned",
        True,
        0,
    )


def test_a_reopened_split_goes_back_under_its_own_number(review):
    run(review, "a b:90 c:90 d:90 | e:70 f")
    numbers = column(review, "match_group_number")
    review.reopen(finish(review, split=[["c", "d"]]), "A doubt")
    assert column(review, "match_group_number") == numbers


def test_a_sample_of_automatic_merges_is_reviewed_and_counted(ws):
    review = ws.add_review("customers", sample=0.25, **PEOPLE)
    text = " | ".join(f"a{n} b{n}:99" for n in range(40))
    drawn = run(review, text).new
    assert 3 < drawn < 20
    assert len(review.released()) == 2 * (40 - drawn)
    assert review.as_user("ana").confirm_all().done == 0
    finish(review, unmatch=[review.as_user("ana").next().members[1]])
    finish(review)
    run(review, text)
    sample = review.figures().sample
    assert (sample.checked, sample.wrong, sample.waiting) == (2, 1, drawn - 2)
    assert (round(sample.low, 3), round(sample.high, 3)) == (0.095, 0.905)


def test_job_runs_that_were_cleared_away_hold_nothing_up(local):
    run(local, "a b:90")
    finish(local)
    run(local, "a b:90")
    sql(local, "delete from customers_match_result where job_run_id = 1")
    local.entities.send_to_review("a", "Twins")
    finish(local, unmatch=["b"])
    assert (local.backlog(), local.list(state="waiting").total, len(local.best_records())) == ([], 0, 2)


def test_one_decision_on_the_newest_values_settles_runs_with_older_ones(local):
    for name in ("First", "Second", "Third"):
        run(local, "a b:99 c:99", b=name)
    local.entities.send_to_review("a", "c is the father")
    assert finish(local, unmatch=["c"]).job_run_id == 3
    assert local.list(state="waiting").total == 0
    assert [codes(local, n) for n in (1, 2, 3)] == ["MSU"] * 3
    assert sorted(local.best_records().records_merged) == [1, 2]


@pytest.mark.parametrize("reopened", [False, True])
def test_a_waiting_group_gives_way_to_one_with_newer_values(local, reopened):
    run(local, "a b:99" if reopened else "a b:90")
    if reopened:
        local.entities.send_to_review("a", "Twins")
    run(local, "a b:90", b="Moved")
    assert local.as_user("ana").next().job_run_id == 2
    assert local.as_user("cy").next() is None
    finish(local, unmatch=["b"])
    assert (local.list(state="waiting").total, codes(local, 1), codes(local, 2)) == (0, "UU", "UU")


@pytest.mark.parametrize("name", ["Name b", "Moved"])
def test_a_later_decision_in_an_older_run_reaches_the_entities_or_waits(local, name):
    run(local, "a b:90 x:90")
    run(local, "a b:90", b=name)
    ana, ben = local.as_user("ana"), local.as_user("ben")
    ben.approve(ana.decide(ana.open(1, 2)))
    ben.approve(ana.decide(ana.open(1, 1), unmatch=["b"]))
    if name == "Moved":
        assert finish(local, unmatch=["b"]).job_run_id == 2
    found = local.cross_reference().set_index("source_record_id").entity_id
    assert (found["a"] == found["x"] != found["b"], local.list(state="waiting").total) == (True, 0)
