"""The causes of rows that were lost, added or doubled."""

from collections.abc import Iterator

from workbench.audit.findings import Cause
from workbench.engine.quoting import identifier
from workbench.explain import links
from workbench.explain.finding import Finding, sample
from workbench.explain.pairing import COPY, KEY, KIND, REPEATED, Pairing
from workbench.explain.scene import Condition, Scene
from workbench.explain.sides import BRANCH
from workbench.explain.traits import ROWS, Contrast, Trait, traits_in_data
from workbench.explain.twins import Which
from workbench.explain.words import Secrets, Words, listed, they

_MOST_TRAITS = 5
_SMALLEST_SHARE = 0.15


class MovedRows:
    """The rows of one kind at one place. `scope` narrows a side's rows, `pairs` the pairs that are meant."""

    def __init__(
        self, pairing: Pairing, scene: Scene, kind: str, scope: str = "true", pairs: str = "true"
    ) -> None:
        self.pairing, self.scene, self.kind, self.session = pairing, scene, kind, pairing.session
        self.lost = kind in ("lost", "in none")
        self.doubled = kind in ("doubled", "in both")
        meant = f"{KIND} = '{'lost' if self.lost else 'doubled' if self.doubled else 'added'}' and {pairs}"
        self.which: Which = "old" if self.lost else "new"
        self.rows = _where(pairing.rows(self.which, meant), scope)
        # A doubled row is judged by the row that it repeats, and so in the columns that the step was given.
        self.judged: Which = "old" if self.lost or self.doubled else "new"
        if self.doubled:
            meant = f"{KEY} in (select {KEY} from {self.rows})"
        self.subjects = self.rows
        if self.doubled:
            self.subjects = pairing.rows("old", f"{meant} and {KIND} not in ('added', 'doubled')")
        self.others = _where(pairing.others(self.judged, meant), "true" if self.doubled else scope)

    def findings(self) -> Iterator[Finding]:
        count = self.session.value(f"select count(*) from {self.rows}")
        if not count:
            return
        side = self.pairing.sides.side(self.judged)
        subjects = self._count(self.subjects) if self.doubled else count
        others = (
            self._count(self.others) if self.scene.branches or side.count < 10**5 else side.count - subjects
        )
        contrast = Contrast(
            self.session, self.subjects, subjects, self.others, others, side.columns, self.scene.secrets,
            "kept row" if self.lost else "other row", self.scene.suspects,
        )  # fmt: skip
        left, traits = self.subjects, self._traits(contrast)
        for number in range(_MOST_TRAITS + 1):
            trait, covered = self._next(contrast, traits if number < _MOST_TRAITS else [], left, subjects)
            yield self._finding(trait, _where(left, trait.test) if trait else left, covered, number > 0)
            subjects -= covered
            if not (trait and subjects):
                return
            left = _where(left, f"({trait.test}) is not true")

    def _count(self, relation: str) -> int:
        return int(self.session.value(f"select count(*) from {relation}"))

    def _traits(self, contrast: Contrast) -> list[Trait]:
        """Best first."""
        scene, declared = self.scene, []
        if self.lost:
            drops = [each.drops for each in (scene, *scene.branches) if each.drops]
            declared = [_declared(scene, condition) for condition in drops]
            copy = "is a copy of a row that was kept", "are copies of rows that were kept"
            whole = len(self.pairing.sides.shared) >= len([c for c in contrast.columns if c.name != BRANCH])
            end = "." if whole else ", in the columns that both sides have."
            declared.append(Trait("copy", COPY, lambda n, _: Words.of(they(n, *copy), end), decisive=True))
        if not scene.sees_all:
            return declared
        tested = [
            trait
            for link in (scene.links if self.lost or self.doubled else scene.feeds)
            for trait in (
                links.unmatched if self.lost else links.matched_twice if self.doubled else links.brought_in
            )(contrast, link)
        ]
        linked = len(tested)
        tested += [_failing(contrast, condition) for condition in scene.conditions if self.lost]
        clashes = contrast.matches(self.others, [trait.test for trait in tested])
        joins, conditions = (
            [trait for trait, clash in list(zip(tested, clashes, strict=True))[part] if not clash]
            for part in (slice(linked), slice(linked, None))
        )
        if not contrast.other_count:
            every = (
                f"That is every row of {scene.before}" if self.lost else "Every row is there more than once"
            )
            all_rows = (
                []
                if self.kind == "added" or scene.branches
                else [Trait("all", "true", lambda *_: Words.of(every, "."))]
            )
            return [*declared, *joins, *conditions, *all_rows]
        found = traits_in_data(contrast)
        suspected = [trait for trait in found if (trait.column or "").casefold() in contrast.suspects]
        return [*declared, *joins, *suspected, *conditions, *self._late(), *found]

    def _late(self) -> Iterator[Trait]:
        key = listed([twin.name for twin in self.pairing.sides.key])
        if self.lost and self.scene.limit == self.pairing.sides.new.count:
            said = Words.of(f"It has LIMIT {self.scene.limit}.")
            yield Trait("limit", "true", lambda *_: said)
        if self.lost and len(self.pairing.sides.key) < len(self.pairing.sides.shared):
            what = f" the same {key} as a row that was kept."
            yield Trait("same key", REPEATED, lambda n, _: Words.of(they(n, "has", "have"), what))

    def _next(
        self, contrast: Contrast, traits: list[Trait], left: str, count: int
    ) -> tuple[Trait | None, int]:
        fits = list(zip(traits, contrast.matches(left, [trait.test for trait in traits]), strict=True))
        known = ("declared", "copy", "no match", "repeated match")
        for trait, fit in fits:
            suspect = trait.reason in known or (trait.column or "").casefold() in contrast.suspects
            if fit and trait.decisive and suspect:
                return trait, fit
        worthy = [
            (trait, fit)
            for trait, fit in fits
            if fit >= _SMALLEST_SHARE * count or (fit and trait.reason == "condition")
        ]
        return max(worthy, key=lambda each: each[1], default=(None, count))

    def _finding(self, trait: Trait | None, subjects: str, covered: int, more: bool) -> Finding:
        scene, kind, rows = self.scene, self.kind, subjects
        if self.doubled:
            rows = _where(self.rows, f"{KEY} in (select {KEY} from {subjects})")
        count = covered if not self.doubled or kind == "in both" else self._count(rows)
        reason = trait.reason if trait else ""
        if kind == "lost" and scene.title and scene.rejected == self.pairing.counts["lost"]:
            kind = "rejected"
        lead = scene.lead("dropped" if reason == "declared" and kind == "lost" else kind, count, more)
        if trait and reason in ("repeated match", "declared"):
            words = Words.of(lead, ", " if reason == "declared" else ": ", trait.words(count, subjects))
        else:
            repeats = f" that {'repeats another' if count == 1 else 'repeat others'}"
            lead += repeats * (kind == "doubled" and bool(scene.title))
            nothing = f"Nothing was found that sets {'it' if count == 1 else 'them'} apart."
            unseen = "The other rows stayed in their database, so no pattern was looked for."
            words = Words.of(
                lead, ". ", trait.words(count, subjects) if trait else nothing if scene.sees_all else unseen
            )
        cells = [
            (
                "from" if column.name == BRANCH else column.name,
                scene.secrets.cell(identifier(column.name), column),
            )
            for column in self.pairing.sides.side(self.which).columns
        ]
        column = trait.column if trait and trait.column != BRANCH else None
        some, branches = sample(self.session, rows, cells), tuple(each.step for each in scene.branches)
        cause = Cause(scene.step, kind, count, *words, reason, column, some, reason == "declared", branches)
        return Finding(cause, rows, self.which)


def _where(relation: str, condition: str) -> str:
    return relation if condition == "true" else f"(from {relation} as {ROWS} where {condition})"


def _quoted(secrets: Secrets, condition: Condition) -> Words:
    """A condition may name values, so the plain form names only its columns."""
    plain = f"on {listed(condition.columns)}" if condition.columns else "on no column"
    return secrets.words(condition.columns, condition.written, plain)


def _declared(scene: Scene, condition: Condition) -> Trait:
    said = Words.of("as declared by the condition ", _quoted(scene.secrets, condition), ".")
    return Trait("declared", condition.sql, lambda *_: said, decisive=True)


def _failing(contrast: Contrast, condition: Condition) -> Trait:
    what = Words.of("its condition ", _quoted(contrast.secrets, condition))
    test = f"({condition.sql}) is not true"
    return Trait("condition", test, lambda count, _: contrast.having(what, count, "fails", "fail"))
