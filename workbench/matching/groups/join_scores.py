"""How sure each join is, and which records nearly went another way."""

import numpy as np

from workbench.matching.arrays import Flags, Floats, Ints, among, joined, packed, run_starts, unpacked
from workbench.matching.groups.linkage import Tree
from workbench.matching.pairs.scored_pairs import Scored
from workbench.matching.scores import EVEN, SURE, from_logit, logit

_LISTED, _NEAR = 0.1, 0.45
"""The mean probabilities from which a near miss is listed, and from which it sends the group to review."""
_NO_PARTNER, _BEST_PARTNER = 0.05, 0.9995


def confidence(tree: Tree, scored: Scored, forced: Ints) -> Floats:
    """For each join, the probability that it is right.

    Records of one group need not all look alike, since their blanks differ. But each record of the smaller
    side needs a good partner on the other.
    """
    left, right = scored.compared.left, scored.compared.right
    inside = np.flatnonzero(tree.labels[left] == tree.labels[right])
    joins, newcomers = tree.join_between(left[inside], right[inside])
    order = np.argsort(arrivals := joins << 32 | newcomers)
    starts = run_starts(arrivals[order])
    best = np.maximum.reduceat(scored.probability[inside[order]], starts)
    floor = logit(np.array(_NO_PARTNER))
    gains = logit(np.clip(best, _NO_PARTNER, _BEST_PARTNER)) - floor
    sure = from_logit(np.bincount(joins[order[starts]], gains, len(tree.means)) / tree.smaller + floor)
    sure = np.maximum(sure, EVEN)
    left, right = unpacked(forced)
    sure[tree.join_between(left, right)[0]] = sure[-1] = 1
    return sure


def near_misses(
    scored: Scored, labels: Ints, forbidden: Ints, parted: Flags, undecided: Flags, scores: Floats
) -> tuple[Ints, Ints]:
    """The best pair between each record and each group that it nearly joined, and the records left in doubt.

    A record is in doubt if its group nearly joined another, or it fits another about as well as its own.
    Of two groups that nearly joined one is enough for a reviewer to see, if it has an `undecided` record.
    The `parted` records are those that the `forbidden` pairs speak for.
    """
    left, right = scored.compared.left, scored.compared.right
    active = scored.original == np.arange(len(labels))
    sizes, inside = np.bincount(labels, active, len(labels)), labels[left] == labels[right]
    own = np.zeros(len(labels))
    for side in (left, right):
        np.maximum.at(own, side[inside], scored.probability[inside])
    decided = np.sort(packed(*(labels[side] for side in unpacked(forbidden))))
    across = np.flatnonzero(~inside)
    record, other = joined([left[across], right[across]]), joined([right[across], left[across]])
    # Groups that a reviewer parted are no near miss, but a further record may fit them both.
    asked = ~parted[record] | ~among(packed(labels[record], labels[other]), decided)
    record, other, probability = record[asked], other[asked], np.tile(scored.probability[across], 2)[asked]
    approach = record << 32 | labels[other]
    order = np.lexsort((-probability, approach))
    starts = run_starts(approach[order])
    record, other = record[order[starts]], other[order[starts]]
    fit = np.add.reduceat(probability[order], starts) / sizes[labels[other]]
    meeting = np.unique(labels[record].astype(np.int64) << 32 | labels[other], return_inverse=True)[1]
    nearly_joined = np.bincount(meeting, fit)[meeting] / sizes[labels[record]] >= _NEAR
    mine, theirs = labels[record], labels[other]
    reviewable, reviewed = (
        np.bincount(labels, some) > 0 for some in (undecided, undecided & (scores <= SURE))
    )
    nearly_joined &= ~reviewable[theirs] | (~reviewed[theirs] & (mine < theirs))
    nearly_joined &= ~among(packed(mine, theirs), decided)
    torn = (fit >= EVEN) & (logit(fit) >= logit(np.minimum(own[record], _BEST_PARTNER)) - 1)
    listed = fit >= _LISTED
    return np.unique(packed(record[listed], other[listed])), record[listed & (nearly_joined | torn)]
