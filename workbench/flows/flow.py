"""A flow: a frozen plan. Each method checks its part and returns a new plan."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.audit.labels import AuditPoint, Label, distinct_labels
from workbench.audit.statistics import Checksum, Count, Statistic
from workbench.calls import public, require_type
from workbench.connectors.inputs import as_source, as_target
from workbench.display import Displayed
from workbench.errors import unknown
from workbench.flows import checking, editing, embedding, revising
from workbench.flows.actions import Action, checked_actions
from workbench.flows.checking import Names, as_names
from workbench.flows.code import Code
from workbench.flows.parts import (
    EmbeddedFlow,
    FlowObject,
    PlainObject,
    PythonStep,
    Rule,
    SourceObject,
    TargetObject,
)
from workbench.settings import write_whole

_SECTION = {"source": 0, "sql": 1, "python": 1, "flow": 1, "target": 2}


@public
@dataclass(frozen=True, repr=False)
class Flow(Displayed):
    name: str
    _: KW_ONLY
    objects: tuple[FlowObject, ...] = ()
    """Sources, then steps, then targets; each after its inputs."""
    points: tuple[AuditPoint, ...] = ()
    rules: tuple[Rule, ...] = ()
    actions: tuple[Action, ...] = ()
    raises: bool = True
    functions: Mapping[str, Code] = field(default_factory=dict)
    sensitive_columns: tuple[str, ...] = ()
    viewers: tuple[str, ...] = ()
    folder: Path = field(default_factory=Path.cwd)
    """Relative paths start here."""
    newest: str = field(default="", compare=False)
    """The source or step that was added last. A step or a target that names no input reads it."""

    def __post_init__(self) -> None:
        checking.check_name(self.name, "flow")
        vars(self).update(folder=Path(self.folder).resolve())

    def __repr__(self) -> str:
        return f"<Flow {self.name}: {', '.join(each.name for each in self.objects)}; {len(self.rules)} rules>"

    def source(self, name: str, data: Any) -> Flow:
        """`data` is a path or glob, a File, a Table, a Query, or a pandas, Polars, Arrow or Spark frame."""
        return self._adding(SourceObject(name, (), as_source(data)))

    def sql(self, name: str, query: str, *, drops: str | None = None) -> Flow:
        """A SELECT over earlier objects. `drops` is a condition for the rows that it is meant to drop."""
        return self._adding(checking.sql_step(self, name, query, drops))._checked()

    def python(
        self,
        name: str,
        function: Callable[..., Any] | str,
        inputs: Names | None = None,
        *,
        overflow: str | os.PathLike[str] | None = None,
        drops: str | None = None,
    ) -> Flow:
        """DataFrames in, a DataFrame out. With `overflow`, the rows that make it raise go to that file."""
        checking.check_drops(name, drops)
        feeds = checking.inputs_named(self, inputs, name)
        aside = os.fspath(overflow) if overflow else None
        return self._adding(PythonStep(name, feeds, Code.of(function), aside, drops))

    def embed(
        self, name: str, flow: Flow, inputs: Mapping[str, str] | None = None, output: str | None = None
    ) -> Flow:
        """Another flow as a step. `inputs` maps its sources to objects here; it gives `output`."""
        return self._adding(embedding.embedded_flow(self, name, flow, inputs or {}, output))._checked()

    def target(self, name: str, destination: Any, input: str | None = None) -> Flow:
        feeds = checking.inputs_named(self, None if input is None else [input], name)
        return self._adding(TargetObject(name, feeds, as_target(destination)))

    def audit(
        self, objects: Names, *statistics: Statistic, key: Names | None = None, by: Names | None = None
    ) -> Flow:
        """Take statistics, by default a Count, at each of these objects. `key` identifies a row."""
        points = {point.object: point for point in self.points}
        for name in as_names(objects):
            found = self.object(name).name
            point = points.get(found, AuditPoint(found, ()))
            wanted = checking.checked_statistics(statistics or (Count(),))
            points[found] = editing.extended_point(point, wanted, key, by)
        return editing.with_points(self, points.values())._checked()

    def rule(
        self,
        text: str,
        *,
        name: str = "",
        on_failure: Action | Sequence[Action] = (),
        raise_exception: bool | None = None,
        each_group: bool = True,
    ) -> Flow:
        """`each_group=False` checks the totals of labels that are also taken by group."""
        rule = Rule(text, name, checked_actions(on_failure), raise_exception, each_group)
        checking.check_rule(rule)
        return replace(self, rules=(*self.rules, rule))

    def same_rows(self, first: str, second: str, *, key: Names | None = None) -> Flow:
        """Demand that two objects hold the same rows, so that faults which cancel in a count are caught."""
        flow = self.audit([first, second], Count(), Checksum(), key=key)
        names = {
            (label.object, label.function): label.name
            for label in flow.labels
            if not label.statistic.label_parts
        }
        ends = [self.object(first).name, self.object(second).name]
        tests = (" = ".join(names[end, function] for end in ends) for function in ("Count", "Rows"))
        return flow.rule(" AND ".join(tests), name=f"{ends[0]} and {ends[1]} hold the same rows")

    def on_failure(self, *actions: Action, raise_exception: bool | None = None) -> Flow:
        """Add actions. A failure also raises, and leaves the targets untouched, until that is turned off."""
        require_type("raise_exception=", raise_exception, bool | None)
        raises = self.raises if raise_exception is None else raise_exception
        return replace(self, actions=(*self.actions, *checked_actions(actions)), raises=raises)

    def function(self, name: str, function: Callable[..., Any] | str) -> Flow:
        """Let rules call a Python function."""
        checking.check_function_name(name)
        return replace(self, functions={**self.functions, name: Code.of(function)})

    def sensitive(self, *columns: str) -> Flow:
        """Mask these columns' values in every report, and in the store."""
        return replace(self, sensitive_columns=as_names([*self.sensitive_columns, *columns]))._checked()

    def visible_to(self, *users: str) -> Flow:
        """Name the people who may see this flow's row values on a dashboard."""
        return replace(self, viewers=as_names([*self.viewers, *users]))

    def rename(self, old: str, new: str) -> Flow:
        """Rename an object, also in the steps and the rules that use it."""
        return editing.rename_object(self, old, new)._checked()

    def rename_label(self, old: str, new: str) -> Flow:
        return editing.rename_label(self, old, new)._checked()

    def change(self, name: str, definition: Any, **options: Any) -> Flow:
        """Give a source other data, an SQL step another query, or a target another destination or input=."""
        return revising.change_object(self, name, definition, options)

    def change_rule(self, place: int, text: str, **options: Any) -> Flow:
        """`place` counts from 0. The options are those of `rule`, and the others stay as they were."""
        return revising.change_rule(self, place, text, options)

    def remove_rule(self, place: int) -> Flow:
        return revising.remove_rule(self, place)

    def remove(self, name: str) -> Flow:
        """Remove an object. Its labels stay, as invalid, until they are moved or removed."""
        return editing.remove_object(self, name)

    def remove_label(self, name: str) -> Flow:
        return editing.remove_label(self, name)._checked()

    def move_label(self, name: str, to: str | None = None, column: str | None = None) -> Flow:
        """Take a label at another object or of another column. The rules follow."""
        return editing.move_label(self, name, to, column)._checked()

    def object(self, name: str) -> FlowObject:
        for each in self.objects:
            if each.name.casefold() == str(name).casefold():
                return each
        raise unknown("object", str(name), [each.name for each in self.objects], f"the flow {self.name}")

    @cached_property
    def flattened(self) -> Flow:
        """The same plan, with the objects, points and rules of embedded flows written out."""
        return embedding.flatten(self)

    @property
    def every_action(self) -> list[Action]:
        """Its own, its rules' and those of embedded flows."""
        flat = self.flattened
        return [*flat.actions, *(action for rule in flat.rules for action in rule.actions)]

    @cached_property
    def plain_objects(self) -> Mapping[str, PlainObject]:
        return {each.name: each for each in self.flattened.objects if not isinstance(each, EmbeddedFlow)}

    @cached_property
    def labels(self) -> Sequence[Label]:
        return distinct_labels(self.flattened.points)

    @cached_property
    def variables(self) -> Sequence[str]:
        """The $G_ variables that a run must be given."""
        return revising.variables(self)

    def free_name(self, wish: str) -> str:
        """A name like `wish` that no object has, and that SQL and labels can use unquoted."""
        return revising.free_name(self, wish)

    def to_python(self) -> str:
        from workbench.flows.python_text import to_python

        return to_python(self)

    def to_yaml(self) -> str:
        from workbench.flows.writing import to_yaml

        return to_yaml(self, Path.cwd())

    def save(self, path: str | os.PathLike[str]) -> None:
        from workbench.flows.writing import to_yaml

        write_whole(Path(path), to_yaml(self, Path(path).resolve().parent))

    @staticmethod
    def from_yaml(text: str) -> Flow:
        from workbench.flows.reading import from_yaml

        return from_yaml(text)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Flow:
        """Loading runs no code and reads no data."""
        from workbench.flows.reading import load

        return load(Path(path))

    def _adding(self, added: FlowObject) -> Flow:
        checking.check_new_object(self, added)
        objects = sorted((*self.objects, added), key=lambda each: _SECTION[each.kind])
        newest = self.newest if added.kind == "target" else added.name
        return replace(self, objects=tuple(objects), newest=newest)

    def _checked(self) -> Flow:
        checking.check_labels(self)
        return self
