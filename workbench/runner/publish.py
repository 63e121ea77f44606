"""Publishes staged targets. Their receipts are recorded first, so that after a kill history can tell."""

from collections.abc import Callable

from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.flows.parts import TargetObject
from workbench.flows.to_yaml import connector_options
from workbench.history.run import ObjectReport, Run
from workbench.runner.execution import Execution
from workbench.runner.retries import Retries


def planned(run: Run, execution: Execution, retries: Retries) -> tuple[ObjectReport, ...]:
    """The run's objects, with what is about to become of each target."""
    reports = []
    for report in run.objects:
        each = execution.objects[report.name]
        report = replace(report, fingerprint=retries.fingerprints.get(each.name, ""))
        if earlier := retries.appended.get(each.name):
            report = replace(
                report, fate="already published", receipt=earlier.receipt, rows_before=earlier.rows_before
            )
        elif isinstance(each, TargetObject):
            staged = execution.staged[each.name]
            destination = connector_options(execution.variables.filled(each.target))
            report = replace(
                report,
                fate="publishing",
                receipt=staged.receipt,
                destination=destination,
                rows_before=staged.rows_before,
            )
        reports.append(report)
    return tuple(reports)


def publish(run: Run, execution: Execution, note: Callable[[tuple[ObjectReport, ...]], None]) -> None:
    """`note` is given the objects anew after each target."""
    reports = list(run.objects)
    for place, report in enumerate(reports):
        if report.fate == "publishing":
            execution.progress.say(f"Publishing {report.name}")
            try:
                execution.staged[report.name].publish()
            except WorkbenchError as error:
                if done := ", ".join(each.name for each in reports if each.fate.endswith("published")):
                    error.args = (f"{error} The rows are in {done} already; a retry will not double them.",)
                raise
            reports[place] = replace(report, fate="published")
            note(tuple(reports))
