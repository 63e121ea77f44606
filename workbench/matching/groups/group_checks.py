"""The pairs within groups that a reviewer must see, however well their records agree.

A caution looks at two records. Here their group and the whole table are known as well.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from workbench.matching.arrays import Flags, Floats, Ints, components, distinct, joined, packed
from workbench.matching.fields import headers
from workbench.matching.fields.names import GivenName
from workbench.matching.fields.numbers import Number
from workbench.matching.fields.records import Records
from workbench.matching.groups.given_names import GivenNames
from workbench.matching.groups.written_values import (
    in_watched_columns,
    lost_in_cleaning,
    rare_values,
    symbols_omitted,
)
from workbench.matching.pairs.cautions import cautions
from workbench.matching.pairs.cautions.signs import Excuse, Signs
from workbench.matching.pairs.comparison_vectors import Compared, compare
from workbench.matching.pairs.scored_pairs import Scored

_SMALL = 3
"""So few records cannot vouch for each other."""
_FEWEST_SYNONYMS, _SYNONYM_SHARE = 5, 0.8
"""Two categories mean the same if they meet in so many pairs, and hardly ever meet another."""
_MOST_SIZES = 100
"""A column of more numbers than this holds prices, or measurements that may be rounded."""
_SHORT = 1 / 3
"""Of the words in the table's usual title."""
_HABIT_GROUPS, _HABIT_SHARE = 20, 0.1
"""What so many groups have, beyond this share of all, is how the table writes its duplicates."""
_CLEAR = 0.98
"""Even then, their pairs must be this likely."""


class Suspicion(NamedTuple):
    words: str
    pairs: Ints
    """Packed and sorted."""


def suspicions(
    records: Records, scored: Scored, labels: Ints, settled: Ints, watched: Sequence[str]
) -> list[Suspicion]:
    """The gravest first. `settled` has one number for the records that are known to belong together."""
    copies = np.flatnonzero(scored.original != np.arange(len(labels)))
    within = labels[scored.compared.left] == labels[scored.compared.right]
    of_copies = compare(scored.scorer.fields, scored.original[copies], copies)
    inside = Compared.joined([scored.compared.take(np.flatnonzero(within)), of_copies])
    probability = np.append(scored.probability[within], np.ones(len(copies)))
    # Any caution has lowered its pair's ceiling, but copies have none.
    cautioned = np.flatnonzero(np.append(scored.ceiling[within] < 1, np.ones(len(copies), bool)))
    left, right, signs = inside.left, inside.right, Signs(scored.scorer, inside)
    found = [
        *_cautioned(scored, inside, probability, cautioned, labels, settled),
        *lost_in_cleaning(records, signs),
        *symbols_omitted(records, signs),
        *_other_categories(scored, inside),
        *rare_values(records, signs),
        ("Other records of this name stand for something else.", _recurring(scored, labels, left, right)),
        ("So short a title may stand for several things.", _short_titles(scored, inside)),
        (
            "One is just like another of its own source, so the link is a guess.",
            scored.copied[left] | scored.copied[right],
        ),
        *in_watched_columns(records, signs, watched),
    ]
    every = (Suspicion(words, np.sort(packed(left[chosen], right[chosen]))) for words, chosen in found)
    return [suspicion for suspicion in every if len(suspicion.pairs)]


def _cautioned(
    scored: Scored, inside: Compared, probability: Floats, chosen: Ints, labels: Ints, settled: Ints
) -> Iterator[tuple[str, Ints]]:
    left, right, best = inside.left, inside.right, np.zeros(len(labels))
    for side in (left, right):
        np.maximum.at(best, side, probability)
    signs, groups = Signs(scored.scorer, inside), labels[left]
    vouched = (probability < np.minimum(best[left], best[right])) | (np.bincount(labels)[groups] > _SMALL)
    habit = _HABIT_GROUPS + _HABIT_SHARE * len(distinct(groups))

    def unlinked(pairs: Ints, barred: Flags | bool = True, links: Flags | bool = True) -> Ints:
        """Those with no way from one record to the other along `links`. Their own are `barred`."""
        usable = links & ~((np.bincount(pairs, minlength=len(left)) > 0) & barred)
        usable &= np.isin(groups, groups[pairs], kind="table")
        parts = components(len(labels), settled[left[usable]], settled[right[usable]])[settled]
        return np.asarray(pairs[parts[left[pairs]] != parts[right[pairs]]])

    for caution in cautions(scored.scorer, inside.take(chosen)):
        found = chosen[caution.pairs]
        if Excuse.OTHER_RECORDS in caution.excuse:
            found = found[~vouched[found]]
        if Excuse.LINKS in caution.excuse and len(found):
            found = unlinked(found)
        if Excuse.NAME_LINKS in caution.excuse and len(found):
            named = signs.identified | signs.has("given", "same", GivenName.SLIP)
            found = unlinked(found, links=named)
        if Excuse.ALIASES in caution.excuse and len(found):
            found = found[~GivenNames(scored.scorer.fields, labels).explain(left[found], right[found])]
        if Excuse.HABIT in caution.excuse and len(distinct(groups[found])) > habit:
            found = unlinked(found, barred=probability <= _CLEAR)
        yield caution.words, found


def _other_categories(scored: Scored, inside: Compared) -> Iterator[tuple[str, Flags]]:
    """A table of variants looks as if its sizes were noise, so they are checked whatever was learnt.

    Two systems may each have their own name for a category, whereas every size meets every other.
    """
    scorer = scored.scorer
    for at in scorer.places.get("trait", []) if "title" in scorer.places else []:
        field, levels, least = scorer.fields[at], inside.levels[at], 0
        if isinstance(field.comparator, Number) and len(field.values) > _MOST_SIZES:
            least = Number.NEAR if headers.names_price(field.name) else Number.ROUNDED
        filled = (levels >= 0) & scorer.named[inside.left]
        one, other = field.codes[inside.left[filled]], field.codes[inside.right[filled]]
        _, places, counts = np.unique(packed(one, other), return_inverse=True, return_counts=True)
        met = np.bincount(joined([one, other]))
        needed = np.maximum(_FEWEST_SYNONYMS, _SYNONYM_SHARE * np.maximum(met[one], met[other]))
        found = filled & (levels > least)
        # Where there are only two, such as left and right, they have no other to meet.
        found[filled] &= (counts[places] < needed) | (len(distinct(places[one != other])) == 1)
        yield f"They differ in {field.name}: they may be two variants.", found


def _recurring(scored: Scored, labels: Ints, left: Ints, right: Ints) -> Flags:
    """A title that stands for another thing as well identifies nothing, unless the maker tells them apart."""
    scorer = scored.scorer
    if "title" not in scorer.places or scorer.linked:
        return np.zeros(len(left), bool)
    titles = scorer.fields[scorer.places["title"][0]].codes.astype(np.int64)
    recurring = _in_two_groups(titles, labels) & scorer.named
    for field in scorer.fields:
        if field.role == "maker" or field.kind.distinctive:
            recurring &= (field.codes < 0) | _in_two_groups(titles << 32 | field.codes + 1, labels)
    return np.asarray(recurring[left] | recurring[right])


def _short_titles(scored: Scored, inside: Compared) -> Flags:
    """Among long titles, one such as "Editorial" names a kind of thing, and one maker may have several."""
    scorer = scored.scorer
    if "title" not in scorer.places or scorer.linked:
        return np.zeros(len(inside.left), bool)
    titles = scorer.fields[scorer.places["title"][0]]
    if not len(titles.values):
        return np.zeros(len(inside.left), bool)
    words = np.asarray(pc.count_substring(titles.values, " ")) + 1
    short = np.append(words < _SHORT * np.median(words), False)[titles.codes] & scorer.named
    return np.asarray(
        short[inside.left] & short[inside.right] & ~Signs(scorer, inside).has("identifier", "same")
    )


def _in_two_groups(values: Ints, labels: Ints) -> Flags:
    codes = np.unique(values, return_inverse=True)[1]
    groups = np.bincount(distinct(codes << 32 | labels) >> 32)
    return np.asarray((groups[codes] > 1) & (values >= 0))
