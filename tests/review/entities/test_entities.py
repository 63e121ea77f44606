from datetime import date

import pytest

from tests.review.staged import (
    PEOPLE,
    Foreign,
    Load,
    codes,
    column,
    entities,
    finish,
    groups,
    outcomes,
    refused,
    run,
)


def test_a_steward_finds_an_entity_reads_its_story_and_sends_it_to_review(review):
    run(review, "a b:99 | c d:90 | e", a="Émile 100%", b="Emil", e="Eve")
    desk = review.as_user("ana").entities
    assert [[hit.id for hit in desk.search(words)] for words in ("emile,", "0% CRM/a", "_", "name")] == [
        ["a", "b"],
        ["a"],
        [],
        ["c", "d"],
    ]
    entity = desk.open(desk.search("émile")[0].entity_id)
    assert ([r.id for r in entity.records], entity.best["name"].value) == (["a", "b"], "Émile 100%")
    assert [event.text for event in entity.history] == [
        "Merged without review in group 1 of job run 1, at a score of 99."
    ]
    for name, words in (
        ("c", "waits for review"),
        ("e", "merges no records"),
        ("x", "No record x"),
        (9, "not in"),
    ):
        with refused(words):
            desk.send_to_review(name, "A doubt")
    desk.send_to_review(entity, "Two people")
    assert desk.open("crm/b").under_review
    finish(review)
    finish(review, unmatch=["b"])
    told = " ".join(event.text for event in desk.open("b").history)
    assert all(
        words in told
        for words in ("ana reopened", "Two people", "U crm/b", "ben approved", "split from entity 1")
    )
    with refused("No reviewer or approver"):
        review.as_user("eve").entities.search("Eve")


def test_a_search_gives_similar_records_after_those_that_hold_every_word(review):
    names = {"a": "Zoë Vughan", "b": "Zoe Vaughan", "c": "John O'Brien 020-7946-0459"}
    run(review, "a | b | c | d", d="Иван Петров 1234", **names)
    for words, expected in {
        "vaughan": "b ~a",
        "Zoe Vuaghan": "~a ~b",
        "jon obrein": "~c",
        "02079460495": "~c",
        "Питров": "~d",
        "Zoe Vaughan Leeds": "~b ~a",
        "Vaughan Leeds": "",
        "1235": "",
        "zoa": "",
    }.items():
        hits = review.entities.search(words)
        assert " ".join("~" * (not hit.exact) + hit.id for hit in hits) == expected, words
    run(review, "a", a="Zoe Wood")
    assert [hit.id for hit in review.entities.search("vaughan")] == ["b"]


def test_hidden_columns_are_neither_searched_nor_shown_nor_corrected(ws):
    review = ws.add_review("customers", show=["name"], **PEOPLE)
    review.publish(groups("a b:99").assign(tax_id=["111", "222"]))
    review.collect()
    desk = review.as_user("ana").entities
    entity = desk.open("a")
    assert (desk.search("111"), list(entity.best), entity.records[0].values) == (
        [],
        ["name"],
        {"name": "Name a"},
    )
    with refused("No column tax_id"):
        desk.correct(entity, "tax_id", "3", "A guess")


@pytest.mark.parametrize("pending", ["P", None])
def test_groups_of_every_kind_are_joined_in_their_run_and_stay_joined(any_ws, foreign, pending):
    review = any_ws.add_review("customers", staging=foreign.staging, pending_code=pending, **PEOPLE)
    text = "c d:90 x:90 | a b:99 | e f:90 | g | h"
    foreign.write(text)
    review.collect()
    finish(review, unmatch=["x"])
    ana = review.as_user("ana")
    group = ana.entities.join("a", "d", ana.open(3), "g", reason="One family of typos")
    assert (str(group.proposal).count(";"), outcomes(review)) == (1, {"h": "alone"})
    assert (review.list().total, review.open(3).id) == (1, group.id)
    finish(review)
    assert (codes(review), review.backlog()) == ("MSSSSSS-U", [])
    assert {column(review, "match_group_number")[name] for name in "abcdefg"} == {2}
    if pending:
        assert column(review, "outcome", view=True) == outcomes(review)
    foreign.write(text, 2)
    assert review.collect().new == 0
    assert len(set(entities(review, 2).values())) == 3
    with refused("together already"):
        ana.entities.join("a", "g", reason="Again")


def test_entities_of_different_runs_are_joined_in_a_new_one(review):
    run(review, "a b:99")
    run(review, "c")
    load = Load(review)
    load.apply()
    group = review.as_user("ana").entities.join(1, 2, reason="She married")
    assert (group.job_run_id, load.apply()) == (3, [])
    finish(review)
    assert load.apply() == [("changed", 1), ("merged", 2)]
    assert review.cross_reference().surviving_record_id.tolist() == ["a"] * 3
    load.check()


def test_a_withdrawn_correction_does_not_come_back_when_its_entity_splits(review):
    run(review, "a | b")
    desk = review.as_user("ana").entities
    desk.correct("b", "name", "Wrong", "A guess")
    desk.join("a", "b", reason="One person")
    finish(review)
    desk.correct("a", "name", None, "A bad guess")
    desk.send_to_review("a", "Two people")
    finish(review, unmatch=["b"])
    assert review.best_records().name.tolist() == ["Name a", "Name b"]


def test_a_job_s_own_table_gets_no_run_from_a_join(ws, tmp_path):
    foreign = Foreign(f"sqlite:///{tmp_path / 'stage.db'}")
    review = ws.add_review("customers", staging=foreign.staging, **PEOPLE)
    foreign.write("a")
    foreign.write("b", 2)
    review.collect()
    with refused("different job runs"):
        review.entities.join("a", "b", reason="One")


def test_a_correction_is_typed_logged_and_lasts(review):
    rows = groups("a b:99 | c").assign(born=date(1980, 1, 2), visits=3)
    review.publish(rows)
    review.collect()
    desk, load = review.as_user("ana").entities, Load(review)
    load.apply()
    with refused("born cannot hold '2 May'. Write it as in 1980-01-02"):
        desk.correct("a", "born", "2 May", "Passport")
    for field, value in (("born", "1980-05-02"), ("visits", 4), ("name", "=Ann")):
        assert desk.correct("b", field, value, "Passport").best[field].rule == "corrected"
    assert load.apply() == [("changed", 1)]
    assert review.open(1).best()[0]["name"].value == "=Ann"
    review.publish(rows)
    review.collect()
    best = review.best_records()
    assert best[["name", "born", "visits"]].iloc[0].tolist() == ["=Ann", date(1980, 5, 2), 4]
    assert (best.name_from.tolist(), load.apply()) == (["corrected by ana", "crm/c"], [])
    assert desk.correct("a", "name", None, "A slip").best["name"].value == "Name a"
    assert review.log().query("action == 'correct'").before.iloc[-1] == "name of entity 1 (crm/b): =Ann"
    review.publish(groups("b").assign(born=date(1980, 1, 2), visits=3), deleted=["a"])
    review.collect()
    assert review.best_records().visits.tolist() == [4, 3]
    load.check()
