"""A learner's customer data, and which of its records are true duplicates."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from workbench.course.exercise import Exercise, Place
from workbench.demo.customers import STORIES, make_customers
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.matching.matches import Matches

_MOST_DEALS = 60
_DOUBTFUL_GROUPS = range(9, 21)


class Errors(NamedTuple):
    merged: int
    """Sets of records that hold more than one person."""
    apart: int
    """People who are in more than one set."""


class Truth:
    def __init__(self, place: Place) -> None:
        with (place.hidden / "customers_truth.csv").open(encoding="utf-8", newline="") as file:
            self._rows = {row["record_id"]: row for row in csv.DictReader(file)}

    def people(self, ids: Iterable[str]) -> list[list[str]]:
        """The records, sorted into persons."""
        by_person = defaultdict(list)
        for each in ids:
            by_person[self._rows[each]["true_entity"]].append(each)
        return list(by_person.values())

    def errors(self, parts: Iterable[Iterable[str]]) -> Errors:
        part_of = {each: at for at, part in enumerate(parts) for each in part}
        people_in = defaultdict(set)
        for each, at in part_of.items():
            people_in[at].add(self._rows[each]["true_entity"])
        return Errors(
            sum(len(people) > 1 for people in people_in.values()),
            sum(len({part_of[each] for each in person}) > 1 for person in self.people(part_of)),
        )

    def story(self, ids: Iterable[str]) -> str:
        people = self.people(ids)
        stories = {self._rows[person[0]]["story"] for person in people}
        [story, *others] = stories
        if len(people) == 1:
            return STORIES[story if story in ("name_change", "move") else "duplicate"]
        related = not others and story not in ("single", "duplicate", "name_change", "move")
        return STORIES[story] if related else "Different people who happen to look alike."


class Fates(NamedTuple):
    """What a review range makes of the groups, before anyone has reviewed."""

    reviewed: int
    to_change: int
    """Of the reviewed groups, those that hold more than one person."""
    wrongly_merged: int
    left_apart: int


def fates(matches: Matches, truth: Truth, scores: tuple[float, float] = (80, 95)) -> Fates:
    low, high = scores
    rows = matches.records
    inside = rows["match_group_number"].notna() & ~(rows["match_score"].astype(float) < low)
    groups = [group for _, group in rows[inside].groupby("match_group_number")]
    reviewed = [list(group["record_id"]) for group in groups if group["match_score"].min() <= high]
    merged = [list(group["record_id"]) for group in groups if group["match_score"].min() > high]
    grouped = {each for part in reviewed + merged for each in part}
    alone = [[each] for each in rows["record_id"] if each not in grouped]
    return Fates(
        len(reviewed),
        truth.errors(reviewed).merged,
        truth.errors(merged).merged,
        truth.errors(reviewed + merged + alone).apart,
    )


def match_customers(place: Place, kinds: Mapping[str, str] | None = None) -> Matches:
    from workbench.matching.match import match

    return match(place.data / "customers.csv", id="record_id", kinds=dict(kinds or {}), progress=False)


class CustomerExercise(Exercise, frozen=True, kw_only=True):
    def deal(self, place: Place) -> None:
        place.data.mkdir(parents=True, exist_ok=True)
        for turn in range(_MOST_DEALS):
            make_customers(f"{place.seed}/{turn}", size=60, hard_cases=4, triples=2).write(place.hidden)
            (place.hidden / "customers.csv").replace(place.data / "customers.csv")
            if self.suits(place, Truth(place)):
                return
        raise WorkbenchError(f"None of {_MOST_DEALS} tables of customers suits exercise {self.exercise}.")

    def suits(self, place: Place, truth: Truth) -> bool:
        """The review is short, and neither confirming all nor parting all does well in it."""
        found = fates(match_customers(place), truth)
        balanced = found.reviewed <= 3 * found.to_change <= 2 * found.reviewed
        return balanced and found.reviewed in _DOUBTFUL_GROUPS and not found.wrongly_merged
