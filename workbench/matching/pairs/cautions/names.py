"""Variants of a thing, and sister firms: they look more alike than two descriptions of one."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from workbench.matching.arrays import Flags
from workbench.matching.fields import strings
from workbench.matching.fields.field import Field
from workbench.matching.fields.headers import names_variant
from workbench.matching.fields.names import Name
from workbench.matching.fields.texts import Likeness, Text
from workbench.matching.pairs.cautions.signs import CHECKED, REVIEW, UNLIKELY, Caution, Excuse, Signs
from workbench.matching.pairs.comparison_vectors import Compared
from workbench.matching.pairs.name_weights import NameModel

_USUAL = 0.6
"""If this share of the duplicates agree in a field, a pair that does not is in doubt."""
_RARE_CODE = 0.8
_LONGEST_MAKER = 5
"""In words."""


def of_names(signs: Signs, model: NameModel) -> Iterator[Caution]:
    compared, fields = signs.compared, model.fields
    name, firms = compared.levels[model.at], fields[model.at].role == "organisation"
    coded = (compared.likeness[Likeness.SHARED_CODE] >= _RARE_CODE) & (not firms)
    for at in signs.scorer.places.get("identifier", []):
        # Page numbers pass for identifiers too, but duplicates often differ in them.
        coded |= (compared.levels[at] == 0) & (model.shares(fields[at])[0][0] >= _USUAL)
    # A code proves nothing by itself. Sister firms share one, as do a thing, its multipack and its case.
    proven = coded & (name >= 0) & (name <= Text.REWORDED) & (not firms)
    if proven.any() and isinstance(names := fields[model.at].comparator, Text):
        proven &= names.of_one_article(*signs.codes(fields[model.at]))
    # Two gazetteers add a state or a district to a place's name.
    proven |= (name == Text.PART) & signs.has("place", "same", "close") & (model.linked and not firms)
    alike = (name >= 0) & (name <= (Text.SLIPS if firms else Text.PART if model.linked else Text.ABBREVIATED))
    two = "two related organisations" if firms else "two variants"
    # Where duplicates have few spellings and no rival decides, one clear difference makes a variant.
    variant = UNLIKELY if not firms and not model.linked and model.weights.even_similarity > 0.5 else CHECKED
    other_number = (name == Text.OTHER_NUMBER) & (compared.likeness[Likeness.OTHER_NUMBERS] == 1)
    replaced = (name == Text.REPLACED_WORD) & (compared.likeness[Likeness.OTHER_WORDS] < 0.5)
    yield Caution(
        f"One word or number stands for another: they may be {two}.",
        variant,
        (other_number | replaced) & ~coded,
    )
    # One slip turns salted into unsalted, and a firm into its sister. A link may lack its own partner.
    respelt = ~alike | _respelt(fields[model.at], compared, alike & (name > 0))
    yield Caution(f"Their names differ: they may be {two}.", CHECKED, respelt & ~proven)
    yield Caution(
        "Their legal forms differ: they may be sister companies.",
        CHECKED,
        signs.has("form", "different"),
    )
    supported, expected = np.zeros(len(name), bool), False
    for at in (at for at in model.others if fields[at].role != "rest"):
        field, levels = fields[at], compared.levels[at]
        close = [level.agreement in ("same", "close") for level in field.comparator.LEVELS]
        agreeing = np.array([*close, False])[levels]
        if type(field.comparator) is Name:
            agreeing &= levels != Name.PART  # East Jordan is not Jordan.
        supported |= agreeing
        in_matches = model.shares(field)[0]
        agreement = in_matches[close].sum()
        # Where duplicates mostly have the very same code or number, even a close one is another.
        if field.role in ("identifier", "trait") and in_matches[0] >= _USUAL:
            agreeing = levels == 0
        # A column of noise may pass for a year or a town. It then asks for a review, but parts no pair.
        steady = field.kind.steady and in_matches[-1] < 1 - _USUAL
        expected |= steady or agreement >= _USUAL
        usual = field.kind.steady or agreement >= _USUAL
        if steady and field.role in ("maker", "edition"):
            other = (levels == len(close) - 1) | (levels > 0) & ~alike & (field.role == "edition")
            other &= ~signs.has(field.role, "same", "close")
            yield Caution("Their makers or years differ.", variant, other & ~coded)
        if not firms and names_variant(field.name):
            other = (levels == len(close) - 1) & ~coded
            yield Caution(f"They differ in {field.name}: they may be {two}.", variant, other)
        if usual or (field.role == "text" and agreement >= _USUAL / 2):
            other = (levels >= 0) & ~agreeing if usual else levels >= Text.LITTLE
            other &= ~(proven & (field.role != "identifier"))
            yield Caution(
                f"They differ in {field.name}: they may be {'two sites' if firms else two}.", CHECKED, other
            )
        if field.role == "maker":
            other = _other_words(signs, field, (levels > 0) & agreeing & ~proven)
            yield Caution(f"They are only alike in {field.name}: they may be {two}.", CHECKED, other)
        if field.role == "text":
            # A firm's second line may name its outlet, whereas a thing's description is often cut short.
            other = np.isin(levels, (Text.REPLACED_WORD, Text.OTHER_NUMBER)) | (levels == Text.PART) & firms
            other &= ~proven
            yield Caution(
                f"They differ in a word or a number of {field.name}: they may be {two}.", CHECKED, other
            )
        if field.kind.steady and not firms:
            blank = signs.one_blank(field)
            yield Caution(
                f"One has no {field.name}: they may be {two}.", CHECKED, blank & ~proven, Excuse.LINKS
            )
    if any(fields[at].role != "rest" for at in model.others):
        unsupported = ~supported & ~coded
        yield Caution(
            f"Nothing but their names agrees: they may be {two}.", CHECKED, unsupported, Excuse.LINKS
        )
    if expected:
        yield Caution("Only the names agree.", REVIEW, ~supported & ~proven, Excuse.OTHER_RECORDS)


def _other_words(signs: Signs, makers: Field, chosen: Flags) -> Flags:
    """Paul Weller is "Weller, P.", but not Paula. In a long list of authors one slip says little."""

    def differ(one: str, other: str) -> bool:
        own = sorted(set(one.split()) - set(other.split())), sorted(set(other.split()) - set(one.split()))
        paired = len(own[0]) == len(own[1]) and all(a == b[0] or b == a[0] for a, b in zip(*own, strict=True))
        return not paired and len(one.split()) <= _LONGEST_MAKER

    found = chosen.copy()
    found[chosen] = list(map(differ, *signs.values(makers, chosen)))
    return found


def _respelt(names: Field, compared: Compared, chosen: Flags) -> Flags:
    """The `chosen` pairs whose names differ by more than ü for ue."""
    one, other = (
        pc.replace_substring_regex(names.values.take(names.codes[side[chosen]]), "([aou])e", r"\1")
        for side in (compared.left, compared.right)
    )
    found = chosen.copy()
    found[chosen] = strings.flags(pc.not_equal(one, other))
    return found
