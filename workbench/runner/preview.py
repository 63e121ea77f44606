"""A flow's rows, labels and verdicts, with nothing sent, written or recorded."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace as changed

from workbench.audit.findings import MASK, Sample
from workbench.audit.labels import AuditPoint, Label
from workbench.audit.points import Measurement, invalid_label
from workbench.audit.statistics import Statistic
from workbench.audit.verdicts import Verdict
from workbench.calls import public
from workbench.connectors.file import File
from workbench.engine.session import Session, translated_errors
from workbench.engine.types import Column
from workbench.errors import WorkbenchError, unknown
from workbench.explain.lineage.graph import Lineage
from workbench.explain.lineage.sensitive_columns import check_shown
from workbench.flows.flow import Flow
from workbench.flows.parts import Rule, SourceObject
from workbench.history.kept_rows import with_own_rows
from workbench.history.run import Run
from workbench.progress import Progress
from workbench.runner.execution import Execution
from workbench.runner.failure import without_values
from workbench.runner.object_reports import explained, has_findings, object_reports
from workbench.runner.rulebook import Rulebook, status_of
from workbench.runner.site import Site
from workbench.runner.variables import Variables

if TYPE_CHECKING:
    import pandas as pd

    from workbench.explain.suggested_rules import Suggestions
    from workbench.explain.survey import Survey
    from workbench.profiles.profile import Profile


@public
class Preview:
    """Results are kept, so a change of points or rules costs only what is new. One thread at a time."""

    def __init__(self, flow: Flow, site: Site, variables: Mapping[str, object] | None = None) -> None:
        self._site, self._given = site, variables
        self._start(flow)

    def _start(self, flow: Flow) -> None:
        self._variables = Variables(self._given, flow)
        held = ExitStack()
        session = held.enter_context(Session(memory_limit=self._site.settings.memory_limit))
        context = self._site.context(flow, session, preview=True)
        self.flow = flow
        self.evidence = Execution(flow, context, self._variables, Progress(False))
        self._lineage = Lineage(self.evidence)
        held.callback(self.evidence.close)
        self.close = weakref.finalize(self, held.close)
        self._measured: dict[tuple[str, tuple[str, ...], Statistic, str], Measurement] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def interrupt(self) -> None:
        """From another thread, break off the query that is running. The preview is then only fit to close."""
        with suppress(WorkbenchError), translated_errors():
            self.evidence.session.connection.interrupt()

    def follow(self, flow: Flow) -> None:
        """Go on with a changed flow."""
        known, now = self.evidence.objects, flow.plain_objects
        same_rows = flow.folder == self.flow.folder and flow.overflow_checks == self.flow.overflow_checks
        same_rows &= flow.flattened.defaults == self.flow.flattened.defaults
        if not same_rows or any(now.get(name) != each for name, each in known.items()):
            self.close()
            self._start(flow)
        masked = self.evidence.flow.sensitive_columns
        self.flow, self.evidence.flow, self.evidence.objects = flow, flow.flattened, now
        if now != known or masked != flow.flattened.sensitive_columns:
            self._lineage = Lineage(self.evidence)
            if masked or flow.flattened.sensitive_columns:
                self._measured.clear()

    def columns(self, name: str) -> Sequence[Column]:
        with self._masking_errors():
            columns = self.evidence.columns(self.flow.flattened.object(name).name)
        return [replace(each, doubt=self._message_of(WorkbenchError(each.doubt))) for each in columns]

    def count(self, name: str) -> int:
        with self._masking_errors():
            return self.evidence.count(self.flow.flattened.object(name).name)

    def rows(self, name: str, limit: int = 20, offset: int = 0) -> pd.DataFrame:
        """Sensitive columns are masked, as they are in an explanation."""
        with self._masking_errors():
            name = self.flow.flattened.object(name).name
            if remote := self.evidence.remote(name):
                relation = remote.fetch(limit=int(offset) + int(limit)).relation
            else:
                relation = self.evidence.relation(name)
            frame = self.evidence.session.frame(
                f"select * from {relation} limit {int(limit)} offset {int(offset)}"
            )
            frame[[column for column in frame.columns if self._lineage.secrets.hides(column)]] = MASK
        return frame

    def first_look(self, name: str, limit: int = 20) -> tuple[Sequence[Column], list[tuple[Any, ...]]] | None:
        """The guessed columns and the first rows of a long file, without the wait for all of it.

        None for any other object, and where columns are sensitive: what to mask is known only later.
        """
        each = self.flow.flattened.object(name)
        is_file = isinstance(each, SourceObject) and isinstance(each.source, File)
        if not is_file or self.flow.flattened.sensitive_columns:
            return None
        reading = self.evidence.reading(each.name)
        if reading is None or reading.types_known:
            return None
        names = [column.name for column in reading.columns()]
        rows = reading.aggregate(lambda scan: f"select * from {scan.relation} limit {int(limit)}", names)
        return reading.columns(), rows

    def measurements(self) -> list[Measurement]:
        """Every label. One whose object, column or type is wrong comes as invalid, with the reason."""
        measured = {point.object: self._of_point(point) for point in self.flow.flattened.points}
        self.evidence.measurements = dict(measured)
        return [each for labels in measured.values() for each in labels]

    def verdict(self, rule: str | Rule) -> Verdict:
        """Of any rule, whether or not the flow has it. Raises RuleError, which carries the position."""
        alone = replace(self.flow.flattened, rules=(Rule(rule) if isinstance(rule, str) else rule,))
        return self._verdicts(alone)[0]

    def check_verdicts(self) -> Sequence[Verdict]:
        return self._verdicts(replace(self.flow.flattened, rules=()))

    def failing_rows(self, check: str) -> Sample | None:
        """The first rows that fail the check of this name."""
        from workbench.explain.checks.failing_rows import failing_sample

        named = {label.title: (label, each) for label, each in self.flow.check_labels}
        if check not in named:
            raise unknown("check", check, named)
        with self._masking_errors():
            return failing_sample(self._lineage, *named[check], keep=False)

    def profile(self, name: str) -> Profile:
        """Its `suggest` works while this preview is open."""
        from workbench.profiles.profile import profile_of

        with self._masking_errors():
            session, rows = self.evidence.session, self.evidence.rows(self.flow.flattened.object(name).name)
            return profile_of(
                session, rows, self._lineage.secrets.hides, lambda: nullcontext((session, rows))
            )

    def run(self, explain: bool = True) -> Run:
        """What a run would report."""
        started = datetime.now(UTC)
        measurements, verdicts = tuple(self.measurements()), self._verdicts(self.flow)
        status = status_of(measurements, verdicts)
        explanation = None
        if explain and has_findings(verdicts):
            verdicts, explanation = explained(self.evidence, verdicts, self._site.records)
        run = Run(
            id=0,
            flow=self.flow.name,
            status=status,
            started_at=started,
            finished_at=datetime.now(UTC),
            objects=object_reports(self.flow, self.evidence),
            measurements=measurements,
            verdicts=verdicts,
            explanation=explanation,
        )
        return with_own_rows(run, self.evidence.session.scratch)

    def suggest(self) -> Suggestions:
        """The balance rules that hold for today's data and that the flow lacks."""
        from workbench.explain.suggest import suggest

        with self._masking_errors():
            return suggest(self.evidence, self.flow)

    def survey(self) -> Survey:
        """Each step that loses or multiplies the rows of the table that drives it, whatever the rules say."""
        from workbench.explain.survey import Survey

        with self._masking_errors():
            return Survey(self.evidence, self.flow)

    def _message_of(self, error: WorkbenchError) -> str:
        """As in a run, a flow with sensitive columns gets its problems without any row's values."""
        return without_values(error) if self.flow.flattened.sensitive_columns else str(error)

    @contextmanager
    def _masking_errors(self) -> Iterator[None]:
        try:
            yield
        except WorkbenchError as error:
            if self.flow.flattened.sensitive_columns:
                raise WorkbenchError(self._message_of(error)) from None
            raise

    def _verdicts(self, flow: Flow) -> tuple[Verdict, ...]:
        rulebook = Rulebook(flow, self._variables)
        return rulebook.verdicts(self.measurements(), self._site.records, datetime.now(UTC), sql=None)

    def _of_point(self, point: AuditPoint) -> list[Measurement]:
        def key(label: Label) -> tuple[str, tuple[str, ...], Statistic, str]:
            return point.object, point.by, label.statistic, label.function

        def take(*statistics: Statistic) -> None:
            part = AuditPoint(point.object, statistics, by=point.by)
            try:
                check_shown(self._lineage, part)
                found = self.evidence.measure(part)
            except WorkbenchError as error:
                if len(statistics) > 1:
                    for statistic in statistics:
                        take(statistic)
                    return
                found = [invalid_label(label, self._message_of(error)) for label in part.labels()]
            self._measured |= zip(map(key, part.labels()), found, strict=True)

        labels = list(point.labels())
        if point.object not in self.evidence.objects:
            return list(self.evidence.measure(point))
        if missing := dict.fromkeys(label.statistic for label in labels if key(label) not in self._measured):
            take(*missing)
        return [changed(self._measured[key(label)], names=label.names) for label in labels]
