"""The traits that the flow itself suggests for rows that were lost, doubled or added."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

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
    by_link = {"lost": links.unmatched, "doubled": links.matched_twice, "added": links.brought_in}[kind]
    joins = [by_link(contrast, link) for link in (scene.feeds if kind == "added" else scene.links)]
    joins += [_of_join(scene, each, lost) for each in scene.joins if kind != "added"]
    conditions = [_failing(scene, contrast, each) for each in scene.conditions if lost]
    conditions += _of_branches(scene, lost) if kind != "added" else []
    leads = [*joins, *conditions]
    clashes = contrast.matches(contrast.others, [trait.test for trait in leads])
    refuted = [trait for trait, clash in zip(leads, clashes, strict=True) if clash]
    standing = [trait.test for trait in leads if trait not in refuted]
    searched = contrast
    if contrast.count in contrast.matches(contrast.rows, standing):
        # Only a trait in a column that the step tests would be preferred to a lead that covers every row.
        searched = replace(
            contrast, columns=[x for x in contrast.columns if contrast.suspects_column(x.name)]
        )
    found = traits_in_data(searched) if contrast.other_count else list(_everything(pairing, scene, kind))
    suspected = [
        trait for trait in found if contrast.suspects_column(trait.column) and trait.reason != "range"
    ]
    clauses, last = (_of_clauses(pairing, scene, contrast), _same_key(pairing)) if lost else ((), ())
    return [
        each
        for each in (*certain, *joins, *suspected, *conditions, *clauses, *found, *last)
        if each not in refuted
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
        kept = " that was kept" * bool(pairing.counts["lost"])
        yield _saying("all", f"Every {scene.noun}{kept} is there more than once.")
