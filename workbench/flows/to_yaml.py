"""A flow as a document: for its YAML file, and for the record of each run."""

import os
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

import msgspec

from workbench.audit.checks import CHECKS, Check
from workbench.audit.labels import AuditPoint
from workbench.audit.statistics import STATISTICS, Statistic
from workbench.connectors.contract import Source, Target
from workbench.errors import WorkbenchError
from workbench.flows.actions import Action
from workbench.flows.check_documents import check_entry
from workbench.flows.code import Code
from workbench.flows.document import (
    ActionDocument,
    Connector,
    DbtDocument,
    DefaultDocument,
    ExpectedDocument,
    FlowDocument,
    Names,
    PointDocument,
    RuleDocument,
    StepDocument,
    connector_kind,
)
from workbench.flows.parts import PythonStep, Rule, SourceObject, SqlStep, TargetObject
from workbench.flows.plan import DbtProject, EmbeddedFlow, Plan
from workbench.settings import dump_yaml


def to_yaml(flow: Plan, folder: Path) -> str:
    """`folder` is where the YAML will lie. What YAML cannot hold is refused, never dropped."""
    return dump_yaml(_Writer(complete=True).flow(flow, folder))


def definition(flow: Plan) -> dict[str, Any]:
    """Frames and functions are only named, and the folder is absolute."""
    return _plain(_Writer(complete=False).flow(flow, flow.folder)) | {"folder": str(flow.folder)}


def connector_options(connector: Source | Target) -> dict[str, Any]:
    return _plain(_Writer(complete=False).connector(connector))


def dbt_document(project: DbtProject) -> DbtDocument:
    from workbench.store.datastores import without_password

    warehouse = without_password(project.warehouse) if "://" in project.warehouse else project.warehouse
    return DbtDocument(project.manifest, warehouse, one_or_all(project.select), one_or_all(project.exclude))


def _plain(document: object) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(document, enc_hook=str), type=dict[str, Any])


@dataclass(frozen=True)
class _Writer:
    complete: bool
    """Refuse what could not be read back."""

    def flow(self, flow: Plan, folder: Path) -> FlowDocument:
        sources: dict[str, Connector] = {}
        steps: dict[str, str | StepDocument] = {}
        targets: dict[str, Connector] = {}
        project = None
        if flow.dbt:
            from workbench.flows.dbt.project import without_project

            project, flow = dbt_document(flow.dbt), without_project(flow, self.complete)
        for each in flow.objects:
            if isinstance(each, SourceObject):
                options = self.connector(each.source)
                sources[each.name] = options["file"] if list(options) == ["file"] else options
            elif isinstance(each, TargetObject):
                in_place = {"in_place": True} if each.in_place else {}
                targets[each.name] = {"input": each.inputs[0], **self.connector(each.target), **in_place}
            else:
                steps[each.name] = self.step(each, flow.folder)
        return FlowDocument(
            flow=flow.name,
            folder=os.path.relpath(flow.folder, folder),
            dbt=project,
            variables={
                name.removeprefix("$G_"): DefaultDocument(each.expression or "")
                if each.value is None
                else each.value
                for name, each in flow.defaults.items()
            },
            sources=sources,
            steps=steps,
            targets=targets,
            audit={point.object: self.point(point) for point in flow.points},
            rules=tuple(map(self.rule, flow.rules)),
            on_failure=tuple(map(self.action, flow.actions)),
            raise_exception=flow.raises,
            functions={name: self.code(code) for name, code in flow.functions.items()},
            sensitive=flow.sensitive_columns,
            visible_to=flow.viewers,
            expected=ExpectedDocument(flow.every_hours) if flow.every_hours else None,
            formerly={label: one_or_all(names) for label, names in flow.present_former_labels.items()},
        )

    def step(self, step: SqlStep | PythonStep | EmbeddedFlow, folder: Path) -> StepDocument:
        if isinstance(step, SqlStep):
            return StepDocument(sql=step.sql, drops=step.drops)
        if isinstance(step, PythonStep):
            code = self.code(step.code)
            return StepDocument(
                python=code, inputs=one_or_all(step.inputs), overflow=step.overflow, drops=step.drops
            )
        inputs = dict(zip(step.replaces, step.inputs, strict=True))
        return StepDocument(embed=self.flow(step.flow, folder), inputs=inputs or None, output=step.output)

    def connector(self, connector: Source | Target) -> dict[str, Any]:
        kind = connector_kind(connector)
        if kind is None:
            if self.complete:
                raise WorkbenchError(
                    f"YAML cannot hold {connector.describe()}. Write it to a file and name that."
                )
            return {"given": connector.describe()}
        options = _given_options(connector)
        if "datastore" in options:
            from workbench.store.datastores import without_password

            options["datastore"] = without_password(options["datastore"])
        main = next(name for name in options if name != "datastore")
        return {kind: options.pop(main), **options}

    def point(self, point: AuditPoint) -> PointDocument:
        for kind in map(type, point.statistics):
            if self.complete and (STATISTICS | CHECKS).get(kind.__name__) is not kind:
                raise WorkbenchError(f"YAML cannot hold {kind.__name__}, which is a statistic of your own.")
        statistics = tuple(_statistic(each) for each in point.statistics if not isinstance(each, Check))
        return PointDocument(
            statistics, one_or_all(point.key), one_or_all(point.by), tuple(map(check_entry, point.checks))
        )

    def rule(self, rule: Rule) -> str | RuleDocument:
        if rule == Rule(rule.text):
            return rule.text
        return RuleDocument(
            rule.text, rule.name, tuple(map(self.action, rule.actions)), rule.raises, rule.each_group
        )

    def action(self, action: Action) -> ActionDocument:
        key, argument = action.entry
        return {key: self.code(argument) if isinstance(argument, Code) else argument}

    def code(self, code: Code) -> str:
        if self.complete and not code.is_importable:
            raise WorkbenchError(
                f"YAML cannot hold the function {code.name.partition(':')[2]}. "
                "Move it to a .py file beside the flow and import it from there."
            )
        return code.name


def _given_options(value: Any) -> dict[str, Any]:
    """A dataclass's fields that differ from their defaults."""
    given = ((each.name, getattr(value, each.name), each.default) for each in fields(value) if each.init)
    return {name: option for name, option, default in given if default is MISSING or option != default}


def statistic_options(statistic: Statistic) -> dict[str, Any]:
    """What it was given beside its columns."""
    options = _given_options(statistic)
    return {name: value for name, value in options.items() if name not in ("column", "columns")}


def _statistic(statistic: Statistic) -> str | dict[str, Any]:
    options = statistic_options(statistic)
    kind = type(statistic).__name__
    return (
        {kind: one_or_all(statistic.column_names), **options} if options or statistic.column_names else kind
    )


def one_or_all(names: tuple[str, ...]) -> Names:
    return names[0] if len(names) == 1 else names
