"""Chooses the pairs whose answers would teach most."""

import numpy as np

from workbench.matching.arrays import Floats, Ints, among, firsts, joined, packed
from workbench.matching.decisions import Decisions
from workbench.matching.groups.build_groups import Assembled
from workbench.matching.pairs.scored_pairs import Scored
from workbench.matching.scores import from_logit, logit

_DISTRUST = 1.2
"""The log odds are divided by this, since a model is surer than it should be on a table that is new to it."""
_STAKES = 0.15
"""Joins of large groups are not typical pairs, and if only they are asked about, the lesson misleads."""


def doubts(scored: Scored, assembled: Assembled, decisions: Decisions) -> tuple[Ints, Floats]:
    """One pair for each join that was made or nearly made, the most useful first, and the doubt about it.

    An answer is worth more the less sure the join is, and the more pairs of records hang on it.
    """
    tree, left, right = assembled.tree, scored.compared.left, scored.compared.right
    labels, size = tree.labels, len(tree.labels)
    sizes = np.bincount(labels[scored.original], minlength=size)

    def joins(left: Ints, right: Ints) -> Ints:
        found, inside = packed(labels[left], labels[right]), labels[left] == labels[right]
        found[inside] = -1 - tree.join_between(left[inside], right[inside])[0]
        return found

    # Records that are typical of their groups speak for them.
    inside = scored.probability * (labels[left] == labels[right])
    typical = np.bincount(joined([left, right]), np.tile(inside, 2), size) / np.maximum(sizes[labels] - 1, 1)
    keys, places, counts = np.unique(joins(left, right), return_inverse=True, return_counts=True)
    chosen = firsts(places, -(typical[left] + typical[right] + 0.5 * scored.probability))
    mean = np.bincount(places, scored.probability) / counts
    doubt = from_logit(-np.abs(logit(mean)) / _DISTRUST)
    left, right, made = left[chosen], right[chosen], keys < 0
    stakes = sizes[labels[left]] * sizes[labels[right]].astype(float)
    stakes[made] = tree.smaller[-1 - keys[made]] * (sizes[labels[left[made]]] - tree.smaller[-1 - keys[made]])
    answered = np.sort(joins(scored.original[decisions.left], scored.original[decisions.right]))
    open_ = np.flatnonzero(~among(keys, answered) & (keys != -len(tree.means)))
    order = open_[np.argsort(-(doubt * np.maximum(stakes, 1) ** _STAKES)[open_], kind="stable")]
    return packed(left, right)[order], doubt[order]


def varied(pairs: Ints, labels: Ints, scored: Scored, count: int) -> Ints:
    """The first pairs, putting off those of a group or a pattern that is already asked about."""
    pairs = pairs[: 30 * count]
    patterns = scored.compared.levels[:, np.searchsorted(scored.pairs, pairs)].T
    asked: dict[object, int] = {}
    repeats = []
    for pair, pattern in zip(pairs.tolist(), patterns, strict=True):
        groups = {int(labels[pair >> 32]), int(labels[pair & 0xFFFFFFFF])}
        repeats.append(
            max(asked.get(pattern.tobytes(), 0) // 3, *(asked.get(group, 0) // 2 for group in groups))
        )
        for topic in (pattern.tobytes(), *groups):
            asked[topic] = asked.get(topic, 0) + 1
    return np.asarray(
        pairs[np.argsort(np.arange(len(pairs)) + count * np.array(repeats), kind="stable")[:count]]
    )
