"""What each column is taken for."""

import random

import pandas as pd
import pytest

import workbench as wb
from tests.matching.tables import (
    CUSTOMERS,
    PERSON,
    groups,
    kinds,
    matched,
    strangers,
    table,
    with_duplicates,
    word,
)

EXPECTED = ["given name", "surname", "date", "email", "phone", "street", "city", "postcode", "ignore"]


@pytest.mark.parametrize(
    "headers",
    [
        "first_name last_name birth_date email phone street city postcode updated",
        "Vorname Name Geb.-Datum E-Mail Telefon Straße Ort PLZ Stand",
        "prénom nom né_le courriel tél adresse ville CP maj",
        "nombre apellidos f_nac correo tfno domicilio localidad cp alta",
        "Имя Фамилия Родился Почта Телефон Адрес Город Индекс Дата",
        "名 姓 生年月日 メール 電話 住所 市区町村 郵便番号 更新",
        "c1 c2 c3 c4 c5 c6 c7 c8 c9",
    ],
)
def test_columns_are_known_under_any_names(headers):
    frame = (
        pd.read_csv(CUSTOMERS, dtype=str).drop(columns="source").set_axis(["id", *headers.split()], axis=1)
    )
    assert kinds(wb.match(frame, id="id")) == EXPECTED


def test_amounts_load_dates_and_serial_numbers_are_left_out():
    frame = with_duplicates(60, 5)
    frame = frame.assign(
        x=[f"{at * 7.31:.2f}" for at in frame.index],
        y=pd.Timestamp("2026-03-01 04:05"),
        z=[f"K{at:06}" for at in frame.index],
        active=True,
    )
    matches = wb.match(frame, id="id")
    assert matches.identifying == PERSON
    assert matches.columns["reason"].iloc[-4] == "an amount"


def test_a_wide_table_is_matched_by_the_columns_that_matter():
    rng = random.Random(2)
    noise = pd.DataFrame({f"x{at}": rng.choices(["red", "green", "blue"], k=310) for at in range(130)})
    matches = wb.match(with_duplicates(300, 10).join(noise), id="id")
    assert groups(matches) == [[at, 300 + at] for at in range(1, 11)]
    assert matches.identifying == [*PERSON, *noise.columns[:6]]


def test_a_date_in_three_columns_is_one_field():
    rows = [[*row[:2], *(str(int(part)) for part in row[2].split("-")[::-1])] for row in strangers(50)]
    matches = matched(["first", "last", "d", "m", "y"], *rows, rows[0])
    assert kinds(matches)[2:] == ["date part"] * 3
    assert matches.explain(1, 51).fields[2].field == "d + m + y"
    assert groups(matches) == [[1, 51]]


def test_a_code_that_strangers_share_is_no_identifier():
    frame = table(PERSON, *strangers(300)).assign(ref=[f"BR{at % 100 * 7919:07}" for at in range(300)])
    matches = wb.match(frame, id="id")
    assert matches.model.kinds["ref"] != "identifier"
    assert groups(matches) == []


def test_the_songs_of_one_singer_stay_apart():
    rng = random.Random(1)
    singers = [f"Anna {word(rng, 2)}" for _ in range(40)]
    rows = [[rng.choice(singers), f"{word(rng, 2)} {word(rng, 3)} {word(rng, 2)}"] for _ in range(80)]
    matches = matched(["performer", "title"], *rows, [rows[0][0], rows[0][1].upper()[:-1]])
    assert groups(matches) == [[1, 81]]


def test_columns_that_repeat_a_name_count_once():
    frame = with_duplicates(80, 10)
    both = frame.assign(full_name=frame["first_name"] + " " + frame["last_name"])
    assert wb.match(both, id="id").explain(1, 81).end == wb.match(frame, id="id").explain(1, 81).end


def test_kinds_can_be_overruled_afterwards():
    apart = pd.DataFrame({"left_id": [1], "right_id": [41], "decision": ["unmatch"]})
    first = wb.match(with_duplicates(40, 2), id="id", kinds={"city": "ignore"}, decisions=apart)
    second = first.again(kinds={"PHONE": "identifier"})
    assert kinds(second)[-2:] == ["ignore", "identifier"]
    assert second.columns["reason"].iloc[-1] == "as you set it"
    assert groups(second) == [[2, 42]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "idd"}, "Did you mean id"),
        ({"id": "city"}, "occurs twice in the column city"),
        ({"id": "phone"}, "phone is empty in 2 rows"),
        ({"kinds": {"city": "citty"}}, "Did you mean city"),
        ({"kinds": ["city"]}, "a kind for each column"),
        ({"kinds": {"city": "date part"}}, "needs three columns"),
        ({"kinds": dict.fromkeys(PERSON, "ignore")}, "No column of the table says who"),
        ({"veto": "town"}, "No column town"),
        ({"unique_in_source": True}, "needs source="),
        ({"model": "nowhere.yaml"}, "Cannot read the match model"),
        ({"existing": table(PERSON)}, "no column match_group_number"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.match(with_duplicates(80, 2), **{"id": "id"} | options)
