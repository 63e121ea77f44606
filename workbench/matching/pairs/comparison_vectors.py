"""Compares pairs of records, field by field."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from workbench.matching.arrays import Flags, Floats, Ints, chunks, in_parallel, unpacked
from workbench.matching.fields.field import Field
from workbench.matching.fields.kinds import NAME_PARTS
from workbench.matching.fields.texts import Likeness, OtherColumns, Text


@dataclass(frozen=True)
class Compared:
    """The matrices have a column for each pair."""

    left: Ints
    right: Ints
    levels: Ints
    """A row for each field, with -1 where a value is missing."""
    rarities: Floats
    """Likewise, of the commoner of the two values."""
    likeness: Floats
    """Of what the records are called, a row for each Likeness; none in a table of people alone."""
    swapped: Flags
    """If the parts of a person's name agree in another order."""

    def take(self, chosen: Ints | slice) -> "Compared":
        return Compared(*(part[..., chosen] for part in vars(self).values()))

    @staticmethod
    def joined(parts: list["Compared"]) -> "Compared":
        pieces = zip(*(vars(part).values() for part in parts), strict=True)
        return Compared(*(np.concatenate(piece, axis=-1) for piece in pieces))


def compared_in_parts(fields: list[Field], pairs: Ints) -> Compared:
    return Compared.joined(
        in_parallel(lambda part: compare(fields, *unpacked(pairs[part])), chunks(len(pairs)))
    )


def aligned(fields: list[Field], left: Ints, right: Ints) -> tuple[list[Ints], list[Ints], Flags]:
    """For each field the values that meet, and the pairs whose names meet in another order."""
    ones, others = [field.codes[left] for field in fields], [field.codes[right] for field in fields]
    swapped = _align(
        ones, others, [at for at, field in enumerate(fields) if field.role in NAME_PARTS], len(left)
    )
    for role in dict.fromkeys(field.role for field in fields if field.kind.interchangeable):
        _align(ones, others, [at for at, field in enumerate(fields) if field.role == role][:3], len(left))
    return ones, others, swapped


def compare(fields: list[Field], left: Ints, right: Ints) -> Compared:
    ones, others, swapped = aligned(fields, left, right)
    levels = np.zeros((len(fields), len(left)), np.int8)
    rarities = np.ones(levels.shape, np.float32)
    likeness = np.zeros((len(Likeness) * any(field.names_records for field in fields), len(left)), np.float32)
    for at, (field, one, other) in enumerate(zip(fields, ones, others, strict=True)):
        present = (one | other) >= 0
        levels[at] = present.view(np.int8) - 1
        unequal = np.flatnonzero(present & (one != other))
        if field.names_records and isinstance(field.comparator, Text):
            likeness[Likeness.LETTERS] = likeness[Likeness.WORDS] = present
            likeness[Likeness.SHARED] = present * field.comparator.information[one]
            elsewhere = [
                (rest.comparator.words, rest.codes[left[unequal]], rest.codes[right[unequal]])
                for rest in fields
                if isinstance(rest.comparator, OtherColumns)
            ]
            measured = field.comparator.measure(one[unequal], other[unequal], 0.12, *elsewhere)
            levels[at, unequal], likeness[:, unequal] = measured
        else:
            levels[at, unequal] = field.comparator.grade(one[unequal], other[unequal])
        alike = np.flatnonzero(present & (levels[at] < len(field.comparator.LEVELS) - 1))
        rarities[at, alike] = np.minimum(field.rarity[one[alike]], field.rarity[other[alike]])
    return Compared(left, right, levels, rarities, likeness, swapped)


def _align(ones: list[Ints], others: list[Ints], places: list[int], size: int) -> Flags:
    """Reorders the right record's values among these fields wherever more of them then agree."""
    moved = np.zeros(size, bool)
    crossed = [(ones[a] == others[b]) & (ones[a] >= 0) for a, b in permutations(places, 2)]
    if not crossed:
        return moved
    pairs = np.flatnonzero(np.logical_or.reduce(crossed))
    one, other = np.array([ones[at][pairs] for at in places]), np.array([others[at][pairs] for at in places])
    orders = np.array(list(permutations(range(len(places)))))
    # Among equally good orders, the one that hides the fewest values behind blanks, and then the given one.
    merit = [(((one == other[order]) * 4 + 1) * ((one | other[order]) >= 0)).sum(axis=0) for order in orders]
    best = np.argmax(merit, axis=0)
    for place, origins in zip(places, orders[best].T, strict=True):
        others[place][pairs] = other[origins, np.arange(len(pairs))]
    moved[pairs] = best > 0
    return moved
