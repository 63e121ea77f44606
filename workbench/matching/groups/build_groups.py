"""From scored pairs to groups, each with a number, a master and scores."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np

from workbench.matching.arrays import Flags, Floats, Ints, components, firsts, joined, packed, unpacked
from workbench.matching.decisions import Decisions
from workbench.matching.existing_groups import ExistingGroups
from workbench.matching.fields.records import Records
from workbench.matching.fields.strings import lengths
from workbench.matching.groups import join_scores
from workbench.matching.groups.group_checks import Suspicion, suspicions
from workbench.matching.groups.group_pairs import Groups, numbered
from workbench.matching.groups.linkage import FORBIDDEN, FORCED, Bar, Tree, link, link_further
from workbench.matching.pairs.cautions.signs import APART, REVIEW
from workbench.matching.pairs.comparison_vectors import compare
from workbench.matching.pairs.limits import Limits
from workbench.matching.pairs.rules import Rules
from workbench.matching.pairs.scored_pairs import Scored, judged
from workbench.matching.scores import EVEN, SURE, score_of

_BAR = Bar(EVEN, 0.2, for_one_record=0.9, for_a_group=0.97)
"""Blanks make many pairs of one entity weak, so one strong pair lowers the mean that two groups need."""
_BAR_BY_NAME = _BAR._replace(lowered=0.4)
"""Names are seldom blank, so their weak pairs say more."""
_OBJECTION = 0.3
_BESIDE_A_NEAR_MISS = SURE - 1


@dataclass(frozen=True)
class Assembled:
    groups: Groups
    tree: Tree
    near_misses: Ints
    """Packed pairs."""
    suspicions: list[Suspicion]


def assemble(
    records: Records, scored: Scored, rules: Rules, decisions: Decisions, existing: ExistingGroups
) -> Assembled:
    size = len(scored.original)
    everyone = np.arange(size)
    active = scored.original == everyone
    limits = rules.limits()
    decided = packed(scored.original[decisions.left], scored.original[decisions.right])
    matched, forbidden = decided[decisions.same], decided[~decisions.same]
    forced = joined(_chain(codes, active) for codes in rules.decisive.values())
    forced = forced[limits.allow(*unpacked(forced))]
    tree = _linked(scored, forced, matched, forbidden, existing.first_of_group(), limits)
    start = components(
        size,
        joined([decisions.left[decisions.same], everyone]),
        joined([decisions.right[decisions.same], existing.first_of_group()]),
    )

    # A copy goes where its original went.
    copies = np.flatnonzero(~active & ~existing.settled)
    originals, labels = scored.original[copies], tree.labels[scored.original]
    likeness = judged(scored.scorer, compare(scored.scorer.fields, originals, copies))[0]
    likeness[rules.proven(originals, copies) | (start[originals] == start[copies])] = 1

    proven = joined([forced, packed(originals, copies)[rules.proven(originals, copies)]])
    vouched = _vouched(start, proven, labels)
    with ThreadPoolExecutor(1) as helper:
        checked = helper.submit(suspicions, records, scored, labels, vouched, rules.watched)
        master = _masters(scored, labels, existing)
        members = np.flatnonzero(master != everyone)
        probability = np.ones(size)
        joins = tree.join_between(scored.original[members], scored.original[master[members]])[0]
        probability[members] = join_scores.confidence(tree, scored, joined([forced, matched]))[joins]
        probability[copies] = np.minimum(probability[copies], np.maximum(likeness, EVEN))
    suspected = [*checked.result(), *_bridges(existing.earlier, vouched, master)]
    blamed = _blamed(suspected, vouched, master, probability)
    probability[blamed] = np.minimum(probability[blamed], REVIEW)
    scores = score_of(probability)
    undecided = start != start[master]
    parted = np.isin(start, start[joined(unpacked(forbidden))])
    near_misses, doubtful = join_scores.near_misses(scored, labels, forbidden, parted, undecided, scores)
    scores[_bearers(doubtful, labels, undecided, scores)] = _BESIDE_A_NEAR_MISS
    scores = np.where(np.isnan(existing.scores), scores, existing.scores)
    one, other = unpacked(decisions.outdated())
    outdated = np.where(master[one] == one, other, one)
    scores[outdated] = np.minimum(scores[outdated], score_of(np.array(REVIEW)))
    return Assembled(
        numbered(master, scores, existing.numbers, existing.highest_number), tree, near_misses, suspected
    )


def _linked(
    scored: Scored, forced: Ints, matched: Ints, forbidden: Ints, first: Ints, limits: Limits
) -> Tree:
    """A match that a person decided joins the two records' whole groups, unless something forbids that."""

    def strengths(*parts: tuple[Ints, Floats | float]) -> tuple[Ints, Floats]:
        return joined(pairs for pairs, _ in parts), joined(
            np.broadcast_to(each, len(pairs)) for pairs, each in parts
        )

    everyone, bound = np.arange(len(first)), np.zeros(len(matched), bool)
    active, (left, right) = scored.original == everyone, unpacked(matched)
    pairs = strengths(
        (scored.pairs, scored.probability - _objections(scored)), (forced, FORCED), (forbidden, FORBIDDEN)
    )
    for turn in count():
        start = components(len(first), joined([left[bound], everyone]), joined([right[bound], first]))
        tree = link(*pairs, _BAR_BY_NAME if scored.scorer.named.all() else _BAR, start, active, limits)
        if not bound.all():
            tree = link_further(tree, *strengths((matched, FORCED), (forbidden, FORBIDDEN)), active, limits)
        if not (apart := tree.labels[left] != tree.labels[right]).any():
            break
        bound |= apart | (turn > 1)
    return tree


def _objections(scored: Scored) -> Floats:
    """A pair that is weak for want of values is silent, but a contradiction speaks against a join."""
    contradicted = (scored.ceiling <= REVIEW) & (scored.probability < EVEN)
    return np.where(scored.ceiling <= APART, 1, contradicted * _OBJECTION)


def _chain(codes: Ints, active: Flags) -> Ints:
    """Links each record to the next few of its value, so that a veto on one does not part the rest."""
    rows = np.flatnonzero((codes >= 0) & active)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    return joined(
        packed(rows[step:], rows[:-step])[codes[rows[step:]] == codes[rows[:-step]]] for step in range(1, 6)
    )


def _masters(scored: Scored, labels: Ints, existing: ExistingGroups) -> Ints:
    """For each record its group's master: the earlier one, or the fullest record of the group's core."""
    size = len(labels)
    left, right = scored.compared.left, scored.compared.right
    inside = scored.probability * (labels[left] == labels[right])
    sizes = np.bincount(labels, minlength=size)
    rows = np.flatnonzero(sizes[labels] > 1)
    ties = (np.bincount(left, inside, size) + np.bincount(right, inside, size))[rows] / (
        sizes[labels[rows]] - 1
    )
    best = np.zeros(size)
    np.maximum.at(best, labels[rows], ties)
    filled = sum((field.codes[rows] >= 0 for field in scored.scorer.fields), np.zeros(len(rows), int))
    given = [field for field in scored.scorer.fields if field.role == "given"]
    initial = sum((lengths(field.values) == 1)[field.codes[rows]] for field in given)
    in_core = ties >= best[labels[rows]] - 0.02
    # An earlier group is led by its surest record if its master has been taken out.
    seniority = np.where(existing.masters, 200 + 1 / (1 + existing.numbers), np.nan_to_num(existing.scores))[
        rows
    ]
    chosen = rows[firsts(labels[rows], -seniority, ~in_core, initial - 2 * filled)]
    master_of = np.arange(size)
    master_of[labels[chosen]] = chosen
    return master_of[labels]


def _vouched(start: Ints, proven: Ints, labels: Ints) -> Ints:
    """One number for the records that a reviewer, an earlier run or a decisive column has joined."""
    left, right = unpacked(proven)
    held = labels[left] == labels[right]
    return components(len(start), joined([np.arange(len(start)), left[held]]), joined([start, right[held]]))


def _bridges(earlier: Ints | None, vouched: Ints, master: Ints) -> list[Suspicion]:
    """Old records that were apart and now share a group, each paired with the group's leading old record."""
    if earlier is None:
        return []
    everyone, old = np.arange(len(master)), np.flatnonzero(earlier >= 0)
    known = components(len(master), vouched[old], vouched[earlier[old]])[vouched]
    leaders, leader_of = old[firsts(master[old], master[old] != old)], everyone.copy()
    leader_of[master[leaders]] = leaders
    leader = leader_of[master[old]]
    pairs = np.sort(packed(old, leader)[known[old] != known[leader]])
    return [Suspicion("They were apart until new records joined them.", pairs)] if len(pairs) else []


def _blamed(suspected: list[Suspicion], vouched: Ints, master: Ints, probability: Floats) -> Ints:
    """Of each suspected pair, the record that is less surely the master's duplicate."""
    left, right = unpacked(joined(suspicion.pairs for suspicion in suspected))
    standing = np.where(vouched == vouched[master], np.inf, probability)
    return np.asarray(
        np.where(standing[left] < standing[right], left, right)[vouched[left] != vouched[right]]
    )


def _bearers(doubtful: Ints, labels: Ints, undecided: Flags, scores: Floats) -> Ints:
    """In each group that has a doubt and would pass as sure, the subordinate that takes it to review."""
    in_doubt = np.zeros(len(labels), bool)
    in_doubt[doubtful] = True
    rows = np.flatnonzero(undecided & (np.bincount(labels, in_doubt) > 0)[labels])
    chosen = joined([rows[firsts(labels[rows], ~in_doubt[rows], scores[rows])], rows[in_doubt[rows]]])
    return chosen[scores[chosen] > _BESIDE_A_NEAR_MISS]
