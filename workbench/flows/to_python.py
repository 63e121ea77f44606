"""A flow as the Python that builds it."""

import json
import keyword
import math
import os
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from workbench.audit.checks import Check
from workbench.audit.statistics import Statistic
from workbench.connectors.contract import Source, Target
from workbench.errors import WorkbenchError
from workbench.flows.actions import Action
from workbench.flows.check_documents import check_arguments
from workbench.flows.code import Code
from workbench.flows.parts import PythonStep, SourceObject, SqlStep, TargetObject
from workbench.flows.plan import FlowObject, Plan
from workbench.flows.to_yaml import connector_options, dbt_document, one_or_all, statistic_options


class _Verbatim(str):
    """Python, where a plain string stands for itself."""


def to_python(flow: Plan) -> str:
    """Frames, and functions that cannot be imported, become variables that a comment asks for."""
    writer = _Writer()
    body = writer.flow(flow)
    wanted = "".join(f"# Define {name} first: {what}\n" for name, what in writer.needed.items())
    imports = "from workbench import checks\n" if flow.check_labels else ""
    return f"import workbench as wb\n{imports}\n{wanted}flow = {body}\n"


def literal(value: object) -> str:
    """Python for a plain value, with text in double quotes."""
    if isinstance(value, _Verbatim):
        return value
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(each)}" for key, each in value.items()) + "}"
    return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


def _call(function: str, /, *arguments: object, **options: object) -> _Verbatim:
    """Options that are None are left out."""
    named = (f"{name}={literal(value)}" for name, value in options.items() if value is not None)
    return _Verbatim(f"{function}({', '.join([*map(literal, arguments), *named])})")


def _statistic(statistic: Statistic) -> _Verbatim:
    options = statistic_options(statistic)
    return _call(f"wb.{type(statistic).__name__}", *statistic.column_names, **options)


def check_code(check: Check) -> _Verbatim:
    own, options = check_arguments(check)
    return _call(f"checks.{type(check).__name__}", *own.values(), **options)


class _Writer:
    def __init__(self) -> None:
        self.needed: dict[str, str] = {}

    def flow(self, flow: Plan) -> _Verbatim:
        folder = None if flow.folder == Path.cwd().resolve() else os.path.relpath(flow.folder)
        start = _call("wb.Flow", flow.name, folder=folder)
        if flow.dbt:
            from workbench.flows.dbt.project import without_project

            given, flow = dbt_document(flow.dbt), without_project(flow)
            places = [
                os.path.relpath(path) if (path := flow.folder / each).is_file() else each
                for each in (given.manifest, given.warehouse)
            ]
            start = _call(
                "wb.Flow.from_dbt", *places, select=given.select or None, exclude=given.exclude or None
            )
        calls = [start, *map(self.object, flow.objects)]
        lines = "\n".join([*calls, *self.audit(flow)]).replace("\n", "\n    ")
        return _Verbatim(f"(\n    {lines}\n)")

    def object(self, each: FlowObject) -> str:
        if isinstance(each, SourceObject):
            return _call(".source", each.name, self.connector(each.source, each.name))
        if isinstance(each, SqlStep):
            return _call(".sql", each.name, each.sql, drops=each.drops)
        if isinstance(each, PythonStep):
            code = self.code(each.code)
            return _call(
                ".python", each.name, code, inputs=each.inputs, overflow=each.overflow, drops=each.drops
            )
        if isinstance(each, TargetObject):
            return _call(
                ".target",
                each.name,
                self.connector(each.target, each.name),
                input=each.inputs[0],
                in_place=each.in_place or None,
            )
        inputs = dict(zip(each.replaces, each.inputs, strict=True))
        return _call(".embed", each.name, self.flow(each.flow), inputs=inputs or None, output=each.output)

    def audit(self, flow: Plan) -> Iterator[str]:
        present = {each.name for each in (*flow.objects, *(flow.dbt.objects if flow.dbt else ()))}
        if gone := [
            point.object for point in flow.points if point.object not in present and point.statistics
        ]:
            raise WorkbenchError(f"The flow has labels at {gone[0]}, which has gone. Move or remove them.")
        kept = (point for point in flow.points if point.object in present)
        for (statistics, key, by), points in groupby(kept, lambda p: (p.statistics, p.key, p.by)):
            where = one_or_all(tuple(point.object for point in points))
            taken = [_statistic(each) for each in statistics if not isinstance(each, Check)]
            if checks := [check_code(each) for each in statistics if isinstance(each, Check)]:
                yield f".check(\n    {literal(where)},\n" + "".join(f"    {x},\n" for x in checks) + ")"
            if taken or key or by:
                yield _call(
                    ".audit",
                    where,
                    *(taken or [_Verbatim("[]")]),
                    key=one_or_all(key) or None,
                    by=one_or_all(by) or None,
                )
        for name, default in flow.defaults.items():
            value = () if default.value is None else (default.value,)
            yield _call(".variable", name.removeprefix("$G_"), *value, expression=default.expression)
        for name, code in flow.functions.items():
            yield _call(".function", name, self.code(code))
        for rule in flow.rules:
            yield _call(
                ".rule",
                rule.text,
                name=rule.name or None,
                on_failure=[*map(self.action, rule.actions)] or None,
                raise_exception=rule.raises,
                each_group=None if rule.each_group else False,
            )
        if flow.actions or not flow.raises:
            raises = None if flow.raises else False
            yield _call(".on_failure", *map(self.action, flow.actions), raise_exception=raises)
        if flow.every_hours:
            yield _call(".expected", every_hours=flow.every_hours)
        for label, earlier in flow.present_former_labels.items():
            yield _call(".formerly", label, *earlier)
        for method, names in ((".sensitive", flow.sensitive_columns), (".visible_to", flow.viewers)):
            if names:
                yield _call(method, *names)

    def connector(self, connector: Source | Target, name: str) -> str:
        options = connector_options(connector)
        if "given" in options:
            return self.variable(name.lower(), options["given"])
        kind, main = next(iter(options.items()))
        del options[kind]
        if kind == "file" and not options:
            return str(main)
        first = [options.pop("datastore")] if "datastore" in options else []
        return _call(f"wb.{type(connector).__name__}", *first, main, **options)

    def action(self, action: Action) -> _Verbatim:
        _, argument = action.entry
        # A string would be taken for a command, so the function itself is needed.
        given = self.function(argument) if isinstance(argument, Code) else argument
        return _call(f"wb.{type(action).__name__}", given)

    def code(self, code: Code) -> str:
        return code.name if code.is_importable else self.function(code)

    def function(self, code: Code) -> _Verbatim:
        return self.variable(re.split("[:.]", code.name)[-1], f"the function {code.name}")

    def variable(self, wish: str, what: str) -> _Verbatim:
        name = re.sub(r"\W+", "_", wish).strip("_")
        name = name if name.isidentifier() else f"given_{len(self.needed) + 1}"
        while name in (*self.needed, "wb", "flow", "checks") or keyword.iskeyword(name):
            name += "_"
        self.needed[name] = " ".join(what.split())
        return _Verbatim(name)
