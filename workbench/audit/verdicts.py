"""A rule's result, over the totals or in each group."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import get_args

import msgspec
from msgspec.structs import replace

from workbench.audit.currencies import currency_clash
from workbench.audit.exact import Exact
from workbench.audit.findings import Sample
from workbench.audit.points import Figure, Group, Measurement
from workbench.rules import Expression, Outcome, Result, Scope, Value, evaluate, format_value, signed_terms
from workbench.rules.scope import BASELINE_RUNS

Baseline = Callable[[Measurement], Sequence[tuple[datetime, Measurement]]]
"""The same label in earlier good runs, newest first."""

GROUPED_BASELINE_RUNS = 100
_BEST_FIRST = get_args(Result)
_GROUPS_KEPT = 100


class Comparison(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a rule came out, over the totals or in one group."""

    result: Result
    operator: str | None = None
    sides: tuple[Exact, Exact, Exact] = (Exact(), Exact(), Exact())
    reason: str = ""
    values: dict[str, Exact] = msgspec.field(default_factory=dict)
    group: str = ""
    """Such as "region North"."""

    @property
    def fails(self) -> bool:
        return self.result in ("Failed", "Not checked")

    def __str__(self) -> str:
        left, right, gap = (side.value for side in self.sides)
        parts = [self.reason.rstrip(".")] if self.reason else []
        if self.operator and self.result in ("Passed", "Failed"):
            against = "" if right is None else f" against {format_value(right)}"
            parts.insert(0, format_value(left) + against + (f", a gap of {format_value(gap)}" if gap else ""))
        return (f"{self.group}: " if self.group else "") + ". ".join(parts)


class CheckResult(msgspec.Struct, frozen=True, omit_defaults=True):
    object: str
    kind: str
    """Such as NotNull."""
    dimension: str
    rows: int | None = None
    failing: int | None = None
    """None if they could not be counted."""
    sample: Sample | None = None
    """Of the failing rows."""

    @property
    def failing_rows(self) -> int:
        """A stale table is one fault, for which its newest rows are kept."""
        return self.sample.kept if self.sample and self.kind == "Fresh" else self.failing or 0


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True):
    rule: str
    deciding: Comparison
    """For a rule checked in each group, that of the first group with the worst result."""
    name: str = ""
    groups_checked: int = 0
    groups_failed: int = 0
    failed_groups: tuple[Comparison, ...] = ()
    """The first hundred."""
    failing_since: int | None = None
    """The run in which it began to fail, if that was an earlier one."""
    check: CheckResult | None = None
    further_groups: tuple[str, ...] = ()
    """The names of the other failed groups."""

    def in_groups(self, checked: int, failed: Sequence[Comparison]) -> "Verdict":
        return replace(
            self,
            groups_checked=checked,
            groups_failed=len(failed),
            failed_groups=tuple(failed[:_GROUPS_KEPT]),
            further_groups=tuple(each.group for each in failed[_GROUPS_KEPT:]),
        )

    @property
    def failed_names(self) -> set[str]:
        return {*(each.group for each in self.failed_groups), *self.further_groups}

    @property
    def title(self) -> str:
        return self.name or " ".join(self.rule.split())

    @property
    def result(self) -> Result:
        return self.deciding.result

    @property
    def fails(self) -> bool:
        return self.deciding.fails

    @property
    def left(self) -> Value:
        return self.deciding.sides[0].value

    @property
    def right(self) -> Value:
        return self.deciding.sides[1].value

    @property
    def gap(self) -> Value:
        return self.deciding.sides[2].value

    @property
    def labels(self) -> dict[str, Value]:
        return {name: exact.value for name, exact in self.deciding.values.items()}

    @property
    def detail(self) -> str:
        """Such as "6 against 5, a gap of 1"."""
        if self.groups_failed:
            return f"in {self.groups_failed:,} of {self.groups_checked:,} groups; {self.deciding}"
        if self.groups_checked and self.result == "Passed" and not self.check:
            return f"in each of {self.groups_checked:,} groups"
        return str(self.deciding)

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {format_value(value)}" for name, value in self.labels.items())
        line = f"{self.result}: {self.title}" + (f" ({self.detail})" if self.detail else "")
        return f"{line}. {values}" if self.fails and values else line


class Judge:
    """`scope` brings the variables, the functions and sql(); the labels are added here."""

    def __init__(self, measurements: Sequence[Measurement], scope: Scope, baseline: Baseline) -> None:
        self._named = {name.casefold(): each for each in measurements for name in each.names}
        self._measurements, self._scope = measurements, scope
        self._earlier = cache(lambda name: baseline(self._named[name.casefold()]))
        self._earlier_groups = cache(
            lambda name: [
                (time, each.absent, dict(each.groups)) for time, each in self._earlier(name) if each.by
            ]
        )

    def verdict(self, expression: Expression, name: str = "", each_group: bool = False) -> Verdict:
        used = {written: self._named[written.casefold()] for written in expression.labels}
        if reason := self._unlike_rows(expression):
            comparison = self._comparison(evaluate(expression, self._totals), self._totals)
            if comparison.result == "Passed":
                return Verdict(expression.text, replace(comparison, result="Failed", reason=reason), name)
        if clash := currency_clash(expression, used):
            return Verdict(expression.text, Comparison("Not checked", reason=clash), name)
        groups = self._groups(expression, used.values()) if each_group else []
        if not groups or any(measurement.invalid for measurement in used.values()):
            outcome = evaluate(expression, self._totals)
            return Verdict(expression.text, self._comparison(outcome, self._totals), name)
        others = list(self._not_passing(expression, used, groups))
        deciding = max(others, key=lambda each: _BEST_FIRST.index(each.result), default=Comparison("Passed"))
        failed = [each for each in others if each.fails]
        return Verdict(expression.text, deciding, name).in_groups(len(groups), failed)

    def _unlike_rows(self, expression: Expression) -> str:
        """The same values under other names, as amount_eur and amount_usd, have the same checksum."""
        for balance in signed_terms(expression):
            labels = [self._named[term[0].casefold()] for term in (*balance.left, *balance.right)]
            rows = [each for each in labels if each.covers]
            for other in rows[1:]:
                if other.covers != rows[0].covers and other.value == rows[0].value:
                    return f"{rows[0].object} and {other.object} do not have the same columns"
        return ""

    def _groups(self, expression: Expression, used: Iterable[Measurement]) -> list[Group]:
        """Those of any of its labels, and those that are only in the earlier runs that it reads."""
        groups = [group for measurement in used for group, _ in measurement.groups]
        for written in expression.history_labels:
            # With no figure for a missing group, as for Max, each further run would fail for it again.
            runs = 1 if self._named[written.casefold()].absent.unknown else expression.runs_read(written)
            for _, _, table in self._earlier_groups(written)[:runs]:
                groups += table
        return list(dict.fromkeys(groups))

    def _not_passing(
        self, expression: Expression, used: Mapping[str, Measurement], groups: Iterable[Group]
    ) -> Iterator[Comparison]:
        by = next(iter(used.values())).by
        tables = {written: dict(measurement.groups) for written, measurement in used.items()}
        for group in groups:
            figures = {written: tables[written].get(group, each.absent) for written, each in used.items()}
            scope = self._in_group(figures, group)
            outcome = evaluate(expression, scope)
            if outcome.result != "Passed":
                yield self._comparison(outcome, scope, group_name(by, group))

    def _comparison(self, outcome: Outcome, scope: Scope, group: str = "") -> Comparison:
        # Two checksums are the same or not; how far apart they are says nothing.
        hashed = any(self._named[name.casefold()].function in ("Checksum", "Rows") for name in outcome.labels)
        return Comparison(
            outcome.result,
            outcome.operator,
            (Exact.of(outcome.left), Exact.of(outcome.right), Exact.of(None if hashed else outcome.gap)),
            outcome.reason,
            {name: Exact.of(scope.labels.get(name)) for name in outcome.labels},  # type: ignore[arg-type]
            group,
        )

    @cached_property
    def _totals(self) -> Scope:
        def earlier(name: str) -> list[tuple[datetime, Figure]]:
            return [(time, each.total) for time, each in self._earlier(name)]

        figures = {name: each.total for each in self._measurements for name in each.names}
        return self._with(figures, earlier, BASELINE_RUNS)

    def _in_group(self, figures: Mapping[str, Figure], group: Group) -> Scope:
        def earlier(name: str) -> list[tuple[datetime, Figure]]:
            return [(time, table.get(group, absent)) for time, absent, table in self._earlier_groups(name)]

        return self._with(figures, earlier, GROUPED_BASELINE_RUNS)

    def _with(
        self,
        figures: Mapping[str, Figure],
        earlier: Callable[[str], list[tuple[datetime, Figure]]],
        runs: int,
    ) -> Scope:
        return replace(
            self._scope,
            labels={name: each.exact.unrounded for name, each in figures.items() if not each.unknown},
            unknown={name: each.unknown for name, each in figures.items() if each.unknown},
            history=lambda name: [
                (time, each.exact.unrounded) for time, each in earlier(name) if not each.unknown
            ],
            runs_kept=runs,
        )


def group_name(by: Sequence[str], group: Group) -> str:
    return ", ".join(
        f"{column} {'NULL' if value is None else value or repr(value)}"
        for column, value in zip(by, group, strict=False)
    )
