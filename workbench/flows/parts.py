"""The objects and rules that a flow is made of."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from workbench.connectors.contract import Source, Target
from workbench.engine.queries import Select, parse_select
from workbench.errors import WorkbenchError
from workbench.flows.actions import Action
from workbench.flows.code import Code
from workbench.rules import Expression, parse

if TYPE_CHECKING:
    from workbench.flows.flow import Flow

Renames = Mapping[str, str]
"""New names by the case-folded old ones."""


@dataclass(frozen=True)
class _Object:
    name: str
    inputs: tuple[str, ...]

    def renamed(self, renames: Renames) -> Self:
        name, *inputs = (renames.get(each.casefold(), each) for each in (self.name, *self.inputs))
        return replace(self, name=name, inputs=tuple(inputs))


@dataclass(frozen=True)
class SourceObject(_Object):
    source: Source
    kind: ClassVar[Literal["source"]] = "source"

    def describe(self) -> str:
        return self.source.describe()


@dataclass(frozen=True)
class SqlStep(_Object):
    sql: str
    drops: str | None = None
    """A condition on its input that holds for the rows it is meant to drop."""
    kind: ClassVar[Literal["sql"]] = "sql"

    @property
    def select(self) -> Select:
        return parse_select(self.sql)

    def describe(self) -> str:
        return self.sql

    def renamed(self, renames: Renames) -> Self:
        step = replace(super().renamed(renames), sql=self.select.with_tables(renames))
        read = {table.casefold() for table in step.select.tables}
        for name in step.inputs:
            if name.casefold() not in read:
                raise WorkbenchError(f"Step {self.name} has its own WITH {name}. Rename one of the two.")
        return step


@dataclass(frozen=True)
class PythonStep(_Object):
    code: Code
    overflow: str | None = None
    drops: str | None = None
    kind: ClassVar[Literal["python"]] = "python"

    def describe(self) -> str:
        return self.code.name


@dataclass(frozen=True)
class TargetObject(_Object):
    target: Target
    kind: ClassVar[Literal["target"]] = "target"

    def describe(self) -> str:
        return self.target.describe()


@dataclass(frozen=True)
class EmbeddedFlow(_Object):
    flow: Flow
    replaces: tuple[str, ...]
    """The inner sources that `inputs` stand in for, in the same order."""
    output: str
    kind: ClassVar[Literal["flow"]] = "flow"

    def describe(self) -> str:
        return f"the flow {self.flow.name}"


PlainObject = SourceObject | SqlStep | PythonStep | TargetObject
FlowObject = PlainObject | EmbeddedFlow


@dataclass(frozen=True)
class Rule:
    text: str
    name: str = ""
    actions: tuple[Action, ...] = ()
    """Carried out beside the flow's own when this rule fails."""
    raises: bool | None = None
    """None follows the flow."""
    each_group: bool = True

    @cached_property
    def expression(self) -> Expression:
        return parse(self.text)
