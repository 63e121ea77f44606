"""The form that makes a check: what it offers for a column, its first values, and its check."""

import csv
import io
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from workbench import checks
from workbench.engine.queries import plain_name
from workbench.engine.types import MOMENTS, NUMERIC, Column
from workbench.errors import WorkbenchError
from workbench.profiles.columns import MOST_VALUES, ColumnProfile
from workbench.profiles.suggest import usual_pattern
from workbench.reports.tables import cell_text

Fields = Mapping[str, str]
_WORDS = {
    "NotNull": "is not NULL",
    "Unique": "is unique",
    "OneOf": "is one of",
    "Between": "is between",
    "Matches": "matches",
    "References": "is found in",
    "Fresh": "is fresh",
    "Holds": "meets a condition",
}


def kinds_for(column: Column, has_others: bool) -> dict[str, str]:
    suits = {
        "OneOf": column.kind not in ("binary", "other"),
        "Between": column.kind in (*NUMERIC, *MOMENTS, "time"),
        "References": has_others,
        "Fresh": column.kind in MOMENTS,
    }
    return {kind: words for kind, words in _WORDS.items() if suits.get(kind, True)}


def first_fields(kind: str, column: Column, profile: ColumnProfile | None, rows: int) -> dict[str, str]:
    """From today's values, so that most checks need no typing."""
    known = profile if profile and not profile.masked else None
    match kind:
        case "OneOf" if known and known.distinct <= MOST_VALUES:
            return {"first": ", ".join(map(_quoted, sorted(text for text, _ in known.commonest)))}
        case "Between" if known:
            return {"first": cell_text(known.min) or "", "second": cell_text(known.max) or ""}
        case "Matches" if known:
            return {"first": usual_pattern(known, rows - known.nulls) or ".+"}
        case "Fresh":
            return {"first": "1", "second": "days"}
        case "Holds":
            return {
                "first": f"{plain_name(column.name)} {'> 0' if column.kind in NUMERIC else 'is not null'}"
            }
    return {}


def _quoted(text: str) -> str:
    is_plain = text and text == text.strip() and not set(text) & set(',"')
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def made_check(fields: Fields) -> checks.Check:
    kind, column = fields["kind"], fields["column"]
    first, second, allow, where = (fields.get(x, "").strip() for x in ("first", "second", "allow", "where"))
    options: dict[str, Any] = {
        "allow": int(allow) if allow.isdecimal() else allow or None,
        "where": where or None,
        "warn": fields.get("failure") == "warn",
        "overflow": f"{fields['object'].lower()}_rejected.csv" if fields.get("failure") == "aside" else None,
    }
    match kind:
        case "Unique":
            return checks.Unique(column, *filter(None, [fields.get("first")]), **options)
        case "OneOf":
            values = next(csv.reader(io.StringIO(first), skipinitialspace=True), [])
            return checks.OneOf(column, values, **options)
        case "Between":
            return checks.Between(column, _end(first), _end(second), **options)
        case "Matches":
            return checks.Matches(column, fields.get("first", ""), **options)
        case "References":
            other, _, key = fields.get("first", "").partition("\t")
            return checks.References(column, other, key, **options)
        case "Fresh":
            if not first.isdecimal():
                raise WorkbenchError("Give the age as a whole number.")
            options[second] = int(first)
            return checks.Fresh(column, **options)
        case "Holds":
            return checks.Holds(first, **options)
    return checks.NotNull(column, **options)


def _end(text: str) -> object:
    """A number if it can be one exactly, so that the flow's code reads well."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text or None
    if number.is_finite() and abs(number) < 10**30 and number == int(number):
        return int(number)
    return float(number) if number.is_finite() and Decimal(repr(float(number))) == number else text
