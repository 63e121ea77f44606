"""Small tables to match, and ways to read the result."""

import random
from datetime import date, timedelta

import pandas as pd

import workbench as wb
from workbench.bundle import bundled

CUSTOMERS = bundled("sample_data") / "customers.csv"
PERSON = ["first_name", "last_name", "birth_date", "street", "city", "phone"]
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "er", "ol")]


def table(columns, *rows):
    """The ids count from 1."""
    frame = pd.DataFrame(list(rows), columns=columns, dtype="str")
    frame.insert(0, "id", range(1, len(frame) + 1))
    return frame


def word(rng, syllables):
    return "".join(rng.choices(_SYLLABLES, k=syllables)).title()


def strangers(count, seed=0):
    """Rows of PERSON, no two of them related."""
    rng = random.Random(seed)
    given, towns = ([word(rng, 3) for _ in range(size)] for size in (800, 60))
    return [
        [
            rng.choice(given),
            word(rng, 3),
            (date(1935, 1, 1) + timedelta(rng.randrange(25_000))).isoformat(),
            f"{rng.randint(1, 200)} {word(rng, 2)} Road",
            rng.choice(towns),
            f"0{rng.randrange(10**8, 10**9)}",
        ]
        for _ in range(count)
    ]


def mistyped(row):
    return [row[0], row[1][:3] + row[1][4:], row[2], row[3].replace("Road", "Rd."), row[4].upper(), None]


def with_duplicates(count, duplicates, seed=0):
    """Strangers, and then a mistyped copy of each of the first few."""
    rows = strangers(count, seed)
    return table(PERSON, *rows, *map(mistyped, rows[:duplicates]))


def matched(columns, *rows, **options):
    return wb.match(table(columns, *rows), id="id", **options)


def groups(matches, above=0):
    """The ids of each group whose score lies above this one, in order."""
    grouped = matches.records.dropna(subset="match_group_number").groupby("match_group_number")
    return sorted(sorted(rows[matches.id]) for _, rows in grouped if rows["match_score"].min() > above)


def sure(matches):
    return groups(matches, above=95)


def kinds(matches):
    return list(matches.columns["kind"])
