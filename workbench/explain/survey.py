"""With no rule written: finds the steps that lose or multiply the rows of the table that drives them."""

import logging
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace
from sqlglot import exp

from workbench.audit.findings import Cause
from workbench.errors import WorkbenchError, counted
from workbench.explain.diff.column_pairs import folded
from workbench.explain.diff.words import listed
from workbench.explain.lineage.clauses import WRITTEN, is_aggregate, sources
from workbench.explain.lineage.graph import Lineage
from workbench.explain.suggest import balances_between
from workbench.explain.suggested_rules import Suggestions
from workbench.explain.trace.context import Context
from workbench.explain.trace.measures import Measures
from workbench.explain.trace.route_trace import traced
from workbench.explain.trace.routes import Route
from workbench.flows.evidence import Evidence
from workbench.flows.flow import Flow

_MOST_FETCHED = 2_000_000

log = logging.getLogger("workbench")


class StepCount(msgspec.Struct, frozen=True):
    """One step beside the objects whose rows it carries on."""

    step: str
    drivers: tuple[str, ...] = ()
    rows_in: int | None = None
    rows_out: int | None = None
    causes: tuple[Cause, ...] = ()
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        counts = f"{counted(self.rows_out or 0, 'row')} from {self.rows_in or 0:,} in {listed(self.drivers)}"
        head = f"{self.step}: {counts}" if self.drivers else self.step
        return "\n  ".join([head, *(cause.text for cause in self.causes), *self.notes])


class Survey:
    def __init__(self, evidence: Evidence, flow: Flow) -> None:
        self._lineage, self._flow = Lineage(evidence), flow
        names = flow.dbt.selected if flow.dbt else [each.name for each in flow.objects]
        with evidence.session.keeping_files_open():
            self.steps = [self._counted(name) for name in names if self._lineage.objects[name].inputs]

    def __repr__(self) -> str:
        found = [str(each) for each in self.steps if each.causes or each.notes]
        return "\n".join(found) or "No step loses or multiplies the rows of the table that drives it."

    def balances(self) -> Suggestions:
        """The counts and sums that hold between each step and what drives it, as rules to accept."""
        ends = [(each.drivers, (each.step,)) for each in self.steps if each.drivers and not each.causes]
        return balances_between(self._lineage, self._flow, ends)

    def _counted(self, name: str) -> StepCount:
        try:
            return self._traced(name)
        except WorkbenchError as error:
            log.debug("Could not survey %s", name, exc_info=True)
            # With a sensitive column about, the message might quote one of its values.
            why = "" if self._flow.sensitive_columns else f": {str(error).rstrip('.')}"
            return StepCount(name, notes=(f"It could not be read{why}.",))

    def _traced(self, name: str) -> StepCount:
        lineage, inputs = self._lineage, self._lineage.objects[name].inputs
        step_sql = lineage.step_sql(name)
        found = (
            list(_driving(step_sql.tree, {folded(each): each for each in inputs}))
            if step_sql
            else [(inputs[0], False)]
        )
        drivers = lineage.in_order({each for each, _ in found})
        if not drivers or (not step_sql and len(inputs) > 1):
            why = lineage.why_not_followed(name) or "has no plain FROM"
            return StepCount(name, notes=(f"It {why}, so it is not known which table drives it.",))
        count = StepCount(name, drivers, sum(map(lineage.count, drivers)), lineage.count(name))
        groups, joins = any(each for _, each in found), step_sql and step_sql.tree.find(exp.Join)
        if count.rows_in == count.rows_out and not joins:
            return count
        if any(lineage.evidence.remote(each) and lineage.count(each) > _MOST_FETCHED for each in inputs):
            is_unexpected = count.rows_in != count.rows_out and not groups
            return replace(count, notes=("Its inputs are too long to fetch for the reason.",) * is_unexpected)
        route = Route(drivers, (name,), [dict.fromkeys((*drivers, name))], {0}, functions={"Count"})
        context = Context(lineage, Measures(lineage), route, [])
        causes = [each.finding.cause for each in traced(context)]
        causes = [each for each in causes if each.kind != "grouped" and each.reason != "subtotals"]
        return replace(count, causes=tuple(causes), notes=tuple(dict.fromkeys(context.notes)))


def _driving(node: exp.Expr, inputs: Mapping[str, str], groups: bool = False) -> Iterator[tuple[str, bool]]:
    """The first table of each FROM, through CTEs and unions, and whether its rows are grouped on the way."""
    if isinstance(node, exp.SetOperation):
        for arm in (node.this, node.expression) if isinstance(node, exp.Union) else (node.this,):
            yield from _driving(arm, inputs, groups)
    elif isinstance(node, exp.Select):
        last = [x.this for x in node.args.get("joins") or () if x.side == "RIGHT"][-1:]
        for first in last or sources(node)[:1]:
            yield from _driving(first, inputs, groups or is_aggregate(node))
    elif isinstance(node, exp.Subquery | exp.Pivot):
        yield from _driving(node.this, inputs, groups or isinstance(node, exp.Pivot))
    elif isinstance(node, exp.Table):
        if WRITTEN not in node.meta and (cte := _cte_named(node)):
            yield from _driving(cte.this, inputs, groups)
        elif folded(node.name) in inputs:
            yield inputs[folded(node.name)], groups


def _cte_named(table: exp.Table) -> exp.CTE | None:
    """The nearest of that name that is written before the query which reads it."""
    node: exp.Expr = table
    while node.parent:
        is_cte, clause = isinstance(node, exp.CTE), node.parent.args.get("with_")
        visible: Sequence[exp.CTE] = (
            node.parent.expressions[: node.index]
            if is_cte
            else clause.expressions
            if clause and clause is not node
            else ()
        )
        if found := [cte for cte in visible if folded(cte.alias) == folded(table.name)]:
            return found[-1]
        node = node.parent
    return None
