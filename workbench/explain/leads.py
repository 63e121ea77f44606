"""The traits that the flow itself suggests for rows that were lost, doubled or added."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

from workbench.explain import links
from workbench.explain.pairing import COPY, REPEATED, Pairing
from workbench.explain.scene import Condition, Join, Scene
from workbench.explain.sides import BRANCH
from workbench.explain.traits import Contrast, Trait, traits_in_data
from workbench.explain.twins import Twin, folded, hash_of
from workbench.explain.words import Words, listed, they


def traits(pairing: Pairing, scene: Scene, kind: str, contrast: Contrast) -> list[Trait]:
    """Best first. `kind` is lost, doubled or added."""
    lost = kind == "lost"
    certain = list(_certain(pairing, scene)) if lost else []
    if not scene.sees_all:
        return certain
    joins = _of_joins(scene, kind, contrast)
    conditions = [_failing(scene, contrast, each) for each in scene.conditions] if lost else []
    if kind != "added":
        conditions += _of_branches(scene, lost)
    # A lead is refuted by any other row for which it holds too.
    leads = [trait.test for trait in (*joins, *conditions)]
    refuted = set(compress(leads, contrast.matches(contrast.others, leads)))
    joins, conditions = (
        [each for each in group if each.test not in refuted] for group in (joins, conditions)
    )
    if contrast.other_count:
        found = _in_data(contrast, [*joins, *conditions])
    else:
        found = list(_everything(pairing, scene, kind))
    tested = [trait for trait in found if contrast.is_tested(trait.column) and trait.reason != "range"]
    clauses, last = (_of_clauses(pairing, scene, contrast), _same_key(pairing)) if lost else ((), ())
    return [*certain, *joins, *tested, *conditions, *clauses, *found, *last]


def _in_data(contrast: Contrast, leads: Sequence[Trait]) -> list[Trait]:
    """If a lead covers every row, only a trait in a column that the step tests would be preferred to it."""
    if contrast.count in contrast.matches(contrast.rows, [lead.test for lead in leads]):
        contrast = replace(
            contrast, columns=[each for each in contrast.columns if contrast.is_tested(each.name)]
        )
    return traits_in_data(contrast)


def _of_joins(scene: Scene, kind: str, contrast: Contrast) -> list[Trait]:
    if kind == "added":
        return [links.brought_in(contrast, link) for link in scene.feeds]
    of_link = links.unmatched if kind == "lost" else links.matched_twice
    return [
        *(of_link(contrast, link) for link in scene.links),
        *(_of_join(scene, join, kind == "lost") for join in scene.joins),
    ]


def _saying(reason: str, *parts: str | Words) -> Trait:
    return Trait(reason, "true", lambda *_: Words.of(*parts))


def _certain(pairing: Pairing, scene: Scene) -> Iterator[Trait]:
    for each in (scene, *scene.branches):
        if each.drops:
            declared = _saying(
                "declared", "as declared by the condition ", each.drops.quoted(scene.secrets), "."
            )
            yield Trait("declared", each.drops.sql, declared.words, decisive=True)
    copies = "is a copy of a row that was kept", "are copies of rows that were kept"
    own = [column for column in pairing.sides.old.columns if column.name != BRANCH]
    end = "." if len(pairing.sides.shared) >= len(own) else ", in the columns that both sides have."
    yield Trait("copy", COPY, lambda count, _: Words.of(they(count, *copies), end), decisive=True)


def _failing(scene: Scene, contrast: Contrast, condition: Condition) -> Trait:
    what = Words.of("the condition ", condition.quoted(scene.secrets))
    test = f"({condition.sql}) is not true"
    return Trait("condition", test, lambda count, _: contrast.having(what, count, "fails", "fail"))


def _of_join(scene: Scene, join: Join, lost: bool) -> Trait:
    if not lost:
        said = _saying("repeated match", f"the join with {join.name} finds more than one match for a row.")
        return replace(said, test=join.repeated, decisive=True)
    what = Words.of(f" no match in {join.name} when joined ", join.matched.quoted(scene.secrets), ".")
    test = f"not ({join.matched.sql})"
    return Trait("no match", test, lambda count, _: Words.of(they(count, "has", "have"), what), decisive=True)


def _of_branches(scene: Scene, lost: bool) -> list[Trait]:
    whole = scene.arms
    if scene.branches and all(branch.conditions for branch in scene.branches):
        whole = [Condition.all_of(branch.conditions) for branch in scene.branches]
    if not whole:
        return []
    met = " + ".join(f"(({each.sql}) is true)::int" for each in whole)
    quoted = [each.quoted(scene.secrets) for each in whole]
    each_one = Words(*("; ".join(forms) for forms in zip(*quoted, strict=True)))
    what = Words.of(f" {'none' if lost else 'more than one'} of the branches' conditions: ", each_one, ".")
    test = f"{met} {'= 0' if lost else '> 1'}"
    return [Trait("condition", test, lambda count, _: Words.of(they(count, "meets", "meet"), what))]


def _of_clauses(pairing: Pairing, scene: Scene, contrast: Contrast) -> Iterator[Trait]:
    if scene.limit == pairing.sides.new.count:
        yield _saying("limit", f"The step has LIMIT {scene.limit}.")
    if scene.sieve:
        yield _saying(
            "condition",
            f"The step keeps only {scene.noun}s that meet the condition ",
            scene.sieve.quoted(scene.secrets),
            ".",
        )
    for names in scene.partitions:
        twins = [Twin(column, column) for column in contrast.columns if folded(column.name) in names]
        value = hash_of(twin.hashed("old") for twin in twins)
        if len(twins) == len(names):
            yield _sharing(twins, f"{value} in (select {value} from {contrast.others})")


def _same_key(pairing: Pairing) -> Iterator[Trait]:
    if len(pairing.sides.key) < len(pairing.sides.shared):
        yield _sharing(pairing.sides.key, REPEATED)


def _sharing(key: Sequence[Twin], test: str) -> Trait:
    what = f" the same {listed([twin.name for twin in key])} as a row that was kept."
    return Trait("same key", test, lambda count, _: Words.of(they(count, "has", "have"), what))


def _everything(pairing: Pairing, scene: Scene, kind: str) -> Iterator[Trait]:
    if kind == "lost" and not scene.branches:
        fate = f"is found unchanged in {scene.after}" if pairing.sides.new.count else "is left"
        yield _saying("all", f"Not one {scene.noun} {fate}.")
    if kind == "added" and not pairing.sides.old.count:
        yield _saying("all", f"There is no {scene.noun} in {scene.before}.")
    if kind == "doubled" and not scene.branches:
        kept = " that was kept" if pairing.counts["lost"] else ""
        yield _saying("all", f"Every {scene.noun}{kept} is there more than once.")
