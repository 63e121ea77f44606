"""Learns from answers: a logistic regression that corrects the odds of every pair.

It starts from the odds that the table alone gives, and is used only if it explains the answers clearly
better. So a few answers cannot harm, and many can overturn any weight.
"""

from collections.abc import Iterator

import numpy as np

from workbench.matching.arrays import Flags, Floats, Ints, joined, run_starts
from workbench.matching.fields.texts import Likeness
from workbench.matching.pairs.comparison_vectors import Compared
from workbench.matching.pairs.match_weights import Scorer
from workbench.matching.scores import from_logit, logit

_SUREST = 7
"""Log odds beyond this count as this."""
_SPREADS = (0.15, 0.4, 1)
"""How far a weight may be expected to move. The answers choose among these."""
_ANCHORS = 35
"""Unanswered pairs keep their odds with the force of so many answers, so that a lesson stays local."""
_CLEARLY = 6
"""The gain in log evidence from which a correction is used."""


def _features(scorer: Scorer, compared: Compared, probability: Floats) -> Iterator[tuple[str, Floats]]:
    bits = np.log2(scorer.ratios(compared))
    yield "any pair", np.ones(len(probability))
    yield "the odds so far", _start(probability) / 3
    if scorer.linked:
        yield "the odds without rivals", np.clip(bits.sum(axis=0) + np.log2(scorer.prior), -12, 12) / 4
    for measure, values in zip(Likeness, compared.likeness, strict=False):
        yield f"names: {measure.name.lower().replace('_', ' ')}", 4 * (values - 0.5 * (measure < 2))
    for field, levels, weight in zip(scorer.fields, compared.levels, bits, strict=True):
        if not field.names_records:
            yield f"{field.name}: its weight", np.clip(weight, -16, 16) / 6
        for at, level in enumerate(field.comparator.LEVELS):
            yield f"{field.name}: {level.words}", levels == at


def _start(probability: Floats) -> Floats:
    return np.asarray(np.clip(logit(probability), -_SUREST, _SUREST))


def corrected(scorer: Scorer, compared: Compared, probability: Floats, weights: dict[str, float]) -> Floats:
    logits = np.clip(logit(probability), -1.5 * _SUREST, 1.5 * _SUREST)
    for name, values in _features(scorer, compared, probability):
        if name in weights:
            logits += weights[name] * values
    return from_logit(logits)


def anchors(probability: Floats) -> Ints:
    """Some pairs from each part of the range of odds, and from its two ends."""
    parts = np.digitize(logit(probability), [-5, -2.5, 0, 2.5])
    order = np.argsort(parts, kind="stable")
    return joined(some[:: len(some) // 200 + 1] for some in np.split(order, run_starts(parts[order])[1:]))


def learnt_correction(
    scorer: Scorer, compared: Compared, probability: Floats, same: Flags, worth: Floats
) -> dict[str, float]:
    """The first pairs have the answers `same`; the rest are anchors. `probability` is from before.

    Each answer counts by its `worth`, up to 1.
    """
    names, columns = zip(
        *(each for each in _features(scorer, compared, probability) if each[1].any()), strict=True
    )
    features, start = np.column_stack(columns).astype(float), _start(probability)
    anchored = len(start) - len(same)
    target = np.append(same, from_logit(start[len(same) :]))
    counts = np.append(worth, np.full(anchored, _ANCHORS / max(anchored, 200)))

    def fit(logits: Floats) -> float:
        return float(counts @ (target * logits - np.logaddexp(0, logits)))

    best, chosen = fit(start) + _CLEARLY, {}
    for spread in _SPREADS:
        weights = np.zeros(len(names))
        for _ in range(30):
            expected = from_logit(start + features @ weights)
            curvature = (
                features.T * (counts * expected * (1 - expected)) @ features + np.eye(len(names)) / spread**2
            )
            step = np.linalg.solve(
                curvature, features.T @ (counts * (target - expected)) - weights / spread**2
            )
            weights += step / max(np.abs(features @ step).max() / 2, 1)
            if np.abs(step).max() < 1e-3:
                break
        # Laplace's approximation of how likely the answers are, with the weights unknown.
        doubt = weights @ weights / spread**2 + np.linalg.slogdet(curvature * spread**2)[1]
        if (evidence := fit(start + features @ weights) - doubt / 2) > best:
            best, chosen = evidence, dict(zip(names, np.round(weights, 3).tolist(), strict=True))
    return chosen
