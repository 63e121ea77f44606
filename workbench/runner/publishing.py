"""Publishes staged targets, so that after a kill history can tell, and a retry never appends twice."""

import hashlib
from collections.abc import Callable, Sequence

import duckdb
from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.explain.twins import BOTH, Twin, hash_of
from workbench.flows.parts import SourceObject, TargetObject
from workbench.flows.writing import connector_options
from workbench.history.run import Fate, ObjectReport, Run
from workbench.runner.execution import Execution


def planned(run: Run, execution: Execution, broken: Sequence[Run]) -> Run:
    """Each target with its receipt. `broken` are the runs whose appends this one may be a retry of."""
    reports = []
    for report in run.objects:
        each = execution.objects[report.name]
        if isinstance(each, TargetObject):
            if each.name in execution.skipped:
                reports.append(replace(report, fate="already published"))
                continue
            report = replace(
                report,
                fate="publishing",
                receipt=execution.staged[each.name].receipt,
                destination=connector_options(each.target),
                fingerprint=_fingerprint(run, execution, each.name) if each.target.appends else "",
            )
            if report.fingerprint and _appended_before(report, broken):
                report = replace(report, fate="already published")
        reports.append(report)
    return replace(run, objects=tuple(reports))


def publish(run: Run, execution: Execution, note: Callable[[Run], None]) -> None:
    """`note` is given the run anew after each target."""
    for report in run.objects:
        if report.fate == "already published" and report.name in execution.staged:
            execution.staged[report.name].withdraw()
    for place, report in enumerate(run.objects):
        if report.fate == "publishing":
            execution.progress.say(f"Publishing {report.name}")
            execution.staged[report.name].publish()
            fate: Fate = "published"
            run = replace(
                run, objects=(*run.objects[:place], replace(report, fate=fate), *run.objects[place + 1 :])
            )
            note(run)


def skip_if_appended(run: Run, execution: Execution, name: str, broken: Sequence[Run]) -> None:
    """Staged again, the rows could clash with their own keys. The run that appended them has their labels."""
    each = execution.objects[name]
    if not (broken and isinstance(each, TargetObject) and each.target.appends):
        return
    fingerprint = _fingerprint(run, execution, name)
    report = ObjectReport(name, "target", description=each.describe(), fingerprint=fingerprint)
    if (earlier := _appended_before(report, broken)) is None:
        return
    labels = [label for label in earlier.measurements if label.object == name]
    wanted = [label for label in execution.flow.labels if label.object == name]
    same_point = earlier.definition.get("audit", {}).get(name) == run.definition.get("audit", {}).get(name)
    if same_point and [label.names for label in labels] == [label.names for label in wanted]:
        execution.skipped.add(name)
        execution.measurements[name] = labels


def _appended_before(report: ObjectReport, broken: Sequence[Run]) -> Run | None:
    engine, _, rows = report.fingerprint.partition(" ")
    for run in broken:
        for earlier in run.objects:
            if earlier.description != report.description or earlier.fate not in ("published", "unknown"):
                continue
            earlier_engine, _, earlier_rows = earlier.fingerprint.partition(" ")
            if earlier_rows == rows and earlier.fate == "published":
                return run
            if earlier_rows == rows or earlier_engine not in ("", engine):
                raise WorkbenchError(
                    f"Run {run.id} broke, and may have appended these rows to {report.name}. "
                    "Look at the target; if they are missing, run with append_again=True or --append-again."
                )
    return None


def _fingerprint(run: Run, execution: Execution, name: str) -> str:
    """Of the sources and not of the target's rows, which may hold now(). hash() holds for one DuckDB only."""
    upstream, facts = [name], [repr(sorted(run.variables.items()))]
    for current in upstream:
        each = execution.objects[current]
        upstream += [feed for feed in each.inputs if feed not in upstream]
        facts.append("" if isinstance(each, SourceObject) else each.describe())
        if not each.inputs:
            relation = execution.relation(current)
            row = hash_of(Twin(column, column).hashed(BOTH[0]) for column in execution.columns(current))
            query = f"select count(*), sum({row}) from {relation}"
            facts.append(repr(execution.session.rows(query)))
    return f"{duckdb.__version__} {hashlib.sha256(repr(facts).encode()).hexdigest()}"
