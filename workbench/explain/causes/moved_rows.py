"""The causes of rows that were lost, added or doubled."""

from collections.abc import Iterator

from workbench.audit.findings import Cause, Sample
from workbench.audit.samples import cells_of, take_sample
from workbench.explain.causes import sql_hypotheses
from workbench.explain.causes.finding import Finding
from workbench.explain.causes.group_patterns import repeats_dropped, whole_values
from workbench.explain.causes.row_patterns import ROWS, Contrast, Trait, traits_in_data
from workbench.explain.causes.step_facts import StepFacts
from workbench.explain.diff.column_pairs import Which, count_distinct, with_themselves
from workbench.explain.diff.row_pairs import COPY, HAS, KEY, KIND, RowPairs
from workbench.explain.diff.sides import BRANCH, HEADINGS
from workbench.explain.diff.words import Words, listed, shown

_MOST_TRAITS = 5
_SMALLEST_SHARE = 0.15
_OF_A_SPLIT = {"lost": "in none", "doubled": "in both"}


class MovedRows:
    """The rows of one kind at one place. `scope` is a test of a side's rows, and `pairs` one of the pairs."""

    def __init__(
        self, pairing: RowPairs, facts: StepFacts, kind: str, scope: str = "true", pairs: str = "true"
    ) -> None:
        self.pairing, self.facts, self.kind, self.session = pairing, facts, kind, pairing.session
        self.which: Which = "old" if kind == "lost" else "new"
        self._moved, self._scope = f"{KIND} = '{kind}' and {pairs}", scope
        self.rows = _where(pairing.rows(self.which, self._moved), scope)

    def findings(self) -> Iterator[Finding]:
        """One for each trait that is needed, and one for the rows that are then left."""
        contrast = self._contrast()
        if not contrast:
            return
        traits = sql_hypotheses.traits(self.pairing, self.facts, self.kind, contrast)
        if not self.facts.sees_all and self.facts.noun == "row" and contrast.other_count:
            traits += traits_in_data(contrast)
        left, count = contrast.rows, contrast.count
        for number in range(_MOST_TRAITS + 1):
            trait, covered = _best_trait(contrast, traits if number < _MOST_TRAITS else [], left, count)
            if not trait or (covered < count and not trait.decisive and trait.reason != "condition"):
                trait, covered = self._of_all(contrast, left, count) or (trait, covered)
            is_last = not trait or covered == count
            subjects = _where(left, trait.test) if trait and not is_last else left
            rows = subjects
            if self.kind == "doubled":
                rows = self.rows if subjects == contrast.rows else _where(self.rows, _same_key(subjects))
            yield self._finding(trait, subjects, rows, covered, more=number > 0)
            if not trait or is_last:
                return
            # Doubled rows that are alike in the shared columns have their copies in common: count those once.
            rest = _same_key(subjects) if self.kind == "doubled" else trait.test
            left = self.session.keep(f"from {_where(left, f'({rest}) is not true')}")
            if not (count := self.session.count(left)):
                return

    def _of_all(self, contrast: Contrast, left: str, count: int) -> tuple[Trait, int] | None:
        """The traits that cost more to find, for when no other covers all the rows that are left."""
        if not self.facts.sees_all or not contrast.other_count:
            return None
        trait = repeats_dropped(contrast, left, count) if self.kind == "lost" else None
        trait = trait or whole_values(contrast, left, count)
        return (trait, count) if trait else None

    def _contrast(self) -> Contrast | None:
        """The rows to find a trait in, and those that must lack it. None if there are no such rows."""
        pairing, facts = self.pairing, self.facts
        which, rows, apart, gone = self.which, self.rows, self._moved, 0
        scope = "true" if facts.branches else self._scope
        others_name = "kept" if self.kind == "lost" else "other"
        if self.kind == "doubled":
            # It is judged by the row that it repeats, and so by the columns that the step was given.
            originals = pairing.rows("old", f"{_same_key(self.rows)} and {HAS['old']}")
            which, rows, scope = "old", self.session.keep(f"from {originals}"), "true"
            apart, gone = f"{_same_key(rows)} or {KIND} = 'lost'", pairing.counts["lost"]
            others_name = "other kept" if gone else "other"
        if not (count := self.session.count(rows)):
            return None
        side, others = pairing.sides[which], _where(pairing.others(which, apart), scope)
        return Contrast(
            self.session,
            rows,
            count,
            others,
            side.count - count - gone if scope == "true" else self.session.count(others),
            side.columns,
            facts.secrets,
            f"{others_name} {facts.noun}" + ("" if facts.sees_all else " among those fetched"),
            facts.tested_columns,
        )

    def _finding(self, trait: Trait | None, subjects: str, rows: str, count: int, more: bool) -> Finding:
        """`subjects` are the `count` rows that have the trait; for doubled ones, `rows` are their copies."""
        facts, kind = self.facts, self.kind
        if kind == "doubled" and not facts.branches:
            count = self.session.count(rows)
        if facts.branches:
            kind = _OF_A_SPLIT[kind]
        elif kind == "lost" and facts.title and facts.rejected == self.pairing.counts["lost"]:
            kind = "rejected"
        cells = [
            cell._replace(heading=HEADINGS.get(cell.heading, cell.heading))
            for cell in cells_of(self.pairing.sides[self.which].columns, facts.secrets.hides)
        ]
        some, reason = take_sample(self.session, rows, cells, facts.keeps_rows), trait.reason if trait else ""
        opening = facts.opening("dropped" if (kind, reason) == ("lost", "declared") else kind, count, more)
        joint = {"declared": ", ", "repeated match": ": "}.get(reason, ". ")
        if kind == "doubled" and not (facts.title and joint == ": "):
            opening += (" that " if facts.title else " ") + self._repeating(rows, count)
        said = Words.of(joint, trait.words(count, subjects)) if trait else self._unexplained(some, count)
        column = trait.column if trait and trait.column != BRANCH else None
        branches = tuple(each.step for each in facts.branches)
        cause = Cause(
            facts.step,
            kind,
            count,
            *Words.of(opening, said),
            reason,
            column,
            some,
            reason == "declared",
            branches,
        )
        return Finding(cause, rows, self.which)

    def _repeating(self, rows: str, count: int) -> str:
        """A row may share no more than its key with another."""
        key = listed([pair.name for pair in self.pairing.sides.key])
        own = with_themselves(each for each in self.pairing.sides.new.columns if each.name != BRANCH)
        groups = self.pairing.rows("new", f"{_same_key(rows)} and {HAS['new']}")
        counts = (count_distinct(pairs, "new") for pairs in (own, self.pairing.sides.shared))
        are_copies = not self.session.count(_where(rows, f"not {COPY}")) and self.session.value(
            f"select {' = '.join(counts)} from {groups}"
        )
        part = "" if are_copies else f"the {key} of "
        return f"repeats {part}another" if count == 1 else f"repeat {part}others"

    def _unexplained(self, some: Sample, count: int) -> Words:
        """With no pattern to name, it names the first few rows."""
        sides, named = self.pairing.sides, Words("", "")
        is_by_group = self.facts.noun == "group"
        key = [pair[self.which] for pair in sides.key if not (is_by_group and pair in sides.watched)]
        if len(key) == 1:
            values = [shown(row[some.columns.index(key[0].name)], key[0]) for row in some.rows]
            distinct = list(dict.fromkeys(values))
            text = (
                f": {key[0].name} {listed(distinct, total=len(distinct) if count == len(values) else count)}"
            )
            named = self.facts.secrets.words([key[0].name], text, "")
        if not self.facts.sees_all:
            return Words.of(
                named, ". The other rows stayed in their database, so not every pattern was looked for."
            )
        return Words.of(named, f". Nothing was found that sets {'it' if count == 1 else 'them'} apart.")


def _best_trait(contrast: Contrast, traits: list[Trait], left: str, count: int) -> tuple[Trait | None, int]:
    """And how many of the `count` rows that are left it covers."""
    fits = zip(traits, contrast.matches(left, [trait.test for trait in traits]), strict=True)
    worthy = []
    for trait, fit in fits:
        if fit and trait.decisive:
            return trait, fit
        if fit >= _SMALLEST_SHARE * count or (fit and trait.reason == "condition"):
            worthy.append((trait, fit))
    return max(worthy, key=lambda each: each[1], default=(None, count))


def _same_key(rows: str) -> str:
    return f"{KEY} in (select {KEY} from {rows})"


def _where(relation: str, condition: str) -> str:
    return relation if condition == "true" else f"(from {relation} as {ROWS} where {condition})"
