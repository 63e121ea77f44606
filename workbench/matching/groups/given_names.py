"""Tells one person's several given names from those of twins, by what the rest of the table shows.

Francisco and Paco come together in many groups. The names of twins meet only by chance.
"""

import numpy as np

from workbench.matching.arrays import Flags, Ints, among, distinct, firsts, joined, packed, unpacked
from workbench.matching.fields.field import Field
from workbench.matching.fields.names import GivenName
from workbench.matching.pairs.blocking import pairs_of_equals

_ESTABLISHED = 3
"""A name that so many people go by is no slip of the finger."""
_SLIPS = 0.1
"""But a misspelling of a common name can be up to this common beside it."""
_FEWEST_BEARERS, _LEAST_SHARE = 2, 0.1
"""Two names are aliases if so many people bear both, who are this share of those with the rarer one."""
_MOST_PAIRS_OF_NAMES = 5_000_000
_AGREEING = (GivenName.SLIP, GivenName.PART, GivenName.NICKNAME)


class GivenNames:
    """The given names of all groups. An entry is a group and a name that occurs in it, packed."""

    def __init__(self, fields: list[Field], labels: Ints) -> None:
        self._field = next(field for field in fields if field.role == "given")
        assert isinstance(self._field.comparator, GivenName)
        self._names, self._labels = self._field.comparator, labels.astype(np.int64)
        self._entries, records = np.unique(self._entries_of(self._field), return_counts=True)
        groups, self._codes = unpacked(self._entries)
        leading = firsts(groups, self._names.is_initial[self._codes], -records)
        self._bearers = np.bincount(self._codes[leading], minlength=len(self._names.values))
        """For each name, the people who mostly go by it."""
        self._meant = self._spelt_right()
        self._aliases = _aliases(distinct(groups.astype(np.int64) << 32 | self._meant))
        self._others = [field for field in fields if field.role in ("middle", "surname")]

    def explain(self, left: Ints, right: Ints) -> Flags:
        """For pairs within groups, if their different given names can be one person's."""
        one, other = self._places(left), self._places(right)
        borrowed, meant = self._borrowed(), self._meant
        agreeing = (meant[one] == meant[other]) | among(packed(meant[one], meant[other]), self._aliases)
        named = (self._field.codes[left] >= 0) & (self._field.codes[right] >= 0)
        return np.asarray(named & (agreeing | borrowed[one] | borrowed[other]))

    def _entries_of(self, field: Field) -> Ints:
        return np.asarray((self._labels << 32 | field.codes)[field.codes >= 0])

    def _places(self, records: Ints) -> Ints:
        """Of the records' entries; any place for a record with no given name."""
        entries = self._labels[records] << 32 | self._field.codes[records]
        return np.asarray(np.searchsorted(self._entries, entries))

    def _spelt_right(self) -> Ints:
        """For each entry its name or, for an initial or a slip, the name in its group that is meant."""
        names, codes, bearers = self._names, self._codes, self._bearers
        rank = np.argsort(np.lexsort((bearers, names.known, ~names.is_initial)))
        slips, models = _within_groups(self._entries)
        slip, model = codes[slips], codes[models]
        rare = ~names.known[slip] & (bearers[slip] < np.maximum(_ESTABLISHED, _SLIPS * bearers[model]))
        possible = (rare | names.is_initial[slip]) & (rank[slip] < rank[model])
        slips, slip, model = slips[possible], slip[possible], model[possible]
        levels = names.grade(slip, model)
        near = np.flatnonzero(np.isin(levels, (*_AGREEING, GivenName.ALIKE, GivenName.INITIAL)))
        best = near[firsts(slips[near], -rank[model[near]])]
        meant = codes.copy()
        meant[slips[best]] = model[best]
        return meant

    def _borrowed(self) -> Flags:
        """The entries that are a middle name or surname of their group, or a form of one."""
        others = distinct(joined(map(self._entries_of, self._others)))
        entries = distinct(joined([self._entries, others]))
        one, other = (entries[side] for side in _within_groups(entries))
        wanted = among(one, self._entries) & among(other, others)
        one, other = one[wanted], other[wanted]
        near = np.isin(self._names.grade(unpacked(one)[1], unpacked(other)[1]), _AGREEING)
        return among(self._entries, others) | among(self._entries, distinct(one[near]))


def _within_groups(entries: Ints) -> tuple[Ints, Ints]:
    """The places of every two entries of one group, in both orders."""
    one, other = unpacked(pairs_of_equals(entries >> 32, _MOST_PAIRS_OF_NAMES)[0])
    return joined([one, other]), joined([other, one])


def _aliases(entries: Ints) -> Ints:
    """The pairs of names that come together in many groups, packed and sorted."""
    codes = unpacked(entries)[1]
    one, other = _within_groups(entries)
    pairs, together = np.unique(packed(codes[one], codes[other])[one < other], return_counts=True)
    rarer = np.minimum(*(np.bincount(codes)[side] for side in unpacked(pairs)))
    return np.asarray(pairs[(together >= _FEWEST_BEARERS) & (together >= _LEAST_SHARE * rarer)])
