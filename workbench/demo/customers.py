"""Customers as three systems recorded them, and the truth about who is who."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from workbench.demo import names
from workbench.demo.orders import write_csv
from workbench.errors import WorkbenchError

SOURCES = ("crm", "shop", "billing")
STORIES = {
    "single": "One person with one record.",
    "duplicate": "One person in two or three systems, with typos, nicknames and gaps.",
    "name_change": "One person who took a new surname; the birth date and the phone stayed.",
    "move": "One person who moved house; the birth date and the email address stayed.",
    "twins": "Twins: one surname, birth date and home, but two first names.",
    "father_and_son": "A father and a son of one name at one address, born decades apart.",
    "flatmates": "Flatmates, who share an address and a landline and nothing else.",
    "namesakes": "Strangers of one name in one town.",
    "placeholder": "Strangers whose records share made-up values such as n/a and 1900-01-01.",
}
_SIZES = range(50, 2001)


class Customer(NamedTuple):
    record_id: str
    source: str
    first_name: str
    last_name: str
    birth_date: str
    email: str
    phone: str
    street: str
    city: str
    postcode: str
    updated: date


class Truth(NamedTuple):
    record_id: str
    true_entity: int
    story: str


@dataclass(frozen=True)
class Customers:
    """`truth` has a row for each record. Never give it to a matcher."""

    records: tuple[Customer, ...]
    truth: tuple[Truth, ...]

    def write(self, folder: Path) -> None:
        write_csv(folder / "customers.csv", Customer._fields, self.records)
        write_csv(folder / "customers_truth.csv", Truth._fields, self.truth)


class _Home(NamedTuple):
    street: str
    city: str
    postcode: str


@dataclass(frozen=True)
class _Person:
    first: str
    last: str
    born: date
    email: str
    phone: str
    home: _Home


# The people of one story; each is the list of states in which the systems saw them.
_Cast = list[list[_Person]]


def make_customers(seed: int | str, size: int = 300, hard_cases: int = 6, triples: int = 0) -> Customers:
    """`size` ordinary people, a third with several records, and `hard_cases` of each other story.

    In `triples` of the pairs of twins, one twin has two records.
    """
    if size not in _SIZES or not 0 <= hard_cases <= 100:
        raise WorkbenchError(f"Ask for {_SIZES[0]} to {_SIZES[-1]:,} people and 0 to 100 hard cases.")
    random = Random(f"{seed}/customers")
    town, entities = _Town(random), count(1)
    amounts = dict.fromkeys(STORIES, hard_cases) | {"single": size - size // 3, "duplicate": size // 3}
    drafts = [
        (record, entity, story)
        for story, amount in amounts.items()
        for case in range(amount)
        for states, entity in zip(town.cast(story, triple=case < triples), entities, strict=False)
        for record in _records(states, story, random)
    ]
    # Neither the order nor the ids may give the truth away.
    random.shuffle(drafts)
    drafts.sort(key=lambda draft: SOURCES.index(draft[0].source))
    records = tuple(
        record._replace(record_id=f"{record.source[0].upper()}{1001 + at}")
        for at, (record, _, _) in enumerate(drafts)
    )
    truth = (Truth(record.record_id, *draft[1:]) for record, draft in zip(records, drafts, strict=True))
    return Customers(records, tuple(truth))


class _Town:
    """Invents people. No two share a full name, a phone or an email address unless their story says so."""

    def __init__(self, random: Random) -> None:
        self._random = random
        phones = [f"{start}{end:03}" for start in names.PHONE_RANGES for end in range(1000)]
        self._phones = iter(random.sample(phones, len(phones)))
        self._names: set[tuple[str, str]] = set()
        self._emails: set[str] = set()

    def cast(self, story: str, triple: bool) -> _Cast:
        random = self._random
        pool = {"father_and_son": names.MEN, "name_change": names.WOMEN}.get(story)
        one = self._person(pool or random.choice([names.WOMEN, names.MEN]))
        match story:
            case "duplicate":
                return [[one] * random.choice([2, 2, 2, 3])]
            case "name_change":
                last = random.choice([name for name in names.SURNAMES if name != one.last])
                return [[one, replace(one, last=last, email=self._email(one.first, last))]]
            case "move":
                return [[one, replace(one, home=self._home(), phone=next(self._phones))]]
            case "twins":
                twin = self._person(names.MEN + names.WOMEN, last=one.last)
                return [[one] * (1 + triple), [replace(twin, born=one.born, home=one.home, phone=one.phone)]]
            case "father_and_son":
                father = replace(one, born=self._birthday(1945, 1965))
                born = self._birthday(father.born.year + 24, father.born.year + 36)
                return [[father], [replace(father, born=born, email=self._email(one.first, one.last))]]
            case "flatmates":
                mate = self._person(names.MEN + names.WOMEN)
                return [[one], [replace(mate, home=one.home, phone=one.phone)]]
            case "namesakes":
                other = replace(one, born=self._birthday(1945, 2004), home=self._home(one.home.city))
                return [
                    [one],
                    [replace(other, email=self._email(one.first, one.last), phone=next(self._phones))],
                ]
            case "placeholder":
                return [[one], [self._person(names.WOMEN)], [self._person(names.MEN)]]
        return [[one]]

    def _person(self, pool: tuple[str, ...], last: str | None = None) -> _Person:
        while True:
            name = self._random.choice(pool).partition(":")[0], last or self._random.choice(names.SURNAMES)
            if name not in self._names:
                self._names.add(name)
                born = self._birthday(1945, 2004)
                return _Person(*name, born, self._email(*name), next(self._phones), self._home())

    def _birthday(self, earliest: int, latest: int) -> date:
        return date(self._random.randint(earliest, latest), 1, 1) + timedelta(self._random.randrange(365))

    def _email(self, first: str, last: str) -> str:
        first, last = (re.sub("[^a-z]", "", _unaccented(name).lower()) for name in (first, last))
        while True:
            number = self._random.randint(2, 99)
            local = self._random.choice([f"{first}.{last}", f"{first[0]}{last}", f"{first}{last[0]}{number}"])
            email = f"{local}@{self._random.choice(names.MAIL_DOMAINS)}"
            if email not in self._emails:
                self._emails.add(email)
                return email

    def _home(self, city: str | None = None) -> _Home:
        random = self._random
        city = city or random.choice(list(names.TOWNS))
        road = f"{random.choice(names.STREETS)} {random.choice(list(names.STREET_KINDS))}"
        letters = "".join(random.choices("ABDEFGHJLNPRSTUWXYZ", k=2))
        postcode = f"{names.TOWNS[city]}{random.randint(1, 9)} {random.randint(1, 9)}{letters}"
        return _Home(f"{random.randint(1, 140)} {road}", city, postcode)


def _records(states: list[_Person], story: str, random: Random) -> Iterator[Customer]:
    """A later state has a later date, so that the newest value is the right one."""
    days = sorted(random.sample(range(1000), len(states)))
    for at, (person, source) in enumerate(zip(states, random.sample(SOURCES, len(states)), strict=True)):
        updated = date(2023, 6, 1) + timedelta(days[at])
        record = Customer(
            "",
            source,
            person.first,
            person.last,
            str(person.born),
            person.email,
            person.phone,
            *person.home,
            updated,
        )
        if story == "placeholder":
            email = random.choice(["n/a", "none@example.org"])
            yield record._replace(birth_date="1900-01-01", email=email, phone="000000")
            continue
        # The hard stories keep every clue, so that a careful reviewer can always tell.
        slips = {
            "duplicate": random.randint(1, 4) if at else random.randint(0, 1),
            "single": random.randint(0, 1),
        }
        for slip in random.sample(_SLIPS, slips.get(story, 0)):
            record = slip(record, random)
        yield _house_style(record)


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFKD", text.replace("ø", "o")).encode("ascii", "ignore").decode()


def _typo(text: str, random: Random) -> str:
    """Drops, doubles or swaps a letter, never the first."""
    places = [at for at in range(1, len(text) - 1) if text[at - 1 : at + 2].isalpha()]
    if not places:
        return text
    at = random.choice(places)
    middle = random.choice([text[at + 1], text[at] * 2 + text[at + 1], text[at + 1] + text[at]])
    return text[:at] + middle + text[at + 2 :]


def _short_name(record: Customer, random: Random) -> Customer:
    return record._replace(first_name=names.NICKNAMES.get(record.first_name, record.first_name[0] + "."))


_SLIPS: tuple[Callable[[Customer, Random], Customer], ...] = (
    _short_name,
    lambda record, random: record._replace(first_name=_typo(record.first_name, random)),
    lambda record, random: record._replace(last_name=_typo(record.last_name, random)),
    lambda record, random: record._replace(street=_typo(record.street, random)),
    lambda record, _: record._replace(email=""),
    lambda record, _: record._replace(phone=""),
    lambda record, _: record._replace(birth_date=""),
    lambda record, _: record._replace(postcode=""),
)


def _house_style(record: Customer) -> Customer:
    if record.source == "shop":
        return record._replace(phone=record.phone and "+44" + record.phone[1:].replace(" ", ""))
    if record.source == "billing":
        road, _, kind = record.street.rpartition(" ")
        return record._replace(
            first_name=_unaccented(record.first_name).upper(),
            last_name=_unaccented(record.last_name).upper(),
            street=f"{road} {names.STREET_KINDS.get(kind, kind)}".upper(),
            city=record.city.upper(),
        )
    return record
