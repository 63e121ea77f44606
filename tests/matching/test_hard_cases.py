"""Inputs that other matchers get wrong."""

import unicodedata

import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb
from tests.matching.tables import (
    CUSTOMERS,
    PERSON,
    groups,
    matched,
    mistyped,
    strangers,
    sure,
    table,
    with_duplicates,
)

HOME = ["3 Larch Way", "Ashby", "0161 496 0123"]
crowds = pytest.mark.parametrize("crowd", [0, 400])


@pytest.mark.parametrize("column", PERSON)
def test_a_value_in_nearly_every_row_adds_few_pairs(column):
    frame = with_duplicates(49_990, 10) if column == "phone" else with_duplicates(4990, 10)
    frame.loc[frame.index % 25 > 1, column] = frame[column][0]
    frame.iloc[-10:, 1:] = [mistyped(list(row)) for row in frame.iloc[:10, 1:].to_numpy()]
    matches = wb.match(frame, id="id")
    assert matches.pairs_compared < 20 * len(frame)
    assert all([at + 1, len(frame) - 9 + at] in groups(matches) for at in range(10))
    assert len(sure(matches)) <= 10


@pytest.mark.parametrize(
    ("column", "placeholder"),
    [
        ("street", ""),
        ("street", "n/a"),
        ("phone", "000000"),
        ("birth_date", "1900-01-01"),
        ("city", "Unknown"),
    ],
)
def test_a_shared_placeholder_is_no_evidence(column, placeholder):
    frame = table(PERSON, *strangers(6))
    frame.loc[:1, column] = placeholder
    frame.loc[1, "last_name"] = frame["last_name"][0]
    matches = wb.match(frame, id="id")
    assert groups(matches) == []
    assert [field.weight for field in matches.explain(1, 2).fields if field.field == column] in ([], [0])


@crowds
def test_an_initial_that_fits_two_people_goes_to_review(crowd):
    family = [
        ["Mira", "Tolv", "1980-03-04", None, None, HOME[2]],
        ["M.", "Tolv", None, None, None, HOME[2]],
        ["Milo", "Tolv", "1955-10-21", None, None, HOME[2]],
    ]
    matches = matched(PERSON, *family, *strangers(crowd))
    assert groups(matches) in ([[1, 2]], [[2, 3]])
    assert sure(matches) == []
    (missed,) = matches.near_misses(1)
    assert ("", "2") in (missed.left, missed.right)
    assert not missed.grouped


def test_an_initial_goes_to_review_however_many_records_one_side_has():
    miras = [[name, "Tolv", "1980-03-04", *HOME] for name in ("Mira", "Mirra", "Myra", "Mira Jo")]
    matches = matched(PERSON, *miras, ["M.", "Tolv", None, *HOME], ["Milo", "Tolv", "1955-10-21", *HOME])
    assert not matches.explain(1, 6).grouped
    assert not any(5 in group for group in sure(matches))


RELATIVES = {
    "twins": (["Nora", "Tolv", "1990-05-06"], ["Edda", "Tolv", "1990-05-06"]),
    "twins named alike": (["Daniel", "Tolv", "1990-05-06"], ["Daniela", "Tolv", "1990-05-06"]),
    "father and son": (["Ivo", "Tolv", "1951-02-11"], ["Ivo", "Tolv", "1983-09-27"]),
    "father and son of one birthday": (["Ivo", "Tolv", "1951-02-11"], ["Ivo", "Tolv", "1981-02-11"]),
    "senior and junior": (["Ivo", "Tolv Sr.", None], ["Ivo", "Tolv Jr.", None]),
    "only a junior": (["Ivo", "Tolv", None], ["Ivo", "Tolv Jr.", None]),
    "flatmates": (["Nora", "Tolv", "1990-05-06"], ["Pia", "Renk", "1991-12-01"]),
    "undated spouses": (["Nora", "Tolv", None], ["Ivo", "Tolv", None]),
}


@crowds
@pytest.mark.parametrize("pair", RELATIVES.values(), ids=RELATIVES)
def test_people_of_one_home_never_merge_unseen(pair, crowd):
    others = strangers(crowd)
    matches = matched(PERSON, *(person + HOME for person in pair), *others, *map(mistyped, others[:80]))
    assert not any(1 in group for group in sure(matches))
    assert len(sure(matches)) == min(crowd, 80)


@pytest.mark.parametrize("number", ["771-20-4482", "771-20-4491"])
def test_twins_with_neighbouring_numbers_never_merge_unseen(number):
    twins = (
        ["Nora", "Tolv", "1990-05-06", *HOME, "771-20-4481"],
        ["Edda", "Tolv", "1990-05-06", *HOME, number],
    )
    assert sure(matched([*PERSON, "ssn"], *twins)) == []


def test_a_record_between_twins_does_not_merge_them_unseen():
    names = ["Nora", "Nora", "Norra", "N.", "Nils", "Nills"]
    matches = matched(PERSON, *([name, "Tolv", "1990-05-06", *HOME] for name in names))
    assert not any({1, 5} <= set(group) for group in sure(matches))


@pytest.mark.parametrize("name", [None, "Mira Tolv"])
def test_units_of_one_building_differ(name):
    addresses = ["Unit 7B, 3 Larch Way", "Unit 7D, 3 Larch Way", "7b, 3 Larch Way"]
    assert groups(matched(["name", "address"], *([name, address] for address in addresses))) == [[1, 3]]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["青松商事", "青松商事", "白鶴物産"], [[1, 2]]),
        (["Ива Лорен", "Лорен Ива", "Олег Дорн"], [[1, 2]]),
        (["Café", unicodedata.normalize("NFD", "Café"), "Cafe", "Bistro"], [[1, 2, 3]]),
    ],
)
def test_scripts_and_accents_match_as_a_reader_would(names, expected):
    matches = matched(["name"], *([name] for name in names))
    assert groups(matches) == expected
    assert list(matches.records["name"]) == names


def test_identical_rows_make_one_group():
    matches = matched(PERSON, *strangers(1) * 500)
    assert sure(matches) == [list(range(1, 501))]
    assert matches.pairs_compared == 0


@pytest.mark.parametrize("count", [0, 1, 5])
def test_unrelated_rows_make_no_group(count):
    matches = matched(PERSON, *strangers(count))
    assert len(matches.records) == count
    assert groups(matches) == []
    assert matches.groups.empty
    assert matches.evidence().empty


@pytest.mark.parametrize(("count", "pairs"), [(5, 1), (95, 5), (99_995, 5)])
def test_a_few_clear_pairs_are_found_in_a_table_of_any_size(count, pairs):
    matches = wb.match(with_duplicates(count, pairs), id="id")
    assert groups(matches) == sure(matches) == [[at, count + at] for at in range(1, pairs + 1)]


def test_order_and_threads_change_nothing():
    frame = pd.read_csv(CUSTOMERS, dtype=str)
    frame = pd.concat([frame, with_duplicates(6000, 1500).rename(columns={"id": "record_id"}).astype("str")])
    threads, results = pa.cpu_count(), []
    try:
        for count in (1, 2):
            pa.set_cpu_count(count)
            found = wb.match(frame.sample(frac=1, random_state=count), id="record_id").records
            results.append(found.sort_values("record_id", ignore_index=True))
    finally:
        pa.set_cpu_count(threads)
    pd.testing.assert_frame_equal(*results)


def test_an_entity_keeps_its_id_when_a_lower_id_joins(ws):
    mira = ["Mira", "Tolv", "1980-03-04", *HOME]
    review = ws.add_review("customers", reviewers=["ana"])
    for ids in ([20, 30], [10, 20, 30]):
        review.publish(wb.match(table(PERSON, *[mira] * len(ids)).assign(id=ids), id="id"))
        review.collect()
    released = review.released()
    assert len(released) == 5
    assert released["entity_id"].nunique() == 1
