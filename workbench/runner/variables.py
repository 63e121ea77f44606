"""The $G_ variables of one run."""

import re
from collections.abc import Collection, Mapping
from datetime import date, datetime

from workbench.engine.queries import parse_select
from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError
from workbench.rules import Scope, format_value
from workbench.rules.values import Unusable, is_number

_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+")


class Variables:
    """Names may be given with or without their $ and their G_."""

    def __init__(self, given: Mapping[str, object] | None) -> None:
        if given is not None and not (isinstance(given, Mapping) and all(isinstance(n, str) for n in given)):
            raise WorkbenchError('variables= takes values by name, as in {"day": "2026-03-28"}.')
        self.values = {_full_name(name): value for name, value in (given or {}).items()}

    def __getitem__(self, name: str) -> object:
        try:
            return Scope(variables=self.values).variable(name)
        except Unusable as problem:
            raise WorkbenchError(str(problem)) from None

    def as_text(self) -> dict[str, str]:
        return {name: format_value(value, separators=False) for name, value in self.values.items()}

    def bound(self, sql: str, text_columns: set[str]) -> str:
        """The query with the values written in. `text_columns` are case-folded names."""
        select = parse_select(sql)
        constants = {}
        for name in select.variables:
            value = self[name]
            # The command line gives only text, and DuckDB would round '1.5' to fit a column of whole numbers.
            # Beside a text column it stays text, for the code 1.10 is not the code 1.1.
            fraction = isinstance(value, str) and _FRACTION.fullmatch(value)
            as_number = fraction and text_columns.isdisjoint(select.equated_with(name))
            constants[name] = f"({value})" if as_number else _constant(name, value)
        return select.with_variables(constants)


def _full_name(name: str) -> str:
    name = name.removeprefix("$")
    return f"${name}" if name.upper().startswith("G_") else f"$G_{name}"


def _constant(name: str, value: object) -> str:
    if isinstance(value, Collection) and not isinstance(value, str):
        raise WorkbenchError(f"{name} holds several values, and SQL takes one. Give the list as a source.")
    if isinstance(value, datetime):
        return f"({literal(value)}::{'timestamptz' if value.tzinfo else 'timestamp'})"
    if isinstance(value, date):
        return f"({literal(value)}::date)"
    if value is None or isinstance(value, bool | float) or is_number(value):
        return f"({format_value(value, separators=False)})"
    return f" {literal(value)} "
