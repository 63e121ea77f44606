"""Twins, parents and children, couples and namesakes."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
from rapidfuzz import fuzz

from workbench.matching.arrays import Flags, Ints
from workbench.matching.fields import strings
from workbench.matching.fields.codes import Email
from workbench.matching.fields.dates import Date
from workbench.matching.fields.kinds import NAME_PARTS, Role
from workbench.matching.fields.names import COUPLE, GivenName, Name
from workbench.matching.fields.streets import Street
from workbench.matching.fields.texts import Text
from workbench.matching.pairs.cautions.signs import APART, CHECKED, REVIEW, UNLIKELY, Caution, Excuse, Signs

_OFTEN, _SELDOM = 0.08, 0.2
"""Of a table's duplicates."""


def of_people(signs: Signs) -> Iterator[Caution]:
    yield from _two_people(signs)
    yield from _other_given_names(signs)
    yield from _relatives(signs)
    yield from _contact_persons(signs)
    yield from _namesakes(signs)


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
        other_name & has("surname", "different") & ~(signs.proven | signs.reached),
    )


def _other_given_names(signs: Signs) -> Iterator[Caution]:
    has, conflict, unproven = signs.has, signs.conflict, ~signs.identified
    # Where nothing shows who lives together, the table may show that its people go by several names.
    given = [field for field in signs.scorer.fields if field.role == "given"]
    varying = not signs.knows("street", "phone") and any(
        signs.share_differing(each) > _OFTEN for each in given
    )
    excuse = Excuse.NAME_LINKS | (Excuse.ALIASES if varying else Excuse.NONE)
    other = has("given", "different", GivenName.LOOKALIKE)
    other |= has("given", GivenName.ALIKE) & ~has("email", "same")
    yield Caution(
        "The given names differ: they may be twins, housemates or colleagues.",
        CHECKED if varying else REVIEW,
        other & unproven,
        excuse,
    )
    alike = has("given", "close", "weak") & ~has("given", GivenName.INITIAL) & unproven
    alike[alike] = ~_one_person(signs, np.flatnonzero(alike))
    yield Caution("The given names are only alike: they may be twins.", CHECKED, alike, excuse)
    further = _left_over(signs, "given", 2) & unproven | _left_over(signs, "surname", 2) & ~signs.own
    further |= _left_over(signs, "middle", 1) & ~signs.personal
    further |= _strange_middle(signs) & signs.one_home & ~signs.own
    yield Caution("One name has a further part: they may be relatives.", CHECKED, further, excuse)
    housemates = signs.maybe_twins & ~has("given", GivenName.INITIAL) | signs.reached & ~signs.personal
    unclear = has("given", "close", "weak") | ~has("given", "same") & signs.one_home
    yield Caution(
        "The given names do not tell them apart, but an email or identifier does: they may be twins.",
        CHECKED,
        unclear & (conflict("email", "weak", "different") | conflict("identifier", "weak")) & unproven,
    )
    yield Caution(
        "One has no given name, or only an initial: they may share a home.",
        CHECKED,
        ~has("given", "same", "close", "different") & housemates & signs.knows("given"),
    )
    yield Caution(
        "One has no surname, and too little else agrees.",
        CHECKED,
        ~has("surname", "same", "close", "weak", "different")
        & signs.reached
        & ~(signs.personal | signs.mailed & ~signs.conflict("phone", "different"))
        & signs.knows("surname"),
        Excuse.LINKS,
    )
    yield Caution(
        "The middle or second names differ: they may be twins or namesakes.",
        CHECKED,
        has("middle", "close", "weak", "different") & ~has("middle", GivenName.INITIAL) & unproven,
        Excuse.HABIT if varying else Excuse.NONE,
    )


def _left_over(signs: Signs, role: Role, holders: int) -> Flags:
    """With the names in another order, a part can meet none, as in "Guest of Una Tolv"."""
    pairs, found = signs.compared, np.zeros(len(signs.compared.left), bool)
    for at in signs.scorer.places.get(role, []):
        filled = sum(signs.scorer.fields[at].codes[side] >= 0 for side in (pairs.left, pairs.right))
        found |= pairs.swapped & (pairs.levels[at] < 0) & (filled >= holders)
    return found


def _strange_middle(signs: Signs) -> Flags:
    """Only one has a middle name, and it is no known one, as in "Estate of Tolv, Una"."""
    pairs, found = signs.compared, np.zeros(len(signs.compared.left), bool)
    for at in signs.scorer.places.get("middle", []):
        field = signs.scorer.fields[at]
        assert isinstance(field.comparator, GivenName)
        strange = np.append(~(field.comparator.known | field.comparator.is_initial), False)
        found |= (pairs.levels[at] < 0) & (
            strange[field.codes[pairs.left]] | strange[field.codes[pairs.right]]
        )
    return found


def _one_street(signs: Signs, asked: Flags) -> Flags:
    """One address may add words to the other, but N in place of S is another house."""
    found = signs.has("street", "same")
    for at in signs.scorer.places.get("street", []):
        field, near = signs.scorer.fields[at], asked & signs.has("street", "close", Street.NO_NUMBER)
        one, other = (
            strings.objects(field.values, field.codes[side[near]])
            for side in (signs.compared.left, signs.compared.right)
        )
        found[near] = strings.measured(one, other, fuzz.token_set_ratio) == 100
    return found


def _one_person(signs: Signs, pairs: Ints) -> Flags:
    if not len(pairs):
        return np.zeros(0, bool)
    fields, places, compared = signs.scorer.fields, signs.scorer.places, signs.compared.take(pairs)
    given, mailboxes = fields[places["given"][0]], strings.texts([""] * len(pairs))
    for at in places.get("email", []):
        emails, codes = fields[at].comparator, fields[at].codes[compared.left]
        assert isinstance(emails, Email)
        shared = strings.blanked(
            emails.mailboxes.take(codes.clip(0)), (compared.levels[at] != 0) | (codes < 0)
        )
        mailboxes = strings.first_present(mailboxes, shared)
    assert isinstance(given.comparator, GivenName)
    one, other = (np.maximum(given.codes[side], 0) for side in (compared.left, compared.right))
    return np.asarray(
        given.comparator.of_one_person(one, other, mailboxes, signs.one_home[pairs]) & ~compared.swapped
    )


def _relatives(signs: Signs) -> Iterator[Caution]:
    has, conflict, unproven = signs.has, signs.conflict, ~signs.identified
    yield Caution(
        "The birth dates differ: they may be parent and child.",
        REVIEW,
        conflict("birth", "weak", "different") & signs.one_home & unproven,
    )
    yield Caution(
        "The genders differ: they may be a couple or twins.",
        CHECKED,
        conflict("gender", "different") & unproven,
        Excuse.NONE if signs.knows("street", "phone") else Excuse.HABIT,
    )
    for at in signs.scorer.places.get("generation", []):
        field = signs.scorer.fields[at]
        one, other = field.codes[signs.compared.left], field.codes[signs.compared.right]
        couple = np.append(strings.flags(pc.starts_with(field.values, COUPLE)), False)
        yield Caution("One names two people: they may be a couple.", REVIEW, couple[one] != couple[other])
        yield Caution(
            "Only one is called junior or senior: they may be parent and child.",
            REVIEW,
            ((one >= 0) != (other >= 0)) & ~has("birth", "same") & unproven,
        )


def _contact_persons(signs: Signs) -> Iterator[Caution]:
    """Where a person is named beside a firm, the record may stand for the firm, or for one of its sites."""
    has, scorer = signs.has, signs.scorer
    firms = [field.codes >= 0 for field in scorer.fields if field.role == "organisation"]
    if not firms:
        return
    named = np.logical_or.reduce(firms)
    asked = named[signs.compared.left] & named[signs.compared.right] & ~signs.personal
    for words, other in {
        "Their organisations differ": has("organisation", "close", "weak", "different"),
        "Their legal forms differ": has("form", "different"),
        "Their addresses differ": has("street", "close", "weak", "different")
        | signs.conflict("locality", "weak", "different"),
    }.items():
        yield Caution(
            f"{words}: they may be two firms or sites with one contact person.", CHECKED, other & asked
        )


def _namesakes(signs: Signs) -> Iterator[Caution]:
    has, conflict, strangers = signs.has, signs.conflict, ~(signs.proven | signs.reached)
    words = "The birth dates differ: they may be namesakes, or parent and child."
    mailed = has("email", "same", "close") & (not signs.knows("street", "phone"))
    other = has("birth", "different") & ~(signs.identified | mailed)
    yield Caution(words, CHECKED, other & ~has("birth", "same", "close"))
    yield Caution(
        "One date agrees, but another differs: they may be relatives.",
        CHECKED,
        other & has("birth", "same", "close"),
    )
    alike = conflict("birth", "weak") | has("birth", Date.SLIP) & ~signs.own
    yield Caution(words, CHECKED, alike & strangers, Excuse.LINKS | Excuse.HABIT)
    # The surname's column may hold the name that tells twins apart.
    other, alike = has("surname", "different"), has("surname", "close", "weak")
    yield Caution(
        "Their surnames differ, and too little else agrees.",
        CHECKED,
        other & strangers
        | (other | has("surname", Name.PART)) & signs.reached & ~signs.personal
        | (other | alike) & signs.maybe_twins & ~(has("surname", Name.SLIP) & signs.personal)
        | alike & signs.maybe_twins & conflict("email", "different"),
        Excuse.LINKS,
    )
    yield Caution(
        "Their names are in another order, and too little else agrees.",
        CHECKED,
        signs.compared.swapped & ~signs.own & ~has("phone", "same"),
        Excuse.LINKS | Excuse.HABIT,
    )
    contact = signs.knows("street", "phone", "email")
    linked = Excuse.LINKS if contact else Excuse.LINKS | Excuse.HABIT
    for field, levels in zip(signs.scorer.fields, signs.compared.levels, strict=True):
        words = f"They differ in {field.name}: they may be relatives or namesakes."
        if field.role == "text" and field.kind.steady:
            yield Caution(words, CHECKED, (levels > 0) & ~signs.identified)
            # A child's row names its guardian, who may be its namesake.
            one = np.not_equal(
                *(field.codes[side] < 0 for side in (signs.compared.left, signs.compared.right))
            )
            yield Caution(
                f"Only one has a value in {field.name}.", CHECKED, one & ~signs.personal, Excuse.LINKS
            )
        elif field.role in ("text", "title"):
            # This may be the name of a firm that nothing showed to be one.
            other = (levels > Text.ABBREVIATED) & ~signs.personal
            yield Caution(f"They differ in {field.name}.", CHECKED, other, linked)
        elif field.role in ("trait", "locality"):
            usual = contact and field.role == "trait" and signs.share_differing(field) < _SELDOM
            other = (levels == len(field.comparator.LEVELS) - 1) & ~(signs.identified if usual else signs.own)
            yield Caution(words, CHECKED, other & (signs.one_home | (field.role == "trait")), linked)
    elsewhere = has("street", "different") | conflict("locality", "different") & signs.knows("street")
    yield Caution("They are in two places, and may be namesakes.", CHECKED, elsewhere & strangers, linked)
    yield Caution(
        "Their emails differ, and no birth date agrees: they may be relatives or namesakes.",
        CHECKED,
        conflict("email", "different") & ~signs.personal & ~(has("street", "same") & has("phone", "same")),
        Excuse.LINKS,
    )
    # Colleagues of one name get numbered addresses, and Hansen's is one letter from Hanson's.
    numbered = conflict("email", Email.ALIKE) & signs.one_home & ~signs.own
    echoed = has("email", "close") & (not signs.knows("birth")) & ~signs.one_home
    yield Caution(
        "Their emails are only alike: they may be namesakes.",
        CHECKED,
        (numbered | echoed) & ~signs.identified,
    )
    if others := signs.scorer.places.keys() - {*NAME_PARTS, "generation", "gender", "form"}:
        yield Caution("Only the names agree.", CHECKED, ~signs.any_agrees(*others), Excuse.OTHER_RECORDS)
    if contact or signs.knows("identifier", "birth"):
        little = ~(signs.own | has("birth", "close") | signs.any_agrees("phone", "organisation"))
        housed = _one_street(signs, little) & ~conflict("locality", "different")
        yield Caution(
            "Little but the names and part of the address agrees: they may be namesakes.",
            CHECKED,
            little & ~housed,
            linked,
        )
