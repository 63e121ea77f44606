"""Finds, fits and scores the pairs of one table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from workbench.matching.arrays import (
    Flags,
    Floats,
    Ints,
    among,
    chunks,
    components,
    distinct,
    in_parallel,
    joined,
    packed,
    unpacked,
)
from workbench.matching.decisions import Decisions
from workbench.matching.existing_groups import ExistingGroups
from workbench.matching.fields.field import Field, first_copies
from workbench.matching.fields.kinds import PERSON
from workbench.matching.model import FieldWeights, Weights
from workbench.matching.pairs.blocking import candidates, pairs_of_equals
from workbench.matching.pairs.cautions import cautions, ceilings
from workbench.matching.pairs.cautions.signs import REVIEW
from workbench.matching.pairs.comparison_vectors import Compared, compare, compared_in_parts
from workbench.matching.pairs.correction import anchors, corrected, learnt_correction
from workbench.matching.pairs.expectation_maximisation import fitted, starting_weights
from workbench.matching.pairs.match_weights import Scorer
from workbench.matching.pairs.name_weights import fitted_names
from workbench.matching.pairs.one_to_one import one_to_one
from workbench.matching.pairs.rules import Rules
from workbench.matching.scores import EVEN, SURE_PROBABILITY

_HOPELESS = 0.002
"""Pairs with lower odds than this on the starting weights are not looked at again."""
_NEGLIGIBLE, _IN_REVIEW = 0.001, 0.55
_MOST_ANSWERS, _FEW_PARTNERS = 5000, 4


@dataclass(frozen=True)
class Scored:
    scorer: Scorer
    compared: Compared
    """In the order of the packed pairs."""
    probability: Floats
    ceiling: Floats
    """What a caution limits each probability to, or 1."""
    chained: Flags
    """If a pair is within a chain of likely matches."""
    original: Ints
    """For each record, the first with the same values, if those identify it. Only that one is paired."""
    copied: Flags
    """The records with a copy in their own source, which should hold none."""
    tried: int
    notes: list[str]

    @cached_property
    def pairs(self) -> Ints:
        return packed(self.compared.left, self.compared.right)

    def notable(self) -> "Scored":
        """Without the pairs that make no difference to any group."""
        kept = np.flatnonzero((self.probability > _NEGLIGIBLE) | self.chained)
        parts = {name: getattr(self, name)[kept] for name in ("probability", "ceiling", "chained")}
        return replace(self, compared=self.compared.take(kept), **parts)

    def probabilities(self, compared: Compared) -> Floats:
        """Of any pairs. Those that were scored keep what their rivals left them."""
        probability = _corrected(self.scorer, compared, *judged(self.scorer, compared))
        asked, pairs = packed(self.original[compared.left], self.original[compared.right]), self.pairs
        known = among(asked, pairs)
        probability[known] = self.probability[np.searchsorted(pairs, asked[known])]
        return probability

    def taught(self, decisions: Decisions | None, correction: dict[str, float]) -> "Scored":
        """With the correction that the decisions teach, if they teach any, and otherwise with this one."""
        if decisions and len(decisions.same):
            some = slice(None, None, 1 + len(decisions.same) // _MOST_ANSWERS)
            answered = compare(self.scorer.fields, decisions.left[some], decisions.right[some])
            kept = anchors(self.probability)
            before = np.append(self.probabilities(answered), self.probability[kept])
            pairs = Compared.joined([answered, self.compared.take(kept)])
            # An answer on two large groups decides their join, but is no typical pair of records.
            likely = np.flatnonzero(self.probability > EVEN)
            partners = np.bincount(
                joined([self.compared.left[likely], self.compared.right[likely]]),
                minlength=len(self.original),
            )
            worth = np.minimum(
                _FEW_PARTNERS / np.maximum(partners[answered.left] + partners[answered.right], 1), 1
            )
            correction = (
                learnt_correction(self.scorer, pairs, before, decisions.same[some], worth) or correction
            )
        if not correction:
            return self
        scorer = replace(self.scorer, weights=structs.replace(self.scorer.weights, correction=correction))
        parts = in_parallel(
            lambda part: _corrected(
                scorer, self.compared.take(part), self.probability[part], self.ceiling[part]
            ),
            chunks(len(self.probability)),
        )
        return replace(self, scorer=scorer, probability=np.concatenate(parts))


def _corrected(scorer: Scorer, compared: Compared, probability: Floats, ceiling: Floats) -> Floats:
    """Answers move pairs into a group or out of it, but take none past the review, from either side."""
    if not scorer.weights.correction:
        return probability
    found = corrected(scorer, compared, probability, scorer.weights.correction)
    # Where nothing differs, answers on other pairs have nothing to go by.
    equal = (compared.levels[[field.role != "rest" for field in scorer.fields]] <= 0).all(axis=0)
    sure = (probability > SURE_PROBABILITY) & (ceiling == 1)
    found = np.maximum(found, sure * np.where(equal, probability, _IN_REVIEW))
    return np.asarray(
        np.minimum(found, np.where(probability > SURE_PROBABILITY, probability, REVIEW + 0.04 * found))
    )


def judged(scorer: Scorer, compared: Compared, sources: Ints | None = None) -> tuple[Floats, Floats]:
    """Each pair's probability, and its ceiling. `sources` is given where links are one to one."""

    def weighed(part: slice) -> tuple[Floats, Floats, Floats]:
        some = compared.take(part)
        odds = scorer.odds(some)
        claims = odds if sources is None else scorer.odds(some, competing=True)
        return odds, claims, ceilings(cautions(scorer, some), len(some.left))

    odds, claims, ceiling = map(
        np.concatenate, zip(*in_parallel(weighed, chunks(len(compared.left))), strict=True)
    )
    if sources is not None:
        odds = np.minimum(odds, one_to_one(claims, compared.left, compared.right, sources))
    return np.minimum(odds / (1 + odds), ceiling), ceiling


def score_pairs(
    fields: list[Field],
    weights: Weights | None,
    rules: Rules,
    original: Ints,
    existing: ExistingGroups,
    step: Callable[[str], None],
) -> Scored:
    """Before any answers."""
    size, limits = len(original), rules.limits()
    active, fresh = original == np.arange(size), ~existing.settled
    step("Choosing pairs")
    tried, crowded = candidates(fields, active, fresh, rules.sources, list(rules.break_groups.values()))
    tried = tried[limits.allow(*unpacked(tried))]
    step(f"Comparing {len(tried):,} pairs")
    # A saved model sifts as its first run did, so that both look at the same pairs.
    picked = any(field.master for field in fields)
    usual = weights if weights and picked else starting_weights(fields, np.flatnonzero(active))
    known = max([size, *(field.total for field in fields)])
    # Whether or not the earlier records had duplicates, a new one is likely to be known already.
    prior = 0.3 / max(known, 300) if existing.settled.any() else 0
    start = Scorer(fields, usual, size, rules.sources is not None, prior)
    compared = _promising(start, tried)
    if start.names and not start.linked:
        start = replace(start, crowding=start.names.crowding_in(compared.take(start.by_name(compared))))
    step("Learning the weights")
    scorer = replace(start, weights=_fitted(start, weights, compared, int(active.sum()), rules.sources))
    step("Scoring")
    pairs = packed(compared.left, compared.right)
    probability, ceiling = judged(scorer, compared, rules.sources)
    chained, unfinished = _chained(pairs, probability, active, existing, 5 if scorer.named.any() else 1)
    missed = chained[~among(chained, pairs if rules.sources is None else tried)]
    left, right = unpacked(missed)
    first = existing.first_of_group()
    missed = missed[limits.allow(left, right) & (first[left] != first[right])]
    more = compared_in_parts(fields, missed)
    order = np.argsort(pairs := joined([pairs, missed]), kind="stable")
    probability, ceiling = (
        np.concatenate(two)[order] for two in zip((probability, ceiling), judged(scorer, more), strict=True)
    )
    compared, copied = Compared.joined([compared, more]).take(order), _copied(fields, rules, size)
    counts = {
        "share all their values with very many others, and were compared with only a few of them": crowded,
        "form chains too long to compare in full, and may be split over several groups": unfinished,
        "are like another of their own source in all that is weighed, and go to review": copied.sum(),
    }
    notes = [f"{count:,} of the records {words}." for words, count in counts.items() if count]
    chained = among(pairs[order], chained)
    return Scored(
        scorer, compared, probability, ceiling, chained, original, copied, len(tried) + len(missed), notes
    )


def _promising(start: Scorer, pairs: Ints) -> Compared:
    """The comparisons of those pairs that might match, at best."""

    def compared(part: slice) -> Compared:
        found = compare(start.fields, *unpacked(pairs[part]))
        ratios, by_name = start.ratios(found), start.by_name(found)
        # People move, and the general model has yet to learn which fields matter.
        for field, ratio in zip(start.fields, ratios, strict=True):
            if not field.names_records:
                moves = field.role in ("street", "locality", "place", "phone")
                np.maximum(ratio, 0.5, out=ratio, where=by_name | moves)
        return found.take(np.flatnonzero(ratios.prod(axis=0, dtype=np.float64) * start.prior > _HOPELESS))

    return Compared.joined(in_parallel(compared, chunks(len(pairs))))


def _fitted(
    start: Scorer, saved: Weights | None, compared: Compared, size: int, sources: Ints | None
) -> Weights:
    """Whatever the saved weights lack is fitted."""
    by_name, weights = start.by_name(compared), saved or start.weights
    if not saved and not start.named.all():
        weights = fitted(start.people, compared.take(~by_name) if by_name.any() else compared, size)
    names = weights.names
    if not names and start.names:
        names = fitted_names(start.names, start.weights, compared.take(by_name), sources)
    fields = start.weights.fields | {
        field.name: FieldWeights.of(
            field.comparator.LEVELS, *weights.fields[field.name].shares(field.comparator.LEVELS)
        )
        for field in start.fields
        if field.name in weights.fields
    }
    return Weights(fields, weights.odds, names)


def originals(fields: list[Field], rules: Rules, decisions: Decisions, existing: ExistingGroups) -> Ints:
    """Records with the same values are compared once, unless something else may set them apart."""
    everyone = np.arange(size := len(existing.settled))
    original = first_copies([field.codes for field in fields], size)
    in_parallel(lambda field: field.count(original == everyone), fields, size)
    person = [field.codes >= 0 for field in fields if field.role in PERSON]
    marks = [
        field.codes >= 0
        for field in fields
        if field.names_records or (field.kind.distinctive and field.kind.private)
    ]
    identified = np.logical_or.reduce([np.sum([np.zeros(size, int), *person], axis=0) > 1, *marks])
    pins = np.where(existing.settled, existing.first_of_group(), -1)
    alone = ~identified | (rules.sources is not None)
    pins[alone] = size + everyone[alone]
    named = [*rules.break_groups.values(), *rules.veto.values(), *rules.decisive.values()]
    copied = np.flatnonzero(np.bincount(original)[original] > 1)
    original[copied] = copied[
        first_copies([codes[copied] for codes in (original, pins, *named)], len(copied))
    ]
    # A decision stands for a record's copies too, unless it parts them.
    left, right = original[decisions.left], original[decisions.right]
    if not decisions.same.all():
        label = components(size, left[decisions.same], right[decisions.same])
        parted = np.isin(label, label[left[~decisions.same & (label[left] == label[right])]])[original]
        original = np.where(parted, everyone, original).astype(np.int32)
    return original


def _copied(fields: list[Field], rules: Rules, size: int) -> Flags:
    if rules.sources is None:
        return np.zeros(size, bool)
    first = first_copies([rules.sources, *(field.codes for field in fields)], size)
    return np.asarray(np.bincount(first)[first] > 1)


def _chained(
    pairs: Ints, probability: Floats, active: Flags, existing: ExistingGroups, room: int
) -> tuple[Ints, int]:
    """All pairs within each chain of likely matches, since the grouping averages over them.

    A chain too long for that is cut at its weaker links. Also counts the records of those still too long.
    """
    size, found = len(active), []
    old = np.flatnonzero((existing.numbers > 0) & active)
    pairs = joined([pairs, packed(old, existing.first_of_group()[old])])
    probability = np.concatenate([probability, np.ones(len(old))])
    unfinished = active
    for least in (EVEN * 0.8, 0.75, 0.9, 0.97, 0.999):
        left, right = unpacked(pairs[probability >= least])
        left, right = left[unfinished[left]], right[unfinished[left]]
        label = components(size, left, right)
        touched = np.bincount(label, ~existing.settled, size) > 0
        rows = np.flatnonzero((np.bincount(label, minlength=size) > 2)[label] & touched[label])
        members = unpacked(np.sort(label[rows].astype(np.int64) << 32 | rows))[1]
        places, too_long = pairs_of_equals(label[members], room * 200_000 + 8 * min(size, 100_000) + size)
        found.append(packed(*(members[side] for side in unpacked(places))))
        unfinished = np.zeros(size, bool)
        unfinished[members[too_long]] = True
        if not too_long.any():
            break
    return distinct(joined(found)), int(unfinished.sum())
