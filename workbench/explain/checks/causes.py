"""A cause for each failed check: its rows, where they came from, and what they have in common."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import structs

from workbench.audit.checks import Check, Holds, NotNull, References, Unique
from workbench.audit.dialects import NotPortable
from workbench.audit.findings import Cause, Explanation
from workbench.audit.verdicts import CheckResult, Verdict
from workbench.engine.quoting import identifier
from workbench.engine.types import Column, find_column
from workbench.errors import WorkbenchError, counted
from workbench.explain.causes.join_causes import named_values, unmatched
from workbench.explain.causes.row_patterns import Contrast
from workbench.explain.checks.failing_rows import rows_checked
from workbench.explain.checks.patterns import in_common, in_common_remotely
from workbench.explain.checks.value_origins import Placed, value_origins
from workbench.explain.diff.column_pairs import ColumnPair, folded, with_themselves
from workbench.explain.diff.words import Words
from workbench.explain.lineage.graph import FEW_ROWS, Lineage
from workbench.explain.trace.one_object.nulls import null_causes
from workbench.explain.trace.one_object.repeats import repeat_causes
from workbench.explain.trace.parts.lookups import link_to
from workbench.flows.evidence import Evidence

_MOST_TRACED, _MOST_ORIGINS = 25, 4

log = logging.getLogger("workbench")


def explain_checks(evidence: Evidence, verdicts: Sequence[Verdict], of_rules: Explanation) -> Explanation:
    """The causes of the rules keep their places, to which their bridges point."""
    lineage = Lineage(evidence)
    checks = {label.title: check for label, check in evidence.flow.check_labels}
    bad = sorted((each for each in verdicts if each.result != "Passed"), key=lambda each: not each.fails)
    causes, notes = [], []
    for place, verdict in enumerate(bad):
        if not (verdict.check and verdict.check.failing):
            notes.append(f"{verdict.title} could not be checked: {verdict.detail}.")
            continue
        failure = _Failure(lineage, verdict, verdict.check, checks[verdict.name])
        if place == _MOST_TRACED:
            notes.append(f"Only the first {_MOST_TRACED} checks were traced. The rows of all are kept.")
        try:
            causes.append(failure.traced() if place < _MOST_TRACED else failure.cause())
        except WorkbenchError:
            log.debug("Could not trace a check", exc_info=True)  # The message may quote a row.
            causes.append(failure.cause(Words.of("Where they came from could not be worked out.")))
    return structs.replace(of_rules, causes=(*of_rules.causes, *causes), notes=(*of_rules.notes, *notes))


class _Failure:
    def __init__(self, lineage: Lineage, verdict: Verdict, result: CheckResult, check: Check) -> None:
        self._lineage, self._verdict, self._result, self._check = lineage, verdict, result, check
        self._name, self._count, self._session = result.object, result.failing or 0, lineage.session

    def cause(self, *sentences: Words | None, step: str = "") -> Cause:
        title, check = self._verdict.title, self._check
        head: str | Words
        if not check.judges_rows and (failed := self._verdict.groups_failed):
            opening = f'The check "{title}" fails in {counted(failed, "group")}'
            head = Words(f"{opening}; {self._verdict.deciding}.", f"{opening}.")
        elif not check.judges_rows:
            head = f'The check "{title}" fails: {self._verdict.deciding.reason}.'
        elif check.overflow:
            head = f'The check "{title}" set {counted(self._count, "row")} aside.'
        else:
            head = f'{counted(self._count, "row")} {"fails" if self._count == 1 else "fail"} "{title}".'
        words = Words.of(head, *(part for each in sentences if each for part in (" ", each)))
        return Cause(
            step or self._name,
            "failing" if check.judges_rows else "stale" if self._result.sample else "columns",
            self._result.failing_rows if self._result.sample or check.judges_rows else 0,
            *words,
            check.function,
            next(iter(check.column_names), None),
            self._result.sample,
            check=title,
        )

    def traced(self) -> Cause:
        evidence, name, check = self._lineage.evidence, self._name, self._check
        if not check.judges_rows:
            return self.cause(self._newest())
        if self._is_long_and_remote(name):
            return self._in_its_database()
        rows = rows_checked(evidence, name, check)
        failing = check.failing_rows(rows)
        if self._count <= FEW_ROWS:
            failing = self._session.keep(f"from {failing}")
        selected = rows.sql(check.condition) if check.condition else "true"
        passing = (
            f"(from {rows.relation} as audited where {selected} and ({check.failing_test(rows)}) is not true)"
        )
        contrast, judged = self._contrast(rows.columns, failing, passing)
        if isinstance(check, References):
            return self._without_match(check, contrast, judged)
        is_told_by_origins = (
            isinstance(check, Unique) and self._lineage.objects[name].inputs and not check.overflow
        )
        return self._placed(None if is_told_by_origins else self._values(contrast, judged), contrast, judged)

    def _is_long_and_remote(self, name: str) -> bool:
        evidence = self._lineage.evidence
        return bool(evidence.remote(name)) and evidence.count(name) > FEW_ROWS

    def _in_its_database(self) -> Cause:
        """Only the failing rows are fetched. Those of a target are traced from its input."""
        evidence, name, check = self._lineage.evidence, self._name, self._check
        own = self._lineage.objects[name]
        if own.kind == "target" and self._fails_alike_at(own.inputs[0]):
            self._name = own.inputs[0]
            return self.traced()
        origin = Words.of(
            "The table is too long to fetch for a trace." if own.inputs else f"{name} arrived so."
        )
        if self._count > FEW_ROWS or not (remote := evidence.remote(name)):
            return self.cause(origin)
        try:
            rows = evidence.rows(name, remote.scan)
            failing = remote.fetch(check.failing_test(rows))
        except NotPortable:
            return self.cause(origin)
        contrast, judged = self._contrast(failing.columns, failing.relation, "")
        return self.cause(
            self._values(contrast, judged), origin, in_common_remotely(contrast, remote, rows, check)
        )

    def _fails_alike_at(self, feed: str) -> bool:
        evidence = self._lineage.evidence
        read = [feed, *(evidence.flow.object(each).name for each in self._check.other_objects)]
        if any(map(self._is_long_and_remote, read)):
            return False
        with suppress(WorkbenchError):  # The target may have other columns or types.
            return self._session.count(self._check.failing_rows(evidence.rows(feed))) == self._count
        return False

    def _contrast(
        self, columns: Sequence[Column], failing: str, passing: str
    ) -> tuple[Contrast, list[Column]]:
        """Over the columns that the check does not judge; and those that it does."""
        judged, passed = self._check.judged_columns(columns), (self._result.rows or 0) - self._count
        others, secrets = [column for column in columns if column not in judged], self._lineage.secrets
        return Contrast(
            self._session, failing, self._count, passing, passed, others, secrets, "passing row"
        ), judged

    def _values(self, contrast: Contrast, judged: Sequence[Column]) -> Words | None:
        if isinstance(self._check, NotNull | Holds):
            return None
        named, _ = named_values(self._session, contrast.rows, with_themselves(judged), contrast.secrets)
        return Words.of("It has " if self._count == 1 else "They have ", named, ".")

    def _without_match(self, check: References, contrast: Contrast, judged: Sequence[Column]) -> Cause:
        evidence = self._lineage.evidence
        other = evidence.flow.object(check.other).name
        if self._is_long_and_remote(other):
            return self._placed(None, contrast, judged)
        keys = (find_column(evidence.columns(other), key, other) for key in check.keys or ())
        link = link_to(self._lineage, other, list(map(ColumnPair, judged, keys)), self._name)
        trait = unmatched(contrast, link)
        if contrast.matches(contrast.rows, [trait.test]) != [self._count]:
            return self._placed(None, contrast, judged)
        said = trait.words(self._count, contrast.rows)
        if link.with_origin(said, False, contrast.rows) != said:  # The other side has lost these keys.
            return self.cause(said, in_common(contrast), step=other)
        return self._placed(said, contrast, judged)

    def _placed(self, values: Words | None, contrast: Contrast, judged: Sequence[Column]) -> Cause:
        found = {each.words: each for each in self._origins(contrast.rows, judged)}
        origins = sorted(found.values(), key=lambda each: -each.rows)
        told = [each.words for each in origins[:_MOST_ORIGINS]]
        told += [Words.of("More arose elsewhere.")] * (len(origins) > _MOST_ORIGINS)
        step = origins[0].step if origins else ""
        # NULLs and repeats are followed in the whole column.
        if self._check.where and isinstance(self._check, NotNull | Unique | Holds) and len(origins) > 1:
            told, step = [Words.of("Counting the rows that where= leaves out, too:"), *told], ""
        return self.cause(values, *told, in_common(contrast), step=step)

    def _newest(self) -> Words | None:
        # The sample is of the whole table, whose newest row may be in a group that passed.
        if self._verdict.groups_failed or not (sample := self._result.sample) or not sample.rows:
            return None
        (column,) = self._check.column_names
        value = sample.rows[0][[*map(folded, sample.columns)].index(folded(column))]
        return None if self._lineage.secrets.hides(column) else Words(f"The newest is {value}.", "")

    def _origins(self, failing: str, judged: Sequence[Column]) -> Iterator[Placed]:
        lineage, name, check = self._lineage, self._name, self._check
        if not lineage.objects[name].inputs:
            yield Placed(name, self._count, Words.of(f"{name} arrived so."))
            return
        # NULLs and repeats cannot be followed once they have been set aside.
        if isinstance(check, Unique):
            if not check.overflow:
                yield from _as_placed(repeat_causes(lineage, name, [folded(x.name) for x in judged]))
            return
        if isinstance(check, NotNull | Holds) and not check.overflow:
            for column in judged:
                if self._session.has_rows(f"(from {failing} where {identifier(column.name)} is null)"):
                    yield from _as_placed(null_causes(lineage, name, folded(column.name)))
            filled = [f"{identifier(column.name)} is not null" for column in judged]
            failing = f"(from {failing} where {' and '.join(filled) or 'false'})"
        if judged:
            yield from value_origins(lineage, name, failing, judged, self._count)


def _as_placed(causes: Sequence[Cause]) -> Iterator[Placed]:
    return (Placed(each.step, each.rows, Words(each.text, each.plain_text)) for each in causes)
