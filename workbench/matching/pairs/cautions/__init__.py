"""Patterns in two records that no weight of evidence may merge unseen."""

from collections.abc import Iterable, Iterator

import numpy as np

from workbench.matching.arrays import Floats
from workbench.matching.fields.kinds import PERSON
from workbench.matching.fields.numbers import Coordinates
from workbench.matching.fields.streets import Street
from workbench.matching.pairs.cautions.names import of_names
from workbench.matching.pairs.cautions.people import of_people
from workbench.matching.pairs.cautions.signs import APART, CHECKED, UNLIKELY, Caution, Signs
from workbench.matching.pairs.comparison_vectors import Compared
from workbench.matching.pairs.match_weights import Scorer


def cautions(scorer: Scorer, compared: Compared) -> list[Caution]:
    """The gravest first."""
    signs, by_name = Signs(scorer, compared), scorer.by_name(compared)
    found = list(_of_anything(signs))
    if signs.knows(*PERSON) and not by_name.all():
        found += [each._replace(pairs=each.pairs & ~by_name) for each in of_people(signs)]
    if scorer.names and by_name.any():
        found += [each._replace(pairs=each.pairs & by_name) for each in of_names(signs, scorer.names)]
    return sorted(found, key=lambda caution: caution.ceiling)


def ceilings(found: Iterable[Caution], size: int) -> Floats:
    lowest = np.ones(size)
    for caution in found:
        np.minimum(lowest, caution.ceiling, out=lowest, where=caution.pairs)
    return lowest


def _of_anything(signs: Signs) -> Iterator[Caution]:
    scorer, compared = signs.scorer, signs.compared
    yield Caution(
        "They are in different units of one building.",
        APART,
        signs.has("street", Street.OTHER_UNIT) & ~(signs.own | signs.proven | signs.has("phone", "same")),
    )
    # The general model learns how far a code can be trusted, but a reviewer sees two all the same.
    trusted = ~scorer.by_name(compared)
    near = signs.has("place", Coordinates.NEARBY) & signs.knows("organisation", "street")
    near |= signs.has("street", "close")
    near &= ~(trusted & signs.knows(*PERSON))
    yield Caution("Their addresses are only alike or near: they may be two places.", CHECKED, near)
    for field, levels in signs.fields("identifier"):
        confirmed = (levels == len(field.comparator.LEVELS) - 1) & (
            field.holders[signs.codes(field)] > 1
        ).all(axis=0)
        words = "Their identifiers differ, and other records confirm each of them."
        yield Caution(words, UNLIKELY, confirmed & ~(signs.own | signs.proven) & trusted)
    yield Caution(
        "Their identifiers differ.", CHECKED, signs.has("identifier", "different") & ~signs.identified
    )
    yield Caution(
        "Their identifiers may be neighbours in a series.",
        CHECKED,
        signs.has("identifier", "weak") & ~signs.identified,
    )
