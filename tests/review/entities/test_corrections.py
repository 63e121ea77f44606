import pytest

from tests.review.staged import Load, finish, groups, refused, run


def names(review):
    return sorted(review.best_records().name)


def test_corrections_outlast_a_join_a_withdrawal_and_a_split(local):
    desk, load = local.entities, Load(local)
    run(local, "a | z")
    desk.correct("a", "name", "Ann", "She rang")
    desk.correct("z", "name", "Zed", "He rang")
    assert desk.join("a", "z", reason="The same").best()[0]["name"].value == "Ann"
    finish(local)
    assert names(local) == [desk.open("z").best["name"].value] == ["Ann"]
    with refused("would hide this"):
        desk.correct("z", "name", "Zoe", "Again")
    load.check()
    desk.correct("a", "name", None, "A slip")
    assert names(local) == ["Zed"]
    desk.send_to_review("a", "Two people")
    finish(local, unmatch=["z"])
    assert names(local) == ["Name a", "Zed"]
    load.check()


def test_a_correction_leaves_with_the_record_that_was_named(local):
    run(local, "a b:99")
    assert local.entities.correct("b", "name", "Bea", "She rang").best["name"].value == "Bea"
    local.entities.send_to_review("a", "Sisters")
    finish(local, unmatch=["b"])
    assert names(local) == ["Bea", "Name a"]


@pytest.mark.parametrize(
    ("first", "back", "names_after", "changed"),
    [
        ("a | z", "Moved", ["Ann", "Name z"], [("changed", 1)]),
        ("a | z", "Hugh", ["Hugh", "Name z"], [("made", 3), ("retired", 1)]),
        ("a b:99 | z", "Hugh", ["Ann", "Hugh", "Name z"], [("changed", 1), ("made", 3)]),
    ],
)
def test_a_deleted_id_inherits_nothing_if_it_returns_as_someone_else(
    local, first, back, names_after, changed
):
    def publish(text, name, born, town, **options):
        local.publish(groups(text, a=name).assign(born=born, town=town, title="Dr"), **options)
        local.collect()

    load = Load(local)
    publish(first, "Olive", "1951", "York")
    local.entities.correct("a", "name", "Ann", "She rang")
    load.apply()
    publish("z", "", "1951", "York", deleted=[("crm", "a")])
    publish("a", *(("Olive", "1951", "Bath") if back == "Moved" else ("Hugh", "1970", "Hull")))
    assert (names(local), load.apply()) == (names_after, changed)
    load.check()
