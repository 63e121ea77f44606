"""The SQL that checks a column of text and converts it to its type."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.engine.quoting import literal
from workbench.engine.session import Session
from workbench.errors import WorkbenchError, unknown

PADDING = " \t\u00a0\u202f"
PAD = f"[{PADDING}]*"
COLUMN = "<column>"
"""In a `Doubt`'s remedy, it stands for the column's name."""
_DECLARABLE = {
    "text": "VARCHAR",
    "integer": "BIGINT",
    "decimal": "DECIMAL",
    "float": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
}
_JUDGED = 200


@dataclass(frozen=True)
class Doubt:
    """Why a column that looks like numbers or dates stays text."""

    value: str
    problem: str
    remedy: str


@dataclass(frozen=True)
class ColumnParser:
    """Made from some of a column's values. It holds for the whole column if every value `fits`."""

    type: str
    value: str
    """SQL for the typed value of a cell that fits."""
    fits: str = "true"
    """SQL: the cell, which is not blank, agrees with this reading."""
    noun: str = "text"
    convention: str = ""
    """The decimal mark or the order of day and month, where the values themselves show it."""
    borrowed: bool = False
    """The reading depends on what the other columns show."""
    sure: bool = True
    """DuckDB is known to read every value that the parser was made from, so those need no check."""
    quick: str = ""
    """A plain cast, cheaper than `value`. If its result prints as the cell, that needs no test by `fits`."""
    note: str = ""
    currency: str = ""
    doubt: Doubt | None = None


@dataclass(frozen=True)
class Evidence:
    """What is known of a column when its parser is chosen."""

    session: Session
    cell: str
    """SQL for the column's text."""
    values: Sequence[str]
    """Without padding, and none blank."""
    declared: str | None = None
    given: str | None = None
    """The convention that an option sets."""
    hint: str | None = None
    """The convention of the other columns."""
    negative: str | None = None
    """Which of CR and DR marks a negative amount, if an option says."""


def evaluate(session: Session, sql: str, cell: str, values: Sequence[str]) -> list[Any]:
    """Evaluates `sql` with each value as `cell`, so that the sample is parsed as the whole file will be."""
    listed = f"""from_json({literal(json.dumps(list(values)))}, '["varchar"]')"""
    return [row[0] for row in session.rows(f"select {sql} from (select unnest({listed}) as {cell})")]


def text_parser(cell: str, doubt: Doubt | None = None) -> ColumnParser:
    return ColumnParser("VARCHAR", cell, doubt=doubt)


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {literal(pattern)})"


def unpadded(cell: str) -> str:
    return f"trim({cell}, {literal(PADDING)})"


def often_match(test: Callable[[str], object], values: Sequence[str]) -> bool:
    """Enough of the values match for the rest to count as strays."""
    judged = values[:_JUDGED]
    return 3 * sum(1 for value in judged if test(value)) >= len(judged)


def stray(value: str, noun: str, kind: str) -> Doubt:
    return Doubt(value, f"is not {noun}", f"Mend it, or add {declaring(kind)} to make such rows error rows.")


def declaring(kind: str) -> str:
    """The option that gives a `Doubt`'s column that type."""
    return f'types={{{COLUMN}: "{kind}"}}'


def declared_type(name: object) -> str:
    """DuckDB's name for an entry of `types=`. Plain DECIMAL takes its scale from the values."""
    spelled = str(name).lower().replace(" ", "")
    if sized := re.fullmatch(r"decimal\(([0-9]{1,3}),([0-9]{1,3})\)", spelled):
        width, scale = map(int, sized.groups())
        if not max(scale, 1) <= width <= 38:
            raise WorkbenchError(f"No type {name}: a decimal has 1 to 38 digits, its places among them.")
        return f"DECIMAL({width},{scale})"
    if spelled not in _DECLARABLE:
        raise unknown("type", str(name), [*_DECLARABLE, "decimal(18,2)"], "types=")
    return _DECLARABLE[spelled]
