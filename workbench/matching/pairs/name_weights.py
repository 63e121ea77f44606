"""The general model, for any two records that name no person.

How alike their names are gives the odds of a match. Each other field then moves those odds by how much more
often its agreement is seen in this table's duplicates than in its look-alikes. So a column of noise comes to
weigh nothing, whatever kind it was taken for, and so does a brand that every variant shares.
"""

from dataclasses import dataclass, replace

import numpy as np

from workbench.matching.arrays import Floats, Ints, firsts, joined, packed, unpacked
from workbench.matching.fields.dates import YearOfIssue
from workbench.matching.fields.field import Field
from workbench.matching.fields.headers import names_variant
from workbench.matching.fields.texts import Likeness, Text
from workbench.matching.model import FieldWeights, NameWeights, Weights
from workbench.matching.pairs.comparison_vectors import Compared
from workbench.matching.pairs.one_to_one import one_to_one

_SLOPE, _NO_NAME = 18, -8
"""Bits: for the whole range of similarity, and where a name is missing."""
_FOR_EQUAL_NAMES = (2, 6)
"""From names that say next to nothing, to long and rare ones."""
_MOST_FOR_A_FIELD, _MOST_FOR_DESCRIPTIONS, _MOST_FOR_ALL = 8, 4, 7
"""Variants and branches agree in much, so no amount of agreement outweighs every difference."""
_MOST_AGAINST, _AGAINST_WEAKLY, _AGAINST_AGAIN = -7, -3, -2
"""For a field that differs, one that agrees only weakly, and all the columns together, which repeat them."""
_ENOUGH = 3
"""So many equal addresses, phones or numbers beside an equal name make up for one that differs."""
_REPEATS = 0.6
"""Fields repeat each other, so each further one that points the same way counts this much less."""
_ROUNDS, _ASSUMED, _FLUKES = 4, 10, 2
"""The starting shares count as so many pairs, and so many pairs that differ teach nothing."""
_SELDOM, _AT_MOST, _IN_FIRMS = 0.02, 0.05, 0.12
"""How often duplicates differ in a steady field: to start with, at most, and at most for firms."""
_CLEAR, _HIGHEST_EVEN, _MOST_PAIRS_FITTED = 0.2, 0.65, 300_000


@dataclass
class NameModel:
    fields: list[Field]
    weights: NameWeights
    linked: bool
    crowding: Floats | None = None
    """For each record, the similarity of the third most alike name."""

    def __post_init__(self) -> None:
        self.at = next(at for at, field in enumerate(self.fields) if field.names_records)
        self.others = [at for at, field in enumerate(self.fields) if _supports(field)]

    def similarity(self, compared: Compared) -> Floats:
        """Where variants compete for one partner, what tells them apart need not count twice."""
        letters, words, other_numbers, other_words, code, _ = compared.likeness
        alike = (letters + words) / 2
        alike += (1 - alike) * 0.5 * code**2
        against = np.interp(self.weights.even_similarity, [0.3, 0.45], [0.35, 1]) if self.linked else 1
        if self.fields[self.at].role == "title":
            alike *= 1 - 0.15 * against * (compared.levels[self.at] == Text.REPLACED_WORD)
        alike = alike * (1 - 0.35 * against * other_numbers) * (1 - 0.35 * against * other_words)
        if self.crowding is None:
            return np.asarray(alike)
        # A likeness that stands out says more, and one that many others have says less. But for firms,
        # and where names have many spellings, those others are often duplicates too.
        crowding = np.maximum(self.crowding[compared.left], self.crowding[compared.right])
        usual = np.clip(1.2 * (crowding - 0.4), -0.15 * (1 - other_numbers), 0.7)
        things = self.fields[self.at].role == "title"
        usual[usual > 0] *= things * np.interp(self.weights.even_similarity, [0.4, 0.52], [0, 1])
        return np.asarray(np.maximum((alike - usual) / (1 - usual), alike - 0.2))

    def crowding_in(self, compared: Compared) -> Floats:
        codes, some = self.fields[self.at].codes, compared.take(compared.levels[self.at] > 0)
        pairs, first = np.unique(packed(codes[some.left], codes[some.right]), return_index=True)
        names, similarity = joined(unpacked(pairs)), np.tile(self.similarity(some.take(first)), 2)
        order = np.lexsort((-similarity, names))
        third = order[np.arange(len(order)) - np.searchsorted(names[order], names[order]) == 2]
        crowding = np.zeros(len(self.fields[self.at].values) + 1, np.float32)
        crowding[names[third]] = similarity[third]
        return np.asarray(crowding[codes])

    def bits(self, compared: Compared, competing: bool = False) -> Floats:
        """For each field and pair. Their sum is the log odds of a match.

        Only pairs that are `competing` for one partner gain by names that are more alike than they need be.
        """
        bits = np.zeros(compared.levels.shape, np.float32)
        for at in self.others:
            bits[at] = self._field_bits(self.fields[at], compared.levels[at], compared.rarities[at])
        for role in dict.fromkeys(self.fields[at].role for at in self.others if self.fields[at].kind.steady):
            # A town and its postcode are one piece of evidence.
            places = [at for at in self.others if self.fields[at].role == role]
            bits[places] = _diminished(bits[places], 0)
        bits = _diminished(bits, _REPEATS)
        describing = [at for at in self.others if not self.fields[at].kind.distinctive]
        _cap_gains(bits, describing, _MOST_FOR_DESCRIPTIONS)
        even, similarity = self.weights.even_similarity, self.similarity(compared)
        name = _SLOPE * (similarity - even)
        if not competing:
            most = np.interp(compared.likeness[Likeness.SHARED], [0, 1], _FOR_EQUAL_NAMES)
            name = np.minimum(name, most * np.sqrt(np.maximum(similarity - even, 0) / (1 - even)))
        bits[self.at] = np.where(compared.levels[self.at] < 0, _NO_NAME, name)
        if not competing:
            # A firm whose other numbers all agree is worth a review, though it has moved or changed its bank.
            telling = [at for at in self.others if self.fields[at].kind.distinctive]
            known = ((compared.levels[telling] == 0).sum(axis=0) >= _ENOUGH) & (compared.levels[self.at] == 0)
            spared = known * np.minimum(-np.minimum(bits, 0).sum(axis=0), -_MOST_AGAINST)
            _cap_gains(bits, self.others, _MOST_FOR_ALL - bits[self.at] + spared)
        return bits

    def _field_bits(self, field: Field, levels: Ints, rarities: Floats) -> Floats:
        in_matches, in_others = self.shares(field)
        # To agree more never says less than to differ.
        table = np.log2(np.maximum(in_matches / in_others, in_matches[-1] / in_others[-1]))
        least = np.where(_differing(field), _MOST_AGAINST, _AGAINST_WEAKLY)
        least = np.maximum(least, _AGAINST_AGAIN) if field.role == "rest" else least
        weak = [level.agreement == "weak" and field.kind.distinctive for level in field.comparator.LEVELS]
        table = np.append(np.clip(table - max(table[-1], 0), least, np.where(weak, 1, _MOST_FOR_A_FIELD)), 0)
        bits = table.astype(np.float32)[levels]
        same = np.flatnonzero(levels == 0)
        rare = np.clip(np.log2(rarities[same] / field.usual_rarity) / 2, -1, 1) * min(max(table[0], 0), 1)
        bits[same] = np.clip(bits[same] + rare, 0, np.log2(rarities[same]))
        return np.asarray(bits)

    def shares(self, field: Field) -> tuple[Floats, Floats]:
        """Of each level, in duplicates and in look-alikes."""
        learnt = self.weights.fields.get(field.name)
        return learnt.shares(field.comparator.LEVELS) if learnt else _usual(field)


def _supports(field: Field) -> bool:
    repeats = field.role == "rest" and len(field.columns) == 1
    return not (field.names_records or repeats or field.role == "form")


def _cap_gains(bits: Floats, places: list[int], most: Floats | float) -> None:
    gains = np.maximum(bits[places], 0)
    bits[places] -= gains * (1 - most / np.maximum(gains.sum(axis=0), most))


def _diminished(bits: Floats, factor: float) -> Floats:
    """The strongest field for a match counts in full, as does the strongest against it."""
    if len(bits) < 2:
        return bits
    rank = np.argsort(np.argsort(bits, axis=0, kind="stable"), axis=0, kind="stable")
    return np.asarray(
        bits
        * (factor ** np.arange(len(bits), dtype=np.float32))[np.where(bits < 0, rank, len(bits) - 1 - rank)]
    )


def _differing(field: Field) -> Floats:
    """The levels that speak of another value, not of another way to write it."""
    count = len(field.comparator.LEVELS)
    return np.arange(count) >= count - (2 if isinstance(field.comparator, Text | YearOfIssue) else 1)


def _limited(field: Field, shares: Floats, most: float) -> Floats:
    differing = _differing(field)
    share = shares[differing].sum()
    return np.asarray(shares * np.where(differing, min(most / share, 1), max((1 - most) / (1 - share), 1)))


def _usual(field: Field) -> tuple[Floats, Floats]:
    in_matches = np.array([level.in_matches for level in field.comparator.LEVELS])
    in_matches = _limited(field, in_matches, _SELDOM) if field.kind.steady else in_matches
    by_chance = np.array([level.by_chance for level in field.comparator.LEVELS])
    shared = 0.01 if field.kind.distinctive else 0.3
    return in_matches, shared * in_matches + (1 - shared) * by_chance / by_chance.sum()


def fitted_names(model: NameModel, start: Weights, compared: Compared, sources: Ints | None) -> NameWeights:
    """By expectation-maximisation, from the names alone. `sources` is given where links are one to one."""
    fields, even = model.fields, _even_similarity(replace(model, crowding=None), compared, sources)
    model = replace(model, weights=NameWeights(even, {}))
    # Pairs that compete for one partner must all be seen; otherwise those of some records are enough.
    step = 1 + len(compared.left) // _MOST_PAIRS_FITTED
    compared = compared.take(np.flatnonzero(compared.left % step == 0))
    bits = model.bits(compared, model.linked)[model.at]
    # Pairs that the other fields carried must not teach that those fields can be trusted.
    clear = model.similarity(compared) > even + _CLEAR
    # By their names alone, a shirt's sizes would pass for duplicates, and teach that size is noise.
    variants = np.zeros(len(bits), bool)
    for at in model.others if fields[model.at].role == "title" else []:
        if names_variant(fields[at].name):
            variants |= compared.levels[at] == len(fields[at].comparator.LEVELS) - 1
    for turn in range(_ROUNDS if model.others else 0):
        odds = np.exp2(np.where(variants, np.minimum(bits, _MOST_AGAINST), bits).astype(float))
        odds = odds if sources is None else one_to_one(odds, compared.left, compared.right, sources)
        matching = odds / (1 + odds)
        # A group of a hundred records has thousands of pairs, and is one example all the same.
        partners = np.bincount(joined([compared.left, compared.right]), np.tile(matching, 2))
        weight = matching / np.maximum(np.maximum(partners[compared.left], partners[compared.right]), 1)
        learnt = {}
        for at in model.others:
            things = fields[model.at].role == "title"
            most = (
                _SELDOM
                if turn == 0 and (things or fields[at].role == "street")
                else _AT_MOST
                if things
                else _IN_FIRMS
            )
            shares = (
                weight * (matching > 0.5) * (clear | (not fields[at].kind.distinctive)),
                1 - matching,
                most,
            )
            learnt[fields[at].name] = _learnt(
                fields[at], start.fields[fields[at].name], compared.levels[at], *shares
            )
        model.weights = NameWeights(even, learnt)
        bits = model.bits(compared, model.linked).sum(axis=0)
    return model.weights if model.linked else NameWeights(_raised(model, compared), model.weights.fields)


def _raised(model: NameModel, compared: Compared) -> float:
    """In a crowded table strangers have alike names too, and their other fields give them away."""
    similarity, even = model.similarity(compared), model.weights.even_similarity
    ratios = np.exp2(np.delete(model.bits(compared), model.at, axis=0).sum(axis=0))
    while even < _HIGHEST_EVEN:
        some = ratios[(similarity > even) & (similarity <= even + 0.1)]
        # This is the slope of their likelihood where half of them match.
        if len(some) < 20 or np.mean((some - 1) / (some + 1)) > -1 / 3:
            break
        even = round(even + 0.05, 3)
    return even


def _learnt(
    field: Field, random: FieldWeights, levels: Ints, matching: Floats, others: Floats, most: float
) -> FieldWeights:
    usual, by_chance = _usual(field)
    seen, seen_in_others = (np.bincount(levels + 1, some, len(usual) + 1)[1:] for some in (matching, others))
    differing = _differing(field)
    seen[differing] = seen[differing] * max(1 - _FLUKES / max(seen[differing].sum(), 1e-9), 0)
    in_matches = seen + (_ASSUMED + 0.05 * seen.sum()) * usual
    in_matches /= in_matches.sum()
    in_others = (seen_in_others + _ASSUMED * by_chance) / (seen_in_others.sum() + _ASSUMED)
    # Many pairs were chosen because they agree here, which says nothing of those that do not.
    at_random = random.shares(field.comparator.LEVELS)[1]
    in_others = np.maximum(in_others, at_random * differing)
    # Namesakes pass for duplicates at first, and must not teach that a year or a street hardly matters.
    agreeing = (seen[~differing].sum() + _ASSUMED / 2) / (seen.sum() + _ASSUMED / 2)
    if field.kind.steady and agreeing > max(0.25, 1.5 * at_random[~differing].sum()):
        in_matches = _limited(field, in_matches, most)
    return FieldWeights.of(field.comparator.LEVELS, in_matches, in_others)


def _even_similarity(model: NameModel, compared: Compared, sources: Ints | None) -> float:
    """The prior: names need be less alike, the more records have a clear partner."""
    similarity, codes = model.similarity(compared), model.fields[model.at].codes
    if sources is not None:
        left, right = compared.left.astype(np.int64), compared.right.astype(np.int64)
        forth, back = (firsts(a << 32 | sources[b], -similarity) for a, b in ((left, right), (right, left)))
        best = np.intersect1d(forth, back)
        clear, counts = similarity[best][similarity[best] > 0.4], np.sort(np.bincount(sources[codes >= 0]))
        possible = int((counts[::-1] * np.arange(len(counts))).sum())
        even = np.interp(len(clear) / max(possible, 20), [0.2, 0.75], [0.55, 0.22])
        # Where most partners are very alike, a middling one is a variant whose own partner is missing.
        middle, upper = np.quantile(clear, [0.5, 0.84]) if len(clear) else (0, 0)
        return round(float(np.clip(middle - 4 * (upper - middle), even, min(even + 0.1, 0.55))), 3)
    # Where each name has many other spellings, duplicates differ more.
    clear = (similarity > 0.7) & np.isin(compared.levels[model.at], (Text.SLIPS, Text.ABBREVIATED, Text.PART))
    one, other = codes[compared.left[clear]].astype(np.int64), codes[compared.right[clear]].astype(np.int64)
    spellings = np.bincount(np.unique(joined([one << 32 | other, other << 32 | one])) >> 32)
    usual = np.log2(1 + spellings).sum() / max(codes.max() + 1, 20)
    return round(float(np.interp(usual, [0.2, 1.5], [0.58, 0.36])), 3)
