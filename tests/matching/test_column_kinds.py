"""One small table for each rule that tells what a column holds."""

import random

import pandas as pd
import pytest

import workbench as wb
from tests.matching.tables import kinds, word

GIVEN = ["Anna", "Peter", "Susan", "Daniel", "Laura", "Thomas", "Helen", "Martin", "Alice", "Robert"]
VALUES = {
    "given": lambda rng: rng.choice(GIVEN),
    "surname": lambda rng: word(rng, 3),
    "person": lambda rng: f"{rng.choice(GIVEN)} {word(rng, 3)}",
    "firm": lambda rng: f"{word(rng, 3)} Logistics GmbH",
    "person or firm": lambda rng: VALUES[rng.choice(["person", "firm"])](rng),
    "work": lambda rng: " ".join(word(rng, 2) for _ in range(rng.choice([1, 3, 5]))),
    "essay": lambda rng: " ".join(word(rng, 1) for _ in range(40)),
    "note": lambda rng: VALUES["work"](rng) if rng.random() < 0.3 else None,
    "minutes": lambda rng: f"{rng.randrange(70, 180)} min",
    "rare month": lambda rng: rng.choice(["April", "May", "June"]) if rng.random() < 0.05 else None,
    "job": lambda rng: f"Head of {word(rng, 3)}",
    "town": lambda rng: word(random.Random(rng.randrange(12)), 3),
    "road": lambda rng: f"{word(rng, 2)} Road",
    "email": lambda rng: f"{word(rng, 3)}@example.org",
    "age": lambda rng: str(rng.randrange(18, 90)),
    "year": lambda rng: str(rng.randrange(1930, 2000)),
    "recent year": lambda rng: str(rng.randrange(2015, 2025)),
    "month": lambda rng: str(rng.randint(1, 12)),
    "day": lambda rng: str(rng.randint(1, 28)),
    "five digits": lambda rng: str(rng.randrange(10_000, 10_900)),
    "answer": lambda rng: rng.choice(["yes", "no"]),
    "flag": lambda rng: rng.random() < 0.5,
}
PERSON = {"first_name": "given", "last_name": "surname"}
NAMED = ["given name", "surname"]
CASES = {
    "an age": (PERSON | {"age": "age"}, [*NAMED, "age or birth year"]),
    "a year of birth": (PERSON | {"born": "year"}, [*NAMED, "age or birth year"]),
    "a recent date in parts": (
        PERSON | {"y": "recent year", "m": "month", "d": "day"},
        [*NAMED, "category", "category", "category"],
    ),
    "an account": (PERSON | {"account": "five digits"}, [*NAMED, "category"]),
    "a flag": (PERSON | {"x": "flag"}, [*NAMED, "ignore"]),
    "a consent to be phoned": (PERSON | {"phone": "answer"}, [*NAMED, "category"]),
    "a consent to be mailed": (PERSON | {"email": "answer"}, [*NAMED, "category"]),
    "a family's size": ({"name": "person", "family": "month"}, ["full name", "category"]),
    "a name beside a surname": ({"nombre": "surname", "apellidos": "surname"}, NAMED),
    "people and firms": ({"name": "person or firm", "email": "email"}, ["full name", "email"]),
    "a person's title": (PERSON | {"title": "job", "email": "email"}, [*NAMED, "long text", "email"]),
    "a contact's title": (
        {"name": "person", "title": "job", "company": "firm"},
        ["full name", "long text", "organisation"],
    ),
    "minutes": ({"c1": "work", "c2": "person", "c3": "minutes"}, ["long text", "maker", "number"]),
    "a month that is a name": ({"c1": "work", "c2": "rare month"}, ["long text", "long text"]),
    "a work and a name": ({"title": "work", "name": "person"}, ["long text", "long text"]),
    "only streets": ({"c1": "road", "c2": "age"}, ["street", "street"]),
}


def table_of(columns):
    rng = random.Random(1)
    rows = [{header: VALUES[values](rng) for header, values in columns.items()} for _ in range(300)]
    return pd.DataFrame(rows).reset_index(names="id")


@pytest.mark.parametrize(("columns", "expected"), CASES.values(), ids=CASES)
def test_a_column_is_taken_for_what_it_holds(columns, expected):
    assert kinds(wb.match(table_of(columns), id="id")) == expected


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        ({"c1": "essay", "c2": "work"}, "c2"),
        ({"c1": "note", "c2": "work"}, "c2"),
        ({"city": "surname"}, "city"),
        ({"c1": "town", "c2": "work"}, "c2"),
        ({"c1": "work", "title": "work"}, "title"),
        ({"name": "person", "title": "work"}, "title"),
        ({"c1": "work", "c2": "person"}, "c1"),
    ],
)
def test_one_column_names_the_record(columns, name):
    assert wb.match(table_of(columns), id="id").model.names == [name]
