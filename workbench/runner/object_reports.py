"""Builds the report of each object, and the explanation of a failure."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from workbench.audit.findings import Explanation
from workbench.audit.verdicts import Verdict
from workbench.connectors.contract import Account
from workbench.connectors.databases.read.remote import remote_of
from workbench.errors import WorkbenchError
from workbench.flows.flow import Flow
from workbench.flows.parts import PlainObject, SourceObject, TargetObject
from workbench.history.records import Records
from workbench.history.run import ObjectReport
from workbench.runner.execution import Execution
from workbench.runner.failure import without_values
from workbench.runner.rulebook import baseline_of

log = logging.getLogger("workbench")


def object_reports(flow: Flow, execution: Execution | None = None) -> tuple[ObjectReport, ...]:
    reports = []
    for name, each in flow.plain_objects.items():
        account = execution.accounts.get(name, Account()) if execution else Account()
        report = ObjectReport(
            name,
            each.kind,
            each.inputs,
            _description(each, execution),
            execution.counts.get(name) if execution else None,
            account.method,
            account.rejected,
            tuple(account.error_rows),
            account.overflow,
            "untouched" if each.kind == "target" else "",
        )
        # An error row is a line of text, in which no column can be told from another.
        reports.append(report.without_rows() if flow.flattened.sensitive_columns else report)
    return tuple(reports)


def _description(each: PlainObject, execution: Execution | None) -> str:
    """With the file that this run's variables name."""
    if isinstance(each, SourceObject) and each.model:
        return f"dbt {each.model.kind}: {each.describe()}"
    with suppress(WorkbenchError):
        if execution and isinstance(each, SourceObject | TargetObject):
            connector = each.source if isinstance(each, SourceObject) else each.target
            return execution.variables.filled(connector).describe()
    return each.describe()


def has_findings(verdicts: Sequence[Verdict]) -> bool:
    return any(each.fails or (each.check and each.check.failing) for each in verdicts)


def explained(
    execution: Execution, verdicts: Sequence[Verdict], records: Records
) -> tuple[tuple[Verdict, ...], Explanation | None]:
    """The verdicts, those of checks now with their rows, and the causes. An error here changes no verdict."""
    rules, checks = [x for x in verdicts if not x.check], [x for x in verdicts if x.check]
    explanation = None
    try:
        execution.progress.say("Looking for the cause")
        if any(each.fails for each in rules):
            from workbench.explain.explain import explain

            for name, each in execution.objects.items():
                if isinstance(each, SourceObject) and each.model:
                    continue
                execution.count(name)
                if remote := remote_of(execution.reading(name)):
                    remote.is_capped = True
            now = execution.now or datetime.now(UTC)
            explanation = explain(
                execution, rules, baseline_of(execution.flow, records, execution.variables, now)
            )
        if has_findings(checks):
            from workbench.explain.checks.causes import explain_checks
            from workbench.explain.checks.failing_rows import with_failing_rows

            checks = list(with_failing_rows(execution, checks))
            if any(each.result != "Passed" for each in checks):
                explanation = explain_checks(execution, checks, explanation or Explanation())
        execution.verify()
    except Exception as error:
        log.debug("Could not explain the failure", exc_info=True)
        note = f"The cause could not be worked out: {without_values(error)}"
        return tuple(verdicts), Explanation(notes=(note,))
    return (*rules, *checks), explanation
