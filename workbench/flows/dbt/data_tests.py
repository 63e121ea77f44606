"""Turns dbt's unique, not_null, accepted_values and relationships tests into checks."""

import re
from collections.abc import Mapping
from typing import Any

from workbench.audit.checks import Check, NotNull, OneOf, References, Unique
from workbench.errors import WorkbenchError
from workbench.flows.dbt.manifest import Node

_COUNTING_ROWS = ("not_null", "relationships")
"""The others count values, so their thresholds are no numbers of rows."""


def tested_node(test: Node, nodes: Mapping[str, Node]) -> str | None:
    """dbt says which model a test is on, but not which source."""
    model = str(test.test_metadata.kwargs.get("model", "")) if test.test_metadata else ""
    named = re.findall(r"['\"]([^'\"]+)['\"]", model)
    sources = (
        x for x in test.depends_on.nodes if x in nodes and [nodes[x].source_name, nodes[x].name] == named
    )
    return test.attached_node or next(sources, None)


def key_of(test: Node) -> tuple[str, ...]:
    """The columns that it shows to identify a row."""
    generic = test.test_metadata
    if not generic or test.config.where or generic.name not in ("unique", "unique_combination_of_columns"):
        return ()
    given = generic.kwargs.get("combination_of_columns") or [generic.kwargs.get("column_name")]
    try:
        return tuple(map(_column, given))
    except WorkbenchError:
        return ()


def as_check(test: Node, name: str, tested: str, names: Mapping[str, str], dialect: str) -> Check:
    """Raises a WorkbenchError that says why not. `names` are the flow's objects, by dbt's ids."""
    generic = test.test_metadata
    if not generic:
        raise WorkbenchError(
            "it is a unit test" if test.resource_type == "unit_test" else "it is a query of its own"
        )
    if generic.namespace not in (None, "dbt") or generic.name not in (
        "unique",
        "accepted_values",
        *_COUNTING_ROWS,
    ):
        raise WorkbenchError(
            f"there is no check for {'.'.join(filter(None, [generic.namespace, generic.name]))}"
        )
    given, column = generic.kwargs, _column(generic.kwargs.get("column_name"))
    warns = test.config.severity.lower() == "warn"
    options: dict[str, Any] = {
        "name": name,
        "where": _condition(test.config.where, dialect),
        "warn": warns,
        "allow": _allowed(test, test.config.warn_if if warns else test.config.error_if, generic.name),
    }
    if generic.name == "accepted_values":
        return OneOf(column, _values(given), **options)
    if generic.name == "relationships":
        others = [each for each in test.depends_on.nodes if each != tested] or [tested]
        if others[0] not in names or not re.search(r"\b(ref|source)\s*\(", str(given.get("to"))):
            raise WorkbenchError(f"{given.get('to')} is not among the project's tables")
        return References(column, names[others[0]], _column(given.get("field")), **options)
    return Unique(column, **options) if generic.name == "unique" else NotNull(column, **options)


def _column(written: object) -> str:
    if not (found := re.fullmatch(r'"([^"]+)"|([^\W\d]\w*)', str(written or "").strip())):
        raise WorkbenchError(f"{written} is an expression, and no column")
    return found[1] or found[2]


def _allowed(test: Node, threshold: str, kind: str) -> int | None:
    found = re.fullmatch(r"(?:!=|<>)0|>(=?)(\d+)", threshold.replace(" ", ""))
    allowed = int(found[2]) - bool(found[1]) if found and found[2] else 0
    if (
        not found
        or allowed < 0
        or (allowed and kind not in _COUNTING_ROWS)
        or test.config.fail_calc != "count(*)"
    ):
        raise WorkbenchError(f"its threshold, {test.config.fail_calc} {threshold}, is no number of rows")
    return allowed or None


def _values(given: Mapping[str, Any]) -> list[Any]:
    values = given.get("values")
    if not isinstance(values, list) or any("{{" in str(each) for each in values):
        raise WorkbenchError("its values are computed")
    if given.get("quote", True):
        # dbt only puts quotes around each, so a quote in one is written twice.
        return [str(each).replace("''", "'") for each in values]
    if any(
        isinstance(each, str) and not re.fullmatch(r"(?i)-?\d+(\.\d+)?|true|false", each) for each in values
    ):
        raise WorkbenchError("its values are SQL")
    return values


def _condition(where: str | None, dialect: str) -> str | None:
    if not where or dialect == "duckdb":
        return where or None
    from sqlglot.errors import SqlglotError

    from workbench.engine.translate import as_duckdb

    try:
        return as_duckdb(where, dialect).sql("duckdb")
    except SqlglotError:
        raise WorkbenchError("its where could not be read") from None
