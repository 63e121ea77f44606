"""Finds a table from its name as a user writes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from workbench.errors import WorkbenchError, unknown

RECEIPTS = "workbench_receipts"
_SYSTEM_SCHEMAS = ("information_schema", "mysql", "performance_schema", "sys")


@dataclass(frozen=True)
class Place:
    name: str
    schema: str | None = None
    exists: bool = field(default=True, compare=False)
    is_view: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    def table(self, columns: Sequence[sa.Column[Any]] = ()) -> sa.Table:
        return sa.Table(self.name, sa.MetaData(), *columns, schema=self.schema)


def locate(connection: sa.Connection, name: str, schema: str | None) -> Place:
    """The exact name wins, then the one name that differs only in its letters' case."""
    inspector = sa.inspect(connection)
    if schema is not None:
        schemas = inspector.get_schema_names()
        if not (spelt := _spelling(schema, schemas)):
            raise unknown("schema", schema, schemas)
        schema = spelt
    # The default schema is left unsaid, so that one table has one place. It is still the only one searched.
    home = None if schema == inspector.default_schema_name else schema
    if name in inspector.get_table_names(schema):
        return Place(name, home)
    if found := _spelling(name, _names(inspector, schema)):
        return Place(found, home, is_view=found in inspector.get_view_names(schema))
    first, dot, rest = name.partition(".")
    if dot and schema is None:
        return locate(connection, rest, first)
    return Place(name, home, exists=False)


def table_names(database: sa.Connection | sa.Engine) -> list[str]:
    """The tables and views. Those outside the default schema start with their own."""
    inspector = sa.inspect(database)
    others = set(inspector.get_schema_names()) - {inspector.default_schema_name, *_SYSTEM_SCHEMAS}
    if database.dialect.name in ("mysql", "mariadb") and inspector.default_schema_name:
        others = set()  # There a schema is another database.
    return [
        str(Place(name, schema))
        for schema in (None, *sorted(others))
        for name in sorted(_names(inspector, schema))
        if name != RECEIPTS
    ]


def _names(inspector: sa.Inspector, schema: str | None) -> list[str]:
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    if inspector.dialect.name == "postgresql":
        names += inspector.get_materialized_view_names(schema)
        names += inspector.get_foreign_table_names(schema)  # type: ignore[attr-defined]
    return names


def _spelling(name: str, choices: Sequence[str]) -> str | None:
    near = [name] if name in choices else [each for each in choices if each.casefold() == name.casefold()]
    if len(near) > 1:
        raise WorkbenchError(f"{name} may be {' or '.join(sorted(near))}. Spell it exactly.")
    return near[0] if near else None
