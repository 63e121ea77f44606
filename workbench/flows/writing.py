"""A flow as a document: for its YAML file, and for the record of each run."""

import os
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import msgspec

from workbench.audit.statistics import Statistic
from workbench.connectors.contract import Source, Target
from workbench.errors import WorkbenchError
from workbench.flows.actions import Action, Email
from workbench.flows.code import Code
from workbench.flows.document import (
    CONNECTORS,
    ActionDocument,
    FlowDocument,
    Names,
    PointDocument,
    RuleDocument,
    StepDocument,
)
from workbench.flows.flow import Flow
from workbench.flows.parts import EmbeddedFlow, PythonStep, Rule, SourceObject, SqlStep, TargetObject
from workbench.settings import dump_yaml


def to_yaml(flow: Flow, folder: Path) -> str:
    """`folder` is where the YAML will lie. What YAML cannot hold is refused, never dropped."""
    return dump_yaml(_Writer(complete=True).flow(flow, folder))


def definition(flow: Flow) -> dict[str, Any]:
    """Frames and functions are only named, and the folder is absolute."""
    return _plain(_Writer(complete=False).flow(flow, flow.folder)) | {"folder": str(flow.folder)}


def connector_options(target: Target) -> dict[str, Any]:
    return _plain(_Writer(complete=False).connector(target))


def _plain(document: object) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(document, enc_hook=str), type=dict[str, Any])


@dataclass(frozen=True)
class _Writer:
    complete: bool

    def flow(self, flow: Flow, folder: Path) -> FlowDocument:
        steps = (each for each in flow.objects if isinstance(each, SqlStep | PythonStep | EmbeddedFlow))
        sources = {
            each.name: self.connector(each.source) for each in flow.objects if isinstance(each, SourceObject)
        }
        return FlowDocument(
            flow.name,
            os.path.relpath(flow.folder, folder),
            {name: each["file"] if list(each) == ["file"] else each for name, each in sources.items()},
            {step.name: self.step(step, flow.folder) for step in steps},
            {
                each.name: {"input": each.inputs[0], **self.connector(each.target)}
                for each in flow.objects
                if isinstance(each, TargetObject)
            },
            {
                point.object: PointDocument(
                    tuple(map(_statistic, point.statistics)), _few(point.key), _few(point.by)
                )
                for point in flow.points
            },
            tuple(map(self.rule, flow.rules)),
            tuple(map(self.action, flow.actions)),
            flow.raises,
            {name: self.code(code) for name, code in flow.functions.items()},
            flow.sensitive_columns,
            flow.viewers,
        )

    def step(self, step: SqlStep | PythonStep | EmbeddedFlow, folder: Path) -> StepDocument:
        if isinstance(step, SqlStep):
            return StepDocument(sql=step.sql, drops=step.drops)
        if isinstance(step, PythonStep):
            code = self.code(step.code)
            return StepDocument(
                python=code, inputs=_few(step.inputs), overflow=step.overflow, drops=step.drops
            )
        inputs = dict(zip(step.replaces, step.inputs, strict=True))
        return StepDocument(embed=self.flow(step.flow, folder), inputs=inputs or None, output=step.output)

    def connector(self, connector: Source | Target) -> dict[str, Any]:
        home = f"{type(connector).__module__}:{type(connector).__name__}"
        kind = next((kind for kind, name in CONNECTORS.items() if name == home), None)
        if kind is None or not is_dataclass(connector):
            if self.complete:
                raise WorkbenchError(
                    f"YAML cannot hold {connector.describe()}. Write it to a file and name that."
                )
            return {"given": connector.describe()}
        options = given_options(connector)
        if "datastore" in options:
            from workbench.store.datastores import without_password

            options["datastore"] = without_password(options["datastore"])
        main = next(name for name in options if name != "datastore")
        return {kind: options.pop(main), **options}

    def rule(self, rule: Rule) -> str | RuleDocument:
        if rule == Rule(rule.text):
            return rule.text
        return RuleDocument(
            rule.text, rule.name, tuple(map(self.action, rule.actions)), rule.raises, rule.each_group
        )

    def action(self, action: Action) -> ActionDocument:
        if isinstance(action, Email):
            return ActionDocument(email=_few(action.to))
        return (
            ActionDocument(python=self.code(action.code))
            if action.code
            else ActionDocument(command=action.command)
        )

    def code(self, code: Code) -> str:
        if self.complete:
            code.require_importable()
        return code.name


def given_options(value: Any) -> dict[str, Any]:
    """A dataclass's fields that differ from their defaults."""
    given = ((each.name, getattr(value, each.name), each.default) for each in fields(value) if each.init)
    return {name: option for name, option, default in given if default is MISSING or option != default}


def _statistic(statistic: Statistic) -> str | dict[str, Any]:
    options = {
        name: value for name, value in given_options(statistic).items() if name not in ("column", "columns")
    }
    kind = type(statistic).__name__
    return {kind: _few(statistic.column_names), **options} if options or statistic.column_names else kind


def _few(names: tuple[str, ...]) -> Names:
    return names[0] if len(names) == 1 else names
