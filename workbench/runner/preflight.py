"""Checks that stop a run whatever its rules say, most of them before any rows are read."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from workbench.audit.checks import Check
from workbench.audit.dialects.duckdb import DIALECT
from workbench.audit.labels import AuditPoint
from workbench.audit.points import PointQuery, columns_used
from workbench.audit.rows import Rows
from workbench.engine.quoting import identifier
from workbench.engine.session import QueryError
from workbench.engine.types import Column, find_column
from workbench.errors import WorkbenchError
from workbench.flows.parts import PythonStep, SourceObject, SqlStep, TargetObject
from workbench.runner.destinations import check_destinations
from workbench.runner.execution import Execution


def preflight(execution: Execution, audited: bool) -> None:
    """What a Python step gives, and the types in a text file, are known only later and are checked then."""
    check_destinations(execution)
    shapes: dict[str, Sequence[Column]] = {}
    guessed: set[str] = set()
    measured = {point.object for point in execution.flow.points if point.statistics}
    for name, each in execution.objects.items():
        if isinstance(each, SourceObject) and each.model and name not in measured:
            continue  # Most of a dbt project is opened only if an explanation leads there.
        if isinstance(each, SourceObject) and (reading := execution.reading(name)):
            shapes[name] = reading.columns()
            if not reading.types_known:
                guessed.add(name)
        elif isinstance(each, PythonStep):
            each.code.resolve(execution.context.folder)
        elif all(feed in shapes for feed in each.inputs):
            if guessed.intersection(each.inputs):
                guessed.add(name)
            if isinstance(each, SqlStep) and (columns := _bind(execution, each, shapes, name in guessed)):
                shapes[name] = columns
    if audited:
        _check_sheets(execution)
    for point in execution.flow.points if audited else ():
        owner = execution.objects.get(point.object)
        feed = owner.inputs[0] if isinstance(owner, TargetObject) else point.object
        if feed in shapes:
            columns_used(point, shapes[feed])
            if feed == point.object and feed not in guessed and _has_declared_types(execution, feed):
                plain = tuple(
                    each for each in point.statistics if not (each.where or isinstance(each, Check))
                )
                PointQuery(AuditPoint(feed, plain, by=point.by), Rows(feed, "", shapes[feed], DIALECT))


def _check_sheets(execution: Execution) -> None:
    """A rule that two workbooks hold the same rows must not pass on their first sheets alone."""
    whole = {
        name.casefold(): label.object
        for label in execution.flow.labels
        for name in label.names
        if label.function == "Rows" and isinstance(execution.objects.get(label.object), SourceObject)
    }
    for rule in execution.flow.rules if whole else ():
        names = {whole[each.casefold()] for each in rule.expression.labels if each.casefold() in whole}
        readings = (execution.reading(name) for name in sorted(names))
        for pair in combinations((each for each in readings if each and each.workbooks), 2):
            from workbench.explain.compare import refuse_unread_sheets

            refuse_unread_sheets(*pair)


def check_sensitive(execution: Execution, taken: Mapping[str, Execution] | None = None) -> None:
    """A misspelt name would mask nothing. For when every step has run, here or where it was `taken`."""
    if wanted := execution.flow.sensitive_columns:
        shapes = ((taken or {}).get(name, execution).headings(name) for name in execution.objects)
        columns = list({column.name: column for shape in shapes for column in shape}.values())
        for name in wanted:
            find_column(columns, name, "any object, to be masked as sensitive")


def check_labels_shown(execution: Execution, points: Sequence[AuditPoint]) -> None:
    """No label may store what a step has made of a sensitive column."""
    if execution.flow.sensitive_columns:
        from workbench.explain.lineage.graph import Lineage
        from workbench.explain.lineage.sensitive_columns import check_shown

        lineage = Lineage(execution)
        for point in points:
            check_shown(lineage, point)


def refuse_all_rejected(execution: Execution) -> None:
    """Error rows count in no label but their own, so 0 = 0 would pass, and a target would be emptied."""
    for name, account in list(execution.accounts.items()):
        each = execution.objects[name]
        adds = isinstance(each, TargetObject) and vars(each.target).get("mode") in ("append", "upsert")
        if account.rejected and not adds and not execution.count(name):
            failure = f"Every row of {name} was rejected, so nothing was loaded. See {account.overflow}."
            raise WorkbenchError(failure)


def _has_declared_types(execution: Execution, name: str) -> bool:
    """A frame's or a sheet's empty column passes for text until it is seen to be empty."""
    each = execution.objects[name]
    if isinstance(each, SourceObject):
        reading = execution.reading(name)
        return bool(reading and reading.types_declared)
    return all(_has_declared_types(execution, feed) for feed in each.inputs)


def _bind(
    execution: Execution, step: SqlStep, shapes: dict[str, Sequence[Column]], guessed: bool
) -> Sequence[Column] | None:
    def empty(name: str) -> str:
        blanks = ", ".join(f"null::{column.type} as {identifier(column.name)}" for column in shapes[name])
        return f"{identifier(name)} as (select {blanks})"

    given = f"with {', '.join(map(empty, step.inputs))}" if step.inputs else ""
    try:
        return execution.session.columns(f"({given} select * from ({execution.bound(step.sql)}))")
    except QueryError as error:
        missing = "not found" in str(error) or "does not have a column" in str(error)
        if missing or not (guessed or "VARCHAR" in str(error)):
            raise WorkbenchError(f"Step {step.name} failed: {error}") from None
        return None
