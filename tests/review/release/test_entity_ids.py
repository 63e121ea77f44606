"""Which part of a divided entity keeps its id."""

import random

import pytest

from tests.review.staged import Load, entities, finish, run


def ids(review):
    xref = review.cross_reference()
    return dict(zip(xref.source_record_id, xref.entity_id, strict=True))


def test_a_record_that_leaves_does_not_take_the_id_from_those_that_wait(review):
    load = Load(review)
    run(review, "k l:99 b:99")
    load.apply()
    run(review, "k l:85 | b", b="Brenda")
    assert entities(review, 2) == {"b": 2}
    assert load.apply() == [("changed", 1), ("split", 2)]
    assert load.names == {1: "Name k", 2: "Brenda"}
    assert review.cross_reference().surviving_record_id.tolist() == ["k", "k", "b"]
    finish(review)
    assert ids(review) == {"k": 1, "l": 1, "b": 2}
    load.check()


@pytest.mark.parametrize("later", ["k | b", "k | b x:99", "x k:85 | b", "k | b x:85"])
def test_of_equal_parts_the_former_master_keeps_it(local, later):
    run(local, "k b:99")
    run(local, later, b="Brenda")
    assert ids(local)["k"] == 1
    local.configure(approval=False)
    local.as_user("ana").confirm_all()
    assert (ids(local)["k"], ids(local)["b"]) == (1, 2)


def test_a_withheld_group_keeps_it_too(local):
    run(local, "k l:99 b:99")
    assert run(local, "k l:101 | b").problems
    assert ids(local) == {"k": 1, "l": 1, "b": 2}


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_a_late_decision_does_not_take_the_id_from_a_part_that_has_moved_on(ws, order):
    review = ws.add_review("customers", reviewers=["ana"])
    run(review, "k l:99 b:99")
    run(review, "k l:85 | b x:85", b="Brenda")
    run(review, "k | l", k="Keith")
    ana = review.as_user("ana")
    for number in order:
        assert ids(review)["k"] == 1
        ana.decide(ana.open(number, 2))
    assert ids(review)["k"] == 1 != ids(review)["b"]


def test_a_stale_group_does_not_divide_what_a_newer_run_merged(ws):
    review = ws.add_review("customers", reviewers=["ana"])
    run(review, "a x:85 | c y:85")
    run(review, "a c:99", a="Anne")
    assert ids(review) == {"a": 1, "c": 1}
    ana = review.as_user("ana")
    ana.decide(ana.open(2, 1))
    assert ids(review) == {"a": 1, "c": 1, "y": 1}


@pytest.mark.parametrize("seed", range(2))
def test_it_does_not_matter_when_a_load_looks(ws, seed):
    chance = random.Random(seed)

    def parts(count, scores):
        names, text = chance.sample(range(24), 24), []
        for first, *rest in (names[at::count] for at in range(count)):
            score = chance.choice(scores)
            text.append(" ".join([f"r{first}", *(f"r{name}:{score}" for name in rest)]))
        return " | ".join(text)

    before, after, kept = parts(4, [99]), parts(chance.choice([6, 14]), [85, 85, 99]), []
    for name, looks in (("eager", True), ("patient", False)):
        review = ws.add_review(name, reviewers=["ana"])
        run(review, before)
        run(review, after)
        ana = review.as_user("ana")
        while group := ana.next():
            if looks:
                ids(review)
            ana.decide(group)
        kept.append({record: entity for record, entity in ids(review).items() if entity <= 4})
    assert kept[0] == kept[1] != {}
