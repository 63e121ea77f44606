"""What is checked as a flow is built, before any data is opened."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from workbench.audit.checks import CHECKS, Check
from workbench.audit.labels import COUNT_ERROR, AuditPoint, distinct_labels, split_period
from workbench.audit.statistics import STATISTICS, Statistic
from workbench.audit.statistics.extremes import Extreme
from workbench.calls import require_type, spread
from workbench.engine.queries import parse_select, plain_name
from workbench.errors import WorkbenchError, listing, unknown
from workbench.flows.parts import Rule, SqlStep, TargetObject
from workbench.flows.plan import FlowObject, Plan
from workbench.flows.variables import used_by
from workbench.rules import FUNCTIONS, RuleError, check

Names = str | Sequence[str]
_LONGEST_NAME = 200
_FIXED = ("datastore", "schema", "name", "table", "sheet")


def as_names(given: Names | None) -> tuple[str, ...]:
    if given is None:
        return ()
    names = spread([given])
    if not all(isinstance(name, str) for name in names):
        raise WorkbenchError(f"Expected a name or a list of names, not {given!r}.")
    return tuple(dict.fromkeys(map(str, names)))


def check_name(name: object, kind: str) -> None:
    if not (isinstance(name, str) and name.strip() and name.isprintable()) or name[0] == "_":
        raise WorkbenchError(
            f"{name!r} cannot name {kind}s. Use one line of text that does not start with _."
        )
    if len(name) > _LONGEST_NAME:
        raise WorkbenchError(f"The names of {kind}s have at most {_LONGEST_NAME} characters.")


def check_new_object(flow: Plan, added: FlowObject) -> None:
    check_name(added.name, "object")
    used_by(added)  # Refuses a path whose variable has no braces.
    target = added.target if isinstance(added, TargetObject) else None
    if any("$G_" in str(getattr(target, name, "")).upper().replace("{", "") for name in _FIXED):
        raise WorkbenchError(
            f"The table or sheet of {added.name} takes no variables. Build its name in Python."
        )
    for other in flow.flattened.objects:
        if other.name.casefold() == added.name.casefold():
            raise WorkbenchError(
                f"The flow {flow.name} already has an object {other.name}. Choose another name."
            )


def inputs_named(flow: Plan, given: Names | None, reader: str) -> tuple[str, ...]:
    """With none given, the source or step that was added last."""
    readable = {
        each.name.casefold(): each.name for each in flow.objects if not isinstance(each, TargetObject)
    }
    if given is None:
        if not readable:
            raise WorkbenchError(f"{reader} has nothing to read. Add a source first.")
        given = readable.get(flow.newest.casefold()) or list(readable.values())[-1]
    names = as_names(given)
    for name in names:
        if name.casefold() not in readable:
            raise WorkbenchError(f"{reader}: {unknown('source or step', name, readable.values())}")
    return tuple(readable[name.casefold()] for name in names)


def sql_step(flow: Plan, name: str, query: str, drops: str | None) -> SqlStep:
    try:
        select = parse_select(str(query))
        inputs = tuple(dict.fromkeys(inputs_named(flow, select.tables, f"Step {name}")))
    except WorkbenchError as error:
        problem = f"Step {name}: {str(error).removeprefix(f'Step {name}: ')}"
        raise WorkbenchError(problem + _quoting_advice(flow, str(query))) from None
    for variable in select.variables:
        if not variable.upper().startswith("$G_"):
            raise WorkbenchError(f"Step {name}: {variable} is no variable. Their names start with $G_.")
    for text in select.texts:
        if re.fullmatch(r"(?i)\$\{?G_\w+\}?", text):
            raise WorkbenchError(f"Step {name}: '{text}' is plain text. Write the variable without quotes.")
    check_drops(name, drops)
    return SqlStep(name, inputs, query, drops)


def _quoting_advice(flow: Plan, query: str) -> str:
    for each in flow.objects:
        bare = re.search(rf"(?i)(\bfrom|\bjoin|,)\s+{re.escape(each.name)}(?!\w)", query)
        if bare and plain_name(each.name) != each.name:
            return f" SQL needs the name {each.name} in double quotes: {plain_name(each.name)}."
    return ""


def check_drops(step: str, drops: str | None) -> None:
    require_type(f"drops= of {step}", drops, str | None)
    try:
        parse_select(f"select ({drops or 'false'}\n)")
    except WorkbenchError as error:
        raise WorkbenchError(f"drops= of {step} must be a condition, as in amount = 0. {error}") from None


def checked_statistics(given: Iterable[object]) -> list[Statistic]:
    statistics = spread(given)
    for each in statistics:
        if not isinstance(each, Statistic):
            choices = listing(f"wb.{name}(…)" for name in STATISTICS)
            raise WorkbenchError(f"{each!r} is not a statistic. {choices}")
    return statistics


def checked_checks(given: Iterable[object]) -> list[Check]:
    if not (checks := spread(given)):
        raise WorkbenchError('Give at least one check, as in .check("ORDERS", checks.NotNull("id")).')
    for each in checks:
        if not isinstance(each, Check):
            raise WorkbenchError(
                f"{each!r} is not a check. {listing(f'checks.{name}(…)' for name in CHECKS)}"
            )
    return checks


def check_fit(flow: Plan, name: str, statistics: Iterable[Statistic]) -> None:
    """They read only objects that the flow has, and set no rows aside that are written already."""
    for each in statistics:
        for other in each.other_objects:
            flow.object(other)
        if (
            isinstance(each, Check)
            and each.overflow
            and isinstance(target := flow.object(name), TargetObject)
        ):
            raise WorkbenchError(f"A target cannot set rows aside. Put that check on {target.inputs[0]}.")


def check_function_name(name: str) -> None:
    if not str(name).isidentifier() or name.lower() in FUNCTIONS:
        raise WorkbenchError(
            f"{name} cannot name a function: it must be one word, and not a built-in's name."
        )


def check_rule(rule: Rule) -> None:
    if not isinstance(rule.text, str):
        raise WorkbenchError('A rule is text, as in "$Count_ORDERS = $Count_DW".')
    require_type("A rule's name=", rule.name, str)
    require_type("raise_exception=", rule.raises, bool | None)
    require_type("each_group=", rule.each_group, bool)
    check(rule.expression, rule.expression.labels, rule.expression.functions)


def check_labels(flow: Plan) -> None:
    """No two labels share a name, and no label or PIVOT shows a sensitive column or an alias of one.

    What else is made from a sensitive column is known only once the steps have run.
    """
    distinct_labels(flow.flattened.points)
    sensitive = {name.strip().casefold() for name in flow.flattened.sensitive_columns}
    for step in flow.flattened.objects if sensitive else ():
        for names in step.select.aliases.items() if isinstance(step, SqlStep) else ():
            sensitive.update(names if sensitive.intersection(names) else ())
        if isinstance(step, SqlStep) and (shown := sensitive & step.select.pivoted_columns):
            raise WorkbenchError(
                f"{min(shown)} is sensitive, and the PIVOT in {step.name} would store its values as names."
            )
    for point in flow.flattened.points:
        for column in shown_columns(point):
            if column.strip().casefold() in sensitive:
                raise WorkbenchError(f"{column} is sensitive, and Min, Max or by= would store its values.")


def shown_columns(point: AuditPoint) -> list[str]:
    """Those of which its labels hold values, and not only totals."""
    extremes = [each.column for each in point.statistics if isinstance(each, Extreme)]
    return extremes + [split_period(by)[0] for by in point.by]


class RuleChecker:
    """Holds rules against a flow's labels and functions."""

    def __init__(self, flow: Plan) -> None:
        flat = flow.flattened
        self._functions = list(flat.functions)
        self._names = [name for label in flow.labels for name in label.names]
        by = {point.object: tuple(map(str.casefold, point.by)) for point in flat.points}
        self._groups = {
            name.casefold(): () if label.function == COUNT_ERROR else by[label.object]
            for label in flow.labels
            for name in label.names
        }

    def by_group(self, rule: Rule) -> bool:
        """Whether the rule is checked in each group. Raises RuleError if it cannot be checked at all."""
        known = all(name.casefold() in self._groups for name in rule.expression.labels)
        check(rule.expression, rule.expression.labels if known else self._names, self._functions)
        depths = {name: len(self._groups[name.casefold()]) for name in rule.expression.labels}
        if rule.each_group and len(set(depths.values())) > 1:
            finer, coarser = max(depths, key=depths.__getitem__), min(depths, key=depths.__getitem__)
            raise RuleError(
                f"{finer} and {coarser} are not taken by the same groups. "
                "Give both the same by=, or compare their totals with each_group=False.",
                max(rule.text.find(coarser), 0),
                len(coarser),
            )
        orders = {self._groups[name.casefold()] for name in rule.expression.labels}
        if rule.each_group and len(orders) > len(set(map(frozenset, orders))):
            raise RuleError("The labels' by= list the same columns in another order. Use one order.", 0, 0)
        return rule.each_group and any(depths.values())
