"""The traits that the flow itself suggests for rows that were lost, doubled or added."""

from collections.abc import Iterator

from workbench.explain import links
from workbench.explain.pairing import COPY, REPEATED, Pairing
from workbench.explain.scene import Condition, Scene
from workbench.explain.sides import BRANCH
from workbench.explain.traits import Contrast, Trait, traits_in_data
from workbench.explain.words import Words, listed, they


def traits(pairing: Pairing, scene: Scene, kind: str, contrast: Contrast) -> list[Trait]:
    """Best first. `kind` is lost, doubled or added."""
    lost = kind == "lost"
    certain = list(_certain(pairing, scene)) if lost else []
    if not scene.sees_all:
        return certain
    by_link = {"lost": links.unmatched, "doubled": links.matched_twice, "added": links.brought_in}[kind]
    joins = [by_link(contrast, link) for link in (scene.feeds if kind == "added" else scene.links)]
    conditions = [_failing(scene, contrast, each) for each in scene.conditions if lost]
    conditions += _of_branches(scene, lost) if kind != "added" else []
    leads = [*joins, *conditions]
    clashes = contrast.matches(contrast.others, [trait.test for trait in leads])
    refuted = [trait for trait, clash in zip(leads, clashes, strict=True) if clash]
    found = traits_in_data(contrast) if contrast.other_count else list(_everything(pairing, scene, kind))
    suspected = [
        trait for trait in found if contrast.suspects_column(trait.column) and trait.reason != "range"
    ]
    clauses, last = (_of_clauses(pairing, scene), _same_key(pairing)) if lost else ((), ())
    return [
        each
        for each in (*certain, *joins, *suspected, *conditions, *clauses, *found, *last)
        if each not in refuted
    ]


def _saying(reason: str, *parts: str | Words) -> Trait:
    return Trait(reason, "true", lambda *_: Words.of(*parts))


def _quoted(scene: Scene, condition: Condition) -> Words:
    """A condition may name values, so the plain form names only its columns."""
    plain = f"on {listed(condition.columns)}" if condition.columns else "as written"
    return scene.secrets.words(condition.columns, condition.written, plain)


def _certain(pairing: Pairing, scene: Scene) -> Iterator[Trait]:
    for each in (scene, *scene.branches):
        if each.drops:
            declared = _saying("declared", "as declared by the condition ", _quoted(scene, each.drops), ".")
            yield Trait("declared", each.drops.sql, declared.words, decisive=True)
    copies = "is a copy of a row that was kept", "are copies of rows that were kept"
    own = [column for column in pairing.sides.old.columns if column.name != BRANCH]
    end = "." if len(pairing.sides.shared) >= len(own) else ", in the columns that both sides have."
    yield Trait("copy", COPY, lambda count, _: Words.of(they(count, *copies), end), decisive=True)


def _failing(scene: Scene, contrast: Contrast, condition: Condition) -> Trait:
    what = Words.of("the condition ", _quoted(scene, condition))
    test = f"({condition.sql}) is not true"
    return Trait("condition", test, lambda count, _: contrast.having(what, count, "fails", "fail"))


def _of_branches(scene: Scene, lost: bool) -> list[Trait]:
    if not scene.branches or not all(branch.conditions for branch in scene.branches):
        return []
    whole = [Condition.all_of(branch.conditions) for branch in scene.branches]
    met = " + ".join(f"(({each.sql}) is true)::int" for each in whole)
    quoted = [_quoted(scene, each) for each in whole]
    each_one = Words(*("; ".join(forms) for forms in zip(*quoted, strict=True)))
    what = Words.of(f" {'none' if lost else 'more than one'} of the branches' conditions: ", each_one, ".")
    test = f"{met} {'= 0' if lost else '> 1'}"
    return [Trait("condition", test, lambda count, _: Words.of(they(count, "meets", "meet"), what))]


def _of_clauses(pairing: Pairing, scene: Scene) -> Iterator[Trait]:
    if scene.limit == pairing.sides.new.count:
        yield _saying("limit", f"The step has LIMIT {scene.limit}.")
    if scene.sieve:
        yield _saying(
            "condition",
            f"The step keeps only {scene.noun}s that meet the condition ",
            _quoted(scene, scene.sieve),
            ".",
        )


def _same_key(pairing: Pairing) -> Iterator[Trait]:
    sides = pairing.sides
    if len(sides.key) < len(sides.shared):
        what = f" the same {listed([twin.name for twin in sides.key])} as a row that was kept."
        yield Trait("same key", REPEATED, lambda count, _: Words.of(they(count, "has", "have"), what))


def _everything(pairing: Pairing, scene: Scene, kind: str) -> Iterator[Trait]:
    if kind == "lost" and not scene.branches:
        yield _saying("all", f"Not one {scene.noun} is left.")
    if kind == "added" and not pairing.sides.old.count:
        yield _saying("all", f"There is no {scene.noun} in {scene.before}.")
    if kind == "doubled" and not scene.branches:
        kept = " that was kept" * bool(pairing.counts["lost"])
        yield _saying("all", f"Every {scene.noun}{kept} is there more than once.")
