"""Differences in two people's names that may tell twins or relatives apart."""

from collections.abc import Iterator

import numpy as np

from workbench.matching.arrays import Flags
from workbench.matching.fields import strings
from workbench.matching.fields.codes import Email
from workbench.matching.fields.kinds import Role
from workbench.matching.fields.names import GivenName, Name
from workbench.matching.pairs.cautions.signs import CHECKED, REVIEW, Caution, Excuse, Signs

_OFTEN = 0.08
"""Of a table's duplicates."""


def of_person_names(signs: Signs) -> Iterator[Caution]:
    # Where nothing shows who lives together, the table may show that its people go by several names.
    varying = not signs.knows("street", "phone") and any(
        signs.share_differing(field) > _OFTEN for field, _ in signs.fields("given")
    )
    excuse = Excuse.NAME_LINKS | (Excuse.ALIASES if varying else Excuse.NONE)
    yield from _given_names(signs, CHECKED if varying else REVIEW, excuse)
    yield Caution("One name has a further part: they may be relatives.", CHECKED, _further(signs), excuse)
    other = signs.has("middle", "close", "weak", "different") & ~signs.has("middle", GivenName.INITIAL)
    yield Caution(
        "The middle or second names differ: they may be twins or namesakes.",
        CHECKED,
        other & ~signs.identified,
        Excuse.HABIT if varying else Excuse.NONE,
    )
    yield from _surnames(signs)
    yield Caution(
        "Their names are in another order: they may be two names.",
        CHECKED,
        signs.compared.swapped & ~signs.own & ~signs.has("phone", "same"),
        Excuse.LINKS | Excuse.HABIT,
    )


def _given_names(signs: Signs, ceiling: float, excuse: Excuse) -> Iterator[Caution]:
    has, conflict, unproven = signs.has, signs.conflict, ~signs.identified
    other = has("given", "different", GivenName.LOOKALIKE) | has("given", GivenName.ALIKE) & ~has(
        "email", "same"
    )
    words = "The given names differ: they may be twins, housemates or colleagues."
    yield Caution(words, ceiling, other & unproven, excuse)
    alike = has("given", "close", "weak") & ~has("given", GivenName.INITIAL) & unproven
    words = "The given names are only alike: they may be twins."
    yield Caution(words, CHECKED, alike & ~_one_person(signs, alike), excuse)
    unclear = has("given", "close", "weak") | ~has("given", "same") & signs.one_home
    yield Caution(
        "The given names do not tell them apart, but an email or identifier does: they may be twins.",
        CHECKED,
        unclear & (conflict("email", "weak", "different") | conflict("identifier", "weak")) & unproven,
    )
    unnamed = (signs.lacks("given") | has("given", GivenName.INITIAL)) & signs.reached & ~signs.personal
    words = "One has no given name, or only an initial: they may share a home."
    yield Caution(words, CHECKED, unnamed | signs.lacks("given") & signs.maybe_twins)


def _one_person(signs: Signs, asked: Flags) -> Flags:
    found, some = asked & ~signs.compared.swapped, signs.among(asked & ~signs.compared.swapped)
    mailboxes = strings.texts([""] * int(found.sum()))
    for field, levels in some.fields("email"):
        assert isinstance(field.comparator, Email)
        codes = some.codes(field)[0]
        shared = strings.blanked(field.comparator.mailboxes.take(codes.clip(0)), (levels != 0) | (codes < 0))
        mailboxes = strings.first_present(mailboxes, shared)
    for field, _ in some.fields("given"):
        assert isinstance(field.comparator, GivenName)
        one, other = some.codes(field).clip(0)
        found[found] = field.comparator.of_one_person(one, other, mailboxes, some.one_home)
    return found


def _further(signs: Signs) -> Flags:
    """A part meets none, as in "Guest of Una Tolv", or as the unknown name in "Estate of Tolv, Una"."""
    found = np.zeros(len(signs.compared.left), bool)
    excused: dict[Role, Flags] = {"given": signs.identified, "middle": signs.personal, "surname": signs.own}
    for field, levels in signs.fields(*excused):
        codes = signs.codes(field)
        held = (codes >= 0).any(axis=0) if field.role == "middle" else (codes >= 0).all(axis=0)
        found |= (levels < 0) & held & signs.compared.swapped & ~excused[field.role]
        if field.role == "middle" and isinstance(names := field.comparator, GivenName):
            unknown = np.append(~(names.known | names.is_initial), False)[codes].any(axis=0)
            found |= (levels < 0) & unknown & signs.one_home & ~signs.own
    return found


def _surnames(signs: Signs) -> Iterator[Caution]:
    has, conflict = signs.has, signs.conflict
    other, alike = has("surname", "different"), has("surname", "close", "weak")
    found = other & signs.strangers | (other | has("surname", Name.PART)) & signs.reached & ~signs.personal
    # The surname's column may hold the name that tells twins apart.
    slip = has("surname", Name.SLIP) & signs.personal & ~conflict("email", "different")
    found |= (other | alike) & signs.maybe_twins & ~slip
    yield Caution("Their surnames differ: they may be relatives or namesakes.", CHECKED, found, Excuse.LINKS)
    sure = signs.personal | signs.mailed & ~conflict("phone", "different")
    words = "One has no surname: they may be relatives or colleagues."
    yield Caution(words, CHECKED, signs.lacks("surname") & signs.reached & ~sure, Excuse.LINKS)
