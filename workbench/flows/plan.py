"""What a flow holds, and the look-ups into it."""

from __future__ import annotations

import itertools
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, Self, TypeVar

from workbench.audit.check_verdicts import rule_text
from workbench.audit.checks import Check
from workbench.audit.labels import AuditPoint, Label, distinct_labels
from workbench.errors import WorkbenchError, unknown
from workbench.flows.actions import Action
from workbench.flows.code import Code
from workbench.flows.defaults import Default, variables_in_path
from workbench.flows.parts import BaseObject, PlainObject, Rule, SourceObject
from workbench.flows.variables import used_by


@dataclass(frozen=True)
class EmbeddedFlow(BaseObject):
    flow: Plan
    replaces: tuple[str, ...]
    """The inner sources that `inputs` stand in for, in the same order."""
    output: str
    kind: ClassVar[Literal["flow"]] = "flow"

    def describe(self) -> str:
        return f"the flow {self.flow.name}"


FlowObject = PlainObject | EmbeddedFlow


@dataclass(frozen=True, repr=False)
class DbtProject:
    """What `Flow.from_dbt` was given, and what it made of that."""

    manifest: str
    warehouse: str
    select: tuple[str, ...]
    exclude: tuple[str, ...]
    objects: tuple[SourceObject, ...]
    points: tuple[AuditPoint, ...]
    selected: tuple[str, ...]
    """The other objects are there to explain these."""
    left_out: tuple[str, ...]
    """A sentence for each test and each table that is not taken over."""


@dataclass(frozen=True, repr=False)
class Plan(ABC):
    name: str
    _: KW_ONLY
    objects: tuple[FlowObject, ...] = ()
    """Sources, then steps, then targets; each after its inputs."""
    points: tuple[AuditPoint, ...] = ()
    rules: tuple[Rule, ...] = ()
    actions: tuple[Action, ...] = ()
    raises: bool = True
    functions: Mapping[str, Code] = field(default_factory=dict)
    defaults: Mapping[str, Default] = field(default_factory=dict)
    """By the variable's full name, each after those that it uses."""
    sensitive_columns: tuple[str, ...] = ()
    viewers: tuple[str, ...] = ()
    every_hours: float | None = None
    """How often a run is expected."""
    former_labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """The names under which earlier runs recorded a label, oldest first, by its long name."""
    dbt: DbtProject | None = None
    folder: Path = field(default_factory=Path.cwd)
    """Relative paths start here."""
    embedded_checks: Mapping[str, Rule] = field(default_factory=dict)
    """Once flattened: for an embedded object, a rule that stands for what its own flow does on a failure."""
    newest: str = field(default="", compare=False)
    """The source or step that was added last. A step or a target that names no input reads it."""

    def object(self, name: str) -> FlowObject:
        for each in self.objects:
            if each.name.casefold() == str(name).casefold():
                return each
        raise unknown("object", str(name), [each.name for each in self.objects], f"the flow {self.name}")

    def rule_at(self, place: int) -> Rule:
        if not 0 <= place < len(self.rules):
            raise WorkbenchError(f"No rule {place}. The flow has {len(self.rules)}, counted from 0.")
        return self.rules[place]

    @property
    @abstractmethod
    def flattened(self) -> Self:
        """The same plan, with the objects, points and rules of embedded flows written out."""

    @property
    def every_action(self) -> list[Action]:
        """Its own, its rules' and those of embedded flows."""
        flat = self.flattened
        return [*flat.actions, *(action for rule in flat.every_rule for action in rule.actions)]

    @cached_property
    def plain_objects(self) -> Mapping[str, PlainObject]:
        return {each.name: each for each in self.flattened.objects if not isinstance(each, EmbeddedFlow)}

    @cached_property
    def labels(self) -> Sequence[Label]:
        return distinct_labels(self.flattened.points)

    @property
    def present_former_labels(self) -> dict[str, tuple[str, ...]]:
        """Without those of labels that have gone."""
        present = {label.names[-1] for label in self.labels} if self.former_labels else ()
        return {name: earlier for name, earlier in self.former_labels.items() if name in present}

    @cached_property
    def check_labels(self) -> Sequence[tuple[Label, Check]]:
        """No two have one title: a name that checks of several objects share follows the object's."""
        checks = [(label, label.statistic) for label in self.labels if isinstance(label.statistic, Check)]
        uses = Counter(label.title for label, _ in checks)
        return [
            (
                replace(label, title=f"{label.object}: {label.title}") if uses[label.title] > 1 else label,
                check,
            )
            for label, check in checks
        ]

    @cached_property
    def overflow_checks(self) -> Mapping[str, Sequence[tuple[str, Check]]]:
        """By object, those that set their failing rows aside, each with its title."""
        found: dict[str, list[tuple[str, Check]]] = {}
        for label, check in self.check_labels:
            if check.overflow:
                found.setdefault(label.object, []).append((label.title, check))
        return found

    @cached_property
    def every_rule(self) -> Sequence[Rule]:
        """One for each of a run's verdicts: the rules, and then the checks."""
        flat, plain = self.flattened, Rule("")
        of_checks = (
            replace(
                flat.embedded_checks.get(label.object, plain), text=rule_text(label, check), name=label.title
            )
            for label, check in self.check_labels
        )
        return [*flat.rules, *of_checks]

    def sources_of(self, name: str) -> list[SourceObject]:
        """Those that the object is made from, or itself."""
        wanted, sources = {name}, []
        for each in reversed(list(self.plain_objects.values())):
            if each.name in wanted and isinstance(each, SourceObject):
                sources.append(each)
            elif each.name in wanted:
                wanted.update(each.inputs)
        return sources

    @cached_property
    def variables(self) -> Sequence[str]:
        """The $G_ variables that it uses or has defaults for."""
        flat = self.flattened
        names = [name for each in flat.objects for name in used_by(each)]
        names += [used for name, default in flat.defaults.items() for used in (*default.variables, name)]
        paths = (str(check.overflow) for _, check in self.check_labels if check.overflow)
        names += [name for path in paths for name in variables_in_path(path)]
        conditions = (each for label in self.labels for each in label.statistic.conditions)
        names += [name for each in conditions for name in each.select.variables]
        for rule in flat.rules:
            names += rule.expression.variables
        for action in self.every_action:
            names += action.variables
        return list({name.casefold(): name for name in names}.values())

    def free_name(self, wish: str) -> str:
        """A name like `wish` that no object has, and that SQL and labels can use unquoted."""
        stem = re.sub(r"\W+", "_", wish).strip("_").upper()[:60]
        stem = stem if stem[:1].isalpha() else f"DATA_{stem}".rstrip("_")
        taken = {each.name.casefold() for each in self.flattened.objects}
        names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        return next(name for name in names if name.casefold() not in taken)


P = TypeVar("P", bound=Plan)
