"""What counts as one value, however it is written."""

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.matching.tables import groups, matched, strangers
from workbench.matching.fields.kinds import KINDS

CASES = [
    ("given name", "Robert", "Bob", "close"),
    ("given name", "Robbie", "Robert", "close"),
    ("given name", "Robert", "R.", "weak"),
    ("given name", "Robert", "T.", "different"),
    ("given name", "Dr. Jürgen", "JURGEN", "same"),
    ("surname", "Müller", "Mueller", "close"),
    ("surname", "O'Hare", "OHARE", "same"),
    ("surname", "Иванов", "Ivanov", "same"),
    ("surname", "منصور", "Mansour", "weak"),
    ("surname", "García López", "Garcia", "close"),
    ("organisation", "Larch Tools GmbH & Co. KG", "LARCH TOOLS", "same"),
    ("organisation", "The Larch Intl. Pty Ltd", "Larch International", "same"),
    ("organisation", "株式会社青松商事", "青松商事", "same"),
    ("organisation", "Larch School No. 12", "Larch School No. 31", "weak"),
    ("street", "12 North Larch Street, Apt 4", "12 N. Larch St #4", "same"),
    ("street", "Hauptstraße 5", "Hauptstr. 5", "same"),
    ("street", "5 Larch Way", "7 Larch Way", "weak"),
    ("phone", "+44 (161) 496-0123", "0161 496 0123", "same"),
    ("phone", "(202) 555-0143 x12", "555-0143", "close"),
    ("email", "Mira <M.Tolv@Example.org>", "m.tolv@example.org", "same"),
    ("email", "mtolv@example.org", "ktolv@example.org", "different"),
    ("email", "noemail@example.org", "noemail@example.org", "missing"),
    ("website", "https://www.larch.example/", "larch.example", "same"),
    ("postcode", "sw1a 1aa", "SW1A1AA", "same"),
    ("identifier", "123-45-6780", "123456780", "same"),
    ("gender", "Female", "w", "same"),
    ("date", "25.09.1980", "1980-09-25", "same"),
    ("date", "9/25/80", "25 Sep 1980", "same"),
    ("date", "25 décembre 1980", "1980年12月25日", "same"),
    ("date", "25091980", "25091980", "same"),
    ("date", "1980-03-04", "1980-04-03", "close"),
    ("date", "29489", "1980-09-25", "same"),
    ("date", "1980", "1980-11-23", "close"),
    ("date", "1980-03-04", "1950-03-04", "weak"),
    ("age or birth year", "41", "42", "close"),
    ("category", "010", "10", "same"),
    ("number", "$1,250.00", "1250", "same"),
    ("number", "3:41", "222", "close"),
    ("number", "1,5 kg", "15 kg", "different"),
    ("long text", "Okoro, S.", "Susan Okoro", "close"),
    ("long text", "Note Book Stand", "stand, notebook", "close"),
]


@pytest.mark.parametrize(("kind", "one", "other", "agreement"), CASES)
def test_two_values_compare_as_a_reader_would(kind, one, other, agreement):
    rows = [one, "x1"], [other, "x2"], ["a1@example.org", "x3"]
    matches = matched(["value", "code"], *rows, kinds={"value": kind, "code": "identifier"})
    (field,) = (field for field in matches.explain(1, 2).fields if field.field == "value")
    assert (field.left, field.right, field.agreement) == (one, other, agreement)


def test_swapped_names_are_found_among_many():
    rows = [row[:2] for row in strangers(600)]
    matches = matched(["first_name", "last_name"], *rows, *(row[::-1] for row in rows[:60]))
    assert groups(matches)[:60] == [[at, 600 + at] for at in range(1, 61)]
    assert "another order" in str(matches.explain(1, 601))


@pytest.mark.parametrize("written", ["Berg, Anna", "Mrs Anna van der Berg", "ANNA BERG"])
def test_a_full_name_is_taken_apart(written):
    fields = matched(["full_name"], ["Anna Berg"], [written]).explain(1, 2).fields
    assert [(field.field, field.right) for field in fields] == [("given name", "anna"), ("surname", "berg")]


def test_a_column_of_surnames_first_is_read_so():
    names = ["Орлова Анна Петровна", "Белов Иван Ильич", "Дорн Ольга Львовна", "Гусев Сергей Юрьевич"]
    fields = matched(["ФИО"], *([name] for name in names)).explain(1, 2).fields
    assert [field.left for field in fields] == ["anna", "petrovna", "orlova"]


def test_a_mobile_may_be_the_other_records_home_phone():
    rows = ["Mira Tolv", "0161 496 0123", "07700 900111"], ["Mira Tolv", "07700 900111", None]
    fields = matched(["name", "phone", "mobile"], *rows).explain(1, 2).fields
    assert "same" in [field.agreement for field in fields if field.field in ("phone", "mobile")]


def test_a_switchboard_is_no_evidence_and_is_named():
    matches = matched(["name", "phone"], *([f"{row[0]} {row[1]}", "0161 496 0100"] for row in strangers(12)))
    assert groups(matches) == []
    assert "0161 496 0100" in matches.notes[0]


def test_a_model_number_tells_a_product_from_its_siblings():
    names = [
        "Larch 40cm Cordless Hedge Trimmer with Battery - HT-4020B",
        "Larch 40cm Cordless Hedge Trimmer with Battery - HT-4035B",
        "Larch HT4020B hedge trimmer, cordless, with battery",
    ]
    assert groups(matched(["product"], *([name] for name in names))) == [[1, 3]]


_TEXT = st.none() | st.text(max_size=12) | st.text("0123456789-/.,@ ax", max_size=12)


@hypothesis_settings(max_examples=60)
@given(
    st.lists(st.tuples(_TEXT, _TEXT), max_size=5),
    st.sampled_from([None, *(kind for kind in KINDS if kind not in ("date part", "coordinates"))]),
)
def test_any_text_is_matched_and_explained(rows, kind):
    rows = [["anchor", *row] for row in rows]
    kinds = {"c": "category"} | ({"a": kind} if kind else {})
    matches = matched(["c", "a", "b"], *rows, kinds=kinds)
    assert len(matches.records) == len(rows)
    assert matches.records["match_score"].dropna().between(80, 100).all()
    assert matches.evidence()["score"].between(0, 100).all()
