"""What may be grouped, but never without a review."""

import random

import pandas as pd
import pytest

import workbench as wb
from tests.matching.lookalikes import FIRM, HOME, IVO, MIRA, PAIRS, PUPIL, SHOE
from tests.matching.tables import (
    CUSTOMERS,
    PERSON,
    groups,
    kinds,
    matched,
    strangers,
    sure,
    table,
    with_duplicates,
    word,
)


@pytest.mark.parametrize("case", PAIRS.values(), ids=PAIRS)
def test_two_that_may_differ_are_not_sure_and_the_evidence_says_why(case):
    matches = matched(*case)
    assert sure(matches) == []
    assert matches.explain(1, 2).reason not in (
        "The compared fields agree.",
        "What agrees outweighs what differs.",
    )


@pytest.mark.parametrize(
    "other", ["12 Station Rd.", "12 STATION", "Station Road 12", "12 Station Road, Flat 3"]
)
def test_ways_to_write_one_street_are_sure(other):
    rows = (["Ivo Tolv", street, "Hull"] for street in ("12 Station Road", other))
    assert sure(matched(["name", "street", "city"], *rows)) == [[1, 2]]


@pytest.mark.parametrize("names", [(SHOE, f"{SHOE} Pro"), ("Salted butter block", "Unsalted butter block")])
def test_variants_that_lack_their_own_partners_are_not_linked_unseen(names):
    rows = zip(["shop", "depot"], names, ["Larch"] * 2, strict=True)
    assert sure(matched(["from", "product", "brand"], *rows, source="from", unique_in_source=True)) == []


def test_part_numbers_pair_though_neither_table_repeats_one():
    names = [word(random.Random(at), 4) for at in range(12)]
    tables = {
        source: table(
            headers, *([name, f"IFS{2040 + 7 * at}"] for at, name in enumerate(names)), [SHOE, last]
        )
        for source, headers, last in [
            ("erp", ["MAKTX", "MFRPN"], "DP44-L"),
            ("list", ["Title", "Part No"], "DP44-R"),
        ]
    }
    matches = wb.match(tables, id="id", unique_in_source=True)
    assert "Part No is taken for MFRPN" in matches.notes[0]
    assert sure(matches) == [[at, at] for at in range(1, 13)]


def test_the_evidence_shows_the_values_that_met():
    matches = matched(
        ["name", "phone", "mobile"], ["Ivo Tolv", "0431 55012", None], ["Tolv Ivo", None, "043155012"]
    )
    for pair in (1, 2), (2, 1):
        same = [field for field in matches.explain(*pair).fields if field.agreement == "same"]
        assert [field.left.replace(" ", "") for field in same] == [
            field.right.replace(" ", "") for field in same
        ]
        assert len(same) == 3


def test_a_vintage_is_not_linked_unseen_to_a_wine_without_one():
    rows = [["shop", "Larch Brut Reserve", "2018"], ["depot", "Larch Brut Reserve", "NV"]]
    rows += [
        [source, f"{name} Estate", "2019"] for source in ("shop", "depot") for name in ("Oak", "Fen", "Tor")
    ]
    matches = matched(["from", "product", "year"], *rows, source="from", unique_in_source=True)
    assert [1, 2] in groups(matches)
    assert [1, 2] not in sure(matches)


def test_a_sure_pair_says_why_its_group_is_reviewed():
    matches = matched(PERSON, MIRA, [*MIRA[:5], None], [f"{MIRA[0]}a", *MIRA[1:]])
    evidence = matches.explain(1, 2)
    assert evidence.score > 95 > evidence.group_score == matches.groups["score"][0]
    assert "and 3 are in doubt. The given names" in evidence.reason


def test_sizes_and_colours_of_one_title_are_not_learnt_to_be_noise():
    shirts = [f"{word(random.Random(at), 3)} Crew Shirt" for at in range(12)]
    rows = [[shirt, colour, size] for shirt in shirts for colour in ("Olive", "Navy") for size in "SML"]
    matches = matched(["title", "colour", "size"], *rows, *([row[0].upper(), *row[1:]] for row in rows[::9]))
    assert groups(matches) == [[1 + 9 * at, 73 + at] for at in range(8)]


def test_two_conditions_that_often_meet_are_no_synonyms():
    phones = [f"{word(random.Random(at), 3)} Phone" for at in range(40)]
    others = ["Refurbished"] * 12 + ["Used"] * 2 + ["New"] * 26
    rows = [[phone, grade] for phone, other in zip(phones, others, strict=True) for grade in ("New", other)]
    assert sure(matched(["title", "grade"], *rows)) == [[at, at + 1] for at in range(29, 80, 2)]


def test_answers_may_send_a_sure_pair_to_review_but_never_part_it():
    names = [word(random.Random(at), 3) for at in range(50)]
    rows = [[f"{name}ö Bau GmbH", f"{at} {name} Road", "Kiel"] for at, name in enumerate(names)]
    others = [[f"{name}oe Bau {'GmbH' if at < 5 else 'AG'}", *rows[at][1:]] for at, name in enumerate(names)]
    matches = matched(FIRM, *rows, *others)
    assert sure(matches) == [[at, at + 50] for at in range(1, 6)]
    parted = pd.DataFrame({"left_id": range(6, 51), "right_id": range(56, 101), "decision": "unmatch"})
    taught = matches.again(decisions=parted)
    assert taught.model.weights.correction
    assert groups(taught) == sure(matches)


def test_days_of_arrival_are_not_paired_with_birth_dates():
    people = strangers(80)
    stays = ([*row[:2], f"2026-{1 + at % 12:02}-{1 + at % 28:02}"] for at, row in enumerate(people))
    tables = {"hotel": table(PERSON, *people), "site": table([*PERSON[:2], "check_in"], *stays)}
    records = wb.match(tables, id="id").records
    assert (records["birth_date"].count(), records["check_in"].count()) == (80, 80)


def test_a_remark_among_numbers_decides_nothing_and_a_header_makes_no_region_of_them():
    numbers = ["pending", "pending", *(f"7712044{at}" for at in range(10, 17)), "771204410"]
    rows = [[*row, number] for row, number in zip(strangers(10), numbers, strict=True)]
    for header in ("state_id", "family_id"):
        matches = matched([*PERSON, header], *rows, decisive=header)
        assert (kinds(matches)[-1], groups(matches)) == ("identifier", [[3, 10]])


def test_a_word_among_numbers_still_vetoes_but_decides_nothing():
    centres = ["HQ", "1000", "HQ", *(str(2000 + at) for at in range(8))]
    rows = [[*row, centre] for row, centre in zip([MIRA, *strangers(10)], centres, strict=True)]
    columns, category = [*PERSON, "centre"], {"centre": "category"}
    assert groups(matched(columns, *rows, kinds=category, veto="centre")) == []
    assert groups(matched(columns, rows[0], *rows[2:], kinds=category, decisive="centre")) == []


def test_a_watched_column_asks_for_a_review_until_it_is_ignored(tmp_path):
    columns, rows = [*FIRM, "c4"], [["Brandt GmbH", *HOME, number] for number in ("K-77120", "K-10482")]
    matches = matched(columns, *rows)
    assert (kinds(matches)[-1], groups(matches), sure(matches)) == ("watched", [[1, 2]], [])
    assert "c4 is watched" in matches.notes[0]
    matches.model.save(tmp_path / "firms.yaml")
    assert sure(matched(columns, *rows, model=tmp_path / "firms.yaml")) == []
    assert sure(matches.again(kinds={"c4": "ignore"})) == [[1, 2]]
    assert sure(matched(columns, rows[0], [*rows[1][:-1], None], ["Koch AG", *IVO[3:5], "K-5"])) == [[1, 2]]


def test_firms_in_a_table_of_people_are_judged_as_firms():
    firms = [[name, None, None, *HOME, "0431 55012"] for name in ("Brandt Logistik GmbH", "Koch Bau GmbH")]
    people = [[None, *row[:2], *row[3:]] for row in strangers(20)]
    assert sure(matched(["company", *PERSON[:2], *PERSON[3:]], *firms, *people)) == []


def _records_of(names, rest):
    """A record for each name, each with its own slip in the town."""
    return [
        [name, *rest[:2], f"{rest[2]}{letter}", rest[3]]
        for name, letter in zip(names, "abcdefg", strict=False)
    ]


def test_twins_are_seen_where_people_often_go_by_another_name():
    rng = random.Random(4)
    aliases = [(word(rng, 3), word(rng, 2)) for _ in range(25)]
    people = [[*row[1:3], row[4], str(rng.randrange(10_000, 99_999))] for row in strangers(200)]
    rows = [*_records_of(["Nora"] * 3 + ["Edda"], people[0])]
    for rest in people[1:]:
        name, alias = rng.choice(aliases)
        rows += _records_of([name] * 3 + [alias], rest)
    matches = matched(["first_name", "last_name", "birth_date", "city", "postcode"], *rows)
    assert groups(matches)[0] == [1, 2, 3, 4]
    assert sure(matches) == groups(matches)[1:]
    assert len(sure(matches)) == 199
    assert "twins" in matches.explain(1, 4).reason


def test_a_slip_in_a_given_name_is_sure_only_with_an_identifier():
    rows = [[name, *MIRA[1:]] for name in ("Daniel", "Dankel")]
    assert (groups(matches := matched(PERSON, *rows)), sure(matches)) == ([[1, 2]], [])
    assert sure(matched([*PERSON, "ssn"], *([*row, "771-20-4481"] for row in rows))) == [[1, 2]]


def test_an_identifier_shows_that_two_names_are_one_persons_in_all_their_records():
    rows = [["Eddie", *MIRA[1:], "771-20-4481"], ["Edward", *MIRA[1:], "771-20-4481"]]
    rows += [["Eddie", *MIRA[1:5], None, None]]
    assert sure(matched([*PERSON, "ssn"], *rows)) == [[1, 2, 3]]
    assert sure(matched([*PERSON, "ssn"], *rows, ["Edwin", *MIRA[1:], None])) == []


@pytest.mark.parametrize(
    "names", [["Hùng", "Hưng"], ["Jayden", "J.", "Jaylen"]], ids=["accents", "an initial"]
)
def test_a_number_that_a_family_may_share_does_not_vouch_for_twins(names):
    rows = [[name, *MIRA[1:], "771-20-4481"] for name in names]
    assert sure(matched([*PERSON, "policy_no"], *rows, kinds={"policy_no": "identifier"})) == []
    assert len(sure(matched([*PERSON, "ssn"], *rows))) == 1


def test_two_common_names_are_no_slip_of_each_other():
    others = [
        [name, *row[1:]] for name, row in zip(["Emile", "Emilie"] * 3, strangers(6, seed=3), strict=True)
    ]
    assert sure(matched(PERSON, ["Emile", *MIRA[1:]], ["Emilie", *MIRA[1:]], *others)) == []


def test_a_parent_is_seen_in_a_large_group_with_no_street():
    born = ["1951-02-11", "1951-02-11", None, None, "1983-09-27"]
    rows = [["Ivo", "Tolv", date, f"Ashby{at}", "24103"] for at, date in enumerate(born)]
    matches = matched(["first_name", "last_name", "birth_date", "city", "postcode"], *rows)
    assert not any({1, 5} <= set(group) for group in sure(matches))


def _loosely_named_firms():
    """Three records of each, and Brandt Logistics first."""
    rng = random.Random(5)
    rows = []
    for at, (*_, street, town, phone) in enumerate(strangers(120)):
        name, trade = (
            (word(rng, 3), rng.choice(["Logistics", "Dental", "Motors"])) if at else ("Brandt", "Logistics")
        )
        names = [f"{name} {trade}", f"{name} {trade} Accounts Payable", f"Harbour Trust Association {name}"]
        rows += [[each, street, town, phone] for each in names]
    return rows


@pytest.mark.parametrize(
    "neighbour", ["Brandt Dental", "Koch Logistics", "Tavemi Timber", "Brandt Logistics Holding"]
)
def test_a_neighbour_is_seen_where_firms_are_named_loosely(neighbour):
    rows = _loosely_named_firms()
    matches = matched([*FIRM, "phone"], [neighbour, *rows[0][1:]], *rows)
    assert not any(1 in group for group in sure(matches))
    assert len(groups(matches)) == 120


@pytest.mark.parametrize(
    ("sister", "email"),
    [("North", None), ("Retail Ltd", None), ("Retail", "shop@brandt-retail.example")],
    ids=["a region", "a legal form", "an email"],
)
def test_a_sister_with_one_more_word_is_seen_where_firms_are_named_loosely(sister, email):
    brandt, _, _, *others = _loosely_named_firms()
    matches = matched(
        [*FIRM, "phone", "email"],
        ["Brandt Logistics Ltd", *brandt[1:], "info@brandt.example"],
        [f"Brandt Logistics {sister}", *brandt[1:], email],
        *([*row, None] for row in others),
    )
    assert [1, 2] not in sure(matches)
    assert len(groups(matches)) == 120


def test_a_title_that_recurs_is_sure_only_with_another_maker():
    rows = [
        *(["Notes from the Editor", "Mira Tolv", year] for year in ("1996", "1996", "1999")),
        *[["Notes from the Editor", "Peter Quill", "2003"]] * 2,
    ]
    matches = matched(["title", "author", "year"], *rows)
    assert (groups(matches), sure(matches)) == ([[1, 2], [4, 5]], [[4, 5]])


def test_a_text_in_which_most_duplicates_differ_raises_no_doubt():
    rng = random.Random(8)
    works = [[f"{word(rng, 3)} of {word(rng, 3)}", f"Mira {word(rng, 3)}"] for _ in range(60)]
    rows = [[*work, f"{word(rng, 3)} {word(rng, 3)}"] for work in works * 2]
    assert len(sure(matched(["title", "author", "description"], *rows))) == 60


def test_categories_that_two_systems_name_differently_raise_no_doubt():
    rng = random.Random(6)
    shelves = [("Fiction", "Belletristik"), ("Travel", "Reise")] * 10
    titles = [f"{word(rng, 3)} {word(rng, 2)} {word(rng, 3)}" for _ in shelves]
    rows = [[title, shelf, "1994"] for title, both in zip(titles, shelves, strict=True) for shelf in both]
    matches = matched(["title", "genre", "year"], *rows)
    assert kinds(matches) == ["long text", "category", "year of issue"]
    assert len(sure(matches)) == 20


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        (["product", "size"], ["38", "40", "42"]),
        (["product", "colour"], ["red", "blue", "green"]),
        (["product", "c2"], ["S", "M", "L"]),
        (["product", "ean"], None),
        (["company", "vat"], None),
    ],
)
def test_a_table_of_nothing_but_variants_does_not_teach_that_they_are_one(columns, values):
    rng = random.Random(9)
    names = [f"{word(rng, 3)} {word(rng, 3)}" for _ in range(80)]
    rows = [
        [name, value or str(rng.randrange(10**12, 10**13))]
        for name in names
        for value in values or [None] * 3
    ]
    assert sure(matched(columns, *rows)) == []


def test_a_filler_in_a_decisive_column_decides_nothing():
    rows = [*MIRA, "000000"], [*IVO, "000000"]
    assert groups(matched([*PERSON, "code"], *rows, kinds={"code": "category"}, decisive="code")) == []


@pytest.mark.parametrize(("rule", "one", "other"), [("veto", "A+", "A-"), ("break_groups", "NA", None)])
def test_a_rule_holds_on_values_that_cleaning_would_make_equal(rule, one, other):
    assert groups(matched([*PERSON, "x"], [*MIRA, one], [*MIRA, other], **{rule: "x"})) == []


def test_a_decision_is_never_dropped_for_want_of_a_source():
    frame = table(PERSON, MIRA, MIRA, IVO).assign(id=[1, 2, 1], system=["crm", "crm", "erp"])
    decided = pd.DataFrame({"LEFT_ID": [1], "RIGHT_ID": [2], "DECISION": ["unmatch"]})
    with pytest.raises(wb.WorkbenchError, match="the id 1, which several sources have"):
        wb.match(frame, id="id", source="system", decisions=decided)
    assert (
        groups(wb.match(frame, id="id", source="system", decisions=decided.assign(LEFT_SOURCE="crm"))) == []
    )


def test_a_new_record_is_reviewed_though_the_old_master_was_taken_out():
    old = matched(PERSON, *[[*MIRA[:5], None]] * 3).records
    twin = table(PERSON, ["Edda", *MIRA[1:]]).assign(id=4)
    matches = wb.match(twin, id="id", existing=old[old["match_group_rank"] == "S"])
    assert (groups(matches), sure(matches)) == ([[2, 3, 4]], [])
    assert set(matches.records["match_group_number"]) == {1}


@pytest.mark.parametrize("other_email", ["sunflower88@example.com", "mira.tolv@example.com"])
def test_namesakes_of_one_town_with_two_emails_are_reviewed(other_email):
    name = {"first_name": "Mira", "last_name": "Tolv", "city": "Corrowby"}
    namesakes = [
        {"record_id": "X1", "email": "mira.tolv@example.org", "birth_date": "1971-03-09", **name},
        {"record_id": "X2", "email": other_email, **name},
    ]
    matches = wb.match(
        pd.concat([pd.read_csv(CUSTOMERS, dtype=str), pd.DataFrame(namesakes)]), id="record_id"
    )
    assert ["X1", "X2"] in groups(matches)
    assert ["X1", "X2"] not in sure(matches)
    assert "namesakes" in str(matches.explain("X1", "X2"))


@pytest.mark.parametrize("columns", [PERSON, PUPIL], ids=["addresses", "birth dates"])
def test_a_record_that_shares_only_a_name_and_a_town_is_reviewed_in_a_group_of_any_size(columns):
    others = with_duplicates(400, 100, seed=7)
    own = [[name, *MIRA[1:]] for name in (MIRA[0], MIRA[0] + "h", MIRA[0][0])]
    namesake = [*MIRA[:2], None, None, MIRA[4], None]
    added = table(PERSON, *own, namesake).assign(id=range(901, 905))
    matches = wb.match(pd.concat([others, added])[["id", *columns]], id="id")
    assert [901, 902, 903, 904] in groups(matches)
    assert [901, 902, 903, 904] not in sure(matches)
    assert "namesakes" in matches.explain(901, 904).reason


def test_a_full_record_links_two_that_share_only_a_name_and_a_town():
    born, housed = [*MIRA[:3], None, MIRA[4], None], [*MIRA[:2], None, *MIRA[3:]]
    assert sure(matched(PERSON, MIRA, born, housed)) == [[1, 2, 3]]
    earlier = matched(PERSON, MIRA, born)
    assert sure(wb.match(table(PERSON, housed).assign(id=3), id="id", existing=earlier)) == [[1, 2, 3]]


def test_a_father_and_a_son_with_two_emails_are_a_near_miss():
    matches = wb.match(CUSTOMERS, id="record_id")
    assert not matches.explain("S1226", "S1241").grouped
    assert {"S1226", "S1241"} in [{pair.left[1], pair.right[1]} for pair in matches.near_misses(100)]


def test_a_short_title_among_long_ones_is_reviewed():
    rng = random.Random(1)
    papers = [[" ".join(word(rng, 3) for _ in range(8)), word(rng, 4), "2002"] for _ in range(30)]
    column = ["Standards", "Mira Tolv", "2002"]
    matches = matched(["title", "author", "year"], column, column, papers[0], *papers)
    assert (groups(matches), sure(matches)) == ([[1, 2], [3, 4]], [[3, 4]])


def test_things_with_all_but_their_names_blank_are_reviewed():
    bare, full = ["Larch Freestanding Gas Range", None], [SHOE, "Waterproof, with a cork sole"]
    matches = matched(["product", "description"], bare, bare, full, full, ["Oak Desk", "Has two drawers"])
    assert (groups(matches), sure(matches)) == ([[1, 2], [3, 4]], [[3, 4]])


def test_a_relatives_name_is_not_taken_for_the_records_own():
    columns = ["mother_first_name", "mother_last_name", *PERSON]
    matches = matched(columns, ["Helen", "Marsh", *MIRA], ["Karen", "Doyle", *MIRA], ["Karen", "Doyle", *IVO])
    assert kinds(matches)[:4] == [
        *["other name"] * 2,
        "given name",
        "surname",
    ]
    assert (groups(matches), sure(matches)) == ([[1, 2]], [])


def test_a_name_left_over_by_another_order_is_not_called_missing():
    matches = matched(["name", "street", "city"], ["Baby Una Tolv", *HOME], ["Una Tolv", *HOME])
    assert matches.explain(1, 2).fields[0].verdict == "no counterpart, with the names in another order"


def test_a_padded_key_is_no_phone_and_a_feed_deletes_none_or_floats():
    rows = table(["c1", *PERSON], *([f"{at:010}", *row] for at, row in enumerate(strangers(9), 1)))
    earlier = wb.match(rows[:8], id="id")
    assert kinds(earlier)[0] == "watched"
    assert len(wb.match(rows[8:], id="id", existing=earlier, deleted=None).records) == 9
    assert len(wb.match(rows[8:], id="id", existing=earlier, deleted=pd.Series([1, 2, None])).records) == 7


def test_a_given_name_is_not_paired_with_a_relatives_name():
    people = strangers(40)
    whole = table(
        ["pupil", "mother", *PERSON[2:]], *([f"{a} {b}", f"Helen {b}", *rest] for a, b, *rest in people)
    )
    linked = wb.match({"a": whole, "b": table(PERSON, *people)}, id="id")
    assert "mother" not in " ".join(linked.notes)
    assert len(sure(linked)) == 40


def test_a_few_common_given_names_are_no_category():
    rows = [[("José", "Juan", "Carmen")[at % 3], *row[1:]] for at, row in enumerate(strangers(40))]
    assert kinds(matched([f"c{at}" for at in range(6)], *rows))[:2] == ["given name", "surname"]
