"""Two people of one name, and what else may tell them apart."""

from collections.abc import Iterator

from rapidfuzz import fuzz

from workbench.matching.arrays import Flags
from workbench.matching.fields import strings
from workbench.matching.fields.codes import Email
from workbench.matching.fields.dates import Date
from workbench.matching.fields.kinds import NAME_PARTS
from workbench.matching.fields.streets import Street
from workbench.matching.fields.texts import Text
from workbench.matching.pairs.cautions.signs import CHECKED, Caution, Excuse, Signs

_SELDOM = 0.2
"""Of a table's duplicates."""


def of_namesakes(signs: Signs) -> Iterator[Caution]:
    has, conflict = signs.has, signs.conflict
    contact = signs.knows("street", "phone", "email")
    excuse = Excuse.LINKS if contact else Excuse.LINKS | Excuse.HABIT
    yield from _birth_dates(signs)
    yield from _other_columns(signs, contact)
    elsewhere = has("street", "different") | conflict("locality", "different") & signs.knows("street")
    yield Caution(
        "They are in two places, and may be namesakes.", CHECKED, elsewhere & signs.strangers, excuse
    )
    yield from _emails(signs)
    if others := signs.scorer.places.keys() - {*NAME_PARTS, "generation", "gender", "form"}:
        yield Caution("Only the names agree.", CHECKED, ~signs.any_agrees(*others), Excuse.OTHER_RECORDS)
    if contact or signs.knows("identifier", "birth"):
        little = ~(signs.own | has("birth", "close") | signs.any_agrees("phone", "organisation"))
        housed = _one_street(signs, little) & ~conflict("locality", "different")
        words = "Nothing agrees that is known to be one person's alone: they may be namesakes."
        yield Caution(words, CHECKED, little & ~housed, excuse)


def _birth_dates(signs: Signs) -> Iterator[Caution]:
    has, words = signs.has, f"The {signs.dates} differ: they may be namesakes, or parent and child."
    mailed = has("email", "same", "close") & (not signs.knows("street", "phone"))
    other, agreeing = has("birth", "different") & ~(signs.identified | mailed), has("birth", "same", "close")
    yield Caution(words, CHECKED, other & ~agreeing)
    yield Caution("One date agrees, but another differs: they may be relatives.", CHECKED, other & agreeing)
    alike = signs.conflict("birth", "weak") | has("birth", Date.SLIP) & ~signs.own
    yield Caution(words, CHECKED, alike & signs.strangers, Excuse.LINKS | Excuse.HABIT)


def _other_columns(signs: Signs, contact: bool) -> Iterator[Caution]:
    # A third record that leaves the column blank fits both, and shows nothing.
    excuse = Excuse.NONE if contact else Excuse.LINKS | Excuse.HABIT
    for field, levels in signs.fields("text", "title", "trait", "locality"):
        words = f"They differ in {field.name}: they may be relatives or namesakes."
        different = levels == len(field.comparator.LEVELS) - 1
        if field.role == "locality":
            yield Caution(words, CHECKED, different & signs.one_home & ~signs.own, excuse)
        elif field.role == "trait":
            usual = contact and signs.share_differing(field) < _SELDOM
            yield Caution(words, CHECKED, different & ~(signs.identified if usual else signs.own), excuse)
        elif field.kind.steady:
            yield Caution(words, CHECKED, (levels > 0) & ~signs.identified)
            # A child's row names its guardian, who may be its namesake.
            one = signs.one_blank(field) & ~signs.personal
            yield Caution(f"Only one has a value in {field.name}.", CHECKED, one, Excuse.LINKS)
        else:
            # This may be the name of a firm that nothing showed to be one.
            other = (levels > Text.ABBREVIATED) & ~signs.personal
            yield Caution(f"They differ in {field.name}.", CHECKED, other, excuse)


def _emails(signs: Signs) -> Iterator[Caution]:
    has, conflict = signs.has, signs.conflict
    yield Caution(
        "Their emails differ, and no birth date agrees: they may be relatives or namesakes.",
        CHECKED,
        conflict("email", "different") & ~signs.personal & ~(has("street", "same") & has("phone", "same")),
        Excuse.LINKS,
    )
    # Colleagues of one name get numbered addresses, and Hansen's is one letter from Hanson's.
    numbered = conflict("email", Email.ALIKE) & signs.one_home & ~signs.own
    echoed = has("email", "close") & (not signs.knows("birth")) & ~signs.one_home
    words = "Their emails are only alike: they may be namesakes."
    yield Caution(words, CHECKED, (numbered | echoed) & ~signs.identified)


def _one_street(signs: Signs, asked: Flags) -> Flags:
    """One address may add words to the other, but N in place of S is another house."""
    found, near = signs.has("street", "same").copy(), asked & signs.has("street", "close", Street.NO_NUMBER)
    for field, _ in signs.fields("street"):
        one, other = signs.values(field, near)
        found[near] = strings.measured(one, other, fuzz.token_set_ratio) == 100
        # With no number and no town, it may be a remark such as "moved".
        assert isinstance(field.comparator, Street)
        found &= (field.comparator.numbers[signs.codes(field)] != 0).any(axis=0) | signs.has(
            "locality", "same"
        )
    return found
