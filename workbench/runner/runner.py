"""The audit path: objects, labels, verdicts, causes, the record, the targets, and then the actions."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from workbench.audit.points import Measurement
from workbench.engine.session import Session
from workbench.errors import WorkbenchError, was_interrupted
from workbench.flows.flow import Flow
from workbench.flows.parts import SourceObject, SqlStep, TargetObject
from workbench.flows.to_yaml import definition
from workbench.history.kept_rows import move_rows
from workbench.history.run import Alert, Run
from workbench.progress import Progress
from workbench.runner import publish
from workbench.runner.alerts.actions import as_alerts, due_actions, take_actions, unready
from workbench.runner.execution import Execution
from workbench.runner.failure import AuditFailed, without_values
from workbench.runner.object_reports import explained, has_findings, object_reports
from workbench.runner.preflight import check_labels_shown, check_sensitive, preflight, refuse_all_rejected
from workbench.runner.retries import Retries
from workbench.runner.rule_sql import RuleSql
from workbench.runner.rulebook import Rulebook, status_of
from workbench.runner.site import RunOptions, Site, check_options
from workbench.runner.variables import Variables
from workbench.store.backup_mark import refuse_in_backup


class Runner:
    """One run. `self.run` is always what is known so far."""

    def __init__(self, flow: Flow, site: Site, options: RunOptions) -> None:
        if not isinstance(flow, Flow):
            raise WorkbenchError("Give a wb.Flow to run. wb.Flow.load(path) reads one from YAML.")
        self.flow, self.site, self.options = flow, site, options
        self.audited = options.get("audit", True)
        check_options({**options, "variables": None})  # Variables has its own message.
        self._began = datetime.now(UTC)
        started = (options.get("at") or self._began).astimezone(UTC)
        self.variables = Variables(options.get("variables"), flow, started)
        self.targets = {
            name: each.target for name, each in flow.plain_objects.items() if isinstance(each, TargetObject)
        }
        self._results_saved = self._end_saved = False
        self.execution: Execution | None = None
        self.run = Run(
            id=0,
            flow=flow.name,
            status="Running",
            started_at=started,
            definition=definition(flow),
            variables=self.variables.as_text(),
            day=self.variables.day,
            usual_day=self.variables.usual_day,
            fleeting=tuple(self.variables.fleeting),
            objects=object_reports(flow),
            viewers=flow.viewers,
            audited=self.audited,
            alerts=as_alerts(due_actions(flow), self.variables),
            former_labels=dict(flow.flattened.former_labels),
        )
        self._retries = Retries(self.run, site, options.get("append_again", False))

    def go(self) -> Run:
        try:
            self._load_and_record()
        except Exception as error:
            if self.run.status == "Error" and not was_interrupted(error):
                self._take_actions()
                if isinstance(error, WorkbenchError):
                    error.run = self.run
            raise
        for line in self.run.trace if self.options.get("trace") else ():
            _trace().info("%s: %s", self.flow.name, line)
        if self.run.failures:
            self._take_actions()
        if self.run.raised:
            raise AuditFailed(self.run)
        return self.run

    def _load_and_record(self) -> None:
        if self.targets or self.flow.every_action:
            refuse_in_backup(self.site.folder, "run a flow that has targets or actions")
        appends = any(target.appends for target in self.targets.values())
        with Progress(self.options.get("progress", True)) as progress, ExitStack() as held:
            progress.say(f"Waiting for another run of {self.flow.name}")
            scratch = held.enter_context(self.site.recovery.turn(self.flow.name, not appends, self.targets))
            self.run = self.site.records.begin(self.run, scratch.name)
            try:
                self._load(scratch, progress)
                self._note(actions=tuple(unready(self.flow, self.run, self.variables, self.site.settings)))
                # This comes last: once it is recorded, running the flow again is a new load and no retry.
                self._finish(alerts=self._alerts_due())
            except BaseException as error:
                self._record_error(error)
                raise
            finally:
                # Until the end is on record, the folder marks the run as this workspace's to settle.
                if self._end_saved:
                    shutil.rmtree(scratch, ignore_errors=True)

    def measurements(self, execution: Execution) -> Sequence[Measurement]:
        preflight(execution, self.audited)
        for name, target in self.targets.items():
            if target.appends:
                self._retries.check(execution, name)
        for name, each in execution.objects.items():
            if isinstance(each, TargetObject):
                execution.reading(name)
            elif each.inputs and not (isinstance(each, SourceObject) and each.model):
                execution.relation(name)
        check_sensitive(execution)
        points = execution.flow.points if self.audited else ()
        check_labels_shown(execution, points)
        measured = [each for point in points for each in execution.measure(point)]
        execution.verify()
        return measured

    def can_explain(self, execution: Execution) -> bool:
        return self.options.get("explain", True)

    def _load(self, scratch: Path, progress: Progress) -> None:
        for action in due_actions(self.flow):
            action.check(self.site.settings)
        with Session(scratch, self.site.settings.memory_limit) as session:
            self.execution = Execution(
                self.flow, self.site.context(self.flow, session), self.variables, progress
            )
            with closing(self.execution):
                self._audit(self.execution)
                move_rows(session.scratch, self.run.folder)
                if self.targets and not self.run.raised:
                    self._publish(self.execution)

    def _audit(self, execution: Execution) -> None:
        execution.now = self.run.started_at
        rulebook = Rulebook(self.flow, self.variables) if self.audited else None
        # A target, or the code of a step, may need to write to a DuckDB file that the flow also reads.
        only_reads = all(isinstance(each, SourceObject | SqlStep) for each in execution.objects.values())
        with execution.session.keeping_files_open() if only_reads else nullcontext():
            measurements = tuple(self.measurements(execution))
        self._note(measurements=measurements, status="Not Audited")
        if rulebook:
            if _calls_out(execution.flow):
                execution.unlock()
            sql = RuleSql(self.site.settings.datastores, self.site.folder)
            verdicts = rulebook.verdicts(measurements, self.site.records, self.run.started_at, sql)
            verdicts = self.site.records.dated(self.run, verdicts)
            self._note(
                verdicts=verdicts, status=status_of(measurements, verdicts), raised=rulebook.raises(verdicts)
            )
        if not self.run.raised:
            refuse_all_rejected(execution)
        if has_findings(self.run.verdicts) and self.can_explain(execution):
            execution.unlock()
            verdicts, explanation = explained(execution, self.run.verdicts, self.site.records)
            self._note(verdicts=verdicts, explanation=explanation)
        self._note(objects=object_reports(self.flow, execution))

    def _publish(self, execution: Execution) -> None:
        self._note(objects=publish.planned(self.run, execution, self._retries))
        self._save(replace(self.run, status="Running"))
        publish.publish(self.run, execution, lambda objects: self._note(objects=objects))

    def _record_error(self, error: BaseException) -> None:
        """Records the run as an Error. Raises if the caller must get another error than this one."""
        interrupted = was_interrupted(error) or isinstance(error, SystemExit)
        plain = "The run was interrupted." if interrupted else without_values(error)
        hidden = self.flow.flattened.sensitive_columns or interrupted
        if not self._results_saved:
            self._note(objects=object_reports(self.flow, self.execution))
        self.run = self.site.recovery.settled(self.run, self.targets)
        if isinstance(error, WorkbenchError):
            error.args = (plain,) if hidden else error.args
        # If the store is what broke, the next command finds the run unfinished and settles it.
        with suppress(WorkbenchError):
            self._finish(
                status="Error",
                raised=False,
                error=plain if hidden else str(error) or plain,
                plain_error=plain,
            )
        if isinstance(error, OSError):
            failure = WorkbenchError(f"{self.flow.name} could not run: {error}")
            failure.run = self.run
            raise failure from error
        if isinstance(error, WorkbenchError):
            error.run = self.run
            if hidden:
                raise error from None

    def _alerts_due(self) -> tuple[Alert, ...]:
        return as_alerts(due_actions(self.flow, self.run), self.variables) if self.run.failures else ()

    def _take_actions(self) -> None:
        for report in take_actions(self.flow, self.run, self.site):
            self._note(actions=(*self.run.actions, report))

    def _note(self, **changes: Any) -> None:
        self.run = replace(self.run, **changes)

    def _finish(self, **changes: Any) -> None:
        self._note(**changes, finished_at=self.run.started_at + (datetime.now(UTC) - self._began))
        self.run = self._save(self.run)
        self._end_saved = True

    def _save(self, run: Run) -> Run:
        saved = self.site.records.save(run, with_results=not self._results_saved)
        self._results_saved = True
        return saved


def _calls_out(flow: Flow) -> bool:
    """A rule's sql(), or a function of the user's, may need a database that is being loaded."""
    return bool(flow.functions) or any("sql" in rule.expression.functions for rule in flow.rules)


def _trace() -> logging.Logger:
    """Whoever asks for a trace sees it, even with logging left as Python starts it."""
    logger = logging.getLogger("workbench.trace")
    logger.setLevel(logging.INFO)
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())
    return logger
