"""The $G_ variables of one run."""

import re
from collections.abc import Collection, Mapping
from datetime import date, datetime

from workbench.engine.queries import parse_select
from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError
from workbench.rules import Scope, format_value
from workbench.rules.values import Unusable, is_number


class Variables:
    """Names may be given with or without their $ and their G_."""

    def __init__(self, given: Mapping[str, object] | None) -> None:
        if given is not None and not (isinstance(given, Mapping) and all(isinstance(n, str) for n in given)):
            raise WorkbenchError('variables= takes values by name, as in {"day": "2026-03-28"}.')
        bare = ((name.removeprefix("$"), value) for name, value in (given or {}).items())
        self.values = {
            f"${name}" if name[:2].upper() == "G_" else f"$G_{name}": value for name, value in bare
        }

    def __getitem__(self, name: str) -> object:
        try:
            return Scope(variables=self.values).variable(name)
        except Unusable as problem:
            raise WorkbenchError(str(problem)) from None

    def as_text(self) -> dict[str, str]:
        return {name: format_value(value, separators=False) for name, value in self.values.items()}

    def bound(self, sql: str) -> str:
        select = parse_select(sql)
        return select.with_variables({name: _constant(name, self[name]) for name in select.variables})


def _constant(name: str, value: object) -> str:
    if isinstance(value, Collection) and not isinstance(value, str):
        raise WorkbenchError(f"{name} holds several values, and SQL takes one. Give the list as a source.")
    if isinstance(value, datetime):
        return f"({literal(value)}::{'timestamptz' if value.tzinfo else 'timestamp'})"
    if isinstance(value, date):
        return f"({literal(value)}::date)"
    if value is None or isinstance(value, bool | float) or is_number(value):
        return f"({format_value(value, separators=False)})"
    if re.fullmatch(r"-?(0|[1-9][0-9]*)\.[0-9]+", str(value)):
        # The command line gives only text, which DuckDB would round to fit the column beside it.
        return f"({value})"
    return f" {literal(value)} "
