"""Average linkage: two groups join only while the mean over all their cross pairs holds.

All groups that are each other's best partner join in the same round, which gives what joining them one by one would.
"""

from dataclasses import dataclass, field

import numpy as np

from workbench.matching.arrays import Flags, Floats, Ints, packed, run_starts, unpacked

FORBIDDEN, FORCED = -1e18, 1e9
"""Strengths that outweigh every other pair of two groups."""
_STEPS = 100_000


@dataclass
class Limits:
    """Each matrix has a row for each record."""

    exclusive: list[Ints] = field(default_factory=list)
    """Bits that two groups may not both have."""
    agreeing: list[Ints] = field(default_factory=list)
    """Numbers that may not differ within a group; -1 fits any."""

    def allow(self, left: Ints, right: Ints) -> Flags:
        allowed = np.ones(len(left), bool)
        for bits in self.exclusive:
            allowed &= (bits[left] & bits[right]) == 0
        for codes in self.agreeing:
            allowed &= (codes[left] == codes[right]) | ((codes[left] | codes[right]) < 0)
        return allowed

    def copy(self) -> "Limits":
        return Limits([bits.copy() for bits in self.exclusive], [codes.copy() for codes in self.agreeing])

    def absorb(self, kept: Ints, gone: Ints) -> None:
        for bits in self.exclusive:
            np.bitwise_or.at(bits, kept, bits[gone])
        for codes in self.agreeing:
            np.maximum.at(codes, kept, codes[gone])


@dataclass(frozen=True)
class Tree:
    start: Ints
    rounds: list[tuple[Ints, Ints, Floats]]
    """The groups kept, the groups that joined them, and the mean strength of each join."""
    labels: Ints

    def strength_between(self, left: Ints, right: Ints) -> Floats:
        """The strength of the join that brought each two records of a group together."""
        strengths = np.ones(len(left))
        left, right = self.start[left], self.start[right]
        into, height = np.arange(len(self.start), dtype=np.int32), np.ones(len(self.start))
        for kept, gone, strength in self.rounds:
            into[gone], height[kept] = kept, strength
            apart = left != right
            left, right = into[left], into[right]
            met = apart & (left == right)
            strengths[met] = height[left[met]]
        return strengths


def link(
    left: Ints, right: Ints, strength: Floats, threshold: float, start: Ints, weight: Floats, limits: Limits
) -> Tree:
    """Strengths run from 0 to 1, and a pair that is not given has 0. `start` names each record's first group."""
    size = len(start)
    sizes, limits = np.bincount(start, weight, size), limits.copy()
    limits.absorb(start, np.arange(size))
    into, rounds = start.astype(np.int32), []
    while True:
        left, right, strength = _summed(into[left], into[right], strength)
        mean = np.where(limits.allow(left, right), np.minimum(strength / (sizes[left] * sizes[right]), 1), -1)
        strong = np.flatnonzero(mean >= threshold - 1e-9)
        if not len(strong):
            break
        # A mean never rises by a join, so a group with no strong pair is final.
        alive = np.zeros(size, bool)
        alive[left[strong]] = alive[right[strong]] = True
        # Ties are broken by a fixed shuffle, so that many groups of a large clique join at once.
        rank = (mean[strong] * _STEPS).astype(np.int64) << 32 | (strong * 0x9E3779B1) & 0xFFFFFFFF
        best = np.full(size, -1)
        np.maximum.at(best, left[strong], rank)
        np.maximum.at(best, right[strong], rank)
        chosen = strong[(best[left[strong]] == rank) & (best[right[strong]] == rank)]
        kept, gone = left[chosen], right[chosen]
        rounds.append((kept, gone, np.maximum(mean[chosen], threshold)))
        into[gone] = kept
        sizes[kept] += sizes[gone]
        limits.absorb(kept, gone)
        open_pairs = alive[left] & alive[right]
        left, right, strength = left[open_pairs], right[open_pairs], strength[open_pairs]
    while not np.array_equal(above := into[into], into):
        into = above
    return Tree(start, rounds, into)


def _summed(left: Ints, right: Ints, strength: Floats) -> tuple[Ints, Ints, Floats]:
    between = left != right
    pairs, strength = packed(left[between], right[between]), strength[between]
    if not len(pairs):
        return *unpacked(pairs), strength
    order = np.argsort(pairs, kind="stable")
    starts = run_starts(pairs[order])
    return *unpacked(pairs[order[starts]]), np.add.reduceat(strength[order], starts)
