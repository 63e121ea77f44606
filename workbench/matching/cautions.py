"""Patterns that no weight of evidence may merge unseen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workbench.matching.arrays import Flags
from workbench.matching.comparing import NAME_ROLES, Compared
from workbench.matching.fields.names import GivenName
from workbench.matching.fields.phrases import Organisation
from workbench.matching.fields.streets import Street
from workbench.matching.kinds import Role
from workbench.matching.weighing import Scale

WATCHED, REVIEW, UNLIKELY, APART = 0.999, 0.85, 0.3, 0.25
"""Ceilings. One pair at REVIEW or APART sends any group to review, and at the others only a small one."""
_OFTEN = 0.08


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
    own = proven | graded("email", "same", "close") | graded("birth", "same")
    personal = own | graded("phone", "same")
    one_home = graded("street", "same", "close") | graded("phone", "same", "close")
    at_home = one_home | graded("locality", "same") | graded("email", "same")
    people = bool({"given", "surname"} & scale.places.keys())
    other_name = graded("given", "different", GivenName.LOOKALIKE)
    other_name |= graded("given", GivenName.ALIKE) & ~graded("email", "same")
    other_birth = conflict("birth", "weak", "different") & people
    yield Caution("One is the senior and one the junior.", APART, conflict("generation", "different"))
    yield Caution(
        "They are in different units of one building.",
        APART,
        graded("street", Street.OTHER_UNIT) & ~personal,
    )
    yield Caution(
        "Both the given name and the birth date differ.",
        APART,
        graded("given", "different") & conflict("birth", "different") & one_home & ~proven,
    )
    yield Caution(
        "Two of given name, surname and birth date differ.",
        UNLIKELY,
        graded("given", "different")
        & ((graded("surname", "different") & ~at_home) | (conflict("birth", "different") & ~personal))
        & ~proven,
    )
    yield Caution(
        "Both the birth date and an identifier differ.",
        UNLIKELY,
        conflict("birth", "different") & conflict("identifier", "different") & people,
    )
    for at in scale.places.get("identifier", []) if "title" not in scale.places else []:
        field = scale.fields[at]
        confirmed = field.repeated[field.codes[compared.left]] & field.repeated[field.codes[compared.right]]
        yield Caution(
            "Their identifiers differ, and other records confirm each of them.",
            UNLIKELY,
            confirmed & (compared.levels[at] == len(field.comparison.LEVELS) - 1) & ~own,
        )
    yield Caution(
        "The given names differ: they may be twins or share a home.",
        WATCHED if _names_vary(scale) else REVIEW,
        other_name & ~graded("identifier", "same"),
    )
    yield Caution(
        "The birth dates differ: they may be parent and child.",
        REVIEW,
        other_birth & one_home & ~graded("identifier", "same"),
    )
    yield Caution(
        "The given names are only alike and the emails differ: they may be twins.",
        REVIEW,
        graded("given", 1, 2, 3)
        & (conflict("email", "different") | conflict("gender", "different"))
        & one_home
        & ~proven,
    )
    for at in scale.places.get("generation", []):
        one, other = (scale.fields[at].codes[side] >= 0 for side in (compared.left, compared.right))
        yield Caution(
            "Only one is called junior or senior: they may be parent and child.",
            REVIEW,
            (one != other) & ~graded("birth", "same") & ~proven,
        )
    yield Caution("Their identifiers differ.", REVIEW, conflict("identifier", "different"))
    yield Caution(
        "Their names hold different numbers.",
        REVIEW,
        conflict("organisation", Organisation.OTHER_NUMBER) & ~proven,
    )
    if not people:
        yield Caution(
            "Their addresses differ: they may be branches of one organisation.",
            REVIEW,
            (graded("street", "different") | (graded("street", Street.OTHER_NUMBER) & ~personal)) & ~proven,
        )
    if others := [role for role in scale.places if role not in (*NAME_ROLES, "generation", "gender")]:
        more = np.logical_or.reduce([graded(role, "same", "close", "weak") for role in others])
        yield Caution("Only the names agree.", WATCHED, ~more & people)


def _names_vary(scale: Scale) -> bool:
    """If sure duplicates often differ in the given name, and no street or phone shows who lives together."""
    if "given" not in scale.places or scale.places.keys() & {"street", "phone"}:
        return False
    return scale.weights.fields[scale.fields[scale.places["given"][0]].name].in_matches["different"] > _OFTEN
