"""Patterns that no weight of evidence may merge unseen."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from workbench.matching.arrays import Flags, Floats
from workbench.matching.comparing import NAME_ROLES, Compared
from workbench.matching.fields.comparison import Agreement
from workbench.matching.fields.names import GivenName
from workbench.matching.fields.phrases import LongText, Organisation
from workbench.matching.fields.streets import Street
from workbench.matching.kinds import Role
from workbench.matching.weighing import Scale

WATCHED, REVIEW, UNLIKELY, APART = 0.999, 0.85, 0.3, 0.25
"""Ceilings. One pair at REVIEW or APART sends any group to review, and at the others only a small one."""
_SELDOM, _OFTEN, _LOOSE, _STEADY = 0.03, 0.08, 0.15, 0.5
"""Shares of a table's duplicates."""
_MOST_OF_A_TITLE = 0.85


class Caution(NamedTuple):
    words: str
    ceiling: float
    """The highest probability that such a pair may have."""
    pairs: Flags


def cautions(scale: Scale, compared: Compared) -> Iterator[Caution]:
    """The gravest first."""
    graded = partial(_graded, scale, compared)
    if "title" in scale.places:
        yield from _of_things(scale, compared)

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
    if _learnt_share(scale, "gender", "different") < _SELDOM:
        yield Caution(
            "The given names and the genders differ: they may be twins.",
            REVIEW,
            other_name & conflict("gender", "different") & ~graded("identifier", "same"),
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
    yield Caution(
        "The middle names differ: they may be relatives.",
        REVIEW,
        graded("middle", "different") & one_home & ~own,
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
            (
                graded("street", "different", Street.POST_BOX)
                | (graded("street", Street.OTHER_NUMBER) & ~personal)
            )
            & ~proven,
        )
        places = compared.levels[scale.places.get("locality", [])]
        yield Caution(
            "Their towns and postcodes differ: they may be branches of one organisation.",
            REVIEW,
            conflict("locality", "different") & ((places >= 0).sum(axis=0) > 1) & ~personal,
        )
        # Where duplicates often have names that are only partly alike, that is no cause for doubt.
        loose = _learnt_share(scale, "organisation", "weak") > _LOOSE
        yield Caution(
            "Their names differ: they may be two organisations at one address.",
            WATCHED if loose else REVIEW,
            conflict("organisation", "different", *([] if loose else ["weak"])) & ~proven,
        )
        yield Caution(
            "Their legal forms differ: they may be sister companies.",
            REVIEW,
            graded("form", "different") & ~proven,
        )
    if others := [role for role in scale.places if role not in (*NAME_ROLES, "generation", "gender")]:
        more = np.logical_or.reduce([graded(role, "same", "close", "weak") for role in others])
        yield Caution("Only the names agree.", WATCHED, ~more & people)


def ceilings(found: Iterable[Caution], size: int) -> Floats:
    lowest = np.ones(size)
    for caution in found:
        np.minimum(lowest, caution.ceiling, out=lowest, where=caution.pairs)
    return lowest


def _of_things(scale: Scale, compared: Compared) -> Iterator[Caution]:
    """Sizes, volumes and editions of one thing look more alike than two descriptions of it."""
    graded = partial(_graded, scale, compared)
    unproven, unlikely = ~graded("identifier", "same"), REVIEW if scale.linked else UNLIKELY
    other_maker = graded("maker", "different", LongText.REPLACED_WORD, LongText.PARTLY)
    other_maker &= ~graded("maker", "same", "close")
    for words, pairs in {
        "Their titles hold different numbers: they may be two sizes, models or volumes.": graded(
            "title", LongText.OTHER_NUMBER
        ),
        "Their makers differ.": other_maker,
        "Their years differ: they may be two editions.": graded("edition", "different"),
        "One word stands for another: they may be two variants.": graded("title", LongText.REPLACED_WORD),
    }.items():
        yield Caution(words, unlikely, pairs & unproven)
    if scale.linked:
        return
    far = compared.rarities[scale.places["title"][0]] < _MOST_OF_A_TITLE
    yield Caution(
        "Their titles differ by more than slips: they may be two variants.",
        REVIEW,
        (graded("title", "weak", "different") | (graded("title", LongText.PART) & far)) & unproven,
    )
    steady = [
        at
        for at in scale.places.get("trait", [])
        if scale.weights.fields[scale.fields[at].name].in_matches["the same"] > _STEADY
    ]
    yield Caution(
        "A category differs: they may be two variants.",
        REVIEW,
        (compared.levels[steady] == 1).any(axis=0) & ~graded("title", LongText.SAME_MODEL) & unproven,
    )


def _graded(scale: Scale, compared: Compared, role: Role, *wanted: str | int) -> Flags:
    """The pairs in which a field of this role has one of these levels or kinds of agreement."""
    found = np.zeros(len(compared.left), bool)
    for at in scale.places.get(role, []):
        levels = scale.fields[at].comparison.LEVELS
        table = [number in wanted or level.agreement in wanted for number, level in enumerate(levels)]
        found |= np.array([*table, False])[compared.levels[at]]
    return found


def _learnt_share(scale: Scale, role: Role, agreement: Agreement) -> float:
    """How many duplicates compare so, in the first field of this role."""
    return sum(
        scale.weights.fields[scale.fields[at].name].in_matches[level.words]
        for at in scale.places.get(role, [])[:1]
        for level in scale.fields[at].comparison.LEVELS
        if level.agreement == agreement
    )


def _names_vary(scale: Scale) -> bool:
    """If sure duplicates often differ in the given name, and no street or phone shows who lives together."""
    return (
        not scale.places.keys() & {"street", "phone"} and _learnt_share(scale, "given", "different") > _OFTEN
    )
