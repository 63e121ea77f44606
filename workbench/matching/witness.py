"""The evidence on any pair of records: field by field, in words and in bits."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow.compute as pc

from workbench.display import Displayed
from workbench.matching.arrays import Floats, Ints, among, distinct, joined, packed, unpacked
from workbench.matching.assembling import Assembled
from workbench.matching.cautions import UNLIKELY, cautions
from workbench.matching.comparing import NAME_ROLES, Compared, compare
from workbench.matching.decisions import Decisions
from workbench.matching.fields import strings
from workbench.matching.judging import Rules, judged
from workbench.matching.pairing import Scored
from workbench.matching.preparing import Field
from workbench.matching.records import Records
from workbench.matching.scores import GROUPED, score_of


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

    @property
    def title(self) -> str:
        left, right = (" ".join(filter(None, name)) for name in (self.left, self.right))
        return (
            f"{left} and {right} score {self.score:g} and are {'in one group' if self.grouped else 'apart'}."
        )

    def __repr__(self) -> str:
        lines = [
            f"  {f.weight:+6.1f}  {f.field}: {f.left or '(blank)'} | {f.right or '(blank)'}: {f.verdict}"
            for f in self.fields
        ]
        return "\n".join([f"{self.title} {self.reason}", *lines])


@dataclass(frozen=True)
class Witness:
    records: Records
    scored: Scored
    rules: Rules
    decisions: Decisions
    assembled: Assembled

    def noteworthy(self) -> Ints:
        """Each subordinate with its master, the other pairs of small groups, and the near misses."""
        groups = self.assembled.groups
        subordinates = np.flatnonzero(~np.isnan(groups.scores))
        left, right = unpacked(self.scored.pairs)
        small = np.bincount(groups.master, minlength=self.records.size)[groups.master[left]] <= 6
        inside = self.scored.pairs[(groups.master[left] == groups.master[right]) & small]
        return distinct(
            joined([packed(subordinates, groups.master[subordinates]), inside, self.assembled.near_misses])
        )

    def testify(self, left: Ints, right: Ints) -> list[PairEvidence]:
        scale, master = self.scored.scale, self.assembled.groups.master
        compared = compare(scale.fields, np.minimum(left, right), np.maximum(left, right))
        ratios = scale.ratios(compared)
        rivals = scale.odds(compared, ratios) * ~scale.matching[:, None]
        names = np.array([story.name for story in scale.stories])
        rival = np.where(rivals.max(axis=0) > 1, names[rivals.argmax(axis=0)], "")
        probability, reasons = self._verdicts(compared, rival)
        clipped = np.clip(probability, 1e-300, 1 - 1e-15)
        odds = np.where(
            (probability > 0.999999) & (odds := scale.match_odds(compared)).astype(bool),
            np.maximum(odds, 1e6),
            clipped / (1 - clipped),
        )
        fields = [
            self._field(at, field, compared, ratios[at], left, right) for at, field in enumerate(scale.fields)
        ]
        ends = [
            zip(
                self.records.sources.take(side).to_pylist(),
                self.records.ids.take(side).to_pylist(),
                strict=True,
            )
            for side in (left, right)
        ]
        rows = zip(
            *ends,
            score_of(probability).tolist(),
            (master[left] == master[right]).tolist(),
            reasons.tolist(),
            ([found[at] for found in fields if found[at].left or found[at].right] for at in range(len(left))),
            [round(float(np.log2(scale.prior)), 1)] * len(left),
            rival.tolist(),
            np.round(np.log2(np.maximum(odds, 2.0**-60)), 1).tolist(),
            strict=True,
        )
        return [PairEvidence(*row) for row in rows]

    def _verdicts(self, compared: Compared, rival: Any) -> tuple[Floats, Any]:
        """The probability of each pair and the reason for it. A later reason overrules an earlier one."""
        scored, left, right = self.scored, compared.left, compared.right
        pairs, alone = packed(left, right), judged(scored.scale, compared)[0]
        probability, known = alone.copy(), among(pairs, scored.pairs)
        probability[known] = scored.probability[np.searchsorted(scored.pairs, pairs[known])]
        master = self.assembled.groups.master
        grouped, likely = master[left] == master[right], score_of(probability) >= GROUPED
        reasons = np.where(likely, "The fields agree.", "Too little agrees.").astype(object)
        for story in set(rival.tolist()) - {""}:
            reasons[(rival == story) & (alone < 0.9)] = f"They may be {story}."
        reasons[grouped & ~likely] = "They are joined through other records of their group."
        reasons[~grouped & likely] = (
            "They are alike, but one of them does not fit the rest of the other's group."
        )
        unseen = ~among(packed(scored.original[left], scored.original[right]), scored.pairs)
        reasons[~grouped & likely & unseen] = (
            "They were not compared: they share no value that is rare enough."
        )
        if self.rules.sources is not None:
            reasons[~grouped & (alone > 0.5) & (~likely | unseen)] = (
                "Another record fits one of them as well or better."
            )
        for caution in reversed(list(cautions(scored.scale, compared))):
            reasons[caution.pairs & (alone >= min(caution.ceiling, UNLIKELY))] = caution.words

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
        rule(among(pairs, decided[~self.decisions.same]), 0, "A reviewer un-matched them.")
        return probability, reasons

    def _field(
        self, at: int, field: Field, compared: Compared, ratios: Floats, left: Ints, right: Ints
    ) -> list[FieldEvidence]:
        levels = field.comparison.LEVELS
        verdicts = np.array([*(level.words for level in levels), "missing or a placeholder"], object)[
            compared.levels[at]
        ]
        agreements = np.array([*(level.agreement for level in levels), "missing"], object)[
            compared.levels[at]
        ]
        if field.role in NAME_ROLES:
            verdicts[compared.swapped & (compared.levels[at] >= 0)] += ", with the names in another order"
        if len(self.scored.scale.places[field.role]) > 1:
            verdicts[(ratios == 1) & (compared.levels[at] == 0)] += ", already counted"
        rows = zip(
            self._shown(field, left),
            self._shown(field, right),
            verdicts,
            agreements,
            np.round(np.log2(ratios.astype(float)), 1).tolist(),
            strict=True,
        )
        return [FieldEvidence(field.name, field.columns, *row) for row in rows]

    def _shown(self, field: Field, records: Ints) -> list[str]:
        """The values as they were written; for a part cut from a longer name, that part."""
        codes = field.codes[records]
        shown = strings.blanked(field.values.take(np.maximum(codes, 0)), codes < 0)
        whole = field.role in ("street", "birth")
        if whole or field.name in field.columns:
            lines = (
                self.records.text(column, records) for column in (field.columns if whole else [field.name])
            )
            written = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*lines, strings.texts([" "])[0]))
            shown = strings.first_present(written, shown)
        return list(shown.to_pylist())
