"""The pairs within groups that a reviewer must see, however well their records agree.

A caution looks at two records. Here their group and the whole table are known as well.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workbench.matching.aliases import GivenNames
from workbench.matching.arrays import Flags, Floats, Ints, distinct, joined, packed, unpacked
from workbench.matching.cautions import Excuse, cautions, conflicting, graded
from workbench.matching.comparing import compare
from workbench.matching.fields.phrases import Organisation
from workbench.matching.firm_names import other_firms
from workbench.matching.pairing import Scored
from workbench.matching.stories import PERSON
from workbench.matching.weighing import Scale

_SMALL = 3
"""So few records cannot vouch for each other."""


class Suspicion(NamedTuple):
    words: str
    pairs: Ints
    """Packed and sorted."""


class _Inside(NamedTuple):
    """The pairs within groups."""

    left: Ints
    right: Ints
    probability: Floats
    labels: Ints
    """Each record's group."""

    def suspicion(self, words: str, chosen: Ints | Flags) -> Suspicion:
        return Suspicion(words, np.sort(packed(self.left[chosen], self.right[chosen])))


def suspicions(scored: Scored, labels: Ints) -> list[Suspicion]:
    """The gravest first."""
    scale = scored.scale
    copies = np.flatnonzero(scored.original != np.arange(len(labels)))
    left, right = unpacked(joined([scored.pairs, packed(scored.original[copies], copies)]))
    # Nothing is known yet of a copy and its original.
    probability, ceiling = (
        np.append(some, np.zeros(len(copies))) for some in (scored.probability, scored.ceiling)
    )
    within = labels[left] == labels[right]
    inside = _Inside(left[within], right[within], probability[within], labels)
    names = GivenNames(scale.fields, labels) if "given" in scale.places else None
    found = list(_cautioned(scale, inside, np.flatnonzero(ceiling[within] < 1), names))
    if names:
        found.append(_alike_names(scale, inside, names))
    if "title" in scale.places and not scale.linked:
        found.append(_recurring_titles(scale, inside))
    if "organisation" in scale.places and not scale.places.keys() & PERSON:
        found += _other_firms(scale, inside)
    twinned = scored.twinned[inside.left] | scored.twinned[inside.right]
    found.append(
        inside.suspicion("One of them has a copy in its own source, so the link is a guess.", twinned)
    )
    return [suspicion for suspicion in found if len(suspicion.pairs)]


def _cautioned(scale: Scale, inside: _Inside, chosen: Ints, names: GivenNames | None) -> Iterator[Suspicion]:
    labels, left, right = inside.labels, inside.left[chosen], inside.right[chosen]
    best = np.zeros(len(labels))
    for side in (inside.left, inside.right):
        np.maximum.at(best, side, inside.probability)
    has_better = inside.probability[chosen] < np.minimum(best[left], best[right])
    vouched = has_better | (np.bincount(labels)[labels[left]] > _SMALL)
    for caution in cautions(scale, compare(scale.fields, left, right)):
        found = np.flatnonzero(caution.pairs)
        if caution.excuse is Excuse.OTHER_RECORDS:
            found = found[~vouched[found]]
        elif caution.excuse is Excuse.ALIASES and names and len(found):
            found = found[~names.explain(left[found], right[found])]
        yield inside.suspicion(caution.words, chosen[found])


def _alike_names(scale: Scale, inside: _Inside, names: GivenNames) -> Suspicion:
    chosen = np.flatnonzero(names.only_look_alike(inside.left, inside.right))
    compared = compare(scale.fields, inside.left[chosen], inside.right[chosen])
    proven = graded(scale, compared, "identifier", "same") | graded(scale, compared, "email", "same")
    return inside.suspicion(
        "The given names are alike, but other people bear each: they may be twins.", chosen[~proven]
    )


def _recurring_titles(scale: Scale, inside: _Inside) -> Suspicion:
    """A title that stands for another thing as well identifies nothing, unless the maker tells them apart."""
    titles = scale.fields[scale.places["title"][0]].codes.astype(np.int64)
    recurring = _in_two_groups(titles, inside.labels)
    for at in scale.places.get("maker", [])[:1]:
        makers = scale.fields[at].codes
        recurring &= (makers < 0) | _in_two_groups(titles << 32 | makers + 1, inside.labels)
    return inside.suspicion(
        "Other records of this title stand for something else.",
        recurring[inside.left] | recurring[inside.right],
    )


def _in_two_groups(values: Ints, labels: Ints) -> Flags:
    codes = np.unique(values, return_inverse=True)[1]
    groups = np.bincount(distinct(codes << 32 | labels) >> 32)
    return np.asarray((groups[codes] > 1) & (values >= 0))


def _other_firms(scale: Scale, inside: _Inside) -> Iterator[Suspicion]:
    for field in scale.fields:
        if isinstance(field.comparison, Organisation):
            one, other = field.codes[inside.left], field.codes[inside.right]
            chosen = np.flatnonzero((one != other) & (one >= 0) & (other >= 0))
            compared = compare(scale.fields, inside.left[chosen], inside.right[chosen])
            unproven = ~graded(scale, compared, "identifier", "same", "close")
            chosen, other_phone = (
                chosen[unproven],
                conflicting(scale, compared, "phone", "different")[unproven],
            )
            groups = inside.labels[inside.left]
            for words, found in other_firms(
                field.comparison,
                groups[chosen],
                one[chosen],
                other[chosen],
                other_phone,
                len(distinct(groups)),
            ):
                yield inside.suspicion(words, chosen[found])
            return
