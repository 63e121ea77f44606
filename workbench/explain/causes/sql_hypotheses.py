"""Hypotheses that a step's SQL suggests for rows that were lost, doubled or added."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

from workbench.explain.causes import join_causes
from workbench.explain.causes.row_patterns import ROWS, Contrast, Trait, same_key_as_kept, traits_in_data
from workbench.explain.causes.step_facts import Condition, Join, StepFacts
from workbench.explain.diff.column_pairs import folded, hash_of_columns
from workbench.explain.diff.row_pairs import COPY, REPEATED, RowPairs
from workbench.explain.diff.sides import BRANCH
from workbench.explain.diff.words import Words, they


def traits(pairing: RowPairs, facts: StepFacts, kind: str, contrast: Contrast) -> list[Trait]:
    """Best first. `kind` is lost, doubled or added."""
    lost = kind == "lost"
    certain = list(_certain(pairing, facts)) if lost else []
    if not facts.sees_all:
        return certain
    joins = _of_joins(facts, kind, contrast)
    conditions = [_failing(facts, contrast, each) for each in facts.conditions] if lost else []
    if kind != "added":
        conditions += _of_branches(facts, contrast, lost)
    # A hypothesis is refuted by any other row for which it holds too.
    hypotheses = [trait.test for trait in (*joins, *conditions)]
    refuted = set(compress(hypotheses, contrast.matches(contrast.others, hypotheses)))
    joins, conditions = (
        [each for each in group if each.test not in refuted] for group in (joins, conditions)
    )
    if contrast.other_count:
        found = _in_data(contrast, [*joins, *conditions])
    else:
        found = list(_everything(pairing, facts, kind))
    tested = [trait for trait in found if contrast.is_tested(trait.column) and trait.reason != "range"]
    clauses, last = (_of_clauses(pairing, facts, contrast), _same_key(pairing)) if lost else ((), ())
    ranks = _of_ranks(facts, contrast) if lost else ()
    return [*certain, *joins, *ranks, *tested, *conditions, *clauses, *found, *last]


def _in_data(contrast: Contrast, hypotheses: Sequence[Trait]) -> list[Trait]:
    """If a hypothesis covers every row, only a trait in a column that the step tests can beat it."""
    if contrast.count in contrast.matches(contrast.rows, [hypothesis.test for hypothesis in hypotheses]):
        contrast = replace(
            contrast, columns=[each for each in contrast.columns if contrast.is_tested(each.name)]
        )
    return traits_in_data(contrast)


def _of_joins(facts: StepFacts, kind: str, contrast: Contrast) -> list[Trait]:
    if kind == "added":
        return [join_causes.brought_in(contrast, link) for link in facts.feeds]
    of_link = join_causes.unmatched if kind == "lost" else join_causes.matched_twice
    return [
        *(of_link(contrast, link) for link in facts.links),
        *(_of_join(contrast, join, kind == "lost") for join in facts.joins),
    ]


def _saying(reason: str, *parts: str | Words) -> Trait:
    return Trait(reason, "true", lambda *_: Words.of(*parts))


def _certain(pairing: RowPairs, facts: StepFacts) -> Iterator[Trait]:
    for each in (facts, *facts.branches):
        if each.drops:
            declared = _saying(
                "declared", "as declared by the condition ", each.drops.quoted(facts.secrets), "."
            )
            yield Trait("declared", each.drops.sql, declared.words, decisive=True)
    copies = "is a copy of a row that was kept", "are copies of rows that were kept"
    own = [column for column in pairing.sides.old.columns if column.name != BRANCH]
    end = "." if len(pairing.sides.shared) >= len(own) else ", in the columns that both sides have."
    yield Trait("copy", COPY, lambda count, _: Words.of(they(count, *copies), end), decisive=True)


def _failing(facts: StepFacts, contrast: Contrast, condition: Condition) -> Trait:
    what = Words.of("the condition ", condition.quoted(facts.secrets))
    test = f"({condition.sql}) is not true"
    return Trait("condition", test, lambda count, _: contrast.having(what, count, "fails", "fail"))


def _of_join(contrast: Contrast, join: Join, lost: bool) -> Trait:
    linked = join.link and (join_causes.unmatched if lost else join_causes.matched_twice)(contrast, join.link)

    def words(count: int, rows: str) -> Words:
        keys = linked and f"(from {join.keys(rows)} as {ROWS} where {linked.test})"
        # The query may compare two types in its own way, and then the values are not named.
        if linked and keys and contrast.session.count(keys) >= (count if lost else 1):
            return linked.words(count, keys)
        return Words.of(
            *((they(count, "has", "have"), " ", join.lacking) if lost else [join.multiplying]), "."
        )

    reason, test = ("no match", f"not ({join.passes})") if lost else ("repeated match", join.repeated)
    return Trait(reason, test, words, linked.column if linked else None, decisive=True)


def _of_branches(facts: StepFacts, contrast: Contrast, lost: bool) -> list[Trait]:
    whole = [Condition.all_of(branch.conditions) for branch in facts.branches if branch.conditions]
    if len(whole) == 1 == len(facts.branches) - 1 and not lost:
        meets = Words.of("the condition ", whole[0].quoted(facts.secrets))
        return [
            Trait(
                "condition",
                f"({whole[0].sql}) is true",
                lambda count, _: contrast.having(meets, count, "meets", "meet"),
            )
        ]
    if not whole or len(whole) < len(facts.branches):
        return []
    met = " + ".join(f"(({each.sql}) is true)::int" for each in whole)
    quoted = [each.quoted(facts.secrets) for each in whole]
    each_one = Words(*("; ".join(forms) for forms in zip(*quoted, strict=True)))
    what = Words.of(f" {'none' if lost else 'more than one'} of the branches' conditions: ", each_one, ".")
    test = f"{met} {'= 0' if lost else '> 1'}"
    return [Trait("condition", test, lambda count, _: Words.of(they(count, "meets", "meet"), what))]


def _of_clauses(pairing: RowPairs, facts: StepFacts, contrast: Contrast) -> Iterator[Trait]:
    if facts.limit == pairing.sides.new.count:
        yield _saying("limit", f"The step has LIMIT {facts.limit}.")
    if facts.late_filter:
        yield _saying(
            "condition",
            f"The step keeps only {facts.noun}s that meet the condition ",
            facts.late_filter.quoted(facts.secrets),
            ".",
        )


def _of_ranks(facts: StepFacts, contrast: Contrast) -> Iterator[Trait]:
    for names in facts.partitions:
        columns = [column for column in contrast.columns if folded(column.name) in names]
        if len(columns) == len(names):
            value = hash_of_columns(columns)
            test = f"{value} in (select {value} from {contrast.others})"
            yield same_key_as_kept([column.name for column in columns], test)


def _same_key(pairing: RowPairs) -> Iterator[Trait]:
    if len(pairing.sides.key) < len(pairing.sides.shared):
        yield same_key_as_kept([pair.name for pair in pairing.sides.key], REPEATED)


def _everything(pairing: RowPairs, facts: StepFacts, kind: str) -> Iterator[Trait]:
    if kind == "lost" and not facts.branches:
        fate = f"is found unchanged in {facts.after}" if pairing.sides.new.count else "is left"
        yield _saying("all", f"Not one {facts.noun} {fate}.")
    if kind == "added" and not pairing.sides.old.count:
        yield _saying("all", f"There is no {facts.noun} in {facts.before}.")
    if kind == "doubled" and facts.branches and not pairing.counts["lost"]:
        yield _saying("all", f"That is every {facts.noun}.")
    if kind == "doubled" and not facts.branches:
        kept = " that was kept" if pairing.counts["lost"] else ""
        yield _saying("all", f"Every {facts.noun}{kept} is there more than once.")
