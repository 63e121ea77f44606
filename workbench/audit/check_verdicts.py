"""A check's verdict, from its count of failing rows: over the totals, or in each group."""

from workbench.audit.checks import Check, Columns
from workbench.audit.labels import Label
from workbench.audit.points import Figure, Measurement
from workbench.audit.verdicts import CheckResult, Comparison, Verdict, group_name
from workbench.errors import counted


def rule_text(label: Label, check: Check) -> str:
    """It tells the check from all others in the flow's history."""
    return f"{label.names[-1]} <= {check.allow}" if check.allow else f"{label.names[-1]} = 0"


def check_verdict(label: Label, check: Check, measurement: Measurement) -> Verdict:
    total, failing = measurement.total, measurement.value
    result = CheckResult(
        label.object,
        check.function,
        check.dimension or check.default_dimension,
        total.rows,
        failing if isinstance(failing, int) else None,
    )
    overall = _comparison(check, total)
    groups = () if isinstance(check, Columns) or total.unknown else measurement.groups
    if not groups:
        return Verdict(rule_text(label, check), overall, label.title, check=result)
    compared = [_comparison(check, figure, group_name(measurement.by, group)) for group, figure in groups]
    bad = sorted((each for each in compared if each.result != "Passed"), key=lambda each: not each.fails)
    failed = [each for each in bad if each.result == bad[0].result]
    if not check.judges_rows:
        result = CheckResult(result.object, result.kind, result.dimension, len(groups), len(failed))
    elif not failed:
        overall = Comparison("Passed", reason=_count(check, total))
    verdict = Verdict(rule_text(label, check), failed[0] if failed else overall, label.title, check=result)
    return verdict.in_groups(len(groups), failed)


def _comparison(check: Check, figure: Figure, group: str = "") -> Comparison:
    failing = figure.exact.value
    if figure.unknown or not isinstance(failing, int):
        return Comparison("Not checked", reason=figure.unknown, group=group)
    allowed = check.allowed(figure.rows or 0)
    reason = _count(check, figure) + (f", {allowed:,} allowed" if failing and check.allow else "")
    if failing > allowed and not check.warn:
        return Comparison("Failed", reason=reason, group=group)
    warns = failing > allowed or (failing and check.overflow)
    return Comparison("Warning" if warns else "Passed", reason=reason, group=group)


def _count(check: Check, figure: Figure) -> str:
    failing, rows = figure.exact.value, counted(figure.rows or 0, "row")
    if not check.judges_rows:
        return figure.note
    if not failing:
        return rows if figure.rows else "no rows to check"
    return f"{failing:,} of {rows} {'set aside' if check.overflow else 'fails' if failing == 1 else 'fail'}"
