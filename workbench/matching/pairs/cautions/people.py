"""Two people whom their records tell apart: parents and children, couples, and firms' contact persons."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from workbench.matching.fields import strings
from workbench.matching.fields.names import COUPLE
from workbench.matching.pairs.cautions.namesakes import of_namesakes
from workbench.matching.pairs.cautions.person_names import of_person_names
from workbench.matching.pairs.cautions.signs import APART, CHECKED, REVIEW, UNLIKELY, Caution, Excuse, Signs


def of_people(signs: Signs) -> Iterator[Caution]:
    yield from _two_people(signs)
    yield from of_person_names(signs)
    yield from _relatives(signs)
    yield from _contact_persons(signs)
    yield from of_namesakes(signs)


def _two_people(signs: Signs) -> Iterator[Caution]:
    has, conflict = signs.has, signs.conflict
    yield Caution("One is the senior and one the junior.", APART, conflict("generation", "different"))
    other_name, other_birth = has("given", "different"), conflict("birth", "different")
    yield Caution(
        "Both the given name and the birth date differ.",
        APART,
        other_name & other_birth & signs.one_home & ~signs.proven,
    )
    for words, other in {
        "Both the birth date and the given name differ.": other_name & ~signs.reached,
        "Both the birth date and an identifier differ.": conflict("identifier", "different"),
        "Both the birth date and the email differ: they may be parent and child.": (
            conflict("email", "different") & signs.one_home
        ),
    }.items():
        yield Caution(words, UNLIKELY, other_birth & other & ~signs.proven)
    yield Caution(
        "The given names differ, and so does the birth date or gender: one may have the other's number.",
        CHECKED,
        other_name & (other_birth | conflict("gender", "different")) & signs.identified,
    )
    yield Caution(
        "They have no name in common.",
        UNLIKELY,
        other_name & has("surname", "different") & signs.strangers,
    )


def _relatives(signs: Signs) -> Iterator[Caution]:
    has, conflict, unproven = signs.has, signs.conflict, ~signs.identified
    yield Caution(
        f"The {signs.dates} differ: they may be parent and child.",
        REVIEW,
        conflict("birth", "weak", "different") & signs.one_home & unproven,
    )
    yield Caution(
        "The genders or titles differ: they may be a couple or other relatives.",
        CHECKED,
        has("gender", "different") & unproven,
        Excuse.NONE if signs.knows("street", "phone") else Excuse.HABIT,
    )
    for field, _ in signs.fields("generation"):
        one, other = signs.codes(field)
        couple = np.append(strings.flags(pc.starts_with(field.values, COUPLE)), False)
        yield Caution("One names two people: they may be a couple.", REVIEW, couple[one] != couple[other])
        yield Caution(
            "Only one is called junior or senior: they may be parent and child.",
            REVIEW,
            signs.one_blank(field) & ~has("birth", "same") & unproven,
        )


def _contact_persons(signs: Signs) -> Iterator[Caution]:
    """Where a person is named beside a firm, the record may stand for the firm, or for one of its sites."""
    if not (firms := [signs.codes(field) >= 0 for field, _ in signs.fields("organisation")]):
        return
    has, asked = signs.has, np.any(firms, axis=0).all(axis=0) & ~signs.personal
    for words, other in {
        "Their organisations differ": has("organisation", "close", "weak", "different"),
        "Their legal forms differ": has("form", "different"),
        "Their addresses differ": has("street", "close", "weak", "different")
        | signs.conflict("locality", "weak", "different"),
    }.items():
        yield Caution(
            f"{words}: they may be two firms or sites with one contact person.", CHECKED, other & asked
        )
