"""From a flow's rules and a run's labels to verdicts and a status."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache

from workbench.audit.check_verdicts import check_verdict
from workbench.audit.points import Measurement
from workbench.audit.verdicts import Baseline, Judge, Verdict
from workbench.flows.flow import Flow
from workbench.flows.validate import RuleChecker
from workbench.history.days import Load, noon_of
from workbench.history.records import Records
from workbench.history.run import Status
from workbench.rules import Scope, Statement
from workbench.runner.variables import Variables
from workbench.store.run_days import other_variables


class Rulebook:
    """Building it checks the rules against the flow's labels, and imports the rules' own functions."""

    def __init__(self, flow: Flow, variables: Variables) -> None:
        self._flow, self._variables = flow.flattened, variables
        checker = RuleChecker(flow)
        self._rules = [(rule, checker.by_group(rule)) for rule in self._flow.rules]
        self._functions = {name: code.resolve(flow.folder) for name, code in self._flow.functions.items()}

    def verdicts(
        self,
        measurements: Sequence[Measurement],
        records: Records,
        now: datetime,
        sql: Callable[[str, Statement], object] | None,
    ) -> tuple[Verdict, ...]:
        day = self._variables.day
        scope = Scope(
            variables=self._variables.values,
            functions=self._functions,
            sql=sql,
            now=now.astimezone(),
            day=noon_of(day) if day else None,
        )
        judge = Judge(measurements, scope, baseline_of(self._flow, records, self._variables, now))
        of_rules = [judge.verdict(rule.expression, rule.name, by_group) for rule, by_group in self._rules]
        named = {each.name: each for each in measurements}
        checks = self._flow.check_labels
        return (*of_rules, *(check_verdict(label, check, named[label.name]) for label, check in checks))

    def raises(self, verdicts: Sequence[Verdict]) -> bool:
        return any(
            verdict.fails and (self._flow.raises if rule.raises is None else rule.raises)
            for rule, verdict in zip(self._flow.every_rule, verdicts, strict=True)
        )


def baseline_of(flow: Flow, records: Records, variables: Variables, now: datetime) -> Baseline:
    def load() -> Load:
        return Load(now, variables.day, other_variables(variables.as_text()))

    earlier = cache(lambda: records.earlier_runs(flow.name, load()))
    return lambda label: records.baseline(earlier(), label, flow.former_labels.get(label.names[-1], ()))


def status_of(measurements: Sequence[Measurement], verdicts: Sequence[Verdict]) -> Status:
    if any(verdict.fails for verdict in verdicts):
        return "Failed"
    if verdicts and all(verdict.result in ("Passed", "Warning") for verdict in verdicts):
        return "Passed"
    return "Information Collected" if measurements or verdicts else "Not Audited"
