"""What must hold on any table, tried on generated people, firms and things."""

import random
from functools import cache

import pandas as pd
import pytest

import workbench as wb
from tests.matching.generated import KINDS, generated
from tests.matching.tables import groups, matched, sure, word

each_kind = pytest.mark.parametrize("kind", KINDS)


def match(frame, **options):
    return wb.match(frame, id="id", truth="entity", progress=False, **options)


def f1(matches):
    return matches.quality()["f1"][0]


@cache
def usual(kind):
    return match(generated(kind, 300))


def answers(matches, count):
    entity, asked = dict(matches.records[["id", "entity"]].to_numpy()), matches.questions(count)
    same = asked["left_id"].map(entity) == asked["right_id"].map(entity)
    return asked.assign(decision=same.map({True: "match", False: "unmatch"}))


@each_kind
def test_duplicates_are_found_and_none_merges_wrongly_unseen(kind):
    entity = dict(usual(kind).records[["id", "entity"]].to_numpy())
    assert f1(usual(kind)) > 0.95
    assert len(sure(usual(kind))) > 20
    assert all(len({entity[id] for id in group}) == 1 for group in sure(usual(kind)))


@each_kind
@pytest.mark.parametrize("count", [5, 3000])
def test_exact_copies_are_grouped_at_any_size(kind, count):
    frame = generated(kind, count, share=0).iloc[:, : 4 if kind == "people" else 3]
    both = pd.concat([frame, frame[:5].assign(id=frame["id"][:5] + "copy")])
    found = wb.match(both, id="id", progress=False)
    assert all(found.explain(id, f"{id}copy").grouped for id in frame["id"][:5])


NOISE = {
    "codes": lambda rng: f"{rng.choice('ABC')}{rng.randrange(10, 60)}{rng.choice('DEF')}",
    "categories": lambda rng: rng.choice(["red", "green", "blue"]),
    "words": lambda rng: " ".join(word(rng, 2) for _ in range(rng.randint(2, 6))),
    "dates": lambda rng: f"{rng.randrange(1950, 2000)}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}",
    "years": lambda rng: str(rng.randrange(1990, 2020)),
    "numbers": lambda rng: str(rng.randrange(10_000, 10_400)),
}


@each_kind
@pytest.mark.parametrize("noise", NOISE)
def test_a_column_of_noise_changes_little(kind, noise):
    frame, rng = generated(kind, 300), random.Random(1)
    frame["extra"] = [NOISE[noise](rng) for _ in frame.index]
    assert f1(match(frame)) > f1(usual(kind)) - 0.05


def test_random_years_do_not_part_things_that_have_nothing_else():
    frame, rng = generated("products", 300).drop(columns=["brand", "price"]), random.Random(1)
    dated = match(frame.assign(extra=[NOISE["years"](rng) for _ in frame.index]))
    assert f1(dated) > f1(match(frame)) - 0.05


@each_kind
def test_headers_that_say_nothing_change_little(kind):
    frame = generated(kind, 300)
    frame = frame.rename(columns={name: f"c{at}" for at, name in enumerate(KINDS[kind][1], 1)})
    assert f1(match(frame)) > f1(usual(kind)) - 0.05


@each_kind
def test_a_table_ten_times_as_large_changes_little(kind):
    assert f1(match(generated(kind, 3000))) > f1(usual(kind)) - 0.05


def _as_one_name(frame):
    if "company" in frame:
        return frame.rename(columns={"company": "name"})
    name = (frame.pop("first_name").fillna("") + " " + frame.pop("last_name").fillna("")).str.strip()
    return frame.assign(name=name)


@pytest.mark.parametrize(
    ("one", "other", "arranged"),
    [
        ("people", "firms", pd.DataFrame.copy),
        ("people", "firms", _as_one_name),
        ("people", "songs", pd.DataFrame.copy),
        ("firms", "products", pd.DataFrame.copy),
        ("songs", "products", pd.DataFrame.copy),
    ],
)
def test_another_kind_of_record_changes_little(one, other, arranged):
    found = match(pd.concat([arranged(generated(kind, 300)) for kind in (one, other)]))
    assert f1(found) > (f1(usual(one)) + f1(usual(other))) / 2 - 0.05


@each_kind
def test_true_information_does_no_harm(kind):
    frame, least = generated(kind, 300), f1(matches := usual(kind)) - 0.01
    assert f1(match(frame, source="source")) > least
    assert f1(match(frame, source="source", unique_in_source=True)) > least
    for count in (1, 10, 30):
        matches = matches.again(decisions=answers(matches, count), progress=False)
        assert f1(matches) > least


def _renamed_things():
    """Each duplicate keeps one word of three, and its shelf, as do no two other records."""
    rng, rows = random.Random(3), []
    for at in range(300):
        kept, shelf = word(rng, 4), f"{word(rng, 2)} {word(rng, 2)}"
        rows += [[f"r{at}{side}", f"{kept} {word(rng, 3)} {word(rng, 3)}", shelf, str(at)] for side in "ab"]
    return pd.DataFrame(rows, columns=["id", "title", "album", "entity"])


def test_it_says_when_it_finds_next_to_nothing_and_answers_then_teach_it(tmp_path):
    first = match(frame := _renamed_things())
    assert f1(first) < 0.1
    assert "nearly alike" in first.notes[0]
    taught, given = first, []
    for _ in range(4):
        given.append(answers(taught, 10))
        taught = taught.again(decisions=given[-1], progress=False)
    assert len(pd.concat(given).drop_duplicates()) == 40
    assert f1(taught) > 0.9
    pd.testing.assert_frame_equal(match(frame, decisions=pd.concat(given)).records, taught.records)
    taught.model.save(tmp_path / "model.yaml")
    assert f1(match(frame, model=tmp_path / "model.yaml")) > 0.9


def test_questions_name_their_sources_and_may_run_out():
    asked = match(generated("songs", 50), source="source").questions(3)
    assert list(asked) == ["left_source", "left_id", "right_source", "right_id"]
    assert len(asked) == 3
    assert matched(["title"], ["The Salt Orchard"]).questions().empty


def test_one_answer_joins_two_whole_groups():
    names = [
        "Larch Tools",
        "Larch Toolz",
        "Larch Tools Group",
        "Oak Hardware",
        "Oak Hardwear",
        "Oak Hardware Group",
    ]
    first = matched(["company"], *([name] for name in names))
    assert groups(first) == [[1, 2, 3], [4, 5, 6]]
    joined = first.again(decisions=pd.DataFrame({"left_id": [1], "right_id": [4], "decision": ["match"]}))
    assert groups(joined) == [[1, 2, 3, 4, 5, 6]]


def test_coordinates_tell_two_places_of_one_name_apart():
    rows = (
        ["Newport", "51.5842", "-2.9977"],
        ["Newport", "41.4901", "-71.3128"],
        ["Newport City", "51.588", "-2.998"],
    )
    for columns in (["name", "lat", "lon"], ["c1", "c2", "c3"]):
        assert groups(matched(columns, *rows)) == [[1, 3]]
