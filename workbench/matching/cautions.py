"""Patterns that no weight of evidence may merge unseen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workbench.matching.arrays import Flags
from workbench.matching.comparing import Compared
from workbench.matching.fields.names import GivenName
from workbench.matching.fields.phrases import Organisation
from workbench.matching.fields.streets import Street
from workbench.matching.kinds import Role
from workbench.matching.weighing import Scale

_REVIEW, _APART = 0.85, 0.25


class Caution(NamedTuple):
    words: str
    ceiling: float
    """The highest probability that such a pair may have."""
    pairs: Flags


def cautions(scale: Scale, compared: Compared) -> Iterator[Caution]:
    """The gravest first."""

    def graded(role: Role, *wanted: str | int) -> Flags:
        found = np.zeros(len(compared.left), bool)
        for at in scale.places.get(role, []):
            levels = scale.fields[at].comparison.LEVELS
            table = [number in wanted or level.agreement in wanted for number, level in enumerate(levels)]
            found |= np.array([*table, False])[compared.levels[at]]
        return found

    def conflict(role: Role, *wanted: str | int) -> Flags:
        return graded(role, *wanted) & ~graded(role, "same", "close")

    proven = graded("identifier", "same", "close")
    personal = proven | graded("email", "same", "close") | graded("birth", "same") | graded("phone", "same")
    one_home = graded("street", "same", "close") | graded("phone", "same", "close")
    people = bool({"given", "surname"} & scale.places.keys())
    other_name = graded("given", "different", GivenName.LOOKALIKE)
    other_birth = conflict("birth", "weak", "different") & people
    yield Caution("One is the senior and one the junior.", _APART, conflict("generation", "different"))
    yield Caution(
        "They are in different units of one building.",
        _APART,
        graded("street", Street.OTHER_UNIT) & ~personal,
    )
    yield Caution(
        "Both the given name and the birth date differ.",
        _APART,
        graded("given", "different") & conflict("birth", "different") & one_home & ~proven,
    )
    yield Caution("The given names differ: they may be twins or share a home.", _REVIEW, other_name & ~proven)
    yield Caution(
        "The birth dates differ: they may be parent and child.", _REVIEW, other_birth & one_home & ~proven
    )
    yield Caution(
        "The given names are only alike and the emails differ: they may be twins.",
        _REVIEW,
        graded("given", 1, 2, 3)
        & (conflict("email", "different") | conflict("gender", "different"))
        & one_home
        & ~proven,
    )
    yield Caution("Their identifiers differ.", _REVIEW, conflict("identifier", "different"))
    yield Caution(
        "Their names hold different numbers.",
        _REVIEW,
        conflict("organisation", Organisation.OTHER_NUMBER) & ~proven,
    )
