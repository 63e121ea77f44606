"""What a caution is, and the questions that it asks about pairs."""

from enum import Flag, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from workbench.matching.arrays import Flags, Ints
from workbench.matching.fields.codes import Email
from workbench.matching.fields.comparator import Agreement
from workbench.matching.fields.field import Field
from workbench.matching.fields.headers import names_own_number
from workbench.matching.fields.kinds import Role
from workbench.matching.fields.strings import objects
from workbench.matching.pairs.comparison_vectors import Compared
from workbench.matching.pairs.match_weights import Scorer

CHECKED, REVIEW, UNLIKELY, APART = 0.999, 0.85, 0.3, 0.25
"""Ceilings on a pair's probability. Below a half, only other records can bring the two into one group."""


class Excuse(Flag):
    """What keeps a cautioned pair from sending its group to review."""

    NONE = 0
    OTHER_RECORDS = auto()
    """Both records have better partners, or the group is large."""
    LINKS = auto()
    """Pairs without this caution lead from one record to the other."""
    NAME_LINKS = auto()
    """Likewise, but only pairs that share an identifier or a given name."""
    HABIT = auto()
    """Many of the table's groups have such pairs, with no other excuse."""
    ALIASES = auto()
    """The table shows that the two given names can be one person's."""


class Caution(NamedTuple):
    words: str
    ceiling: float
    """The highest probability that such a pair may have."""
    pairs: Flags
    excuse: Excuse = Excuse.NONE


class Signs:
    def __init__(self, scorer: Scorer, compared: Compared) -> None:
        self.scorer, self.compared = scorer, compared
        self._answers: dict[tuple[object, ...], Flags] = {}

    def among(self, chosen: Flags) -> "Signs":
        return Signs(self.scorer, self.compared.take(np.flatnonzero(chosen)))

    def fields(self, *roles: Role) -> list[tuple[Field, Ints]]:
        """The fields of these roles, each with its pairs' levels."""
        every = zip(self.scorer.fields, self.compared.levels, strict=True)
        return [(field, levels) for field, levels in every if field.role in roles]

    def codes(self, field: Field) -> Ints:
        """A row for each side."""
        return np.stack([field.codes[self.compared.left], field.codes[self.compared.right]])

    def values(self, field: Field, chosen: Flags) -> list[Any]:
        """Of each side, as they were cleaned. Both must have one."""
        sides = (self.compared.left[chosen], self.compared.right[chosen])
        return [objects(field.values, field.codes[side]) for side in sides]

    def one_blank(self, field: Field) -> Flags:
        return np.asarray(np.not_equal(*(self.codes(field) < 0)))

    def has(self, role: Role, *wanted: Agreement | int) -> Flags:
        """The pairs in which a field of this role has one of these levels or kinds of agreement."""
        if (question := (role, *wanted)) not in self._answers:
            found = self._answers[question] = np.zeros(len(self.compared.left), bool)
            for field, levels in self.fields(role):
                for number, level in enumerate(field.comparator.LEVELS):
                    if number in wanted or level.agreement in wanted:
                        found |= levels == number
            found.flags.writeable = False
        return self._answers[question]

    def lacks(self, role: Role) -> Flags:
        """The table has such a field, and one record or both leave it blank."""
        return ~self.has(role, "same", "close", "weak", "different") & self.knows(role)

    def conflict(self, role: Role, *wanted: Agreement | int) -> Flags:
        """As `has`, where no other field of the role agrees."""
        return self.has(role, *wanted) & ~self.has(role, "same", "close")

    def any_agrees(self, *roles: Role) -> Flags:
        return np.asarray(np.logical_or.reduce([self.has(role, "same", "close", "weak") for role in roles]))

    def knows(self, *roles: Role) -> bool:
        return not self.scorer.places.keys().isdisjoint(roles)

    @cached_property
    def proven(self) -> Flags:
        """Some number agrees, though it may be a family's."""
        return self.has("identifier", "same", "close")

    @cached_property
    def identified(self) -> Flags:
        """A number agrees that is this person's alone."""
        places = self.scorer.places.get("identifier", [])
        own = [at for at in places if names_own_number(self.scorer.fields[at].name)]
        return np.asarray((self.compared.levels[own] == 0).any(axis=0))

    @cached_property
    def personal(self) -> Flags:
        """Something agrees that a couple does not share, as it may an email."""
        return self.identified | self.has("birth", "same", "close")

    @cached_property
    def mailed(self) -> Flags:
        """An email agrees that is no whole office's."""
        found = np.zeros(len(self.compared.left), bool)
        for field, levels in self.fields("email"):
            assert isinstance(field.comparator, Email)
            shared = field.comparator.of_offices[field.codes[self.compared.left]]
            found |= (levels >= 0) & (levels <= Email.SLIP) & ~shared
        return found

    @cached_property
    def own(self) -> Flags:
        """Something agrees that a household seldom shares."""
        return self.identified | self.mailed | self.has("birth", "same")

    @cached_property
    def one_home(self) -> Flags:
        return self.has("street", "same", "close") | self.has("phone", "same", "close")

    @cached_property
    def maybe_twins(self) -> Flags:
        """Whatever their birth dates, nothing but their names would tell twins apart."""
        return self.one_home & ~self.identified & ~self.mailed

    @cached_property
    def reached(self) -> Flags:
        """One address, phone or email reaches both."""
        return self.one_home | self.has("email", "same", "close")

    @cached_property
    def strangers(self) -> Flags:
        return ~(self.proven | self.reached)

    @property
    def dates(self) -> str:
        """What to call them, since a second column may hold deaths."""
        return "dates" if len(self.fields("birth")) > 1 else "birth dates"

    def share_differing(self, field: Field) -> float:
        """Of the table's duplicates."""
        learnt, levels = self.scorer.weights.fields.get(field.name), field.comparator.LEVELS
        return float(learnt.shares(levels)[0][-1]) if learnt else levels[-1].in_matches
