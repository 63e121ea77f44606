"""What some rows have in common that the other rows lack."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from workbench.engine.quoting import identifier, literal
from workbench.engine.session import Session
from workbench.engine.types import MOMENTS, NUMERIC, Column
from workbench.explain.diff.column_pairs import exact_text, folded
from workbench.explain.diff.sides import BRANCH, POSITION
from workbench.explain.diff.words import Secrets, Words, listed, shown, they

ROWS = "_rows"
"""The alias under which a trait's test sees the rows."""
_ROWS_SCREENED = 5_000
_CHANCE = 0.002
"""A trait is left unsaid if rows picked at random would have one like it more often than this."""
_MOST_VALUES = 3


@dataclass(frozen=True)
class Trait:
    """Something that rows may have in common: a test in SQL, and the sentence that says it."""

    reason: str
    test: str
    words: Callable[[int, str], Words]
    """Takes how many rows it explains, and a relation of them."""
    column: str | None = None
    decisive: bool = False
    """It accounts for its rows even if a wider trait covers them too."""
    refuted_by: Sequence[str] = ()
    """Another row for each of these tests rules out any trait of its sort, so a large scan can stop early."""


@dataclass(frozen=True)
class Contrast:
    """Some rows, and the others of the same side."""

    session: Session
    rows: str
    count: int
    others: str
    other_count: int
    columns: Sequence[Column]
    secrets: Secrets
    others_name: str = "kept row"
    tested_columns: Collection[str] = ()
    """The folded names of the columns that the step tests."""

    def matches(self, relation: str, tests: Sequence[str]) -> list[int]:
        """How many of its rows meet each test."""
        distinct = list(dict.fromkeys(tests))
        if not distinct:
            return []
        counts = ", ".join(f"count(case when {test} then 1 end)" for test in distinct)
        (found,) = self.session.rows(f"select {counts} from {relation} as {ROWS}")
        by_test = dict(zip(distinct, found, strict=True))
        return [by_test[test] for test in tests]

    def any_other(self, test: str) -> bool:
        return self.session.has_rows(f"(from {self.others} as {ROWS} where {test})")

    def is_tested(self, name: str | None) -> bool:
        return folded(name or "") in self.tested_columns

    def having(self, what: str | Words, count: int, one: str = "has", many: str = "have") -> Words:
        return Words.of(they(count, one, many), " ", what, f", and no {self.others_name} does.")


def same_key_as_kept(names: Sequence[str], test: str) -> Trait:
    what = f" the same {listed(names)} as a row that was kept."
    return Trait("same key", test, lambda count, _: Words.of(they(count, "has", "have"), what))


def traits_in_data(contrast: Contrast) -> list[Trait]:
    """Each holds for none of the other rows. NULLs come first, then values, then ranges."""
    columns = [each for each in contrast.columns if each.kind not in ("other", "binary") and each != POSITION]
    if columns and contrast.other_count > _ROWS_SCREENED:
        few = contrast.session.keep(f"from {contrast.others} limit {_ROWS_SCREENED}")
        promising = {
            trait.column
            for trait in _traits(replace(contrast, others=few), columns)
            if not (trait.refuted_by and all(map(contrast.any_other, trait.refuted_by)))
        }
        columns = [column for column in columns if column.name in promising]
    order = ("null", "branch", "cut-off", "value", "range")
    return sorted(
        _traits(contrast, columns),
        key=lambda trait: (
            not contrast.is_tested(trait.column),
            order.index(trait.reason),
            trait.test.count(" or "),
        ),
    )


def common_trait(contrast: Contrast) -> Trait | None:
    """One that every one of the rows has, and none of the others."""
    traits = traits_in_data(contrast) if contrast.other_count else []
    fits = contrast.matches(contrast.rows, [trait.test for trait in traits])
    return next((trait for trait, fit in zip(traits, fits, strict=True) if fit == contrast.count), None)


@dataclass(frozen=True)
class _Profile:
    """One column's values as text: the commonest and the extremes."""

    column: Column
    commonest: list[str]
    low: str | None
    high: str | None

    @property
    def name(self) -> str:
        return _exactly(self.column)

    @property
    def is_ordered(self) -> bool:
        return self.column.kind in NUMERIC | MOMENTS and self.low is not None

    def constant(self, value: str | None) -> str:
        return f"{literal(value)}::{self.column.type}"

    def tests(self) -> list[str]:
        between = f"{self.name} between {self.constant(self.low)} and {self.constant(self.high)}"
        values = [f"{self.name} = {self.constant(value)}" for value in self.commonest]
        return [f"{self.name} is null", between if self.is_ordered else "false", *values]

    def summary(self) -> str:
        counts = ", ".join(f"count(case when {test} then 1 end)" for test in self.tests())
        ends = [f"{end}({self.name})::varchar" if self.is_ordered else "null" for end in ("min", "max")]
        return f"row([{counts}], {', '.join(ends)})"


def _exactly(column: Column) -> str:
    name = identifier(column.name)
    return exact_text(name) if column.type == "VARCHAR" else name


def _traits(contrast: Contrast, columns: Sequence[Column]) -> Iterator[Trait]:
    if not columns:
        return
    session = contrast.session
    described = ", ".join(
        f"row(approx_top_k({name}::varchar, {_MOST_VALUES}), min({name})::varchar, max({name})::varchar)"
        for name in map(_exactly, columns)
    )
    profiles = [
        _Profile(column, sorted(commonest or ()), low, high)
        for column, (commonest, low, high) in zip(
            columns, session.rows(f"select {described} from {contrast.rows}")[0], strict=True
        )
    ]
    summaries = ", ".join(profile.summary() for profile in profiles)
    ours, theirs = (
        session.rows(f"select {summaries} from {relation}")[0]
        for relation in (contrast.rows, contrast.others)
    )
    found = [
        each
        for profile, (counts, _, _), others in zip(profiles, ours, theirs, strict=True)
        for each in _of_column(contrast, profile, counts, others)
    ]
    counts = contrast.matches(contrast.rows, [trait.test for trait, _ in found])
    for (trait, tries), count in zip(found, counts, strict=True):
        if count and is_significant(contrast, trait.column or "", count, tries):
            yield trait


def is_significant(contrast: Contrast, column: str, count: int, tries: float) -> bool:
    """Whether `count` rows would hardly share a trait by chance, if `tries` traits could have been found."""
    share = contrast.count / (contrast.count + contrast.other_count)
    suspect = contrast.is_tested(column)
    return tries * share**count < _CHANCE or (suspect and (tries <= 1 or count == contrast.count > 1))


def _of_column(
    contrast: Contrast, profile: _Profile, ours: list[int], others: tuple[Any, ...]
) -> Iterator[tuple[Trait, float]]:
    (null, between, *values), low, high = others
    name, tests = profile.column.name, profile.tests()
    total = contrast.count + contrast.other_count

    def trait(reason: str, test: str, text: str, plain: str) -> Trait:
        what = contrast.secrets.words([name], text, plain)
        return Trait(reason, test, lambda count, _: contrast.having(what, count), name)

    if ours[0] and not null:
        found = trait("null", tests[0], f"{name} NULL", f"{name} NULL")
        yield replace(found, decisive=contrast.is_tested(name)), 0 if ours[0] == contrast.count else 1
    own = [
        at
        for at, count in enumerate(ours[2:])
        if not values[at] and (name == BRANCH or is_significant(contrast, name, count, total / count))
    ]
    if own:
        yield _among(contrast, profile, [profile.commonest[at] for at in own]), 0
    if not profile.is_ordered or low is None:
        return
    for edge, later in ((high, True), (low, False)):
        yield _beyond(contrast, profile, edge, later), 1
    if not between and profile.low != profile.high:
        span = f"{name} from {profile.low} to {profile.high}"
        yield (
            replace(trait("range", tests[1], span, f"{name} in one unbroken range"), refuted_by=[tests[1]]),
            total,
        )


def _among(contrast: Contrast, profile: _Profile, values: list[str]) -> Trait:
    name, tests = profile.column.name, [f"{profile.name} = {profile.constant(value)}" for value in values]

    def words(count: int, rows: str) -> Words:
        held = list(compress(values, contrast.matches(rows, tests)))
        if name == BRANCH:
            return contrast.having(f"from {listed(held, 'or')}", count, "comes", "come")
        text = f"{name} {listed([shown(value, profile.column) for value in held], 'or')}"
        plain = f"one particular {name}" if len(held) == 1 else f"one of {len(held)} values of {name}"
        return contrast.having(contrast.secrets.words([name], text, plain), count)

    return Trait("branch" if name == BRANCH else "value", " or ".join(tests), words, name, refuted_by=tests)


def _beyond(contrast: Contrast, profile: _Profile, edge: str, later: bool) -> Trait:
    """`edge` is the highest or the lowest value of the other rows."""
    name, dated = profile.column.name, profile.column.kind in MOMENTS
    side = f"{name} {(('below', 'above'), ('before', 'after'))[dated][later]}"
    what = contrast.secrets.words(
        [name], f"{side} {edge}", f"{side} a certain {'date' if dated else 'value'}"
    )

    def words(count: int, _: str) -> Words:
        if dated and contrast.others_name == "kept row":
            return Words.of("Everything with ", what, " is missing.")
        return contrast.having(what, count)

    test = f"{profile.name} {'>' if later else '<'} {profile.constant(edge)}"
    outermost = (
        f"{profile.name} {'>=' if later else '<='} {profile.constant(profile.high if later else profile.low)}"
    )
    return Trait("cut-off" if dated else "range", test, words, name, refuted_by=[outermost])
