"""Patterns in two records that no weight of evidence may merge unseen."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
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
from workbench.matching.stories import PERSON
from workbench.matching.weighing import Scale

WATCHED, REVIEW, UNLIKELY, APART = 0.999, 0.85, 0.3, 0.25
"""Ceilings on a pair's probability. Below a half, only other records can bring the two into one group."""
_SELDOM, _OFTEN, _LOOSE, _STEADY = 0.03, 0.08, 0.15, 0.5
"""Shares of a table's duplicates."""


class Excuse(Enum):
    """What keeps a cautioned pair from sending its group to review."""

    NONE = auto()
    OTHER_RECORDS = auto()
    """Both records have better partners, or the group is large."""
    ALIASES = auto()
    """The table shows that the two given names can be one person's."""


class Caution(NamedTuple):
    words: str
    ceiling: float
    """The highest probability that such a pair may have."""
    pairs: Flags
    excuse: Excuse = Excuse.NONE


def cautions(scale: Scale, compared: Compared) -> Iterator[Caution]:
    """The gravest first."""
    if "title" in scale.places:
        yield from _of_things(scale, compared)
    yield from _of_anything(scale, compared)
    if scale.places.keys() & PERSON:
        yield from _of_people(scale, compared)
    else:
        yield from _of_organisations(scale, compared)


def ceilings(found: Iterable[Caution], size: int) -> Floats:
    lowest = np.ones(size)
    for caution in found:
        np.minimum(lowest, caution.ceiling, out=lowest, where=caution.pairs)
    return lowest


def graded(scale: Scale, compared: Compared, role: Role, *wanted: Agreement | int) -> Flags:
    """The pairs in which a field of this role has one of these levels or kinds of agreement."""
    found = np.zeros(len(compared.left), bool)
    for at in scale.places.get(role, []):
        levels = scale.fields[at].comparison.LEVELS
        table = [number in wanted or level.agreement in wanted for number, level in enumerate(levels)]
        found |= np.array([*table, False])[compared.levels[at]]
    return found


def conflicting(scale: Scale, compared: Compared, role: Role, *wanted: Agreement | int) -> Flags:
    """As `graded`, where no other field of the role agrees."""
    return graded(scale, compared, role, *wanted) & ~graded(scale, compared, role, "same", "close")


class _Signs:
    """What several cautions ask about the pairs."""

    def __init__(self, scale: Scale, compared: Compared) -> None:
        self.has, self.conflict = partial(graded, scale, compared), partial(conflicting, scale, compared)
        self.proven = self.has("identifier", "same", "close")
        self.own = self.proven | self.has("email", "same", "close") | self.has("birth", "same")
        """Something agrees that a household does not share."""
        self.personal = self.own | self.has("phone", "same")


def _of_anything(scale: Scale, compared: Compared) -> Iterator[Caution]:
    signs = _Signs(scale, compared)
    yield Caution(
        "They are in different units of one building.",
        APART,
        signs.has("street", Street.OTHER_UNIT) & ~signs.personal,
    )
    for at in scale.places.get("identifier", []) if "title" not in scale.places else []:
        field = scale.fields[at]
        confirmed = field.repeated[field.codes[compared.left]] & field.repeated[field.codes[compared.right]]
        yield Caution(
            "Their identifiers differ, and other records confirm each of them.",
            UNLIKELY,
            confirmed & (compared.levels[at] == len(field.comparison.LEVELS) - 1) & ~signs.own,
        )
    yield Caution("Their identifiers differ.", REVIEW, signs.conflict("identifier", "different"))
    yield Caution(
        "Their names hold different numbers.",
        REVIEW,
        signs.conflict("organisation", Organisation.OTHER_NUMBER) & ~signs.proven,
    )


def _of_people(scale: Scale, compared: Compared) -> Iterator[Caution]:
    signs = _Signs(scale, compared)
    has, conflict, proven = signs.has, signs.conflict, signs.proven
    one_home = has("street", "same", "close") | has("phone", "same", "close")
    at_home = one_home | has("locality", "same") | has("email", "same")
    other_name = has("given", "different", GivenName.LOOKALIKE)
    other_name |= has("given", GivenName.ALIKE) & ~has("email", "same")
    other_birth, other_id = conflict("birth", "different"), ~has("identifier", "same")
    yield Caution("One is the senior and one the junior.", APART, conflict("generation", "different"))
    yield Caution(
        "Both the given name and the birth date differ.",
        APART,
        has("given", "different") & other_birth & one_home & ~proven,
    )
    yield Caution(
        "Two of given name, surname and birth date differ.",
        UNLIKELY,
        has("given", "different")
        & ((has("surname", "different") & ~at_home) | (other_birth & ~signs.personal))
        & ~proven,
        Excuse.OTHER_RECORDS,
    )
    yield Caution(
        "Both the birth date and an identifier differ.",
        UNLIKELY,
        other_birth & conflict("identifier", "different"),
    )
    ceiling, excuse = (WATCHED, Excuse.ALIASES) if _names_vary(scale) else (REVIEW, Excuse.NONE)
    yield Caution(
        "The given names differ: they may be twins or share a home.", ceiling, other_name & other_id, excuse
    )
    if _learnt_share(scale, "gender", "different") < _SELDOM:
        yield Caution(
            "The genders differ, and the given names do not agree: they may be twins.",
            REVIEW,
            ~has("given", "same", "close") & conflict("gender", "different") & other_id,
        )
    yield Caution(
        "The birth dates differ: they may be parent and child.",
        REVIEW,
        conflict("birth", "weak", "different") & one_home & other_id,
    )
    yield Caution(
        "The birth dates differ: they may be parent and child, or namesakes.",
        WATCHED,
        other_birth & other_id & ~signs.own,
    )
    yield Caution(
        "The given names do not tell them apart, but the emails or genders do: they may be twins.",
        REVIEW,
        ~has("given", "same", GivenName.NICKNAME)
        & (conflict("email", "different") | conflict("gender", "different"))
        & one_home
        & ~proven,
    )
    for at in scale.places.get("generation", []):
        one, other = (scale.fields[at].codes[side] >= 0 for side in (compared.left, compared.right))
        yield Caution(
            "Only one is called junior or senior: they may be parent and child.",
            REVIEW,
            (one != other) & ~has("birth", "same") & ~proven,
        )
    yield Caution(
        "The middle names differ: they may be relatives.",
        REVIEW,
        has("middle", "different") & one_home & ~signs.own,
    )
    if others := [role for role in scale.places if role not in (*NAME_ROLES, "generation", "gender")]:
        more = np.logical_or.reduce([has(role, "same", "close", "weak") for role in others])
        yield Caution("Only the names agree.", WATCHED, ~more, Excuse.OTHER_RECORDS)


def _of_organisations(scale: Scale, compared: Compared) -> Iterator[Caution]:
    signs = _Signs(scale, compared)
    has, conflict, proven = signs.has, signs.conflict, signs.proven
    other_house = has("street", Street.OTHER_NUMBER) & ~signs.personal
    yield Caution(
        "Their addresses differ: they may be branches of one organisation.",
        REVIEW,
        (has("street", "different", Street.POST_BOX) | other_house) & ~proven,
    )
    places = compared.levels[scale.places.get("locality", [])]
    yield Caution(
        "Their towns and postcodes differ: they may be branches of one organisation.",
        REVIEW,
        conflict("locality", "different") & ((places >= 0).sum(axis=0) > 1) & ~signs.personal,
    )
    # Where duplicates often have names that are only partly alike, their words decide, in firm_names.py.
    words = "Their names differ: they may be two organisations at one address."
    if _learnt_share(scale, "organisation", "weak") > _LOOSE:
        yield Caution(words, WATCHED, conflict("organisation", "different") & ~proven, Excuse.OTHER_RECORDS)
    else:
        yield Caution(words, REVIEW, conflict("organisation", "different", "weak") & ~proven)
    yield Caution(
        "Their legal forms differ: they may be sister companies.", REVIEW, has("form", "different") & ~proven
    )


def _of_things(scale: Scale, compared: Compared) -> Iterator[Caution]:
    """Sizes, volumes and editions of one thing look more alike than two descriptions of it."""
    has, conflict = partial(graded, scale, compared), partial(conflicting, scale, compared)
    unproven, unlikely = ~has("identifier", "same"), REVIEW if scale.linked else UNLIKELY
    for words, pairs in {
        "Their titles hold different numbers: they may be two sizes, models or volumes.": has(
            "title", LongText.OTHER_NUMBER
        ),
        "Their makers differ.": conflict("maker", "different", LongText.REPLACED_WORD, LongText.PARTLY),
        "Their years differ: they may be two editions.": has("edition", "different"),
        "One word stands for another: they may be two variants.": has("title", LongText.REPLACED_WORD),
    }.items():
        yield Caution(words, unlikely, pairs & unproven)
    if scale.linked:
        return
    yield Caution(
        "Their titles differ by more than slips: they may be two variants.",
        REVIEW,
        has("title", "weak", "different", LongText.PART) & unproven,
    )
    unproven &= ~has("title", LongText.SAME_MODEL)
    yield Caution(
        "Their descriptions differ in a word or a number: they may be two variants.",
        REVIEW,
        has("text", LongText.REPLACED_WORD, LongText.OTHER_NUMBER) & unproven,
    )
    steady = [
        at
        for at in scale.places.get("trait", [])
        if scale.weights.fields[scale.fields[at].name].in_matches["the same"] > _STEADY
    ]
    yield Caution(
        "A category differs: they may be two variants.",
        REVIEW,
        (compared.levels[steady] == 1).any(axis=0) & unproven,
    )
    if others := [role for role in scale.places if role in ("text", "maker", "edition")]:
        title = scale.fields[scale.places["title"][0]]
        assert isinstance(title.comparison, LongText)
        numbered = title.comparison.numbered[title.codes[compared.left]]
        more = np.logical_or.reduce([has(role, "same", "close") for role in others])
        yield Caution("Only the titles agree.", REVIEW, ~more & ~numbered & unproven, Excuse.OTHER_RECORDS)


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
