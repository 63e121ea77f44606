"""What looks alike and is not the same: sister companies, sizes, volumes and editions."""

import json
import random

import pytest

from tests.matching.tables import PERSON, groups, kinds, matched, strangers, sure, word
from workbench.errors import WorkbenchError

BOOK = ["title", "author", "year"]
SHELF = [
    ["The Salt Orchard", "Mira Tolv", "1994"],
    ["Winter at Harrow Bridge", "Peter Quill", "2003"],
    ["A Grammar of Tides", "Susan Okoro", "1987"],
]


@pytest.mark.parametrize(
    "other",
    [
        ["The Salt Orchard, Vol. 2", "Mira Tolv", "1994"],
        ["The Salt Orchard II", "Mira Tolv", None],
        ["The Salt Orchard", "Daniel Weiss", None],
        ["The Salt Orchard", "Mira Tolv", "2011"],
    ],
)
def test_another_volume_author_or_edition_is_a_near_miss(other):
    matches = matched(BOOK, *SHELF, other, ["GRAMMAR OF TIDES", "Okoro, S.", "(1987)"])
    assert sure(matches) == groups(matches) == [[3, 5]]
    assert [(miss.left[1], miss.right[1]) for miss in matches.near_misses()] == [("1", "4")]


@pytest.mark.parametrize("columns", [["c1", "c2", "c3"], ["name", "artist_name", "released"]])
def test_works_are_known_without_a_column_called_title(columns):
    assert kinds(matched(columns, *SHELF, SHELF[0])) == ["long text", "maker", "year of issue"]


def test_sizes_and_finishes_of_one_part_stay_apart():
    parts = [
        [f"Zylinderschraube DIN 912 M{width}x{length} {finish}"]
        for width in (8, 10)
        for length in (10, 20, 25)
        for finish in ("verzinkt", "Messing")
    ]
    matches = matched(["MAKTX"], *parts, ["Zylinderschr. DIN 912 verzinkt M8 x 10"])
    assert groups(matches) == [[1, 13]]


@pytest.mark.parametrize(
    "other", ["Brandt Logistik GmbH & Co. KG", "Brandt Logistik Holding GmbH", "Kantine am Hafen"]
)
def test_another_firm_at_one_address_and_phone_is_never_merged_unseen(other):
    home, away = ["Hafenweg 4", "24103", "Kiel", "0431 55012"], ["28195", "Bremen", "0421 77340"]
    matches = matched(
        ["NAME1", "STRAS", "PSTLZ", "ORT01", "TELF1", "ERNAM"],
        ["Brandt Logistik GmbH", *home, "BATCH"],
        [other, *home, "BATCH"],
        ["Jürgens Druck AG", "Lindenstraße 12", *away, "BATCH"],
        ["JUERGENS DRUCK", "Lindenstr.12", *away, "WEBERA"],
    )
    assert sure(matches) == [[3, 4]]
    assert "ERNAM" not in matches.identifying


@pytest.mark.parametrize(
    ("line", "street", "postcode", "town"),
    [
        ("Hauptstr. 5 80331 München, Germany", "Hauptstr. 5", "80331", "München"),
        ("Kerkstraat 1, 1234 AB Utrecht", "Kerkstraat 1", "1234 AB", "Utrecht"),
        ("12 Main St, Apt 4, Boston, MA 02110", "12 Main St, Apt 4", "02110", "Boston"),
        ("Unit 7B, 3 Larch Way, Leeds, Yorkshire, LS1 4AB, UK", "Unit 7B, 3 Larch Way", "LS1 4AB", "Leeds"),
        ("1200 Main St, New York, NY", "1200 Main St", None, "New York"),
        ("東京都新宿区東山2丁目15番13号", "東山2丁目15番13号", None, "新宿区"),
        ("Suite 200, 1200 Main Street", None, None, None),
        ("12, rue de la Paix", None, None, None),
    ],
)
def test_an_address_on_one_line_is_taken_apart(line, street, postcode, town):
    matches = matched(["name", "address"], ["Mira Tolv", line], ["Mira Tolv", line])
    found = {field.field: field.left for field in matches.explain(1, 2).fields}
    assert [found.get(f"{part} in address") for part in ("street", "postcode", "city")] == [
        street,
        postcode,
        town,
    ]


def test_japanese_block_numbers_keep_their_order():
    lines = ["福岡市大手町5丁目10番7号", "福岡市大手町５－１０－７", "福岡市大手町5-7-10"]
    matches = matched(["会社名", "住所"], *(["青松商事", line] for line in lines))
    streets = [next(f for f in matches.explain(1, other).fields if "street" in f.field) for other in (2, 3)]
    assert [street.agreement for street in streets] == ["same", "weak"]


def test_siblings_share_both_spanish_surnames():
    names = [
        "Raúl García Ruiz",
        "Dolores García Ruiz",
        "Ana Ruiz García",
        "Luis Gil García",
        "RUIZ GIL, Inés",
    ]
    homes = ["Calle Mayor 8"] * 2 + ["Calle Real 3", "Plaza Nueva 1", "Calle del Sol 9"]
    assert groups(matched(["cliente", "domicilio"], *zip(names, homes, strict=True))) == []


def test_a_mistyped_name_still_meets_its_nickname():
    rest = ["Tolv", "1980-03-04", "3 Larch Way", "Ashby", "0151 555 0134"]
    rows = [[name, *rest] for name in ("ABIGAIL", "Abiggail", "Abby")]
    assert groups(matched(PERSON, *rows, *strangers(30))) == [[1, 2, 3]]


def test_the_evidence_holds_any_text_as_it_was_written():
    name = 'The "Salt"\tOrchard \\ 青'
    (fields,) = matched(["title"], [name], [name]).evidence()["fields"]
    assert [(field["left"], field["right"]) for field in json.loads(fields)] == [(name, name)]


def test_a_model_number_is_sure_only_when_whole():
    names = [
        "Bosch GX-123 Cordless Drill",
        "Cordless drill by Bosch (GX123), 18 V",
        "Bosch GX-1234 Cordless Drill",
    ]
    names += ["Sony DSC-W170 Camera", "Sony DSC-W170R Camera"]
    assert sure(matched(["product"], *([name] for name in names))) == [[1, 2]]


def test_a_likeness_that_many_others_have_says_less():
    rng = random.Random(2)
    others = [[f"{word(rng, 3)} {word(rng, 3)}"] for _ in range(3000)]
    series = "Harrow Bridge Piano Collection Deluxe Edition"
    titles = [[f"{series} {word(rng, 2)} {word(rng, 2)}"] for _ in range(5)]
    two, five = (matched(["title"], *some, *others).explain(1, 2) for some in (titles[:2], titles))
    assert (two.grouped, five.grouped) == (True, False)


def test_a_firms_many_departments_do_not_count_against_each_other():
    parts = ["Accounts Payable", "Goods Inward", "Leeds Depot", "Head Office", "Export Sales"]
    rng = random.Random(3)
    firms = [f"{word(rng, 4)} {word(rng, 4)} Timber Ltd" for _ in range(20)]
    found = groups(matched(["company"], *([f"{part}, {firm}"] for firm in firms for part in parts)))
    assert found == [list(range(at, at + 5)) for at in range(1, 101, 5)]


def test_a_second_name_line_does_not_join_two_firms():
    rows = [[name, "Einkauf Nord", "Hafenweg 4", "Kiel"] for name in ("Brandt GmbH", "Koch Bau GmbH")]
    matches = matched(["NAME1", "NAME2", "STRAS", "ORT01"], *rows)
    assert kinds(matches)[:2] == ["organisation", "long text"]
    assert sure(matches) == []


def test_options_of_the_wrong_type_are_refused():
    for options, words in {"veto": "Name a column", "model": "path of a saved model"}.items():
        with pytest.raises(WorkbenchError, match=words):
            matched(BOOK, *SHELF, **{options: 5})
