"""Takes one table's records through the stages of a match."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from workbench.errors import WorkbenchError, unknown
from workbench.matching.arrays import Floats, Ints, joined
from workbench.matching.decisions import Decisions
from workbench.matching.evidence import Explainer
from workbench.matching.existing_groups import ExistingGroups
from workbench.matching.fields.field import Field, blank_crowded
from workbench.matching.fields.kinds import IGNORE, KINDS, UNWEIGHED
from workbench.matching.fields.prepare import fields_of
from workbench.matching.fields.records import RESULT_COLUMNS, Records
from workbench.matching.groups.build_groups import assemble
from workbench.matching.groups.written_values import differing_in
from workbench.matching.memory import check_memory
from workbench.matching.model import MatchModel
from workbench.matching.pairs.rules import Rules
from workbench.matching.pairs.scored_pairs import Scored, originals, score_pairs
from workbench.matching.profile.column_kinds import choose_kinds
from workbench.matching.profile.samples import Choice
from workbench.progress import Listener

_NEARLY_ALIKE = 0.02
"""A probability. If ten times as many records have such a partner as are grouped, the result says so."""


@dataclass(frozen=True)
class Job:
    records: Records
    model: MatchModel
    kinds: dict[str, str]
    """Those that the user set."""
    unique_in_source: bool
    decisions: Decisions
    existing: ExistingGroups
    truth: str | None
    learns: bool
    """If the decisions correct the model, which those beside a saved one do not."""
    notes: list[str]
    memory_limit: str | None
    master: Sequence[Field] = ()
    """The fields of the larger table that the records were picked from, if they were."""

    def run(self, step: Listener) -> "Result":
        step("Looking at the columns")
        choices, settings = self.settings()
        check_memory(self.records, settings, self.memory_limit)
        step("Cleaning the values")
        fields = fields_of(self.records, settings.kinds, settings.names or [], self.master)
        if not fields and self.records.size > 1 and not settings.decisive:
            raise WorkbenchError(
                "No column of the table says who or what a record is. "
                "Say what the columns hold, as in kinds={'column': 'full name'}."
            )
        if settings.weights and settings.format > 1:
            settings.weights.check({field.name: field.comparator.LEVELS for field in fields})
        notes = self.notes + blank_crowded(fields, self.records)
        rules = Rules.read(self.records, settings, fields, self.unique_in_source)
        original = originals(fields, rules, self.decisions, self.existing)
        scored = score_pairs(fields, settings.weights, rules, original, self.existing, step)
        return Result(self, choices, settings, rules, scored, notes + scored.notes, step)

    def settings(self) -> tuple[dict[str, Choice], MatchModel]:
        records, model, present = self.records, self.model, self.records.table.column_names
        kept = {
            column: kind for column, kind in model.kinds.items() if kind not in UNWEIGHED or column in present
        }
        given = checked_kinds(records, kept) | self.kinds
        columns = [
            name for name in present if name not in (records.id, records.source, self.truth, *RESULT_COLUMNS)
        ]
        given = dict.fromkeys(columns, IGNORE) | given if model.weights else given
        if model.weights and model.names is not None and not self.kinds:
            choices = {column: Choice(given[column], "as the model has it") for column in columns}
            names = [records.named(name) for name in model.names]
        else:
            choices, names = choose_kinds(records, columns, given)
        return choices, structs.replace(
            model, kinds={name: choice.kind for name, choice in choices.items()}, names=names
        )


class Result:
    """What a job found. The scores before any answers are kept, so that more answers cost little."""

    def __init__(
        self, job: Job, choices: dict[str, Choice], settings: MatchModel, rules: Rules, untaught: Scored,
        notes: list[str], step: Listener,
    ) -> None:  # fmt: skip
        self.job, self.choices, self.untaught, self._notes = job, choices, untaught, notes
        step("Grouping")
        saved = (job.model.weights and job.model.weights.correction) or {}
        self.scored = untaught.taught(job.decisions if job.learns else None, saved)
        notable = self.scored.notable()
        assembled = assemble(job.records, notable, rules, job.decisions, job.existing)
        self.explainer = Explainer(
            job.records, notable, rules, job.decisions, assembled, ~job.existing.settled
        )
        self.model = structs.replace(settings, format=2, weights=self.scored.scorer.weights)
        self.notes = [*job.decisions.notes, *self._too_few(), *self._watched(), *notes]

    def by_row(self) -> tuple[Ints, Floats]:
        """The group numbers and scores in the order of the table's rows."""
        order, groups = np.argsort(self.job.records.rows), self.explainer.assembled.groups
        return groups.numbers[order], groups.scores[order]

    def _too_few(self) -> list[str]:
        compared, near = self.scored.compared, self.scored.probability > _NEARLY_ALIKE
        alike = np.count_nonzero(np.bincount(joined([compared.left[near], compared.right[near]])))
        grouped = int((self.explainer.assembled.groups.numbers > 0).sum())
        if self.job.existing.settled.any() or alike < max(10 * grouped, 20, self.job.records.size / 20):
            return []
        return [
            f"Only {grouped:,} records are grouped, though {alike:,} are nearly alike. Check what "
            "the columns were taken for, or answer some questions, as in the tuner's Teach tab."
        ]

    def _watched(self) -> list[str]:
        counts = {words: len(pairs) for words, pairs in self.explainer.assembled.suspicions}
        return [
            f"{column} is watched, and differs in {count:,} of the grouped pairs, which go to review. "
            "If it says nothing about who or what a record is, set its kind to ignore."
            for column in self.explainer.rules.watched
            if (count := counts.get(differing_in(column)))
        ]

    def with_decisions(self, decisions: Decisions, step: Listener) -> "Result":
        job, rules = replace(self.job, decisions=decisions, learns=True), self.explainer.rules
        if not np.array_equal(
            originals(self.untaught.scorer.fields, rules, decisions, job.existing), self.untaught.original
        ):
            return job.run(step)
        return Result(job, self.choices, self.model, rules, self.untaught, self._notes, step)


def checked_kinds(records: Records, kinds: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(kinds, Mapping):
        raise WorkbenchError("kinds= gives a kind for each column, as in kinds={'name2': 'surname'}.")
    given = {records.named(column): str(kind).replace("_", " ") for column, kind in kinds.items()}
    for kind in given.values():
        if kind not in KINDS:
            raise unknown("kind of column", kind, KINDS)
    return given
