"""The methods that build and change a flow. Each checks its part and returns a new plan."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from workbench.audit.checks import Check
from workbench.audit.statistics import Checksum, Count, Statistic
from workbench.calls import require_type
from workbench.connectors.inputs import as_source, as_target
from workbench.errors import WorkbenchError
from workbench.flows import edit, embed, validate
from workbench.flows.actions import Action, checked_actions
from workbench.flows.code import Code
from workbench.flows.defaults import Default, full_name
from workbench.flows.parts import PythonStep, Rule, SourceObject, SqlStep, TargetObject
from workbench.flows.plan import FlowObject, Plan
from workbench.flows.validate import Names, as_names

_MOST_HOURS = 100_000
_SECTION = {"source": 0, "sql": 1, "python": 1, "flow": 1, "target": 2}


@dataclass(frozen=True, repr=False)
class Builder(Plan):
    def __post_init__(self) -> None:
        validate.check_name(self.name, "flow")
        vars(self).update(folder=Path(self.folder).resolve())

    def __repr__(self) -> str:
        return f"<Flow {self.name}: {', '.join(each.name for each in self.objects)}; {len(self.rules)} rules>"

    def source(self, name: str, data: Any) -> Self:
        """`data` is a path or glob, a File, a Table, a Query, or a pandas, Polars, Arrow or Spark frame."""
        return self._adding(SourceObject(name, (), as_source(data)))

    def sql(self, name: str, query: str, *, drops: str | None = None) -> Self:
        """A SELECT over earlier objects. `drops` is a condition for the rows that it is meant to drop."""
        return self._adding(validate.sql_step(self, name, query, drops))._checked()

    def python(
        self,
        name: str,
        function: Callable[..., Any] | str,
        inputs: Names | None = None,
        *,
        overflow: str | os.PathLike[str] | None = None,
        drops: str | None = None,
    ) -> Self:
        """DataFrames in, a DataFrame out. With `overflow`, the rows that make it raise go to that file."""
        validate.check_drops(name, drops)
        feeds = validate.inputs_named(self, inputs, name)
        aside = os.fspath(overflow) if overflow else None
        return self._adding(PythonStep(name, feeds, Code.of(function), aside, drops))

    def embed(
        self, name: str, flow: Plan, inputs: Mapping[str, str] | None = None, output: str | None = None
    ) -> Self:
        """Another flow as a step. `inputs` maps its sources to objects here; it gives `output`."""
        return self._adding(embed.embedded_flow(self, name, flow, inputs or {}, output))._checked()

    def target(
        self, name: str, destination: Any, input: str | None = None, *, in_place: bool = False
    ) -> Self:
        """`in_place` allows a destination that the flow also reads."""
        require_type("in_place=", in_place, bool)
        feeds = validate.inputs_named(self, None if input is None else [input], name)
        return self._adding(TargetObject(name, feeds, as_target(destination), in_place))

    def audit(
        self, objects: Names, *statistics: Statistic, key: Names | None = None, by: Names | None = None
    ) -> Self:
        """Take statistics, by default a Count, at each of these objects. `key` identifies a row."""
        return edit.add_statistics(self, objects, statistics, key, by)._checked()

    def check(self, objects: Names, *checks: Check | Sequence[Check]) -> Self:
        """Demand these of the rows of each of these objects. `workbench.checks` has them."""
        return edit.add_statistics(self, objects, validate.checked_checks(checks))._checked()

    def remove_check(self, name: str) -> Self:
        return edit.remove_check(self, name)

    def rule(
        self,
        text: str,
        *,
        name: str = "",
        on_failure: Action | Sequence[Action] = (),
        raise_exception: bool | None = None,
        each_group: bool = True,
    ) -> Self:
        """`each_group=False` checks the totals of labels that are also taken by group."""
        rule = Rule(text, name, checked_actions(on_failure), raise_exception, each_group)
        validate.check_rule(rule)
        return replace(self, rules=(*self.rules, rule))

    def same_rows(self, first: str, second: str, *, key: Names | None = None) -> Self:
        """Demand that two objects hold the same rows, so that faults which cancel in a count are caught."""
        flow = self.audit([first, second], Count(), Checksum(), key=key)
        names = {
            (label.object, label.function): label.name
            for label in flow.labels
            if not (label.statistic.label_parts or label.statistic.where)
        }
        ends = [self.object(first).name, self.object(second).name]
        tests = (" = ".join(names[end, function] for end in ends) for function in ("Count", "Rows"))
        return flow.rule(" AND ".join(tests), name=f"{ends[0]} and {ends[1]} hold the same rows")

    def on_failure(self, *actions: Action, raise_exception: bool | None = None) -> Self:
        """Add actions. A failure also raises, and leaves the targets untouched, until that is turned off."""
        require_type("raise_exception=", raise_exception, bool | None)
        raises = self.raises if raise_exception is None else raise_exception
        return replace(self, actions=(*self.actions, *checked_actions(actions)), raises=raises)

    def variable(self, name: str, default: object = None, *, expression: str | None = None) -> Self:
        """Give a variable a default: a value, or an expression of the rule language such as sysdate() - 1."""
        name = full_name(name)
        name = next((each for each in self.defaults if each.casefold() == name.casefold()), name)
        return replace(self, defaults={**self.defaults, name: Default.of(name, default, expression)})

    def expected(self, *, every_hours: float) -> Self:
        """Have `workbench watch` alert when so many hours pass without a run."""
        require_type("every_hours=", every_hours, float)
        if not 0 < every_hours <= _MOST_HOURS:
            raise WorkbenchError(f"every_hours= must be above 0, and at most {_MOST_HOURS:,}.")
        return replace(self, every_hours=every_hours if isinstance(every_hours, int) else float(every_hours))

    def function(self, name: str, function: Callable[..., Any] | str) -> Self:
        """Let rules call a Python function."""
        validate.check_function_name(name)
        return replace(self, functions={**self.functions, name: Code.of(function)})

    def sensitive(self, *columns: str) -> Self:
        """Mask these columns' values in every report, and in the store."""
        return replace(self, sensitive_columns=as_names([*self.sensitive_columns, *columns]))._checked()

    def visible_to(self, *users: str) -> Self:
        """Name the people who may see this flow's row values on a dashboard."""
        return replace(self, viewers=as_names([*self.viewers, *users]))

    def rename(self, old: str, new: str) -> Self:
        """Rename an object, also in the steps and the rules that use it."""
        return edit.rename_object(self, old, new)._checked()

    def rename_label(self, old: str, new: str) -> Self:
        return edit.rename_label(self, old, new)._checked()

    def formerly(self, label: str, *names: str) -> Self:
        """Give a label the history of its earlier names, oldest first. The renaming methods do so."""
        return edit.with_former_names(self, label, as_names(names))

    def change(self, name: str, definition: Any, **options: Any) -> Self:
        """Give a source other data, an SQL step another query, or a target another destination or input=."""
        old = self.object(name)
        place = self.objects.index(old)
        earlier = replace(self, objects=self.objects[:place], points=(), rules=())
        if isinstance(old, SourceObject):
            made = earlier.source(old.name, definition, **options)
        elif isinstance(old, SqlStep):
            made = earlier.sql(old.name, definition, **{"drops": old.drops} | options)
        elif isinstance(old, TargetObject):
            kept: dict[str, Any] = {"input": old.inputs[0], "in_place": old.in_place}
            made = earlier.target(old.name, definition, **kept | options)
        else:
            raise WorkbenchError(f"{old.name} is made in Python. Change the code that builds the flow.")
        return replace(self, objects=(*made.objects, *self.objects[place + 1 :]))

    def change_rule(self, place: int, text: str, **options: Any) -> Self:
        """`place` counts from 0. The options are those of `rule`, and the others stay as they were."""
        old = self.rule_at(place)
        kept = {
            "name": old.name,
            "on_failure": old.actions,
            "raise_exception": old.raises,
            "each_group": old.each_group,
        }
        earlier = replace(self, rules=self.rules[:place]).rule(text, **kept | options)  # type: ignore[arg-type]
        return replace(self, rules=(*earlier.rules, *self.rules[place + 1 :]))

    def remove_rule(self, place: int) -> Self:
        self.rule_at(place)
        return replace(self, rules=(*self.rules[:place], *self.rules[place + 1 :]))

    def remove(self, name: str) -> Self:
        """Remove an object. Its labels stay, as invalid, until they are moved or removed."""
        return edit.remove_object(self, name)

    def remove_label(self, name: str) -> Self:
        return edit.remove_label(self, name)._checked()

    def move_label(self, name: str, to: str | None = None, column: str | None = None) -> Self:
        """Take a label at another object or of another column. The rules follow."""
        return edit.move_label(self, name, to, column)._checked()

    @cached_property
    def flattened(self) -> Self:
        return embed.flatten(self)

    def _adding(self, added: FlowObject) -> Self:
        validate.check_new_object(self, added)
        objects = sorted((*self.objects, added), key=lambda each: _SECTION[each.kind])
        newest = self.newest if added.kind == "target" else added.name
        return replace(self, objects=tuple(objects), newest=newest)

    def _checked(self) -> Self:
        validate.check_labels(self)
        return self
