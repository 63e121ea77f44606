"""The evidence on any pair of records: field by field, in words and in bits."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.display import Displayed
from workbench.matching.arrays import Flags, Floats, Ints, among, distinct, joined, packed, unpacked
from workbench.matching.decisions import Decisions
from workbench.matching.fields import strings
from workbench.matching.fields.field import Field
from workbench.matching.fields.kinds import NAME_PARTS
from workbench.matching.fields.records import Records
from workbench.matching.fields.strings import Texts
from workbench.matching.groups.build_groups import Assembled
from workbench.matching.pairs.cautions import cautions, ceilings
from workbench.matching.pairs.cautions.signs import REVIEW, UNLIKELY
from workbench.matching.pairs.comparison_vectors import Compared, aligned, compare
from workbench.matching.pairs.rules import Rules
from workbench.matching.pairs.scored_pairs import Scored
from workbench.matching.scores import GROUPED, SURE, SURE_PROBABILITY, score_of


class FieldEvidence(msgspec.Struct, frozen=True, gc=False):
    field: str
    columns: list[str]
    left: str
    right: str
    verdict: str
    agreement: str
    """same, close, weak, different or missing."""
    weight: float
    """In bits: each one doubles the odds of a match."""


@dataclass(frozen=True, repr=False)
class PairEvidence(Displayed):
    left: tuple[str, str]
    """The source, or '', and the id."""
    right: tuple[str, str]
    score: float
    grouped: bool
    reason: str
    fields: list[FieldEvidence]
    start: float
    """The odds of a match for any two records, in bits."""
    rival: str
    """The likeliest explanation other than a match and strangers, or ''."""
    end: float
    """The odds in bits after the fields, the rivals and any rule."""
    group_score: float
    """Of the left record's group, or 100 if it is alone."""

    @property
    def title(self) -> str:
        left, right = (" ".join(filter(None, name)) for name in (self.left, self.right))
        where = "in one group" if self.grouped else "apart"
        if self.grouped and self.group_score < self.score:
            where += f", which scores {self.group_score:g}"
        return f"{left} and {right} score {self.score:g} and are {where}."

    def __repr__(self) -> str:
        lines = [
            f"  {f.weight:+6.1f}  {f.field}: {f.left or '(blank)'} | {f.right or '(blank)'}: {f.verdict}"
            for f in self.fields
        ]
        return "\n".join([f"{self.title} {self.reason}", *lines])


@dataclass(frozen=True)
class Explainer:
    records: Records
    scored: Scored
    rules: Rules
    decisions: Decisions
    assembled: Assembled
    fresh: Flags
    """The records that no earlier match had settled."""

    def noteworthy(self) -> Ints:
        """Each subordinate with its master, the other pairs of small groups, and the near misses."""
        groups = self.assembled.groups
        subordinates = np.flatnonzero(~np.isnan(groups.scores))
        left, right = unpacked(self.scored.pairs)
        small = np.bincount(groups.master, minlength=self.records.size)[groups.master[left]] <= 6
        inside = self.scored.pairs[(groups.master[left] == groups.master[right]) & small]
        pairs = distinct(
            joined([packed(subordinates, groups.master[subordinates]), inside, self.assembled.near_misses])
        )
        touched = (np.bincount(groups.master, self.fresh, self.records.size) > 0)[groups.master]
        return np.asarray(pairs[np.logical_or(*(touched[side] for side in unpacked(pairs)))])

    def explain(self, left: Ints, right: Ints) -> list[PairEvidence]:
        start = round(float(np.log2(self.scored.scorer.prior)), 1)
        found = []
        for row, record in zip(self.table(left, right).to_pylist(), left, strict=True):
            members = self.assembled.groups.master == self.assembled.groups.master[record]
            lowest = float(np.nanmin(self.assembled.groups.scores[members], initial=100))
            reason, names = row["reason"], [(row[f"{s}_source"], row[f"{s}_id"]) for s in ("left", "right")]
            if not row["near_miss"] and lowest <= SURE < row["score"]:
                reason += self._doubt_in(members, reason)
            fields = msgspec.json.decode(row["fields"], type=list[FieldEvidence])
            found.append(
                PairEvidence(
                    names[0], names[1], row["score"], not row["near_miss"], reason, fields, start,
                    row["rival"], row["end"], lowest,
                )
            )  # fmt: skip
        return found

    def _doubt_in(self, members: Flags, said: str) -> str:
        """What sends the group of a sure pair to review, unless that is said already."""
        if any(said == suspicion.words for suspicion in self.assembled.suspicions):
            return ""
        ids = self.records.ids
        for words, pairs in self.assembled.suspicions:
            for one, other in zip(*unpacked(pairs[members[pairs >> 32]][:1]), strict=True):
                return f" In their group, {ids[one]} and {ids[other]} are in doubt. {words}"
        if members[joined(unpacked(self.assembled.near_misses))].any():
            return " Another record nearly joined their group."
        return ""

    def table(self, left: Ints, right: Ints) -> pa.RecordBatch:
        """A row for each pair, with its fields as JSON."""
        scorer, master = self.scored.scorer, self.assembled.groups.master
        compared = compare(scorer.fields, np.minimum(left, right), np.maximum(left, right))
        ratios = scorer.ratios(compared)
        odds, people = scorer.odds(compared), scorer.people
        rivals = people.odds(compared, ratios) * ~people.matching[:, None] * ~scorer.by_name(compared)
        names = np.array(["", *(hypothesis.name for hypothesis in people.hypotheses)], object)
        rival = names[np.where(rivals.max(axis=0) > 1, rivals.argmax(axis=0) + 1, 0)]
        probability, reasons = self._verdicts(compared, odds, rival)
        clipped = np.clip(probability, 1e-300, 1 - 1e-15)
        odds = np.where(
            (probability > 0.999999) & (odds > 0),
            np.maximum(odds, 1e6),
            clipped / (1 - clipped),
        )
        met = aligned(scorer.fields, compared.left, compared.right)[1]
        fields = [
            self._field(at, field, compared, ratios[at], met[at], left > right)
            for at, field in enumerate(scorer.fields)
            if field.role != "rest" or len(field.columns) > 1
        ]
        listed = pc.utf8_rtrim(_glued(strings.texts([""] * len(left)), *fields), ",")
        return pa.record_batch({
            "left_source": self.records.sources.take(left), "left_id": self.records.ids.take(left),
            "right_source": self.records.sources.take(right), "right_id": self.records.ids.take(right),
            "score": score_of(probability), "near_miss": master[left] != master[right],
            "reason": strings.texts(reasons), "fields": _glued("[", listed, "]"),
            "rival": strings.texts(rival), "end": np.round(np.log2(np.maximum(odds, 2.0**-60)), 1),
        })  # fmt: skip

    def _verdicts(self, compared: Compared, odds: Floats, rival: Any) -> tuple[Floats, Any]:
        """The probability of each pair and the reason for it. A later reason overrules an earlier one."""
        scored, left, right = self.scored, compared.left, compared.right
        pairs, warnings = packed(left, right), cautions(scored.scorer, compared)
        alone = np.minimum(odds / (1 + odds), ceilings(warnings, len(left)))
        probability = scored.probabilities(compared)
        master = self.assembled.groups.master
        grouped, likely = master[left] == master[right], score_of(probability) >= GROUPED
        shown = [field.role != "rest" for field in scored.scorer.fields]
        reasons = np.array(["Too little agrees.", "The compared fields agree."], object)[likely.astype(int)]
        reasons[likely & (compared.levels[shown] > 0).any(axis=0)] = "What agrees outweighs what differs."
        if scored.scorer.weights.correction:
            lowered = likely & (probability <= SURE_PROBABILITY) & (alone > SURE_PROBABILITY)
            reasons[lowered] = "The answers on pairs like this one lower its score."
        for hypothesis in set(rival.tolist()) - {""}:
            reasons[(rival == hypothesis) & (alone < 0.9)] = f"What agrees would also fit {hypothesis}."
        reasons[grouped & ~likely] = "They are joined through other records of their group."
        reasons[~grouped & likely] = (
            "They are alike, but one of them does not fit the rest of the other's group."
        )
        unseen = ~among(packed(scored.original[left], scored.original[right]), scored.pairs)
        reasons[grouped & ~likely & (scored.original[left] == scored.original[right])] = (
            "One is a copy of the other."
        )
        reasons[~grouped & likely & unseen] = (
            "They were not compared: they share no value that is rare enough."
        )
        if self.rules.sources is not None:
            reasons[~grouped & (alone > 0.5) & (~likely | unseen)] = (
                "Another record fits one of them as well or better."
            )
        if scored.scorer.weights.correction:
            reasons[likely != (alone >= 0.5)] = "The answers on pairs like this one decide."
        for caution in reversed(warnings):
            raised = caution.pairs & (alone >= min(caution.ceiling, UNLIKELY))
            reasons[raised] = caution.words
            if caution.excuse:
                reasons[raised & grouped] = f"{caution.words} But other records hold them together."

        for suspicion in reversed(self.assembled.suspicions):
            reasons[among(pairs, suspicion.pairs)] = suspicion.words

        def rule(where: Any, value: float, reason: str) -> None:
            probability[where], reasons[where] = value, reason

        for column, codes in self.rules.decisive.items():
            rule((codes[left] == codes[right]) & (codes[left] >= 0), 1, f"{column} is decisive, and agrees.")
        for column, codes in self.rules.veto.items():
            rule(
                (codes[left] != codes[right]) & ((codes[left] | codes[right]) >= 0),
                0,
                f"{column} has a veto, and differs.",
            )
        for column, codes in self.rules.break_groups.items():
            rule(codes[left] != codes[right], 0, f"They are in different break groups: {column} differs.")
        if self.rules.sources is not None:
            rule(
                self.rules.sources[left] == self.rules.sources[right],
                0,
                "They are from one source, which holds no duplicates.",
            )
        decided = packed(self.decisions.left, self.decisions.right)
        rule(among(pairs, decided[self.decisions.same]), 1, "A reviewer matched them.")
        rule(
            among(pairs, self.decisions.outdated()),
            REVIEW,
            "A reviewer matched them, but one has changed since.",
        )
        rule(among(pairs, decided[~self.decisions.same]), 0, "A reviewer un-matched them.")
        return probability, reasons

    def _field(
        self, at: int, field: Field, compared: Compared, ratios: Floats, met: Ints, turned: Flags
    ) -> Texts:
        """For each pair a FieldEvidence as JSON and a comma, or '' if both values are blank.

        `met` has the right records' values that were compared here, which may be another column's.
        """
        levels = compared.levels[at]
        moved = met != field.codes[compared.right]
        counted = (ratios == 1) & (levels == 0) & (len(self.scored.scorer.places[field.role]) > 1)
        counted &= field.kind.steady | ~self.scored.scorer.by_name(compared)
        elsewhere = ", with the names in another order" if field.role in NAME_PARTS else ", in another column"
        grades = [("missing or a placeholder", "missing"), *(level[:2] for level in field.comparator.LEVELS)]
        verdicts = strings.texts([
            f'","verdict":"{"no counterpart" if order and agreement == "missing" else words}{order}{again}",'
            f'"agreement":"{agreement}","weight":'
            for words, agreement in grades
            for order in ("", elsewhere)
            for again in ("", ", already counted")
        ]).take((levels + 1) * 4 + moved * 2 + counted)  # fmt: skip
        tenths, places = np.unique(np.round(np.log2(ratios.astype(float)), 1) + 0.0, return_inverse=True)
        one, other = self._shown(field, compared.left), self._shown(field, compared.right)
        for origin in self.scored.scorer.fields if moved.any() else []:
            if origin.values is field.values:
                taken = moved & (origin.codes[compared.right] == met)
                other = pc.if_else(taken, self._shown(origin, compared.right), other)
        one, other = pc.if_else(turned, other, one), pc.if_else(turned, one, other)
        columns = [] if field.role == "rest" else field.columns
        head = msgspec.json.encode({"field": field.name, "columns": columns}).decode()[:-1]
        weights = strings.texts([f"{weight}}}," for weight in tenths.tolist()]).take(places)
        found = _glued(f'{head},"left":"', _escaped(one), '","right":"', _escaped(other), verdicts, weights)
        return strings.blanked(found, strings.lengths(one) + strings.lengths(other) == 0)

    def _shown(self, field: Field, records: Ints) -> Texts:
        """The values as they were written; for a part cut from a longer name, that part."""
        if field.written is not None:
            return pc.utf8_trim(field.written.take(records), ", \n")
        codes = field.codes[records]
        shown = strings.blanked(field.values.take(np.maximum(codes, 0)), codes < 0)
        whole = field.role in ("street", "birth", "place")
        if whole or field.name in field.columns:
            lines = (
                self.records.text(column, records) for column in (field.columns if whole else [field.name])
            )
            written = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*lines, strings.texts([" "])[0]))
            shown = strings.first_present(written, shown)
        return shown


def _glued(*parts: Texts | str) -> Texts:
    scalars = (pa.scalar(part, strings.TEXT) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*scalars)


def _escaped(values: Texts) -> Texts:
    """As the inside of a JSON string."""
    special = strings.flags(pc.match_substring_regex(values, r'["\\\x00-\x1f]'))
    return strings.rewritten(values, special, lambda value: msgspec.json.encode(value).decode()[1:-1])
